"""Whether reading each kind of document takes linear time: a usual file, and one ten times its size.

    uv run python -m benchmarks.documents [--paragraphs 100]

The files are generated. Times are of the processor, the least of three, without imports.
"""

import argparse
import io
import random
import tempfile
import textwrap
import time
from collections.abc import Callable, Sequence
from email.message import EmailMessage
from pathlib import Path

import summjax

_WORDS = "the council voted to close a pool in June because its repairs would cost millions of pounds".split()  # noqa: SIM905


def paragraphs(count: int) -> list[str]:
    rng = random.Random(0)
    return [
        " ".join(" ".join(rng.choices(_WORDS, k=18)).capitalize() + "." for _ in range(4))
        for _ in range(count)
    ]


def page(texts: Sequence[str]) -> bytes:
    links = "".join(f'<li><a href="/{n}">Section {n}</a></li>' for n in range(len(texts)))
    story = "".join(
        f'<h2>Part {n}</h2><p>{text} <a href="/{n}">More</a>.</p>' for n, text in enumerate(texts)
    )
    comments = "".join(f'<div class="comment"><p>{text[::-1]}</p></div>' for text in texts)
    body = f'<nav><ul>{links}</ul></nav><article>{story}</article><div id="comments">{comments}</div>'
    return f"<!DOCTYPE html><html><body>{body}</body></html>".encode()


def markdown(texts: Sequence[str]) -> bytes:
    section = "## Part {0}\n\n{1} See [more](/{0}).\n\n- **one**\n- two\n\n```\ncode\n```\n\n"
    return "".join(section.format(*each) for each in enumerate(texts)).encode()


def pdf_of(pages: Sequence[Sequence[str]], password: str | None = None) -> bytes:
    """A PDF with these lines."""
    from pypdf import PdfWriter
    from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

    def dictionary(**entries: object) -> DictionaryObject:
        names = {key: NameObject(value) for key, value in entries.items() if isinstance(value, str)}
        return DictionaryObject({NameObject(f"/{key}"): value for key, value in (entries | names).items()})

    writer = PdfWriter()
    font = dictionary(Type="/Font", Subtype="/Type1", BaseFont="/Helvetica", Encoding="/WinAnsiEncoding")
    for lines in pages:
        shown = "".join(f"<{line.encode('cp1252').hex()}> Tj 0 -14 Td " for line in lines)
        (content := DecodedStreamObject()).set_data(f"BT /F1 11 Tf 60 780 Td {shown}ET".encode())
        sheet = writer.add_blank_page(595, 842)
        sheet[NameObject("/Resources")] = dictionary(Font=dictionary(F1=font))
        sheet.replace_contents(content.flate_encode())
    if password is not None:
        writer.encrypt(password, "owner", algorithm="AES-128")
    writer.write(file := io.BytesIO())
    return file.getvalue()


def pdf(texts: Sequence[str]) -> bytes:
    lines = [line for text in texts for line in textwrap.wrap(text, 90)]
    return pdf_of([["Report", *lines[n : n + 48], f"Page {n // 48}"] for n in range(0, len(lines), 48)])


def mail(texts: Sequence[str]) -> bytes:
    text = "\n\n".join(map(textwrap.fill, texts))
    history = f"On 2 May 2024, Bo <bo@example.com> wrote:\n{textwrap.indent(text, '> ', bool)}"
    (message := EmailMessage()).set_content(f"Hi Bo,\n\n{text}\n\nRegards,\nAna\n\n{history}")
    message.add_attachment(text.encode() * 10, "application", "octet-stream", filename="data.bin")
    return bytes(message)


def workbook(texts: Sequence[str]) -> bytes:
    import openpyxl

    book = openpyxl.Workbook()
    for row in [("id", "text"), *((n, f"{n} {text}") for n, text in enumerate(list(texts) * 10))]:
        book.active.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


FORMATS: dict[str, Callable[[Sequence[str]], bytes]] = {
    "a.html": page,
    "a.md": markdown,
    "a.pdf": pdf,
    "a.eml": mail,
    "a.xlsx": workbook,
}


def write(folder: Path, name: str, texts: Sequence[str]) -> int:
    if name in FORMATS:
        return (folder / name).write_bytes(FORMATS[name](texts))
    (folder / name).mkdir()
    return sum((folder / name / f"{n}.txt").write_text(text) for n, text in enumerate(texts))


def seconds(path: Path) -> float:
    start = time.process_time()
    list(summjax.read_documents(path))
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--paragraphs", type=int, default=100)
    usual = parser.parse_args().paragraphs
    print("| format | usual | ten times | ratio of times |\n|---|---|---|---|")
    for name in [*FORMATS, "folder"]:
        cells, times = [], []
        for count in (usual, 10 * usual):
            with tempfile.TemporaryDirectory() as folder:
                size = write(Path(folder), name, paragraphs(count))
                times.append(min(seconds(Path(folder, name)) for _ in range(3)))
            cells.append(f"{size / 1000:,.0f} kB in {1000 * times[-1]:,.0f} ms")
        print(f"| {name.removeprefix('a')} | {' | '.join(cells)} | {times[1] / times[0]:.1f} |", flush=True)


if __name__ == "__main__":
    main()

"""For those who still need ROUGE-1.5.5 itself: its output layout, and input files for it."""

from pathlib import Path
from typing import Any

from summjax.base.errors import InputError, writing_to
from summjax.metrics import names
from summjax.metrics.inputs import with_sentence_breaks
from summjax.metrics.protocols import Protocol
from summjax.metrics.rouge import sentences
from summjax.metrics.tokenizers import characters
from summjax.text.vocabulary import Numbering

FILE_LIST = "files.txt"
_LETTERS = {"recall": "R", "precision": "P", "f1": "F"}


def perl_layout(result: dict[str, Any]) -> str:
    """The ROUGE scores of `result` as the script prints them."""
    lines = []
    for name in filter(names.is_rouge, result):
        lines.append("-" * 45)
        for field, letter in _LETTERS.items():
            value, low, high = (x / 100 for x in (result[name][field], *result[name][f"{field}_interval"]))
            lines.append(
                f"X {names.title(name)} Average_{letter}: {value:.5f} (95%-conf.int. {low:.5f} - {high:.5f})"
            )
    return "".join(f"{line}\n" for line in lines)


def write_perl_inputs(
    folder: Path, summaries: list[str], references: list[list[str]], protocol: Protocol
) -> None:
    """Writes a file for each text, and their list, for `ROUGE-1.5.5.pl -z SPL files.txt`.

    That format is plain text. The usual HTML one ends a sentence at "<unk>", or counts an escape as "lt".
    """
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder}: already exists; name a new or empty folder")
    folder.mkdir(parents=True, exist_ok=True)
    summaries, references, _ = with_sentence_breaks(summaries, references, protocol)
    numbers, listing = Numbering(), []
    for example, (summary, texts) in enumerate(zip(summaries, references, strict=True), start=1):
        files = {f"{example}.summary.txt": summary}
        files |= {f"{example}.reference{k}.txt": text for k, text in enumerate(texts, start=1)}
        for name, text in files.items():
            if protocol.tokenizer == "characters":  # The script would discard Chinese.
                lines = map(characters, sentences(text, protocol))
                text = "\n".join(" ".join(str(numbers[character]) for character in line) for line in lines)
            _write(folder / name, f"{text}\n")
        listing.append(" ".join(files) + "\n")
    _write(folder / FILE_LIST, "".join(listing))


def _write(path: Path, text: str) -> None:
    with writing_to(path):
        path.write_bytes(text.encode())

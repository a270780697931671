"""Pages, Markdown, PDF, mail, workbooks and folders of them. All texts are invented."""

import datetime
import gzip
import importlib.util
import io
import re
import zipfile
from email.message import EmailMessage

import pytest

from benchmarks.documents import pdf_of
from summjax import Columns, InputError, read_documents
from summjax.data import records
from summjax.data.corpus import Corpus
from summjax.data.formats import pdf, spreadsheet

needs_extra = pytest.mark.skipif(
    not all(map(importlib.util.find_spec, ("pypdf", "openpyxl"))), reason="needs the extra documents"
)

FIRST = "The council voted on Tuesday to close the Eastville pool in June. Repairs would cost £4 million."
SECOND = "A charity has offered to run the café and the pool, but no decision has been made on that so far."
THIRD = "Swimmers said that the nearest other pool is an hour away, and that buses stop in the early evening."
STORY = f"{FIRST}\n\n{SECOND}"


@pytest.fixture
def read(tmp_path):
    def texts(name, content, **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return list(read_documents(tmp_path / name, **options))

    return texts


NEWS_PAGE = f"""<!DOCTYPE html><html><head><title>Pool | Post</title><style>p {{ color: red; }}</style></head>
<body><div id="cookie-banner"><p>We use cookies to improve your visit. By going on you accept them.</p></div>
<header><div class="menu"><a href="/">Home</a> <a href="/news">News</a></div></header>
<main><article><h1>Pool to close</h1><figure><img src="a.jpg"><figcaption>Photo: Post</figcaption></figure>
<p>The council voted on Tuesday to close the <b>East</b>ville
  pool in June. Repairs would cost &pound;4&#32;million.<sup><a
href="#1">1</a></sup></p><script>track("Reader is here.")</script><h2>What next</h2><p>{SECOND}</p>
<table><tr><th>Year</th><th>Visits</th></tr><tr><td>2023</td><td>900</td></tr></table>
<aside><p>Read more: ten lakes that are worth a visit this summer.</p></aside>
<ul><li>It holds 10<sup>3</sup> m<sup>3</sup> of water</li><li>It opened in <del>1930</del> 1931</li></ul>
<p>{THIRD}</p></article>
<section id="comments"><div class="comment"><p>What a disgrace this is, I shall never vote again.</p></div>
</section></main><footer><p>Copyright 2024 The Post. All rights reserved.</p></footer></body></html>"""


def test_a_news_page_gives_its_article_in_paragraphs(read):
    items = ["It holds 10³ m³ of water", "It opened in 1931"]
    assert read("a.html", NEWS_PAGE) == [
        "\n\n".join(["Pool to close", FIRST, "What next", SECOND, *items, THIRD])
    ]


SHORT_PAGE = f"<html><head>{{}}</head><body><nav>Home</nav><p>{FIRST}</p><p>{SECOND}</p></body></html>"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("A.HTM", SHORT_PAGE.format("")),
        ("a.html.gz", gzip.compress(SHORT_PAGE.format("").encode(), mtime=0)),
        ("a.html", SHORT_PAGE.format('<meta charset="ISO-8859-1">').encode("cp1252")),
        ("a.html", SHORT_PAGE.format("").encode("utf-16")),
        ("a.xhtml", '<?xml version="1.0" encoding="utf-8"?>' + SHORT_PAGE.format("")),
        ("saved.txt", "\ufeff\n<!-- saved -->\n" + SHORT_PAGE.format("")),
        ("a.html", f"<p>{FIRST}<p>{SECOND}"),
        ("a.html", f"<div>{FIRST}</div><div>{SECOND}</div>"),
        ("a.html", f"<body><table><tr><td><p>{FIRST}</p><p>{SECOND}</p></td></tr></table></body>"),
        ("a.html", f"<body><form><div><p>{FIRST}</p><p>{SECOND}</p></div></form></body>"),
        ("a.html", f'<div class="cookie-notice">We use cookies here.</div><p>{FIRST}</p><p>{SECOND}</p>'),
        ("a.html", f'<header>Post</header><div><a href="/">Home</a> |</div><p>{FIRST}<p>{SECOND}'),
        ("a.html", "<div>" * 300 + f"<p>{FIRST}</p><p>{SECOND}</p>"),
        (
            "a.html",
            f'<div class="oat-cookies"><p id="consent">{FIRST}</p><p>{SECOND}<a href="#a">¶</a></div>',
        ),
        ("a.html", f"<p>{FIRST}<div hidden><p>Your basket is empty.</div><p>{SECOND}"),
        ("saved.txt", f"<p>{FIRST}<p>{SECOND}"),
    ],
    ids=range(16),
)
def test_short_pages_however_they_are_saved(read, name, content):
    assert read(name, content) == [STORY]


def test_a_very_short_page_keeps_its_heading_apart(read):
    assert read("a.html", "<h1>Rain</h1><p>It rained.</p><ul><li>Bring boots</li></ul>") == [
        "Rain\n\nIt rained.\n\nBring boots"
    ]


def test_no_inline_element_breaks_a_sentence_or_leaves_it(read):
    marked = FIRST.replace("Tuesday", "<time>Tuesday</time>").replace(
        "pool", '<img src="a"><my-tip>pool</my-tip>'
    )
    page = f"<article><p>{marked}</p><p>{SECOND}</p><p>{THIRD}</p></article>"
    assert read("a.html", page) == read("a.md", page) == [f"{STORY}\n\n{THIRD}"]


def test_text_that_only_mentions_markup_stays_as_it_is(read):
    assert read("a.txt", text := "<b> marks bold text, as in <html>.\n```\n# one") == [text]


def test_markdown_gives_its_prose(read):
    text = """---
title: Copier
---
# Copier

[![build](https://example.com/b.svg)](https://example.com/b) <!-- badges -->
<p align="center"><img src="logo.png"></p>

It copies [photos][site] to a
<em>server</em>.[^1] Run `copy_all` &amp; **wait** if 1 < 2.

```sh
copy --all
```

    indented code

| flag | use |
|---|---|
| -a | all |

> [!NOTE]
> Nothing is ~~often~~ deleted.

- [x] Skips files
  1. Even large ones

[site]: https://example.com
[^1]: Or to two.
"""
    prose = "It copies photos to a server. Run copy_all & wait if 1 < 2."
    expected = f"Copier\n\n{prose}\n\nNothing is deleted.\n\nSkips files\n\nEven large ones"
    assert read("a.md", text) == read("A.MARKDOWN", "\ufeff" + text.replace("\n", "\r\n")) == [expected]
    assert read("a.md", "+++\ntitle = 1\n+++\n| a | b |\n|-|-|\n| It rained. | 2 |") == [
        "a b\n\nIt rained. 2"
    ]
    assert read("a.md", "") == [""]


@pytest.mark.parametrize(
    ("text", "prose"),
    [
        ("Put a List<String> in the <title> tag.\n\nSave it.",) * 2,
        ("---\n\nIt is ![tick](a.png) free.\n\n---\n\nUse it.", "It is free.\n\nUse it."),
        (
            "# Cost {#cost}\n\n!!! note\n    It is $5.\n\n$$\nx^2\n$$\n\n:::tip\nPay.\n:::",
            "Cost\n\nIt is $5.\n\nPay.",
        ),
    ],
)
def test_markdown_of_other_dialects(read, text, prose):
    assert read("a.md", text) == [prose]


def mail(text, subject="Re: Pool", kind="plain", **content):
    message = EmailMessage()
    message["From"], message["Subject"] = "Ana Lima <ana@example.com>", subject
    message.set_content(text, kind, **content)
    return message


OLD = "Is there news of the pool?\nI heard a rumour."
OUTLOOK = "From: Bo <bo@example.com>\nSent: Monday, May 6, 2024 9:00 AM\nTo: Ana\nSubject: Pool\n\n"
WROTE = "On Mon, 6 May 2024 at 09:00, Bo Berg <\nbo@example.com> wrote:"
PARAGRAPHS = f"<div>{FIRST}</div><div><br></div><div>{SECOND}</div>"


@pytest.mark.parametrize(
    "message",
    [
        mail(f"{STORY}\n\n-- \nHead of Pools | Example Inc.", cte="quoted-printable"),
        mail(f"Hi Bo,\n\n{STORY}\n\nBest regards,\nAna\nExample Inc.\n+44 1234", charset="latin-1"),
        mail(f"{STORY}\n\nThanks, Ana\n\n{WROTE}\n\n> Any news?\n>"),
        mail(f"{STORY}\n\nSent from my iPhone\n\n> On 6 May 2024, at 09:00, Bo wrote:\n>\n> Any news?"),
        mail(f"{WROTE}\n> Will it close?\n\n{FIRST}\n\n> And then?\n\n{SECOND}\n\n> Thanks\n> Bo"),
        mail(f"{STORY}\n\n________________________________\n{OUTLOOK}{OLD}"),
        mail(f"{STORY}\n\n-----Original Message-----\n{OUTLOOK}{OLD}"),
        mail(f"{STORY}\n\nCheers\nAna\n\nThis email and any files are for you only.\n\n{OUTLOOK}{OLD}"),
        mail(f"{STORY}\n\nKind regards,\nAna\nPlease think of the trees before you print."),
        mail(f"{FIRST}\n\n---------- Forwarded message ---------\n{OUTLOOK}{SECOND}\n\n-- \nBo", "Pool"),
        mail(f"{STORY}\n\nAna Lima\nHead of Pools, Example Inc.\nTel. +44 20 1234 5678"),
        mail(f"{OUTLOOK}{STORY}\n\n{OUTLOOK}{OLD}", "FW: Pool"),
        mail("Begin forwarded message:\n\n" + "".join(f"> {x}\n" for x in (OUTLOOK + STORY).split("\n"))),
        mail(f"{STORY}\n\nBien à vous,\nAna\n\nLe 6 mai 2024 à 09:00, Bo a écrit :\n> Alors ?"),
        mail(f"{STORY}\n\nAna Lima\nHead of Pools\n\nBo Berg wrote:\n> Any news?"),
        mail(f"{STORY}\n\nVon: Bo\nGesendet: Montag\nAn: Ana\nBetreff: Bad\n\n{OLD}", "AW: Bad"),
        mail(f"{STORY}\n\n--\nHead of Pools\nWe are hiring, so come and join us."),
        mail(f"{STORY}\n\n{'_' * 47}\nPools mailing list\npools@example.com"),
        mail(f"{STORY}\n\n-----Original Message-----\n{OLD}"),
        mail(f"{STORY}\n\n{WROTE}\n\n{OLD}"),
        mail(STORY.replace("close ", "close \n"), params={"format": "flowed"}),
        mail(
            f'{PARAGRAPHS}<div class="gmail_signature">Ana, Example Inc.</div><div class="gmail_quote">'
            f'<div>{WROTE}<br></div><blockquote class="gmail_quote">{OLD}</blockquote></div>',
            kind="html",
        ),
        mail(
            f"<style>p {{}}</style>{PARAGRAPHS}<hr><div>{OUTLOOK.replace(chr(10), '<br>')}</div><p>{OLD}</p>",
            kind="html",
        ),
    ],
    ids=range(23),
)
def test_mail_gives_what_its_sender_wrote_or_forwarded(read, message):
    assert read("a.eml", bytes(message)) == read("A.EML", bytes(message).replace(b"\n", b"\r\n")) == [STORY]


def test_mail_of_several_parts(read):
    message = mail(FIRST, "Fwd: Pool")
    message.add_alternative(f"<p>{FIRST}</p>", "html")
    message.add_attachment("Not this.", filename="notes.txt")
    message.add_attachment(mail(SECOND))
    assert read("a.eml", bytes(message)) == [STORY]


@pytest.mark.parametrize(
    "text",
    [
        f"{FIRST}\n\nThanks!\n\n{SECOND}",
        f"We meet as follows.\n\nDate: 6 May\nSubject: the pool\n\n{STORY}",
        f"{FIRST}\n\n________________________________\n\n{SECOND}",
        f"{FIRST}\n\n--\n\n{SECOND}",
        f"On the pool, the mayor wrote:\n\n{STORY}",
        "Thanks!",
        f"Good news for swimmers!\n\n{STORY}",
        f"The limits:\n>5 mg is unsafe.\n\nFrom: Leeds\nTo: York\nDate: 6 May\n\n{FIRST}",
        f"{FIRST}\n\nPlease write to:\n\nBo Berg, bo@example.com",
    ],
    ids=range(9),
)
def test_no_part_of_a_message_is_taken_for_its_end(read, text):
    assert read("a.eml", bytes(mail(text))) == [text]


def test_a_postscript_stays_and_a_part_needs_no_headers(read):
    assert read("a.eml", f"{FIRST}\n\nThanks,\nAna\n\nP.S. It is cold.") == [f"{FIRST}\n\nP.S. It is cold."]


PAGES = [
    [
        "Pool to close",
        "The council voted on Tuesday to close the well-known Eastville pool, whose tempera-",
        "ture had been falling for years. Repairs would cost four million pounds, said Mayor",
        "Lima on Monday.",
        "A charity has offered to run the café and the pool, which it would like to keep as well-",
    ],
    ["known as it is today, although no decision has been made by the council on that so far.", "2 Costs"],
    [
        "• Heating",
        "• Staff",
        "Both have risen in each of the last five years, and neither is likely to fall.",
    ],
]


@needs_extra
def test_a_pdf_gives_paragraphs_without_headers_and_page_numbers(read):
    pages = [[f"Annual report 2024 | {n}", *lines, f"Page {n} of 3"] for n, lines in enumerate(PAGES, 1)]
    (text,) = read("a.pdf", pdf_of(pages))
    assert text.split("\n\n") == [
        "Pool to close",
        "The council voted on Tuesday to close the well-known Eastville pool, whose temperature had been "
        "falling for years. Repairs would cost four million pounds, said Mayor Lima on Monday.",
        "A charity has offered to run the café and the pool, which it would like to keep as well-known "
        "as it is today, although no decision has been made by the council on that so far.",
        *("2 Costs", "Heating", "Staff", PAGES[2][2]),
    ]
    assert read("no_suffix", pdf_of(pages, password="")) == [text]  # Locked only against changes.


@needs_extra
def test_the_lines_of_a_pdfs_contents_stay_apart(read):
    lines = [f"{title} {'. ' * 30}{page}" for page, title in enumerate(["Heating", "Staff", "Costs"], 2)]
    assert read("a.pdf", pdf_of([[*lines, FIRST]])) == ["\n\n".join([*lines, FIRST])]


@needs_extra
def test_a_pdf_that_gives_no_text_says_why(read, monkeypatch, caplog):
    assert read("a.pdf", pdf_of([[FIRST], []])) == [FIRST]
    assert "1 of 2 pages have no text" in caplog.text
    for content, cause in [
        (pdf_of([[], []]), "the PDF has no text; if it is a scan"),
        (pdf_of(PAGES, password="secret"), "the PDF is encrypted"),
        (pdf_of(PAGES)[:400], "damaged, or no PDF"),
    ]:
        with pytest.raises(InputError, match=f"a.pdf: {cause}"):
            read("a.pdf", content)
    monkeypatch.setattr(pdf, "MAX_PAGE_BYTES", 100)
    with pytest.raises(InputError, match="unpacks to over 100 bytes a page"):
        read("a.pdf", pdf_of(PAGES))


def workbook(**sheets):
    import openpyxl

    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        sheet.sheet_state = "hidden" if title == "hidden" else "visible"
        for row in rows:
            sheet.append(row)
        sheet["A1"].number_format = sheet["A5"].number_format = "000"
    book.save(file := io.BytesIO())
    return file.getvalue()


@needs_extra
def test_a_workbook_gives_the_rows_of_each_sheet_that_has_texts(read, caplog):
    day = datetime.datetime(2024, 5, 6)
    may = [["Text"], ["Exported", day], [], ["ID", " Text ", "Day"], [7, FIRST, day], [], [" "], [8.0, 1931]]
    sheets = {
        "notes": [["Made by", "Ana"]],
        "hidden": [["text"], ["no"]],
        "june": [["day", "text"], ["#N/A", None, "x"]],
    }
    texts = read("A.XLSX", workbook(may=may, **sheets), keep="day")
    assert [(text, text.fields.get("id"), text.fields["day"]) for text in texts] == [
        (FIRST, "007", "2024-05-06"),
        ("1931", 8, None),
        ("", None, None),
    ]
    assert "skipped the sheet notes" in caplog.text


@needs_extra
def test_a_formula_gives_its_saved_result(read):
    unsaved = zipfile.ZipFile(io.BytesIO(workbook(a=[["id", "text"], ["=3+4", "A."]])))
    with zipfile.ZipFile(saved := io.BytesIO(), "w") as archive:
        for name in unsaved.namelist():
            archive.writestr(name, re.sub(rb"</f><v ?(/>|></v>)", b"</f><v>7</v>", unsaved.read(name)))
    assert [text.fields["id"] for text in read("a.xlsx", saved.getvalue())] == [7]


@needs_extra
def test_a_workbook_is_data_too(tmp_path):
    (tmp_path / "train.xlsx").write_bytes(workbook(a=[["Summary"], ["article", "title"], [FIRST, "Pool"]]))
    assert list(Corpus.open(tmp_path).split("train")) == [(FIRST, ("Pool",), 3)]


@needs_extra
def test_a_workbook_that_gives_no_text_says_why(read, monkeypatch):
    with pytest.raises(InputError, match=r"a\.xlsx, sheet a, row 2: no field source .*it has kind, gist"):
        read("a.xlsx", workbook(a=[["News"], ["kind", "gist"], ["article", "b"]]))
    with pytest.raises(InputError, match=r"a\.xlsx: damaged, encrypted, or no \.xlsx"):
        read("a.xlsx", "text\na")
    with zipfile.ZipFile(bomb := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", b" " * 10_001)
    monkeypatch.setattr(spreadsheet, "MAX_UNPACKED_BYTES", 10_000)
    with pytest.raises(InputError, match="unpacks to over 10,000 bytes"):
        read("a.xlsx", bomb.getvalue())


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.docx", b"PK\3\4", "a.docx: this format is not supported; save it as PDF"),
        ("a.png", b"\x89PNG\0\0", r"line 1: not UTF-8 text \(binary"),
        ("a.html", "<script>draw()</script>", "the page has no text"),
        ("a.html", "<div>" * 3000 + FIRST, "nested"),
        ("a.md", "One.\n\ncafé".encode("cp1252"), "a.md, line 3: not UTF-8 text; .*--encoding"),
        ("a.md.gz", gzip.compress(b"a " * (records.MAX_MARKUP_BYTES // 2 + 1), 1), "over 50,000,000 bytes"),
    ],
    ids=range(6),
)
def test_what_cannot_be_read_is_refused(read, name, content, message):
    with pytest.raises(InputError, match=message):
        read(name, content)


def test_a_missing_extra_gives_its_install_command(read, monkeypatch):
    monkeypatch.setattr("importlib.util.find_spec", lambda name: None)
    with pytest.raises(
        InputError, match=r"a\.pdf: reading PDF needs pypdf; .*summjax\[documents\].* install"
    ):
        read("a.pdf", b"%PDF-1.7")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-be", "gb18030"])
def test_another_encoding(read, encoding):
    files = {
        "a.txt": "{}",
        "a.md": "{}",
        "a.html": "<p>{}",
        "a.csv": "text\r\n{}",
        "a.jsonl": '{{"text": "{}"}}',
    }
    for name, content in files.items():
        assert read(name, content.format(SECOND).encode(encoding), encoding=encoding) == [SECOND]


def test_the_encoding_of_data_is_checked_and_is_part_of_its_fingerprint(tmp_path):
    (path := tmp_path / "a.csv").write_bytes("text,title\ncafé,b".encode("cp1252"))
    western, russian = (
        Corpus.open(path, Columns(encoding=name)).split("all") for name in ("cp1252", "cp1251")
    )
    assert list(western) == [("café", ("b",), 2)]
    assert western.fingerprint() != russian.fingerprint()
    with pytest.raises(InputError, match="unknown encoding 'base64'"):
        Columns(encoding="base64")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", f'source,title,content\nDaily Post,Pool,"{SECOND}"'),
        ("a.csv", f'Source,Text\nhttps://example.com/{"a" * 200},"{SECOND}"'),
        ("a.jsonl", f'{{"source": {{"name": "新华社"}}, "content": "A b.", "body": "{SECOND}"}}'),
        ("a.jsonl", f'{{"source": "{SECOND}", "content": "news", "notes": "{THIRD * 9}"}}'),
        ("a.csv", f'source,text\nThe Associated Press and the Leeds Morning Star,"{SECOND}"'),
    ],
    ids=range(5),
)
def test_publishers_are_not_taken_for_the_text(read, name, content):
    assert read(name, content) == [SECOND]


def test_publishers_beside_a_column_of_another_name_are_refused(read):
    table = f"source,story\n,\nThe Daily Post,\nBBC,{FIRST}"
    with pytest.raises(InputError, match="source seems to hold publishers, and story the texts"):
        read("a.csv", table)
    assert read("a.csv", table, source_column="source") == ["The Daily Post", "BBC"]


def test_a_folder_is_read_in_order_and_a_bad_file_costs_no_other(tmp_path, caplog):
    files = {"b.md": "*B*", "a/z.TXT": "Z", "a/empty.html": "", "c.csv": "id,text\n007,C", "logo.png": ""}
    for name, text in (files | {".git/d.txt": "", ".e.txt": "", "~$f.xlsx": ""}).items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    (tmp_path / "a/circle").symlink_to(tmp_path)
    assert [(text, text.fields) for text in read_documents(f"{tmp_path}/")] == [
        ("", {"file": f"{tmp_path}/a/empty.html", "error": "the page has no text; its scripts are not run"}),
        ("Z", {"file": f"{tmp_path}/a/z.TXT"}),
        ("B", {"file": f"{tmp_path}/b.md"}),
        ("C", {"file": f"{tmp_path}/c.csv", "id": "007"}),
    ]
    assert "skipped 1 of 5 files" in caplog.text and "empty.html: the page has no text" in caplog.text

"""The text of a PDF in paragraphs, without running headers and page numbers."""

import collections
import io
import logging
import re
import unicodedata
from collections.abc import Iterator

from summjax.base.extras import require_extra
from summjax.data.files import PathLike, display_name
from summjax.text import chinese
from summjax.text.lines import dehyphenated, is_contents_line

logger = logging.getLogger(__name__)
logging.getLogger("pypdf").addHandler(logging.NullHandler())  # It reports each flaw that it mends.

MAX_PAGE_BYTES = 20_000_000
MAX_CONTENT_BYTES = 200_000_000
_MARGIN_LINES = 3
_SHORT_LINE = 0.75  # Of the longest near it.
_PAGE_NUMBER = re.compile(r"[-–— ]*(?:page |p\. ?)?\d{1,4}(?: ?(?:of|/) ?\d+)?[-–— ]*", re.IGNORECASE)
_BULLET = re.compile(r"[•◦▪●■\x7f\uf0b7]\s*|[-*] (?=[A-Z])")
_LIGATURE = re.compile("[\ufb00-\ufb06]")


def read_pdf(data: bytes, path: PathLike, _: str | None) -> str:
    require_extra("documents", "pypdf", needed_by=f"{display_name(path)}: reading PDF")
    pages = [list(filter(None, map(str.strip, text.splitlines()))) for text in _page_texts(data)]
    if not any(pages):
        raise ValueError("the PDF has no text; if it is a scan, run OCR on it first")
    if not all(pages):
        logger.warning(f"{display_name(path)}: {pages.count([]):,} of {len(pages):,} pages have no text")
    paragraphs = list(_paragraphs(_without_margins(pages) or [line for page in pages for line in page]))
    join = chinese.join if chinese.is_chinese("".join(paragraphs)) else " ".join
    return "\n\n".join(join(paragraph.split("\n")) for paragraph in dehyphenated(paragraphs))


def _page_texts(data: bytes) -> Iterator[str]:
    import pypdf

    try:
        pages = pypdf.PdfReader(io.BytesIO(data)).pages
        size = 0
        for page in pages:
            content = page.get_contents()
            size += (own := 0 if content is None else len(content.get_data()))
            if own > MAX_PAGE_BYTES or size > MAX_CONTENT_BYTES:
                raise pypdf.errors.LimitReachedError
        for page in pages:
            yield _LIGATURE.sub(lambda found: unicodedata.normalize("NFKC", found[0]), page.extract_text())
    except pypdf.errors.FileNotDecryptedError as error:
        raise ValueError("the PDF is encrypted; save a copy without the password") from error
    except pypdf.errors.LimitReachedError as error:
        limits = f"{MAX_PAGE_BYTES:,} bytes a page, or {MAX_CONTENT_BYTES:,} in all"
        raise ValueError(f"the PDF unpacks to over {limits}") from error
    except Exception as error:  # Damage shows as any kind.
        raise ValueError(f"damaged, or no PDF ({error})") from error


def _without_margins(pages: list[list[str]]) -> list[str]:
    """Odd and even pages may have different headers."""

    def pattern(line: str) -> str:
        return line if line.endswith(".") else re.sub(r"\d+", "0", line)

    distinct = {tuple(map(pattern, page)) for page in pages if page}
    margins = ({*page[:_MARGIN_LINES], *page[-_MARGIN_LINES:]} for page in distinct)
    counts = collections.Counter(line for margin in margins for line in margin)

    def in_margin(line: str) -> bool:
        return counts[pattern(line)] >= max(2, len(distinct) / 3) or bool(_PAGE_NUMBER.fullmatch(line))

    return [
        line
        for page in pages
        for place, line in enumerate(page)
        if _MARGIN_LINES <= place < len(page) - _MARGIN_LINES or not in_margin(line)
    ]


def _paragraphs(lines: list[str]) -> Iterator[str]:
    """A PDF has only lines. A short one ends its paragraph, unless the sentence plainly goes on."""
    start = 0
    for end, (line, following) in enumerate(zip(lines, [*lines[1:], ""], strict=True), start=1):
        short = _SHORT_LINE * max(map(len, lines[max(end - 4, 0) : end + 3]))
        before_heading = line[-1] == "." and len(following) < short and not following.endswith(".")
        ends = (len(line) < short or before_heading) and not (following[:1].islower() or line[-1] in ",-")
        if ends or not following or _BULLET.match(following) or any(map(is_contents_line, (line, following))):
            text = "\n".join(lines[start:end])
            yield text[bullet.end() :] if (bullet := _BULLET.match(text)) else text
            start = end

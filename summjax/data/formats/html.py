"""The prose of a web page, and of the HTML that Markdown and mail become."""

import copy
import re
from typing import Any

from summjax.data.files import PathLike, decoded

_NO_PROSE = (
    *("head", "script", "style", "template", "noscript", "svg", "button", "select", "figcaption", "rt"),
    *("del", "s", "strike", "pre[code]", "sup[.//a or parent::a or starts-with(., '[')]"),
    "a[. = '#' or . = '¶']",
    # With several paragraphs, it may be the article, which a script has yet to show.
    "*[@hidden or contains(translate(@style, ' ', ''), 'display:none')][count(.//p) < 2]",
)
_SELDOM_PROSE = (
    *("pre", "table[(tr | */tr)/th][not(.//table)]"),
    # A row of links.
    "*[self::li or self::div][a/@href][not(*[not(self::a)] | a/* | text()[re:test(., '\\w')])]",
)
_AROUND_THE_ARTICLE = (
    *("nav", "aside", "footer", "dialog", "*[@role='navigation' or @role='dialog']"),
    "header[not(ancestor::article | ancestor::main | .//p)]",
    "*[@id | @class][re:test(concat(@id, @class), '^cookies?$|editsection|^(ad|advert|newsletter-signup)$"
    "|(cookie|consent)s?.?(ba[nr]|notice|consent|pop|modal|law|polic|message|warn|alert|manager)', 'i')]"
    "[not(self::body | .//h1)][count(.//p) < 4]",
)
_BLOCK = re.compile(
    r"p|div|h[1-6r]|[oud]l|li|d[dt]|pre|blockquote|table|tr|caption|section|article|main|header|address|figure"
    r"|details|summary|center|form|fieldset|nav|aside|footer"
    r"|head|list|item|quote|row"  # Of trafilatura's trees.
)
_LONGEST_RUN_ON = 50_000
_SUPERSCRIPTS = str.maketrans("0123456789+-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻")
_INVISIBLE = re.compile("[\xad\u200b\ufeff]")
_LINE, _PARAGRAPH = "\u2028", "\u2029"  # The line ends of HTML's source are mere spaces.


def read_page(data: bytes, path: PathLike, encoding: str | None) -> str:
    """Without navigation, banners and comments."""
    import trafilatura
    from w3lib.encoding import html_body_declared_encoding, read_bom

    declared = read_bom(data)[0] or html_body_declared_encoding(data)
    page = parse_html(decoded(data, path, encoding or declared))
    _drop(page, *_AROUND_THE_ARTICLE)
    for inline in page.xpath(
        "//p//time | //p//label | //p//math"
    ):  # It would cut them out of their sentence.
        inline.tag = "span"
    article: Any = trafilatura.bare_extraction(page, include_comments=False, include_formatting=False)
    text = paragraphs(article.body) if article else ""
    if "\n" not in text and len(text) < _LONGEST_RUN_ON:  # Its last resort runs a page's blocks together.
        blocks = [block for block in paragraphs(page).split("\n\n") if " ".join(block.split()) in text]
        text = "\n\n".join(blocks) if sum(map(len, blocks)) > 0.8 * len(text) else text
    if not text:
        raise ValueError("the page has no text; its scripts are not run")
    return text


def parse_html(text: str) -> Any:
    """The tree, without code, footnote marks and what is hidden. Tables stay only if there is no prose."""
    from lxml import html

    parser = html.HTMLParser(encoding="utf-8", huge_tree=True, remove_comments=True, remove_pis=True)
    tree = html.document_fromstring(f"{text}<br>".encode(), parser)  # lxml refuses an empty document.
    if any(error.type_name == "ERR_RESOURCE_LIMIT" for error in parser.error_log):
        raise ValueError("its elements are nested over 2,048 deep")
    _drop(tree, *_NO_PROSE)
    for raised in tree.iter("sup"):  # Or a thousand would turn into 103.
        raised.text = raised.text and raised.text.translate(_SUPERSCRIPTS)
    prose = copy.deepcopy(tree)
    _drop(prose, *_SELDOM_PROSE)
    return prose if re.search(r"[.!?。]", prose.text_content()) else tree


def paragraphs(tree: Any) -> str:
    """A blank line between blocks, so that headings and list items stand alone."""
    from lxml import etree

    pieces = []
    for event, element in etree.iterwalk(tree, events=("start", "end")):
        if element.tag in ("br", "lb"):
            pieces.append(_LINE * (event == "start"))
        elif element.tag in ("td", "th", "cell"):
            pieces.append(" ")
        elif _BLOCK.fullmatch(element.tag):
            pieces.append(_PARAGRAPH)
        pieces.append((element.text if event == "start" else element.tail) or "")
    blocks = (
        "\n".join(" ".join(line.split()) for line in block.split(_LINE)).strip()
        for block in _INVISIBLE.sub("", "".join(pieces)).split(_PARAGRAPH)
    )
    return "\n\n".join(filter(None, blocks))


def _drop(tree: Any, *paths: str) -> None:
    from lxml import etree

    for path in paths:  # libxml2 takes quadratic time for their union.
        for element in tree.xpath(
            f"descendant::{path}", namespaces={"re": "http://exslt.org/regular-expressions"}
        ):
            element.tag = "dropped"
    etree.strip_elements(tree, "dropped", with_tail=False)

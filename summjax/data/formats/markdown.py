"""The prose of a Markdown file: CommonMark, with GitHub's additions and front matter."""

import html
import re
from typing import Any

from summjax.data.files import PathLike, decoded
from summjax.data.formats.html import paragraphs, parse_html

_FRONT_MATTER = re.compile(r"(?sm)\A(---|\+\+\+) *\n(?!\n).*?^(?:\1|\.\.\.) *$")
_EXTENSION = re.compile(
    r"(?m)\[!(?:NOTE|TIP|IMPORTANT|WARNING|CAUTION)\]|^:::.*|^!!! .*\n+ *"  # The title of a note,
    r"|\{#[\w-]+\}$|^\$\$[^$]+\$\$$"  # a heading's anchor, or a displayed formula.
)


def read_markdown(data: bytes, path: PathLike, encoding: str | None) -> str:
    from lxml.html.defs import head_tags, tags
    from markdown_it import MarkdownIt
    from mdit_py_plugins.footnote import footnote_plugin
    from mdit_py_plugins.tasklists import tasklists_plugin

    def inline_html(_: Any, tokens: Any, place: int, *__: Any) -> str:
        """In "List<String>" and "the <title> tag", it is text."""
        name = re.match(r"</?(\w*)", tag := tokens[place].content)[1].lower()  # type: ignore[index]
        return html.escape(tag) if name and (name in head_tags or name not in tags) else tag

    markdown = MarkdownIt("gfm-like", {"linkify": False}).use(footnote_plugin).use(tasklists_plugin)
    markdown.add_render_rule("html_inline", inline_html)
    text = _EXTENSION.sub("", _FRONT_MATTER.sub("", decoded(data, path, encoding)))
    tree = parse_html(markdown.render(text))
    for footnotes in tree.find_class("footnotes"):
        footnotes.drop_tree()
    return paragraphs(tree)

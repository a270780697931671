"""The prose of a Markdown file: CommonMark, with GitHub's additions and front matter."""

import re

from summjax.data.files import PathLike, decoded
from summjax.data.formats.html import paragraphs, parse_html

_TOML_FRONT_MATTER = re.compile(r"\A\+\+\+\n.*?\n\+\+\+$", re.DOTALL | re.MULTILINE)
_ALERT = re.compile(r"^\[!(?:NOTE|TIP|IMPORTANT|WARNING|CAUTION)\]\s*", re.MULTILINE)


def read_markdown(data: bytes, path: PathLike, encoding: str | None) -> str:
    from markdown_it import MarkdownIt
    from mdit_py_plugins.footnote import footnote_plugin
    from mdit_py_plugins.front_matter import front_matter_plugin
    from mdit_py_plugins.tasklists import tasklists_plugin

    markdown = MarkdownIt("gfm-like", {"linkify": False})
    markdown.use(front_matter_plugin).use(footnote_plugin).use(tasklists_plugin)
    tree = parse_html(markdown.render(_TOML_FRONT_MATTER.sub("", decoded(data, path, encoding))))
    for footnotes in tree.find_class("footnotes"):
        footnotes.drop_tree()
    return _ALERT.sub("", paragraphs(tree))

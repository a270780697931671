"""A sentence's dependency tree, in plain Python: spaCy's own tokens are slow to walk."""

import dataclasses
from collections.abc import Callable, Iterator

SUBJECTS = ("nsubj", "nsubjpass", "csubj", "csubjpass", "expl")


@dataclasses.dataclass(slots=True, eq=False)
class Word:
    index: int
    text: str  # In lower case.
    tag: str  # Penn Treebank's.
    dep: str  # The label of the edge from its head, in ClearNLP's scheme.
    head: "Word" = dataclasses.field(init=False, repr=False)  # A root is its own.
    children: list["Word"] = dataclasses.field(default_factory=list, repr=False)

    def having(self, *deps: str) -> list["Word"]:
        return [child for child in self.children if child.dep in deps]

    def first(self, *deps: str) -> "Word | None":
        return next((child for child in self.children if child.dep in deps), None)

    def first_conjunct(self) -> "Word":
        return self.head.first_conjunct() if self.dep == "conj" else self

    def subtree(self, keep: Callable[["Word"], bool] = lambda _: True) -> list["Word"]:
        """In the order of the text, without the branches that `keep` refuses."""
        found = [self]
        for word in found:
            found += filter(keep, word.children)
        return sorted(found, key=position)

    def ancestors(self) -> Iterator["Word"]:
        word = self
        while word.head is not word:
            yield (word := word.head)


def position(word: Word) -> int:
    return word.index


def link(words: list[Word], heads: list[int]) -> list[Word]:
    for word, head in zip(words, heads, strict=True):
        word.head = words[head]
        if word.head is word:
            word.dep = "ROOT"
        else:
            word.head.children.append(word)
    return words

"""A source's triples as a graph over its tokens (Zhu et al. 2020)."""

import bisect
import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from summjax.knowledge.triple import Mention, Spans
from summjax.text.surface import Source

Tokens = tuple[int, ...]


class Graph(NamedTuple):
    edges: np.ndarray
    """[S, edges_per_token, 2]: a list of undirected edges, folded to the source's length. Zeros fill it."""
    cut: bool
    """Whether the list had no room for some."""


def token_graph(text: str, source: Source, mentions: Sequence[Mention], edges_per_token: int) -> Graph:
    """`mentions` are places in `text`, and `source` is what a model reads of it."""
    room, edges = len(source.words) * edges_per_token, dict[tuple[int, int], None]()
    for one, others in _links(_located(text, source, mentions)):
        edges.update(
            {(one, other) if one < other else (other, one): None for other in others if other != one}
        )
        if len(edges) > room:
            break
    ends = np.zeros(2 * room, np.int32)
    ends[: 2 * len(edges)] = list(itertools.chain.from_iterable(edges))[: 2 * room]
    return Graph(ends.reshape(-1, edges_per_token, 2), len(edges) > room)


def _links(triples: list[tuple[Mention, list[Tokens]]]) -> Iterator[tuple[int, Tokens]]:
    """A token and some of its neighbours. Those within triples come first, and so are the last to be cut."""
    places: dict[str, dict[Tokens, None]] = {}
    for mention, (subject, relation, object_) in triples:
        # An implied relation, such as the "is" of an apposition, has no token to stand between them.
        yield from ((token, subject + object_) for token in relation)
        yield from ((token, object_) for token in subject if not relation)
        for phrase, tokens in ((mention.triple.subject, subject), (mention.triple.object, object_)):
            if tokens:
                places.setdefault(" ".join(phrase.lower().split()), {})[tokens] = None
    for same in places.values():
        for first, second in itertools.combinations(same, 2):
            yield from ((token, second) for token in first)


def _located(text: str, source: Source, mentions: Sequence[Mention]) -> list[tuple[Mention, list[Tokens]]]:
    """The triples that the source has in full, each with the tokens of its three parts."""
    if not source.words:
        return []
    # The source's own text may lack some of the white space, so places count only other characters.
    starts, ends = _without_spaces(source.text[: source.spans[-1][1]])[np.array(source.spans).T].tolist()
    place = _without_spaces(text).item

    def tokens(spans: Spans) -> Tokens:
        runs = (range(bisect.bisect(ends, place(a)), bisect.bisect_left(starts, place(b))) for a, b in spans)
        return tuple(itertools.chain.from_iterable(runs))

    return [
        (mention, list(map(tokens, mention.spans)))
        for mention in mentions
        if all(place(end) <= ends[-1] for spans in mention.spans for _, end in spans)
    ]


def _without_spaces(text: str) -> np.ndarray:
    """For each place in `text`, how many of the characters before it are not white space."""
    characters = np.frombuffer(f" {text}".encode("utf-32-le", "surrogatepass"), "<U1")
    return np.cumsum(~np.strings.isspace(characters))

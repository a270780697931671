"""A document that exceeds a model's window: its parts, and one summary from theirs."""

import bisect
import itertools
from collections.abc import Sequence

from summjax.base.summarizer import Together
from summjax.summarizers.tokenizer import Request, Tokenizer
from summjax.text.numbers import without_last_number


def even_parts(lengths: Sequence[int], room: int) -> list[slice]:
    """Runs of sentences with these `lengths`: as few as fit the `room`, and of like size."""
    ends = [0, *itertools.accumulate(lengths)]

    def packed(capacity: int) -> list[int]:
        edges = [0]
        while edges[-1] < len(lengths):
            edges.append(max(bisect.bisect(ends, ends[edges[-1]] + capacity) - 1, edges[-1] + 1))
        return edges

    fewest, least = len(packed(room)), min(max(lengths), room)
    edges = packed(
        least + bisect.bisect_left(range(least, room), True, key=lambda n: len(packed(n)) <= fewest)
    )
    if len(edges) > 2 and 2 * (ends[-1] - ends[edges[-2]]) < ends[edges[-2]] - ends[edges[-3]]:
        inner = range(edges[-3] + 1, len(lengths))
        edges[-2] = min(inner, key=lambda edge: abs(2 * ends[edge] - ends[edges[-3]] - ends[-1]))
    return list(itertools.starmap(slice, itertools.pairwise(edges)))


def select(summaries: list[str], tokenizer: Tokenizer, request: Request) -> tuple[str, int]:
    """The most central sentences of the parts' summaries, within the whole's limits; and their length."""
    from summjax.extractive.centrality import LexRank

    most, language = request.search.max_length, request.language
    extracts = LexRank().stream(
        Together(summaries), sentences=most, tokenized=request.tokenized, language=language, inspect=True
    )
    sentences, picks = (ranked := next(extracts)).source_sentences or [], ranked.picks or []
    chosen, length = dict[int, str](), 0
    for index, size in zip(picks, tokenizer.lengths([sentences[index] for index in picks]), strict=True):
        if length + size <= most and len(chosen) != request.sentences:
            chosen[index], length = sentences[index], length + size
    lines = [chosen[index] for index in sorted(chosen)]
    if length < max(request.firm_minimum, 1) and len(lines) != request.sentences:  # Part of one must do.
        others = [sentences[index] for index in [*picks, *range(len(sentences))] if index not in chosen]
        words = " ".join(list(dict.fromkeys(others))[: 1 if request.sentences else most]).split()
        fitting = sum(length + size <= most for size in itertools.accumulate(tokenizer.lengths(words)))
        lines += filter(None, [without_last_number(" ".join(words[:fitting]))])
    return "\n".join(lines), sum(tokenizer.lengths(lines))

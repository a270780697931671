"""The triples of texts: supplied, remembered from an earlier run, or parsed in several processes."""

import contextlib
import functools
import logging
import math
from collections.abc import Iterable, Iterator
from pathlib import Path

from summjax.base.cache import cache_folder
from summjax.base.counted_warnings import warn_count
from summjax.base.errors import InputError, require_positive
from summjax.data.files import PathLike
from summjax.knowledge.key_value import KeyValueStore, digest
from summjax.knowledge.parsing import require_spacy
from summjax.knowledge.sentences import is_english, sentence_ranges
from summjax.knowledge.spans import Sentence, mentions_in, triple_spans
from summjax.knowledge.supplied import open_supplied, stamped_files
from summjax.knowledge.triple import Mention, Triple
from summjax.text.lines import dehyphenated
from summjax.text.tokens import tokenized_by_bulk

logger = logging.getLogger(__name__)

_WINDOW_CHARACTERS = 4_000_000
_WINDOW_TEXTS = 50_000
_SENTENCES_PER_TASK = 500
_SENTENCES_PER_PROCESS = 2000  # It would parse about as many in the time that it takes to start.
_MOST_PROCESSES = 16


def triples(
    texts: Iterable[str], *, supplied: PathLike | None = None, processes: int | None = None
) -> list[list[Triple]]:
    """Each text's (subject, relation, object) triples, in the order of its sentences."""
    found = mentions(texts, supplied=supplied, processes=processes)
    return [[mention.triple for mention in each] for each in found]


def mentions(
    texts: Iterable[str],
    *,
    supplied: PathLike | None = None,
    max_words: int | None = None,
    processes: int | None = None,
) -> Iterator[list[Mention]]:
    """Each text's triples with their places. Only sentences that begin within `max_words` are parsed."""
    if isinstance(texts, str):
        raise InputError("texts must be a list of strings; for one text, pass [text]")
    require_positive(processes=processes)
    given = None if supplied is None else open_supplied(supplied)
    count = foreign = unsupplied = with_triples = 0
    for window in _windows(texts):
        found = [given.mentions(text) if given and text.strip() else None for text in window]
        missing = [text for text, each in zip(window, found, strict=True) if each is None]
        english = [text if is_english(text) else None for text in missing]
        count, foreign = count + len(window), foreign + english.count(None)
        with_triples += sum(map(bool, found))
        if given and (lacking := sum(bool(text.strip()) for text in missing)):
            if not unsupplied:
                logger.warning(f"{supplied} lacks some texts, so they are parsed")
            unsupplied += lacking
        parsed = _extract([text or "" for text in english], max_words, processes)
        yield from (next(parsed) if each is None else each for each in found)
    warn_count(foreign, count, "texts do not look like English, and get no triples")
    if given and count and not (with_triples or unsupplied):
        logger.warning(f"{supplied} has no triples for any of the {count:,} texts")


def fingerprint(supplied: PathLike | None = None) -> str:
    """Changes with the rules and with the supplied files. It needs no spaCy."""
    return _rules_digest() + ("" if supplied is None else stamped_files(supplied)[1])


@functools.cache
def _rules_digest() -> str:
    package = Path(__file__).parents[1]
    files = sorted([*package.glob("knowledge/*.py"), *package.glob("text/*.py")])
    return digest("".join(file.read_text("utf-8") for file in files))


def _windows(texts: Iterable[str]) -> Iterator[list[str]]:
    window, size = [], 0
    for number, text in enumerate(texts):
        if not isinstance(text, str):
            raise InputError(f"texts[{number}] must be a string, not {type(text).__name__}")
        window.append(text)
        if (size := size + len(text)) >= _WINDOW_CHARACTERS or len(window) == _WINDOW_TEXTS:
            yield window
            window, size = [], 0
    if window:
        yield window


def _extract(texts: list[str], max_words: int | None, processes: int | None) -> Iterator[list[Mention]]:
    divided = []
    for text in texts:
        tokenized = tokenized_by_bulk(text) > 0
        ranges = sentence_ranges(text, tokenized, max_words)
        (whole,) = dehyphenated([text], keep_offsets=True)
        divided.append([(start, Sentence(whole[start:end], tokenized)) for start, end in ranges])
    spans = _cached_spans(
        {sentence: digest(repr(sentence)) for each in divided for _, sentence in each}, processes
    )
    for each in divided:
        yield [
            mention
            for start, sentence in each
            for mention in mentions_in(spans[sentence], sentence.text, start)
        ]


def _cached_spans(keys: dict[Sentence, str], processes: int | None) -> dict[Sentence, str]:
    if not keys:
        return {}
    with contextlib.closing(KeyValueStore(cache_folder("triples") / f"{_rules_digest()}.sqlite")) as cache:
        known = dict(cache.find(keys.values()))
        new = [sentence for sentence, key in keys.items() if key not in known]
        tasks = [
            new[start : start + _SENTENCES_PER_TASK] for start in range(0, len(new), _SENTENCES_PER_TASK)
        ]
        for task, encoded in zip(tasks, _run(tasks, processes), strict=True):
            cache.add(entries := list(zip(map(keys.__getitem__, task), encoded, strict=True)))
            known.update(entries)
    return {sentence: known[key] for sentence, key in keys.items()}


def _run(tasks: list[list[Sentence]], processes: int | None) -> Iterable[list[str]]:
    if not tasks:
        return []
    require_spacy()
    worthwhile = math.ceil(sum(map(len, tasks)) / _SENTENCES_PER_PROCESS)
    if 1 in (worthwhile, processes):
        return map(triple_spans, tasks)
    import joblib

    workers = min(processes or min(joblib.cpu_count(), _MOST_PROCESSES), worthwhile)
    # loky starts fresh interpreters, which JAX's threads survive, and does not run the user's script again.
    parallel = joblib.Parallel(workers, backend="loky", return_as="generator", batch_size=1)
    return parallel(map(joblib.delayed(triple_spans), tasks))

"""A corpus tokenized once into memory-mapped arrays.

Every word gets an id, its rank in the training split. A vocabulary is then a prefix of the ids, and
an id past it is a valid extended id, since it is equal wherever the word is. So one store serves
every length limit and, unless its words are subwords, every vocabulary size.
"""

import dataclasses
import functools
import hashlib
import itertools
import logging
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, Self

import numpy as np

from summjax.base.cache import Store
from summjax.base.errors import InputError
from summjax.data.config import DataConfig
from summjax.data.corpus import Corpus, Split
from summjax.data.records import Record
from summjax.data.source_hashes import hashed_in_passing
from summjax.data.structures import Structures
from summjax.text import subwords
from summjax.text.conventions import Conventions
from summjax.text.vocabulary import CONTROL_TOKENS, STOP, UNKNOWN, Numbering, Vocabulary

logger = logging.getLogger(__name__)

_LAYOUT = 1  # Raise when tokenization or the files change, so that old stores are not reused.
_CHUNK_TOKENS = 1 << 22
_CHARACTERS_AT_ONCE = 1 << 24
_DETECTION_POOL = 10_000

Encode = Callable[[list[str]], tuple[np.ndarray, np.ndarray]]
"""From sources and summaries in turn to all their tokens in a row, and the length of each text."""


@dataclasses.dataclass(frozen=True)
class Pairs:
    """Pair i is `tokens[starts[i]:]`: its source, then its target."""

    tokens: np.ndarray
    starts: np.ndarray
    source_lengths: np.ndarray
    target_lengths: np.ndarray
    lines: np.ndarray
    structures: Structures | None = None

    def __len__(self) -> int:
        return len(self.starts)

    def subset(self, rows: np.ndarray) -> "Pairs":
        lengths = self.source_lengths[rows], self.target_lengths[rows]
        structures = self.structures and self.structures.subset(rows)
        return Pairs(self.tokens, self.starts[rows], *lengths, self.lines[rows], structures)


class TokenStore:
    def __init__(self, store: Store) -> None:
        self._folder, manifest = store
        self.conventions = Conventions(**manifest["conventions"])
        self.digest: str = manifest["digest"]
        self.skipped: dict[str, int] = manifest["skipped"]

    @classmethod
    def prepare(cls, corpus: Corpus, config: DataConfig) -> Self:
        """The store of the corpus's train and validation splits, made on first use."""
        size = config.vocabulary_size if config.tokens == "subwords" else None
        recipe = _LAYOUT, config.lowercase, config.tokens, size
        return cls(corpus.store("tokens", recipe, functools.partial(_build, corpus, config)))

    @classmethod
    def of_tokenizer(cls, corpus: Corpus, encode: Encode, name: str) -> Self:
        """With the ids of a tokenizer that exists already, and so with no words or counts of its own."""

        def build(splits: list[Split], folder: Path) -> dict[str, Any]:
            logger.info("Tokenizing %s", corpus.path)
            skipped = _write_splits(splits, encode, folder)
            conventions = detect_conventions(splits[0], DataConfig())
            return _manifest(splits, conventions, skipped, name.encode(), folder)

        return cls(corpus.store("tokens", (_LAYOUT, name), build))

    def pairs(self, split: str) -> Pairs | None:
        path = self._folder / f"{split}.tokens"
        if not path.exists() or not path.stat().st_size:
            return None
        source_lengths, target_lengths, lines = np.load(self._folder / f"{split}.npy")
        lengths = source_lengths + target_lengths
        starts = np.cumsum(lengths, dtype=np.int64) - lengths
        tokens = np.memmap(path, np.int32, mode="r").view(np.ndarray)
        return Pairs(tokens, starts, source_lengths, target_lengths, lines)

    def vocabulary(self, config: DataConfig) -> Vocabulary:
        return stored_vocabulary(self._folder, config)

    def counts(self, vocabulary: Vocabulary) -> np.ndarray:
        """[V]: how often each id stands in the training pairs, sources and summaries together."""
        by_rank, known = np.load(self._folder / "counts.npy"), len(vocabulary.words)
        counts = np.pad(by_rank[:known], (CONTROL_TOKENS, 0))
        counts[UNKNOWN] = by_rank[known:].sum()
        counts[STOP] = np.load(self._folder / "train.npy", mmap_mode="r").shape[1]
        return counts


def usable_summaries(record: Record) -> list[str]:
    """Those that make a pair with the record's source."""
    return list(filter(str.strip, record.summaries)) if record.source.strip() else []


def number_by_frequency(folder: Path, numbering: Numbering, splits: Iterable[str]) -> None:
    """Turns the numbers in each split's tokens into ids, and writes the words and their counts by rank."""
    counts, words = _training_counts(folder, numbering), list(numbering.forms)
    by_rank = np.argsort(-counts, kind="stable")
    rank = (np.argsort(by_rank) + CONTROL_TOKENS).astype(np.int32)
    (folder / "words.txt").write_text("".join(f"{words[index]}\n" for index in by_rank), encoding="utf-8")
    np.save(folder / "counts.npy", counts[by_rank])
    for split in splits:
        for chunk in _chunks(folder / f"{split}.tokens"):
            chunk[:] = rank.take(chunk)


def stored_vocabulary(folder: Path, config: DataConfig) -> Vocabulary:
    frequent = int((np.load(folder / "counts.npy") >= config.min_count).sum())
    with (folder / "words.txt").open(encoding="utf-8") as lines:
        size = min(max(frequent, 1), config.vocabulary_size - CONTROL_TOKENS)
        return Vocabulary(line[:-1] for line in itertools.islice(lines, size))


def _build(corpus: Corpus, config: DataConfig, splits: list[Split], folder: Path) -> dict[str, Any]:
    from summjax.text.encoder import Encoder  # Imports Arrow, which a second start doesn't need.

    logger.info("Tokenizing %s", corpus.path)
    conventions = detect_conventions(splits[0], config)
    if config.tokens == "subwords":
        words = Encoder(conventions)
        _write_splits(splits[:1], words.encode, folder)
        counts = _training_counts(folder, words.numbering).tolist()
        model = subwords.train(
            dict(zip(words.numbering.forms, counts, strict=True)), config.vocabulary_size - CONTROL_TOKENS
        )
        conventions = dataclasses.replace(conventions, subwords=model)
    encoder = Encoder(conventions)
    skipped = _write_splits(splits, encoder.encode, folder)
    number_by_frequency(folder, encoder.numbering, (split.name for split in splits))
    return _manifest(splits, conventions, skipped, (folder / "words.txt").read_bytes(), folder)


def _manifest(
    splits: list[Split], conventions: Conventions, skipped: dict[str, int], spelling: bytes, folder: Path
) -> dict[str, Any]:
    """`spelling` is what gives the ids their meaning."""
    digest = hashlib.sha256(spelling)
    for split in splits:
        digest.update(np.load(folder / f"{split.name}.npy")[:2].tobytes())
        for chunk in _chunks(folder / f"{split.name}.tokens"):
            digest.update(chunk.data)
    return {
        "conventions": dataclasses.asdict(conventions),
        "digest": digest.hexdigest()[:16],
        "skipped": skipped,
    }


def detect_conventions(split: Split, config: DataConfig) -> Conventions:
    usable = (record for record in split if record.source.strip() and record.summaries[0].strip())
    pool = list(itertools.islice(usable, _DETECTION_POOL))
    sources, summaries = [record.source for record in pool], [record.summaries[0] for record in pool]
    found = Conventions.detect(sources, summaries).with_tokens(config.tokens, sources, summaries)
    return dataclasses.replace(found, lowercase=found.lowercase or config.lowercase)


def _write_splits(splits: list[Split], encode: Encode, folder: Path) -> dict[str, int]:
    """Writes a pair for each reference. Returns how many each split skipped for having an empty side."""
    skipped = dict.fromkeys((split.name for split in splits), 0)
    for split in splits:
        index = []
        with (folder / f"{split.name}.tokens").open("wb") as file:
            for texts, lines, empty in in_bulk(hashed_in_passing(split)):
                numbers, lengths = encode(texts)
                file.write(numbers.data)
                index.append(np.array([lengths[::2], lengths[1::2], lines], np.int32))
                skipped[split.name] += empty
        np.save(folder / f"{split.name}.npy", np.hstack(index))
    if not (folder / "train.tokens").stat().st_size:
        raise InputError(f"{splits[0]}: no pair with both a source and a summary to train on")
    return skipped


def in_bulk(records: Iterable[Record]) -> Iterator[tuple[list[str], list[int], int]]:
    """Sources and summaries in turn, the line of each pair, and the number of pairs left out."""
    texts, lines, characters, empty = list[str](), list[int](), 0, 0
    for record in records:
        summaries = usable_summaries(record)
        empty += len(record.summaries) - len(summaries)
        for summary in summaries:
            texts += record.source, summary
            lines.append(record.line)
            characters += len(record.source) + len(summary)
            if characters > _CHARACTERS_AT_ONCE:
                yield texts, lines, empty
                texts, lines, characters, empty = [], [], 0, 0
    yield texts, lines, empty


def _training_counts(folder: Path, numbering: Numbering) -> np.ndarray:
    counts = np.zeros(len(numbering.forms), np.int64)
    for chunk in _chunks(folder / "train.tokens"):
        counts += np.bincount(chunk, minlength=len(counts))
    return counts


def _chunks(path: Path) -> Iterable[np.ndarray]:
    """Writable views of a token file, mapped one at a time to keep memory flat."""
    count = path.stat().st_size // 4
    for start in range(0, count, _CHUNK_TOKENS):
        yield np.memmap(path, np.int32, "r+", offset=4 * start, shape=min(_CHUNK_TOKENS, count - start))

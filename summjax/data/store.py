"""A corpus tokenized once into memory-mapped arrays.

Every word gets an id, its rank in the training split. A vocabulary is then a prefix of the ids, and
an id past it is a valid extended id, since it is equal wherever the word is. So one store serves
every vocabulary size and length limit.
"""

import array
import dataclasses
import hashlib
import itertools
import json
import logging
import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Self

import filelock
import numpy as np

from summjax.cache import cache_folder
from summjax.data.config import DataConfig
from summjax.data.corpus import Corpus, Split
from summjax.data.records import Record
from summjax.errors import InputError
from summjax.text.conventions import Conventions
from summjax.text.vocabulary import CONTROL_TOKENS, STOP, UNKNOWN, Numbering, Vocabulary

logger = logging.getLogger(__name__)

_LAYOUT = 1  # Raise when tokenization or the files change, so that old stores are not reused.
_CHUNK_TOKENS = 1 << 22
_DETECTION_POOL = 10_000


@dataclasses.dataclass(frozen=True)
class Pairs:
    """Pair i is `tokens[starts[i]:]`: its source, then its target."""

    tokens: np.ndarray
    starts: np.ndarray
    source_lengths: np.ndarray
    target_lengths: np.ndarray
    lines: np.ndarray

    def __len__(self) -> int:
        return len(self.starts)

    def subset(self, rows: np.ndarray) -> "Pairs":
        columns = (self.starts, self.source_lengths, self.target_lengths, self.lines)
        return Pairs(self.tokens, *(column[rows] for column in columns))


class TokenStore:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        manifest = json.loads((folder / "manifest.json").read_bytes())
        self.conventions = Conventions(**manifest["conventions"])
        self.digest: str = manifest["digest"]
        self.skipped: dict[str, int] = manifest["skipped"]

    @classmethod
    def prepare(cls, corpus: Corpus, config: DataConfig) -> Self:
        """The store of the corpus's train and validation splits, made on first use."""
        splits = [split for split in (corpus.split("train"), corpus.find("validation")) if split]
        folder = cache_folder("tokens") / _fingerprint(splits, config.lowercase)
        with filelock.FileLock(folder.with_suffix(".lock")):
            if not (folder / "manifest.json").exists():
                logger.info("Tokenizing %s", corpus.path)
                with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
                    (built := Path(scratch, "store")).mkdir()
                    _build(splits, config.lowercase, built)
                    shutil.rmtree(folder, ignore_errors=True)
                    built.rename(folder)
        return cls(folder)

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
        frequent = int((np.load(self._folder / "counts.npy") >= config.min_count).sum())
        with (self._folder / "words.txt").open(encoding="utf-8") as lines:
            size = min(max(frequent, 1), config.vocabulary_size - CONTROL_TOKENS)
            return Vocabulary(line[:-1] for line in itertools.islice(lines, size))

    def counts(self, vocabulary: Vocabulary) -> np.ndarray:
        """[V]: how often each id stands in the training pairs, sources and summaries together."""
        by_rank, known = np.load(self._folder / "counts.npy"), len(vocabulary.words)
        counts = np.pad(by_rank[:known], (CONTROL_TOKENS, 0))
        counts[UNKNOWN] = by_rank[known:].sum()
        counts[STOP] = np.load(self._folder / "train.npy", mmap_mode="r").shape[1]
        return counts


def _fingerprint(splits: list[Split], lowercase: bool) -> str:
    digest = hashlib.sha256(repr((_LAYOUT, lowercase)).encode())
    for split in splits:
        digest.update(repr((split.name, split.parallel, split.shares_file, split.columns)).encode())
        for path in split.files:
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:32]


def _build(splits: list[Split], lowercase: bool, folder: Path) -> None:
    conventions = _detect(splits[0], lowercase)
    numbering = Numbering(conventions.normalize)
    skipped = {
        split.name: _write_pairs(split, conventions, numbering, folder / split.name) for split in splits
    }
    counts = np.zeros(len(numbering.forms), np.int64)
    for chunk in _chunks(folder / "train.tokens"):
        counts += np.bincount(chunk, minlength=len(counts))
    if not counts.any():
        raise InputError(f"{splits[0]}: no pair with both a source and a summary to train on")

    by_rank = np.argsort(-counts, kind="stable")
    rank = (np.argsort(by_rank) + CONTROL_TOKENS).astype(np.int32)
    words = list(numbering.forms)
    (folder / "words.txt").write_text("".join(f"{words[index]}\n" for index in by_rank), encoding="utf-8")
    np.save(folder / "counts.npy", counts[by_rank])

    digest = hashlib.sha256((folder / "words.txt").read_bytes())
    for split in splits:
        digest.update(np.load(folder / f"{split.name}.npy")[:2].tobytes())
        for chunk in _chunks(folder / f"{split.name}.tokens"):
            chunk[:] = rank[chunk]
            digest.update(chunk.data)
    manifest = {
        "conventions": dataclasses.asdict(conventions),
        "digest": digest.hexdigest()[:16],
        "skipped": skipped,
    }
    (folder / "manifest.json").write_text(json.dumps(manifest))


def _detect(split: Split, lowercase: bool) -> Conventions:
    usable = (record for record in split if record.source.strip() and record.summaries[0].strip())
    pool = list(itertools.islice(usable, _DETECTION_POOL))
    found = Conventions.detect([record.source for record in pool], [record.summaries[0] for record in pool])
    return dataclasses.replace(found, lowercase=found.lowercase or lowercase)


def _write_pairs(
    records: Iterable[Record], conventions: Conventions, numbering: Numbering, stem: Path
) -> int:
    """Writes a pair for each reference, and returns how many it skipped for having an empty side."""
    skipped = 0
    pending: list[str] = []
    index = array.array("i")
    with stem.with_suffix(".tokens").open("wb") as file:

        def flush() -> None:
            file.write(np.fromiter(map(numbering.__getitem__, pending), np.int32, len(pending)).data)
            pending.clear()

        for record in records:
            source = conventions.split(record.source)
            for target in map(conventions.split_summary, record.summaries):
                if source and target:
                    pending += source + target
                    index.extend((len(source), len(target), record.line))
                else:
                    skipped += 1
            if len(pending) > 10_000:
                flush()
        flush()
    np.save(stem.with_suffix(".npy"), np.frombuffer(index, np.int32).reshape(-1, 3).T.copy())
    return skipped


def _chunks(path: Path) -> Iterable[np.ndarray]:
    """Writable views of a token file, mapped one at a time to keep memory flat."""
    count = path.stat().st_size // 4
    for start in range(0, count, _CHUNK_TOKENS):
        yield np.memmap(path, np.int32, "r+", offset=4 * start, shape=min(_CHUNK_TOKENS, count - start))

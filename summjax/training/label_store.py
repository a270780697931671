"""Labelled texts, tokenized once into memory-mapped arrays."""

import hashlib
import itertools
import logging
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np

from summjax.base.cache import Store, file_digest
from summjax.base.errors import InputError
from summjax.base.settings import suggestion
from summjax.data.corpus import Corpus, Split
from summjax.data.fields import Labelled
from summjax.data.labelled_examples import LabelledTexts
from summjax.pretrained.tokenizer import Tokenizer

logger = logging.getLogger(__name__)

_LAYOUT = 1  # Raise when the labels' spelling or the files change, so that old stores are not reused.
_TEXTS_AT_ONCE = 1024
_MOST_LABELS = 10_000


class LabelStore:
    def __init__(self, store: Store) -> None:
        self._folder, manifest = store
        self.digest: str = manifest["digest"]
        self.labels: list[str] = manifest["labels"]
        self.tallies: dict[str, dict[str, int]] = manifest["tallies"]
        """For each split, how many records were "kept" and "skipped", and how many kept ones are "pairs"."""

    @classmethod
    def prepare(cls, corpus: Corpus, tokenizer: Tokenizer, name: str) -> Self:
        """The store of the train and validation splits, made on first use. `name` identifies `tokenizer`."""

        def build(splits: list[Split], folder: Path) -> dict[str, Any]:
            logger.info("Tokenizing %s", corpus.path)
            labels: dict[str, int] = {}
            tallies = {split.name: _write(split, corpus, tokenizer, labels, folder) for split in splits}
            digest = hashlib.sha256(repr(list(labels)).encode())
            for split in tallies:
                digest.update(np.load(folder / f"{split}.npy")[:, :-1].tobytes())  # Lines may move.
                digest.update(file_digest(folder / f"{split}.tokens"))
            return {"digest": digest.hexdigest()[:16], "labels": list(labels), "tallies": tallies}

        return cls(corpus.store("labels", (_LAYOUT, name), build))

    def texts(self, split: str, order: Sequence[str]) -> tuple[np.ndarray, LabelledTexts]:
        """All tokens in a row, and the texts. Their classes are places in `order`, which has all labels."""
        lengths, first_lengths, numbers, lines = np.load(self._folder / f"{split}.npy").T
        places = {label: place for place, label in enumerate(order)}
        classes = np.array([places[label] for label in self.labels])[numbers]
        tokens = np.memmap(self._folder / f"{split}.tokens", np.int32, "r").view(np.ndarray)
        starts = np.cumsum(lengths, dtype=np.int64) - lengths
        return tokens, LabelledTexts(starts, lengths, first_lengths, classes, lines)


def _write(
    split: Split, corpus: Corpus, tokenizer: Tokenizer, labels: dict[str, int], folder: Path
) -> dict[str, int]:
    """The training split adds to `labels`, which numbers them as they come."""
    tally, learning = {"kept": 0, "skipped": 0, "pairs": 0}, split.name == "train"

    def usable() -> Iterator[Labelled]:
        for file, record in split.labelled(corpus.columns):
            if not record.source.strip():
                tally["skipped"] += 1
                continue
            if record.label not in labels:
                start = f"{file}, line {record.line}: the label {record.label[:40]!r}"
                if not learning:
                    raise InputError(f"{start} is in no training record; {suggestion(record.label, labels)}")
                if len(labels) == _MOST_LABELS:
                    raise InputError(f"{start} follows {_MOST_LABELS:,} others; labels must name classes")
                labels[record.label] = len(labels)
            yield record

    records, index = usable(), [np.zeros((0, 4), np.int32)]
    with (folder / f"{split.name}.tokens").open("wb") as file:
        while chunk := list(itertools.islice(records, _TEXTS_AT_ONCE)):
            texts = [(each.source, each.second) if each.second.strip() else each.source for each in chunk]
            rows = []
            for record, encoded in zip(chunk, tokenizer.encode(texts, framed=True), strict=True):
                ids = np.array(encoded.ids, np.int32)
                file.write(ids.tobytes())
                rows.append((len(ids), list(encoded.type_ids).count(0), labels[record.label], record.line))
            index.append(np.array(rows, np.int32))
            tally["kept"] += len(texts)
            tally["pairs"] += sum(isinstance(text, tuple) for text in texts)
    if learning and len(labels) < 2:
        raise InputError(
            f"{split}: a classifier needs two labels or more, and this has {list(labels) or 'none'}"
        )
    np.save(folder / f"{split.name}.npy", np.concatenate(index))
    return tally

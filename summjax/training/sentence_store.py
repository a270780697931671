"""A corpus split into sentences and labelled once, in memory-mapped arrays."""

import collections
import contextlib
import functools
import hashlib
import itertools
import logging
from pathlib import Path
from typing import Any, Self

import numpy as np

from summjax.base.cache import Store, file_digest
from summjax.base.errors import InputError
from summjax.data.config import DataConfig
from summjax.data.corpus import Corpus, Split
from summjax.data.sentence_examples import NO_PICK, PICKS, SENTENCE_FEATURES, FlatDocuments, LabelledDocuments
from summjax.data.store import number_by_frequency, stored_vocabulary, usable_summaries
from summjax.extractive.document import Document
from summjax.extractive.labels import greedy_labels
from summjax.extractive.model_inputs import model_inputs
from summjax.extractive.trained import NOTHING_TO_LEARN
from summjax.text.conventions import Conventions
from summjax.text.vocabulary import Numbering, Vocabulary

logger = logging.getLogger(__name__)

_LAYOUT = 2  # Raise when sentences, words, features or labels change, so that old stores are not reused.
_LOG_EVERY = 10_000
_DETECTION_POOL = 1000
# The type of each file, and the shape of its rows: those of FlatDocuments, then those of LabelledDocuments.
_FILES: dict[str, tuple[type, tuple[int, ...]]] = {
    "tokens": (np.int32, ()),
    "marks": (np.uint8, ()),
    "lengths": (np.int32, ()),
    "features": (np.float16, (SENTENCE_FEATURES,)),
    "sentences": (np.int32, ()),
    "picks": (np.int32, (PICKS,)),
    "gains": (np.float32, (PICKS, 2)),
    "lines": (np.int32, ()),
}


class SentenceStore:
    def __init__(self, store: Store) -> None:
        self._folder, manifest = store
        self.digest: str = manifest["digest"]
        self.conventions = Conventions(tokenized=manifest["tokenized"])
        self.tallies = {name: collections.Counter(tally) for name, tally in manifest["tallies"].items()}
        """For each split, how many documents were "kept" and "skipped", and how many kept ones were "cut"."""

    @classmethod
    def prepare(cls, corpus: Corpus, max_sentences: int) -> Self:
        """The store of the corpus's train and validation splits, made on first use."""
        return cls(
            corpus.store("sentences", (_LAYOUT, max_sentences), functools.partial(_build, max_sentences))
        )

    def labelled(self, split: str) -> LabelledDocuments | None:
        if split not in self.tallies or not self.tallies[split]["kept"]:
            return None
        *flat, picks, gains, lines = (
            np.memmap(self._folder / f"{split}.{name}", dtype, "r").view(np.ndarray).reshape(-1, *shape)
            for name, (dtype, shape) in _FILES.items()
        )
        return LabelledDocuments(FlatDocuments(*flat), picks, gains, lines)

    def vocabulary(self, config: DataConfig) -> Vocabulary:
        return stored_vocabulary(self._folder, config)


def _build(max_sentences: int, splits: list[Split], folder: Path) -> dict[str, Any]:
    numbering = Numbering()
    sources = (record.source for record in splits[0] if usable_summaries(record))
    tokenized = Conventions.detect(list(itertools.islice(sources, _DETECTION_POOL))).tokenized
    tallies = {split.name: _write(split, tokenized, max_sentences, numbering, folder) for split in splits}
    if not tallies["train"]["kept"]:
        raise InputError(f"{splits[0]}: {NOTHING_TO_LEARN}")
    number_by_frequency(folder, numbering, list(tallies))
    digest = hashlib.sha256((folder / "words.txt").read_bytes())
    # Not the features: their last bits may differ between hosts.
    for path in (folder / f"{split}.{name}" for split in tallies for name in ("tokens", "lengths", "picks")):
        digest.update(file_digest(path))
    return {"digest": digest.hexdigest()[:16], "tokenized": tokenized, "tallies": tallies}


def _write(
    split: Split, tokenized: bool, max_sentences: int, numbering: Numbering, folder: Path
) -> collections.Counter[str]:
    logger.info("Labelling the sentences of %s", split)
    tally = collections.Counter[str]()
    with contextlib.ExitStack() as stack:
        files = [stack.enter_context((folder / f"{split.name}.{name}").open("wb")) for name in _FILES]
        for record in split:
            text, references = Document.read(record.source, tokenized), usable_summaries(record)
            sentences = text.sentences[:max_sentences]
            labels = greedy_labels(sentences, references, PICKS) if references else None
            if not (labels and labels.picks and any(text.words[:max_sentences])):
                tally["skipped"] += 1
                continue
            picks = [*labels.picks, *[NO_PICK] * (PICKS - len(labels.picks))]
            gains = np.zeros((len(sentences), PICKS, 2))
            gains[:, : len(labels.gains)] = labels.gains.swapaxes(0, 1)
            inputs = vars(model_inputs(text, max_sentences, numbering.__getitem__)).values()
            arrays = (*inputs, picks, gains, record.line)
            for file, array, (dtype, _) in zip(files, arrays, _FILES.values(), strict=True):
                file.write(np.asarray(array, dtype).tobytes())
            tally.update(kept=1, cut=int(len(text) > max_sentences))
            if tally["kept"] % _LOG_EVERY == 0:
                logger.info(f"  {tally['kept']:,} documents")
    return tally

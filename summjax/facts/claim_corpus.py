"""A corpus of sources and summaries, turned into one of labelled claims."""

import collections
import json
import logging
import math
from pathlib import Path

from summjax.base.errors import InputError
from summjax.data.corpus import Corpus, Split
from summjax.facts.claims import make_claims
from summjax.facts.claims_config import ClaimsConfig
from summjax.knowledge.parsing import require_spacy

logger = logging.getLogger(__name__)

_RULES = 2  # Raise when the claims or their evidence change, so that old ones are not reused.
_VALIDATION_SHARE = 0.05


def claim_corpus(corpus: Corpus, config: ClaimsConfig) -> Path:
    """A folder in the cache, made on first use, with train.jsonl and perhaps validation.jsonl."""
    fewer = {
        "sources": math.ceil(config.sources * _VALIDATION_SHARE),
        "translation": config.translation.model_copy(update={"sentences": 0}),
    }

    def build(splits: list[Split], folder: Path) -> None:
        require_spacy()
        for split in splits:
            _write(split, config.model_copy(update={} if split.name == "train" else fewer), folder)

    return corpus.store("claims", (_RULES, config.model_dump(exclude={"threshold"})), build).folder


def _write(split: Split, config: ClaimsConfig, folder: Path) -> None:
    logger.info("Making claims from up to %s sources of %s", f"{config.sources:,}", split)
    kinds, path = collections.Counter[str](), folder / f"{split.name}.jsonl"
    count = 0
    with path.open("w", encoding="utf-8") as file:
        for claim in make_claims(split, config):
            count += 1
            kinds.update([claim.origin, *claim.changes])
            print(json.dumps(claim._asdict()), file=file)
    if not count and split.name == "train":
        raise InputError(f"{split}: gives no claims; its sources need English sentences of 7 to 45 words")
    if not count:
        path.unlink()
    logger.info(
        "%s synthetic claims: %s", f"{count:,}", ", ".join(f"{k} {n:,}" for k, n in kinds.most_common())
    )

"""A model's own generation settings, as options of our search."""

import logging
from collections.abc import Mapping
from typing import Any

from summjax.base.search_config import SearchConfig
from summjax.pretrained.hub import ModelFiles

logger = logging.getLogger(__name__)

SHORTLIST = 16384

_BATCH_SIZE = 16
_UNSUPPORTED = {  # With the values that do nothing.
    "do_sample": False,
    "repetition_penalty": 1.0,
    "encoder_repetition_penalty": 1.0,
    "encoder_no_repeat_ngram_size": 0,
    "num_beam_groups": 1,
    "bad_words_ids": [],
    "suppress_tokens": [],
    "begin_suppress_tokens": [],
    "exponential_decay_length_penalty": [],
    "renormalize_logits": False,
}


def generation_settings(files: ModelFiles) -> dict[str, Any]:
    """Those for summarization overrule the general ones, which older models keep in their config."""
    task = (files.config.get("task_specific_params") or {}).get("summarization") or {}
    prefix = files.config.get("prefix") or ""  # BART's is a lone space, which names no task.
    general = files.json("generation_config.json") | {"prefix": prefix if prefix.strip() else ""}
    layers = (files.config, general, task)
    settings = {key: value for layer in layers for key, value in layer.items() if value is not None}
    if ignored := [key for key, idle in _UNSUPPORTED.items() if settings.get(key, idle) != idle]:
        logger.warning("%s: decoding without %s, which the search lacks", files.name, ", ".join(ignored))
    return settings


def search_config(settings: Mapping[str, Any], first_token: int | None, origin: str) -> SearchConfig:
    """transformers' lengths count the decoder's start token and the forced tokens, and ours don't."""
    forced_first, force_end = first_token is not None, "forced_eos_token_id" in settings
    new_tokens = settings.get("max_new_tokens", settings.get("max_length", 0) - 1)
    longest = new_tokens - forced_first - force_end if new_tokens > 0 else SearchConfig().max_length
    shortest = settings.get("min_new_tokens", settings.get("min_length", 0) - 1) - forced_first
    values = {
        "beam_rules": "transformers",
        "beam_size": settings.get("num_beams", 1),
        "min_length": min(max(shortest, 0), longest),
        "max_length": longest,
        "length_penalty": "power",
        "alpha": settings.get("length_penalty", 1.0),
        "early_stopping": settings.get("early_stopping", False),
        "block_ngrams": settings.get("no_repeat_ngram_size", 0),
        "first_token": first_token,
        "force_end": force_end,
        "unknown": "keep",
        "shortlist": SHORTLIST,
        "batch_size": _BATCH_SIZE,
    }
    return SearchConfig.parse(values, f"{origin}: generation settings")

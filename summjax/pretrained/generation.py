"""A model's own generation settings, as options of our search."""

import logging
import re
from collections.abc import Mapping
from typing import Any

from summjax.base.search_config import SearchConfig
from summjax.pretrained.hub import ModelFiles

logger = logging.getLogger(__name__)

SHORTLIST = 16384

_BATCH_SIZE = 16
_USED = re.compile(
    r"(min|max)_(length|new_tokens)|num_beams|length_penalty|early_stopping|no_repeat_ngram_size|prefix"
    r"|(bos|eos|pad|forced_bos|forced_eos|decoder_start)_token_id"
    r"|_.*|transformers_version|use_cache|output_.*|return_dict_in_generate"  # These change no text.
)
_NEUTRAL = {"top_k": 50, "num_beam_groups": 1, "num_return_sequences": 1} | dict.fromkeys(
    ("temperature", "top_p", "typical_p", "repetition_penalty", "encoder_repetition_penalty"), 1
)
_IN_OLD_CONFIGS = re.compile(r"do_sample|.*_penalty|.*_ngram_size|bad_words_ids|.*suppress_tokens")


def generation_settings(files: ModelFiles) -> dict[str, Any]:
    """The model's own overrule the task's, which every model inherits from the one that it started from."""
    task = (files.config.get("task_specific_params") or {}).get("summarization") or {}
    own = {key: value for key, value in files.json("generation_config.json").items() if value is not None}
    if own.keys() & {"max_length", "max_new_tokens"}:  # The task's minimum belongs to another maximum.
        task = {key: value for key, value in task.items() if not key.startswith(("min_", "max_"))}
    prefix = files.config.get("prefix") or ""  # BART's is a lone space, which names no task.
    layers = (files.config, {"prefix": prefix if prefix.strip() else ""}, task, own)
    settings = {key: value for layer in layers for key, value in layer.items() if value is not None}
    named = {*task, *own, *_NEUTRAL, *filter(_IN_OLD_CONFIGS.fullmatch, files.config)}
    changed = (key for key in sorted(named) if settings.get(key) and settings[key] != _NEUTRAL.get(key))
    if ignored := [key for key in changed if not _USED.fullmatch(key)]:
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

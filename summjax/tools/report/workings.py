"""What a model did for one summary, tied to the characters of the texts and packed small."""

import base64
import json
import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.linalg import block_diag

from summjax.base.summarizer import Summary
from summjax.tools.report.alignment import Span, align

ATTENTION_LEVELS = 200
"""Weights are rounded to halves of a percent, so that most of a long row is zeros, and packs into little."""


def workings(source: str, result: Summary) -> dict[str, Any]:
    """A token is its place in its text, or its own spelling if it has no place there."""
    shown: dict[str, Any] = {}
    parts: list[tuple[Summary, Span | None]] = [(result, (0, len(source)))]
    if result.source_sentences and result.picks is not None:
        places = align(result.source_sentences, source)
        ranks = {pick: rank for rank, pick in enumerate(result.picks, start=1)}
        scores = result.sentence_scores or [None] * len(places)
        shown["sentences"] = [
            {"place": place, "score": score and float(f"{score:.3g}"), "rank": ranks.get(index)}
            for index, (place, score) in enumerate(zip(places, scores, strict=True))
            if place
        ]
        if result.compressed:
            parts = list(
                zip(result.compressed, (places[pick] for pick in sorted(result.picks)), strict=False)
            )
    written: dict[str, tuple[Summary, Span]] = {}
    for part, place in parts:
        if part.attention and place:
            written.setdefault(part.summary, (part, place))  # A repeated sentence is written once.
    return shown | _attention(source, result.summary, list(written.values())) if written else shown


def packed(shown: dict[str, Any]) -> str:
    return base64.b64encode(zlib.compress(json.dumps(shown, separators=(",", ":")).encode())).decode()


def _attention(source: str, summary: str, parts: list[tuple[Summary, Span]]) -> dict[str, Any]:
    """Each part attends only to its own piece of the source."""
    attention = block_diag(*(part.attention for part, _ in parts))
    coverage = attention.cumsum(axis=0)
    p_gen = [round(share, 2) for part, _ in parts for share in part.p_gen or ()]
    return {
        "read": [
            token for part, place in parts for token in _placed(part.source_tokens or [], source, *place)
        ],
        "written": _placed([token for part, _ in parts for token in part.tokens or ()], summary),
        "attention": np.rint(attention * ATTENTION_LEVELS).astype(int).tolist(),
        "coverage": coverage[-1].round(2).tolist(),
        # See et al. 2017, equation 12, as a mean over the steps.
        "coverageLoss": np.minimum(attention, coverage - attention).sum(axis=1).mean(),
        "pGen": p_gen if min(p_gen, default=1) < 1 else None,  # A model that can't copy always has 1.
    }


def _placed(tokens: Sequence[str], text: str, *within: int) -> list[Span | str]:
    return [place or token for token, place in zip(tokens, align(tokens, text, *within), strict=True)]

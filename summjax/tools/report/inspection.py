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


def shown_summary(source: str, result: Summary) -> dict[str, Any]:
    ending = {"sourceCut": bool(result.source_truncated), "finishReason": result.finish_reason}
    return {"text": result.summary, "scores": {}, "inspection": packed(inspection(source, result)), **ending}


def inspection(source: str, result: Summary) -> dict[str, Any]:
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
            picked = (places[pick] for pick in sorted(result.picks))
            parts = list(zip(result.compressed, picked, strict=False))
    written: dict[str, tuple[Summary, Span]] = {}
    for part, place in parts:
        if part.attention and place:
            written.setdefault(part.summary, (part, place))  # A repeated sentence is written once.
    return shown | _attention(source, result.summary, list(written.values())) if written else shown


def packed(shown: dict[str, Any]) -> str:
    return base64.b64encode(zlib.compress(json.dumps(shown, separators=(",", ":")).encode(), 9)).decode()


def _attention(source: str, summary: str, parts: list[tuple[Summary, Span]]) -> dict[str, Any]:
    """Each part attends only to its own piece of the source."""

    def joined(field: str) -> list[Any]:
        return [value for part, _ in parts for value in getattr(part, field) or ()]

    attention = block_diag(*(part.attention for part, _ in parts))
    coverage = attention.cumsum(axis=0)
    read = [token for part, place in parts for token in _placed(part.source_tokens or [], source, *place)]
    copies = min(joined("p_gen"), default=1) < 1 or any(joined("copy_share"))
    return {
        "read": read,
        "written": _placed(joined("tokens"), summary),
        "readContinues": np.flatnonzero(joined("source_continues_word")).tolist(),
        "writtenContinues": np.flatnonzero(joined("continues_word")).tolist(),
        "attention": np.rint(attention * ATTENTION_LEVELS).astype(int).tolist(),
        "coverage": coverage[-1].round(2).tolist(),
        # See et al. 2017, equation 12, as a mean over the steps.
        "coverageLoss": np.minimum(attention, coverage - attention).sum(axis=1).mean(),
        "pGen": np.round(joined("p_gen"), 2).tolist() if copies else None,
        "copyShare": joined("copy_share") if copies else None,
    }


def _placed(tokens: Sequence[str], text: str, *within: int) -> list[Span | str]:
    return [place or token for token, place in zip(tokens, align(tokens, text, *within), strict=True)]

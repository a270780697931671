"""Beam search with lists and loops, over dense distributions."""

import math
from typing import NamedTuple

import numpy as np

from summjax.text.vocabulary import PAD, START, STOP, UNKNOWN


class Hypothesis(NamedTuple):
    tokens: tuple
    log_prob: float
    attended: np.ndarray
    state: object
    ended: bool = False
    written: tuple = ()


def final_score(hypothesis, config):
    length = len(hypothesis.tokens) + hypothesis.ended
    divisors = {
        "none": 1,
        "average": length,
        "average_with_start": length + 1,
        "gnmt": ((5 + length) / 6) ** config.alpha,
    }
    penalties = {
        "none": 0,
        "gnmt": np.log(np.minimum(hypothesis.attended, 1)).sum(),
        "summary": -(np.maximum(hypothesis.attended, 1) - 1).sum(),
    }
    return (
        hypothesis.log_prob / divisors[config.length_penalty]
        + config.beta * penalties[config.coverage_penalty]
    )


def extensions(hypothesis, step, config, source, exempt=(), banned=()):
    probabilities, attention, state = step(
        hypothesis.state, hypothesis.tokens[-1] if hypothesis.tokens else START
    )
    n, tokens, written = config.block_ngrams, hypothesis.tokens, hypothesis.written
    seen = {written[start : start + n] for start in range(len(tokens) - n + 1)} if n else set()
    for token, probability in enumerate(probabilities):
        word = source[attention.argmax()] if token == UNKNOWN and config.unknown == "replace" else token
        ngram = (*written, word)[-n:]
        if (
            probability == 0
            or token in (PAD, START, *banned)
            or (ngram in seen and not set(ngram) & set(exempt))
        ):
            continue
        if (token == UNKNOWN and config.unknown == "forbid") or (
            token == STOP and len(tokens) < config.min_length
        ):
            continue
        longer = tokens if token == STOP else (*tokens, token)
        yield Hypothesis(
            longer,
            hypothesis.log_prob + math.log(probability),
            hypothesis.attended + attention,
            state,
            token == STOP,
            (*written, word),
        )


def ranked(hypotheses, config):
    return sorted(hypotheses, key=lambda hypothesis: (not hypothesis.ended, -final_score(hypothesis, config)))


def slow_beam_search(step, state, config, source, **rules):
    live, finished = [Hypothesis((), 0.0, 0.0, state)], []
    forced = config.min_length == config.max_length
    for length in range(config.max_length + (not forced)):
        candidates = [longer for each in live for longer in extensions(each, step, config, source, **rules)]
        survivors = []
        for candidate in sorted(candidates, key=lambda candidate: -candidate.log_prob):
            (finished if candidate.ended else survivors).append(candidate)
            if config.beam_size in (len(survivors), len(finished)):
                break
        live = survivors if length < config.max_length else live
        if len(finished) == config.beam_size:
            break
    return ranked(finished + live, config)[: config.n_best]


def every_summary(step, state, config, source):
    live, finished = [Hypothesis((), 0.0, 0.0, state)], []
    for _ in range(config.max_length + 1):
        candidates = [
            longer for hypothesis in live for longer in extensions(hypothesis, step, config, source)
        ]
        finished += [candidate for candidate in candidates if candidate.ended]
        live = [candidate for candidate in candidates if not candidate.ended]
    return ranked(finished, config)

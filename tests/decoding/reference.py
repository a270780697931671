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


def features(tokens, source):
    """Of the last of `tokens`."""
    source = list(source)
    ngrams = [
        len(tokens) >= n
        and any(tuple(source[start : start + n]) == tokens[-n:] for start in range(len(source)))
        for n in (1, 2, 3)
    ]
    pairs = [(source[k], source[j]) for k in range(len(source)) for j in range(k)]
    return np.array([*ngrams, tokens[-2:] in pairs], float)


def with_unknown_shared(probabilities, attention, source, words):
    unknown = [position for position, word in enumerate(source) if word >= words]
    shared = probabilities.copy()
    for position in unknown:
        shared[source[position]] += probabilities[UNKNOWN] * attention[position] / attention[unknown].sum()
    shared[UNKNOWN] = 0
    return shared


def extensions(hypothesis, step, config, source, exempt=(), banned=(), words=None):
    probabilities, attention, state = step(
        hypothesis.state, hypothesis.tokens[-1] if hypothesis.tokens else START
    )
    if config.unknown == "source":
        probabilities = with_unknown_shared(probabilities, attention, source, words)
    min_length = config.max_length if config.fixed_length else config.min_length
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
        if (token == UNKNOWN and config.unknown == "forbid") or (token == STOP and len(tokens) < min_length):
            continue
        if token != STOP and (
            (config.extractive and token not in source) or (config.fixed_length and len(tokens) == min_length)
        ):
            continue
        longer = tokens if token == STOP else (*tokens, token)
        reward = features((*tokens, token), source) @ config.feature_weights if config.feature_weights else 0
        yield Hypothesis(
            longer,
            hypothesis.log_prob + math.log(probability) + reward,
            hypothesis.attended + attention,
            state,
            token == STOP,
            (*written, word),
        )


def ranked(hypotheses, config):
    return sorted(hypotheses, key=lambda hypothesis: (not hypothesis.ended, -final_score(hypothesis, config)))


def slow_beam_search(step, state, config, source, context=None, **rules):
    """With `recombine`, hypotheses merge if their last `context` words are the same."""
    live, finished = [Hypothesis((), 0.0, 0.0, state)], []
    forced = config.min_length == config.max_length and not config.fixed_length
    for length in range(config.max_length + (not forced)):
        candidates = [longer for each in live for longer in extensions(each, step, config, source, **rules)]
        survivors = []
        for candidate in sorted(candidates, key=lambda candidate: -candidate.log_prob):
            taken = [other.tokens[-context:] for other in survivors] if config.recombine else []
            if taken and not candidate.ended and candidate.tokens[-context:] in taken:
                continue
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

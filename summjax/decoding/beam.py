"""One compiled beam search for every model, vectorized over examples and beams. Greedy search is beam 1.

It follows See et al.: an ending counts if it ranks among the step's best `beam_size` continuations, and
an example is done once `beam_size` hypotheses have ended. It also stops as soon as no live beam can win.
With `beam_rules: transformers` it decides as that library does, to write the same text with its models.
"""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int, PyTree

from summjax.data.batches import Structured, ids_of
from summjax.decoding.candidates import (
    NO_TOKEN,
    Choices,
    SourceWords,
    best_continuations,
    repeating_tokens,
    share_unknown,
)
from summjax.decoding.features import next_features, summed_features
from summjax.decoding.ranking import equal_beams
from summjax.models import Model, Prediction
from summjax.models.beams import follow, own_parts, widen
from summjax.models.linear import varying_like
from summjax.search_config import SearchConfig
from summjax.text.vocabulary import PAD, START, STOP, UNKNOWN

Step = Callable[[PyTree, Int[Array, "B K"]], tuple[Prediction, PyTree]]


class WordRules(NamedTuple):
    copy_only: Int[Array, "B M"] | None = None
    """Ids that may appear only if the source has them. PAD fills the rest."""
    exempt: Bool[Array, " V"] | None = None
    """Words whose n-grams may repeat."""
    feature_weights: Float[Array, " 4"] | None = None
    """In place of the config's, so that other weights need no new compilation."""
    copying: bool = True
    """False promises that the model copies nothing, which saves scoring the source words one by one."""


class Trail(NamedTuple):
    """What a hypothesis has emitted. Entries past its length mean nothing."""

    tokens: Int[Array, "B K T"]
    positions: Int[Array, "B K T"]
    """The most attended source position that holds the token or, if none does, the most attended of all."""
    attention: Float[Array, "B K T S"] | None
    p_gen: Float[Array, "B K T"] | None


class Hypotheses(NamedTuple):
    """Best first; by See's rules, those that were cut come last. An unused place scores minus infinity."""

    trail: Trail
    lengths: Int[Array, "B K"]
    scores: Float[Array, "B K"]
    ended: Bool[Array, "B K"]
    features: Float[Array, "B K 4"] | None = None
    """With feature weights: what one unit of each weight adds to the score."""


class _Loop(NamedTuple):
    length: Array
    state: PyTree
    last_tokens: Int[Array, "B K"]
    log_probs: Float[Array, "B K"]  # With the rewards of any features.
    attended: Float[Array, "B K S"]
    trail: Trail
    finished: Hypotheses
    done: Bool[Array, " B"]


NO_RULES = WordRules()


def search(
    model: Model,
    params: PyTree,
    source: Int[Array, "B S"] | Structured,
    config: SearchConfig,
    rules: WordRules = NO_RULES,
) -> Hypotheses:
    """The `n_best` summaries of each row of extended ids. Works inside jit, vmap, pmap and shard_map."""
    variables = {"params": model.for_decoding(params)}
    memory, state = model.apply(variables, source, method="encode")

    def step(state: PyTree, tokens: Array) -> Any:
        return model.apply(variables, memory, state, tokens, method="step")

    return beam_search(step, state, ids_of(source), config, rules)


def beam_search(
    step: Step, state: PyTree, source: Int[Array, "B S"], config: SearchConfig, rules: WordRules = NO_RULES
) -> Hypotheses:
    """`search` over any step function. The leaves of `state` start with [B, 1] and are only reordered.

    A `first_token` is part of the hypotheses, and of their lengths.
    """
    if config.first_token is not None:
        config = config.model_copy(
            update={"min_length": config.min_length + 1, "max_length": config.max_length + 1}
        )
    beams, real, as_transformers = config.beam_size, source != PAD, config.beam_rules == "transformers"
    controls = [STOP] if as_transformers else [PAD, START, STOP]
    banned = jnp.array(controls + [UNKNOWN] * (config.unknown in ("forbid", "source")))
    source_words = SourceWords.of(source, ~jnp.isin(source, banned))
    min_length: Array | int = config.max_length if config.fixed_length else config.min_length
    if config.cap_min_length and not config.fixed_length:
        min_length = jnp.minimum(min_length, real.sum(1, keepdims=True))
    not_generated = jnp.tile(banned, (len(source), 1))
    if rules.copy_only is not None:
        not_generated = jnp.concatenate([not_generated, rules.copy_only], axis=1)
    weights = rules.feature_weights
    if weights is None and config.feature_weights:
        weights = jnp.array(config.feature_weights)
    favoured = config.extractive or config.unknown == "source" or weights is not None
    scored_apart = source_words if rules.copying or favoured or rules.copy_only is not None else None

    def choices(loop: _Loop, state: PyTree, attention: Array) -> Choices:
        rewards = groups = None
        if weights is not None:
            rewards = (next_features(source_words, loop.trail.tokens, loop.length) * weights).sum(-1)
        if config.recombine:
            # The trigram feature looks further back than a model may.
            last_tokens = jnp.zeros_like(loop.last_tokens) if weights is None else loop.last_tokens
            groups = equal_beams((own_parts(state), last_tokens), beams)
        blocked = _blocked(loop, attention, source, rules, config)
        return Choices(None if config.extractive else not_generated, blocked, rewards, groups)

    def extend(loop: _Loop) -> _Loop:
        prediction, state = step(loop.state, loop.last_tokens)
        if config.unknown == "source":
            prediction = share_unknown(prediction, source)
        (log_probs, parents, tokens), endings = best_continuations(
            prediction, loop.log_probs, scored_apart, choices(loop, state, prediction.attention)
        )
        if config.first_token is not None:  # Forced tokens cost nothing.
            log_probs, parents, tokens, endings = jax.tree.map(
                functools.partial(jnp.where, loop.length == 0),
                (loop.log_probs, 0, config.first_token, -jnp.inf),
                (log_probs, parents, tokens, endings),
            )
        forced_end = config.force_end & (loop.length == config.max_length)
        endings = jnp.where(forced_end, loop.log_probs, endings)
        # Not slices: with those, XLA no longer recognizes top_k and sorts all candidates.
        best_live, worst_live = log_probs.max(1, keepdims=True), log_probs.min(1, keepdims=True)

        attended = loop.attended + prediction.attention
        # With every continuation blocked, ending early beats returning nothing.
        may_end = (loop.length >= min_length) | (best_live == -jnp.inf)
        ranks_high = _among_best(endings, log_probs) if as_transformers else endings >= worst_live
        counts = may_end & ~loop.done[:, None] & (ranks_high | config.fixed_length | forced_end)
        finished = _admit(loop, jnp.where(counts, endings, -jnp.inf), attended, real, config)

        # The step after the longest summary only looks for endings: the live beams stay as they were.
        log_probs, parents, attended = jax.tree.map(
            functools.partial(jnp.where, loop.length < config.max_length),
            (log_probs, parents, attended),
            (loop.log_probs, jnp.arange(beams), loop.attended),
        )
        state, attended, trail, attention, copy = follow(
            (state, attended, loop.trail, prediction.attention, prediction.copy), parents
        )
        positions = jnp.argmax(attention + 2 * (source[:, None] == tokens[..., None]), axis=-1)
        latest = Trail(
            tokens, positions, *((attention, 1 - copy.sum(-1)) if config.inspect else (None, None))
        )
        trail = jax.tree.map(
            lambda past, now: past.at[:, :, loop.length].set(now, mode="drop"), trail, latest
        )
        decided = _decided(finished, best_live, loop.length + 1, weights, config)
        if as_transformers:  # Beams that reach the limit in this step still compete.
            decided &= loop.length + 1 < config.steps
        return _Loop(
            loop.length + 1, state, tokens, log_probs, attended, trail, finished, loop.done | decided
        )

    def unfinished(loop: _Loop) -> Array:
        return (loop.length < config.steps) & ~loop.done.all()

    loop = jax.lax.while_loop(unfinished, extend, _start(state, source, config))
    best = _best(loop, real, config)
    if weights is None:
        return best
    penalties = _length_penalty(jnp.maximum(best.lengths + best.ended, 1)[..., None], config)
    return best._replace(features=summed_features(source_words, best.trail.tokens, best.lengths) / penalties)


def _start(state: PyTree, source: Array, config: SearchConfig) -> _Loop:
    rows, width = (len(source), config.beam_size), source.shape[1]
    steps = (*rows, config.max_length)
    inspection = (jnp.zeros((*steps, width)), jnp.zeros(steps)) if config.inspect else (None, None)
    trail = Trail(jnp.full(steps, PAD, jnp.int32), jnp.zeros(steps, jnp.int32), *inspection)
    nothing, empty = jnp.full(rows, -jnp.inf, jnp.float32), (source == PAD).all(1)
    loop = _Loop(
        length=jnp.int32(0),
        state=widen(state, config.beam_size, config.steps),
        last_tokens=jnp.full(rows, START, jnp.int32),
        log_probs=nothing.at[:, 0].set(jnp.where(empty, -jnp.inf, 0)),
        attended=jnp.zeros((*rows, width)),
        trail=trail,
        finished=Hypotheses(trail, jnp.zeros(rows, jnp.int32), nothing, jnp.zeros(rows, bool)),
        done=empty,
    )
    return varying_like(loop, source)


def _blocked(loop: _Loop, attention: Array, source: Array, rules: WordRules, config: SearchConfig) -> Array:
    """The tokens that would repeat an n-gram. An UNKNOWN that is to be replaced counts as its replacement."""
    tokens, replacing = loop.trail.tokens, config.unknown == "replace"
    if replacing:
        tokens = jnp.where(tokens == UNKNOWN, follow(source, loop.trail.positions), tokens)
    blocked = repeating_tokens(tokens, loop.length, config.block_ngrams, rules.exempt)
    if not replacing:
        return blocked
    repeats = (blocked == follow(source, attention.argmax(-1))[..., None]).any(-1, keepdims=True)
    return jnp.concatenate([blocked, jnp.where(repeats, UNKNOWN, NO_TOKEN)], axis=-1)


def _among_best(endings: Float[Array, "B K"], live: Float[Array, "B K"]) -> Bool[Array, "B K"]:
    """Whether an ending is one of the step's K best candidates, the other endings included."""
    rivals = jnp.concatenate([endings, live], axis=1)
    return (rivals[:, None] > endings[..., None]).sum(-1) < endings.shape[1]


def _admit(loop: _Loop, endings: Array, attended: Array, real: Array, config: SearchConfig) -> Hypotheses:
    """Fills the free places of the finished set with this step's likeliest endings, or keeps the best."""
    scores = _score(endings, loop.length + 1, attended, real, config)
    new = Hypotheses(loop.trail, jnp.full(endings.shape, loop.length), scores, endings > -jnp.inf)
    priority = jnp.concatenate([jnp.where(loop.finished.ended, jnp.inf, -jnp.inf), endings], axis=1)
    if config.beam_rules == "transformers":
        priority = jnp.concatenate([loop.finished.scores, scores], axis=1)
    return follow(_join(loop.finished, new), jax.lax.top_k(priority, config.beam_size)[1])


def _ceiling(
    best_live: Float[Array, "B 1"], length: Array, weights: Array | None, config: SearchConfig
) -> Float[Array, " B"]:
    """The most that a live beam of `length` tokens can still score. Coverage penalties are never positive."""
    if weights is None:  # Log-probabilities only fall, and the length penalty only grows.
        return best_live[:, 0] / _length_penalty(config.steps, config)
    lengths = jnp.maximum(jnp.arange(config.max_length + 1), length)
    rewards = jnp.maximum(weights, 0).sum() * (lengths - length)
    return ((best_live + rewards) / _length_penalty(lengths + 1, config)).max(1)


def _decided(
    finished: Hypotheses, best_live: Array, length: Array, weights: Array | None, config: SearchConfig
) -> Bool[Array, " B"]:
    full, ceiling = finished.ended.all(1), _ceiling(best_live, length, weights, config)
    if config.beam_rules == "transformers" and config.early_stopping is not True and config.beam_size > 1:
        hope = ceiling if config.early_stopping else best_live[:, 0] / _length_penalty(length, config)
        full &= hope <= finished.scores.min(1)
    return full | (jax.lax.top_k(finished.scores, config.n_best)[0][:, -1] >= ceiling)


def _best(loop: _Loop, real: Array, config: SearchConfig) -> Hypotheses:
    length = jnp.minimum(loop.length, config.max_length)
    scores = _score(loop.log_probs, length, loop.attended, real, config)
    compete = config.beam_rules == "transformers"
    if compete:
        scores = jnp.where(loop.done[:, None] | (config.steps > config.max_length), -jnp.inf, scores)
    cut = Hypotheses(loop.trail, jnp.full(scores.shape, length), scores, jnp.zeros(scores.shape, bool))
    everything = _join(loop.finished, cut)
    order = jnp.lexsort((-everything.scores, ~everything.ended | compete))
    best = follow(everything, order[:, : config.n_best])
    return best._replace(lengths=jnp.where(best.scores > -jnp.inf, best.lengths, 0))


def _score(log_probs: Array, length: Array, attended: Array, real: Array, config: SearchConfig) -> Array:
    scores = log_probs / _length_penalty(length, config)
    if config.coverage_penalty == "none":
        return scores
    if config.coverage_penalty == "gnmt":  # Wu et al. 2016
        terms = jnp.log(jnp.clip(attended, jnp.finfo(jnp.float32).tiny, 1))
    else:  # Gehrmann et al. 2018
        terms = 1 - jnp.maximum(attended, 1)
    return scores + config.beta * jnp.where(real[:, None], terms, 0).sum(-1)


def _length_penalty(length: Array | int, config: SearchConfig) -> Array | float:
    match config.length_penalty:
        case "none":
            return 1.0
        case "average":
            return length
        case "average_with_start":
            return length + 1
        case "gnmt":
            return ((5 + length) / 6) ** config.alpha
        case "power":
            return length**config.alpha


def _join(first: Hypotheses, second: Hypotheses) -> Hypotheses:
    return jax.tree.map(lambda *leaves: jnp.concatenate(leaves, axis=1), first, second)

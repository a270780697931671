"""One compiled beam search for every model, vectorized over examples and beams. Greedy search is beam 1.

It follows See et al.: an ending counts if it ranks among the step's best `beam_size` continuations, and
an example is done once `beam_size` hypotheses have ended. It also stops as soon as no live beam can win.
"""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int, PyTree

from summjax.decoding.candidates import NO_TOKEN, SourceWords, best_candidates, repeating_tokens
from summjax.models import Model, Prediction
from summjax.models.linear import varying_like
from summjax.search_config import SearchConfig
from summjax.text.vocabulary import PAD, START, STOP, UNKNOWN

Step = Callable[[PyTree, Int[Array, "B K"]], tuple[Prediction, PyTree]]


class WordRules(NamedTuple):
    copy_only: Int[Array, "B M"] | None = None
    """Ids that may appear only if the source has them. PAD fills the rest."""
    exempt: Bool[Array, " V"] | None = None
    """Words whose n-grams may repeat."""


class Trail(NamedTuple):
    """What a hypothesis has emitted. Entries past its length mean nothing."""

    tokens: Int[Array, "B K T"]
    positions: Int[Array, "B K T"]
    """The most attended source position that holds the token or, if none does, the most attended of all."""
    attention: Float[Array, "B K T S"] | None
    p_gen: Float[Array, "B K T"] | None


class Hypotheses(NamedTuple):
    """Best first, those that ended before those that were cut. An unused place scores minus infinity."""

    trail: Trail
    lengths: Int[Array, "B K"]
    scores: Float[Array, "B K"]
    ended: Bool[Array, "B K"]


class _Loop(NamedTuple):
    length: Array
    state: PyTree
    last_tokens: Int[Array, "B K"]
    log_probs: Float[Array, "B K"]
    attended: Float[Array, "B K S"]
    trail: Trail
    finished: Hypotheses
    done: Bool[Array, " B"]


NO_RULES = WordRules()


def search(
    model: Model, params: PyTree, source: Int[Array, "B S"], config: SearchConfig, rules: WordRules = NO_RULES
) -> Hypotheses:
    """The `n_best` summaries of each row of extended ids. Works inside jit, vmap, pmap and shard_map."""
    variables = {"params": model.for_decoding(params)}
    memory, state = model.apply(variables, source, method="encode")

    def step(state: PyTree, tokens: Array) -> Any:
        return model.apply(variables, memory, state, tokens, method="step")

    return beam_search(step, state, source, config, rules)


def beam_search(
    step: Step, state: PyTree, source: Int[Array, "B S"], config: SearchConfig, rules: WordRules = NO_RULES
) -> Hypotheses:
    """`search` over any step function. The leaves of `state` start with [B, 1] and are only reordered."""
    beams, real = config.beam_size, source != PAD
    banned = jnp.array([PAD, START, STOP] + [UNKNOWN] * (config.unknown == "forbid"))
    source_words = SourceWords.of(source, ~jnp.isin(source, banned))
    min_length: Array | int = config.min_length
    if config.cap_min_length:
        min_length = jnp.minimum(min_length, real.sum(1, keepdims=True))
    not_generated = jnp.tile(banned, (len(source), 1))
    if rules.copy_only is not None:
        not_generated = jnp.concatenate([not_generated, rules.copy_only], axis=1)

    def extend(loop: _Loop) -> _Loop:
        prediction, state = step(loop.state, loop.last_tokens)
        blocked = _blocked(loop, prediction.attention, source, rules, config)
        ids, log_probs, stop_log_probs = best_candidates(
            prediction, source_words, not_generated, blocked, beams
        )
        log_probs, chosen = jax.lax.top_k(
            (loop.log_probs[..., None] + log_probs).reshape(len(source), -1), beams
        )
        parents, tokens = chosen // ids.shape[-1], _pick(ids.reshape(len(source), -1), chosen)
        # Not slices: with those, XLA no longer recognizes top_k and sorts all candidates.
        best_live, worst_live = log_probs.max(1, keepdims=True), log_probs.min(1, keepdims=True)

        attended = loop.attended + prediction.attention
        endings = loop.log_probs + stop_log_probs
        # With every continuation blocked, ending early beats returning nothing.
        may_end = (loop.length >= min_length) | (best_live == -jnp.inf)
        counts = may_end & ~loop.done[:, None] & (endings >= worst_live)
        finished = _admit(loop, jnp.where(counts, endings, -jnp.inf), attended, real, config)

        # The step after the longest summary only looks for endings: the live beams stay as they were.
        log_probs, parents, attended = jax.tree.map(
            functools.partial(jnp.where, loop.length < config.max_length),
            (log_probs, parents, attended),
            (loop.log_probs, jnp.arange(beams), loop.attended),
        )
        state, attended, trail, attention, copy = _pick(
            (state, attended, loop.trail, prediction.attention, prediction.copy), parents
        )
        positions = jnp.argmax(attention + 2 * (source[:, None] == tokens[..., None]), axis=-1)
        latest = Trail(
            tokens, positions, *((attention, 1 - copy.sum(-1)) if config.inspect else (None, None))
        )
        trail = jax.tree.map(
            lambda past, now: past.at[:, :, loop.length].set(now, mode="drop"), trail, latest
        )
        done = loop.done | _decided(finished, best_live[:, 0], config)
        return _Loop(loop.length + 1, state, tokens, log_probs, attended, trail, finished, done)

    def unfinished(loop: _Loop) -> Array:
        return (loop.length < config.steps) & ~loop.done.all()

    loop = jax.lax.while_loop(unfinished, extend, _start(state, source, config))
    return _best(loop, real, config)


def _start(state: PyTree, source: Array, config: SearchConfig) -> _Loop:
    rows, width = (len(source), config.beam_size), source.shape[1]
    steps = (*rows, config.max_length)
    inspection = (jnp.zeros((*steps, width)), jnp.zeros(steps)) if config.inspect else (None, None)
    trail = Trail(jnp.full(steps, PAD, jnp.int32), jnp.zeros(steps, jnp.int32), *inspection)
    nothing, empty = jnp.full(rows, -jnp.inf, jnp.float32), (source == PAD).all(1)
    loop = _Loop(
        length=jnp.int32(0),
        state=jax.tree.map(lambda leaf: jnp.broadcast_to(leaf, rows + leaf.shape[2:]), state),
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
        tokens = jnp.where(tokens == UNKNOWN, _pick(source, loop.trail.positions), tokens)
    blocked = repeating_tokens(tokens, loop.length, config.block_ngrams, rules.exempt)
    if not replacing:
        return blocked
    repeats = (blocked == _pick(source, attention.argmax(-1))[..., None]).any(-1, keepdims=True)
    return jnp.concatenate([blocked, jnp.where(repeats, UNKNOWN, NO_TOKEN)], axis=-1)


def _admit(loop: _Loop, endings: Array, attended: Array, real: Array, config: SearchConfig) -> Hypotheses:
    """Fills the free places of the finished set with this step's likeliest endings."""
    scores = _score(endings, loop.length + 1, attended, real, config)
    new = Hypotheses(loop.trail, jnp.full(endings.shape, loop.length), scores, endings > -jnp.inf)
    priority = jnp.concatenate([jnp.where(loop.finished.ended, jnp.inf, -jnp.inf), endings], axis=1)
    return _pick(_join(loop.finished, new), jax.lax.top_k(priority, config.beam_size)[1])


def _decided(finished: Hypotheses, best_live: Float[Array, " B"], config: SearchConfig) -> Bool[Array, " B"]:
    # Log-probabilities only fall, the length penalty only grows, and coverage penalties are never positive.
    ceiling = best_live / _length_penalty(config.steps, config)
    return finished.ended.all(1) | (jax.lax.top_k(finished.scores, config.n_best)[0][:, -1] >= ceiling)


def _best(loop: _Loop, real: Array, config: SearchConfig) -> Hypotheses:
    length = jnp.minimum(loop.length, config.max_length)
    scores = _score(loop.log_probs, length, loop.attended, real, config)
    cut = Hypotheses(loop.trail, jnp.full(scores.shape, length), scores, jnp.zeros(scores.shape, bool))
    everything = _join(loop.finished, cut)
    best = _pick(everything, jnp.lexsort((-everything.scores, ~everything.ended))[:, : config.n_best])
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


def _join(first: Hypotheses, second: Hypotheses) -> Hypotheses:
    return jax.tree.map(lambda *leaves: jnp.concatenate(leaves, axis=1), first, second)


def _pick(tree: Any, chosen: Int[Array, "B K"]) -> Any:
    take = jax.vmap(lambda beams, places: beams.at[places].get(mode="promise_in_bounds"))
    return jax.tree.map(lambda leaf: take(leaf, chosen), tree)

"""One step of the beam search, for every model, over examples and beams. Greedy search is beam 1.

It follows See et al.: an ending counts if it ranks among the step's best `beam_size` continuations, and
an example is done once `beam_size` hypotheses have ended. It also stops as soon as no live beam can win.
With `beam_rules: transformers` it decides as that library does, to write the same text with its models.
Each example has its own length, so the examples of a batch need not have started together.
"""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple, Self

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int, PyTree

from summjax.base.search_config import SearchConfig
from summjax.decoding.candidates import (
    NO_TOKEN,
    Choices,
    SourceWords,
    best_continuations,
    repeating_tokens,
    share_unknown,
)
from summjax.decoding.features import next_features, summed_features
from summjax.decoding.hypotheses import Hypotheses, Trail, length_penalty, score
from summjax.decoding.ranking import equal_beams
from summjax.decoding.shortlist import Shortlist, translated
from summjax.models import Prediction
from summjax.models.beams import follow, own_parts, released, widen
from summjax.models.linear import varying_like
from summjax.text.vocabulary import PAD, START, STOP, UNKNOWN

Step = Callable[[PyTree, Int[Array, "B K"]], tuple[Prediction, PyTree]]


class Limits(NamedTuple):
    """A config's lengths, counting a `first_token`."""

    least: Any
    most: Any
    steps: Any

    @classmethod
    def of(cls, config: SearchConfig) -> Self:
        forced, fixed = int(config.first_token is not None), config.fixed_length
        least = config.max_length if fixed else config.min_length
        return cls(least + forced, config.max_length + forced, config.steps + forced)


class WordRules(NamedTuple):
    copy_only: Int[Array, "B M"] | None = None
    """Ids that may appear only if the source has them. PAD fills the rest."""
    exempt: Bool[Array, " V"] | None = None
    """Words whose n-grams may repeat."""
    feature_weights: Float[Array, " 4"] | None = None
    """In place of the config's, so that other weights need no new compilation."""
    copying: bool = True
    """False promises that the model copies nothing, which saves scoring the source words one by one."""
    limits: Limits | None = None
    """In place of the config's, for the same reason. The config's `max_length` must leave room for them."""
    shortlist: Shortlist | None = None
    """In place of the config's `fast`, so that it is not made in every call."""
    min_lengths: Int[Array, " B"] | None = None
    """Each source's own minimum length, in place of the config's, and like it without the `first_token`."""


NO_RULES = WordRules()


class Examples(NamedTuple):
    """What stays the same for an example in all its steps."""

    words: SourceWords
    not_generated: Int[Array, "B M"]
    min_length: Int[Array, "B 1"]


class Beams(NamedTuple):
    length: Int[Array, "B 1"]
    state: PyTree
    last_tokens: Int[Array, "B K"]
    log_probs: Float[Array, "B K"]  # With the rewards of any features.
    attended: Float[Array, "B K S"]
    trail: Trail
    finished: Hypotheses
    decided: Bool[Array, "B 1"]


class BeamSearch:
    """All arrays that its methods take and give start with [B]."""

    def __init__(self, config: SearchConfig, rules: WordRules) -> None:
        self.config, self.rules, self.room = config, rules, Limits.of(config)
        self.limits, self.weights = rules.limits or self.room, rules.feature_weights
        if self.weights is None and config.feature_weights:
            self.weights = jnp.array(config.feature_weights)
        self.as_transformers = config.beam_rules == "transformers"
        self.ids = rules.shortlist.ids if rules.shortlist else None
        self.ranks = rules.shortlist.ranks if rules.shortlist else None
        self.exempt = (
            rules.exempt if rules.exempt is None or self.ids is None else jnp.take(rules.exempt, self.ids)
        )

    def examples(
        self,
        source: Int[Array, "B S"],
        copy_only: Int[Array, "B M"] | None,
        min_lengths: Int[Array, " B"] | None,
    ) -> Examples:
        source = translated(source, self.ranks)
        controls = [STOP] if self.as_transformers else [PAD, START, STOP]
        banned = jnp.array(controls + [UNKNOWN] * (self.config.unknown in ("forbid", "source")))
        not_generated = jnp.tile(banned, (len(source), 1))
        if copy_only is not None:
            not_generated = jnp.concatenate([not_generated, translated(copy_only, self.ranks)], axis=1)
        least, forced = jnp.full((len(source), 1), self.limits.least), self.config.first_token is not None
        if min_lengths is not None:
            least = min_lengths[:, None] + forced
        elif self.config.cap_min_length and not self.config.fixed_length:
            least = jnp.minimum(least, (source != PAD).sum(1, keepdims=True) + forced)
        return Examples(SourceWords.of(source, ~jnp.isin(source, banned)), not_generated, least)

    def start(self, state: PyTree, source: Int[Array, "B S"], narrow: bool = False) -> Beams:
        """Only one beam is alive at first. `narrow` leaves out the others, until `extend` makes them."""

        def blank(beams: int) -> tuple[Trail, Array]:
            steps = (len(source), beams, self.room.most)
            inspection = jnp.zeros((*steps, width)), jnp.zeros(steps), jnp.zeros(steps)
            trail = Trail(
                jnp.full(steps, PAD, jnp.int32),
                jnp.zeros(steps, jnp.int32),
                *(inspection if self.config.inspect else (None, None, None)),
            )
            return trail, jnp.full(steps[:2], -jnp.inf, jnp.float32)

        width, empty = source.shape[1], (source == PAD).all(1, keepdims=True)
        count = 1 if narrow else self.config.beam_size
        (trail, nothing), (unused, unscored) = blank(count), blank(self.config.beam_size)
        beams = Beams(
            length=jnp.zeros(empty.shape, jnp.int32),
            state=widen(state, count, self.room.steps),
            last_tokens=jnp.full(nothing.shape, START, jnp.int32),
            log_probs=nothing.at[:, :1].set(jnp.where(empty, -jnp.inf, 0)),
            attended=jnp.zeros((*nothing.shape, width)),
            trail=trail,
            finished=Hypotheses(unused, jnp.zeros(unscored.shape, jnp.int32), unscored, unscored > 0),
            decided=empty,
        )
        return varying_like(beams, source)

    def live(self, beams: Beams) -> Bool[Array, "B 1"]:
        return ~beams.decided & (beams.length < self.limits.steps)

    def extend(self, step: Step, examples: Examples, beams: Beams) -> Beams:
        """An example that is not `live` keeps its result."""
        config, source, live = self.config, examples.words.ids, self.live(beams)
        prediction, state = step(released(beams.state, ~live[:, 0]), translated(beams.last_tokens, self.ids))
        attention, copy, prediction = self._by_source_position(prediction, examples)
        (log_probs, parents, tokens), endings = best_continuations(
            prediction, beams.log_probs, *self._choices(examples, beams, state, attention), config.beam_size
        )
        if config.first_token is not None:  # Forced tokens cost nothing.
            log_probs, parents, tokens, endings = jax.tree.map(
                functools.partial(jnp.where, beams.length == 0),
                (beams.log_probs, 0, translated(jnp.int32(config.first_token), self.ranks), -jnp.inf),
                (log_probs, parents, tokens, endings),
            )
        forced_end = config.force_end & (beams.length == self.limits.most)
        endings = jnp.where(forced_end, beams.log_probs, endings)
        # Not slices: with those, XLA no longer recognizes top_k and sorts all candidates.
        best_live, worst_live = log_probs.max(1, keepdims=True), log_probs.min(1, keepdims=True)

        attended = beams.attended + attention
        # With every continuation blocked, ending early beats returning nothing.
        may_end = (beams.length >= examples.min_length) | (best_live == -jnp.inf)
        ranks_high = _among_best(endings, log_probs) if self.as_transformers else endings >= worst_live
        counts = may_end & live & (ranks_high | config.fixed_length | forced_end)
        finished = self._admit(beams, jnp.where(counts, endings, -jnp.inf), attended, source != PAD)

        # The step after the longest summary only looks for endings: the live beams stay as they were.
        grows = live & (beams.length < self.limits.most)
        log_probs = jnp.where(grows, log_probs, beams.log_probs)
        parents = jnp.where(grows, parents, jnp.arange(endings.shape[1]))
        attended = jnp.where(grows[..., None], attended, beams.attended)
        state, attended, trail, attention = follow((state, attended, beams.trail, attention), parents)
        positions = jnp.argmax(attention + 2 * (source[:, None] == tokens[..., None]), axis=-1)
        latest = Trail(tokens, positions, None, None, None)
        if config.inspect:
            p_gen = follow(1 - copy.sum(-1), parents)
            share = self._copy_share(prediction, copy, source, parents, tokens)
            latest = Trail(tokens, positions, attention, p_gen, share)
        trail = jax.tree.map(functools.partial(_appended, beams.length), trail, latest)
        decided = beams.decided | (live & self._decided(finished, best_live, beams.length + 1))
        return Beams(beams.length + live, state, tokens, log_probs, attended, trail, finished, decided)

    def best(self, examples: Examples, beams: Beams) -> Hypotheses:
        config, limits = self.config, self.limits
        length = jnp.minimum(beams.length, limits.most)
        scores = score(beams.log_probs, length, beams.attended, examples.words.ids != PAD, config)
        scores = jnp.where(beams.log_probs > -jnp.inf, scores, -jnp.inf)
        if self.as_transformers:
            scores = jnp.where(beams.decided | (limits.steps > limits.most), -jnp.inf, scores)
        cut = Hypotheses(
            beams.trail, jnp.broadcast_to(length, scores.shape), scores, jnp.zeros(scores.shape, bool)
        )
        everything = beams.finished.joined(cut)
        order = jnp.lexsort((-everything.scores, ~everything.ended | self.as_transformers))
        best = follow(everything, order[:, : config.n_best])
        best = best._replace(lengths=jnp.where(best.scores > -jnp.inf, best.lengths, 0))
        if self.weights is not None:
            penalties = length_penalty(jnp.maximum(best.lengths + best.ended, 1)[..., None], config)
            features = summed_features(examples.words, best.trail.tokens, best.lengths)
            best = best._replace(features=features / penalties)
        return best._replace(trail=best.trail._replace(tokens=translated(best.trail.tokens, self.ids)))

    def _by_source_position(
        self, prediction: Prediction, examples: Examples
    ) -> tuple[Array, Array, Prediction]:
        """The attention and the copy probabilities; and the prediction, with all of a position in `copy`."""
        shortlist = self.rules.shortlist
        if self.config.unknown == "source":
            size = len(shortlist.ids) if shortlist else prediction.logits.shape[-1]
            prediction = share_unknown(prediction, examples.words.ids >= size)
        by_position = shortlist.as_copies(prediction) if shortlist else prediction
        return prediction.attention, prediction.copy, by_position

    def _copy_share(
        self, prediction: Prediction, copy: Array, source: Array, parents: Array, tokens: Array
    ) -> Float[Array, "B K"]:
        """An UNKNOWN that is to be replaced with a source word counts as copied."""
        holds_token = source[:, None] == tokens[..., None]
        copied, by_position = (
            (follow(each, parents) * holds_token).sum(-1) for each in (copy, prediction.copy)
        )
        rows = jnp.arange(len(tokens))[:, None]
        logits = prediction.logits.at[rows, parents, tokens].get(mode="fill", fill_value=-jnp.inf)
        total = by_position + jnp.exp(logits + follow(prediction.log_scale, parents))
        replaced = (tokens == UNKNOWN) & (self.config.unknown == "replace")
        return jnp.where(replaced, 1, jnp.where(copied > 0, copied / total, 0))

    def _choices(
        self, examples: Examples, beams: Beams, state: PyTree, attention: Array
    ) -> tuple[SourceWords | None, Choices]:
        config, rules, weights = self.config, self.rules, self.weights
        rewards = groups = None
        if weights is not None:
            rewards = (next_features(examples.words, beams.trail.tokens, beams.length) * weights).sum(-1)
        if config.recombine:
            # The trigram feature looks further back than a model may.
            last_tokens = jnp.zeros_like(beams.last_tokens) if weights is None else beams.last_tokens
            groups = equal_beams((own_parts(state), last_tokens), last_tokens.shape[1])
        blocked = self._blocked(beams, attention, examples.words.ids)
        favoured = config.extractive or config.unknown == "source" or weights is not None
        scored_apart = rules.copying or favoured or rules.copy_only is not None or rules.shortlist
        choices = Choices(None if config.extractive else examples.not_generated, blocked, rewards, groups)
        return examples.words if scored_apart else None, choices

    def _blocked(self, beams: Beams, attention: Array, source: Array) -> Array:
        """The tokens that would repeat an n-gram. An UNKNOWN to be replaced counts as its replacement."""
        tokens, replacing = beams.trail.tokens, self.config.unknown == "replace"
        if replacing:
            tokens = jnp.where(tokens == UNKNOWN, follow(source, beams.trail.positions), tokens)
        blocked = repeating_tokens(tokens, beams.length, self.config.block_ngrams, self.exempt)
        if not replacing or not blocked.size:
            return blocked
        repeats = (blocked == follow(source, attention.argmax(-1))[..., None]).any(-1, keepdims=True)
        return jnp.concatenate([blocked, jnp.where(repeats, UNKNOWN, NO_TOKEN)], axis=-1)

    def _admit(self, beams: Beams, endings: Array, attended: Array, real: Array) -> Hypotheses:
        """Fills the free places of the finished set with this step's likeliest endings, or keeps the best."""
        scores, old = score(endings, beams.length + 1, attended, real, self.config), beams.finished
        new = Hypotheses(
            beams.trail, jnp.broadcast_to(beams.length, endings.shape), scores, endings > -jnp.inf
        )
        priority = jnp.concatenate([jnp.where(old.ended, jnp.inf, -jnp.inf), endings], axis=1)
        if self.as_transformers:
            priority = jnp.concatenate([old.scores, scores], axis=1)
        return follow(old.joined(new), jax.lax.top_k(priority, self.config.beam_size)[1])

    def _ceiling(self, best_live: Float[Array, "B 1"], length: Int[Array, "B 1"]) -> Float[Array, "B 1"]:
        """The most that a live beam can still score. Coverage penalties are never positive."""
        if self.weights is None:  # Log-probabilities only fall, and the length penalty only grows.
            return best_live / length_penalty(self.limits.steps, self.config)
        lengths = jnp.maximum(jnp.minimum(jnp.arange(self.room.most + 1), self.limits.most), length)
        rewards = jnp.maximum(self.weights, 0).sum() * (lengths - length)
        return ((best_live + rewards) / length_penalty(lengths + 1, self.config)).max(1, keepdims=True)

    def _decided(self, finished: Hypotheses, best_live: Array, length: Array) -> Bool[Array, "B 1"]:
        config, ceiling = self.config, self._ceiling(best_live, length)
        full = finished.ended.all(1, keepdims=True)
        if self.as_transformers and config.early_stopping is not True and config.beam_size > 1:
            hope = ceiling if config.early_stopping else best_live / length_penalty(length, config)
            full &= hope <= finished.scores.min(1, keepdims=True)
        decided = full | ((finished.scores >= ceiling).sum(1, keepdims=True) >= config.n_best)
        # By the library's rules, beams that reach the limit in this step still compete.
        return decided & (length < self.limits.steps) if self.as_transformers else decided


def _among_best(endings: Float[Array, "B K"], live: Float[Array, "B K"]) -> Bool[Array, "B K"]:
    """Whether an ending is one of the step's K best candidates, the other endings included."""
    rivals = jnp.concatenate([endings, live], axis=1)
    return (rivals[:, None] > endings[..., None]).sum(-1) < live.shape[1]


def _appended(length: Int[Array, "B 1"], past: Array, latest: Array) -> Array:
    here = jnp.arange(past.shape[2]) == length[..., None]
    return jnp.where(jnp.expand_dims(here, range(3, past.ndim)), latest[:, :, None], past)

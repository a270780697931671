"""One step of the beam search, for every model, over examples and beams. Greedy search is beam 1.

It joins three parts: logit processors, the choice of the continuations, and stopping rules.
Each example has its own length, so the examples of a batch need not have started together.
"""

import functools
from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int, PyTree

from summjax.base.search_config import SearchConfig
from summjax.decoding.candidates import Choices, SourceWords, best_continuations, share_unknown
from summjax.decoding.features import summed_features
from summjax.decoding.hypotheses import Hypotheses, Sequences, length_penalty, score
from summjax.decoding.processors import Context, processors
from summjax.decoding.shortlist import Shortlist, translated
from summjax.decoding.stopping import BEAM_RULES, Limits
from summjax.kernels.matmuls import varying_like
from summjax.models.interface import Prediction
from summjax.models.state import follow, release, widen
from summjax.text.vocabulary import PAD, START, UNKNOWN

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
    trail: Sequences
    finished: Hypotheses
    done: Bool[Array, "B 1"]


class BeamSearch:
    """All arrays that its methods take and give start with [B]."""

    def __init__(self, config: SearchConfig, rules: WordRules) -> None:
        self.config, self.rules, self.room = config, rules, Limits.of(config)
        self.limits, self.weights = rules.limits or self.room, rules.feature_weights
        if self.weights is None and config.feature_weights:
            self.weights = jnp.array(config.feature_weights)
        self.ids = rules.shortlist.ids if rules.shortlist else None
        self.ranks = rules.shortlist.ranks if rules.shortlist else None
        exempt = rules.exempt
        exempt = exempt if exempt is None or self.ids is None else jnp.take(exempt, self.ids)
        largest_reward = None if self.weights is None else jnp.maximum(self.weights, 0).sum()
        self.processors = processors(config, exempt, self.weights)
        self.choose = best_continuations
        self.stopping = BEAM_RULES[config.beam_rules](config, self.limits, largest_reward)

    def examples(self, source: Int[Array, "B S"], rules: WordRules) -> Examples:
        """The `rules` are those for these rows."""
        source, copy_only, min_lengths = translated(source, self.ranks), rules.copy_only, rules.min_lengths
        unknown = (UNKNOWN,) if self.config.unknown in ("forbid", "source") else ()
        banned = jnp.array(self.stopping.never_continuing + unknown)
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

        def blank(beams: int) -> tuple[Sequences, Array]:
            steps = (len(source), beams, self.room.most)
            inspected = (
                (jnp.zeros((*steps, width)), jnp.zeros(steps), jnp.zeros(steps))
                if self.config.inspect
                else ()
            )
            trail = Sequences(jnp.full(steps, PAD, jnp.int32), jnp.zeros(steps, jnp.int32), *inspected)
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
            done=empty,
        )
        return varying_like(beams, source)

    def live(self, beams: Beams) -> Bool[Array, "B 1"]:
        return ~beams.done & (beams.length < self.limits.steps)

    def extend(self, step: Step, examples: Examples, beams: Beams) -> Beams:
        """An example that is not `live` keeps its result."""
        config, source, live = self.config, examples.words.ids, self.live(beams)
        prediction, state = step(release(beams.state, ~live[:, 0]), translated(beams.last_tokens, self.ids))
        if config.unknown == "source":
            size = prediction.logits.shape[-1] if self.ids is None else len(self.ids)
            prediction = share_unknown(prediction, source >= size)
        attention, copy = prediction.attention, prediction.copy
        if self.rules.shortlist:
            prediction = self.rules.shortlist.as_copies(prediction)
        context = Context(examples.words, beams.trail, beams.length, beams.last_tokens, state, attention)
        (log_probs, parents, tokens), endings = self.choose(
            prediction, beams.log_probs, *self._choices(examples, context), config.beam_size
        )
        if config.first_token is not None:  # Forced tokens cost nothing.
            log_probs, parents, tokens, endings = jax.tree.map(
                functools.partial(jnp.where, beams.length == 0),
                (beams.log_probs, 0, translated(jnp.int32(config.first_token), self.ranks), -jnp.inf),
                (log_probs, parents, tokens, endings),
            )
        forced_end = config.force_end & (beams.length == self.limits.most)
        endings = jnp.where(forced_end, beams.log_probs, endings)
        best_live = log_probs.max(1, keepdims=True)  # Not a slice, with which XLA's top_k would be a sort.

        attended = beams.attended + attention
        # With every continuation blocked, ending early beats returning nothing.
        may_end = (beams.length >= examples.min_length) | (best_live == -jnp.inf)
        ranks_high = self.stopping.counts(endings, log_probs)
        counts = may_end & live & (ranks_high | config.fixed_length | forced_end)
        finished = self._admit(beams, jnp.where(counts, endings, -jnp.inf), attended, source != PAD)

        # The step after the longest summary only looks for endings: the live beams stay as they were.
        grows = live & (beams.length < self.limits.most)
        log_probs = jnp.where(grows, log_probs, beams.log_probs)
        parents = jnp.where(grows, parents, jnp.arange(endings.shape[1])[None])
        attended = jnp.where(grows[..., None], attended, beams.attended)
        state, attended, trail, attention = follow((state, attended, beams.trail, attention), parents)
        positions = jnp.argmax(attention + 2 * (source[:, None] == tokens[..., None]), axis=-1)
        latest = Sequences(tokens, positions)
        if config.inspect:
            p_gen = follow(1 - copy.sum(-1), parents)
            share = self._copy_share(prediction, copy, source, parents, tokens)
            latest = Sequences(tokens, positions, attention, p_gen, share)
        trail = jax.tree.map(functools.partial(_appended, beams.length), trail, latest)
        done = beams.done | (live & self.stopping.done(finished, best_live, beams.length + 1))
        return Beams(beams.length + live, state, tokens, log_probs, attended, trail, finished, done)

    def best(self, examples: Examples, beams: Beams) -> Hypotheses:
        config, limits = self.config, self.limits
        length = jnp.minimum(beams.length, limits.most)
        scores = score(beams.log_probs, length, beams.attended, examples.words.ids != PAD, config)
        scores = jnp.where(beams.log_probs > -jnp.inf, scores, -jnp.inf)
        scores = self.stopping.cut_scores(scores, beams.done)
        cut = Hypotheses(
            beams.trail, jnp.broadcast_to(length, scores.shape), scores, jnp.zeros(scores.shape, bool)
        )
        everything = beams.finished.joined(cut)
        best = follow(everything, self.stopping.ranking(everything)[:, : config.n_best])
        best = best._replace(lengths=jnp.where(best.scores > -jnp.inf, best.lengths, 0))
        if self.weights is not None:
            penalties = length_penalty(jnp.maximum(best.lengths + best.ended, 1)[..., None], config)
            features = summed_features(examples.words, best.trail.tokens, best.lengths)
            best = best._replace(features=features / penalties)
        return best._replace(trail=best.trail._replace(tokens=translated(best.trail.tokens, self.ids)))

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

    def _choices(self, examples: Examples, context: Context) -> tuple[SourceWords | None, Choices]:
        config, rules = self.config, self.rules
        choices = Choices(
            None if config.extractive else examples.not_generated, context.written.tokens[..., :0]
        )
        for processor in self.processors:
            choices = processor(context, choices)
        favoured = config.extractive or config.unknown == "source" or choices.rewards is not None
        scored_apart = rules.copying or favoured or rules.copy_only is not None or rules.shortlist
        return examples.words if scored_apart else None, choices

    def _admit(self, beams: Beams, endings: Array, attended: Array, real: Array) -> Hypotheses:
        """The finished set, with this step's endings."""
        scores = score(endings, beams.length + 1, attended, real, self.config)
        new = Hypotheses(
            beams.trail, jnp.broadcast_to(beams.length, endings.shape), scores, endings > -jnp.inf
        )
        _, kept = jax.lax.top_k(self.stopping.priorities(beams.finished, new, endings), self.config.beam_size)
        return follow(beams.finished.joined(new), kept)


def _appended(length: Int[Array, "B 1"], past: Array, latest: Array) -> Array:
    here = jnp.arange(past.shape[2])[None, None] == length[..., None]
    return jnp.where(jnp.expand_dims(here, range(3, past.ndim)), latest[:, :, None], past)

"""The compiled loops around the beam search's step: over one batch, or with continuous batching."""

import functools
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Int, PyTree

from summjax.base.search_config import SearchConfig
from summjax.data.batches import Structured, ids_of
from summjax.decoding.beam import NO_RULES, Beams, BeamSearch, Examples, Step, WordRules
from summjax.decoding.decoder import Decoder
from summjax.decoding.hypotheses import Hypotheses
from summjax.decoding.shortlist import OwnColumns
from summjax.decoding.weights import fast_weights
from summjax.devices.target import on_any_platform, using_kernels
from summjax.kernels.indexing import with_rows
from summjax.models.seq2seq import Seq2Seq
from summjax.models.state import is_shared, restart
from summjax.text.vocabulary import PAD

Sources = Int[Array, "B S"] | Structured

_PARTS_OF_A_BATCH = 8
_TOKENS_ENCODED_TOGETHER = 1024
_MOST_STEPS_FOR_A_NARROW_START = 33
_FEWEST_BEAMS_FOR_A_NARROW_START = 64


def search(
    model: Seq2Seq, params: PyTree, source: Sources, config: SearchConfig, rules: WordRules = NO_RULES
) -> Hypotheses:
    """The `n_best` summaries of each row of extended ids. Works inside jit, vmap, pmap and shard_map."""

    def run() -> Hypotheses:
        searcher = _Searcher(model, params, config, rules)
        encoded, beams = searcher.begin(source, rules)
        return _to_the_end(searcher.beam, searcher.step(encoded), encoded.examples, beams)

    with using_kernels(model.kernels):
        return on_any_platform(run)


def beam_search(
    step: Step, state: PyTree, source: Int[Array, "B S"], config: SearchConfig, rules: WordRules = NO_RULES
) -> Hypotheses:
    """`search` over any step function. The leaves of `state` start with [B, 1] and are only reordered.

    `step` always gets all K beams. A `first_token` is part of the hypotheses, and of their lengths.
    """

    def run() -> Hypotheses:
        beam = BeamSearch(config, rules)
        examples = beam.examples(source, rules)
        return _to_the_end(beam, step, examples, beam.start(state, source))

    return on_any_platform(run)


def continuous_search(
    model: Seq2Seq, params: PyTree, queue: Sources, config: SearchConfig, rules: WordRules, slots: int
) -> Hypotheses:
    """What `search` finds, by continuous batching of `slots` rows. The queue's empty rows must come last.

    Whenever a part of the slots is done, their results are put away and the next rows take their places.
    """
    with using_kernels(model.kernels):
        return on_any_platform(lambda: _through_queue(_Searcher(model, params, config, rules), queue, slots))


def _through_queue(searcher: "_Searcher", queue: Sources, slots: int) -> Hypotheses:
    beam, part = searcher.beam, -(-slots // _PARTS_OF_A_BATCH)
    length, count = len(ids_of(queue)), (ids_of(queue) != PAD).any(1).sum()

    def begin(rows: Int[Array, " N"]) -> tuple[_Encoded, Beams]:
        source, copy_only, least = _taken((queue, beam.rules.copy_only, beam.rules.min_lengths), rows)
        return searcher.begin(source, WordRules(copy_only, min_lengths=least))

    encoded, beams = _zeros(slots, jax.eval_shape(begin, jnp.arange(1)))
    # A recurrent encoder is slow on few rows. A Transformer's needs only tokens, and its results are large.
    together = slots
    if is_shared(beams.state):
        together = min(slots, _TOKENS_ENCODED_TOGETHER // ids_of(queue).shape[1])
    together = part * max(together // part, 1)

    def work_through_the_next_rows(batch: _Batch) -> _Batch:
        first, waiting = batch.taken, begin(batch.taken + jnp.arange(together))
        end = jnp.minimum(first + together, count)

        def refill_and_go_on(batch: _Batch) -> _Batch:
            new = waiting if together == part else _taken(waiting, batch.taken - first + jnp.arange(part))
            return go_on(batch.refilled(jnp.argsort(beam.live(batch.beams)[:, 0])[:part], *new))

        if together == part:
            return refill_and_go_on(batch)
        return jax.lax.while_loop(lambda batch: batch.taken < end, refill_and_go_on, batch)

    def go_on(batch: _Batch) -> _Batch:
        def busy(beams: Beams) -> Bool[Array, ""]:
            live = beam.live(beams)
            return jnp.where(batch.taken < count, (~live).sum() < part, live.any())

        step, examples = searcher.step(batch.encoded), batch.encoded.examples
        beams = jax.lax.while_loop(busy, functools.partial(beam.extend, step, examples), batch.beams)
        # Those of live rows too: they are written again when they are done.
        return batch._replace(
            beams=beams, results=_written(batch.results, batch.rows, beam.best(examples, beams))
        )

    results = _zeros(length, jax.eval_shape(beam.best, encoded.examples, beams))
    idle = _Batch(jnp.int32(0), jnp.full(slots, length), encoded, beams._replace(done=~beams.done), results)
    return jax.lax.while_loop(lambda batch: batch.taken < count, work_through_the_next_rows, idle).results


class _Encoded(NamedTuple):
    memory: PyTree
    examples: Examples
    columns: OwnColumns | None


class _Batch(NamedTuple):
    taken: Int[Array, ""]
    rows: Int[Array, " B"]  # Each slot's place in the queue.
    encoded: _Encoded
    beams: Beams
    results: Hypotheses  # Of the whole queue.

    def refilled(self, places: Int[Array, " N"], encoded: _Encoded, beams: Beams) -> "_Batch":
        state = restart(self.beams.state, places, beams.state)
        beams = _written(self.beams._replace(state=None), places, beams._replace(state=None))
        return self._replace(
            taken=self.taken + len(places),
            rows=self.rows.at[places].set(self.taken + jnp.arange(len(places))),
            encoded=_written(self.encoded, places, encoded),
            beams=beams._replace(state=state),
        )


class _Searcher:
    """A model and a beam search, which agree on any shortlist."""

    def __init__(self, model: Seq2Seq, params: PyTree, config: SearchConfig, rules: WordRules) -> None:
        self.decoder, self.shortlist = Decoder(model, params), rules.shortlist
        if config.fast:
            self.decoder.params, self.shortlist = fast_weights(model, self.decoder.params, config.shortlist)
        self.beam = BeamSearch(config, rules._replace(shortlist=self.shortlist))

    def begin(self, source: Sources, rules: WordRules) -> tuple[_Encoded, Beams]:
        memory, state = self.decoder.encode(source)
        beam, examples = self.beam, self.beam.examples(ids_of(source), rules)
        encoded = _Encoded(memory, examples, self.shortlist and self.shortlist.own_columns(examples.words))
        # A first step with one beam is compiled by itself. That pays for many beams and few steps.
        narrow = (
            beam.room.steps <= _MOST_STEPS_FOR_A_NARROW_START
            and len(ids_of(source)) * (beam.config.beam_size - 1) >= _FEWEST_BEAMS_FOR_A_NARROW_START
            and beam.config.first_token is None
            and not is_shared(state)
        )
        beams = beam.start(state, examples.words.ids, narrow)
        return encoded, beam.extend(self.step(encoded), examples, beams) if narrow else beams

    def step(self, encoded: _Encoded) -> Step:
        projection = self.shortlist.projections(encoded.columns) if self.shortlist and encoded.columns else ()
        return functools.partial(self.decoder.step, encoded.memory, projection=projection)


def _to_the_end(beam: BeamSearch, step: Step, examples: Examples, beams: Beams) -> Hypotheses:
    extend = functools.partial(beam.extend, step, examples)
    return beam.best(examples, jax.lax.while_loop(lambda beams: beam.live(beams).any(), extend, beams))


def _zeros(rows: int, like: PyTree) -> PyTree:
    return jax.tree.map(lambda leaf: jnp.zeros((rows, *leaf.shape[1:]), leaf.dtype), like)


def _taken(whole: PyTree, rows: Int[Array, " N"]) -> PyTree:
    """Past the end, rows are empty."""
    return jax.tree.map(lambda leaf: leaf.at[rows].get(mode="fill", fill_value=PAD), whole)


def _written(whole: PyTree, places: Int[Array, " N"], rows: PyTree) -> PyTree:
    return jax.tree.map(lambda old, new: with_rows(old, places, new), whole, rows)

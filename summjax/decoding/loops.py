"""The compiled loops around the beam search's step: over one batch, or over a queue that refills one."""

import functools
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Int, PyTree

from summjax.base.search_config import SearchConfig
from summjax.data.batches import Structured, ids_of
from summjax.decoding.beam import NO_RULES, Beams, BeamSearch, Examples, Step, WordRules
from summjax.decoding.hypotheses import Hypotheses
from summjax.decoding.shortlist import OwnColumns, fast_weights
from summjax.models import Model
from summjax.models.beams import has_cache, restarted
from summjax.models.generator import SEARCH
from summjax.models.linear import Linear
from summjax.text.vocabulary import PAD

Sources = Int[Array, "B S"] | Structured

_PARTS_OF_A_BATCH = 8
_TOKENS_ENCODED_TOGETHER = 1024
_MOST_STEPS_FOR_A_NARROW_START = 33
_FEWEST_BEAMS_FOR_A_NARROW_START = 64


def search(
    model: Model, params: PyTree, source: Sources, config: SearchConfig, rules: WordRules = NO_RULES
) -> Hypotheses:
    """The `n_best` summaries of each row of extended ids. Works inside jit, vmap, pmap and shard_map."""
    decoder = _Decoder(model, params, config, rules)
    encoded, state = decoder.encode(source, rules.copy_only, rules.min_lengths)
    parts = decoder.search, functools.partial(decoder.step, encoded), encoded.examples
    return _to_the_end(*parts, _begun(*parts, state))


def beam_search(
    step: Step, state: PyTree, source: Int[Array, "B S"], config: SearchConfig, rules: WordRules = NO_RULES
) -> Hypotheses:
    """`search` over any step function. The leaves of `state` start with [B, 1] and are only reordered.

    `step` always gets all K beams. A `first_token` is part of the hypotheses, and of their lengths.
    """
    beam = BeamSearch(config, rules)
    examples = beam.examples(source, rules.copy_only, rules.min_lengths)
    return _to_the_end(beam, step, examples, beam.start(state, source))


def refilling_search(
    model: Model, params: PyTree, queue: Sources, config: SearchConfig, rules: WordRules, slots: int
) -> Hypotheses:
    """What `search` finds, `slots` rows at a time. The queue's empty rows must come last.

    Whenever a part of the slots is done, their results are put away and the next rows take their places.
    """
    decoder, part = _Decoder(model, params, config, rules), -(-slots // _PARTS_OF_A_BATCH)
    beam, length, count = decoder.search, len(ids_of(queue)), (ids_of(queue) != PAD).any(1).sum()

    def begin(rows: Int[Array, " N"]) -> tuple[_Encoded, Beams]:
        encoded, state = decoder.encode(*_taken((queue, rules.copy_only, rules.min_lengths), rows))
        return encoded, _begun(beam, functools.partial(decoder.step, encoded), encoded.examples, state)

    encoded, beams = _zeros(slots, jax.eval_shape(begin, jnp.arange(1)))
    # A recurrent encoder is slow on few rows. A Transformer's needs only tokens, and its results are large.
    together = slots
    if has_cache(beams.state):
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

        step, examples = functools.partial(decoder.step, batch.encoded), batch.encoded.examples
        beams = jax.lax.while_loop(busy, functools.partial(beam.extend, step, examples), batch.beams)
        # Those of live rows too: they are written again when they are done.
        return batch._replace(
            beams=beams, results=_written(batch.results, batch.rows, beam.best(examples, beams))
        )

    results = _zeros(length, jax.eval_shape(beam.best, encoded.examples, beams))
    idle = _Batch(
        jnp.int32(0), jnp.full(slots, length), encoded, beams._replace(decided=~beams.decided), results
    )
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
        state = restarted(self.beams.state, places, beams.state)
        beams = _written(self.beams._replace(state=None), places, beams._replace(state=None))
        return self._replace(
            taken=self.taken + len(places),
            rows=self.rows.at[places].set(self.taken + jnp.arange(len(places))),
            encoded=_written(self.encoded, places, encoded),
            beams=beams._replace(state=state),
        )


class _Decoder:
    def __init__(self, model: Model, params: PyTree, config: SearchConfig, rules: WordRules) -> None:
        params, self.shortlist = model.for_decoding(params), rules.shortlist
        if config.fast:
            params, self.shortlist = fast_weights(model, params, config.shortlist)
        self.model, self.variables = model, {"params": params}
        self.search = BeamSearch(config, rules._replace(shortlist=self.shortlist))

    def encode(
        self, source: Sources, copy_only: Array | None, min_lengths: Array | None
    ) -> tuple[_Encoded, PyTree]:
        memory, state = self.model.apply(self.variables, source, method="encode")
        memory = jax.tree.map(_in_compute_type, memory, is_leaf=lambda node: isinstance(node, Linear))
        examples = self.search.examples(ids_of(source), copy_only, min_lengths)
        columns = self.shortlist.own_columns(examples.words) if self.shortlist else None
        return _Encoded(memory, examples, columns), state

    def step(self, encoded: _Encoded, state: PyTree, tokens: Array) -> Any:
        logits = None
        if self.shortlist and encoded.columns:
            logits = functools.partial(self.shortlist.logits, encoded.columns)
        variables = self.variables | {SEARCH: {"logits": logits}}
        return self.model.apply(variables, encoded.memory, state, tokens, method="step")


def _in_compute_type(node: Any) -> Any:
    """Or an accelerator converts the kernel in every step."""
    return node.replace(kernel=node.kernel.astype(node.dtype)) if isinstance(node, Linear) else node


def _to_the_end(beam: BeamSearch, step: Step, examples: Examples, beams: Beams) -> Hypotheses:
    extend = functools.partial(beam.extend, step, examples)
    return beam.best(examples, jax.lax.while_loop(lambda beams: beam.live(beams).any(), extend, beams))


def _begun(beam: BeamSearch, step: Step, examples: Examples, state: PyTree) -> Beams:
    """A first step with one beam is compiled by itself. That pays for many beams and few steps."""
    source, config = examples.words.ids, beam.config
    narrow = (
        beam.room.steps <= _MOST_STEPS_FOR_A_NARROW_START
        and len(source) * (config.beam_size - 1) >= _FEWEST_BEAMS_FOR_A_NARROW_START
        and config.first_token is None
        and not has_cache(state)
    )
    beams = beam.start(state, source, narrow)
    return beam.extend(step, examples, beams) if narrow else beams


def _zeros(rows: int, like: PyTree) -> PyTree:
    return jax.tree.map(lambda leaf: jnp.zeros((rows, *leaf.shape[1:]), leaf.dtype), like)


def _taken(whole: PyTree, rows: Int[Array, " N"]) -> PyTree:
    """Past the end, rows are empty."""
    return jax.tree.map(lambda leaf: leaf.at[rows].get(mode="fill", fill_value=PAD), whole)


def _written(whole: PyTree, places: Int[Array, " N"], rows: PyTree) -> PyTree:
    def write(old: Array, new: Array) -> Array:
        if old.dtype != jnp.bfloat16 or jax.default_backend() != "cpu":
            return old.at[places].set(new, mode="drop")
        # To scatter into a bfloat16 buffer, XLA's CPU code would convert all of it, and back.
        matches = jnp.arange(len(old))[:, None] == places
        return jnp.where(jnp.expand_dims(matches.any(1), range(1, old.ndim)), new[matches.argmax(1)], old)

    return jax.tree.map(write, whole, rows)

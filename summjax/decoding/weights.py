"""A model's parameters in the types and layouts that no decoding step has to change. Not for training."""

import contextlib
import functools
from collections.abc import Iterator

import jax
from jax.sharding import Mesh
from jaxtyping import Array, ArrayLike, PyTree

from summjax.decoding.shortlist import Shortlist, shortlist_of
from summjax.devices.target import compiling_for, using_kernels
from summjax.kernels.linear import Linear
from summjax.kernels.weights import Rows, with_int8_kernels, with_kernel_rows
from summjax.models.interface import Model
from summjax.models.seq2seq import Seq2Seq
from summjax.text.vocabulary import CONTROL_TOKENS

_KERNEL, _TIED_KERNEL = jax.tree_util.DictKey("kernel"), "tied_kernel"


def for_decoding(model: Model, params: PyTree, mesh: Mesh | None = None) -> PyTree:
    """For the devices of `mesh`, or else for the current target. Doing it twice changes nothing."""
    params = jax.tree.map_with_path(
        lambda path, leaf: leaf.astype(model.dtype) if path[-1] == _KERNEL else leaf, params
    )
    with _target(model, mesh):
        params = with_kernel_rows(params)
    if not isinstance(model, Seq2Seq) or not model.config.tie_embeddings or _TIED_KERNEL in params:
        return params
    table = params["embedding"].astype(model.dtype)
    return params | ({"embedding": table} if model.config.embedding().large else {_TIED_KERNEL: table.T})


def step_projection(model: Seq2Seq, params: PyTree) -> tuple[Linear, ...]:
    """What takes the place of tied embeddings, given `for_decoding`'s parameters."""
    if not model.config.tie_embeddings:
        return ()
    return (Linear(params.get(_TIED_KERNEL, Rows(params["embedding"])), params["word_bias"], model.dtype),)


def fast_weights(
    model: Seq2Seq, params: PyTree, size: int, order: ArrayLike | None = None, mesh: Mesh | None = None
) -> tuple[PyTree, Shortlist | None]:
    """What a fast search reads, from `for_decoding`'s parameters. A `size` of 0 stands for all words."""
    size = size and max(size, CONTROL_TOKENS)
    with _target(model, mesh):
        shortlist = _shortlist(model, params, size, order) if 0 < size < model.vocabulary_size else None
        return with_int8_kernels(params, model.dtype), shortlist


@functools.partial(jax.jit, static_argnums=(0, 2))
def _shortlist(model: Seq2Seq, params: PyTree, size: int, order: Array | None) -> Shortlist:
    whole = model.apply({"params": params}, method="projection")
    return shortlist_of(whole.replace(kernel=params.get(_TIED_KERNEL, whole.kernel)), size, order)


@contextlib.contextmanager
def _target(model: Model, mesh: Mesh | None) -> Iterator[None]:
    with using_kernels(model.kernels), compiling_for(mesh) if mesh else contextlib.nullcontext():
        yield

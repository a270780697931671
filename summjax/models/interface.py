"""What every generating model offers: encode a batch, take one decoding step, give the loss.

Axes: B examples, K beams, S source positions, T target positions, V vocabulary, D width.
"""

from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax.typing import DTypeLike
from jaxtyping import Array, Float, Int, PyTree

from summjax.base.choices import Kernels
from summjax.base.settings import Settings
from summjax.data.batches import Batch

if TYPE_CHECKING:
    from summjax.data.side_inputs import SideInputs

_FIRST_WORDS = 512
_KERNEL = jax.tree_util.DictKey("kernel")


class ModelConfig(Settings):
    name: str
    adjustable: ClassVar[frozenset[str]] = frozenset()
    """The keys that may change when a run resumes. They may add weights, but not remove any."""
    task: ClassVar[str] = "generate"
    """A model may "generate" words, "select" sentences or "classify" texts."""

    @property
    def side_inputs(self) -> "SideInputs | None":
        """What the model reads of a source beside its ids."""
        return None

    @property
    def reads_graph(self) -> bool:
        """Whether sources must come `Structured`, with the edges of their triples."""
        return False

    @property
    def longest_summary(self) -> int | None:
        """The largest `max_length` that suits every search, if the model has a limit."""
        return None

    def at_step(self, step: int) -> Self:
        """The model to train after `step` updates, for recipes that have phases."""
        return self


def log_normalizer(logits: Float[Array, "B K V"]) -> Float[Array, "B K"]:
    """The log-sum-exp. On a CPU, the first words' maximum saves a pass over all, unless it is far too low."""
    if jax.default_backend() != "cpu" or logits.shape[-1] < 16 * _FIRST_WORDS:
        return jax.nn.logsumexp(logits, -1)
    shift = logits[..., :_FIRST_WORDS].max(-1)
    quick = shift + jnp.log(jnp.exp(logits - shift[..., None]).sum(-1))
    return jax.lax.cond(jnp.isinf(quick).any(), lambda: jax.nn.logsumexp(logits, -1), lambda: quick)


class Prediction(NamedTuple):
    """The next token: `P(w) = exp(logits[w] + log_scale) + sum of copy[i] where source[i] = w`.

    The sum over the extended vocabulary is never built: loss and search need only a few of its entries.
    """

    logits: Float[Array, "B K V"]
    log_scale: Float[Array, "B K"]
    copy: Float[Array, "B K S"]
    attention: Float[Array, "B K S"]

    @classmethod
    def without_copying(cls, logits: Float[Array, "B K V"], attention: Float[Array, "B K S"]) -> Self:
        return cls(logits, -log_normalizer(logits), jnp.zeros_like(attention), attention)


class Totals(NamedTuple):
    """Sums, so that batches and devices combine exactly."""

    examples: Any
    source_tokens: Any
    target_tokens: Any
    token_loss: Any  # Negative log-likelihood, summed over tokens.
    per_example: dict[str, Any]  # Each example's mean over its tokens, summed. Always has "loss".


class Model(nn.Module):
    config: Any
    vocabulary_size: int
    dtype: DTypeLike = jnp.float32
    """The type of matrix products' operands. Parameters, states, softmax and loss stay float32."""
    kernels: Kernels = "auto"

    def __call__(
        self, batch: Batch, *, train: bool = False, label_smoothing: float = 0.0
    ) -> tuple[Float[Array, ""], Totals]:
        """The teacher-forced objective, summed over examples. `train` needs a "dropout" key."""
        raise NotImplementedError

    def encode(self, source: Any) -> tuple[PyTree, PyTree]:
        """The memory that an example's beams share, and the first state, whose leaves start with [B, 1].

        `source` is as in a `Batch`. The memory's leaves start with [B]. `beams.widen` makes the
        state ready for `step`.
        """
        raise NotImplementedError

    def step(self, memory: PyTree, state: PyTree, tokens: Int[Array, "B K"]) -> tuple[Prediction, PyTree]:
        """Reads each beam's last token. The leaves of `state` start with [B, K]."""
        raise NotImplementedError

    @nn.nowrap
    def initial_params(self, seed: int = 0) -> PyTree:
        key = jax.random.key(seed, impl="rbg")  # Threefry needs scratch memory of three times the result.
        ids = jnp.ones((1, 1), jnp.int32)
        return self.init(key, Batch(ids, ids, ids[0]))["params"]

    @nn.nowrap
    def with_word_counts(self, params: PyTree, counts: Int[Array, " V"]) -> PyTree:
        """A fresh run's parameters, given how often the training set has each id. Pure and jittable."""
        return params

    @nn.nowrap
    def after_epoch(self, params: PyTree) -> PyTree:
        """The parameters with which the next epoch starts. Pure and jittable."""
        return params

    @nn.nowrap
    def for_decoding(self, params: PyTree) -> PyTree:
        """Parameters for `encode` and `step`, in the type and layout that no step has to change."""
        return jax.tree.map_with_path(
            lambda path, leaf: leaf.astype(self.dtype) if path[-1] == _KERNEL else leaf, params
        )

    @nn.nowrap
    def for_fast_decoding(self, params: PyTree) -> PyTree:
        """From `for_decoding`'s parameters to any that are faster and only nearly the same."""
        return params

"""Text in, summaries out, for the neural models. Importing this package imports no JAX."""

from typing import TYPE_CHECKING

from summjax.base.choices import Kernels, Precision
from summjax.data.files import PathLike

if TYPE_CHECKING:
    from summjax.summarizers.neural import NeuralSummarizer

OWN_OPTIONS = frozenset({"in_parts", "prefix", "safeguards"})
"""What a neural summarizer may take besides the options of the search."""


def load_pretrained(
    name: PathLike, *, precision: Precision = "auto", kernels: Kernels = "auto", devices: int | None = None
) -> "NeuralSummarizer":
    """A BART or T5 model from a hub id or a folder, with its own generation settings."""
    from summjax.devices.mesh import host_mesh
    from summjax.devices.process import prepare_jax
    from summjax.devices.runtime import compute_type
    from summjax.models import build_model
    from summjax.pretrained.checkpoint import open_checkpoint
    from summjax.summarizers.neural import NeuralSummarizer
    from summjax.summarizers.pretrained import PretrainedTokenizer

    prepare_jax()
    mesh, dtype = host_mesh(devices), compute_type(precision)
    found = open_checkpoint(name)
    model = build_model(found.model, found.codec.vocabulary_size, dtype, kernels)
    window, unprompted = found.model.max_positions, str(name) if found.lacks_prefix else None
    tokenizer = PretrainedTokenizer(found.codec, found.model, window, needs_prefix=unprompted)
    summarizer = NeuralSummarizer(
        model, found.params_for_decoding(model, mesh), tokenizer, found.decoding, mesh
    )
    return summarizer.identified_by(lambda: f"{found.identity()} {dtype.name}")

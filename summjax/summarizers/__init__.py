"""Text in, summaries out, for the neural models. Importing this package imports no JAX."""

from typing import TYPE_CHECKING

from summjax.base.choices import Kernels, Precision
from summjax.data.files import PathLike

if TYPE_CHECKING:
    from summjax.summarizers.pretrained import PretrainedSummarizer

OWN_OPTIONS = frozenset({"in_parts", "prefix"})
"""What a pretrained summarizer takes besides the options of the search."""


def load_pretrained(
    name: PathLike, *, precision: Precision = "auto", kernels: Kernels = "auto", devices: int | None = None
) -> "PretrainedSummarizer":
    """A BART or T5 model from a hub id or a folder, with its own generation settings."""
    from summjax.devices.mesh import host_mesh
    from summjax.devices.process import prepare_jax
    from summjax.devices.runtime import compute_type
    from summjax.models import build_model
    from summjax.pretrained.checkpoint import open_checkpoint
    from summjax.summarizers.pretrained import PretrainedSummarizer

    prepare_jax()
    mesh, dtype = host_mesh(devices), compute_type(precision)
    found = open_checkpoint(name)
    model = build_model(found.model, found.codec.vocabulary_size, dtype, kernels)
    params, window = found.params_for_decoding(dtype), found.model.max_positions
    summarizer = PretrainedSummarizer(model, params, found.codec, window, found.decoding, mesh)
    if found.lacks_prefix:
        summarizer.expect_prefix(str(name))
    return summarizer.identified_by(lambda: f"{found.identity()} {dtype.name}")

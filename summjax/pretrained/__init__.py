"""Public weights in our own models: BART and T5 to summarize, BERT and RoBERTa to encode and classify.

Importing this package needs neither JAX nor the `pretrained` extra.
"""

from typing import TYPE_CHECKING

from summjax.choices import Precision
from summjax.data.files import PathLike
from summjax.pretrained.hub import is_pretrained

if TYPE_CHECKING:
    from summjax.pretrained.encoder import PretrainedEncoder
    from summjax.pretrained.summarizer import PretrainedSummarizer

__all__ = ["OWN_OPTIONS", "is_pretrained", "load_encoder", "load_summarizer"]

OWN_OPTIONS = frozenset({"in_parts", "prefix"})
"""What a pretrained summarizer takes besides the options of the search."""


def load_summarizer(
    name: PathLike, *, precision: Precision = "auto", devices: int | None = None
) -> "PretrainedSummarizer":
    """A BART or T5 model from a hub id or a folder, with its own generation settings."""
    from summjax.mesh import host_mesh
    from summjax.models.transformer import Transformer
    from summjax.pretrained.checkpoint import open_checkpoint
    from summjax.pretrained.summarizer import PretrainedSummarizer
    from summjax.runtime import compute_type, prepare_process

    prepare_process()
    mesh, dtype = host_mesh(devices), compute_type(precision)
    found = open_checkpoint(name)
    model = Transformer(found.model, found.codec.vocabulary_size, dtype)
    params, window = found.read_params(dtype), found.model.max_positions
    summarizer = PretrainedSummarizer(model, params, found.codec, window, found.decoding, mesh)
    if found.lacks_prefix:
        summarizer.expect_prefix(str(name))
    return summarizer.identified_by(lambda: f"{found.identity()} {dtype.name}")


def load_encoder(name: PathLike, *, precision: Precision = "auto") -> "PretrainedEncoder":
    """From a hub id or a folder: BERT or RoBERTa, with its classifier if it has one, or a BART classifier.

    For a run or an export, there is `summjax.load_classifier`.
    """
    from summjax.pretrained.encoder import PretrainedEncoder
    from summjax.runtime import compute_type, prepare_process

    prepare_process()
    return PretrainedEncoder.read(name, compute_type(precision))

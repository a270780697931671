"""Public weights in our own models: BART and T5 to summarize, BERT and RoBERTa to encode and classify.

Importing this package needs neither JAX nor the `pretrained` extra.
"""

from typing import TYPE_CHECKING

from summjax.base.choices import Kernels, Precision
from summjax.data.files import PathLike
from summjax.pretrained.hub import is_pretrained

if TYPE_CHECKING:
    from summjax.pretrained.encoder import PretrainedEncoder

__all__ = ["is_pretrained", "load_encoder"]


def load_encoder(
    name: PathLike, *, precision: Precision = "auto", kernels: Kernels = "auto"
) -> "PretrainedEncoder":
    """From a hub id or a folder: BERT or RoBERTa, with its classifier if it has one, or a BART classifier.

    For a run or an export, there is `summjax.load_classifier`.
    """
    from summjax.devices.process import prepare_jax
    from summjax.devices.runtime import compute_type
    from summjax.pretrained.encoder import PretrainedEncoder

    prepare_jax()
    return PretrainedEncoder.read(name, compute_type(precision), kernels)

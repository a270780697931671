"""What a program is compiled for. Each kernel chooses its form by it, while the program is traced.

The target is part of `jax.jit`'s cache key. A gradient rule is traced later, so it is handed the answer.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import NamedTuple, TypeVar

import jax
from jax.sharding import Mesh

from summjax.base.choices import Kernels

T = TypeVar("T")


class Target(NamedTuple):
    platform: str | None = None
    """Such as "cpu", "gpu" or "tpu". Where none is named, the forms are those that suit any accelerator."""
    compute_capability: str = ""
    plain: bool = False
    """Stock JAX with autodiff, whatever the platform."""

    @property
    def cpu(self) -> bool:
        """Whether to take the forms for XLA's CPU code."""
        return self.platform == "cpu" and not self.plain

    @property
    def gpu(self) -> bool:
        return self.platform == "gpu" and not self.plain

    def in_effect(self) -> AbstractContextManager:
        return _TARGET(self)


_TARGET = jax.make_user_context(Target())


def target() -> Target:
    return _TARGET.value


def compiling_for(place: Mesh | str) -> AbstractContextManager:
    """Names the platform, or takes that of a mesh's devices. One that was named further out holds."""
    if target().platform:
        return target().in_effect()
    if isinstance(place, str):
        return target()._replace(platform=place).in_effect()
    device = place.devices.flat[0]
    capability = str(getattr(device, "compute_capability", ""))
    return target()._replace(platform=device.platform, compute_capability=capability).in_effect()


def using_kernels(kernels: Kernels) -> AbstractContextManager:
    return target()._replace(plain=kernels == "plain").in_effect()


def on_any_platform(program: Callable[[], T]) -> T:
    """Inside a caller's own `jit`, where no platform is named: the one that it is lowered for decides."""
    if target().platform or target().plain:
        return program()

    def on(platform: str) -> T:
        with compiling_for(platform):
            return program()

    return jax.lax.platform_dependent(cpu=lambda: on("cpu"), default=lambda: on("accelerator"))

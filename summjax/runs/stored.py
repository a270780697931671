"""Any stored MODEL: a run, one of its checkpoints, or an export. Only a neural one imports JAX."""

import dataclasses
from pathlib import Path
from typing import TYPE_CHECKING, Self

from summjax.base.choices import Precision
from summjax.base.errors import InputError
from summjax.base.summarizer import Summarizer
from summjax.data.files import PathLike, as_path
from summjax.extractive.learners import LEARNERS
from summjax.runs.config_files import ConfigValues
from summjax.runs.folder import CONFIG, MANIFEST, Manifest, digest, is_run, read_weights, stored_config
from summjax.training.fitting import LearnerRecipe

if TYPE_CHECKING:
    from summjax.pretrained.encoder import PretrainedEncoder
    from summjax.runs.restore import Trained
    from summjax.runs.run import Run


@dataclasses.dataclass(frozen=True)
class Stored:
    folder: Path
    step: int | None
    manifest: Manifest
    config: ConfigValues

    @classmethod
    def at(cls, path: PathLike) -> Self:
        folder, step = as_path(path), None
        if folder.name.isdecimal() and folder.parent.name == "checkpoints" and not is_run(folder):
            folder, step = folder.parent.parent, int(folder.name)
        return cls(folder, step, Manifest.read(folder), stored_config(folder))

    @property
    def is_neural(self) -> bool:
        return self.config.model_name not in LEARNERS

    def fingerprint(self) -> str:
        """A checkpoint's notes hold its checksums, and the latest name the best step."""
        notes = self.folder.glob(f"checkpoints/{self.step or '*'}/progress/metadata")
        files = [self.folder / MANIFEST, self.folder / CONFIG, *sorted(notes)]
        return digest(b"".join(path.read_bytes() for path in files if ".orbax-" not in str(path)))

    def neural(self, devices: int | None, precision: Precision | None = None) -> "tuple[Run, Trained]":
        from summjax.devices.mesh import host_mesh
        from summjax.devices.runtime import prepare_process
        from summjax.runs.restore import load_weights
        from summjax.runs.run import Run

        prepare_process()
        run = Run.open(self.folder)
        if precision:
            run = dataclasses.replace(run, config=run.config.model_copy(update={"precision": precision}))
        return run, load_weights(run, self.step, host_mesh(devices))

    def summarizer(self, devices: int | None, precision: Precision | None) -> Summarizer:
        if not self.is_neural:
            if self.step is not None:
                raise InputError(
                    f"{self.folder}: is fitted at once and has no checkpoints; give the run itself"
                )
            learner = LearnerRecipe.parse(*self.config).model
            return learner.summarizer(read_weights(self.folder, self.manifest))
        from summjax.devices.mesh import host_mesh
        from summjax.runs.restore import summarizer_of

        run, trained = self.neural(devices, precision)
        return summarizer_of(run, *trained, host_mesh(devices))

    def classifier(self, precision: Precision | None) -> "PretrainedEncoder":
        from summjax.runs.config import Config
        from summjax.training.classification import classifier_of

        if not self.is_neural or Config.parse(*self.config).task != "classify":
            raise InputError(f"{self.folder}: is a summarizer, not a classifier; use summjax.load")
        run, trained = self.neural(1, precision)
        return classifier_of(run, *trained)

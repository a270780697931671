"""Any stored MODEL: a run, one of its checkpoints, or an export. Only a neural one imports JAX."""

import dataclasses
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from summjax.base.errors import InputError
from summjax.base.summarizer import Summarizer
from summjax.data.files import PathLike, as_path
from summjax.devices.process import prepare_jax
from summjax.runs.checkpoints import CHECKPOINTS, Checkpoints
from summjax.runs.config_files import ConfigValues
from summjax.runs.folder import CONFIG, MANIFEST, Manifest, digest, is_run, read_weights, read_yaml
from summjax.runs.migrations import upgraded_config
from summjax.runs.tasks import not_a_classifier

if TYPE_CHECKING:
    from summjax.pretrained.encoder import PretrainedEncoder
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
        if folder.name.isdecimal() and folder.parent.name == CHECKPOINTS and not is_run(folder):
            folder, step = folder.parent.parent, int(folder.name)
        manifest = Manifest.read(folder)
        if step is not None and manifest.weights_digest:
            raise InputError(f"{folder}: is a finished model, with no checkpoints; give the folder itself")
        values = upgraded_config(read_yaml(folder / CONFIG))
        return cls(folder, step, manifest, ConfigValues(values, str(folder / CONFIG)))

    @property
    def is_neural(self) -> bool:
        return self.manifest.vocabulary_digest is not None

    def fingerprint(self) -> str:
        """A checkpoint's progress holds its checksums, and the latest names the best step."""
        checkpoints = Checkpoints(self.folder)
        steps = [self.step] if self.step else checkpoints.steps()
        files = [self.folder / MANIFEST, self.folder / CONFIG, *map(checkpoints.progress_file, steps)]
        return digest(b"".join(path.read_bytes() for path in files if path.exists()))

    def run(self, **settings: Any) -> "Run":
        """Of a neural model. `settings` that are not None replace those of its config."""
        prepare_jax()
        from summjax.runs.run import Run

        return Run.open(self, {key: value for key, value in settings.items() if value is not None})

    def summarizer(self, devices: int | None, **settings: Any) -> Summarizer:
        if not self.is_neural:
            from summjax.runs.learner_config import LearnerConfig

            learner = LearnerConfig.parse(*self.config).model
            return learner.summarizer(read_weights(self.folder, self.manifest))
        run = self.run(**settings)
        from summjax.devices.mesh import host_mesh

        return run.summarizer(*run.load_weights(self), host_mesh(devices))

    def classifier(self, **settings: Any) -> "PretrainedEncoder":
        if not self.is_neural:
            raise not_a_classifier(self.folder)
        run = self.run(**settings)
        return run.config.task.classifier(run, *run.load_weights(self))

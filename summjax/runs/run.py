"""A neural model's folder, a run or an export: its config, its vocabulary and its weights."""

import dataclasses
import json
from pathlib import Path
from typing import TYPE_CHECKING, Self

import jax
from flax import traverse_util
from jax.sharding import Mesh
from jaxtyping import PyTree

from summjax.base.errors import InputError
from summjax.base.summarizer import Summarizer
from summjax.devices.runtime import compute_type
from summjax.models import Model, ModelConfig, build_model
from summjax.runs.checkpoints import Checkpoints, Progress
from summjax.runs.config import Config
from summjax.runs.config_files import Overrides
from summjax.runs.folder import (
    CONFIG,
    WEIGHTS,
    DataIdentity,
    Files,
    Manifest,
    digest,
    folder_files,
    read_file,
    read_weights,
)
from summjax.text.conventions import Conventions
from summjax.text.vocabulary import Vocabulary

if TYPE_CHECKING:
    from summjax.pretrained.codec import PlainCodec
    from summjax.runs.stored import Stored

_VOCABULARY, _TOKENIZER, _CODEC = "vocabulary.txt", "tokenizer.json", "tokenizer_settings.json"


@dataclasses.dataclass(frozen=True)
class Run:
    folder: Path
    config: Config
    vocabulary: Vocabulary
    conventions: Conventions
    data: DataIdentity
    codec: "PlainCodec | None" = None
    """A pretrained model's tokenizer, in place of the vocabulary."""

    @classmethod
    def open(cls, stored: "Stored", overrides: Overrides = ()) -> Self:
        folder, manifest = stored.folder, stored.manifest
        config = Config.parse(*stored.config.overridden(overrides))
        vocabulary, codec = Vocabulary([]), None
        if config.pretrained:
            tokenizer, settings = (read_file(folder / name) for name in (_TOKENIZER, _CODEC))
            if digest(tokenizer + settings) != manifest.vocabulary_digest:
                raise InputError(f"{folder / _TOKENIZER}: not the tokenizer that this run was trained with")
            codec = config.task.codec(tokenizer, json.loads(settings), str(folder / _CODEC))
        elif _digest(vocabulary := _read_vocabulary(folder / _VOCABULARY)) != manifest.vocabulary_digest:
            raise InputError(f"{folder / _VOCABULARY}: not the vocabulary that this run was trained with")
        return cls(folder, config, vocabulary, manifest.conventions, manifest.data, codec)

    def files(self, others: Files) -> Files:
        if self.codec:
            own, vocabulary_digest = _codec_files(self.codec), codec_digest(self.codec)
        else:
            own = {_VOCABULARY: "".join(f"{word}\n" for word in self.vocabulary.words).encode()}
            vocabulary_digest = _digest(self.vocabulary)
        manifest = Manifest(self.data, self.conventions, vocabulary_digest)
        return folder_files(manifest, self.config, {**own, **others})

    def model(self, config: ModelConfig) -> Model:
        size = self.codec.vocabulary_size if self.codec else len(self.vocabulary)
        return build_model(config, size, compute_type(self.config.precision), self.config.kernels)

    def saved_model(self, progress: Progress) -> Model:
        """A checkpoint may date from an earlier phase of the recipe."""
        return self.model(type(self.config.model).model_validate(progress.model))

    def summarizer(self, model: Model, params: PyTree, mesh: Mesh) -> Summarizer:
        return self.config.task.summarizer(self, model, params, mesh)

    def load_weights(self, stored: "Stored") -> tuple[Model, PyTree]:
        """On the host. Those of a run are its best, or its latest if nothing was validated."""
        if stored.manifest.weights_digest:
            return self._exported(stored.manifest)
        checkpoints = Checkpoints(self.folder)

        def read(step: int) -> tuple[Model, PyTree]:
            progress = checkpoints.progress(step)
            return self.saved_model(progress), traverse_util.unflatten_dict(
                checkpoints.params(step, progress)
            )

        steps = checkpoints.steps()
        if stored.step is None:
            best = checkpoints.first_readable(steps[::-1], checkpoints.progress).best_step
            return checkpoints.first_readable(sorted(steps, key=lambda step: (step != best, -step)), read)
        if stored.step not in steps:
            raise InputError(f"{self.folder}: no checkpoint of step {stored.step}; it has {steps}")
        return checkpoints.first_readable([stored.step], read)

    def _exported(self, manifest: Manifest) -> tuple[Model, PyTree]:
        model, arrays = self.model(self.config.model), read_weights(self.folder, manifest)
        layout = jax.eval_shape(model.initial_params)
        needed = named_weights(layout)
        for name in sorted(needed.keys() | arrays.keys()):
            if name not in needed or name not in arrays or needed[name].shape != arrays[name].shape:
                raise InputError(f"{self.folder}: {WEIGHTS} and the model in {CONFIG} disagree about {name}")
        return model, jax.tree.unflatten(jax.tree.structure(layout), map(arrays.get, needed))


def named_weights(params: PyTree) -> dict[str, PyTree]:
    return {
        jax.tree_util.keystr(path, simple=True, separator="/"): leaf
        for path, leaf in jax.tree.leaves_with_path(params)
    }


def codec_digest(codec: "PlainCodec") -> str:
    return digest(b"".join(_codec_files(codec).values()))


def _codec_files(codec: "PlainCodec") -> Files:
    return {_TOKENIZER: codec.saved_tokenizer, _CODEC: codec.config.model_dump_json().encode()}


def _read_vocabulary(path: Path) -> Vocabulary:
    # Not as user input is read: a word may be a NUL or a byte order mark.
    words = read_file(path).decode(errors="replace").replace("\r\n", "\n").removesuffix("\n").split("\n")
    lines: dict[str, int] = {}
    for number, word in enumerate(words, start=1):
        if not word or word in lines:
            cause = f"repeats {word!r} from line {lines[word]}" if word else "is blank"
            raise InputError(f"{path}, line {number}: {cause}")
        lines[word] = number
    return Vocabulary(lines)


def _digest(vocabulary: Vocabulary) -> str:
    return digest("\n".join(vocabulary.words).encode())

"""A model's files, in a folder or on the Hugging Face hub."""

import hashlib
import json
import os
import re
from pathlib import Path
from typing import Any

from summjax.base.cache import file_digest
from summjax.base.errors import InputError
from summjax.base.extras import require_extra
from summjax.data.files import PathLike

CONFIG = "config.json"
WEIGHTS = WHOLE, INDEX = "model.safetensors", "model.safetensors.index.json"

_HUB_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)
_PACKAGES = ("huggingface_hub", "safetensors", "tokenizers")


def is_pretrained(name: PathLike) -> bool:
    """Whether `name` is a folder that transformers saved, or reads as a hub id. It asks no server."""
    return (Path(name) / CONFIG).is_file() or _reads_as_hub_id(name)


def located(name: str) -> str:
    """A folder by a path that holds from anywhere, and a hub id as it is."""
    return os.path.abspath(name) if Path(name).is_dir() else name  # noqa: PTH100  Links may differ by host.


def _reads_as_hub_id(name: PathLike) -> bool:
    """Not runs/typo, if there is a folder named runs."""
    return isinstance(name, str) and bool(_HUB_ID.fullmatch(name)) and not Path(name).parent.exists()


class ModelFiles:
    """Downloads each file when it is first needed. What is cached is used without asking the hub."""

    def __init__(self, name: PathLike) -> None:
        self.name, self._folder = str(name), Path(name) if Path(name).is_dir() else None
        if self._folder is None and not _reads_as_hub_id(name):
            raise InputError(f"{name}: no such folder; a hub id looks like google-t5/t5-small")
        hint = "" if self._folder else " no such folder here, and as a hub id it"
        require_extra("pretrained", *_PACKAGES, needed_by=f"{name}:{hint}")
        self._revision: str | None = None
        config = self.path(CONFIG)
        self._revision = config.parent.name  # The commit, so that all files are of one version.
        self.config = self.json(CONFIG)

    def identity(self) -> str:
        """Changes with the model, and is the same on every host."""
        if self._folder is None:
            return f"{self.name}@{self._revision}"
        digest = hashlib.sha256()
        for path in sorted(self._folder.iterdir()):
            if path.suffix in (".json", ".safetensors") and path.is_file():
                digest.update(file_digest(path))
        return digest.hexdigest()

    def path(self, file: str, hint: str = "") -> Path:
        if (found := self.find(file, needed=True)) is None:
            raise InputError(f"{self.name}: has no {file}{hint}")
        return found

    def find(self, file: str, needed: bool = False) -> Path | None:
        if self._folder is None:
            return self._download(file, needed)
        return self._folder / file if (self._folder / file).is_file() else None

    def read(self, file: str, hint: str = "") -> bytes:
        try:
            return self.path(file, hint).read_bytes()
        except OSError as error:
            raise InputError(f"{self.name}: can't read {file}: {error.strerror}") from None

    def json(self, file: str) -> dict[str, Any]:
        """Empty if the model has no such file."""
        try:
            values = json.loads(self.read(file)) if self.find(file) else {}
        except (json.JSONDecodeError, UnicodeDecodeError) as error:
            raise InputError(f"{self.name}: {file} is not valid JSON: {error}") from None
        if not isinstance(values, dict):
            raise InputError(f"{self.name}: {file} must hold a JSON object")
        return values

    def _download(self, file: str, needed: bool) -> Path | None:
        import huggingface_hub as hub
        from huggingface_hub import errors

        def cached(file: str) -> Any:
            return hub.try_to_load_from_cache(self.name, file, revision=self._revision)

        start = f"{self.name}: no such run or folder here, and " if file == CONFIG else f"{self.name}: "
        unknown = f"{start}the Hugging Face hub has no such model; a private one needs HF_TOKEN"
        try:
            if (known := cached(file)) is not None:  # The cache also remembers files that a model lacks.
                return Path(known) if isinstance(known, str) else None
            return Path(hub.hf_hub_download(self.name, file, revision=self._revision))
        except errors.GatedRepoError:
            raise InputError(
                f"{self.name}: is gated; accept its terms on the hub, and set HF_TOKEN"
            ) from None
        except (errors.RepositoryNotFoundError, errors.HFValidationError):
            raise InputError(unknown) from None
        except Exception as error:  # The client's HTTP library, and so its errors, change between versions.
            cause = error.__cause__ if isinstance(error, errors.LocalEntryNotFoundError) else error
            status = getattr(getattr(cause, "response", None), "status_code", None)
            if file == CONFIG and status in (401, 403, 404):
                raise InputError(unknown) from None
            # Weights are fetched last, so with them here, the hub has been asked for this file before.
            if status == 404 or (not needed and any(isinstance(cached(each), str) for each in WEIGHTS)):
                return None
            reason = (str(cause or error).strip() or type(error).__name__).splitlines()[0]
            raise InputError(
                f"{start}{file} can't be fetched from the Hugging Face hub ({reason}); "
                "check the network, or name a folder that holds the model"
            ) from None

"""Data sets of tensorflow-datasets. It finds and prepares them; reading them needs no TensorFlow."""

import contextlib
import dataclasses
import difflib
import functools
import importlib.util
import logging
import os
import re
import sys
from collections.abc import Callable, Iterator
from typing import Any, Self

import filelock

from summjax.base.cache import cache_folder
from summjax.base.errors import InputError
from summjax.base.extras import extra_advice, install_command
from summjax.base.settings import suggestion
from summjax.data.fields import Columns, Record, Wanted
from summjax.data.files import as_path
from summjax.data.formats.examples import parse_examples, read_array_record, read_tfrecord
from summjax.data.formats.parquet import read_column
from summjax.data.part import SPLIT_NAMES, Part, known_as

logger = logging.getLogger(__name__)

PREFIX = "tfds:"
INFO_FILE, FEATURES_FILE = "dataset_info.json", "features.json"

# Gigaword before 1.2.0 spells its rare words in two ways, and 1.0.0 trains on the validation split.
_PINNED = {"gigaword": "1.2.0", "cnn_dailymail": "3.4.0", "xsum": "1.1.0"}
_TEXT_PACKAGES = ("summarization", "text", "text_simplification", "question_answering", "translate")
_SHARD_READERS: dict[str, Callable[[str], Iterator[bytes]]] = {
    "tfrecord": read_tfrecord,
    "array_record": read_array_record,
    "parquet": functools.partial(read_column, name="data"),
}
_DOWNLOAD_RETRIES = 4  # With TFDS's ten, a machine without a network waits over three minutes for its error.
_STAMPED_BYTES = 1 << 20
_OTHER_ROUTES = (
    "Or set TFDS_DATA_DIR to where it is prepared already, or get the corpus's own files and name their "
    "folder as the data"
)


@dataclasses.dataclass(frozen=True)
class Prepared:
    """A data set's splits, under its own names for them."""

    parts: dict[str, Part]

    @classmethod
    def named(cls, name: str, columns: Columns) -> Self:
        """`name` is NAME[/CONFIG][:VERSION]. It is downloaded and prepared if it has to be."""
        data_dir = os.path.expanduser(os.environ.get("TFDS_DATA_DIR") or "~/tensorflow_datasets")  # noqa: PTH111
        data_dir = str(as_path(data_dir))
        with _explained(PREFIX + name):
            return cls._of(_find(name, data_dir) or _prepare(name, data_dir), columns)

    @classmethod
    def in_folder(cls, folder: str, columns: Columns) -> Self:
        import tensorflow_datasets as tfds

        with _explained(folder):
            return cls._of(tfds.builder_from_directory(str(as_path(folder))), columns)

    @classmethod
    def _of(cls, builder: Any, columns: Columns) -> Self:
        info = builder.info
        file_format = info.file_format.value if info.file_format else "tfrecord"
        if file_format not in _SHARD_READERS:
            raise InputError(f"{builder.data_dir}: is stored as {file_format}; prepare it as array_record")
        keys = list(info.supervised_keys or ())
        if len(keys) == 2 and all(isinstance(key, str) for key in keys):
            columns = Columns(columns.source or keys[0], columns.summary or keys[1])
        parts = {}
        for name, split in info.splits.items():
            label = f"{PREFIX}{':'.join(info.full_name.rsplit('/', 1))} ({name})"
            shards = {shard.filename: shard.take for shard in split.file_instructions}
            read = functools.partial(_read, label, shards, file_format, columns)
            recipe = repr((label, list(shards.values()), int(split.num_bytes), columns))
            parts[name] = Part(label, list(shards), read, recipe, _STAMPED_BYTES)
        return cls(parts)

    def find(self, split: str) -> Part | None:
        name = known_as(split, self.parts) if split in SPLIT_NAMES else split
        return self.parts.get(name or "")

    def undivided(self) -> Part | None:
        """What the missing splits are taken from."""
        only = next(iter(self.parts)) if len(self.parts) == 1 else ""
        if only and not (known_as("validation", [only]) or known_as("test", [only])):
            return self.parts[only]
        return self.find("train")


def _read(label: str, shards: dict[str, int], file_format: str, columns: Columns) -> Iterator[Record]:
    def serialized() -> Iterator[bytes]:
        for path, expected in shards.items():
            count = 0
            for count, data in enumerate(_SHARD_READERS[file_format](path), start=1):  # noqa: B007
                yield data
            if count != expected:
                raise InputError(
                    f"{path}: has {count:,} of its {expected:,} records; copy or prepare it again"
                )

    return parse_examples(label, serialized(), Wanted(columns))


def _find(name: str, data_dir: str) -> Any:
    from tensorflow_datasets.core import read_only_builder, registered

    for candidate in dict.fromkeys([_pinned(name), name]):
        with contextlib.suppress(registered.DatasetNotFoundError):
            builder = read_only_builder.builder_from_files(candidate, data_dir=data_dir)
            if candidate != _pinned(name):
                logger.warning("%s is not prepared; using version %s", _pinned(name), builder.version)
            return builder
    return None


def _pinned(name: str) -> str:
    return f"{name}:{_PINNED[name]}" if name in _PINNED else name


def _prepare(name: str, data_dir: str) -> Any:
    import tensorflow_datasets as tfds
    from tensorflow_datasets.core.download import downloader

    for package in _TEXT_PACKAGES:  # TFDS means to register these by itself, but gives up early.
        importlib.import_module(f"tensorflow_datasets.{package}")
    known = tfds.list_builders(with_community_datasets=False)
    if (dataset := name.replace(":", "/").partition("/")[0]) not in known:
        raise InputError(
            f"{PREFIX}{name}: not prepared in {data_dir} (TFDS_DATA_DIR), and unknown to TFDS; "
            + suggestion(dataset, known if difflib.get_close_matches(dataset, known) else _PINNED)
        )
    # The lock is for several processes of one host. TFDS prints its progress where our results go.
    with filelock.FileLock(cache_folder("tfds") / f"{dataset}.lock"), contextlib.redirect_stdout(sys.stderr):
        if builder := _find(name, data_dir):
            return builder
        builder = tfds.builder(_pinned(name), data_dir=data_dir, file_format=_format_to_prepare())
        logger.info("Downloading and preparing %s in %s", name, builder.data_dir)
        config = tfds.download.DownloadConfig(try_download_gcs=False)
        try:
            with tfds.core.utils.temporary_assignment(downloader, "MAX_RETRIES", _DOWNLOAD_RETRIES):
                builder.download_and_prepare(download_config=config)
        except Exception as error:  # Every data set brings code of its own.
            raise InputError(
                f"{PREFIX}{name}: {_advice(error, builder, data_dir)}. {_OTHER_ROUTES}"
            ) from error
    return builder


def _format_to_prepare() -> str:
    return "array_record" if importlib.util.find_spec("array_record") else "tfrecord"  # It is for Linux only.


def _advice(error: Exception, builder: Any, data_dir: str) -> str:
    from tensorflow_datasets.core.download import download_manager

    if missing := re.search(r"No module named '(\w+)", str(error)):  # TFDS wraps some ImportErrors.
        install = extra_advice("tfds") if missing[1] == "tensorflow" else install_command(missing[1])
        return f"preparing it needs {missing[1]}; {install}"
    manual = f"{data_dir}/downloads/manual"
    by_hand = f"Files that you download yourself go in {manual}"
    for url, expected in (builder.url_infos or {}).items():
        if (url in str(error) or len(builder.url_infos) == 1) and expected.filename:
            by_hand = f"You can download {url} with a browser and save it as {manual}/{expected.filename}"
    if instructions := builder.MANUAL_DOWNLOAD_INSTRUCTIONS:
        by_hand = f"Its manual_dir is {manual}, and TFDS says: {' '.join(instructions.split()).rstrip('.')}"
    if isinstance(error, download_manager.NonMatchingChecksumError):
        return f"a download has the wrong checksum: its host may have sent a warning or quota page. {by_hand}"
    return f"could not be downloaded and prepared ({_one_line(error)}). {by_hand}"


@contextlib.contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # TFDS reports a bad name, config, version or file with any class.
        raise InputError(f"{name}: {_one_line(error)}") from error


def _one_line(error: Exception) -> str:
    return " ".join(str(error).split())[:600] or type(error).__name__

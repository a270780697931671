"""Bucket URLs. The libraries behind them are slow to import, so only a URL brings them in."""

import contextlib
import functools
import importlib.util
import os
import re
from pathlib import Path
from typing import Any, NamedTuple, cast

from summjax.base.errors import InputError
from summjax.base.extras import install_command


class _Service(NamedTuple):
    package: str
    log_in: str


_SERVICES = {
    "gs": _Service(
        "gcsfs", "run `gcloud auth application-default login` or set GOOGLE_APPLICATION_CREDENTIALS"
    ),
    "s3": _Service("s3fs", "run `aws configure` or set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"),
}
# pathlib turns gs://a into gs:/a.
_URL = re.compile(rf"(?P<scheme>[a-z][a-z\d+]+(?=://)|{'|'.join(_SERVICES)}):/+(?P<bucket>[^/]*)", re.I)
_REFUSED = re.compile(r"\b40[13]\b|forbidden|credentials|denied", re.I)


def is_bucket(path: str | os.PathLike[str]) -> bool:
    return bool(_URL.match(os.fspath(path)))


def bucket_path(url: str) -> Path:
    """The `etils.epath` path of `url`, whose bucket is known to exist and to let us in."""
    match = _URL.match(url)
    assert match, url
    scheme, bucket = match["scheme"].lower(), match["bucket"]
    if scheme not in _SERVICES:
        supported = " or ".join(f"{name}://" for name in _SERVICES)
        raise InputError(f"{url}: {scheme}:// is not supported; use a local path, or {supported}")
    if not bucket:
        raise InputError(f"{url}: names no bucket; write {scheme}://BUCKET/PATH")
    _check_bucket(scheme, bucket)

    from etils import epath

    return cast(Path, epath.Path(f"{scheme}://{bucket}{url[match.end() :]}"))


def upload(local: Path, target: Path) -> None:
    """The object appears whole or not at all."""
    try:
        _file_system_of(target).put_file(str(local), str(target))
    except Exception as error:  # Each service has error classes of its own.
        raise InputError(f"{target}: can't be written ({error})") from error


def list_objects(folder: Path) -> dict[str, dict[str, Any]]:
    """What the service knows of each entry, such as type, size and checksums, without a request for each."""
    prefix = str(folder).partition("://")[2].rstrip("/") + "/"
    try:
        entries = _file_system_of(folder).ls(str(folder), detail=True)
    except Exception as error:  # Each service has error classes of its own.
        raise InputError(f"{folder}: can't be listed ({error})") from error
    # A folder made in the console is an object, and is listed within itself.
    named = {(entry["name"].rstrip("/") + "/").removeprefix(prefix)[:-1]: entry for entry in entries}
    return {name: entry for name, entry in named.items() if name}


def _file_system_of(path: Path) -> Any:
    return _file_system(str(path).partition(":")[0])


@functools.cache
def _file_system(scheme: str) -> Any:
    package = _SERVICES[scheme].package
    if not importlib.util.find_spec(package):
        raise InputError(f"{scheme}:// needs the package {package}: {install_command(package)}")

    import fsspec

    # Both settings reach epath, and so Orbax. It would turn to TensorFlow where that is installed,
    # and a cached listing would hide what other hosts have written since.
    os.environ.setdefault("EPATH_USE_TF", "false")
    fsspec.config.conf.setdefault(scheme, {}).setdefault("use_listings_cache", False)
    return fsspec.filesystem(scheme)


@functools.cache
def _check_bucket(scheme: str, bucket: str) -> None:
    """Without this, a missing bucket or login looks like a missing file, and `mkdir` creates buckets."""
    url = f"{scheme}://{bucket}"
    try:
        with contextlib.suppress(FileNotFoundError):
            _file_system(scheme).info(bucket)
            return
        _file_system(scheme).ls(bucket)  # To a login with rights on objects only, an empty one looks missing.
    except InputError:
        raise
    except FileNotFoundError as error:
        raise InputError(f"{url}: no such bucket") from error
    except Exception as error:  # Each service has error classes of its own.
        cause = " ".join(str(error).split())[:200]
        if _REFUSED.search(cause):
            raise InputError(f"{url}: no access ({cause}); {_SERVICES[scheme].log_in}") from error
        raise InputError(f"{url}: can't be reached ({cause})") from error

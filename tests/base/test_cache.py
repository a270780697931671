import errno

import pytest

from summjax.base.cache import built_once


def test_a_store_is_built_once_and_a_failed_build_leaves_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("SUMMJAX_CACHE", str(tmp_path))

    def fail(folder):
        (folder / "half.tokens").touch()
        raise OSError(errno.ENOSPC, "disk full")

    with pytest.raises(OSError, match=f"disk full.*{tmp_path}"):
        built_once("kind", "key", fail)
    assert not list(tmp_path.rglob("half.tokens"))
    store = built_once("kind", "key", lambda folder: {"pairs": 3})
    assert built_once("kind", "key", fail) == (store.folder, {"pairs": 3})

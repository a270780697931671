from typing import NamedTuple

import jax
import numpy as np
import pytest

from summjax.base.cache import cache_folder
from summjax.devices import programs
from summjax.devices.programs import keeping_programs, kept
from tests.processes import finish, start


class Result(NamedTuple):
    scaled: jax.Array
    absent: None = None


@pytest.mark.skipif(jax.default_backend() != "cpu", reason="only a CPU's programs are kept")
def test_a_program_is_traced_again_only_if_something_that_decides_it_has_changed(tmp_path, monkeypatch):
    monkeypatch.setenv("SUMMJAX_CACHE", str(tmp_path))

    def is_traced(factor, size=2):
        """As in a new process."""
        traces = []
        program = jax.jit(lambda numbers: traces.append(1) or Result(factor * numbers))
        result = kept(program, factor, Result)(np.ones(size, np.float32))
        assert (result.scaled.tolist(), result.absent) == ([factor] * size, None)
        return bool(traces)

    with keeping_programs():
        assert [is_traced(2), is_traced(2), is_traced(3), is_traced(2, size=5)] == [True, False, True, True]
        for path in cache_folder("programs").glob("*/program"):
            path.write_bytes(path.read_bytes()[:100])
        assert [is_traced(2), is_traced(2)] == [True, False]
        monkeypatch.setattr(programs, "_code_digest", lambda: "edited")
        assert is_traced(2)
    assert is_traced(2)


_COMPILING = """
import jax, pathlib
from summjax.devices.process import prepare_jax
from summjax.devices.programs import keeping_programs
prepare_jax()
jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
with keeping_programs():
    for _ in range(2):
        print(jax.jit(lambda number: number + 1)(1))
        (entry,) = pathlib.Path(jax.config.jax_compilation_cache_dir).glob("*lambda*")
        assert entry.stat().st_size > 10
        entry.write_bytes(b"cut")
"""


def test_a_damaged_entry_of_the_compilation_cache_is_written_anew(tmp_path, monkeypatch):
    monkeypatch.delenv("JAX_COMPILATION_CACHE_DIR", raising=False)
    process = start("-c", _COMPILING, environment={"SUMMJAX_CACHE": str(tmp_path)})
    assert finish([process]) == [(0, "2\n2\n", "")]

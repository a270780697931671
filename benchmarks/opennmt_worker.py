"""Runs inside OpenNMT-py's own environment: one of its commands, unchanged but for a clock.

Usage: python opennmt_worker.py train|translate WARM_UP_CALLS [the command's options]
Prints the examples a second after the warm-up and the peak memory, as JSON.
"""

import importlib
import json
import runpy
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from onmt.trainer import Trainer
from onmt.translate.translator import Translator


def clocked(method: Callable[..., Any], count: Callable[[Any], int], calls: list[tuple[float, int]]) -> Any:
    def wrapper(self: Any, batch: Any, *rest: Any) -> Any:
        examples = count(batch)
        result = method(self, batch, *rest)
        calls.append((time.perf_counter(), examples))
        return result

    return wrapper


def main() -> None:
    command, warm_up = sys.argv.pop(1), int(sys.argv.pop(1))
    calls: list[tuple[float, int]] = []
    Trainer._gradient_accumulation = clocked(
        Trainer._gradient_accumulation, lambda parts: len(parts[0]["src"]), calls
    )
    Translator.translate_batch = clocked(Translator.translate_batch, lambda batch: len(batch["src"]), calls)
    importlib.import_module(f"onmt.bin.{command}").main()
    examples, seconds = sum(count for _, count in calls[warm_up:]), calls[-1][0] - calls[warm_up - 1][0]
    memory = runpy.run_path(str(Path(__file__).parents[1] / "summjax/base/memory.py"))  # Not installed here.
    print(json.dumps({"per_second": examples / seconds, "peak_bytes": memory["peak_resident_bytes"]()}))


if __name__ == "__main__":
    main()

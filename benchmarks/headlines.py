"""Quality from a fixed budget: headlines_small for ten minutes, scored on the Gigaword test set.

    SUMMJAX_DATA=... uv run python -m benchmarks.headlines FOLDER

The run stays in FOLDER. Caches start empty, so tokenizing and compiling come out of the ten minutes.
"""

import os
import subprocess
import sys
from pathlib import Path

from benchmarks.corpora import headline_corpus


def main() -> None:
    if len(sys.argv) != 2 or Path(sys.argv[1]).exists():
        sys.exit("error: name one folder that does not exist yet")
    folder = Path(sys.argv[1])
    data, run = headline_corpus(folder / "data"), folder / "run"
    for arguments in (
        ["train", "headlines_small", data, run, "--minutes", "10"],
        ["evaluate", run, "--data", data, "--protocol", "gigaword"],
        ["evaluate", "lead", "--max-length", "12", "--data", data, "--protocol", "gigaword"],
    ):
        environment = os.environ | {"SUMMJAX_CACHE": str(folder / "cache")}
        subprocess.run([sys.executable, "-m", "summjax", *map(str, arguments)], env=environment, check=True)


if __name__ == "__main__":
    main()

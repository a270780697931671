"""One sentence from a trained run, as a whole process with warm caches, beside importing Flax alone.

uv run python -m benchmarks.startup RUN
"""

import argparse
import statistics
import sys
import tempfile
from pathlib import Path

from benchmarks.processes import run

SENTENCE = "The central bank raised interest rates by half a point on Tuesday to curb inflation."


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("run")
    parser.add_argument("--rounds", type=int, default=9)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        (text := Path(scratch, "one.txt")).write_text(SENTENCE)
        commands = ("-c", "import flax.linen"), ("-m", "summjax", "summarize", arguments.run, text)
        _, *rounds = (
            [run(sys.executable, *command).seconds for command in commands]
            for _ in range(1 + arguments.rounds)
        )
    flax, ours = map(statistics.median, zip(*rounds, strict=True))
    print(
        f"import flax.linen: {flax:.2f} s; summjax summarize: {ours:.2f} s; {ours / flax:.2f} times as long"
    )


if __name__ == "__main__":
    main()

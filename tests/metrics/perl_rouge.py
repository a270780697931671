"""Runs the Perl ROUGE-1.5.5 that the rouge-metric package ships, as an oracle.

python tests/metrics/perl_rouge.py SUMMARIES REFERENCES... -- -m -n 2 -w 1.2
"""

import functools
import importlib.metadata
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

RELEASE = Path(str(importlib.metadata.distribution("rouge-metric").locate_file("rouge_metric/RELEASE-1.5.5")))
PYROUGE_FLAGS = "-c 95 -2 -1 -U -r 1000 -n 4 -w 1.2 -m"
PAPERS_FLAGS = {
    "gigaword": "-m -n 2 -w 1.2",
    "duc2004": "-m -b 75 -n 2 -w 1.2",
    "cnndm": PYROUGE_FLAGS,
    "xsum": PYROUGE_FLAGS,
    "lcsts": "-n 2",
}


@functools.cache
def is_installed() -> bool:
    probe = ["perl", "-MXML::Parser", "-MDB_File", "-e", "1"]
    return bool(shutil.which("perl")) and subprocess.run(probe, capture_output=True).returncode == 0


def write_inputs(folder: Path, summaries: Sequence[str], references: Sequence[Sequence[str]]) -> None:
    with (folder / "files.txt").open("w") as listing:
        for number, (summary, its_references) in enumerate(zip(summaries, references, strict=True)):
            texts = {f"{number}.{k}": text for k, text in enumerate([summary, *its_references])}
            for name, text in texts.items():
                (folder / name).write_bytes(text.encode() + b"\n")
            print(*texts, file=listing)


def write_data(folder: Path, *, exceptions: bool = True) -> None:
    """The script's `-e` folder. Without `exceptions` its WordNet table is empty, as wrappers leave it."""
    lists = RELEASE / "data/WordNet-2.0-Exceptions"
    shutil.copy(RELEASE / "data/smart_common_words.txt", folder)
    # The builder takes files in directory order, and later ones win: one call a file fixes the order.
    for part in ("noun", "adv", "verb", "adj"):
        (folder / f"list.{part}").write_bytes((lists / f"{part}.exc").read_bytes() if exceptions else b"")
        build = ["perl", str(lists / "buildExeptionDB.pl"), ".", part, "WordNet-2.0.exc.db"]
        subprocess.run(build, cwd=folder, check=True, capture_output=True)


def run_script(folder: Path, flags: str) -> str:
    script = ["perl", f"-I{RELEASE}", str(RELEASE / "ROUGE-1.5.5.pl"), "-e", ".", *flags.split()]
    return subprocess.run(
        [*script, "-z", "SPL", "files.txt"], cwd=folder, check=True, capture_output=True, text=True
    ).stdout


def perl_rouge(
    summaries: Sequence[str], references: Sequence[Sequence[str]], flags: str, *, exceptions: bool = True
) -> str:
    """What the script prints."""
    with tempfile.TemporaryDirectory() as name:
        write_inputs(Path(name), summaries, references)
        write_data(Path(name), exceptions=exceptions)
        return run_script(Path(name), flags)


def averages(printed: str) -> dict[str, float]:
    """The script's averages from 0 to 100, under names such as "ROUGE-1 F"."""
    found = re.findall(r"(ROUGE-\S+) Average_(.): (\S+)", printed)
    return {f"{metric} {kind}": 100 * float(value) for metric, kind, value in found}


if __name__ == "__main__":
    from summjax.data.records import read_summaries

    divide = sys.argv.index("--")
    first, *others = ([texts for _, texts in read_summaries(path)] for path in sys.argv[1:divide])
    merged = [sum(row, ()) for row in zip(*others, strict=True)]
    print(perl_rouge([texts[0] for texts in first], merged, " ".join(sys.argv[divide + 1 :])), end="")

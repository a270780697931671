"""Kills a training again and again, and compares every checkpoint that survives with an unbroken run's."""

import argparse
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import jax
import orbax.checkpoint as ocp

from summjax.data.generated import write_generated_corpus
from summjax.runs.checkpoints import Checkpoints

MOMENTS = ("during a save", "between saves", "during a save", "at start-up")
_STEPS_A_SAVE, _SAVES_A_KILL = 20, 2
_SETTINGS = (
    "model.dropout=0.1",
    "data.source_buckets=1",
    "data.target_buckets=1",
    "training.rouge_examples=0",
)


def kill_repeatedly(folder: Path, kills: int, seed: int = 0) -> list[tuple[str, bool, int]]:
    """Each kill's moment, whether it left half a checkpoint, and the step left. Raises if that differs."""
    choose, steps = random.Random(seed), _STEPS_A_SAVE * _SAVES_A_KILL * kills
    corpus = write_generated_corpus(folder / "corpus", train=500, held_out=16)
    unbroken, broken = folder / "unbroken", folder / "broken"

    def start(run: Path, keep: int) -> subprocess.Popen[bytes]:
        every = (f"training.checkpoint_every={_STEPS_A_SAVE}", f"training.validate_every={3 * _STEPS_A_SAVE}")
        flags = [f"--set={setting}" for setting in (*_SETTINGS, *every, f"training.keep_checkpoints={keep}")]
        command = [sys.executable, "-m", "summjax", "train", "demo", corpus, run, f"--steps={steps}", *flags]
        with (folder / "log").open("a") as log:
            return subprocess.Popen(list(map(str, command)), stdout=log, stderr=log)

    def compare_latest() -> int:
        step = max(Checkpoints(broken).steps(), default=0)
        if step and _arrays(broken, step) != _arrays(unbroken, step):
            raise AssertionError(f"step {step} differs from the unbroken run's")
        return step

    def half_saved() -> bool:
        return any(broken.glob("checkpoints/*.orbax-checkpoint-tmp"))

    _wait(start(unbroken, keep=steps), folder)
    report, latest = [], 0
    for kill in range(kills):
        moment, process = MOMENTS[kill % len(MOMENTS)], start(broken, keep=2)
        if moment != "at start-up":
            _wait(process, folder, lambda latest=latest: max(Checkpoints(broken).steps(), default=0) > latest)  # type: ignore[misc]
        if moment == "during a save":
            _wait(process, folder, half_saved)
        time.sleep(
            choose.uniform(0, {"during a save": 0.03, "between saves": 0.08, "at start-up": 5}[moment])
        )
        process.kill()
        process.wait()
        report.append((moment, half_saved(), latest := compare_latest()))
    _wait(start(broken, keep=2), folder)
    if compare_latest() != steps:
        raise AssertionError("the run did not reach its end")
    return report


def _wait(process: subprocess.Popen[bytes], folder: Path, until: Callable[[], bool] = bool) -> None:
    while not until() and process.poll() is None:
        time.sleep(0.002)
    if process.returncode:
        raise AssertionError((folder / "log").read_text())


def _arrays(run: Path, step: int) -> list[bytes]:
    """Parameters and optimizer state, read by Orbax alone."""
    parts = [
        ocp.StandardCheckpointer().restore(run / f"checkpoints/{step}/{name}")
        for name in ("params", "optimizer")
    ]
    return [jax.device_get(leaf).tobytes() for leaf in jax.tree.leaves(parts)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        report = kill_repeatedly(Path(folder), arguments.kills, arguments.seed)
    for moment, half_saved, step in report:
        print(f"killed {moment}{', leaving half a checkpoint' * half_saved}: step {step} is identical")
    print("The final parameters and optimizer state are identical, bit for bit.")


if __name__ == "__main__":
    main()

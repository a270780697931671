import json
import shlex
import subprocess
import sys
import time
from pathlib import Path

import pytest

HERE = Path(__file__).parent
LAUNCHERS = HERE.parents[1] / "launch"
ON_PATH = ["gcloud", "nvidia-smi", "pip3", "sbatch", "scancel", "scontrol", "srun", "sudo", "summjax"]


class World:
    """A folder with mocks for programs. The launchers run in it without any installed package."""

    def __init__(self, folder):
        self.folder, self.processes = folder, []
        for name in ("programs", "bin", "home"):
            (folder / name).mkdir(parents=True)
        for name in [*ON_PATH, "pip", "uv"]:
            program = folder / "programs" / name
            mock = shlex.join([sys.executable, "-IS", str(HERE / "mocks.py"), name])
            program.write_text(f'#!/bin/sh\nexec {mock} "$@"\n')
            program.chmod(0o755)
        for name in ON_PATH:
            (folder / "bin" / name).symlink_to(folder / "programs" / name)
        (folder / "bin/python3").symlink_to(Path(sys.executable).resolve())
        (folder / "events").touch()
        self.environment = {
            "WORLD": str(folder),
            "HOME": str(folder / "home"),
            "PATH": f"{folder}/bin:/usr/bin:/bin",
        }

    def spawn(self, words):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        self.processes.append(
            subprocess.Popen(
                words, cwd=self.folder, env=self.environment, encoding="utf-8", process_group=0, **pipes
            )
        )
        return self.processes[-1]

    def start(self, launcher, *arguments):
        # A CI runner may ignore SIGINT, and children would inherit that.
        python = ["env", "--default-signal", sys.executable, "-S"]
        return self.spawn([*python, LAUNCHERS / f"{launcher}.py", *arguments])

    def finish(self, process, given=""):
        output, log = process.communicate(given, timeout=120)
        assert "Traceback" not in log, log
        return process.returncode, output, log

    def run(self, launcher, *arguments):
        return self.finish(self.start(launcher, *arguments))

    def run_printed(self, shell, launcher, *arguments):
        """Gives the output of a dry run, which must itself have run nothing, to a real shell."""
        before = (self.folder / "events").read_text()
        process = self.start(launcher, *arguments)
        script = process.stdout.buffer.read().decode()  # With its carriage returns.
        status = self.finish(process)[0]
        assert (status, (self.folder / "events").read_text()) == (0, before)
        assert self.finish(self.spawn([shell, "-ec", script]))[0] == 0
        return script

    def leave(self, name, entries):
        (self.folder / "partial").write_text(json.dumps(entries))
        (self.folder / "partial").replace(self.folder / name)

    def plan(self, *ranks):
        """What each process does in each of its lives: an exit status, "wait" or "hang"."""
        for rank, lives in enumerate(ranks):
            self.leave(f"plan {rank}", lives)

    def events(self, *names):
        lines = (self.folder / "events").read_text().split("\n")[:-1]
        return [event for event in map(json.loads, lines) if event["name"] in names]

    def wait_for(self, name, count):
        deadline = time.monotonic() + 60
        while len(self.events(name)) < count:
            assert time.monotonic() < deadline, f"no {count} of {name}"
            time.sleep(0.02)
        return self.events(name)

    def let_finish(self):
        (self.folder / "finish").touch()


@pytest.fixture
def world(tmp_path):
    made = World(tmp_path / "a world's folder")
    yield made
    made.let_finish()
    for process in made.processes:
        process.kill()
        process.wait()
    assert not list(tmp_path.rglob("expanded"))


@pytest.fixture
def awkward():
    """Arguments that a careless layer of shell would change, or run."""
    return [
        *("train", "two  words ", "it's", 'a "quote"', "$(touch expanded)", "`touch expanded`", "$HOME", "~"),
        *(
            "line\ntouch expanded\n",
            "a\r\nb",
            "100%s %j %USER%",
            "--dry-run",
            "-n",
            "",
            "*",
            "a\\",
            "#",
            "!!",
        ),
        *("; touch expanded &", "'; touch expanded; '", "{a,b}", "新闻 é", "--set=a=[1, 2]"),
    ]

"""What the launchers share: their command line, and commands that can be printed or run."""

from __future__ import annotations

import argparse
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NoReturn


class LaunchError(Exception):
    """Ends a launcher with a message and no traceback."""


@dataclass(frozen=True)
class Command:
    """Runs without a shell. As a string it is the same command, quoted for a POSIX shell."""

    words: Sequence[str]
    environment: Mapping[str, str] = field(default_factory=dict)

    def __str__(self) -> str:
        settings = [f"{name}={shlex.quote(value)}" for name, value in self.environment.items()]
        return " ".join([*settings, shlex.join(self.words)])

    def start(self, **options: Any) -> subprocess.Popen[Any]:
        require(self.words[0])
        return subprocess.Popen(self.words, env={**os.environ, **self.environment}, **options)

    def run(self, purpose: str, *, quietly: bool = False, timeout: float | None = None) -> str:
        """`quietly` returns the output instead of showing it, and puts the command's log in the error."""
        stream = subprocess.PIPE if quietly else sys.stderr
        process = self.start(stdin=subprocess.DEVNULL, stdout=stream, stderr=stream, errors="replace")
        try:
            output, log = process.communicate(timeout=timeout)
        except subprocess.TimeoutExpired:
            raise LaunchError(f"could not {purpose} within {timeout:g} seconds") from None
        finally:
            process.kill()
            process.wait()
        if process.returncode:
            cause = (log or "").strip() or f"{self.words[0]} ended with status {process.returncode}"
            raise LaunchError(f"could not {purpose}: {cause}")
        return output or ""


def require(program: str) -> None:
    if not shutil.which(program):
        raise LaunchError(f"{program} is not on PATH")


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def print_comment(text: str) -> None:
    """Marks every line, so that a newline in an argument cannot end the comment."""
    print("# " + text.replace("\n", "\n# "))


def at_least(minimum: float, kind: Callable[[str], float] = int) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not minimum <= kind(text) < float("inf"):
            raise argparse.ArgumentTypeError(f"expected at least {minimum}, not {text}")
        return kind(text)

    return number


def new_parser(description: str | None) -> argparse.ArgumentParser:
    return argparse.ArgumentParser(
        description=description, epilog="summjax's own arguments follow --. See docs/pods.md."
    )


def add_dry_run(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--dry-run", action="store_true", help="print the commands and run nothing")


def summjax_command(arguments: Sequence[str]) -> list[str]:
    """A leading `summjax` is optional."""
    words = list(arguments[1:] if arguments[:1] == ["summjax"] else arguments)
    if not words:
        raise LaunchError("give summjax's arguments after --, as in: -- train CONFIG DATA RUN")
    return ["summjax", *words]


def split_at_dashes(words: Sequence[str]) -> tuple[list[str], list[str]]:
    """The second part begins with the first `--`, or is empty."""
    end = words.index("--") if "--" in words else len(words)
    return list(words[:end]), list(words[end:])


def main(parser: argparse.ArgumentParser, launch: Callable[[argparse.Namespace, list[str]], int]) -> NoReturn:
    own, rest = split_at_dashes(sys.argv[1:])
    options, unknown = parser.parse_known_args(own)
    if unknown:
        parser.error(f"unrecognized: {shlex.join(unknown)} (summjax's own arguments follow --)")
    try:
        sys.exit(launch(options, rest[1:]))
    except (LaunchError, OSError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)

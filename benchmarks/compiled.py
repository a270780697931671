"""What a program sends between devices, read from the compiler without running it."""

import math
import re
from typing import NamedTuple

_COLLECTIVE = re.compile(
    r"= (.*?) (all-reduce|all-gather|reduce-scatter|all-to-all|collective-permute)(?:-start)?\("
)
_ARRAY = re.compile(r"(?:pred|[a-z]+(\d+))\[([\d,]*)\]")


class Collective(NamedTuple):
    kind: str
    bytes: int
    devices: int
    times: int

    @property
    def sent_bytes(self) -> float:
        """By each device of a ring, over all `times`."""
        passes = {"all-reduce": 2, "reduce-scatter": self.devices}.get(self.kind, 1)
        return self.times * passes * self.bytes * (self.devices - 1) / self.devices


def collectives(hlo: str) -> list[Collective]:
    """Those of one call of a compiled program. Of a conditional, the branch that sends most."""
    bodies = dict(re.findall(r"^(ENTRY|%\S+) .*\{\n((?: .*\n)*)\}", hlo, re.MULTILINE))

    def of(name: str, times: int) -> list[Collective]:
        found = []
        for line in bodies[name].splitlines():
            if match := _COLLECTIVE.search(line):
                found.append(Collective(match[2], _bytes(match[1]), _group_size(line), times))
            elif match := re.search(r'body=(%[^\s,]+)(?:.*"known_trip_count":\{"n":"(\d+))?', line):
                found += of(match[1], times * int(match[2] or 1))
            elif match := re.search(r"branch_computations=\{(.*?)\}", line):
                branches = [of(branch, times) for branch in match[1].split(", ")]
                found += max(branches, key=lambda each: sum(one.sent_bytes for one in each))
        return found

    return of("ENTRY", 1)


def _bytes(arrays: str) -> int:
    return sum(
        int(bits or 8) // 8 * math.prod(map(int, filter(None, shape.split(","))))
        for bits, shape in _ARRAY.findall(arrays)
    )


def _group_size(line: str) -> int:
    if match := re.search(r"replica_groups=\[\d+,(\d+)\]", line):
        return int(match[1])
    if match := re.search(r"replica_groups=\{\{(.*?)\}", line):
        return match[1].count(",") + 1
    if match := re.search(r"replica_groups=mesh\[(.*?)\].*?\{(.*?)\}", line):
        return math.prod(
            int(size) for name, size in re.findall(r"('\w+')=(\d+)", match[1]) if name in match[2]
        )
    return 2  # A permutation.

"""How much memory this process has needed."""

import resource
import sys
from pathlib import Path


def peak_resident_bytes() -> int:
    if sys.platform == "linux":  # There, getrusage also counts the process that started this one.
        return 1024 * int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss

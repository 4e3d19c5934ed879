"""How many cores this process may use. It imports no library, so that commands start quickly."""

import math
import os
import sys
from pathlib import Path

#: Where Linux shows a container its own limits.
CGROUP = Path("/sys/fs/cgroup")
#: The files that hold the CPU quota and its period, in versions 2 and 1 of control groups.
_QUOTA_FILES = ["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]


def available() -> int:
    """The cores of the process's affinity, or fewer if its container has a CPU limit."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    for names in _QUOTA_FILES:
        try:
            quota, period = " ".join((CGROUP / name).read_text() for name in names).split()
        except (OSError, ValueError):
            continue
        if quota.isdecimal():  # With no limit, it is "max" or -1.
            return min(cores, math.ceil(int(quota) / int(period)))
    return cores


def threads() -> int:
    """As many threads as the user has asked of torch or OpenMP, or else one for each core."""
    if torch := sys.modules.get("torch"):
        return int(torch.get_num_threads())
    wanted = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, int(wanted)) if wanted.isdecimal() else available()


def limit_threads() -> None:
    """torch and NumPy start a thread for each core of the machine, and a container's limit then
    makes them wait for each other. Both read OMP_NUM_THREADS when they load."""
    cores = available()
    if "OMP_NUM_THREADS" in os.environ or cores == os.cpu_count():
        return
    os.environ["OMP_NUM_THREADS"] = str(cores)
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(min(cores, torch.get_num_threads()))

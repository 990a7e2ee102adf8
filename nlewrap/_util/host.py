"""How many processors and how much memory this process may use. In a container that is less than the machine has."""

from __future__ import annotations

import math
import os
from collections.abc import Iterator
from pathlib import Path

_MEMBERSHIPS = Path("/proc/self/cgroup")
_HIERARCHY = Path("/sys/fs/cgroup")


def _words(path: Path) -> list[str]:
    try:
        return os.fsdecode(path.read_bytes()).split()
    except OSError:  # a group has only the files of its controllers
        return []


def _groups(controller: str) -> Iterator[Path]:
    """The folders of the process's cgroup and of those around it, all of whose limits hold."""
    for membership in _words(_MEMBERSHIPS):
        controllers, _, path = membership.partition(":")[2].partition(":")
        if not controllers or controller in controllers.split(","):  # version 2 lists none
            group = Path(path.lstrip("/"))
            yield from (_HIERARCHY / controllers / folder for folder in (group, *group.parents))


def usable_cpus() -> int:
    counts = [len(os.sched_getaffinity(0))]
    for group in _groups("cpu"):
        share = _words(group / "cpu.max") or _words(group / "cpu.cfs_quota_us") + _words(group / "cpu.cfs_period_us")
        if len(share) == 2 and share[0].isdecimal():  # no limit is "max" or -1
            counts.append(math.ceil(int(share[0]) / int(share[1])))
    return min(counts)


def usable_memory() -> int:
    """In bytes."""
    sizes = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    for group in _groups("memory"):
        limit = _words(group / "memory.max") or _words(group / "memory.limit_in_bytes")
        sizes += map(int, filter(str.isdecimal, limit))
    return min(sizes)

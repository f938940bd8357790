"""The memory and the cores that this process may use. In a container, its control group decides."""

import math
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
lazy import ctypes
lazy from concurrent.futures import ThreadPoolExecutor

lazy import psutil

MEMBERSHIP, GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


@cache
def usable_memory() -> int:
    limits = [*_numbers("", "memory.max"), *_numbers("memory", "memory.limit_in_bytes")]
    return min([psutil.virtual_memory().total, *(limit for (limit,) in limits)])


@cache
def usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    quotas = [*_numbers("", "cpu.max"), *_numbers("cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us")]
    return min([cores, *(math.ceil(quota / period) for quota, period in quotas if quota > 0)])


def side_by_side[A, B](cores: int, aside: Callable[[], A], here: Callable[[], B]) -> tuple[A, B]:
    """Both results. With a second core, `aside` runs in a thread of its own."""
    if cores == 1:
        return aside(), here()
    with ThreadPoolExecutor(1) as other_core:
        theirs, ours = other_core.submit(aside), here()
    return theirs.result(), ours


def used_memory() -> int:
    return psutil.Process().memory_info().rss


def return_freed_memory() -> None:
    """The GNU C library keeps what arrays of up to 32 MB have freed, where no larger array can use it."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


def _numbers(controller: str, *files: str) -> Iterator[list[int]]:
    """What the files say in this process's group and in each above it. Version 2 names no controller."""
    lines = MEMBERSHIP.read_text(errors="replace").splitlines() if MEMBERSHIP.exists() else []
    for _, controllers, path in (line.split(":", 2) for line in lines):
        if controller in controllers.split(","):
            own = Path(path.lstrip("/"))
            for group in (own, *own.parents):
                with suppress(OSError, ValueError):  # Without a limit, the file is missing or says "max".
                    texts = [(GROUPS / controller / group / name).read_text() for name in files]
                    yield list(map(int, " ".join(texts).split()))

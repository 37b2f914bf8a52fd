"""Running work on every core that the process may use."""

import importlib
import math
import operator
import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

CPU_QUOTA = Path("/sys/fs/cgroup/cpu.max")

_importing = threading.RLock()


class Workers(NamedTuple):
    """Where work is done. By default, in the thread that asks for it."""

    run: Callable[[Callable[[], Any]], Any] = operator.call
    at_once: int | None = None
    """How many pieces of work to have under way, if not one for each core."""
    remote: bool = False


def load_module(name: str) -> ModuleType:
    """Import a slow module when it is first needed. Two threads at once would break pydicom."""
    with _importing:
        return importlib.import_module(name)


def usable_cores() -> int:
    """The machine's cores, less any that affinity or a container's quota withholds."""
    cores = (
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    )
    if CPU_QUOTA.exists():
        quota, period = CPU_QUOTA.read_text().split()
        if quota != "max":
            cores = min(cores, math.ceil(int(quota) / int(period)))
    return cores


def with_progress[Item](items: Iterable[Item], label: str, total: int) -> Iterable[Item]:
    """Show a bar with the time left, where a person is watching a job long enough for one."""
    if total < 8 or not sys.stderr.isatty():
        return items
    from tqdm import tqdm

    return tqdm(items, label, total, leave=False)


def map_on_cores[Item, Outcome](
    work: Callable[[Item], Outcome], items: Iterable[Item], threads: int | None = None
) -> Iterator[Outcome]:
    """Like `map`, on a thread per core. It runs only a little ahead, so memory stays flat."""
    cores = threads or usable_cores()
    pool = ThreadPoolExecutor(cores)
    pending: deque[Future[Outcome]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > 4 * cores:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)

"""Preparing a local worker process."""

import ctypes
import os
import signal
import sys
import threading
import time
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import psutil

from avr_bench.support import activity, startup

if TYPE_CHECKING:
    from avr_bench.running.executors.tasks import Task

_SET_PARENT_DEATH_SIGNAL = 1
_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3
# Each block's arrays reuse the last block's pages, instead of being faulted in afresh.
_ALLOCATOR = {_MMAP_THRESHOLD: 32 * 2**20, _TRIM_THRESHOLD: 128 * 2**20}

ENVIRONMENT = {
    # The executor supplies the parallelism, and sums must not depend on a number of threads.
    **dict.fromkeys(
        ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"],
        "1",
    ),
    "LOKY_MAX_MEMORY_LEAK_SIZE": "1e15",  # we watch memory ourselves
}


def detach(parent: int) -> None:
    """Set up a new worker: it leaves Ctrl-C to its parent, ends with it, and prints to stderr."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C does
    os.dup2(2, 1)  # a plugin's prints must not get among the results
    sys.stdout = sys.stderr
    if sys.platform == "linux":
        libc = ctypes.CDLL(None)
        # This works even if a plugin never lets another thread run.
        libc.prctl(_SET_PARENT_DEATH_SIGNAL, signal.SIGKILL)
        if hasattr(libc, "mallopt"):
            for option, size in _ALLOCATOR.items():
                libc.mallopt(option, size)
    threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()
    startup.pause_collection()  # until the first task has loaded its plugins
    from avr_bench.kernels.compiling.compiler import warm_up  # which a Dask worker has no use for

    warm_up()


def perform(task: "Task", status_file: Path) -> Any:
    """The task's result. Meanwhile the worker posts its status to that file."""
    _post_to(status_file)
    return task.perform()


_post_to = cache(activity.share_through)


def _exit_with(parent: int) -> None:
    """End this process once the parent has ended.

    `os.getppid()` cannot tell: on Windows it goes on giving the number of a parent that is dead.
    """
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(parent)  # which notices if the number passes to another process
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.25)
    os._exit(1)

"""Fork worker processes ahead of a run, so that they need not repeat the command's slow imports.

A worker that is started afresh must import numpy, numba and avr-bench again. A forked one inherits
them. But forking is safe only while the process has one thread and has loaded no plugin. So the
command `avr-bench run` forks *spare* workers early on, and the local executor takes those before
it starts any afresh. A Python program that calls the library gets no spares.

`avr-bench report` forks too, through `forked_map`, to draw its figures on all cores.
"""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, TypeVar

from loky import ProcessPoolExecutor, cpu_count

from avr_bench.running.executors import worker

# These are the spare workers that nobody has taken yet. Each is a process pool of size one, from
# the library loky. `_processes` and `_adjust_process_count` below are private parts of that.
spare_pools: list[ProcessPoolExecutor] = []

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
# The calls that `forked_map` has to make. Its workers inherit these, so they need no pickling.
_inherited_calls: list[Callable[[], Any]] = []


@contextmanager
def spare_workers(count: int) -> Iterator[None]:
    """Fork `count` workers into `spare_pools`, and after the block kill those that were not taken.

    The count must be 0 except on Linux.
    """
    try:
        # Spares only save time. If forking fails, or loky's private method is gone, do without.
        with interrupts_deferred(), suppress(AttributeError, OSError):
            for _ in range(count):
                spare_pools.append(_forked_pool())
        yield
    finally:
        with interrupts_deferred():
            while spare_pools:
                for process in spare_pools.pop()._processes.values():
                    process.kill()


def _forked_pool() -> ProcessPoolExecutor:
    """Return a pool whose one worker has already been forked."""
    pool = ProcessPoolExecutor(
        max_workers=1,
        context=multiprocessing.get_context("fork"),
        initializer=worker.set_up,
        initargs=(os.getpid(),),
    )
    # A pool normally starts its process with its first task. That would also start threads in this
    # process, after which no more workers could safely be forked.
    pool._adjust_process_count()
    return pool


@contextmanager
def forked_map(
    function: Callable[[_Item], _Result], items: Sequence[_Item]
) -> Iterator[Iterator[_Result]]:
    """Start applying a function to each item, and yield an iterator over the results, in order.

    The work is shared among forked processes where that is safe, and is otherwise done here.
    """
    workers = min(len(items), cpu_count())
    if sys.platform != "linux" or threading.active_count() > 1 or workers < 2:
        yield map(function, items)
        return

    _inherited_calls[:] = [partial(function, item) for item in items]
    with interrupts_deferred():
        pool = multiprocessing.get_context("fork").Pool(workers)
    with pool:
        yield pool.imap(_make_inherited_call, range(len(items)))


def _make_inherited_call(position: int) -> Any:
    return _inherited_calls[position]()


@contextmanager
def interrupts_deferred() -> Iterator[None]:
    """Put off Ctrl-C until the block ends, where the system allows that.

    A process that is started inside the block inherits this, so Ctrl-C cannot hit it as it starts.
    """
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return

    previous_mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, previous_mask)

"""Processes share the work of compiling: one makes a kernel, and the rest find it on disk.

Each kernel has a lock. A worker that finds it taken goes on to another rule or axiom meanwhile.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from importlib import import_module
from pathlib import Path
from typing import TypeVar

from avr_bench.support import activity

Item = TypeVar("Item")
Result = TypeVar("Result")

_LONGEST_WAIT = 60  # seconds, after which the other process may have been suspended
_impatient = ContextVar("impatient", default=False)


class _BusyError(BaseException):
    """Not an `Exception`, so that it passes through a plugin's code unhindered."""


@contextmanager
def turn_to_compile(path: Path) -> Iterator[None]:
    """Hold that file's lock, so that no other process compiles the same kernel meanwhile."""
    lock = import_module("filelock").FileLock(path, fallback_to_soft=False)
    try:
        lock.acquire(blocking=False)
    except TimeoutError:
        if _impatient.get() and not activity.compiling.depth:
            raise _BusyError from None
        activity.compiling.begin()
        try:
            with suppress(TimeoutError):
                lock.acquire(_LONGEST_WAIT, poll_interval=0.01)
        finally:
            activity.compiling.end()
    try:
        yield
    finally:
        lock.release()


def in_any_order(
    work: Callable[[Item], Result], items: Sequence[Item], may_restart: Callable[[Item], bool]
) -> list[Result]:
    """Each item's result. One that would wait for a kernel is put off, if it may begin afresh."""
    results: dict[int, Result] = {}
    for i, item in enumerate(items):
        outer = _impatient.set(may_restart(item))
        try:
            with suppress(_BusyError):
                results[i] = work(item)
        finally:
            _impatient.reset(outer)
    return [results[i] if i in results else work(item) for i, item in enumerate(items)]

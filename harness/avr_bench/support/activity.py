"""Keep track of which plugin this process is running, on which profile, and for how long.

A plugin may raise an error, hang or crash, and the user must then learn which plugin it was and on
which profile. The code that calls plugins reports here what it is doing, which serves three ends:

- *Status.* The plugin's name and the profile's number are written to a small block of memory. In a
  worker process that block is a memory-mapped file, which the parent can read even after a crash.
  Each report also increments a counter, the *heartbeat*. If that stands still, the plugin hangs.
- *Blame.* The context `running` turns whatever a plugin raises into a `PluginError`.
- *Time.* `clock` stands still during preparation that no plugin is charged with, such as compiling
  *kernels*, the functions that numba turns into machine code. Long loops call `check_time`, which
  enforces two limits. A plugin that passes the *time limit* for one profile has failed. The
  *deadline* only ends a task that has a budget of time, such as a search for counterexamples.

Profiles are numbered within their *cell*, which is one distribution with one m, k and n. A plugin
gets a *batch* of consecutive profiles at a time. An *entry* is a plugin as a suite uses it, with a
label and parameters.
"""

import mmap
import os
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Final, NamedTuple, Protocol

from avr_bench.errors import BudgetExhaustedError, HangError, OutOfTimeError, PluginError
from avr_bench.support.source_files import HARNESS

# The status block starts with five 64-bit integers, which have these indices.
_HEARTBEAT = 0
_PROFILE_PLUS_ONE = 1  # so that 0 can mean that the profile is not known
_THOUSANDTHS_DONE = 2  # of a long step
_COMPILING_DEPTH = 3  # how many nested compilations are under way
_PROCESS_ID = 4
_INTEGER_BYTES = 5 * 8
_INT64: Final = "q"  # the code with which a memoryview reads bytes as 64-bit integers
# The rest of the block holds the plugin's kind and label as text, up to a zero byte.
STATUS_BYTES = 1024


class Status(NamedTuple):
    """A snapshot of a worker process: which plugin it is running, and how far that has got."""

    heartbeat: int  # a counter that changes whenever the process makes progress
    profile: int | None  # the profile's number in its cell, if known
    fraction: float  # how much of a long step is done
    compiling: bool
    kind: str  # of the plugin, such as "rule", or empty if none is running
    label: str
    pid: int

    @classmethod
    def read(cls, path: Path) -> "Status":
        """Return the status that a worker last wrote to its status file."""
        data = path.read_bytes()
        integers = memoryview(data[:_INTEGER_BYTES]).cast(_INT64)
        text, _, _ = data[_INTEGER_BYTES:].partition(b"\0")
        kind, _, label = text.decode(errors="replace").partition(" ")
        profile_plus_one = integers[_PROFILE_PLUS_ONE]
        return cls(
            heartbeat=integers[_HEARTBEAT],
            profile=profile_plus_one - 1 if profile_plus_one else None,
            fraction=integers[_THOUSANDTHS_DONE] / 1000,
            compiling=integers[_COMPILING_DEPTH] > 0,
            kind=kind,
            label=label,
            pid=integers[_PROCESS_ID],
        )


class _StatusBlock:
    """The memory to which this process writes its status, which is shared once it is a file."""

    def __init__(self) -> None:
        self.use_memory(bytearray(STATUS_BYTES))
        self.plugin = ""  # the running plugin's kind and label, or empty if there is none
        self.first_profile = 0  # the number of the current batch's first profile
        self.file: Path | None = None

    def use_memory(self, memory: bytearray | mmap.mmap) -> None:
        """Write the status to this memory from now on."""
        self.is_shared = isinstance(memory, mmap.mmap)
        self.integers = memoryview(memory)[:_INTEGER_BYTES].cast(_INT64)
        self.text = memoryview(memory)[_INTEGER_BYTES:]

    def set_plugin(self, plugin: str, profile_plus_one: int = 0) -> None:
        """Record the running plugin's kind, label and profile, and increment the heartbeat."""
        self.plugin = plugin
        if self.is_shared:  # Otherwise nobody reads the text.
            encoded = plugin.encode()[: len(self.text) - 1] + b"\0"
            self.text[: len(encoded)] = encoded
        self.integers[_PROFILE_PLUS_ONE] = profile_plus_one
        self.integers[_HEARTBEAT] += 1


_status = _StatusBlock()


def write_status_to(path: Path) -> None:
    """Write this process's status to a file from now on. It must have `STATUS_BYTES` bytes."""
    with path.open("r+b") as file:
        _status.use_memory(mmap.mmap(file.fileno(), STATUS_BYTES))
    _status.integers[_PROCESS_ID] = os.getpid()
    _status.file = path


def status_file() -> Path | None:
    """Return the file to which this process writes its status, or None if it has none."""
    return _status.file


def set_first_profile(first_profile: int) -> None:
    """Record the number, in its cell, of the first profile of the coming batch."""
    _status.first_profile = first_profile


def first_profile() -> int:
    """Return the number, in its cell, of the first profile of the current batch."""
    return _status.first_profile


def report_profile(index: int) -> None:
    """Record that the plugin is at the profile with this index in the batch."""
    _status.integers[_PROFILE_PLUS_ONE] = _status.first_profile + index + 1
    _status.integers[_HEARTBEAT] += 1


def report_progress(fraction: float) -> None:
    """Record what fraction of a long step, such as training, is done. This is a sign of life."""
    _status.integers[_THOUSANDTHS_DONE] = round(1000 * fraction)
    _status.integers[_HEARTBEAT] += 1


# The running entry. The disk cache of kernels asks for it, to learn what a kernel depends on.


class KernelDependencies(NamedTuple):
    """The code and data on which a plugin's compiled kernels depend, as the plugin declares them.

    The disk cache reuses a kernel only while these are unchanged.
    """

    location: str  # a text that says where the code and data lie
    digest: str  # of what they now hold


class RunningEntry(Protocol):
    """An entry, as far as the modules that cannot import `plugins.entries` need to know it."""

    def kernel_dependencies(self) -> KernelDependencies | None:
        """Return the code and data on which the plugin's kernels depend, or None if unknown."""


# A ContextVar is a global with a separate value in each thread. Its `set` returns a token, with
# which `reset` restores the earlier value.
_running_entry: ContextVar[RunningEntry | None] = ContextVar("running_entry", default=None)


def running_entry() -> RunningEntry | None:
    """Return the entry whose plugin this thread is running, or the innermost of several."""
    return _running_entry.get()


# Blame: which plugin answers for an error.

# `HangError`, which `watchdog.py` raises, is no `Exception` and so is listed apart. Nor are Ctrl-C
# and the deadline's `BudgetExhaustedError`, which are not a plugin's fault and so pass through.
_PLUGIN_FAILURES = (Exception, SystemExit, HangError)


class running:
    """A context in which a plugin runs, and which turns the plugin's errors into `PluginError`.

    The contexts may nest, as when one rule calls another, and the innermost plugin gets the blame.
    This is a class because a generator-based context would cost a quick rule a tenth of its time.
    """

    __slots__ = ("entry", "entry_token", "kind", "label", "outer_plugin", "outer_profile")

    def __init__(self, kind: str, label: str, entry: RunningEntry | None = None) -> None:
        self.kind = kind
        self.label = label
        self.entry = entry

    def __enter__(self) -> None:
        self.outer_plugin = _status.plugin
        self.outer_profile = _status.integers[_PROFILE_PLUS_ONE]
        self.entry_token = _running_entry.set(self.entry)
        _status.set_plugin(f"{self.kind} {self.label}")

    def __exit__(self, cls: object, error: BaseException | None, trace: object) -> None:
        profile_plus_one = _status.integers[_PROFILE_PLUS_ONE]
        _status.set_plugin(self.outer_plugin, self.outer_profile)
        _running_entry.reset(self.entry_token)

        if error is None or isinstance(error, PluginError):
            return  # A PluginError already names an inner plugin, and goes on unchanged.
        if isinstance(error, _PLUGIN_FAILURES):
            profile = profile_plus_one - 1 if profile_plus_one else None
            raise PluginError(self.kind, self.label, _describe(error), profile) from error


def _describe(error: BaseException) -> str:
    """Return the error with the plugin's part of its traceback, or if there is none its message.

    A frame is the plugin's unless its file is contextlib's or lies in avr-bench's folder `HARNESS`.
    """
    plugin_frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if not Path(frame.filename).is_relative_to(HARNESS) and "contextlib" not in frame.filename
    ]
    if not plugin_frames:  # The harness raised the error, for example over an invalid answer.
        return str(error) or type(error).__name__
    # The text is stored with the results, which should not tell where the user's project lies.
    for frame in plugin_frames:
        with suppress(OSError, ValueError):  # The working folder is gone, or lacks the file.
            frame.filename = str(Path(frame.filename).relative_to(Path.cwd()))
    summary = "".join(traceback.format_exception_only(error))
    return f"{summary}Its traceback:\n{''.join(traceback.format_list(plugin_frames))}".rstrip()


# Time: a clock that stops during preparation, and the limits that are measured on it.


class Pause:
    """A stopwatch for one kind of preparation.

    Pauses may nest. `depth` counts those under way, and `seconds` adds up those that have ended.
    """

    def __init__(self, shown_in_status: bool) -> None:
        self.shown_in_status = shown_in_status
        self.depth = 0
        self.seconds = 0.0
        # The command line sets this, to tell the user that compiling has begun.
        self.on_begin: Callable[[], None] | None = None
        self._began_at = 0.0

    def begin(self) -> None:
        """Start a pause."""
        if self.on_begin:
            self.on_begin()
        if self.depth == 0:
            self._began_at = time.perf_counter()
        self._change_depth(+1)

    def end(self) -> None:
        """End the pause that began last."""
        self._change_depth(-1)
        if self.depth == 0:
            self.seconds += time.perf_counter() - self._began_at

    def _change_depth(self, step: int) -> None:
        """Add the step to `depth`, and report the result in the status if it is shown there."""
        self.depth += step
        if self.shown_in_status:
            _status.integers[_COMPILING_DEPTH] = self.depth
            _status.integers[_HEARTBEAT] += 1


# All the time that is taken off `clock`: loading a kernel, whether from the disk cache or by
# compiling it, and the blocks of `off_the_clock`.
uncharged = Pause(shown_in_status=False)
# The part of that time in which a kernel is compiled, here or by a process that this one waits for.
# The status shows it, so that the parent does not take the worker to be hanging.
compiling = Pause(shown_in_status=True)

_time_limit = ContextVar("time_limit", default=float("inf"))
_deadline = ContextVar("deadline", default=float("inf"))


def clock() -> float:
    """Return a time in seconds that leaves out the loading of kernels and the training of models.

    Only differences between readings mean anything. A pause is taken off once it has ended.
    """
    return time.perf_counter() - uncharged.seconds


def current_heartbeat() -> int | None:
    """Return the heartbeat, by which `watchdog.py` notices a hang in this very process.

    It is None while no plugin is being charged for the time, since none can then be said to hang.
    """
    if not _status.plugin or uncharged.depth:
        return None
    return _status.integers[_HEARTBEAT]


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Within a `with` block, make `check_time` allow a plugin only this long on one profile."""
    token = _time_limit.set(seconds)
    try:
        yield
    finally:
        _time_limit.reset(token)


@contextmanager
def deadline(time_on_clock: float) -> Iterator[None]:
    """Within a `with` block, make `check_time` stop the work once `clock` passes this time."""
    token = _deadline.set(time_on_clock)
    try:
        yield
    finally:
        _deadline.reset(token)


def check_time(spent: float) -> None:
    """Raise an error if time has run out, given the seconds spent on the current profile.

    Past the time limit it is `OutOfTimeError`, which is the plugin's failure. Past the deadline it
    is `BudgetExhaustedError`, which is not.
    """
    limit = _time_limit.get()
    if spent > limit:
        raise OutOfTimeError(f"it gave no answer within {limit:g} s")
    check_deadline()


def check_deadline() -> None:
    """Raise `BudgetExhaustedError` if the deadline has passed."""
    if clock() > _deadline.get():
        raise BudgetExhaustedError


@contextmanager
def off_the_clock() -> Iterator[None]:
    """Lift the deadline for a `with` block, such as training, and take its time off `clock`."""
    uncharged.begin()
    try:
        with deadline(float("inf")):
            yield
    finally:
        uncharged.end()

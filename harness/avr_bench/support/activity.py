"""What this process is doing, posted where its parent can read it even after a crash."""

import mmap
import os
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import NamedTuple, Protocol

from avr_bench.errors import HangError, OutOfTimeError, PluginError, TimeUpError
from avr_bench.support.source_files import HARNESS

_BEAT, _INDEX, _PERMILLE, _COMPILING, _PID = range(5)
_NUMBERS = 40
STATUS_BYTES = 1024
_FAILURES = Exception, SystemExit, HangError  # for which the plugin at work is blamed


class Status(NamedTuple):
    """A snapshot of a worker: which plugin is at work, on which profile, and how far it is."""

    beat: int  # changes whenever the process shows a sign of life
    profile: int | None
    fraction: float
    compiling: bool
    kind: str
    label: str
    pid: int

    @classmethod
    def read(cls, path: Path) -> "Status":
        """The status that a worker last posted to that file."""
        data = path.read_bytes()
        beat, index, permille, compiling, pid = memoryview(data[:_NUMBERS]).cast("q")
        text = data[_NUMBERS:].partition(b"\0")[0].decode(errors="replace")
        kind, _, label = text.partition(" ")
        profile = index - 1 if index else None
        return cls(beat, profile, permille / 1000, compiling > 0, kind, label, pid)


class _StatusPage:
    def __init__(self) -> None:
        self.attach(bytearray(STATUS_BYTES))
        self.current = ""
        self.first_profile = 0
        self.file: Path | None = None

    def attach(self, memory: bytearray | mmap.mmap) -> None:
        self.shared = isinstance(memory, mmap.mmap)  # otherwise nobody reads the text
        self.numbers = memoryview(memory)[:_NUMBERS].cast("q")
        self.text = memoryview(memory)[_NUMBERS:]

    def post(self, text: str, index: int = 0) -> None:
        self.current = text
        if self.shared:
            encoded = text.encode()[: len(self.text) - 1] + b"\0"
            self.text[: len(encoded)] = encoded
        self.numbers[_INDEX] = index
        self.numbers[_BEAT] += 1


_page = _StatusPage()


def share_through(path: Path) -> None:
    """From now on, post this process's status to that file."""
    with path.open("r+b") as file:
        _page.attach(mmap.mmap(file.fileno(), STATUS_BYTES))
    _page.numbers[_PID], _page.file = os.getpid(), path


def status_file() -> Path | None:
    """The file that this process posts its status to, if it is a worker."""
    return _page.file


def at_block(first_profile: int) -> None:
    """Say which profile the coming batch starts with."""
    _page.first_profile = first_profile


def first_profile() -> int:
    """The number, in its cell, of the first profile of the block in hand."""
    return _page.first_profile


def at_profile(index: int) -> None:
    """Say which profile of the batch is being worked on."""
    _page.numbers[_INDEX] = _page.first_profile + index + 1
    _page.numbers[_BEAT] += 1


def advanced(fraction: float) -> None:
    """Say what fraction of a long step is done, which is also a sign of life."""
    _page.numbers[_PERMILLE] = round(1000 * fraction)
    _page.numbers[_BEAT] += 1


class Grounds(NamedTuple):
    """The code and data that a pure plugin declares that it rests on."""

    places: str  # where they lie
    digest: str  # of what they now hold


class AnyEntry(Protocol):
    """What the layers below `plugins` may ask of the entry at work."""

    def kernel_grounds(self) -> Grounds | None:
        """Return what the kernels that it calls rest on, or None if that is not declared."""


_at_work: ContextVar[AnyEntry | None] = ContextVar("at_work", default=None)


def entry_at_work() -> AnyEntry | None:
    """Return the entry whose plugin this thread is running, or the innermost of several."""
    return _at_work.get()


class running:
    """A context that names the plugin at work, and blames it for whatever is raised meanwhile.

    It is a class, since a generator would cost a quick rule a tenth of its time.
    """

    __slots__ = ("entry", "kind", "label", "outer", "outer_entry")

    def __init__(self, kind: str, label: str, entry: AnyEntry | None = None) -> None:
        self.kind, self.label, self.entry = kind, label, entry

    def __enter__(self) -> None:
        self.outer = _page.current, _page.numbers[_INDEX]
        self.outer_entry = _at_work.set(self.entry)
        _page.post(f"{self.kind} {self.label}")

    def __exit__(self, cls: object, error: BaseException | None, trace: object) -> None:
        index = _page.numbers[_INDEX]
        _page.post(*self.outer)
        _at_work.reset(self.outer_entry)
        if cls and isinstance(error, _FAILURES) and not isinstance(error, PluginError):
            profile = index - 1 if index else None
            raise PluginError(self.kind, self.label, _explain(error), profile) from error


def _explain(error: BaseException) -> str:
    """The error with the plugin's own frames, or the bare message if the harness raised it."""
    frames = traceback.extract_tb(error.__traceback__)
    own = [
        frame
        for frame in frames
        if not Path(frame.filename).is_relative_to(HARNESS) and "contextlib" not in frame.filename
    ]
    if not own:
        return str(error) or type(error).__name__
    summary = "".join(traceback.format_exception_only(error))
    return f"{summary}Its traceback:\n{''.join(traceback.format_list(own))}".rstrip()


class Pause:
    """Time spent preparing kernels, which is no plugin's running time."""

    def __init__(self, announced: bool) -> None:
        self.announced, self.depth, self.seconds, self.since = announced, 0, 0.0, 0.0
        self.on_begin: Callable[[], None] | None = None

    def begin(self) -> None:
        """Start a pause. Pauses may nest."""
        if self.on_begin:
            self.on_begin()
        if self.depth == 0:
            self.since = time.perf_counter()
        self._deepen(1)

    def end(self) -> None:
        """End the pause that began last."""
        self._deepen(-1)
        if self.depth == 0:
            self.seconds += time.perf_counter() - self.since

    def _deepen(self, step: int) -> None:
        self.depth += step
        if self.announced:
            _page.numbers[_COMPILING] = self.depth
            _page.numbers[_BEAT] += 1


compiling = Pause(announced=True)
loading = Pause(announced=False)  # from the cache or by compiling


def clock() -> float:
    """Seconds, standing still while kernels load and models train."""
    return time.perf_counter() - loading.seconds


_time_limit = ContextVar("time_limit", default=float("inf"))


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Meanwhile, a kernel that polls raises `OutOfTimeError` after that long on one profile."""
    outer = _time_limit.set(seconds)
    try:
        yield
    finally:
        _time_limit.reset(outer)


def check_time(spent: float) -> None:
    """Raise an error if that many seconds on one profile are too many, or a deadline has passed."""
    if spent > (limit := _time_limit.get()):
        raise OutOfTimeError(f"it gave no answer within {limit:g} s")
    if clock() > _deadline.get():
        raise TimeUpError


_deadline = ContextVar("deadline", default=float("inf"))


@contextmanager
def deadline(time_on_clock: float) -> Iterator[None]:
    """Meanwhile, `check_time` raises `TimeUpError` once `clock` has passed that time."""
    outer = _deadline.set(time_on_clock)
    try:
        yield
    finally:
        _deadline.reset(outer)


@contextmanager
def off_the_clock() -> Iterator[None]:
    """Do some preparation, such as training a model, whose time counts towards no deadline."""
    loading.begin()
    try:
        with deadline(float("inf")):
            yield
    finally:
        loading.end()


def sign_of_life() -> int | None:
    """Return a number that changes as a plugin gets on, or None if no plugin is running."""
    return _page.numbers[_BEAT] if _page.current and not loading.depth else None

"""The unit that executors run, and the interface they share."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

from avr_bench.errors import OutOfTimeError, PluginError
from avr_bench.plugins.plugin_files import importing_helpers
from avr_bench.running.executors.packing import Packed
from avr_bench.support import startup
from avr_bench.support.activity import Status, time_limit

T = TypeVar("T")


@dataclass(frozen=True)
class Task:
    """A call for an executor to make."""

    key: Any  # tells the caller which task a result belongs to
    function: Callable[..., Any]
    arguments: tuple[Any, ...]
    long: bool = False  # so nothing should queue behind it while another worker might come free

    def perform(self) -> Any:
        """Make the call here. A plugin's error is marked with this task's key."""
        try:
            with importing_helpers(), ExitStack() as stack:
                arguments = [
                    stack.enter_context(item.opened()) if isinstance(item, Packed) else item
                    for item in self.arguments
                ]
                startup.resume_collection()
                return self.function(*arguments)
        except PluginError as error:
            error.task = self.key
            raise


def within(timeout: float, function: Callable[..., T], *arguments: Any) -> T:
    """The function's result, with the suite's `timeout` bounding each search on each profile."""
    try:
        with time_limit(timeout):
            return function(*arguments)
    except PluginError as error:
        if not ran_out_of_time(error):
            raise
        raise PluginError(error.kind, error.label, f"it {overdue(timeout)}", error.index) from None


def overdue(timeout: float) -> str:
    """What is said of a plugin that the suite's `timeout` has stopped."""
    return f"gave no answer within the suite's `timeout` of {timeout:g} s"


def ran_out_of_time(error: BaseException | None) -> bool:
    """Whether the error comes from a search that met its time limit."""
    while error and not isinstance(error, OutOfTimeError):
        error = error.__context__
    return error is not None


Watcher = Callable[[Sequence[Status] | None], None]


class Executor(Protocol):
    """Something that runs tasks."""

    def pack(self, value: Any) -> Any:
        """The value in the form to put among a task's arguments."""

    def run(self, tasks: Iterable[Task], watch: Watcher) -> Iterator[tuple[Any, Any]]:
        """Each task's key and result, in any order. If one raises, the rest are abandoned."""

    def close(self) -> None:
        """Release its workers."""


def staying_here(reason: str) -> str:
    """Return what to tell a user who asked for workers, but whose run gets none for that reason."""
    return f"Working in this process, as with jobs=0, since {reason}."


class InProcess:
    """Runs tasks here, for debuggers and profilers. Only kernels that poll can be stopped."""

    def pack(self, value: Any) -> Any:
        """The value itself, since it goes nowhere."""
        return value

    def run(self, tasks: Iterable[Task], watch: Watcher) -> Iterator[tuple[Any, Any]]:
        """Each task's key and result, in order."""
        return ((task.key, task.perform()) for task in tasks)

    def close(self) -> None:
        """Do nothing, since there are no workers."""

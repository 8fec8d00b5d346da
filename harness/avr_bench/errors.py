"""The errors users are meant to see, and the exit codes that go with them."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from enum import IntEnum
from typing import Any


class ExitCode(IntEnum):
    """What the command line returns to the shell."""

    FINE = 0
    CHECK_FAILED = 1
    BAD_INPUT = 2
    PLUGIN_FAILED = 3
    INTERRUPTED = 130
    PIPE_CLOSED = 141


class InputError(ValueError):
    """Something the user gave us cannot be used; the message says what to change."""


class TooManyAlternativesError(InputError):
    """A profile is over the limit on alternatives. A suite that filters by size skips it."""


class OutOfTimeError(Exception):
    """A plugin has run past its time limit on one profile."""


class HangError(BaseException):
    """A plugin has shown no sign of life for too long. Its `except Exception` cannot catch this."""


class TimeUpError(BaseException):
    """Some work of ours has used up its time or its budget, through no plugin's fault.

    It is no `Exception`, so that it passes through a plugin's code unhindered.
    """


class PluginError(Exception):
    """A plugin raised, gave an invalid answer, hung or crashed."""

    def __init__(
        self, kind: str, label: str, detail: str, index: int | None = None, task: object = None
    ) -> None:
        super().__init__(kind, label, detail, index)
        self.kind, self.label, self.detail = kind, label, detail
        self.index = index  # of the profile in its cell, where known
        self.task = task  # the key of the task that it failed in
        # The batch that the plugin was given, and the place there of the profile at fault if known.
        self.asked: tuple[Any, int | None] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        # The batch may be large, so it stays in the process that had it.
        return type(self), (self.kind, self.label, self.detail, self.index, self.task)

    def __str__(self) -> str:
        return f"{self.kind} {self.label!r} failed: {self.detail}"


@contextmanager
def located(place: object) -> Iterator[None]:
    """Say where any input error raised inside comes from."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{place}: {error}") from None


def unknown(what: str, name: object, known: Iterable[str]) -> InputError:
    """The error for an unknown name, which suggests the nearest known one or lists them."""
    options = sorted(known)
    if nearest := get_close_matches(str(name).lower(), options, n=1, cutoff=0.5):
        advice = f"Did you mean {nearest[0]!r}?"
    else:
        advice = f"Choose from: {', '.join(options)}." if options else "There are none to choose."
    return InputError(f"unknown {what} {name!r}. {advice}")


def install_advice(extra: str) -> str:
    """The words that tell a user how to install one of avr-bench's extras."""
    return (
        f'install the extra avr-bench[{extra}]: in a clone of avr-bench, pip install ".[{extra}]"'
    )


def spelled(name: str, known: Iterable[str]) -> str:
    """The known name that differs from this one in letter case alone, or else the name itself."""
    matches = [option for option in known if option.casefold() == name.casefold()]
    return matches[0] if len(matches) == 1 else name

"""How a rule tells its rounds. In compiled code these calls are nothing, and cost nothing.

When someone asks for the rounds, the rule's kernel is run as the Python that it also is.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from numba import types
from numba.core import cgutils

from avr_bench.kernels.arrays import Array, Flags
from avr_bench.kernels.compiling.lowering import lowers


@dataclass
class Round:
    """Some tallies, and what the rule decided on them."""

    meaning: str  # of the tallies
    tallies: dict[int, float] = field(default_factory=dict)
    figures: dict[str, float] = field(default_factory=dict)
    events: list[tuple[int, bool, str]] = field(default_factory=list)  # who, whether elected, why
    ties: dict[int, tuple[int, ...]] = field(default_factory=dict)  # whom each was taken among


_rounds: ContextVar[list[Round] | None] = ContextVar("rounds", default=None)


@contextmanager
def recording(rounds: list[Round] | None) -> Iterator[None]:
    """Meanwhile, rounds are added to that list. With None, nobody listens."""
    outer = _rounds.set(rounds)
    try:
        yield
    finally:
        _rounds.reset(outer)


def recorded() -> list[Round]:
    """The rounds so far. Whoever begins some work again cuts this list back."""
    return [] if (rounds := _rounds.get()) is None else rounds


def is_recording() -> bool:
    """Whether anyone listens. Work that only the record needs goes under this condition."""
    return _rounds.get() is not None


def record_round(meaning: str) -> None:
    """Begin a round, whose tallies have that meaning, such as "votes"."""
    recorded().append(Round(meaning))


def record_tally(a: int, value: Any) -> None:
    """Give an alternative's tally in this round."""
    _current().tallies[int(a)] = float(value)


def record_tallies(values: Array, out: Flags) -> None:
    """Give the tallies of all the alternatives that are not out."""
    for a in range(len(values) if is_recording() else 0):
        if not out[a]:
            record_tally(a, values[a])


def record_figure(name: str, value: Any) -> None:
    """Give another number that matters in this round, such as the quota."""
    _current().figures[str(name)] = float(value)


def record_elected(a: int, why: str) -> None:
    """Say that an alternative is elected in this round."""
    _current().events.append((int(a), True, str(why)))


def record_excluded(a: int, why: str) -> None:
    """Say that an alternative is excluded in this round."""
    _current().events.append((int(a), False, str(why)))


def record_tie(taken: int, tied: tuple[int, ...]) -> None:
    """Say that the tie order took one of the tied alternatives in this round."""
    if is_recording():
        _current().ties[taken] = tied


def _current() -> Round:
    if not (rounds := recorded()):
        rounds.append(Round(""))
    return rounds[-1]


def _nothing(*arguments: Any) -> None:
    return None


lowers(is_recording, returns=types.boolean)(lambda emit: cgutils.false_bit)
lowers(record_round, types.Type)(_nothing)
for _function in (record_tally, record_tallies, record_figure, record_elected, record_excluded):
    lowers(_function, types.Type, types.Type)(_nothing)

"""The point at which a rule leaves a tie to the tie order, so that avr-bench can follow it.

Ordinarily the lowest number wins a tie and the highest loses it. To list a rule's tied committees,
avr-bench runs the rule again and again, and a *follower* settles each tie in every possible way.
`tie_breaking.py` brings the same to compiled kernels.
"""

from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple, Protocol

from avr_bench.kernels.recording import record_tie


class Choice(NamedTuple):
    """A tie that a rule has met. `first_in_tie_order` explains the last two fields."""

    tied: tuple[int, ...]  # two or more alternatives, in rising order
    takes_last: bool  # whether the rule wants the last of them in the tie order, or the first
    state: Hashable | None
    interchangeable: bool


class Follower(Protocol):
    """Settles the ties of one count."""

    steps: list[Any]  # one for each tie so far; whoever begins some work again cuts this list back

    def choose(self, choice: Choice) -> int:
        """Return the alternative that the rule is to take."""


_follower: ContextVar[Follower | None] = ContextVar("follower", default=None)
current_follower = _follower.get


@contextmanager
def followed_by(follower: Follower | None) -> Iterator[None]:
    """Let that follower settle ties meanwhile. With None, the alternatives' numbers settle them."""
    outer = _follower.set(follower)
    try:
        yield
    finally:
        _follower.reset(outer)


def followed_steps() -> list[Any]:
    """Return the follower's own list of the ties so far, or an empty list if nobody follows."""
    follower = current_follower()
    return [] if follower is None else follower.steps


def first_in_tie_order(
    tied: Iterable[int], *, state: Hashable | None = None, interchangeable: bool = False
) -> int:
    """Return the one of the tied alternatives that wins the tie, which is the lowest number.

    A rule that settles every tie here or in `last_in_tie_order` can declare `neutral=True`.
    The two keywords are promises that save time when there are many ties:

    - `state` is any hashable value that decides the rest of the count, such as the set of members
      so far. It also promises that an alternative which is taken is in no later tie. Counts that
      reach one state in different orders are then continued only once.
    - `interchangeable` says that the count will take these alternatives one after another, until
      it ends or has taken them all, and that nothing else depends on which it takes. That holds
      for the last seat, and for excluding alternatives that have no votes.
    """
    return settled(Choice(_in_rising_order(tied), False, state, interchangeable))


def last_in_tie_order(
    tied: Iterable[int], *, state: Hashable | None = None, interchangeable: bool = False
) -> int:
    """Return the one of the tied alternatives that loses the tie, which is the highest number.

    The keywords are those of `first_in_tie_order`.
    """
    return settled(Choice(_in_rising_order(tied), True, state, interchangeable))


def _in_rising_order(tied: Iterable[int]) -> tuple[int, ...]:
    alternatives = tuple(sorted(set(map(int, tied))))
    if not alternatives:
        raise ValueError("it asked the tie order to choose among no alternatives")
    return alternatives


def settled(choice: Choice) -> int:
    """Return the alternative that is taken, and note the tie if rounds are recorded."""
    if len(choice.tied) == 1:
        return choice.tied[0]
    if follower := current_follower():
        return follower.choose(choice)
    taken = choice.tied[-1] if choice.takes_last else choice.tied[0]
    record_tie(taken, choice.tied)
    return taken

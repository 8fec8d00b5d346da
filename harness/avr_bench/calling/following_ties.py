"""List the tied committees of a rule that works in steps, by following the ties that occur.

A neutral rule passes each of its ties to `kernels/tie_choices.py`. So its counts form a tree, with
a branch for each way to settle a tie, and this is a depth-first search of that tree. A count cannot
be forked, so each branch is counted from the start, with its earlier choices replayed. An election
without a tie takes one count.

A choice also says something of the tie order: whoever wins a tie precedes the others in it. Later
ties must agree with that, so only the branches that some one order gives are followed.

Two promises of the rule save counts. A tie among interchangeable alternatives needs no branches,
since its committees differ only in which of those they hold. And what follows a tie depends only on
its state and on what is known of the order. So if nothing is known, a count that meets a state for
the second time can stop: the first count's branches have covered all that could follow.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import replace
from typing import NamedTuple

from avr_bench import limits
from avr_bench.calling.electing import elect_batch
from avr_bench.calling.first_run import FirstRun, fixed_lots
from avr_bench.kernels.tie_choices import Choice
from avr_bench.support import activity

_Precedences = tuple[tuple[int, int], ...]  # pairs in which the first precedes the second


class Family(NamedTuple):
    """The committees that consist of all the `sure` members and any `seats` of the `tied`."""

    sure: tuple[int, ...]
    tied: tuple[int, ...] = ()
    seats: int = 0


class _Step(NamedTuple):
    """A tie that a count has met, and how it was settled."""

    choice: Choice
    taken: int
    others: tuple[int, ...]  # who could have been taken as well, and need a count each
    precedences: _Precedences  # what the earlier choices say of the tie order
    is_free: bool  # whether any of the tied could stand in for any other


class TooManyTiesError(Exception):
    """The counts have settled more ties between them than the limit allows."""


class _AlreadyFollowedError(BaseException):
    """Ends a count that has reached a known state. No rule's `except Exception` catches it."""


class _Branch:
    """One count, which replays some steps and then settles each new tie in the first way."""

    def __init__(self, replayed: list[_Step], known: set[Hashable]) -> None:
        self.replayed, self.known = replayed, known
        self.steps: list[_Step] = []

    def choose(self, choice: Choice) -> int:
        """Return the alternative that the rule is to take."""
        if len(self.steps) < len(self.replayed):
            step = self.replayed[len(self.steps)]
            if step.choice.tied != choice.tied:
                raise ValueError("it met different ties in two counts that had gone alike so far")
        elif choice.state is not None and choice in self.known:
            raise _AlreadyFollowedError
        else:
            step = self._new_step(choice)
        self.steps.append(step)
        return step.taken

    def _new_step(self, choice: Choice) -> _Step:
        precedences = _after(self.steps[-1]) if self.steps else ()
        possible = _possible(choice, precedences)
        is_free = choice.interchangeable and len(possible) == len(choice.tied)
        others = () if is_free else tuple(possible[1:])
        return _Step(choice, possible[0], others, precedences, is_free)


def _after(step: _Step) -> _Precedences:
    """Return what the choices up to that step say of the tie order, if later ties need it."""
    if step.is_free or step.choice.state is not None:  # whoever was taken is in no later tie
        return step.precedences
    passed_over = [a for a in step.choice.tied if a != step.taken]
    if step.choice.takes_last:
        return step.precedences + tuple((a, step.taken) for a in passed_over)
    return step.precedences + tuple((step.taken, a) for a in passed_over)


def _possible(choice: Choice, precedences: _Precedences) -> list[int]:
    """Return the tied alternatives that some order with those precedences would take."""
    beaten_by = defaultdict(list)  # in this kind of choice
    for earlier, later in precedences:
        if choice.takes_last:
            beaten_by[later].append(earlier)
        else:
            beaten_by[earlier].append(later)
    beaten: set[int] = set()
    waiting = list(choice.tied) if precedences else []
    while waiting:
        for a in beaten_by.pop(waiting.pop(), []):
            beaten.add(a)
            waiting.append(a)
    return [a for a in choice.tied if a not in beaten]


def followed(run: FirstRun) -> Iterator[Family | None]:
    """Yield the committees of each count, or None for a count that joins an earlier one.

    Together they are the tied committees on the run's one profile. Some may come several times.
    """
    rule = run.rule if run.rule.ties == "first" else replace(run.rule, ties="first")
    known: set[Hashable] = set()
    waiting: list[tuple[list[_Step], int, int]] = []  # a count, one of its ties, and whom to take
    replayed: list[_Step] = []
    ties = 0
    while True:
        activity.check_time(0)
        branch = _Branch(replayed, known)
        try:
            elected = elect_batch(rule, run.batch, fixed_lots, run.fitted, follower=branch)
        except _AlreadyFollowedError:
            yield None
        else:
            yield _family(elected.committees[0].tolist(), branch.steps)
        for depth in range(len(replayed), len(branch.steps)):
            step = branch.steps[depth]
            # A count among interchangeable alternatives must reach its end, to give its family.
            if step.choice.state is not None and not (step.is_free or step.precedences):
                known.add(step.choice)
            waiting += [(branch.steps, depth, other) for other in step.others]
        if not waiting:
            return
        if (ties := ties + len(branch.steps)) > limits.TIES:
            raise TooManyTiesError
        steps, depth, other = waiting.pop()
        replayed = [*steps[:depth], steps[depth]._replace(taken=other)]


def _family(committee: list[int], steps: list[_Step]) -> Family:
    """Return the committee, with all that differ from it only by interchangeable alternatives."""
    members = set(committee)
    for step in steps:
        if step.is_free and 0 < (seats := len(members & {*step.choice.tied})) < len(
            step.choice.tied
        ):
            return Family(tuple(sorted(members - {*step.choice.tied})), step.choice.tied, seats)
    return Family(tuple(committee))

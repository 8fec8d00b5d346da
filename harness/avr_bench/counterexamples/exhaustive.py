"""Try every profile in order of size, for the smallest counterexample or a bounded proof."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, combinations_with_replacement, count, islice, takewhile
from math import comb
from typing import NamedTuple

import numpy as np

from avr_bench import limits
from avr_bench.calling.lots import draws_lots
from avr_bench.calling.rerunning import Finding
from avr_bench.counterexamples.ballot_forms import BallotForm
from avr_bench.counterexamples.budget import Budget
from avr_bench.counterexamples.reduction import Reduction, quick_effort
from avr_bench.counterexamples.trials import Counterexample, Trials
from avr_bench.elections.ballots import Ballots
from avr_bench.elections.shrinking import is_proper
from avr_bench.errors import InputError
from avr_bench.kernels.arrays import Ints
from avr_bench.support import activity

_MOST_BALLOTS = 500_000  # different ones, which are all listed at once
_AT_ONCE = 8192
_SMALL = 11  # alternatives and voters together


class DrawsLotsError(InputError):
    """So no number of profiles proves anything."""


class Size(NamedTuple):
    """Numbers of alternatives, voters and seats."""

    m: int
    n: int
    k: int

    def __str__(self) -> str:
        return f"m = {self.m}, n = {self.n}, k = {self.k}"


@dataclass
class Coverage:
    """What an exhaustive search has tried. Every size before `stopped` is cleared or skipped."""

    form: BallotForm
    cleared: dict[Size, int] = field(default_factory=dict)  # with its number of profiles
    skipped: dict[Size, str] = field(default_factory=dict)  # with the reason
    stopped: Size | None = None  # at the counterexample, or when the budget ran out
    example: Counterexample | None = None
    improper: int = 0  # violations that were passed over, as on a blank ballot

    def reach(self) -> list[tuple[int, list[int], int]]:
        """Each (m, values of k, most voters) for which all numbers of voters from 1 are cleared."""
        seats: dict[tuple[int, int], list[int]] = {}
        for m, _, k in sorted(size for size in self.cleared if size.n == 1):
            most = next(n for n in count(1) if Size(m, n + 1, k) not in self.cleared)
            seats.setdefault((m, most), []).append(k)
        return [(m, ks, most) for (m, most), ks in seats.items()]


def sizes(most_alternatives: int) -> Iterator[Size]:
    """Every size, ordered by m + n, then by m, then by k."""
    for total in count(3):
        for m in range(2, min(total - 1, most_alternatives) + 1):
            yield from (Size(m, total - m, k) for k in range(1, m))


def few_profiles(form: BallotForm, most: int) -> Iterator[Size]:
    """In the same order, the small sizes that have no more than so many profiles."""
    small = takewhile(lambda size: size.m + size.n <= _SMALL, sizes(_SMALL))
    return (size for size in small if comb(form.number(size.m) + size.n - 1, size.n) <= most)


def exhaust(
    trials: Trials, form: BallotForm, budget: Budget, most_alternatives: int | None = None
) -> Coverage:
    """Try each multiset of ballots, size by size, until one is a violation or the budget ends."""
    if most_alternatives is not None and most_alternatives < 2:
        raise InputError("an election needs at least 2 alternatives")
    coverage, every_size = Coverage(form), sizes(most_alternatives or limits.ALTERNATIVES)
    with trials.working(budget):
        found = None
        with trials.searching():
            found = next(violations(trials, every_size, coverage), None)
        if found:
            ballots, k = found
            case = trials.batch(ballots.take([0]), k).profiles[0], k
            if example := trials.examined(case, trials.seed, quick_effort(trials)):
                coverage.example = Reduction(trials, example).best()
    if coverage.skipped and not (coverage.cleared or coverage.example):
        raise InputError(next(iter(coverage.skipped.values())))
    return coverage


def violations(
    trials: Trials, sizes: Iterable[Size], coverage: Coverage
) -> Iterator[tuple[Ballots, int]]:
    """The proper elections of those sizes that violate the axiom, some at a time, with their seats.

    No profile is left out for being a relabelling of another, since tie orders are not neutral.
    """
    every: dict[int, Ballots] = {}  # listing the ballots can take longer than trying them
    for size in sizes:
        coverage.stopped = size
        activity.check_time(0)
        if reason := _obstacle(trials, coverage.form, size):
            coverage.skipped[size] = reason
            continue
        if size.m not in every:
            every[size.m] = coverage.form.every(size.m)
        yield from _of_size(trials, every[size.m], size, coverage)


def _obstacle(trials: Trials, form: BallotForm, size: Size) -> str | None:
    if form.number(size.m) > _MOST_BALLOTS:
        return f"there are more than {_MOST_BALLOTS:,} different ballots"
    return trials.obstacle(size.m, size.k, form.ranked)


def _of_size(
    trials: Trials, every: Ballots, size: Size, coverage: Coverage
) -> Iterator[tuple[Ballots, int]]:
    multisets = combinations_with_replacement(range(every.counts.shape[1]), size.n)
    tried, is_clear = 0, True
    while some := list(islice(multisets, trials.affordable(_AT_ONCE))):
        lines = np.fromiter(chain.from_iterable(some), np.int64)
        ballots = _profiles(every, lines.reshape(-1, size.n))
        findings = trials.findings(ballots, size.k)
        for entry in filter(draws_lots, (trials.rule, trials.axiom)):
            raise DrawsLotsError(
                f"{entry.title} draws lots, so trying each profile once proves nothing: leave "
                "out --exhaustive"
            )
        violated = findings == Finding.VIOLATED
        proper = is_proper(ballots.listed_flags(), ballots.counts, size.k)
        coverage.improper += int(np.count_nonzero(violated & ~proper))
        if (violated & proper).any():
            is_clear = False
            yield ballots.take(violated & proper), size.k
        if (findings == Finding.NOT_APPLICABLE).any():
            coverage.skipped[size] = trials.inapplicable
            return
        tried += len(ballots)
    if is_clear:
        coverage.cleared[size] = tried


def _profiles(every: Ballots, lines: Ints) -> Ballots:
    """From sorted [profile, voter] ballot numbers. Equal ballots are counted on the last's line."""
    ends = np.ones(lines.shape, bool)
    ends[:, :-1] = lines[:, :-1] != lines[:, 1:]
    so_far = np.maximum.accumulate(ends * np.arange(1, lines.shape[1] + 1), axis=1)
    return replace(every.drawing(lines), counts=np.diff(so_far, axis=1, prepend=0))

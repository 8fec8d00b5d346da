"""Find the profile on which a rule does worst by a measure."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import ceil, inf
from typing import Any

import numpy as np

from avr_bench import limits
from avr_bench.counterexamples import goals
from avr_bench.counterexamples.ballot_forms import BallotForm
from avr_bench.counterexamples.budget import Budget
from avr_bench.counterexamples.climbing import Climb, Rung
from avr_bench.counterexamples.runs import Runs
from avr_bench.counterexamples.sketches import Sketches
from avr_bench.elections.naming import lettered
from avr_bench.elections.profile import Profile
from avr_bench.elections.shrinking import is_proper_case, shrink
from avr_bench.errors import InputError
from avr_bench.plugins.entries import Entry
from avr_bench.plugins.plugin_kinds import Measure, Rule
from avr_bench.queries.evaluator import Evaluator
from avr_bench.queries.given_committees import Committee
from avr_bench.results.swept_columns import Rows
from avr_bench.support import activity

_MOST_SEATS = 8  # on a curve
_LINES = 4, 8, 2, 16, 32, 6
_MOST_STEPS, _STARTS = 2000, 2048
_PLACES = 2**21  # in all the starts of one climb
_CLIMBS_A_SECOND = 2  # so that the effort follows the time allowed, and not the machine's speed
_PROFILES_A_CLIMB = 25_000  # likewise for a budget of profiles


@dataclass(frozen=True)
class WorstCase:
    """The worst profile found. It bounds the true worst value from one side only."""

    profile: Profile  # with `seats` set
    committee: Committee
    value: float
    curve: Sequence[dict[str, Any]] = ()  # k, m, value and profile of the worst at each k
    ballots: str = ""  # the form of ballot that was searched


class WorstCaseSearch(Runs):
    """Climbs a measure, under the rule's own tie order."""

    def __init__(self, evaluator: Evaluator, rule: Entry[Rule], measure: Entry[Measure]) -> None:
        super().__init__(evaluator, rule, measure)
        self.measure, self.rng = measure, np.random.default_rng(self.seed)
        self._worst: dict[int, WorstCase] = {}  # by k
        self._climbed: set[Rung] = set()  # the sizes at which a climb has begun

    def find(self, form: BallotForm, m: int | None, k: int | None, budget: Budget) -> WorstCase:
        """The worst case at those sizes. Where one is None, several values are tried."""
        rungs = self._rungs(form, m, _seats(m, k), budget)
        with self.working(budget):
            firsts = {rung.k: rung for rung in reversed(rungs)}
            for rung in firsts.values():  # so that each k has a value, however short the time
                self._record(self._starts(form, rung._replace(starts=64)).profile(0), rung.k)
            with self.searching():
                self._climb_all(form, rungs, at_once=len(firsts))
            with self.shrinking():
                for seats in sorted(self._worst, key=lambda k: -self._badness(self._worst[k])):
                    self._shrink(seats, fixed_m=bool(m))
        cases = [self._worst[seats] for seats in sorted(self._worst)]
        curve = Rows(map(self._row, cases))
        return replace(max(cases, key=self._badness), curve=curve, ballots=str(form))

    def _rungs(
        self, form: BallotForm, m: int | None, seats: list[int], budget: Budget
    ) -> list[Rung]:
        """Return the size of each climb that the budget allows, going round the values of k."""
        climbs = min(
            _CLIMBS_A_SECOND * (budget.seconds or inf), (budget.profiles or inf) / _PROFILES_A_CLIMB
        )
        rungs = [
            Rung(m or k + (k, 1, 2)[turn % 3], k, _LINES[turn % len(_LINES)])
            for turn in range(max(len(_LINES) // 2, ceil(climbs / len(seats))))
            for k in seats
        ]
        reasons = [self.obstacle(rung.m, rung.k, form.ranked) for rung in rungs]
        if all(reasons):
            raise InputError(str(reasons[0]))
        return [rung for rung, reason in zip(rungs, reasons, strict=True) if not reason]

    def _climb_all(self, form: BallotForm, rungs: list[Rung], at_once: int) -> None:
        under_way = []
        for rung in rungs:
            goal = goals.by_measure(self, self.measure, tie_orders=0)
            starts = self._starts(form, rung._replace(starts=self._starts_for_each(at_once)))
            climb = Climb(goal, starts, self.rng)
            self._climbed.add(rung)
            self._record(climb.chains.profile(0), rung.k)
            under_way.append((rung, climb))
            if len(under_way) == at_once:  # every k has a value before any is refined
                self._refine(under_way)
        self._refine(under_way)

    def _starts_for_each(self, seats: int) -> int:
        """Return how many profiles a climb starts from, so that a small budget reaches every k."""
        return int(min(_STARTS, (self.budget.profiles or inf) / seats))

    def _row(self, case: WorstCase) -> dict[str, Any]:
        """Return a point of the curve. `m` is that of the shrunk profile, not of the search."""
        k = len(case.committee)
        climbed = [rung for rung in self._climbed if rung.k == k]
        return {
            "k": k,
            "m": case.profile.m,
            "value": case.value,
            "profile": case.profile,
            "searched_m": sorted({rung.m for rung in climbed}),
            "most_ballots": max((rung.lines for rung in climbed), default=0),
        }

    def _refine(self, climbs: list[tuple[Rung, Climb]]) -> None:
        while climbs:
            rung, climb = climbs.pop(0)
            for order in climb.laps(rung.patience, _MOST_STEPS):
                self._record(climb.chains.profile(order[0]), rung.k)

    def _starts(self, form: BallotForm, rung: Rung) -> Sketches:
        size = max(8, min(rung.starts, _PLACES // (rung.m * rung.lines)))
        while True:
            starts = Sketches.random(self.rng, form, size, rung.m, rung.k, rung.lines)
            if (proper := starts.proper()).any():
                return starts.take(proper)
            rung = rung._replace(lines=2)  # whose ballots list every alternative between them

    def _badness(self, case: WorstCase) -> float:
        return goals.badness(self.measure, case.value)

    def _case(self, profile: Profile, k: int) -> WorstCase:
        batch = self.evaluator.batch(profile, k)
        committee = self.evaluator.first_run(self.rule, batch, self.seed).elected.committees[0]
        (value,) = self.evaluator.measured(self.measure, batch, [[committee.tolist()]])
        title = f"The worst {self.measure.title} found for {self.rule.title}"
        shown = replace(lettered(profile), seats=k, title=title)
        return WorstCase(shown, tuple(committee.tolist()), value)

    def _record(self, profile: Profile, k: int) -> None:
        case = self._case(profile, k)
        self._worst[k] = max(self._worst.get(k, case), case, key=self._badness)

    def _shrink(self, seats: int, fixed_m: bool) -> None:
        """Replace the worst case with that many seats by ever smaller ones that are as bad."""
        first = self._worst[seats]

        def shows(profile: Profile, k: int) -> bool:
            activity.check_time(0)
            proper = is_proper_case(profile, k)
            if k != seats or not proper or self.obstacle(profile.m, k, profile.ranked):
                return False
            if self._badness(case := self._case(profile, k)) < self._badness(self._worst[seats]):
                return False
            self._worst[seats] = case
            return True

        shrink((first.profile, seats), shows, fixed_m or bool(self.rule.plugin.learner))


def _seats(m: int | None, k: int | None) -> list[int]:
    for name, value in (("m", m), ("k", k)):
        if value is not None and (type(value) is bool or not hasattr(value, "__index__")):
            raise InputError(f"{name} must be a whole number, not {value!r}")
    if m is None:
        seats = list(range(1, _MOST_SEATS + 1)) if k is None else [int(k)]
    else:
        spread = np.linspace(1, max(1, m - 1), _MOST_SEATS).round().astype(int).tolist()
        seats = sorted(set(spread)) if k is None else [int(k)]
    limits.check_profile_size(2 * max(1, seats[-1]) if m is None else m, 1)
    limits.check_seats(seats[-1] + 2 if m is None else m, seats[-1])
    return seats

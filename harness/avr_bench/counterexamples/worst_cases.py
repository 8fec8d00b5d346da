"""Find the profile on which a rule's committee is worst by a measure.

The search makes a number of *climbs*, each of which draws random profiles of one size and improves
the worst of them by simulated annealing. The climbs go round the values of k, and vary m and the
number of ballots from one round to the next. The worst profile so far is kept for each k, and at
the end each is shrunk as far as it can be without getting any better.

Ties are broken in the rule's own order, so a worst case may depend on a tie. Only proper elections
count: no ballot is blank, and the ballots list at least k alternatives between them.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import ceil, inf
from typing import Any

import numpy as np

from avr_bench import limits
from avr_bench.counterexamples import objectives
from avr_bench.counterexamples.ballot_forms import BallotForm
from avr_bench.counterexamples.budget import Budget
from avr_bench.counterexamples.climbing import Climb, patience_for
from avr_bench.counterexamples.population import Population
from avr_bench.counterexamples.random_starts import structured_starts
from avr_bench.counterexamples.rule_runner import RuleRunner
from avr_bench.counterexamples.search_sizes import SearchSize
from avr_bench.elections.profile import Profile
from avr_bench.elections.profile_text import lettered
from avr_bench.elections.shrinking import is_proper_case, shrink
from avr_bench.errors import InputError
from avr_bench.plugins.entries import Entry
from avr_bench.plugins.plugin_kinds import Measure, Rule
from avr_bench.queries.evaluator import Evaluator
from avr_bench.queries.given_committees import Committee
from avr_bench.results.swept_columns import Rows
from avr_bench.support import activity

# Unless k is given, this many values are tried. More would leave fewer climbs for each.
_MOST_VALUES_OF_K = 8
# The number of different ballots in each round of climbs, repeated as often as needed.
_BALLOTS_BY_ROUND = 4, 8, 2, 16, 32, 6
_LEAST_ROUNDS = 3  # This is enough to try each choice of m once.
# The number of climbs follows the budget, and not the machine's speed, so that results repeat.
_CLIMBS_PER_SECOND = 2
_PROFILES_PER_CLIMB = 25_000
_MOST_STEPS = 2000  # This ends a climb that keeps making tiny gains.

# A climb begins at the worst of this many random profiles, as far as budget and memory allow.
_MOST_STARTS = 2048
_LEAST_STARTS = 8
_MOST_KEYS_IN_STARTS = 2**21  # profiles × alternatives × ballots
# This many profiles are drawn where only one proper election is needed.
_STARTS_FOR_ONE_PROFILE = 64


@dataclass(frozen=True)
class WorstCase:
    """The profile with the worst value of a measure that `ab.worst_case` has found for a rule.

    Worse profiles may exist, so the value bounds the true worst value from one side only.

    Attributes
    ----------
    profile
        The worst election found, with its `seats` set.
    committee
        The committee that the rule elects there, as sorted numbers of alternatives.
    value
        The measure's value for that committee.
    drawn_tie_order
        Under `ties: random`, the order of the alternatives that was drawn. It is otherwise empty.
    curve
        A dict for each k that was tried, in rising order. It has the `k`, the worst `value` found
        with that many seats, its `profile`, and that profile's `m` after shrinking. `searched_m`
        lists the numbers of alternatives at which a climb began, and `most_ballots` is the most
        different ballots that a profile had in those climbs.
    ballots
        The form of ballot that was searched: `approval`, `complete` or `short`.

    Examples
    --------
    >>> import avr_bench as ab
    >>> worst = ab.worst_case("av", "jr-alpha", k=2, profiles=5000)
    >>> worst.value == ab.value("jr-alpha", worst.profile, worst.committee)
    True
    >>> worst.ballots, [row["k"] for row in worst.curve]
    ('approval', [2])
    """

    profile: Profile
    committee: Committee
    value: float
    drawn_tie_order: tuple[int, ...]
    curve: Sequence[dict[str, Any]] = ()
    ballots: str = ""


class WorstCaseSearch(RuleRunner):
    """A search for the profile on which one rule does worst by one measure.

    `RuleRunner` supplies the budget. A block `with self.searching()` or `with self.shrinking()`
    ends quietly when its part of that is spent, so results are recorded as soon as they are found.
    `obstacle` says why the rule or the measure cannot serve a size.
    """

    def __init__(self, evaluator: Evaluator, rule: Entry[Rule], measure: Entry[Measure]) -> None:
        super().__init__(evaluator, rule, measure)
        self.measure = measure
        self.rng = np.random.default_rng(self.seed)
        self._worst_by_k: dict[int, WorstCase] = {}
        self._sizes_climbed: set[SearchSize] = set()  # those at which a climb has begun

    def find(self, form: BallotForm, m: int | None, k: int | None, budget: Budget) -> WorstCase:
        """Return the worst case found with that m and k. If either is None, try several values."""
        sizes = self._plan_climbs(form, m, _values_of_k(m, k), budget)
        with self.within_budget(budget):
            # One random profile for each k comes first, so that each has a value however small the
            # budget is. In reverse, the first size with each k is the last to be written.
            first_size_by_k = {size.k: size for size in reversed(sizes)}
            for size in first_size_by_k.values():
                starts = self._draw_starts(form, size, _STARTS_FOR_ONE_PROFILE)
                self._record(starts.to_profile(0), size.k)

            with self.searching():
                self._climb_all(form, sizes, k_count=len(first_size_by_k))

            with self.shrinking():
                # The very worst case is the one that is shown, so it is shrunk first.
                for case in sorted(self._worst_by_k.values(), key=self._badness, reverse=True):
                    self._shrink(len(case.committee), is_m_fixed=bool(m))

        cases = [self._worst_by_k[seats] for seats in sorted(self._worst_by_k)]
        curve = Rows(self._curve_row(case) for case in cases)
        return replace(max(cases, key=self._badness), curve=curve, ballots=str(form))

    def _plan_climbs(
        self, form: BallotForm, m: int | None, values_of_k: list[int], budget: Budget
    ) -> list[SearchSize]:
        """Return the size of each climb that the budget allows, in rounds of one for each k.

        Raise `InputError` if the rule or the measure refuses all the sizes.
        """
        climbs = min(
            _CLIMBS_PER_SECOND * (budget.seconds or inf),
            (budget.profiles or inf) / _PROFILES_PER_CLIMB,
        )
        sizes = []
        for round_number in range(max(_LEAST_ROUNDS, ceil(climbs / len(values_of_k)))):
            ballots = _BALLOTS_BY_ROUND[round_number % len(_BALLOTS_BY_ROUND)]
            for k in values_of_k:
                choices_of_m = 2 * k, k + 1, k + 2
                alternatives = m or choices_of_m[round_number % len(choices_of_m)]
                sizes.append(SearchSize(m=alternatives, k=k, ballots=ballots))

        reasons = [self.obstacle(size.m, size.k, form.ranked) for size in sizes]
        if all(reasons):
            raise InputError(str(reasons[0]))
        return [size for size, reason in zip(sizes, reasons, strict=True) if not reason]

    def _climb_all(self, form: BallotForm, sizes: list[SearchSize], k_count: int) -> None:
        """Make a climb at each size, in groups of `k_count`, which is the number of values of k.

        All the climbs of a group score their random starts before any of them anneals. So even a
        small budget gives every k the worst of many profiles. A climb varies many profiles at once,
        called its chains, and ranks them at each checkpoint.
        """
        objective = objectives.bad_measure(self, self.measure, confirms_gains=False)
        starts_per_climb = int(min(_MOST_STARTS, (self.budget.profiles or inf) / k_count))
        for first in range(0, len(sizes), k_count):
            group = sizes[first : first + k_count]
            climbs = []
            for size in group:
                climb = Climb(objective, self._draw_starts(form, size, starts_per_climb), self.rng)
                self._sizes_climbed.add(size)
                self._record(climb.chains.to_profile(0), size.k)  # Chain 0 has the worst start.
                climbs.append(climb)

            for size, climb in zip(group, climbs, strict=True):
                for worst_first in climb.checkpoints(patience_for(size.ballots), _MOST_STEPS):
                    self._record(climb.chains.to_profile(worst_first[0]), size.k)

    def _draw_starts(self, form: BallotForm, size: SearchSize, wanted: int) -> Population:
        """Draw about that many random profiles, and return the proper ones, at least one."""
        fitting_in_memory = _MOST_KEYS_IN_STARTS // (size.m * size.ballots)
        profiles = max(_LEAST_STARTS, min(wanted, fitting_in_memory))
        while True:
            starts = structured_starts(self.rng, form, size, profiles)
            is_proper = starts.are_proper()
            if is_proper.any():
                return starts.take(is_proper)
            # Two ballots list every alternative between them, so they are likelier to be proper.
            size = size._replace(ballots=2)

    def _badness(self, case: WorstCase) -> float:
        """Return the case's value with the sign that makes higher worse."""
        return objectives.badness(self.measure, case.value)

    def _evaluate(self, profile: Profile, k: int) -> WorstCase:
        """Run the rule on one profile, and return the profile with its committee and value."""
        batch = self.evaluator.batch(profile, k)
        run = self.evaluator.first_run(self.rule, batch, self.seed)
        (value,) = self.evaluator.measure_values(self.measure, batch, [[run.committee]])
        title = f"The worst {self.measure.title} found for {self.rule.title}"
        return WorstCase(
            profile=replace(lettered(profile), seats=k, title=title),
            committee=run.committee,
            value=value,
            drawn_tie_order=run.drawn_tie_order,
        )

    def _record(self, profile: Profile, k: int) -> None:
        """Keep the profile as the worst case with k seats, if it is worse than any so far."""
        case = self._evaluate(profile, k)
        if k not in self._worst_by_k or self._badness(case) > self._badness(self._worst_by_k[k]):
            self._worst_by_k[k] = case

    def _shrink(self, seats: int, is_m_fixed: bool) -> None:
        """Replace the worst case with that many seats by ever smaller ones that are as bad."""

        def accept(profile: Profile, k: int) -> bool:
            """Keep a smaller profile if it is proper and no better, and return whether it is."""
            activity.check_deadline()
            if k != seats or not is_proper_case(profile, k):
                return False
            if self.obstacle(profile.m, k, profile.ranked):
                return False
            case = self._evaluate(profile, k)
            if self._badness(case) < self._badness(self._worst_by_k[seats]):
                return False
            self._worst_by_k[seats] = case
            return True

        # A learned rule's model serves only one m and k.
        is_size_fixed = is_m_fixed or bool(self.rule.plugin.learner)
        shrink((self._worst_by_k[seats].profile, seats), accept, is_size_fixed)

    def _curve_row(self, case: WorstCase) -> dict[str, Any]:
        """Return the row of `WorstCase.curve` for the worst case at one k."""
        k = len(case.committee)
        sizes = [size for size in self._sizes_climbed if size.k == k]
        return {
            "k": k,
            "m": case.profile.m,
            "value": case.value,
            "profile": case.profile,
            "searched_m": sorted({size.m for size in sizes}),
            "most_ballots": max((size.ballots for size in sizes), default=0),
        }


def _values_of_k(m: int | None, k: int | None) -> list[int]:
    """Check the m and k that a user has given, and return the values of k to try, rising."""
    for name, value in (("m", m), ("k", k)):
        is_whole_number = hasattr(value, "__index__") and type(value) is not bool
        if value is not None and not is_whole_number:
            raise InputError(f"{name} must be a whole number, not {value!r}")

    if k is not None:
        values = [int(k)]
    elif m is None:
        values = list(range(1, _MOST_VALUES_OF_K + 1))
    else:
        evenly_spread = np.linspace(1, max(1, m - 1), _MOST_VALUES_OF_K).round().astype(int)
        values = sorted(set(evenly_spread.tolist()))

    largest_k = values[-1]
    if m is None:  # The climbs will then have up to 2k alternatives, or k + 2.
        limits.check_profile_size(2 * max(1, largest_k), 1)
        limits.check_seats(largest_k + 2, largest_k)
    else:
        limits.check_profile_size(m, 1)
        limits.check_seats(m, largest_k)
    return values

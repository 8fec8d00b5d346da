"""Find a profile on which a rule violates an axiom, with no tie to blame if possible."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import count, islice
from typing import NamedTuple

import numpy as np

from avr_bench.calling.blocks import block_size, stream
from avr_bench.calling.lots import draws_lots
from avr_bench.calling.sampling import sample_relabelled
from avr_bench.calling.tie_orders import SOME_ORDERS, orders_of
from avr_bench.counterexamples import exhaustive, goals
from avr_bench.counterexamples.ballot_forms import BallotForm
from avr_bench.counterexamples.climbing import CHAINS, Climb, Goal, Rung
from avr_bench.counterexamples.exhaustive import Coverage, DrawsLotsError
from avr_bench.counterexamples.reduction import Reduction, size_of
from avr_bench.counterexamples.sketches import MANY_LINES, Sketches
from avr_bench.counterexamples.trials import Counterexample, InapplicableError, TimeUpError, Trials
from avr_bench.elections.ballots import Ballots
from avr_bench.elections.shrinking import Case
from avr_bench.errors import located
from avr_bench.plugins.entries import Entry
from avr_bench.plugins.implications import implied_by
from avr_bench.plugins.plugin_kinds import Axiom, Measure, Rule
from avr_bench.queries.evaluator import Evaluator, obstacle
from avr_bench.suites.plan import PlannedCell
from avr_bench.suites.resolver import Resolver

# Narrow failures need many seats and few outsiders, or many short ballots.
_LADDER = (
    *(Rung(3, 1, 6), Rung(4, 2, 6), Rung(4, 1, 8), Rung(4, 3, 6), Rung(5, 3, 8), Rung(5, 2, 8)),
    *(Rung(6, 4, 8), Rung(6, 3, 12), Rung(7, 2, 12), Rung(8, 5, 8), Rung(10, 6, 12)),
    *(Rung(12, 10, 6), Rung(13, 12, 6), Rung(22, 20, 6, 98_304), Rung(13, 12, 48, 512)),
    Rung(9, 8, 32, 512),
)
_MOST_RERUN, _MOST_LEARNED = 8, 6  # alternatives, where each profile or each size is costly
_MOST_STEPS, _AT_ONCE = 3000, 8192
_EXHAUSTED = 3000  # profiles of one size, of which an inter-profile axiom gets a third
_TINY = 7  # alternatives and voters together
_QUICK_ORDERS = 8
_SEEDS = 50
_SHRUNK = 4  # violations among given profiles, of which the smallest is kept
_FINE, _SPARE_LINES = 600, 2  # voters and further ballots, that leave a climb room to move
_LEAST_TO_SHRINK = 5.0  # seconds, however little is left

_Found = tuple[Case, int]  # and the seed that shows it


class Guides(NamedTuple):
    """The measures that lead towards a violation of an axiom."""

    own: Entry[Measure] | None = None
    plainest: Entry[Measure] | None = None  # that of the weakest axiom which it implies

    @classmethod
    def of(cls, axiom: Entry[Axiom], resolver: Resolver) -> "Guides":
        """Those that the axiom, and the axioms that it implies, declare."""
        named = [
            own.guide for own in implied_by(axiom.plugin, resolver.registry.axioms) if own.guide
        ]
        with located(f"the guide of {axiom.label}"):
            own = resolver.one("measure", axiom.plugin.guide) if axiom.plugin.guide else None
            return cls(own, resolver.one("measure", named[-1]) if named else own)


NO_GUIDES = Guides()


class CounterexampleSearch(Trials):
    """One seed gives one example, since the clock only ever ends the search."""

    def __init__(
        self,
        evaluator: Evaluator,
        rule: Entry[Rule],
        axiom: Entry[Axiom],
        guides: Guides = NO_GUIDES,
    ) -> None:
        super().__init__(evaluator, rule, axiom)
        self.guides, self.rng = guides, np.random.default_rng(self.seed)
        self.coverage = Coverage(BallotForm.COMPLETE)  # what was tried in full
        self.nearest: float | None = None  # the guide's worst value so far
        self._tied: _Found | None = None  # the first violation that depends on a tie

    def find(self, forms: Sequence[BallotForm], seconds: float) -> Counterexample | None:
        """Try the smallest profiles of the first form in full, and then climb at rising sizes."""
        self.deadline, self.coverage = self.clock() + seconds, Coverage(forms[0])
        found = None
        with suppress(TimeUpError):
            found = next(self._all_small(), None) or next(self._climbed(forms), None)
        if not (self.tried or self.clock() > self.deadline):
            reason = self.obstacle(*_LADDER[0][:2], forms[0].ranked)
            raise InapplicableError(reason or self.inapplicable)
        if chosen := found or self._tied:
            return self._smallest(chosen, tie_free=bool(found), may_vary=True)
        return None

    def among(self, cases: Iterable[Case]) -> Counterexample | None:
        """Shrink the first few of those violations, and keep the most convincing."""
        tie_free = []
        with suppress(TimeUpError):
            for found in filter(None, map(self._if_tie_free, islice(cases, 40 * _SHRUNK))):
                tie_free.append(found)
                if len(tie_free) == _SHRUNK or self.rule.plugin.learner:
                    break
        chosen = tie_free or filter(None, [self._tied])
        examples = [self._smallest(found, bool(tie_free), may_vary=False) for found in chosen]
        return min(examples, key=lambda own: size_of(own.profile), default=None)

    def in_cells(self, cells: Sequence[PlannedCell], seconds: float) -> Counterexample | None:
        """The same for the profiles of a suite's cells."""
        self.deadline = self.clock() + seconds
        example = self.among(self._sampled(cells))
        if not (self.tried or self.clock() > self.deadline):
            reasons = [self.obstacle(p.cell.m, p.cell.k, p.cell.ranked) for p in cells]
            raise InapplicableError(str(reasons[0]) if all(reasons) else self.inapplicable)
        return example

    def _sampled(self, cells: Sequence[PlannedCell]) -> Iterator[Case]:
        """Violations, going round the cells with ever larger batches."""
        usable = [p for p in cells if not self.obstacle(p.cell.m, p.cell.k, p.cell.ranked)]
        for turn in count():
            if not (usable := [p for p in usable if not 0 < len(p.elections) <= turn]):
                return
            for planned in usable:
                cell = planned.cell
                if cell.n is None:
                    profile = planned.elections[turn].profile
                    if self.violated(Ballots.from_profiles([profile]), cell.k)[0]:
                        yield profile, cell.k
                    continue
                rng, size = stream(self.seed, cell, turn, "search"), block_size(cell)
                size = min(size, 4 << min(turn, 10))
                ballots = sample_relabelled(planned.distribution, rng, size, cell.n, cell.m, cell.k)
                yield from self._cases(ballots.take(self.violated(ballots, cell.k)), cell.k)

    def _cases(self, ballots: Ballots, k: int) -> list[Case]:
        """The first few of those profiles."""
        profiles = self.batch(ballots.take(slice(2)), k).profiles if len(ballots) else []
        return [(profile, k) for profile in profiles]

    def _all_small(self) -> Iterator[_Found]:
        if self.rule.plugin.learner:  # which would train a model for each size
            return
        most = _EXHAUSTED // 3 if self.axiom.plugin.inter_profile else _EXHAUSTED
        sizes = exhaustive.few_profiles(self.coverage.form, most)
        with suppress(DrawsLotsError):
            for ballots, k in exhaustive.violations(self, sizes, self.coverage):
                yield from self._tie_free(ballots, k)

    def _climbed(self, forms: Sequence[BallotForm]) -> Iterator[_Found]:
        for turn in count():
            form, tried = forms[turn % len(forms)], self.tried
            for rung in self._rungs(turn):
                if not self.obstacle(rung.m, rung.k, form.ranked):
                    for _ in range(0, rung.starts, _AT_ONCE):
                        starts = self._starts(form, rung)
                        yield from self._violating(starts)
                    guide = self._guide(rung, turn)
                    yield from self._climb(starts.take(slice(16 * CHAINS)), rung, guide, grow=True)
            if self.tried == tried:
                return

    def _rungs(self, turn: int) -> list[Rung]:
        rungs = list(_LADDER)
        for m in self.rng.integers(3, 17, 4 if turn else 0).tolist():
            rungs.append(Rung(m, int(self.rng.integers(1, m)), int(self.rng.integers(4, 20))))
        if self.rule.plugin.learner:
            return [rung for rung in _LADDER if rung.m <= _MOST_LEARNED]
        if self.axiom.plugin.inter_profile:
            return [rung._replace(starts=1024) for rung in rungs if rung.m <= _MOST_RERUN]
        return rungs

    def _guide(self, rung: Rung, turn: int) -> Entry[Measure] | None:
        if rung.lines >= MANY_LINES:  # short ballots show the plainest failures, so seek those
            return self.guides.plainest
        return None if turn % 3 == 2 else self.guides.own

    def _starts(self, form: BallotForm, rung: Rung) -> Sketches:
        starts = Sketches.random(
            self.rng, form, min(rung.starts, _AT_ONCE), rung.m, rung.k, rung.lines
        )
        return starts.take(starts.proper())

    def _climb(
        self, starts: Sketches, rung: Rung, guide: Entry[Measure] | None, grow: bool = False
    ) -> Iterator[_Found]:
        """Violations on the way up from those profiles and, with `grow`, among larger ones."""
        if guide and obstacle(guide, starts.m, starts.k, starts.form.ranked):
            guide = None
        goal: Goal
        if self.axiom.plugin.inter_profile:
            goal = goals.by_orders(self, self.rng)
        elif guide:
            goal = goals.by_measure(self, guide)
        else:
            goal = goals.by_overlooking(self)
            starts = replace(starts, hidden=self.rng.random(starts.counts.shape).round())
        if not len(starts):
            return
        climb = Climb(goal, starts, self.rng)
        for order in climb.laps(rung.patience, _MOST_STEPS):
            chains, best = climb.chains, int(order[0])
            if guide and guide is self.guides.own and np.isfinite(top := float(climb.scores[best])):
                before = -np.inf if self.nearest is None else goals.badness(guide, self.nearest)
                self.nearest = goals.badness(guide, max(top, before))
            yield from self._violating(chains.take(order[: CHAINS // 2]))
            # A group may need more alternatives to agree on than the guide asks for.
            if guide and grow and not self.rule.plugin.learner:
                for clones in {1, min(3, chains.k), chains.k}:
                    yield from self._violating(chains.with_clones(best, clones))

    def _violating(self, sketches: Sketches) -> Iterator[_Found]:
        sketches = sketches.take(sketches.proper())
        if len(sketches) and not self.obstacle(sketches.m, sketches.k, sketches.form.ranked):
            ballots = sketches.ballots()
            yield from self._tie_free(ballots.take(self.violated(ballots, sketches.k)), sketches.k)

    def _tie_free(self, violating: Ballots, k: int) -> Iterator[_Found]:
        """Some of those violations that depend on no tie."""
        if not self._tied:
            yield from filter(None, map(self._if_tie_free, self._cases(violating, k)))
        for order in () if draws_lots(self.rule) else orders_of(violating.m, _QUICK_ORDERS):
            if len(violating):
                moved = violating.relabelled(np.tile(order, (len(violating), 1)))
                violating = violating.take(self.violated(moved, k))
        yield from filter(None, map(self._if_tie_free, self._cases(violating, k)))

    def _if_tie_free(self, case: Case) -> _Found | None:
        seeds = range(self.seed, self.seed + (_SEEDS if draws_lots(self.rule) else 1))
        for seed in seeds:
            if run := self.violation(*case, seed):
                if not (self.ties(run, SOME_ORDERS).avoided or self.ties(run).avoided):
                    return case, seed
                self._tied = self._tied or (case, seed)
                break
        return None

    def _smallest(self, found: _Found, tie_free: bool, may_vary: bool) -> Counterexample:
        """The example made small. If it depends on no tie, neither does the result."""
        self.deadline = max(self.deadline, self.clock() + _LEAST_TO_SHRINK)
        case, seed = found
        reduction = Reduction(self, case, seed, tie_free)
        with suppress(TimeUpError):
            case = reduction.shrunk(case)
            if may_vary and not draws_lots(self.rule) and not self._is_least(case):
                case = reduction.thinned(case, self.rng)
                while tie_free and (nearby := self._with_one_fewer(case)):
                    smaller = reduction.thinned(reduction.shrunk(nearby), self.rng)
                    if size_of(smaller[0]) >= size_of(case[0]):
                        break
                    case = smaller
        return reduction.best()

    def _is_least(self, case: Case) -> bool:
        """Whether it turned up while the smallest profiles were tried in full."""
        stopped = self.coverage.stopped
        return stopped is not None and case[0].m + case[0].n <= stopped.m + stopped.n <= _TINY

    def _with_one_fewer(self, case: Case) -> Case | None:
        """A violation that a climb finds from this one, without one of its alternatives."""
        profile, k = case
        own = Sketches.of(profile, BallotForm.of(profile), k)
        for seats in () if self.rule.plugin.learner else (k - 1, k):
            if 0 < seats < profile.m - 1 and not self.obstacle(
                profile.m - 1, seats, profile.ranked
            ):
                starts = own.without_each(0, seats).widened(_FINE // profile.n + 1, _SPARE_LINES)
                rung = Rung(starts.m, seats, min(8, len(profile.counts)))
                if found := next(self._climb(starts, rung, self.guides.own), None):
                    return found[0]
        return None

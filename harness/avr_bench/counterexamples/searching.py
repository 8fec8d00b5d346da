"""Find a profile on which a rule violates an axiom, with as little owed to ties as can be.

The search tries the smallest profiles in full, and then anneals random ones at rising sizes. It
keeps the clearest example so far, stops at one without any tie, and shrinks what it has.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, count, islice
from math import inf
from typing import NamedTuple

import numpy as np

from avr_bench.calling.blocks import block_size, stream
from avr_bench.calling.lots import draws_lots
from avr_bench.calling.sampling import sample_relabelled
from avr_bench.calling.tie_checks import Clarity
from avr_bench.counterexamples import exhaustive, goals
from avr_bench.counterexamples.ballot_forms import BallotForm
from avr_bench.counterexamples.budget import Budget
from avr_bench.counterexamples.climbing import CHAINS, Climb, Goal, Rung
from avr_bench.counterexamples.exhaustive import Coverage, DrawsLotsError
from avr_bench.counterexamples.reduction import Reduction, quick_effort, size_of
from avr_bench.counterexamples.runs import InapplicableError
from avr_bench.counterexamples.sketches import MANY_LINES, Sketches
from avr_bench.counterexamples.steadiness import SCORES, steadiness
from avr_bench.counterexamples.trials import Counterexample, Trials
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
# An optimising rule fails on changed profiles only with many ballots and many committees.
_CROWDED = Rung(6, 4, 12), Rung(7, 4, 8), Rung(7, 4, 12)
# Profiles with parties at each size: for an inter-profile axiom, and for one that itself searches.
_RERUN_STARTS, _SEARCHED_STARTS = 1024, 32
_IMPARTIAL_SHARE = 3  # profiles without parties for each of those
_MOST_RERUN, _MOST_LEARNED = 8, 6  # alternatives, where each profile or each size is costly
_MOST_STEPS, _AT_ONCE = 3000, 8192
_EXHAUSTED = 3000  # profiles of one size, of which an inter-profile axiom gets a third
_EXHAUSTED_SHARE = 100  # times the profiles of any one such size must be left in the budget
_GLANCE = 64  # profiles with parties at each size, before the first climb
_TINY = 7  # alternatives and voters together
_QUICK_ORDERS = 7
_SEEDS = 50
_SHRUNK = 4  # violations among given profiles, of which the smallest is kept
_MOST_GIVEN = 160  # such violations that are looked at
_PRINTABLE = 40  # lines of a profile
_FINE, _SPARE_LINES = 600, 2  # voters and further ballots, that leave a climb room to move
# Once an example refutes the axiom under every tie order, a clearer one is sought only so long.
_FURTHER_PROFILES = {
    Clarity.OTHER_CHANGES: 200_000,
    Clarity.NEEDS_BALLOT_ORDER: 200_000,
    Clarity.SURVIVES_TIES: 60_000,
}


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
        self._best: Counterexample | None = None  # the first of the clearest so far

    def find(
        self, forms: Sequence[BallotForm], budget: Budget, share: float = 1.0
    ) -> Counterexample | None:
        """Try the smallest profiles of the first form in full, and then climb at rising sizes.

        The search gets that share of the budget, and what it finds is shrunk within the whole.
        """
        self.coverage = Coverage(forms[0])
        with self.working(budget):
            with self.searching(share):
                for case in chain(self._all_small(), self._glanced(forms[0]), self._climbed(forms)):
                    if self._is_final(self._considered(case)):
                        break
            if not (self.tried or self.was_stopped):
                reason = self.obstacle(*_LADDER[0][:2], forms[0].ranked)
                raise InapplicableError(reason or self.inapplicable)
            return self._best and self._smallest([self._best], not self.axiom.plugin.searches)

    def among(self, cases: Iterable[Case], budget: Budget) -> Counterexample | None:
        """Shrink the first few of those violations, and keep the most convincing."""
        examples: list[Counterexample] = []
        with self.working(budget):
            with self.searching():
                for case in islice(cases, _MOST_GIVEN):
                    if example := self._considered(case):
                        examples.append(example)
                    final = sum(map(self._is_final, examples))
                    if final == (1 if self.rule.plugin.learner else _SHRUNK):
                        break
            if self._best is None:
                return None
            clarity = self._best.tie_check.clarity
            clearest = [example for example in examples if example.tie_check.clarity == clarity]
            return self._smallest(clearest[:_SHRUNK], may_vary=False)

    def as_given(self, case: Case, budget: Budget) -> Counterexample | None:
        """Return the violation on that very profile, if any. It is shrunk only if it is long.

        If it has ties, a later `find` sets out from it.
        """
        with self.working(budget):
            example = None
            with self.searching():
                example = self._considered(case)
            if example and len(example.profile.counts) > _PRINTABLE:
                return self._smallest([example], may_vary=False)
            return example and Reduction(self, example).best()

    def in_cells(self, cells: Sequence[PlannedCell], budget: Budget) -> Counterexample | None:
        """Do as `among` does for the profiles of a suite's cells."""
        example = self.among(self._sampled(cells), budget)
        if not (self.tried or self.was_stopped):
            reasons = [self.obstacle(p.cell.m, p.cell.k, p.cell.ranked) for p in cells]
            raise InapplicableError(str(reasons[0]) if all(reasons) else self.inapplicable)
        return example

    def _first_draw(self, case: Case) -> Counterexample | None:
        """Return the violation on that profile. A rule that draws lots gets several seeds."""
        seeds = range(self.seed, self.seed + (_SEEDS if draws_lots(self.rule) else 1))
        examples = (self.examined(case, seed, quick_effort(self)) for seed in seeds)
        return next(filter(None, examples), None)

    def _considered(self, case: Case) -> Counterexample | None:
        """Return the violation on that profile, if any, and keep it if it is the clearest yet."""
        example = self._first_draw(case)
        if example and example.tie_check.clarity > self._clarity:
            self._best = example
            further = _FURTHER_PROFILES.get(example.tie_check.clarity, inf)
            self.profiles_left = min(self.profiles_left, further)
        return example

    @property
    def _clarity(self) -> int:
        return -1 if self._best is None else self._best.tie_check.clarity

    def _is_final(self, example: Counterexample | None) -> bool:
        """Whether no example could be clearer. None can be, for a rule that draws lots."""
        return example is not None and example.tie_check.clarity in (Clarity.BY_LOT, Clarity.NO_TIE)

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
                size = self.affordable(min(size, 4 << min(turn, 10)))
                ballots = sample_relabelled(planned.distribution, rng, size, cell.n, cell.m, cell.k)
                yield from self._cases(ballots.take(self.violated(ballots, cell.k)), cell.k)

    def _cases(self, ballots: Ballots, k: int) -> list[Case]:
        """The first few of those profiles."""
        profiles = self.batch(ballots.take(slice(2)), k).profiles if len(ballots) else []
        return [(profile, k) for profile in profiles]

    def _all_small(self) -> Iterator[Case]:
        # A learner would train a model for each size, and a search is too slow for so many.
        if self.rule.plugin.learner or self.axiom.plugin.searches:
            return
        most = _EXHAUSTED // 3 if self.axiom.plugin.inter_profile else _EXHAUSTED
        most = int(min(most, self.profiles_left / _EXHAUSTED_SHARE))
        sizes = exhaustive.few_profiles(self.coverage.form, most)
        with suppress(DrawsLotsError):
            for ballots, k in exhaustive.violations(self, sizes, self.coverage):
                yield from self._promising(ballots, k)

    def _glanced(self, form: BallotForm) -> Iterator[Case]:
        """Yield violations among a few profiles of each size, all that a slow rule gets."""
        for rung in self._rungs(turn=0):
            if rung.m <= _MOST_RERUN and not self.obstacle(rung.m, rung.k, form.ranked):
                yield from self._drawn(form, rung._replace(starts=min(rung.starts, _GLANCE)))

    def _climbed(self, forms: Sequence[BallotForm]) -> Iterator[Case]:
        untied = None  # the last example from which a climb has set out
        for turn in count():
            form, tried = forms[turn % len(forms)], self.tried
            for rung in self._rungs(turn):
                if self._best and self._best is not untied and not self.axiom.plugin.searches:
                    untied = self._best
                    yield from self._away_from_ties(untied.case)
                if self.obstacle(rung.m, rung.k, form.ranked):
                    continue
                if self.axiom.plugin.inter_profile:  # no measure says how near a violation is
                    yield from self._drawn(form, rung)
                    continue
                for _ in range(0, rung.starts, _AT_ONCE):
                    starts = self._starts(form, rung)
                    yield from self._violating(starts)
                guide = self._guide(rung, turn)
                yield from self._climb(starts.take(slice(16 * CHAINS)), rung, guide, grow=True)
            if self.tried == tried:
                return

    def _drawn(self, form: BallotForm, rung: Rung) -> Iterator[Case]:
        """Yield violations among random profiles of that size, with and without parties."""
        yield from self._violating(self._starts(form, rung))
        size = rung.starts * _IMPARTIAL_SHARE
        yield from self._violating(Sketches.impartial(self.rng, form, size, *rung[:3]))

    def _away_from_ties(self, case: Case) -> Iterator[Case]:
        """Climb from an example that has ties, with its counts multiplied to leave room to move."""
        profile, k = case
        example = Sketches.of(profile, BallotForm.of(profile), k)
        starts = Sketches.joined([example.widened(times, _SPARE_LINES) for times in range(1, 9)])
        climb = Climb(goals.by_steadiness(self), starts, self.rng)
        for order in climb.laps(patience=20, most_steps=_MOST_STEPS):
            yield from self._violating(climb.chains.take(order[: CHAINS // 8]))

    def _rungs(self, turn: int) -> list[Rung]:
        rungs = list(_LADDER)
        for m in self.rng.integers(3, 17, 4 if turn else 0).tolist():
            rungs.append(Rung(m, int(self.rng.integers(1, m)), int(self.rng.integers(4, 20))))
        if self.rule.plugin.learner:
            return [rung for rung in _LADDER if rung.m <= _MOST_LEARNED]
        if self.axiom.plugin.inter_profile:
            starts = _SEARCHED_STARTS if self.axiom.plugin.searches else _RERUN_STARTS
            small = [rung for rung in (*rungs, *_CROWDED) if rung.m <= _MOST_RERUN]
            return [rung._replace(starts=starts) for rung in small]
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
    ) -> Iterator[Case]:
        """Violations on the way up from those profiles and, with `grow`, among larger ones."""
        if guide and obstacle(guide, starts.m, starts.k, starts.form.ranked):
            guide = None
        goal: Goal
        if self.axiom.plugin.inter_profile:
            goal = goals.by_steadiness(self)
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

    def _violating(self, sketches: Sketches) -> Iterator[Case]:
        sketches = sketches.take(
            np.flatnonzero(sketches.proper())[: self.affordable(len(sketches))]
        )
        if len(sketches) and not self.obstacle(sketches.m, sketches.k, sketches.form.ranked):
            ballots = sketches.ballots()
            yield from self._promising(ballots.take(self.violated(ballots, sketches.k)), sketches.k)

    def _promising(self, violating: Ballots, k: int) -> Iterator[Case]:
        """Yield a few of those violations that may be clearer than the best example so far."""
        is_slow = self.axiom.plugin.searches  # to judge under several orders
        if self._best is None or is_slow:  # at once, so that the budget cannot end with nothing
            yield from self._cases(violating, k)
        if len(violating) and not is_slow:
            scores = steadiness(self, violating, k, _QUICK_ORDERS)
            wanted = max(self._clarity + 1, Clarity.OTHER_CHANGES)
            bar = SCORES[Clarity(min(wanted, Clarity.NO_TIE))]
            steadiest = np.argsort(-scores, kind="stable")[: np.count_nonzero(scores >= bar)]
            yield from self._cases(violating.take(steadiest), k)

    def _smallest(self, examples: Sequence[Counterexample], may_vary: bool) -> Counterexample:
        """Return the smallest example that those give, with ties given no more part in it."""
        reductions = [Reduction(self, example) for example in examples]
        with self.shrinking():
            for reduction in reductions:
                case = reduction.shrunk(reduction.examples[0].case)
                if may_vary and not draws_lots(self.rule) and not self._is_least(case):
                    self._thin(reduction, case)
        return min(reductions, key=lambda reduction: reduction.least_size).best()

    def _thin(self, reduction: Reduction, case: Case) -> None:
        """Anneal towards fewer voters, and then climb to examples with ever fewer alternatives."""
        case = reduction.thinned(case, self.rng)
        while reduction.clarity > Clarity.BY_LOT:
            nearby = (other for other in self._with_one_fewer(case) if reduction.shows(*other))
            if (found := next(nearby, None)) is None:
                return
            smaller = reduction.thinned(reduction.shrunk(found), self.rng)
            if size_of(smaller[0]) >= size_of(case[0]):
                return
            case = smaller

    def _is_least(self, case: Case) -> bool:
        """Whether it turned up while the smallest profiles were tried in full."""
        stopped = self.coverage.stopped
        return stopped is not None and case[0].m + case[0].n <= stopped.m + stopped.n <= _TINY

    def _with_one_fewer(self, case: Case) -> Iterator[Case]:
        """Yield violations that a climb finds from this one, without one of its alternatives."""
        profile, k = case
        own = Sketches.of(profile, BallotForm.of(profile), k)
        for seats in () if self.rule.plugin.learner else (k - 1, k):
            if 0 < seats < profile.m - 1 and not self.obstacle(
                profile.m - 1, seats, profile.ranked
            ):
                starts = own.without_each(0, seats).widened(_FINE // profile.n + 1, _SPARE_LINES)
                rung = Rung(starts.m, seats, min(8, len(profile.counts)))
                yield from self._climb(starts, rung, self.guides.own)

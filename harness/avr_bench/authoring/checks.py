"""The checks that `verify` makes of all but distributions. Each gives a complaint or None."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from itertools import product
from math import isclose
from typing import Any

import numpy as np

from avr_bench.authoring import trial_profiles
from avr_bench.calling.judging import distances_from, judge, measure
from avr_bench.calling.lots import draws_lots, watched
from avr_bench.calling.rerunning import Finding
from avr_bench.calling.tie_orders import FEW_ORDERS, under_orders
from avr_bench.calling.tied_committees import tied_committees
from avr_bench.elections.batch import Batch
from avr_bench.elections.profile import Profile
from avr_bench.errors import PluginError
from avr_bench.kernels.arrays import Committees, Flags, Ints
from avr_bench.plugins.claims import covered_by
from avr_bench.plugins.decorators import rule
from avr_bench.plugins.entries import Entry
from avr_bench.queries.evaluator import Evaluator, obstacle

ONLY_RNG = "no lots but from `rng`, as `pure` says"
OTHER_GENERATOR = "it drew from another generator: use `rng` alone, or leave out `pure=True`"

_JUDGED = 12  # committees put to an axiom on each profile
_ROUNDING = 1e-9
_MOST_CHANGES = 150
_ANSWERS = {
    "rule": "k distinct alternatives",
    "axiom": "a verdict, and any witness",
    "measure": "a finite number",
    "distance": "a finite number, not below 0",
}


def _combinations(options: Mapping[str, Sequence[Any]]) -> list[dict[str, Any]]:
    return [dict(zip(options, values, strict=True)) for values in product(*options.values())]


def _as_tuples(committees: Committees) -> list[tuple[int, ...]]:
    return list(map(tuple, committees.tolist()))


def _is_quick(axiom: Entry[Any], batch: Batch) -> bool:
    """An inter-profile axiom may run the rule on m² changes of each ballot."""
    return not axiom.plugin.inter_profile or batch.counts.size * batch.m**2 <= _MOST_CHANGES


def agree(first: Any, second: Any) -> bool:
    """A measure may round differently when it adds the same ballots in another way."""
    if not isinstance(first, dict):
        return bool(first == second)
    size = max(map(abs, first.values()))
    return all(abs(first[c] - second[c]) <= _ROUNDING * size for c in first)


@rule("erratic", form="scores", needs="approvals", anonymous=True)
def _erratic(batch: Batch) -> Ints:
    """The rule that inter-profile axioms are tried on. It violates most of them often."""
    return batch.support * (batch.k + 1) % 5 + (batch.support > 0)


class Checks:
    """The checks that apply to one rule, axiom, measure or distance."""

    def __init__(self, evaluator: Evaluator, entry: Entry[Any]) -> None:
        self.evaluator, self.entry, self.kind = evaluator, entry, entry.plugin.kind
        answer = _ANSWERS[self.kind]
        self.on_one: dict[str, Callable[[Profile, int], str | None]] = {
            f"{answer}, at edge sizes and on any ballots": self._answers,
            "inputs unchanged": self._leaves_inputs,
            "the same answer for the same seed": self._repeats,
        }
        self.on_many: dict[str, Callable[[list[Profile], int], str | None]] = {}
        self.of_rules = self.kind == "axiom" and entry.plugin.inter_profile
        self._erratic = evaluator.resolver.one("rule", _erratic)
        if getattr(entry.plugin, "anonymous", False):
            self.on_one["no dependence on voter order, as `anonymous` says"] = self._anonymous
        if getattr(entry.plugin, "neutral", False):
            self.on_one["only ties depend on the numbering, as `neutral` says"] = self._neutral
        if self.kind == "distance":
            self.on_one["the same in both directions"] = self._symmetric
        if entry.pure:
            self.on_one[ONLY_RNG] = self._draws_from_rng
        if not entry.randomised:
            if not self.of_rules:  # whose changes go line by line
                self.on_one["counts equal to repeated ballots"] = self._counts
            self.on_many["answers independent of the batch"] = self._independent
        self.claimed = [
            evaluator.resolver.one("axiom", {"use": claim.axiom, **parameters})
            for claim in entry.stated_claims()
            for parameters in _combinations(claim.axiom_parameters)
        ]
        self.claimed = [axiom for axiom in self.claimed if entry.claims(axiom)]
        if self.claimed:
            self.on_one["no claim refuted"] = self._keeps_claims

    def affordable(self, profiles: list[Profile]) -> list[Profile]:
        """Those of the profiles that can be checked in a moment."""
        return [p for p in profiles if not self.of_rules or len(p.counts) * p.m**2 <= _MOST_CHANGES]

    def run(self, batch: Batch, committees: Committees | None = None) -> list[Any]:
        """An answer for each profile: its committee, those that violate, or some values."""
        if self.kind == "rule":
            return _as_tuples(self.evaluator.elect_once(self.entry, batch).committees)
        if self.of_rules:
            run = self.evaluator.first_run(self._erratic, batch)
            return [Finding(found).name for found in self.evaluator.findings(self.entry, run)]
        if committees is None:
            rng = np.random.default_rng(0)
            drawn = np.sort([rng.permutation(batch.m)[: batch.k] for _ in range(_JUDGED)])
            committees = np.unique(drawn, axis=0).astype(np.int16)
        asked = np.tile(committees, (len(batch), 1, 1))
        if self.kind == "axiom":
            return [_as_tuples(committees[row]) for row in judge(self.entry, batch, asked)]
        if self.kind == "distance":  # from the first committee
            values = distances_from(self.entry, batch, asked[:, 0], asked)
        else:
            values = measure(self.entry, batch, asked)
        return [dict(zip(_as_tuples(committees), row, strict=True)) for row in values.tolist()]

    def answer(self, profile: Profile, k: int) -> Any:
        """The answer for one profile."""
        return self.run(Batch.of([profile], k))[0]

    def _answers(self, profile: Profile, k: int) -> None:
        answer = self.answer(profile, k)
        if self.of_rules:
            if answer == Finding.VIOLATED.name:
                run = self.evaluator.first_run(self._erratic, self.evaluator.batch(profile, k))
                self.evaluator.rule_witness(self.entry, run, profile)
            return
        for committee in answer[:2] if self.kind == "axiom" else []:
            self.evaluator.explanation(self.entry, profile, committee)

    def _leaves_inputs(self, profile: Profile, k: int) -> str | None:
        def snapshot(batch: Batch) -> list[bytes]:
            given = batch.profiles[0]
            arrays: list[Any] = [
                given.counts,
                given.listed,
                given.approvals,
                batch.approvals,
                batch.support,
            ]
            if batch.ranked:
                arrays += [
                    given.places,
                    batch.places,
                    batch.columns,
                    batch.pairwise,
                    batch.positions,
                ]
            return [array.tobytes() for array in arrays]

        batch = Batch.of([profile.take(np.arange(len(profile.counts)))], k)
        before = snapshot(batch)
        self.run(batch)
        return (
            None
            if snapshot(batch) == before
            else "it changed the arrays it was given: copy them first"
        )

    def _repeats(self, profile: Profile, k: int) -> str | None:
        first, *again = (self.answer(profile, k) for _ in range(3))
        other = next((answer for answer in again if answer != first), None)
        return (
            None
            if other is None
            else f"it gave {first}, then {other}: take an `rng` argument, and keep no state"
        )

    def _symmetric(self, profile: Profile, k: int) -> str | None:
        distances = self.answer(profile, k)
        first = next(iter(distances))
        for second, there in distances.items():
            back = self.run(Batch.of([profile], k), np.array([second, first], np.int16))[0][first]
            if not isclose(there, back, rel_tol=_ROUNDING, abs_tol=_ROUNDING):
                return f"it gave {there} from {first} to {second}, but {back} the other way"
        return None

    def _draws_from_rng(self, profile: Profile, k: int) -> str | None:
        _, drew = watched(lambda: self.answer(profile, k))
        return OTHER_GENERATOR if drew else None

    def _counts(self, profile: Profile, k: int) -> str | None:
        spelt_out = profile.take(np.repeat(np.arange(len(profile.counts)), profile.counts))
        counted, repeated = (
            self.answer(profile, k),
            self.answer(spelt_out.with_counts(np.ones(profile.n)), k),
        )
        return (
            None
            if agree(counted, repeated) or draws_lots(self.entry)
            else f"it gave {counted} with counts, but {repeated} with each ballot repeated"
        )

    def _independent(self, profiles: list[Profile], k: int) -> str | None:
        for together, profile in zip(self.run(Batch.of(profiles, k)), profiles, strict=True):
            if not agree(together, alone := self.answer(profile, k)) and not draws_lots(self.entry):
                return (
                    f"it gave {together} in a batch, but {alone} alone; ballots of count 0 pad a "
                    "batch"
                )
        return None

    def _keeps_claims(self, profile: Profile, k: int) -> str | None:
        batch, committee = Batch.of([profile], k), self.answer(profile, k)
        for axiom in self.claimed:
            covered = any(covered_by(batch, c.scope)[0] for c in self.entry.claims(axiom))
            if (
                covered
                and _is_quick(axiom, batch)
                and not obstacle(axiom, profile.m, k, profile.ranked)
                and self._refuting(axiom, batch).any()
            ):
                return f"it elects {committee}, which violates {axiom.label}"
        return None

    def _refuting(self, axiom: Entry[Any], batch: Batch) -> Flags:
        findings = self.evaluator.findings(axiom, self.evaluator.first_run(self.entry, batch))
        refuting: Flags = findings == Finding.VIOLATED
        return refuting

    def _anonymous(self, profile: Profile, k: int) -> str | None:
        answer = self.answer(profile, k)
        other = self.answer(profile.take(np.arange(len(profile.counts))[::-1]), k)
        same = answer == other or draws_lots(self.entry)
        return None if same else f"it gave {answer}, but {other} with the ballots reversed"

    def _neutral(self, profile: Profile, k: int) -> str | None:
        run = self.evaluator.first_run(self.entry, Batch.of([profile], k))
        if draws_lots(self.entry):
            return "it draws lots, so it cannot be neutral=True"
        if not (told := tied_committees(run, FEW_ORDERS)).are_all:
            return None
        for reordered in under_orders(run, FEW_ORDERS):
            for committee in _as_tuples(reordered.elected.committees):
                if committee not in told.committees:
                    return (
                        f"under another tie order it elects {committee}, which is not among the "
                        f"tied committees that it tells of, {told.committees[:4]}"
                    )
        return None

    def suspects(self, rng: np.random.Generator, m: int, k: int) -> list[Profile]:
        """Profiles, out of many more than the other checks see, on which a claimed axiom fails."""
        found: list[Profile] = []
        for ballots in trial_profiles.bloc_ballots(rng, m) if self.claimed else ():
            batch = Batch(ballots, k)
            with suppress(PluginError):  # the other checks report that, with a small input
                for axiom in (axiom for axiom in self.claimed if not obstacle(axiom, m, k, True)):
                    few = axiom.plugin.inter_profile and slice(4 * _MOST_CHANGES // m**2 + 1)
                    tried = batch.holding(ballots.take(few)) if few else batch
                    found += (
                        tried.profiles[p] for p in np.flatnonzero(self._refuting(axiom, tried))[:2]
                    )
        return found

    def observations(
        self, rng: np.random.Generator, only_sizes: Sequence[tuple[int, int]] | None
    ) -> list[str]:
        """Whether voter order or labels matter. Neither breaks the contract."""
        if draws_lots(self.entry):
            return [
                "it draws lots, so answers were not compared across counts, batches, voter order "
                "or labels"
            ]
        wanted = only_sizes or [(4, 1), (5, 2), (6, 2), (7, 2)]
        sizes = [(m, k) for m, k in wanted if m <= 7 and not obstacle(self.entry, m, k, True)][:2]
        order = labels = False
        for m, k in sizes:
            for profile in (
                p for batch in trial_profiles.trial_batches(rng, m, False) for p in batch
            ):
                shuffled = profile.take(rng.permutation(len(profile.counts)))
                order |= self.answer(profile, k) != self.answer(shuffled, k)
            for _ in range(10):
                profile, sources = trial_profiles.tie_free(rng, m), rng.permutation(m).tolist()
                labels |= not self._same_when_relabelled(profile, k, sources)
        found = {"voter order": order, "labels beyond ties": labels} if sizes else {}
        return [
            f"it depends on {what}" if does else f"no dependence on {what} was seen"
            for what, does in found.items()
        ]

    def _same_when_relabelled(self, profile: Profile, k: int, sources: list[int]) -> bool:
        def best(ballots: Profile, names: Sequence[int]) -> set[frozenset[int]]:
            batch = Batch.of([ballots], k)
            elected = self.evaluator.first_run(self.entry, batch).elected
            tied = (
                batch.all_committees[elected.tied()[:, 0]] if elected.tied else elected.committees
            )
            return {frozenset(names[a] for a in committee) for committee in tied}

        return best(profile, range(profile.m)) == best(profile.keeping(sources), sources)

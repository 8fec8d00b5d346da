"""Rules and axioms on one profile, through the same engine as whole runs."""

import logging
import operator
import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from avr_bench import limits
from avr_bench.calling.electing import (
    Elected,
    Fitted,
    elect_batch,
    require_same_committees,
)
from avr_bench.calling.first_run import FirstRun
from avr_bench.calling.judging import judge, measure
from avr_bench.calling.rerunning import Finding, judge_rules
from avr_bench.calling.tie_checks import witness_of
from avr_bench.elections.batch import Batch
from avr_bench.elections.cell import Cell
from avr_bench.elections.profile import Approval, Profile
from avr_bench.errors import InputError, located
from avr_bench.kernels.arrays import Array
from avr_bench.kernels.recording import Round
from avr_bench.plugins.entries import Entry
from avr_bench.plugins.plugin_kinds import Axiom, Measure, Plugin, Rule
from avr_bench.plugins.witness import Witness
from avr_bench.running.reuse.model_cache import ModelCache
from avr_bench.suites.fits import fits_for
from avr_bench.suites.loading import Settings, checked_setting
from avr_bench.suites.resolver import Resolver
from avr_bench.support import activity

EachOnes = Sequence[Sequence[Sequence[int]]]  # [profile, i, k]: sorted committees of each profile
Seed = int | None  # None draws lots afresh


def fresh_seed() -> int:
    return secrets.randbits(64)


def _generator(seed: Seed) -> np.random.Generator:
    return np.random.default_rng(fresh_seed() if seed is None else seed)


def obstacle(entry: Entry[Plugin], m: int, k: int, ranked: bool) -> str | None:
    """Why a rule or axiom cannot be used on such a profile, if it cannot."""
    if not entry.applies_to(ranked):
        return "not applicable: it needs rankings, and these ballots are approval-only"
    return entry.missing_extra() or entry.refusal(m, k)


@dataclass
class Evaluator:
    resolver: Resolver
    settings: Settings
    say: Callable[[str], None] = logging.getLogger("avr_bench").warning
    models: dict[tuple[Entry[Rule], int, int], Fitted] = field(default_factory=dict)
    _last: tuple[Profile, Batch] | None = None
    _served: set[tuple[Entry[Plugin], int, int, bool]] = field(default_factory=set)

    @classmethod
    def using(cls, resolver: Resolver, approval: Approval = "top-k", seed: int = 0) -> "Evaluator":
        with located("approval"):
            approval = checked_setting("approval", approval)
        with located("seed"):
            seed = checked_setting("seed", seed)
        return cls(resolver, Settings(approval=approval, seed=seed))

    def batch(self, profile: Profile, k: Any) -> Batch:
        """The last one is kept, so that all rules on one election share its views."""
        k, last = checked_seats(profile, k), self._last
        if not (last and last[0] is profile and last[1].k == k):
            last = self._last = profile, Batch.of([profile], k, self.settings.approval)
        return last[1]

    def _require_served(self, entry: Entry[Plugin], batch: Batch) -> None:
        if (key := (entry, batch.m, batch.k, batch.ranked)) not in self._served:
            if reason := obstacle(*key):
                raise InputError(f"{entry.plugin.kind} {entry.label}: {reason}")
            self._served.add(key)

    def elect_once(
        self, rule: Entry[Rule], batch: Batch, seed: Seed = 0, rounds: list[Round] | None = None
    ) -> Elected:
        """Return what the rule elects. If `rounds` is a list, it receives the rule's rounds."""
        self._require_served(rule, batch)
        key = (rule, batch.m, batch.k)
        if rule.plugin.learner and key not in self.models:
            cell = Cell("", batch.m, batch.k, None, batch.ranked)
            fits = fits_for(rule, cell, None, self.resolver, self.settings)
            with activity.off_the_clock():
                self.models[key] = ModelCache(self.say).fitted(fits, train_here=True)
        if activity.entry_at_work() is None:  # a plugin that calls us is in a block of its own
            activity.at_block(0)
        rng = partial(_generator, seed)
        return elect_batch(rule, batch, rng, self.models.get(key), rounds=rounds)

    def first_run(self, rule: Entry[Rule], batch: Batch, seed: Seed = 0) -> FirstRun:
        """What the rule elects, or an error if it does not repeat that under the seed."""
        elected = self.elect_once(rule, batch, seed)
        fitted = self.models.get((rule, batch.m, batch.k))
        if seed is not None and not rule.plugin.pure:
            require_same_committees(rule, batch, partial(_generator, seed), fitted, elected)
        return FirstRun(rule, batch, elected, fitted)

    def findings(self, axiom: Entry[Axiom], run: FirstRun) -> Array:
        """[profile] `Finding`s for a rule under an axiom of either kind."""
        self._require_served(axiom, run.batch)
        if axiom.plugin.inter_profile:
            found: Array = judge_rules([axiom], [run])[0, 0]
            return found
        violated = judge(axiom, run.batch, run.elected.committees[:, None])[:, 0]
        return np.where(violated, Finding.VIOLATED, Finding.KEPT)

    def rule_verdicts(self, axiom: Entry[Axiom], run: FirstRun) -> list[bool]:
        """Whether the rule violates an axiom of either kind, on each profile of its batch."""
        found = self.findings(axiom, run)
        if (found == Finding.NOT_APPLICABLE).any():
            raise InputError(
                f"{axiom.label} is not applicable to {run.rule.label}: the rule draws lots, is a "
                "bound, or cannot serve the changed size"
            )
        return list((found == Finding.VIOLATED).tolist())

    def rule_witness(self, axiom: Entry[Axiom], run: FirstRun, profile: Profile) -> Witness | None:
        """Why the rule violates an axiom of either kind on its one profile, if it does."""
        if not self.rule_verdicts(axiom, run)[0]:
            return None
        if not axiom.plugin.inter_profile:
            return self.explanation(axiom, profile, run.elected.committees[0].tolist())
        return witness_of(axiom, run, run.batch.profiles[0])

    def measured(self, entry: Entry[Measure], batch: Batch, committees: EachOnes) -> list[float]:
        """The values of the committees, profile after profile."""
        self._require_served(entry, batch)
        return list(measure(entry, batch, np.array(committees, np.int16)).ravel().tolist())

    def judged(self, axiom: Entry[Axiom], batch: Batch, committees: EachOnes) -> list[bool]:
        """The verdicts on the committees, profile after profile."""
        if axiom.plugin.inter_profile:
            raise InputError(f"{axiom.label} judges a rule, not a committee: give `rule=` and `k=`")
        self._require_served(axiom, batch)
        return list(judge(axiom, batch, np.array(committees, np.int16)).ravel().tolist())

    def explanation(
        self, axiom: Entry[Axiom], profile: Profile, members: Sequence[int]
    ) -> Witness | None:
        """The witness for a committee that is known to violate the axiom, if the axiom has one."""
        if (explain := axiom.plugin.explain) is None:
            return None
        approving = self.batch(profile, len(members)).profiles[0]
        with axiom.running():
            found = explain(
                approving, tuple(sorted(map(int, members))), **axiom.values_for(explain)
            )
            if not isinstance(found, Witness | str):
                raise TypeError(f"its witness is {found!r}, not an ab.Witness or a sentence")
        return Witness(found) if isinstance(found, str) else found


def checked_seats(profile: Profile, k: Any) -> int:
    """k as a number of seats that the profile can fill, or an InputError."""
    if k is None:
        raise InputError("these ballots state no number of seats: give k")
    if not hasattr(k, "__index__") or isinstance(k, bool):
        raise InputError(f"k must be a whole number, not {k!r}")
    limits.check_seats(profile.m, seats := operator.index(k))
    return seats

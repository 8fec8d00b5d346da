"""Run rules, axioms and measures on given profiles, through the same engine as whole runs.

The engine, in `calling`, works on a *batch*: profiles with the same m and k, together with cached
arrays that are derived from them. It takes each plugin as an *entry*, which is the plugin with
values for its parameters. In a run, a plan has made sure that each entry suits its batches, and has
trained all models. Outside a run there is no plan, so an `Evaluator` does both as they are needed.

Most axioms judge a committee. An *inter-profile* axiom, such as monotonicity, judges a rule by
running it again on changed profiles. It starts from a `FirstRun`: the rule with what it elected on
the unchanged ones. A *witness* is the evidence for a violation, and *lots* are random draws.
"""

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

# Equally many sorted committees for each profile of a batch, shaped [profile, committee, member].
CommitteesByProfile = Sequence[Sequence[Sequence[int]]]


def fresh_seed() -> int:
    """Return an unpredictable seed, for a call that was given none."""
    return secrets.randbits(64)


def _generator(seed: int | None) -> np.random.Generator:
    return np.random.default_rng(fresh_seed() if seed is None else seed)


def why_unusable(entry: Entry[Plugin], m: int, k: int, ranked: bool) -> str | None:
    """Return why an entry cannot be used at this size and kind of ballot, or None if it can."""
    if not entry.applies_to(ranked):
        return "not applicable: it needs rankings, and these ballots are approval-only"
    return entry.missing_extra() or entry.refusal(m, k)


def checked_seats(profile: Profile, k: Any) -> int:
    """Return k as an int, or raise an InputError unless the profile can fill that many seats."""
    if k is None:
        raise InputError("these ballots state no number of seats: give k")
    if not hasattr(k, "__index__") or isinstance(k, bool):
        raise InputError(f"k must be a whole number, not {k!r}")
    seats = operator.index(k)
    limits.check_seats(profile.m, seats)
    return seats


@dataclass
class Evaluator:
    """An object that calls plugins outside a run, and keeps what later calls can use again.

    Its methods raise an InputError for an entry that does not suit the batch. Where they take a
    `seed`, it is that of the rule's lots, and None draws them afresh.

    Attributes
    ----------
    resolver
        The resolver that looks up the distribution on which a learned rule trains.
    settings
        What a ranking approves in all batches, and the seed and number of voters for training.
    say
        The function that tells the user of training.
    """

    resolver: Resolver
    settings: Settings
    say: Callable[[str], None] = logging.getLogger("avr_bench").warning
    # The models of learned rules, by (rule, m, k).
    _models: dict[tuple[Entry[Rule], int, int], Fitted] = field(default_factory=dict)
    # The latest profile that `batch` was given, and its batch.
    _latest: tuple[Profile, Batch] | None = None
    # The tuples (entry, m, k, ranked) at which an entry is known to be usable.
    _usable: set[tuple[Entry[Plugin], int, int, bool]] = field(default_factory=set)

    @classmethod
    def from_options(
        cls, resolver: Resolver, approval: Approval = "top-k", seed: int = 0
    ) -> "Evaluator":
        """Return an evaluator with a user's approval setting and seed, after checking both."""
        with located("approval"):
            approval = checked_setting("approval", approval)
        with located("seed"):
            seed = checked_setting("seed", seed)
        return cls(resolver, Settings(approval=approval, seed=seed))

    def batch(self, profile: Profile, k: int | None) -> Batch:
        """Return a batch of one profile, after checking k.

        The latest batch is kept, so that all plugins on one election share its derived arrays.
        """
        seats = checked_seats(profile, k)
        if self._latest is not None:
            latest_profile, latest_batch = self._latest
            if latest_profile is profile and latest_batch.k == seats:
                return latest_batch
        batch = Batch.of([profile], seats, self.settings.approval)
        self._latest = profile, batch
        return batch

    def _require_usable(self, entry: Entry[Plugin], batch: Batch) -> None:
        """Raise an InputError if the entry does not suit the batch's size or kind of ballot."""
        key = (entry, batch.m, batch.k, batch.ranked)
        if key not in self._usable:
            if reason := why_unusable(entry, batch.m, batch.k, batch.ranked):
                raise InputError(f"{entry.plugin.kind} {entry.label}: {reason}")
            self._usable.add(key)

    def use_models(self, rule: Entry[Rule], m: int, k: int, fitted: Fitted) -> None:
        """Give a learned rule its models for one size, so that it is not trained for that size."""
        self._models[rule, m, k] = fitted

    def elect_once(
        self,
        rule: Entry[Rule],
        batch: Batch,
        seed: int | None = 0,
        rounds: list[Round] | None = None,
    ) -> Elected:
        """Return what the rule elects, after training it if it learns and has no model yet.

        If `rounds` is a list, the rounds that the rule records are appended to it.
        """
        self._require_usable(rule, batch)
        model_key = (rule, batch.m, batch.k)
        if rule.plugin.learner and model_key not in self._models:
            # These profiles come from no known distribution, so the rule trains on its `train_on`
            # or its fallback. A fit describes the training of one model.
            cell = Cell(distribution="", m=batch.m, k=batch.k, n=None, ranked=batch.ranked)
            fits = fits_for(
                rule, cell, cell_distribution=None, resolver=self.resolver, settings=self.settings
            )
            with activity.off_the_clock():  # Training counts against no time limit.
                self._models[model_key] = ModelCache(self.say).fitted(fits, train_here=True)

        # Errors should number this batch's profiles from 0. But if a plugin is making this call,
        # the numbering belongs to the batch that the plugin is working on.
        if activity.running_entry() is None:
            activity.set_first_profile(0)
        make_generator = partial(_generator, seed)
        return elect_batch(rule, batch, make_generator, self._models.get(model_key), rounds=rounds)

    def first_run(self, rule: Entry[Rule], batch: Batch, seed: int | None = 0) -> FirstRun:
        """Return what the rule elects, together with all that is needed to run it again.

        Under a seed, the rule is run again to check that it repeats its answer, unless it is
        declared pure (free of hidden inputs).
        """
        elected = self.elect_once(rule, batch, seed)
        fitted = self._models.get((rule, batch.m, batch.k))
        if seed is not None and not rule.plugin.pure:
            require_same_committees(rule, batch, partial(_generator, seed), fitted, elected)
        return FirstRun(rule, batch, elected, fitted)

    def findings(self, axiom: Entry[Axiom], run: FirstRun) -> Array:
        """Return the axiom's `Finding` on the rule, such as violated or kept, for each profile.

        The axiom may judge the elected committee, or be an inter-profile one that reruns the rule.
        """
        self._require_usable(axiom, run.batch)
        if axiom.plugin.inter_profile:
            findings: Array = judge_rules([axiom], [run])[0, 0]  # It gives [rule, axiom, profile].
            return findings
        # `judge` takes several committees for each profile, so the one committee gets an axis.
        violated = judge(axiom, run.batch, run.elected.committees[:, None])[:, 0]
        return np.where(violated, Finding.VIOLATED, Finding.KEPT)

    def rule_verdicts(self, axiom: Entry[Axiom], run: FirstRun) -> list[bool]:
        """Return whether the rule violates the axiom, for each profile of the run's batch."""
        findings = self.findings(axiom, run)
        if (findings == Finding.NOT_APPLICABLE).any():
            raise InputError(
                f"{axiom.label} is not applicable to {run.rule.label}: the rule draws lots, is a "
                "bound, or cannot serve the changed size"
            )
        return list((findings == Finding.VIOLATED).tolist())

    def rule_witness(self, axiom: Entry[Axiom], run: FirstRun, profile: Profile) -> Witness | None:
        """Return why the rule violates the axiom on `profile`, which is the run's only one.

        Return None if there is no violation, or if the axiom cannot explain it.
        """
        if not self.rule_verdicts(axiom, run)[0]:
            return None
        if axiom.plugin.inter_profile:
            return witness_of(axiom, run, run.batch.profiles[0])
        return self.committee_witness(axiom, profile, run.elected.committees[0].tolist())

    def measure_values(
        self, entry: Entry[Measure], batch: Batch, committees: CommitteesByProfile
    ) -> list[float]:
        """Return the measure's value for each committee, in one flat list, profile by profile."""
        self._require_usable(entry, batch)
        return list(measure(entry, batch, np.array(committees, np.int16)).ravel().tolist())

    def committee_verdicts(
        self, axiom: Entry[Axiom], batch: Batch, committees: CommitteesByProfile
    ) -> list[bool]:
        """Return whether each committee violates the axiom, in one list, profile by profile."""
        if axiom.plugin.inter_profile:
            raise InputError(f"{axiom.label} judges a rule, not a committee: give `rule=` and `k=`")
        self._require_usable(axiom, batch)
        return list(judge(axiom, batch, np.array(committees, np.int16)).ravel().tolist())

    def committee_witness(
        self, axiom: Entry[Axiom], profile: Profile, members: Sequence[int]
    ) -> Witness | None:
        """Return the witness for a committee that is known to violate the axiom.

        Return None if the axiom has no function that explains its violations.
        """
        explain = axiom.plugin.explain
        if explain is None:
            return None
        # The batch's copy of the profile has the approval sets that the verdict was based on.
        with_approvals = self.batch(profile, len(members)).profiles[0]
        committee = tuple(sorted(map(int, members)))
        with axiom.running():  # Any error in this block is reported as the axiom's failure.
            witness = explain(with_approvals, committee, **axiom.values_for(explain))
            if not isinstance(witness, Witness | str):
                raise TypeError(f"its witness is {witness!r}, not an ab.Witness or a sentence")
        return Witness(witness) if isinstance(witness, str) else witness

"""Judge one rule by one axiom during a search, and describe the violations that turn up."""

from dataclasses import dataclass, replace

import numpy as np

from avr_bench.calling.first_run import FirstRun
from avr_bench.calling.lots import draws_lots, has_drawn
from avr_bench.calling.rerunning import Finding
from avr_bench.calling.tie_checks import (
    TieCheck,
    checked_committee_ties,
    clearest_violation,
    with_other_changes,
)
from avr_bench.calling.tie_orders import FEW_ORDERS
from avr_bench.counterexamples.runs import InapplicableError, Runs
from avr_bench.elections.ballots import Ballots
from avr_bench.elections.naming import ballots_in_a_line, names_of
from avr_bench.elections.profile import Profile
from avr_bench.elections.shrinking import Case
from avr_bench.kernels.arrays import Array, Flags
from avr_bench.plugins.entries import Entry
from avr_bench.plugins.plugin_kinds import Axiom, Rule
from avr_bench.plugins.witness import Witness
from avr_bench.queries.evaluator import Evaluator
from avr_bench.queries.given_committees import Committee

_COUNTS_AN_ORDER = 8


@dataclass(frozen=True)
class Counterexample:
    """A profile on which a rule violates an axiom."""

    profile: Profile  # with `seats` set
    committee: Committee
    witness: Witness | None
    seed: int | None  # that makes a randomised rule elect this committee
    tie_check: TieCheck  # as text, a sentence on what ties have to do with it

    @property
    def depends_on_tie(self) -> bool | None:
        """Whether some tie order was seen to avoid this violation, or None if none was tried."""
        return self.tie_check.depends_on_tie

    @property
    def orders_tried(self) -> int | None:
        """How many tie orders were tried, if they were not all covered."""
        return self.tie_check.orders

    @property
    def case(self) -> Case:
        """The profile with its number of seats."""
        return self.profile, len(self.committee)

    def __str__(self) -> str:
        said = (
            f"{ballots_in_a_line(self.profile)}: it elects {names_of(self.profile, self.committee)}"
        )
        if self.witness and str(self.witness):
            said += f", but {self.witness}"
        return f"{said}. {self.tie_check}"


class Trials(Runs):
    """Judges one rule by one axiom of either kind, and counts the profiles."""

    def __init__(self, evaluator: Evaluator, rule: Entry[Rule], axiom: Entry[Axiom]) -> None:
        super().__init__(evaluator, rule, axiom)
        self.axiom, self.tried = axiom, 0

    @property
    def inapplicable(self) -> str:
        """Why an inter-profile axiom cannot judge the rule, given that it cannot."""
        plugin = self.rule.plugin
        why = f"{'its model' if plugin.learner else 'it'} cannot serve the changed size"
        if plugin.bound:
            why = "it is a bound, not a rule to run again"
        elif "rng" in plugin.arguments or has_drawn(plugin):
            why = "it draws lots, so a second run says nothing about the first"
        return f"{self.axiom.title} is not applicable to {self.rule.title}: {why}"

    def findings(self, ballots: Ballots, k: int) -> Array:
        """Each profile's `Finding`; an error if no other size could do better."""
        return self.each(self._findings, ballots, k)

    def violated(self, ballots: Ballots, k: int) -> Flags:
        """[profile] verdicts."""
        return np.asarray(self.findings(ballots, k) == Finding.VIOLATED)

    def _findings(self, run: FirstRun) -> Array:
        findings = self.evaluator.findings(self.axiom, run)
        judged = int(np.count_nonzero(findings != Finding.NOT_APPLICABLE))
        if not judged and (run.fitted or not run.repeats):
            raise InapplicableError(self.inapplicable)
        self.tried += judged
        return findings

    def examined(self, case: Case, seed: int, effort: int) -> Counterexample | None:
        """Return the violation on that profile, if any, with ties checked in up to `effort` counts.

        A committee axiom's witness is left to `completed`, since most examples are soon dropped.
        """
        profile, k = case
        if self.obstacle(profile.m, k, profile.ranked):
            return None
        title = f"{self.rule.title} violates {self.axiom.title}"
        profile = replace(profile, seats=k, notes=(), title=title)
        batch, witness = self.evaluator.batch(profile, k), None
        with self.asking_about(batch):
            run = self.evaluator.first_run(self.rule, batch, seed)
            if self.evaluator.findings(self.axiom, run)[0] != Finding.VIOLATED:
                return None
            if not self.axiom.plugin.inter_profile:
                check = checked_committee_ties(self.axiom, run, effort)
            elif found := clearest_violation(self.axiom, run, batch.profiles[0], effort):
                # Each further order takes a whole judgement, which costs far more than a count.
                orders = max(FEW_ORDERS, effort // _COUNTS_AN_ORDER)
                witness, check = found[0], with_other_changes(self.axiom, run, found[1], orders)
            else:
                return None
        lots = seed if draws_lots(self.rule) else None
        return Counterexample(profile, run.committee, witness, lots, check)

    def completed(self, example: Counterexample) -> Counterexample:
        """Return an example from `examined` with its witness."""
        if self.axiom.plugin.inter_profile:
            return example
        with self.asking_about(self.evaluator.batch(*example.case)):
            witness = self.evaluator.explanation(self.axiom, example.profile, example.committee)
        return replace(example, witness=witness)

    def seed_of(self, example: Counterexample) -> int:
        """Return the seed under which the rule elects the example's committee."""
        return self.seed if example.seed is None else example.seed

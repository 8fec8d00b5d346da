"""Run one rule on batch after batch against the clock, and judge it by one axiom."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from avr_bench.calling.blocks import block_size
from avr_bench.calling.lots import draws_lots, has_drawn
from avr_bench.calling.rerunning import Finding, FirstRun
from avr_bench.calling.tie_orders import ALL_ORDERS, TieCheck, tie_check
from avr_bench.counterexamples.ballot_forms import BallotForm
from avr_bench.elections.ballots import Ballots
from avr_bench.elections.batch import Batch
from avr_bench.elections.cell import Cell
from avr_bench.elections.name_tables import same_names
from avr_bench.elections.naming import ballot_texts, letters, names_of
from avr_bench.elections.profile import Profile
from avr_bench.elections.shrinking import Case
from avr_bench.errors import InputError
from avr_bench.kernels.arrays import Array, Flags
from avr_bench.plugins.entries import Entry
from avr_bench.plugins.plugin_kinds import Axiom, Measure, Rule
from avr_bench.plugins.witness import Witness
from avr_bench.queries.evaluator import Evaluator, obstacle
from avr_bench.queries.given_committees import Committee
from avr_bench.support import activity

_BATCH_SECONDS = 0.1


class TimeUpError(Exception):
    """A search has reached its deadline."""


@dataclass(frozen=True)
class Counterexample:
    """A profile on which a rule violates an axiom."""

    profile: Profile  # with `seats` set
    committee: Committee
    witness: Witness | None
    seed: int | None  # that makes a randomised rule elect this committee
    depends_on_tie: bool  # so that some order of the alternatives avoids the violation
    orders_tried: int | None = None  # if there were too many to try them all

    @property
    def tie_check(self) -> TieCheck:
        """What is known of ties."""
        return TieCheck(self.depends_on_tie, self.orders_tried)

    def __str__(self) -> str:
        profile = self.profile
        lines = zip(profile.counts.tolist(), ballot_texts(profile), strict=True)
        ballots = ", ".join(f"{count} × {text}" for count, text in lines)
        elected = f"{ballots}: it elects {names_of(profile, self.committee)}"
        return f"{elected}, but {self.witness}" if self.witness and str(self.witness) else elected


class Runs:
    """Runs one rule for an axiom or a measure. The clock can stop it, but changes no answer."""

    def __init__(
        self, evaluator: Evaluator, rule: Entry[Rule], judge: Entry[Axiom] | Entry[Measure]
    ) -> None:
        self.evaluator, self.rule, self.judge = evaluator, rule, judge
        self.deadline, self.seed = float("inf"), evaluator.settings.seed
        self._training = 0.0
        self._paces: dict[tuple[int, int], int] = {}  # profiles at a time, by m and k

    def clock(self) -> float:
        """Seconds, standing still while kernels load and models train."""
        return activity.clock() - self._training

    def batch(self, ballots: Ballots, k: int) -> Batch:
        """Return those ballots under its approval setting, named as an example would be."""
        if ballots.names is None:
            ballots = replace(ballots, names=same_names(letters(ballots.m), len(ballots)))
        return Batch(ballots, k, self.evaluator.settings.approval)

    def each(self, ask: Callable[[FirstRun], Array], ballots: Ballots, k: int) -> Array:
        """An answer for each profile, in pieces small enough to stop on time."""
        answers, done, size = [], 0, (ballots.m, k)
        most = 4 * block_size(Cell("", ballots.m, k, ballots.counts.shape[1], True))
        while done < len(ballots):
            if (started := self.clock()) > self.deadline:
                raise TimeUpError
            # A rule's lots would depend on the pieces.
            pace = most if draws_lots(self.rule) else min(most, self._paces.get(size, 1))
            piece = ballots.take(slice(done, done + pace))
            answers.append(ask(self._run(self.batch(piece, k))))
            done += len(piece)
            fitting = int(len(piece) * _BATCH_SECONDS / max(self.clock() - started, 1e-6))
            self._paces[size] = max(1, min(fitting, 32 * pace))
        return np.concatenate(answers)

    def _run(self, batch: Batch) -> FirstRun:
        known, started = len(self.evaluator.models), activity.clock()
        run = self.evaluator.first_run(self.rule, batch, self.seed)
        if len(self.evaluator.models) > known:
            self._training += activity.clock() - started
        return run

    def obstacle(self, m: int, k: int, ranked: bool) -> str | None:
        """Why the rule or its judge cannot serve such profiles, if either cannot."""
        reasons = (
            f"{e.label}: {why}"
            for e in (self.rule, self.judge)
            if (why := obstacle(e, m, k, ranked))
        )
        return next(reasons, None)

    @property
    def takes_approval_ballots(self) -> bool:
        """Whether the rule, its judge and all that they use can do without rankings."""
        parts = (*self.rule.family_tree(), *self.judge.family_tree())
        return all(
            p.applies_to(False) for p in parts if isinstance(p.plugin, Rule | Axiom | Measure)
        )

    def form(self, asked: str | None, approval_given: bool = False) -> BallotForm:
        """The form of ballot that was asked for, or else approval-only ballots where they serve.

        An approval setting speaks of rankings alone, and by default a model is trained on them.
        """
        if asked is None:
            ranked = approval_given or self.rule.plugin.learner or not self.takes_approval_ballots
            return BallotForm.COMPLETE if ranked else BallotForm.APPROVAL
        form = BallotForm.named(asked)
        if not (form.ranked or self.takes_approval_ballots):
            raise InapplicableError(
                f"{self.rule.label} and {self.judge.label} cannot be tried on approval-only "
                "ballots: they need rankings"
            )
        return form


class InapplicableError(InputError):
    """An axiom cannot judge a rule."""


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
        return f"{self.axiom.label} is not applicable to {self.rule.label}: {why}"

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

    def violation(self, profile: Profile, k: int, seed: int) -> FirstRun | None:
        """The rule's run on the profile, if it violates the axiom there."""
        if self.obstacle(profile.m, k, profile.ranked):
            return None
        run = self.evaluator.first_run(self.rule, self.evaluator.batch(profile, k), seed)
        return run if self.evaluator.findings(self.axiom, run)[0] == Finding.VIOLATED else None

    def ties(self, run: FirstRun, orders: int = ALL_ORDERS) -> TieCheck:
        """Whether a violation depends on a tie. One that is drawn by lot depends on its seed."""
        by_lot = "rng" in self.rule.plugin.arguments or has_drawn(self.rule.plugin)
        return TieCheck(False, None) if by_lot else tie_check(self.axiom, run, orders)

    def described(self, case: Case, seed: int) -> Counterexample | None:
        """The violation on that profile, if any, with its committee and its witness."""
        profile, k = case
        title = f"{self.rule.label} violates {self.axiom.label}"
        profile = replace(profile, seats=k, notes=(), title=title)
        if (run := self.violation(profile, k, seed)) is None:
            return None
        committee = tuple(run.elected.committees[0].tolist())
        witness = self.evaluator.rule_witness(self.axiom, run, profile)
        lots = seed if draws_lots(self.rule) else None
        return Counterexample(profile, committee, witness, lots, *self.ties(run))

"""Run one rule on batch after batch, within a budget. Every search is built on this."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from math import inf

import numpy as np

from avr_bench.calling.blocks import block_size
from avr_bench.calling.first_run import FirstRun
from avr_bench.calling.lots import draws_lots
from avr_bench.counterexamples.ballot_forms import BallotForm
from avr_bench.counterexamples.budget import Budget
from avr_bench.counterexamples.failures import with_its_profile
from avr_bench.elections.ballots import Ballots
from avr_bench.elections.batch import Batch
from avr_bench.elections.cell import Cell
from avr_bench.elections.name_tables import same_names
from avr_bench.elections.naming import letters
from avr_bench.errors import InputError, PluginError, TimeUpError
from avr_bench.kernels.arrays import Array
from avr_bench.plugins.entries import Entry
from avr_bench.plugins.plugin_kinds import Axiom, Measure, Rule
from avr_bench.queries.evaluator import Evaluator, obstacle
from avr_bench.support import activity
from avr_bench.support.watchdog import watchdog

_BATCH_SECONDS = 0.1
# What is found at the last moment still gets so many seconds to be shrunk, and to be checked.
_LEAST_TO_SHRINK, _LEAST_TO_CHECK = 1.0, 0.5
_SHARE_TO_CHECK = 0.1  # of the time, which shrinking leaves for the last check of ties


class InapplicableError(InputError):
    """An axiom cannot judge a rule."""


class Runs:
    """Runs one rule for an axiom or a measure. The budget can stop it, but changes no answer.

    A search has three stages: `searching`, `shrinking` and `checking`. Each is a context that ends
    quietly, wherever its work has got to, once the stage's part of the budget is spent.
    """

    def __init__(
        self, evaluator: Evaluator, rule: Entry[Rule], judge: Entry[Axiom] | Entry[Measure]
    ) -> None:
        self.evaluator, self.rule, self.judge = evaluator, rule, judge
        self.seed, self.budget = evaluator.settings.seed, Budget()
        self.profiles_left: float = inf  # in this stage
        self.was_stopped = False  # whether the budget has ended some stage
        self._end = inf  # of the whole search, on the clock
        self._paces: dict[tuple[int, int], int] = {}  # profiles at a time, by m and k

    @contextmanager
    def working(self, budget: Budget) -> Iterator[None]:
        """Start the budget. If a plugin fails or hangs meanwhile, its error shows the profile."""
        self.budget, self._end = budget, activity.clock() + (budget.seconds or inf)
        with watchdog(budget.patience(self.evaluator.settings.timeout)):
            try:
                yield
            except PluginError as error:
                raise with_its_profile(error, self.evaluator, self.rule) from error.__cause__

    def searching(self, share: float = 1.0) -> AbstractContextManager[None]:
        """Return the first stage, which may use that share of the budget."""
        unused = (1 - share) * (self.budget.seconds or 0)
        return self._stage(self._end - unused, self.budget.share(share).profiles)

    def shrinking(self) -> AbstractContextManager[None]:
        """Return the second stage, which has most of the time left, and as many profiles again."""
        end = self._end - _SHARE_TO_CHECK * (self.budget.seconds or 0)
        return self._stage(max(end, activity.clock() + _LEAST_TO_SHRINK), self.budget.profiles)

    def checking(self) -> AbstractContextManager[None]:
        """Return the last stage, which has the rest of the time."""
        return self._stage(max(self._end, activity.clock() + _LEAST_TO_CHECK), None)

    @contextmanager
    def _stage(self, deadline: float, profiles: int | None) -> Iterator[None]:
        self.profiles_left = inf if profiles is None else profiles
        try:
            with activity.deadline(deadline):
                yield
        except TimeUpError:
            self.was_stopped = True
        finally:
            self.profiles_left = inf

    def affordable(self, wanted: int) -> int:
        """Return how many of that number of profiles the budget allows, but at least one."""
        return int(max(1, min(wanted, self.profiles_left)))

    def batch(self, ballots: Ballots, k: int) -> Batch:
        """Return those ballots under its approval setting, named as an example would be."""
        if ballots.names is None:
            ballots = replace(ballots, names=same_names(letters(ballots.m), len(ballots)))
        return Batch(ballots, k, self.evaluator.settings.approval)

    def each(self, ask: Callable[[FirstRun], Array], ballots: Ballots, k: int) -> Array:
        """Return an answer for each profile, asking in pieces small enough to stop on time."""
        if len(ballots) > self.profiles_left:
            raise TimeUpError
        self.profiles_left -= len(ballots)
        answers, done, size = [], 0, (ballots.m, k)
        most = 4 * block_size(Cell("", ballots.m, k, ballots.counts.shape[1], True))
        # Lots would depend on the pieces, and without a time limit nothing may depend on the clock.
        is_paced = self.budget.seconds is not None and not draws_lots(self.rule)
        while done < len(ballots):
            activity.check_time(0)
            started, pace = activity.clock(), min(most, self._paces.get(size, 1))
            piece = self.batch(ballots.take(slice(done, done + (pace if is_paced else most))), k)
            with self.asking_about(piece):
                answers.append(ask(self.evaluator.first_run(self.rule, piece, self.seed)))
            done += len(piece)
            fitting = int(len(piece) * _BATCH_SECONDS / max(activity.clock() - started, 1e-6))
            self._paces[size] = max(1, min(fitting, 32 * pace))
        return np.concatenate(answers)

    @contextmanager
    def asking_about(self, batch: Batch) -> Iterator[None]:
        """Meanwhile, blame this batch for any plugin's error that names no batch of its own."""
        try:
            yield
        except PluginError as error:
            error.asked = error.asked or (batch, error.index)
            raise

    def obstacle(self, m: int, k: int, ranked: bool) -> str | None:
        """Why the rule or its judge cannot serve such profiles, if either cannot."""
        reasons = (
            f"{e.title}: {why}"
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
                f"{self.rule.title} and {self.judge.title} cannot be tried on approval-only "
                "ballots: they need rankings"
            )
        return form

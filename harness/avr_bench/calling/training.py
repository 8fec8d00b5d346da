"""Fit steps: what a learner trains on, and what it is handed."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from avr_bench.calling.blocks import Chunk, block_size, stream
from avr_bench.calling.lots import seeded
from avr_bench.elections.batch import Batch
from avr_bench.elections.cell import Cell
from avr_bench.elections.profile import Approval
from avr_bench.kernels.arrays import Array
from avr_bench.plugins.entries import Entry
from avr_bench.plugins.plugin_kinds import Distribution, Plugin, Rule
from avr_bench.support import activity
from avr_bench.support.digests import digest
from avr_bench.support.harness_source import harness_digest

Model = dict[str, Array]
_TRIAL_SECONDS, _SILENT_SECONDS = 2, 10  # of a fit whose time is being estimated


@dataclass(frozen=True)
class Fit:
    """One model to train."""

    rule: Entry[Rule]
    cell: Cell
    source: Entry[Distribution]
    seed: int
    approval: Approval

    @cached_property
    def key(self) -> str:
        """A digest of all that is declared to shape the model."""
        rule = replace(self.rule, ties="first", train_on=None)
        settings = self.cell, self.seed, self.approval
        return digest(rule.fingerprint, self.source.fingerprint, settings, harness_digest())

    @property
    def entries(self) -> list[Entry[Plugin]]:
        """The rule and the distribution, with all that they use."""
        return [*self.rule.family_tree(), *self.source.family_tree()]

    @property
    def lasting(self) -> bool:
        """Whether the model may outlive the run that fits it."""
        return all(entry.plugin.pure and not entry.doubt for entry in self.entries)

    def seconds(self) -> float | None:
        """How long the fit should take, from its first moments. None if it tells no progress."""
        trial = _Trial(self)
        with suppress(_SeenEnoughError):
            self.run(trial)
            return activity.clock() - trial.started
        return trial.estimate

    def run(self, training: "Training | None" = None) -> Model:
        learner = self.rule.plugin.learner
        assert learner is not None
        lots = seeded(self.rule, stream(self.seed, self.cell, 0, "fit-unasked"))
        with lots, self.rule.running():
            activity.advanced(0)
            model = learner.fit(training or Training(self), **self.rule.values_for(learner.fit))
            named = isinstance(model, dict) and all(isinstance(name, str) for name in model)
            if not named or any(np.asarray(a).dtype.kind not in "biuf" for a in model.values()):
                raise TypeError("its fit step must return a dict of arrays of numbers")
            activity.advanced(0)
            return {name: np.array(array, order="C") for name, array in model.items()}


class Training:
    """What a fit step is handed. Its profiles come from streams that no test ever uses."""

    def __init__(self, fit: Fit) -> None:
        self._fit, self._drawn = fit, 0
        self.m, self.k, self.n = fit.cell.m, fit.cell.k, fit.cell.n
        self.cell = fit.cell
        self.rng = stream(fit.seed, fit.cell, 0, "fit")

    def batches(self, profiles: int) -> Iterator[Batch]:
        """That many fresh profiles. `ab.count_violations` judges them."""
        fit, size = self._fit, block_size(self._fit.cell)
        chunk = Chunk(fit.cell, self._drawn, self._drawn + profiles, fit.source)
        self._drawn += -(-profiles // size) * size
        for _, ballots in chunk.blocks(fit.seed, purpose="train"):
            yield Batch(ballots, self.k, fit.approval)

    def progress(self, fraction: float) -> None:
        """Say how far the fit has come. This also tells the timeout that it is alive."""
        activity.advanced(fraction)


class _SeenEnoughError(BaseException):
    """Not an `Exception`, so that it passes through the fit step unhindered."""


class _Trial(Training):
    """Stops a fit once its pace is known."""

    def __init__(self, fit: Fit) -> None:
        super().__init__(fit)
        self.started = activity.clock()
        self.estimate: float | None = None
        self._first: tuple[float, float] | None = None  # the time and fraction of its first news

    def batches(self, profiles: int) -> Iterator[Batch]:
        for batch in super().batches(profiles):
            if self._first is None and activity.clock() > self.started + _SILENT_SECONDS:
                raise _SeenEnoughError
            yield batch

    def progress(self, fraction: float) -> None:
        super().progress(fraction)
        now = activity.clock()
        since, then = self._first = self._first or (now, fraction)
        if now > since + _TRIAL_SECONDS and fraction > then:
            self.estimate = now - self.started + (1 - fraction) * (now - since) / (fraction - then)
            raise _SeenEnoughError

"""A rule's result on a batch, kept with the means to run the rule again on changed profiles."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from avr_bench.calling.electing import Elected, Fitted, elect_batch, require_same_committees
from avr_bench.calling.lots import has_drawn
from avr_bench.elections.batch import Batch
from avr_bench.errors import PluginError
from avr_bench.kernels.arrays import Committees, Ints
from avr_bench.plugins.entries import Entry
from avr_bench.plugins.plugin_kinds import Rule
from avr_bench.support import activity


@dataclass(frozen=True)
class FirstRun:
    """A rule with what it elected on a batch, and the means to run it again."""

    rule: Entry[Rule]
    batch: Batch
    elected: Elected
    fitted: Fitted | None = None

    @property
    def is_by_lot(self) -> bool:
        """Whether the rule draws lots of its own. Under `ties: random` the harness draws them."""
        return "rng" in self.rule.plugin.arguments or has_drawn(self.rule.plugin)

    @property
    def repeats(self) -> bool:
        """Whether a second run says anything about the first."""
        return not (self.rule.plugin.bound or self.is_by_lot)

    @property
    def committee(self) -> tuple[int, ...]:
        """The committee on the batch's first profile."""
        return tuple(self.elected.committees[0].tolist())

    def of_profile(self, p: int) -> "FirstRun":
        """Return the run on one of the batch's profiles."""
        labels = None if self.elected.labels is None else self.elected.labels[[p]]
        elected = Elected(self.elected.committees[[p]], labels=labels)
        batch = self.batch.holding(self.batch.ballots.take([p]))
        return replace(self, batch=batch, elected=elected)

    def again(self, changed: Batch, origins: Ints, originals: Any) -> Committees | None:
        """The committees on changed profiles, or None if the rule cannot serve their size."""
        if (changed.m, changed.k) != (self.batch.m, self.batch.k) and (
            self.fitted or self.rule.refusal(changed.m, changed.k)
        ):
            return None
        labels = None if self.elected.labels is None else self.elected.labels[origins]
        if labels is not None and originals is not None:  # the same order, with clones together
            labels = labels.argsort(axis=1)[:, originals].argsort(axis=1, kind="stable")
        try:
            elected = elect_batch(self.rule, changed, fixed_lots, self.fitted, labels)
            require_same_committees(self.rule, changed, fixed_lots, self.fitted, elected, labels)
        except PluginError as error:
            raise _on_changed(error, origins) from error.__cause__
        return None if elected.drew_lots else elected.committees


def fixed_lots() -> np.random.Generator:
    """Return the generator for a run whose lots do not matter, or should always be the same."""
    return np.random.default_rng(0)


def _on_changed(error: PluginError, origins: Ints) -> PluginError:
    detail = f"{error.detail}\nThis was on a changed profile, made for an inter-profile axiom."
    index = activity.first_profile() + int(origins[0]) if origins[0] == origins[-1] else None
    changed = PluginError(error.kind, error.label, detail, index)
    changed.asked = error.asked
    return changed

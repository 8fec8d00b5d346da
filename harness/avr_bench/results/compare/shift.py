"""How far a rule's mean moved between two runs, in a form that rates and measures share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from avr_bench.metrics.core.standing import Metric


@dataclass(frozen=True)
class Moves:
    """On how many of a cell's paired profiles a rule got worse or better, by one judge.

    The judge is an axiom or a measure.
    """

    worse: int = 0
    better: int = 0
    first_worse: int | None = None  # the number of the first profile on which it got worse


class Shift(Protocol):
    """How one rule's mean moved between the runs, with the evidence of its paired profiles."""

    @property
    def base(self) -> float:
        """The mean in the baseline."""

    @property
    def new(self) -> float:
        """The mean in the new run."""

    @property
    def paired(self) -> int:
        """How many profiles have a partner in the other run."""

    @property
    def differing(self) -> int:
        """How many pairs of profiles differ."""

    @property
    def error(self) -> float:
        """The standard error of the change."""

    @property
    def margin(self) -> float:
        """A worsening so large that a run which cannot rule it out is too small to judge."""

    def p_value(self, worse: bool) -> float:
        """The chance of so large a loss, or gain, if nothing but luck had changed."""

    def allowance(self, tolerance: float) -> float:
        """The change that a tolerance allows."""


@dataclass(frozen=True)
class Evidence:
    """One rule by one metric. It has no shift if nothing judged the rule in both runs."""

    rule: str
    metric: Metric
    shift: Shift | None
    parts: Mapping[tuple[str, str], Shift] = field(default_factory=dict)  # by axiom, distribution
    axioms: Sequence[str] = ()  # of which the metric is the mean rate

"""What `compare` finds."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import chain

from avr_bench.errors import InputError
from avr_bench.metrics.core.standing import AVR, Metric

TOO_FEW = "too few profiles"


class IncomparableError(InputError):
    """Two runs measure different things. Each of the `reasons` names one difference."""

    def __init__(self, reasons: list[str], advice: str = "") -> None:
        super().__init__(reasons, advice)
        self.reasons, self.advice = reasons, advice

    def __str__(self) -> str:
        return "\n  ".join(["these results are incomparable:", *self.reasons]) + self.advice


@dataclass(frozen=True)
class Regression:
    """On how many paired profiles a rule does worse by one axiom or measure, and the first."""

    label: str
    worse: int
    better: int
    profiles: int
    example: str


@dataclass
class Change:
    """How one rule did by one metric in both runs, over the cells and axioms that they share."""

    board: str
    rule: str
    base: float | None = None
    new: float | None = None
    rank: int | None = None
    p_value: float | None = None  # that it is worse; 0 where chance plays no part
    status: str = "same"  # or better, worse, TOO_FEW, new, vanished, not compared, not applicable
    newly_violated: list[str] = field(default_factory=list)
    lost_sizes: str = ""  # where it has vanished, if it still serves other cells
    metric: Metric = AVR
    lost_axioms: list[str] = field(default_factory=list)  # no longer applicable to the rule
    regressions: list[Regression] = field(default_factory=list)  # if it fails

    @property
    def problems(self) -> list[str]:
        """The reasons why this rule fails the gate."""
        problems = [f"violates {axiom}, which it never did before" for axiom in self.newly_violated]
        if self.lost_axioms:
            problems.append(f"can no longer be judged by {', '.join(self.lost_axioms)}")
        if self.status == TOO_FEW and self.base is not None and self.new is not None:
            base, new = map(self.metric.text, (self.base, self.new))
            problems.append(
                f"{self.metric.label} went from {base} to {new} on too few profiles to rule out "
                "that it is much worse: give both runs more"
            )
        if self.status == "worse" and self.base is not None and self.new is not None:
            how = f"(p = {self.p_value:.2g})" if self.p_value else "beyond doubt"
            moved = "rose" if self.new > self.base else "fell"
            base, new = map(self.metric.text, (self.base, self.new))
            problems.insert(0, f"{self.metric.label} {moved} from {base} to {new} {how}")
        if self.status == "vanished":
            return [f"has vanished at {self.lost_sizes}" if self.lost_sizes else "has vanished"]
        return problems


@dataclass(frozen=True)
class Detail:
    """A significant change in a rule's rate on one axiom, or in a metric under one distribution."""

    board: str
    rule: str
    by: str  # axiom or distribution
    label: str
    base: float
    new: float
    p_value: float
    metric: Metric = AVR


@dataclass
class Comparison:
    """The verdict on a new run against a baseline."""

    vanished_cells: list[str]
    notes: list[str]
    details: list[Detail] = field(default_factory=list)
    failed_plugins: list[str] = field(default_factory=list)
    too_small: list[str] = field(default_factory=list)  # boards with too few profiles for some rule
    by_kind: dict[str, list[Change]] = field(
        default_factory=lambda: {"axioms": [], "measures": [], "inter_profile": []}
    )

    @property
    def changes(self) -> list[Change]:
        """Each rule's change in the AVR, with the rules that are new or have vanished."""
        return self.by_kind["axioms"]

    @property
    def inter_profile(self) -> list[Change]:
        """Each rule's change in the IVR."""
        return self.by_kind["inter_profile"]

    @property
    def measures(self) -> list[Change]:
        """Each rule's change in each measure."""
        return self.by_kind["measures"]

    @property
    def all_changes(self) -> list[Change]:
        """Each rule's change by every metric."""
        return list(chain(*self.by_kind.values()))

    def of_rules(self, is_kept: Callable[[str], bool]) -> "Comparison":
        """Return the comparison with only the changes of the rules whose labels are kept."""
        by_kind = {
            kind: [change for change in changes if is_kept(change.rule)]
            for kind, changes in self.by_kind.items()
        }
        return replace(self, by_kind=by_kind)

    @property
    def problems(self) -> list[str]:
        """The reasons why the gate fails."""
        of_rules = [f"{c.rule} {problem}" for c in self.all_changes for problem in c.problems]
        return list(dict.fromkeys(of_rules)) + self.problems_of_run

    @property
    def problems_of_run(self) -> list[str]:
        """Those of the problems that are no one rule's."""
        return [f"the cell {cell} has vanished" for cell in self.vanished_cells] + [
            f"the new run is partial, since {plugin} failed" for plugin in self.failed_plugins
        ]

    @property
    def passed(self) -> bool:
        """Whether there is no problem."""
        return not self.problems

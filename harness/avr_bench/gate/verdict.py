"""What the gate found, and whether that is a pass."""

from dataclasses import dataclass, field
from pathlib import Path

from avr_bench.gate.accepted import Accepted
from avr_bench.results.compare.verdicts import Comparison
from avr_bench.results.finished_run import Results


@dataclass(frozen=True)
class Verdict:
    """The gate's findings. Whether they pass follows from them alone, in `passed`."""

    new: Results
    suite: Path
    commit: str | None = None  # the one compared with; None if there is no earlier commit
    earlier_suite: str | None = None  # its path in that commit; None if that has no suite
    accepted: Accepted = field(default_factory=Accepted)
    exam_changes: list[str] = field(default_factory=list)
    accountable_rules: list[str] = field(default_factory=list)  # each must be compared or named
    comparison: Comparison | None = None  # of both sides' rules on one exam
    obstacles: list[str] = field(default_factory=list)  # why some rules could not be compared

    @property
    def short_commit(self) -> str:
        """The earlier commit, as messages name it."""
        return str(self.commit)[:7]

    @property
    def new_run_failed(self) -> bool:
        """Whether a plugin of the change failed, or a rule's claim was refuted."""
        return self.new.partial or bool(self.new.manifest["refuted"])

    @property
    def exam_is_accepted(self) -> bool:
        """Whether the exam is unchanged, or the change adds a `suite:` line."""
        return not self.exam_changes or self.accepted.exam is not None

    @property
    def compared(self) -> list[str]:
        """The labels of the accountable rules that have a mean by some metric on both sides."""
        changes = self.comparison.all_changes if self.comparison else []
        measured = {c.rule for c in changes if c.base is not None and c.new is not None}
        return [rule for rule in self.accountable_rules if rule in measured]

    @property
    def not_compared(self) -> list[str]:
        """The labels of the accountable rules that lack a mean on either side."""
        compared = set(self.compared)
        return [rule for rule in self.accountable_rules if rule not in compared]

    @property
    def unaccepted(self) -> Comparison | None:
        """The comparison without the rules that the change names."""
        if self.comparison is None:
            return None
        return self.comparison.of_rules(lambda rule: rule not in self.accepted.rules)

    @property
    def unaccounted(self) -> list[str]:
        """The labels of the accountable rules that were neither compared nor named."""
        return [rule for rule in self.not_compared if rule not in self.accepted.rules]

    @property
    def passed(self) -> bool:
        """Whether the change may be merged."""
        if self.new_run_failed or not self.exam_is_accepted or self.unaccounted:
            return False
        return self.unaccepted is None or self.unaccepted.passed

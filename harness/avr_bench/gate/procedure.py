"""The steps of the gate: which runs it makes, and which of them it compares.

Each side first runs its own suite. Without a `suite:` line, both must have set the same exam, and
those two runs are compared. With that line, the earlier rules sit the new exam instead.
"""

import shutil
from dataclasses import replace
from pathlib import Path

from avr_bench import limits
from avr_bench.errors import InputError, unknown
from avr_bench.gate.accepted import SUITE, Accepted, read_accepted
from avr_bench.gate.both_sides import BothSides, both_sides
from avr_bench.gate.side_runs import SideRun
from avr_bench.gate.suite_files import has_suite_beside
from avr_bench.gate.verdict import Verdict
from avr_bench.plugins.plugin_source import OWN_PACKAGE
from avr_bench.results.compare.gate import check_tolerance, compare
from avr_bench.results.compare.verdicts import Change, Comparison, IncomparableError
from avr_bench.results.exam.changes import exam_changes
from avr_bench.results.finished_run import Results
from avr_bench.running.progress import Progress
from avr_bench.running.runner import job_count


def run_gate(
    suite: Path,
    reference: str,
    out: Path,
    progress: Progress,
    tolerance: float = limits.TOLERANCE,
    jobs: int | None = None,
) -> Verdict:
    """Judge the working tree against the branch or commit that `reference` names.

    The change's results go to `out / "new"`, and those of the earlier rules to `out / "base"`.
    Raises InputError if the change's own suite cannot be run, or an accepted line cannot be read.
    """
    check_tolerance(tolerance)
    job_count(jobs)
    with both_sides(suite, reference, jobs) as sides:
        run = sides.run(sides.new, sides.new, out / "new")
        if run.results is None:
            raise InputError(run.error)
        verdict = Verdict(run.results, suite, sides.commit, sides.earlier_suite)
        if verdict.new_run_failed or sides.earlier_suite is None:
            return verdict
        return _Judging(sides, run.results, out / "base", progress, tolerance).completed(verdict)


class _Judging:
    """The steps after the change's own run."""

    def __init__(
        self, sides: BothSides, new: Results, out: Path, progress: Progress, tolerance: float
    ) -> None:
        self.sides, self.new, self.out = sides, new, out
        self.progress, self.tolerance = progress, tolerance
        self.commit = str(sides.commit)[:7]

    def completed(self, verdict: Verdict) -> Verdict:
        """Return the verdict with all that the earlier commit shows."""
        sides, lines = self.sides, self.sides.added_lines()
        self.progress.say(f"Running {sides.earlier_suite} as it was at {self.commit}.")
        base = own_run = sides.run(sides.base, sides.base, self.out)
        changes = self._declared_changes(own_run)
        labels = [*own_run.rules, *self.new.entries("rules")]
        if read_accepted(lines, labels).exam is not None:
            self.progress.say(f"Running the rules of {self.commit} on the new suite.")
            base = sides.run(sides.new, sides.base, self.out)
        elif not changes:
            changes = self._edited_judges(own_run)
        accepted = read_accepted(lines, {*labels, *base.rules})
        self._refuse_strangers(accepted, labels)
        verdict = replace(verdict, accepted=accepted, exam_changes=changes)
        if not verdict.exam_is_accepted:
            return verdict
        rules = self._earlier_rules(own_run, base)
        verdict = replace(verdict, earlier_rules=rules, obstacles=self._obstacles(base))
        if base.results is None or not base.results.cells:
            return verdict
        try:
            return replace(verdict, comparison=self._compared(base.results))
        except IncomparableError as error:
            return replace(
                verdict, exam_changes=[*changes, *error.reasons], obstacles=error.reasons
            )

    def _declared_changes(self, base: SideRun) -> list[str]:
        """Return how the exam has changed, as far as the two runs' manifests show."""
        changes = []
        if self.sides.earlier_suite != self.sides.suite:
            changes.append(f"{self.sides.suite} is new, and follows {self.sides.earlier_suite}")
        if base.results is None:
            return [*changes, f"the suite could not be run at {self.commit}: {base.error}"]
        return changes + exam_changes(base.results, self.new)

    def _edited_judges(self, base: SideRun) -> list[str]:
        """Return a sentence on each of the user's axioms and measures that has been edited.

        An edit may spare just the committees that a changed rule now elects, which the earlier run
        never met. So the new rules also sit the earlier exam, and must get the same verdicts there.
        """
        assert base.results is not None
        judges = [*base.results.suite.axioms, *base.results.suite.measures]
        if all(judge.package == OWN_PACKAGE for judge in judges):
            return []
        self.progress.say(f"Checking that the axioms and measures still judge as at {self.commit}.")
        # A copy of the earlier run lets this one reuse the work of the unchanged built-in rules.
        folder = shutil.copytree(base.results.folder, self.sides.scratch / "results")
        run = self.sides.run(self.sides.base, self.sides.new, folder)
        if run.results is None or run.results.partial:
            obstacles = "; ".join(self._obstacles(run))
            return [
                f"the axioms and measures of {self.commit} cannot judge the new rules: {obstacles}"
            ]
        try:
            comparison = compare(run.results, self.new)
        except IncomparableError as error:
            return error.reasons
        return [
            f"the inter-profile axioms judge {change.rule} otherwise than before"
            for change in comparison.inter_profile
            if change.base != change.new or change.lost_axioms
        ]

    def _earlier_rules(self, own_run: SideRun, base: SideRun) -> list[str]:
        """Return the labels of the rules that must each be compared or named."""
        # If the earlier suite does not even load, the labels of today are all that is known.
        rules = own_run.rules or base.rules or list(self.new.entries("rules"))
        if own_run.results and not own_run.results.partial:
            # A rule that nothing judged, such as one for rankings among approval ballots, has no
            # standing to lose.
            rules = [rule for rule in rules if _is_judged(rule, own_run.results)] or rules
        return [rule for rule in rules if self._is_at_stake(rule)]

    def _is_at_stake(self, rule: str) -> bool:
        """A suite that is added beside the earlier one need not have all its rules."""
        sides = self.sides
        is_added = sides.earlier_suite != sides.suite and sides.earlier_suite in sides.working.files
        return not is_added or rule in self.new.entries("rules")

    def _compared(self, base: Results) -> Comparison:
        """Compare two runs of one exam, in which every problem is some rule's."""
        comparison = compare(base, self.new, self.tolerance)
        # The exam is the same, so a cell has vanished only if no rule serves it any more.
        for board in base.boards:
            lost = [str(r.cell) for r in board.cells if str(r.cell) in comparison.vanished_cells]
            if lost:
                comparison.changes.extend(
                    Change(board.name, rule, status="vanished", lost_sizes="; ".join(lost))
                    for rule in board.rules
                )
        by_kind = {
            kind: [change for change in changes if self._is_at_stake(change.rule)]
            for kind, changes in comparison.by_kind.items()
        }
        return replace(comparison, vanished_cells=[], by_kind=by_kind)

    def _obstacles(self, run: SideRun) -> list[str]:
        """Return why a run lacks some rules, or all."""
        if run.results is None:
            return [run.error]
        return [
            self.sides.without_scratch(f"the {f['kind']} {f['label']} failed: {f['detail']}")
            for f in run.results.manifest["failures"]
        ]

    def _refuse_strangers(self, accepted: Accepted, labels: list[str]) -> None:
        """A label of no rule is a slip, unless it may be meant for another suite in the folder."""
        if accepted.strangers and not has_suite_beside(self.sides.suite, self.sides.working):
            label, place = next(iter(accepted.strangers.items()))
            raise InputError(f"{place}: {unknown('rule', label, {SUITE, *labels})}")


def _is_judged(rule: str, run: Results) -> bool:
    return any(
        bool(cell.axioms or cell.measures) or any(cell.judges(rule, a) for a in cell.inter_profile)
        for cell in run.cells
        if rule in cell.rules
    )

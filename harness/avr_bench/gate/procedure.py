"""The steps of the gate: which runs it makes, and which of them it compares.

Each side first runs its own suite. What follows depends on whether the change adds a `suite:` line.

- Without one, the two runs must have set the same exam, and are compared. If the user has axioms
  or measures, a third run checks those: the new rules sit the earlier exam.
- With one, the earlier rules sit the new exam, and that run is compared with the change's.
"""

import shutil
from dataclasses import replace
from pathlib import Path

from avr_bench import limits
from avr_bench.errors import InputError, unknown
from avr_bench.gate.accepted import SUITE, Accepted, read_accepted
from avr_bench.gate.both_sides import BothSides, both_sides
from avr_bench.gate.earlier_rules import is_at_stake, rules_to_account_for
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
    job_count(jobs)  # which refuses a wrong number before any work is done
    with both_sides(suite, reference, jobs) as sides:
        new_run = sides.run(exam=sides.new, rules=sides.new, out=out / "new")
        if new_run.results is None:
            raise InputError(new_run.error)
        new = new_run.results
        verdict = Verdict(new, suite, sides.commit, sides.earlier_suite)
        if verdict.new_run_failed or sides.earlier_suite is None:
            return verdict

        sides.lend_unversioned(new_run.used_files)
        progress.say(f"Running {sides.earlier_suite} as it was at {sides.short_commit}.")
        on_earlier_exam = sides.run(exam=sides.base, rules=sides.base, out=out / "base")
        changes = _declared_changes(sides, on_earlier_exam, new)
        lines, labels = sides.added_lines(), {*on_earlier_exam.rules, *new.entries("rules")}

        baseline = on_earlier_exam
        if read_accepted(lines, labels).exam is not None:
            progress.say(f"Running the rules of {sides.short_commit} on the new suite.")
            baseline = sides.run(exam=sides.new, rules=sides.base, out=out / "base")
            labels.update(baseline.rules)  # which may be known only now
        elif on_earlier_exam.results and not changes:
            changes = _edited_judges(sides, on_earlier_exam.results, new, progress)

        accepted = read_accepted(lines, labels)
        _refuse_strangers(sides, accepted, labels)
        verdict = replace(verdict, accepted=accepted, exam_changes=changes)
        if not verdict.exam_is_accepted:
            return verdict
        rules = rules_to_account_for(sides, on_earlier_exam, baseline, new)
        verdict = replace(verdict, accountable_rules=rules)
        return _with_comparison(verdict, sides, baseline, tolerance)


def _declared_changes(sides: BothSides, earlier: SideRun, new: Results) -> list[str]:
    """Return how the exam has changed, as far as the two runs' manifests show."""
    changes = []
    if sides.earlier_suite != sides.suite:
        changes.append(f"{sides.suite} is new, and follows {sides.earlier_suite}")
    if earlier.results is None:
        return [*changes, f"the suite could not be run at {sides.short_commit}: {earlier.error}"]
    return changes + exam_changes(earlier.results, new)


def _edited_judges(
    sides: BothSides, earlier: Results, new: Results, progress: Progress
) -> list[str]:
    """Return a sentence on each of the user's axioms and measures that has been edited.

    An edit may spare just the committees that a changed rule now elects, which the earlier run
    never met. So the new rules also sit the earlier exam, and must get the same verdicts there.
    """
    judges = [*earlier.suite.axioms, *earlier.suite.measures]
    if all(judge.package == OWN_PACKAGE for judge in judges):
        return []
    progress.say(f"Checking that the axioms and measures still judge as at {sides.short_commit}.")
    # A copy of the earlier run lets this one reuse the work of the unchanged built-in rules.
    folder = shutil.copytree(earlier.folder, sides.scratch / "results")
    run = sides.run(exam=sides.base, rules=sides.new, out=folder)
    if run.results is None or run.results.partial:
        reasons = "; ".join(_obstacles(sides, run))
        return [f"the earlier axioms and measures cannot judge the new rules: {reasons}"]
    try:
        comparison = compare(run.results, new)
    except IncomparableError as error:
        return error.reasons
    return [
        f"the inter-profile axioms judge {change.rule} otherwise than before"
        for change in comparison.inter_profile
        if change.base != change.new or change.lost_axioms
    ]


def _with_comparison(
    verdict: Verdict, sides: BothSides, baseline: SideRun, tolerance: float
) -> Verdict:
    """Return the verdict with the comparison of the two sides' rules, or with why there is none."""
    verdict = replace(verdict, obstacles=_obstacles(sides, baseline))
    if baseline.results is None or not baseline.results.cells:
        return verdict
    try:
        comparison = compare(baseline.results, verdict.new, tolerance)
    except IncomparableError as error:
        changes = [*verdict.exam_changes, *error.reasons]
        return replace(verdict, exam_changes=changes, obstacles=error.reasons)
    _blame_rules_for_vanished_cells(comparison, baseline.results)
    at_stake = comparison.of_rules(lambda rule: is_at_stake(rule, sides, verdict.new))
    return replace(verdict, comparison=at_stake)


def _blame_rules_for_vanished_cells(comparison: Comparison, baseline: Results) -> None:
    """Both runs have one exam, so a cell has vanished only if no rule serves it any more."""
    for board in baseline.boards:
        cells = [str(result.cell) for result in board.cells]
        if lost := "; ".join(cell for cell in cells if cell in comparison.vanished_cells):
            for rule in board.rules:
                comparison.changes.append(
                    Change(board.name, rule, status="vanished", lost_sizes=lost)
                )
    comparison.vanished_cells.clear()


def _obstacles(sides: BothSides, run: SideRun) -> list[str]:
    """Return why a run lacks some of its rules, or all of them."""
    if run.results is None:
        return [run.error]
    return [
        sides.without_scratch(
            f"the {failure['kind']} {failure['label']} failed: {failure['detail']}"
        )
        for failure in run.results.manifest["failures"]
    ]


def _refuse_strangers(sides: BothSides, accepted: Accepted, labels: set[str]) -> None:
    """A label of no rule is a slip, unless it may be meant for another suite in the folder."""
    if accepted.strangers and not has_suite_beside(sides.suite, sides.working):
        label, place = next(iter(accepted.strangers.items()))
        raise InputError(f"{place}: {unknown('rule', label, {SUITE, *labels})}")

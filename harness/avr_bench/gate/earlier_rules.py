"""Decide which rules the gate must account for, by comparing them or by a line that names them."""

from avr_bench.gate.both_sides import BothSides
from avr_bench.gate.side_runs import SideRun
from avr_bench.gate.suite_files import suites_in
from avr_bench.plugins.entry_records import EntryRecord
from avr_bench.plugins.plugin_source import OWN_PACKAGE
from avr_bench.results.finished_run import Results


def rules_to_account_for(
    sides: BothSides, on_earlier_exam: SideRun, baseline: SideRun, new: Results
) -> list[str]:
    """Return the labels of the rules that the change could have made worse.

    Both runs are of the earlier rules: one on their own exam, and one on the exam that counts.
    """
    listed = on_earlier_exam.rules or baseline.rules
    if not listed:  # the earlier suite does not even load, so today's labels are all that is known
        return list(new.entries("rules"))
    rules = [rule for rule in _judged(listed, on_earlier_exam) if is_at_stake(rule, sides, new)]
    if _may_draw_on_other_suites(sides):
        # A rule that seems new may then be an earlier one, from another file or under a new label.
        rules += [
            rule.label
            for rule in new.suite.rules
            if rule.label not in listed and not _is_plain_built_in(rule)
        ]
    return rules


def is_at_stake(rule: str, sides: BothSides, new: Results) -> bool:
    """Return False for a rule that a suite lacks, if that suite is added beside the earlier one."""
    return not _is_added(sides) or rule in new.entries("rules")


def _judged(rules: list[str], run: SideRun) -> list[str]:
    """Leave out the rules that nothing judged, such as one for rankings among approval ballots.

    They have no standing to lose. But if that holds of every rule, the gate would compare nothing.
    """
    if run.results is None or run.results.partial:
        return rules
    judged = {
        rule
        for cell in run.results.cells
        for rule in cell.rules
        if cell.axioms or cell.measures or any(cell.judges(rule, a) for a in cell.inter_profile)
    }
    return [rule for rule in rules if rule in judged] or rules


def _is_added(sides: BothSides) -> bool:
    return sides.earlier_suite != sides.suite and sides.earlier_suite in sides.working.files


def _may_draw_on_other_suites(sides: BothSides) -> bool:
    """Return whether the suite is a new file, and more than the only earlier suite renamed."""
    if sides.earlier_suite == sides.suite:
        return False
    return _is_added(sides) or any(name != sides.earlier_suite for name in suites_in(sides.earlier))


def _is_plain_built_in(rule: EntryRecord) -> bool:
    """Return whether it is a built-in rule under its own name, which no change can make worse."""
    at_defaults = set(rule.parameters) == set(rule.defaulted)
    return rule.package == OWN_PACKAGE and rule.label == rule.use and at_defaults

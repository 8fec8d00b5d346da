"""A comparison as tables, as JSON and as JUnit XML."""

import shlex
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from avr_bench.display.table import Block, Command, Table, heading, number
from avr_bench.metrics.core.standing import AVR, Metric
from avr_bench.results.compare.verdicts import Change, Comparison, Detail
from avr_bench.support.wording import counted, printable

_MOST_PROBLEMS = 30
_HEADINGS = ("base", "new", "change", "p worse", "verdict")
_SUITE_NAME = "avr-bench compare"


def blocks_of(comparison: Comparison) -> Iterator[Block]:
    """The comparison's tables and notes, without its verdict."""
    for board in dict.fromkeys(change.board for change in comparison.changes):
        own = [change for change in comparison.changes if change.board == board]
        measured = [change for change in comparison.measures if change.board == board]
        inter = [change for change in comparison.inter_profile if change.board == board]
        if (measured or inter) and all(change.base is None for change in own):  # it has no axioms
            own = [change for change in own if change.status != "not compared"]
        for title, changes in ((board, own), (f"{board}: inter-profile axioms (IVR)", inter)):
            if rows := [[str(c.rank or ""), c.rule, *_row(c)] for c in changes]:
                yield Table(title, ["#", "rule", *_HEADINGS], rows, 2)
        if measured:
            yield _of_measures(board, measured)
        for by in ("axiom", "distribution"):
            if details := [d for d in comparison.details if (d.board, d.by) == (board, by)]:
                yield _significant(by, details)
    yield " ".join(comparison.notes)


def verdict_blocks(comparison: Comparison, new: Path) -> Iterator[Block]:
    """Whether it passed and, if not, each problem with a count, an example and a command."""
    if not (problems := comparison.problems):
        yield "Passed: no rule got worse."
        return
    yield listing(f"Failed: {counted(len(problems), 'problem')}", "problem", problems)
    changes = comparison.all_changes
    found = [(change, own) for change in changes for own in change.regressions if own.worse]
    for change, own in found[:_MOST_PROBLEMS]:
        yield (
            f"By {own.label}, {change.rule} is worse on {own.worse:,} of "
            f"{counted(own.profiles, 'profile')}, and better on {own.better:,}. One of the former "
            f"is {own.example}. To see why:"
        )
        words = ["avr-bench", "explain", change.rule, own.label, "--from", str(new)]
        yield Command(shlex.join(words))


def listing(title: str, heading: str, items: list[str]) -> Table:
    """Return a table of one column with the first items, and a note on how many more there are."""
    more = len(items) - _MOST_PROBLEMS
    notes = [f"And {more:,} more."] if more > 0 else []
    return Table(title, [heading], [[item] for item in items[:_MOST_PROBLEMS]], notes=notes)


def _of_measures(board: str, changes: list[Change]) -> Block:
    moved = [change for change in changes if change.base != change.new]
    if not moved:
        return f"{board}: no rule's mean of any measure has changed."
    rows = [[change.rule, heading(change.metric), *_row(change)] for change in moved]
    notes = ["↑: higher is better. ↓: lower is better. Unchanged means are not listed."]
    return Table(f"{board}: measures", ["rule", "measure", *_HEADINGS], rows, 2, notes=notes)


def _significant(by: str, details: list[Detail]) -> Table:
    largest = sorted(details, key=lambda d: -abs(d.new - d.base) / d.metric.size)[:_MOST_PROBLEMS]
    rows = [
        [
            d.rule,
            d.label if d.metric == AVR or by == "axiom" else f"{d.label}: {heading(d.metric)}",
            *_means(d.base, d.new, d.metric),
            f"{d.p_value:.2g}",
        ]
        for d in details
        if d in largest
    ]
    more = [f"--json lists all {len(details):,}."] if len(details) > len(rows) else []
    headings = ["rule", by, "base", "new", "change", "p"]
    return Table(f"Significant changes by {by}", headings, rows, 2, notes=more)


def _means(base: float | None, new: float | None, metric: Metric) -> list[str]:
    """Both means, and the change from the one to the other."""
    rise = ""
    if base is not None and new is not None:
        rise = ("+" if new > base else "") + number(new - base, metric)
    return [*("" if mean is None else number(mean, metric) for mean in (base, new)), rise]


def _row(change: Change) -> list[str]:
    return [
        *_means(change.base, change.new, change.metric),
        "" if change.p_value is None or change.base == change.new else f"{change.p_value:.2g}",
        _verdict(change) + ("!" if change.problems else ""),
    ]


def _verdict(change: Change) -> str:
    if change.status != "worse" and change.newly_violated:
        return "new violation"
    return "not applicable" if change.lost_axioms and change.status != "worse" else change.status


def as_json(comparison: Comparison) -> dict[str, Any]:
    """The comparison as `compare` prints it in JSON."""
    fields = asdict(comparison)
    changes = fields.pop("by_kind")
    verdict = {"passed": comparison.passed, "problems": comparison.problems}
    others = {kind: changes[kind] for kind in ("measures", "inter_profile")}
    return {**verdict, "changes": changes["axioms"], **fields, **others}


def junit(cases: list[tuple[str, str, list[str]]], tag: str = "failure") -> bytes:
    """JUnit XML for cases that are each (group, name, problems)."""
    failed = str(sum(bool(problems) for _, _, problems in cases))
    root = ElementTree.Element("testsuites")
    totals = {"tests": str(len(cases)), "failures": "0", "errors": "0", f"{tag}s": failed}
    suite = ElementTree.SubElement(root, "testsuite", totals, name=_SUITE_NAME)
    for group, name, problems in cases:
        case = ElementTree.SubElement(
            suite, "testcase", classname=printable(group), name=printable(name)
        )
        if problems:
            ElementTree.SubElement(case, tag, message=printable(problems[0])).text = printable(
                "\n".join(problems)
            )
    ElementTree.indent(root)
    data: bytes = ElementTree.tostring(root, "utf-8", xml_declaration=True)
    return data


def is_junit(path: Path) -> bool:
    """Whether the file is what `junit` writes, and nothing else."""
    try:
        suites = [suite.get("name") for suite in ElementTree.parse(path).getroot()]
    except (OSError, ElementTree.ParseError):
        return False
    return suites == [_SUITE_NAME] and b"<!--" not in path.read_bytes()


def junit_cases(comparison: Comparison) -> list[tuple[str, str, list[str]]]:
    """A test case for each rule by each metric, and one for the run as a whole."""
    return [
        *((c.board, c.rule, c.problems) for c in comparison.changes),
        *(
            (c.board, f"{c.rule}: {c.metric.label}", c.problems)
            for c in (*comparison.inter_profile, *comparison.measures)
        ),
        ("Cells", "all present", comparison.problems_of_run),
    ]

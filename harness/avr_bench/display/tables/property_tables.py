"""The table of properties, with its open cells and an appendix of its examples."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from avr_bench.calling.tie_checks import Clarity
from avr_bench.counterexamples.ballot_forms import BallotForm
from avr_bench.display.table import Block, Table
from avr_bench.display.tables.counterexample_tables import example_blocks, runs_text
from avr_bench.plugins.entries import Entry
from avr_bench.suites.loading import Suite
from avr_bench.support.wording import counted
from avr_bench.tabulating.findings import Property

_Key = tuple[str, str]  # of an example: the rule, and the axiom that it was found for
_MEANINGS = {
    "proven": "✓: the rule claims it as proven, for those ballots and a fixed tie order.",
    "refuted": (
        "no: refuted by the example with that number, under every tie order that was tried."
    ),
    "refuted-by-tie": "tie: refuted, but only by examples that depend on a tie.",
    "open": "?: open, since no violation was found. That is no proof.",
    "n/a": "n/a: the axiom cannot judge the rule on these ballots.",
    "failed": "failed: a plugin raised an error or hung.",
    "interrupted": "stopped: the search was interrupted.",
}
_BY_LOT = "under the example's own draw of lots"
_BY_OTHER_CHANGES = "by changes to the profile that differ from one tie order to another"
_BY_BALLOT_ORDER = "with the ballots in the example's order"
_FORMS = {
    BallotForm.APPROVAL: "A: on approval-only ballots.",
    BallotForm.COMPLETE: "C: on complete rankings without ties, where voters approve their top k.",
    BallotForm.SHORT: "S: on short rankings without ties, where voters approve their top k.",
}


def _titles(entries: Sequence[Entry[Any]]) -> dict[str, str]:
    return {entry.label: entry.title for entry in entries}


def conditions_of(cell: Property) -> list[str]:
    """Return what the cell's mark rests on, besides its ballots."""
    if cell.example is None:
        return list(cell.conditions)
    check = cell.example.tie_check
    if check.clarity == Clarity.OTHER_CHANGES:
        return [_BY_OTHER_CHANGES]
    if check.clarity == Clarity.NEEDS_BALLOT_ORDER:
        return [_BY_BALLOT_ORDER]
    if check.clarity == Clarity.UNCHECKED:
        return ["by an example that may depend on a tie"]
    if check.clarity == Clarity.BY_LOT:
        return [_BY_LOT]
    return []


def numbers_of(cells: Sequence[Property]) -> dict[_Key, int]:
    """The number of each example."""
    own = (cell for cell in cells if cell.example and cell.found_for == cell.axiom)
    return {(cell.rule, cell.axiom): number for number, cell in enumerate(own, 1)}


def grid(cells: Sequence[Property], suite: Suite, numbered: bool = True) -> Table:
    """A row for each axiom, and a column for each rule. A cell has its ballots and conditions."""
    numbers, rows = numbers_of(cells), defaultdict(list)
    footnotes = list(dict.fromkeys(note for cell in cells for note in conditions_of(cell)))
    for cell in cells:
        mark = _MEANINGS[cell.status].partition(":")[0]
        if cell.example and numbered:
            mark += f" ({numbers[cell.rule, cell.found_for]})"
        if cell.example and cell.claimed:
            mark += "!"
        if cell.ballots:
            mark += f" {_FORMS[cell.ballots].partition(':')[0]}"
        if conditions := conditions_of(cell):
            mark += f" [{','.join(str(1 + footnotes.index(note)) for note in conditions)}]"
        rows[cell.axiom].append(mark)
    notes = [_marks_note(cells, numbered), _ballots_note(cells)]
    if footnotes:
        notes.append(" ".join(f"[{n}] Shown only {note}." for n, note in enumerate(footnotes, 1)))
    rules, axioms = _titles(suite.rules), _titles(suite.axioms)
    headings = ["axiom", *dict.fromkeys(rules[cell.rule] for cell in cells)]
    body = [[axioms[axiom], *marks] for axiom, marks in rows.items()]
    return Table("Properties", headings, body, len(headings), notes=list(filter(None, notes)))


def _marks_note(cells: Sequence[Property], numbered: bool) -> str:
    statuses = {cell.status for cell in cells}
    note = " ".join(meaning for status, meaning in _MEANINGS.items() if status in statuses)
    if not numbered:
        note = note.replace("the example with that number", "an example")
    if any(cell.example and cell.claimed for cell in cells):
        note += " !: the rule claims it, wrongly."
    return note


def _ballots_note(cells: Sequence[Property]) -> str:
    forms = {cell.ballots for cell in cells}
    said = [meaning for form, meaning in _FORMS.items() if form in forms]
    if BallotForm.APPROVAL in forms and len(said) > 1:
        said.append("An approval rule is another rule on rankings than on approval-only ballots.")
    if any(cell.example for cell in cells):
        said.append("No example has a blank ballot, or fewer than k alternatives on its ballots.")
    return " ".join(said)


def problems(cells: Sequence[Property], suite: Suite) -> list[str]:
    """Return a paragraph on each way in which a plugin failed, and one on an interruption."""
    rules, axioms = _titles(suite.rules), _titles(suite.axioms)
    failures = defaultdict(list)
    for cell in cells:
        if cell.status == "failed":
            # One fault shows on many profiles. The first is enough to find it by.
            failures[cell.rule, cell.reason.partition("\n")[0]].append(cell)
    said = []
    for (rule, _), failed in failures.items():
        unsettled = ", ".join(axioms[cell.axiom] for cell in failed)
        said.append(f"{rules[rule]} was not settled under {unsettled}.\n{failed[0].reason}")
    if stopped := sum(cell.status == "interrupted" for cell in cells):
        said.append(f"Interrupted, with {stopped:,} of {counted(len(cells), 'cell')} not settled.")
    return said


def open_cells(cells: Sequence[Property], suite: Suite) -> Iterator[Table]:
    """What the search covered for each of them, if there are any."""
    rules, axioms = _titles(suite.rules), _titles(suite.axioms)
    rows = [
        [rules[cell.rule], axioms[cell.axiom], *_searched(cell)]
        for cell in cells
        if cell.status == "open"
    ]
    if rows:
        note = (
            "cleared: for each number of alternatives, the most voters with which every profile "
            "was tried. nearest: the worst value found of the measure that guides the search."
        )
        headings = ["rule", "axiom", "cleared (m: n)", "nearest", "profiles"]
        yield Table("Open cells", headings, rows, text_columns=4, notes=[note])


def _searched(cell: Property) -> tuple[str, str, str]:
    cleared = ", ".join(
        f"{m}: {n}" if len(ks) == m - 1 else f"{m} (k = {runs_text(ks)}): {n}"
        for m, ks, n in cell.cleared
    )
    nearest = f"{cell.nearest[0]} {cell.nearest[1]:.4g}" if cell.nearest else ""
    return cleared or "none", nearest, f"{cell.tried:,}"


def appendix(cells: Sequence[Property], suite: Suite) -> Iterator[Block]:
    """Each example once, with the further axioms that it refutes."""
    numbers = numbers_of(cells)
    rules = {rule.label: rule for rule in suite.rules}
    axioms = {axiom.label: axiom for axiom in suite.axioms}
    for cell in cells:
        if cell.example and (number := numbers.get((cell.rule, cell.axiom))):
            entries = rules[cell.rule], axioms[cell.axiom]
            table, said = example_blocks(cell.example, *entries, suite.settings.approval)
            shared = (c for c in cells if (c.rule, c.found_for) == (cell.rule, cell.axiom))
            if others := [axioms[other.axiom].title for other in shared if other is not cell]:
                said += f"\nIt also violates {', '.join(others)}."
            yield from (replace(table, title=f"({number}) {table.title}"), said)


def row_of(cell: Property, suite: Suite) -> dict[str, Any]:
    """The cell as a row of `ab.properties`."""
    note = cell.reason
    if cell.status == "open":
        cleared, nearest, _ = _searched(cell)
        note = (
            f"No violation in {counted(cell.tried, 'profile')}. Cleared in full (m: n): {cleared}."
        )
        note += f" Nearest: {nearest}." if nearest else ""
    elif cell.example:
        note = str(cell.example.tie_check)
    elif cell.conditions:
        note = f"It is claimed only {', and '.join(cell.conditions)}."
    return {
        "rule": cell.rule,
        "axiom": cell.axiom,
        "status": cell.status,
        "example": cell.example,
        "ballots": cell.ballots and str(cell.ballots),
        "conditions": conditions_of(cell),
        "note": note,
        "rule_title": _titles(suite.rules)[cell.rule],
        "axiom_title": _titles(suite.axioms)[cell.axiom],
    }


def as_json(
    cells: Sequence[Property], suite: Suite, files: Mapping[_Key, str]
) -> list[dict[str, Any]]:
    """The same rows as plain data, with the files that hold their examples."""
    numbers, rows = numbers_of(cells), []
    for cell in cells:
        rows.append(row := row_of(cell, suite) | {"claimed": cell.claimed})
        if example := cell.example:
            profile, key = example.profile, (cell.rule, cell.found_for)
            sets = (own.nonzero()[0].tolist() for own in profile.listed)
            ballots = profile.rankings if profile.ranked else sets
            row["example"] = {
                "number": numbers[key],
                "m": profile.m,
                "k": profile.seats,
                "n": profile.n,
                "alternatives": profile.names,
                "ballots": list(zip(profile.counts.tolist(), ballots, strict=True)),
                "committee": example.committee,
                "witness": example.witness and example.witness.sentence,
                "depends_on_tie": example.depends_on_tie,
                "orders_tried": example.orders_tried,
                "seed": example.seed,
                "file": files.get(key),
            }
    return rows

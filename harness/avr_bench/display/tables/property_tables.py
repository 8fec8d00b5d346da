"""Show the table of properties, which says which rules keep which axioms.

In this file a *cell* is a `PropertyCell`: what is known of one rule and one axiom. The rule may be
proven to keep the axiom, or a counterexample may refute that. If a search found no violation, the
cell is *open*. `avr-bench properties` prints three things from the cells:

- the grid, with a short mark in each cell, such as `no (3) C [1]`: refuted by example 3, on
  complete rankings, under the condition in footnote 1;
- a table of how far the search got in each open cell;
- an appendix of the numbered examples.

One example can refute several cells of a rule, since a violation of an axiom also violates every
stronger one. It is printed once, for the axiom whose search found it (`cell.found_for`).
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from avr_bench.calling.tie_checks import Clarity
from avr_bench.counterexamples.axiom_tester import Counterexample
from avr_bench.counterexamples.ballot_forms import BallotForm
from avr_bench.display.phrases import Anchor, Reference, listed, phrase
from avr_bench.display.table import Block, Table
from avr_bench.display.tables.counterexample_tables import (
    example_blocks,
    name_of,
    number_ranges_text,
)
from avr_bench.plugins.entries import Entry
from avr_bench.suites.loading import Suite
from avr_bench.support.wording import counted
from avr_bench.tabulating.property_cells import PropertyCell

_ExampleKey = tuple[str, str]  # the labels of the rule, and of the axiom that it was found for


class _Mark(NamedTuple):
    """A symbol in the grid, with its explanation."""

    symbol: str
    meaning: str

    def legend(self) -> str:
        """Return the symbol's sentence in the note below the grid."""
        return f"{self.symbol}: {self.meaning}"


_STATUS_MARKS = {
    "proven": _Mark("✓", "the rule claims it as proven, for those ballots and a fixed tie order."),
    "refuted": _Mark(
        "no", "refuted by the example with that number, under every tie order that was tried."
    ),
    "refuted-by-tie": _Mark("tie", "refuted, but only by examples that depend on a tie."),
    "open": _Mark("?", "open, since no violation was found. That is no proof."),
    "n/a": _Mark("n/a", "the axiom cannot judge the rule on these ballots."),
    "failed": _Mark("failed", "a plugin raised an error or hung."),
    "interrupted": _Mark("stopped", "the search was interrupted."),
}
_BALLOT_MARKS = {
    BallotForm.APPROVAL: _Mark("A", "on approval-only ballots."),
    BallotForm.COMPLETE: _Mark(
        "C", "on complete rankings without ties, where voters approve their top k."
    ),
    BallotForm.SHORT: _Mark(
        "S", "on short rankings without ties, where voters approve their top k."
    ),
}
# The footnote that an example needs, by what is known of the part that ties play in it. Each text
# follows the words "Shown only".
_EXAMPLE_CONDITIONS = {
    Clarity.OTHER_CHANGES: "by changes to the profile that differ from one tie order to another",
    Clarity.NEEDS_BALLOT_ORDER: "with the ballots in the example's order",
    Clarity.UNCHECKED: "by an example that may depend on a tie",
    Clarity.BY_LOT: "under the example's own draw of lots",
}


def number_examples(cells: Sequence[PropertyCell]) -> dict[_ExampleKey, int]:
    """Number the examples from 1, by the labels of the rule and axiom that each was found for."""
    origins = (cell for cell in cells if cell.example and cell.found_for == cell.axiom)
    return {(cell.rule, cell.axiom): position for position, cell in enumerate(origins, 1)}


def grid_table(cells: Sequence[PropertyCell], suite: Suite, numbered: bool = True) -> Table:
    """Return the table of marks, with a row for each axiom and a column for each rule.

    `cells` must hold every pair of a rule and an axiom, with the rules in the same order for each
    axiom. If `numbered` is set, a refuted cell gives the number of its example in the appendix.
    """
    example_numbers = number_examples(cells) if numbered else None
    footnotes = list(dict.fromkeys(text for cell in cells for text in _conditions(cell)))
    marks_by_axiom = defaultdict(list)
    for cell in cells:
        marks_by_axiom[cell.axiom].append(_cell_text(cell, example_numbers, footnotes))

    rule_titles = _titles(suite.rules)
    axiom_titles = _titles(suite.axioms)
    headings = ["axiom", *dict.fromkeys(rule_titles[cell.rule] for cell in cells)]
    rows = [[axiom_titles[axiom], *marks] for axiom, marks in marks_by_axiom.items()]

    footnotes_text = " ".join(f"[{i}] Shown only {text}." for i, text in enumerate(footnotes, 1))
    notes = [_statuses_note(cells, numbered), _ballots_note(cells), footnotes_text]
    notes = [note for note in notes if note]
    return Table("Properties", headings, rows, text_columns=len(headings), notes=notes)


def _cell_text(
    cell: PropertyCell, example_numbers: Mapping[_ExampleKey, int] | None, footnotes: list[str]
) -> str:
    """Return a cell's mark, such as `no (3)! C [1]`, where `!` means a wrong claim."""
    parts = [_STATUS_MARKS[cell.status].symbol]
    if cell.example and example_numbers is not None:
        key = cell.rule, cell.found_for
        parts += [" (", Reference.of(_example_id(key), str(example_numbers[key])), ")"]
    if cell.example and cell.claimed:
        parts.append("!")
    if cell.ballots:
        parts.append(f" {_BALLOT_MARKS[cell.ballots].symbol}")
    if conditions := _conditions(cell):
        references = [str(1 + footnotes.index(condition)) for condition in conditions]
        parts.append(f" [{','.join(references)}]")
    return phrase(*parts)


def _example_id(key: _ExampleKey) -> str:
    """Return the text that identifies an example in cross-references, such as `stv:jr`.

    Labels may hold any character, so any other than a plain one is replaced by its code point.
    """
    plain = [re.sub(r"[^A-Za-z0-9-]", lambda match: f".{ord(match[0]):x}.", label) for label in key]
    return ":".join(plain)


def _conditions(cell: PropertyCell) -> list[str]:
    """Return the conditions, besides the form of ballot, of the cell's example or its claim."""
    if cell.example is None:
        return list(cell.conditions)
    clarity = cell.example.tie_check.clarity
    return [_EXAMPLE_CONDITIONS[clarity]] if clarity in _EXAMPLE_CONDITIONS else []


def _statuses_note(cells: Sequence[PropertyCell], numbered: bool) -> str:
    """Explain the symbols, such as `✓` and `no`, that occur in these cells."""
    statuses = {cell.status for cell in cells}
    note = " ".join(mark.legend() for status, mark in _STATUS_MARKS.items() if status in statuses)
    if not numbered:
        note = note.replace("the example with that number", "an example")
    if any(cell.example and cell.claimed for cell in cells):
        note += " !: the rule claims it, wrongly."
    return note


def _ballots_note(cells: Sequence[PropertyCell]) -> str:
    """Explain the letters for forms of ballot that occur in these cells."""
    forms = {cell.ballots for cell in cells}
    sentences = [mark.legend() for form, mark in _BALLOT_MARKS.items() if form in forms]
    if BallotForm.APPROVAL in forms and len(sentences) > 1:
        sentences.append(
            "An approval rule is another rule on rankings than on approval-only ballots."
        )
    if any(cell.example for cell in cells):
        sentences.append(
            "No example has a blank ballot, or fewer than k alternatives on its ballots."
        )
    return " ".join(sentences)


def problem_paragraphs(cells: Sequence[PropertyCell], suite: Suite) -> list[str]:
    """Return a paragraph on each way in which a plugin failed, and one on an interruption."""
    # One fault shows in many cells, so they are grouped by the first line of its message.
    cells_by_fault = defaultdict(list)
    for cell in cells:
        if cell.status == "failed":
            first_line, _, _ = cell.reason.partition("\n")
            cells_by_fault[cell.rule, first_line].append(cell)

    rule_titles = _titles(suite.rules)
    axiom_titles = _titles(suite.axioms)
    paragraphs = []
    for (rule, _), failed_cells in cells_by_fault.items():
        axioms = ", ".join(axiom_titles[cell.axiom] for cell in failed_cells)
        reason = failed_cells[0].reason
        paragraphs.append(f"{rule_titles[rule]} was not settled under {axioms}.\n{reason}")

    interrupted = sum(cell.status == "interrupted" for cell in cells)
    if interrupted:
        total = counted(len(cells), "cell")
        paragraphs.append(f"Interrupted, with {interrupted:,} of {total} not settled.")
    return paragraphs


def open_cell_tables(cells: Sequence[PropertyCell], suite: Suite) -> Iterator[Table]:
    """Yield a table of how far the search got in each open cell, unless no cell is open."""
    rule_titles = _titles(suite.rules)
    axiom_titles = _titles(suite.axioms)
    rows = []
    for cell in cells:
        if cell.status == "open":
            titles = rule_titles[cell.rule], axiom_titles[cell.axiom]
            rows.append([*titles, _cleared_text(cell), _nearest_text(cell), f"{cell.tried:,}"])

    if rows:
        note = (
            "cleared: for each number of alternatives, the most voters with which every profile "
            "was tried. nearest: the worst value found of the measure that guides the search."
        )
        headings = ["rule", "axiom", "cleared (m: n)", "nearest", "profiles"]
        yield Table("Open cells", headings, rows, text_columns=4, notes=[note])


def _cleared_text(cell: PropertyCell) -> str:
    """Write the sizes at which every profile was tried, as in `3: 9, 4 (k = 1 to 2): 5`.

    Each item is a number of alternatives with the most voters. It names the numbers of seats only
    if they are not all of 1 to m - 1.
    """
    items = []
    for m, seats, most_voters in cell.cleared:
        if len(seats) == m - 1:
            items.append(f"{m}: {most_voters}")
        else:
            items.append(f"{m} (k = {number_ranges_text(seats)}): {most_voters}")
    return ", ".join(items) or "none"


def _nearest_text(cell: PropertyCell) -> str:
    """Write the measure that guided the search with the worst value found, or "" if none did."""
    if not cell.nearest:
        return ""
    measure, worst_value = cell.nearest
    return f"{measure} {worst_value:.4g}"


def appendix(cells: Sequence[PropertyCell], suite: Suite) -> Iterator[Block]:
    """Yield each example once, as a numbered table and a paragraph that explains it."""
    example_numbers = number_examples(cells)
    rules = {rule.label: rule for rule in suite.rules}
    axioms = {axiom.label: axiom for axiom in suite.axioms}
    for cell in cells:
        key = cell.rule, cell.axiom
        if not cell.example or key not in example_numbers:
            continue

        table, explanation = example_blocks(
            cell.example, rules[cell.rule], axioms[cell.axiom], suite.settings.approval
        )
        further_axioms = [
            name_of(axioms[other.axiom])
            for other in cells
            if other is not cell and (other.rule, other.found_for) == key
        ]
        if further_axioms:
            explanation = phrase(explanation, "\nIt also violates ", listed(further_axioms), ".")
        anchor = Anchor.of(_example_id(key), f"({example_numbers[key]})")
        yield replace(table, title=phrase(anchor, " ", table.title))
        yield explanation


def property_row(cell: PropertyCell, suite: Suite) -> dict[str, Any]:
    """Return the cell as one of the rows that `ab.properties` returns."""
    return {
        "rule": cell.rule,
        "axiom": cell.axiom,
        "status": cell.status,
        "example": cell.example,
        "ballots": str(cell.ballots) if cell.ballots else None,
        "conditions": _conditions(cell),
        "note": _row_note(cell),
        "rule_title": _titles(suite.rules)[cell.rule],
        "axiom_title": _titles(suite.axioms)[cell.axiom],
    }


def _row_note(cell: PropertyCell) -> str:
    """Return what a row adds in words to the cell's status, which may be nothing."""
    if cell.status == "open":
        profiles = counted(cell.tried, "profile")
        note = f"No violation in {profiles}. Cleared in full (m: n): {_cleared_text(cell)}."
        if cell.nearest:
            note += f" Nearest: {_nearest_text(cell)}."
        return note
    if cell.example:
        return str(cell.example.tie_check)
    if cell.conditions:
        return f"It is claimed only {', and '.join(cell.conditions)}."
    return cell.reason


def as_json(
    cells: Sequence[PropertyCell], suite: Suite, files: Mapping[_ExampleKey, str]
) -> list[dict[str, Any]]:
    """Return a row of JSON data for each cell, with its example written out.

    `files` has the name of the ballot file of each example that was saved.
    """
    example_numbers = number_examples(cells)
    rows = []
    for cell in cells:
        row = property_row(cell, suite) | {"claimed": cell.claimed}
        if cell.example:
            key = cell.rule, cell.found_for
            row["example"] = _example_json(cell.example, example_numbers[key], files.get(key))
        rows.append(row)
    return rows


def _example_json(example: Counterexample, position: int, file: str | None) -> dict[str, Any]:
    """Return an example as JSON data. `position` is its number in the appendix."""
    profile = example.profile
    # `listed` is [ballot, alternative]. On an approval ballot, listed means approved.
    approval_sets = (is_listed.nonzero()[0].tolist() for is_listed in profile.listed)
    ballots = profile.rankings if profile.ranked else approval_sets
    return {
        "number": position,
        "m": profile.m,
        "k": profile.seats,
        "n": profile.n,
        "alternatives": profile.names,
        "ballots": list(zip(profile.counts.tolist(), ballots, strict=True)),
        "committee": example.committee,
        "witness": example.witness.sentence if example.witness else None,
        "depends_on_tie": example.depends_on_tie,
        "orders_tried": example.orders_tried,
        "seed": example.seed,
        "file": file,
    }


def _titles(entries: Sequence[Entry[Any]]) -> dict[str, str]:
    """Return, by label, each title: the label with any parameters that are not the defaults."""
    return {entry.label: name_of(entry) for entry in entries}

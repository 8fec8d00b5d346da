"""Show the examples that a run has stored, each as a table of ballots with notes that explain it.

A run stores three kinds of example for each leaderboard:

- *witnesses*, on which a rule violates an inter-profile axiom, such as monotonicity;
- *counterexamples*, on which a committee keeps one axiom and violates another;
- *conflicts*, on which no committee keeps some set of axioms together.

An example comes from a *cell*, which is one distribution with one m, k and n. The ballots of real
elections and of large profiles are not stored, so such an example's table has no rows.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import zip_longest
from pathlib import PurePosixPath
from typing import Any

from avr_bench.calling.example_text import approval_sentence
from avr_bench.display.phrases import (
    Anchor,
    Name,
    Rankings,
    Reference,
    listed,
    names_of_kind,
    phrase,
)
from avr_bench.display.table import Table
from avr_bench.display.tables.ballot_tables import ballots_table
from avr_bench.elections.profile_text import MarkedLine
from avr_bench.errors import InputError
from avr_bench.results.finished_run import Results
from avr_bench.results.formats.stored_schema import StoredCounterexample
from avr_bench.results.leaderboard import Leaderboard

# A stored line such as `3: A > B  (+1)` has the voters, the ballot, and any change in its voters.
_STORED_LINE = re.compile(r"(\d+): (.*?)(?:  \(([+-]\d+)\))?", re.DOTALL)


def witness_tables(results: Results, board: Leaderboard) -> Iterator[Table]:
    """Yield a violation for each rule and inter-profile axiom, starting with the best rule's."""
    positions = {board.rules[r]: position for position, r in enumerate(board.order)}
    witnesses = [witness for witness in results.witnesses if witness["board"] == board.name]
    for witness in sorted(witnesses, key=lambda witness: positions[witness["rule"]]):
        rule = Name.of("rule", witness["rule"])
        axiom = Name.of("axiom", witness["axiom"])
        title = phrase(rule, " violates ", axiom)
        sentence = witness["sentence"]
        lines = _stored_lines(witness)
        table = ballots_table(title, lines, witness["n"], witness["m"], len(witness["before"]))

        outcome = f" elects {', '.join(witness['before'])}."
        if witness["after"]:
            outcome += f" After the change, it elects {', '.join(witness['after'])}."
        origin = "It is what is left after shrinking" if witness["shrunk"] else "It is"
        notes = [
            witness["setting"],
            Rankings(witness["ballot_order"]),
            phrase(rule, outcome),
            phrase("This violates ", axiom, Rankings(f": {sentence}." if sentence else ".")),
            witness["tie"],
            f"{origin} {_origin(witness)}",
        ]
        yield replace(table, notes=[note for note in notes if note])


def conflict_example_tables(results: Results, board: Leaderboard) -> Iterator[Table]:
    """Yield an example of each conflict that has one, numbered as in the table of conflicts."""
    conflicts = [conflict for conflict in results.conflicts if conflict["board"] == board.name]
    for position, conflict in enumerate(conflicts, 1):
        if conflict["cell"]:
            axioms = listed(names_of_kind("axiom", conflict["axioms"]))
            title = phrase(f"Conflict {position} (", axioms, ")")
            finding = phrase("No committee keeps all of ", axioms, ".")
            yield _profile_table(results, board, title, conflict, [finding])


def counterexample_tables(results: Results, board: Leaderboard) -> Iterator[Table]:
    """Yield an index of the pairs in which one axiom did not imply another, and then the examples.

    One profile refutes many implications, so it is shown once, with a note on each committee.
    """
    stored = results.stored_implications()
    if stored is None:
        return
    examples = [example for example in stored.counterexamples if example.board == board.name]
    if not examples:
        return
    # The profiles are numbered from 1, and are known here by their positions in the stored file.
    positions = dict.fromkeys(example.profile for example in examples)
    numbers = {position: number for number, position in enumerate(positions, 1)}
    board_number = [other.name for other in results.boards].index(board.name) + 1
    keys = {position: f"{board_number}-{number}" for position, number in numbers.items()}

    violated_by_kept = defaultdict(list)
    for example in examples:
        reference = Reference.of(keys[example.profile], str(numbers[example.profile]))
        violated = phrase(Name.of("axiom", example.violated), " (", reference, ")")
        violated_by_kept[example.kept].append(violated)
    rows = [
        [Name.of("axiom", axiom), listed(violated_by_kept[axiom])]
        for axiom in board.axioms
        if axiom in violated_by_kept
    ]
    headings = ["a committee kept", "but violated (in example)"]
    yield Table("Which example shows what", headings, rows, text_columns=2)

    for position, number in numbers.items():
        title = Anchor.of(keys[position], f"Example {number}")
        notes = _committee_notes(example for example in examples if example.profile == position)
        yield _profile_table(results, board, title, dict(stored.profiles[position]), notes)


def _committee_notes(examples: Iterable[StoredCounterexample]) -> list[str]:
    """Return a sentence on each committee in one profile's counterexamples."""
    by_committee = defaultdict(list)
    for example in examples:
        by_committee[", ".join(example.committee)].append(example)

    notes = []
    for committee, findings in by_committee.items():
        kept = names_of_kind("axiom", dict.fromkeys(finding.kept for finding in findings))
        violated = names_of_kind("axiom", dict.fromkeys(finding.violated for finding in findings))
        opening = f"The committee {committee} keeps "
        notes.append(phrase(opening, listed(kept), ", but violates ", listed(violated), "."))
    return notes


def _profile_table(
    results: Results, board: Leaderboard, title: str, stored: Mapping[str, Any], notes: list[str]
) -> Table:
    """Return the table of a profile that is stored as it was drawn, at its cell's sizes."""
    cell = next(result.cell for result in board.cells if str(result.cell) == stored["cell"])
    if cell.ranked:
        notes = [approval_sentence(results.suite.approval, cell.k), *notes]
    table = ballots_table(title, _stored_lines(stored), cell.n, cell.m, cell.k)
    return replace(table, notes=[*notes, f"It is {_origin(stored)}"])


def _origin(stored: Mapping[str, Any]) -> str:
    """Say where an example comes from, in the words that end a sentence."""
    # The page is sent to others, so it names a ballot file without the folders above it.
    source = PurePosixPath(stored["source"]).name
    text = f"{source} of {stored['cell']}."
    return text if stored["ballots"] else f"{text} Its ballots are not stored with the results."


def _stored_lines(stored: Mapping[str, Any]) -> list[MarkedLine]:
    """Return a stored example's lines of ballots, with their approval sets if it has those."""
    lines = []
    for text, approves in zip_longest(stored["ballots"], stored["approvals"], fillvalue=""):
        match = _STORED_LINE.fullmatch(text)
        if match is None:
            raise InputError(f"a stored example is damaged, at {text!r}: run the suite again")
        voters, ballot, change = match.groups(default="0")
        lines.append(MarkedLine(int(voters), ballot, int(change), approves))
    return lines

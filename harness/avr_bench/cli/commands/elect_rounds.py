"""What `avr-bench elect --rounds` adds."""

from argparse import Namespace
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from avr_bench.display.table import Block
from avr_bench.display.tables import round_tables
from avr_bench.errors import InputError
from avr_bench.plugins.entries import Entry
from avr_bench.plugins.plugin_kinds import Rule
from avr_bench.plugins.witness import Witness
from avr_bench.queries.audit import Audit
from avr_bench.queries.counting_rounds import Count, count_of
from avr_bench.queries.evaluator import Evaluator
from avr_bench.report.rounds import csv_of
from avr_bench.support import ownership

_SUFFIXES = ".csv", ".pdf", ".svg"


def check_files(arguments: Namespace) -> None:
    """Refuse, before any work, files that the rounds could not be saved to."""
    for path in arguments.save_rounds:
        if path.suffix.lower() not in _SUFFIXES:
            raise InputError(f"--save-rounds {path}: end its name in {', '.join(_SUFFIXES)}")
        ownership.check_writable(path, arguments.force)


class Counted(NamedTuple):
    """A rule's count on the election, and on the witness of each inter-profile violation."""

    actual: Count
    changed: list[tuple[Witness, Count]]


def counts_of(evaluator: Evaluator, rules: Sequence[Entry[Rule]], found: Audit) -> list[Counted]:
    """Return the counts of each rule that elected a committee, bounds apart."""
    seed, counted = evaluator.settings.seed, []
    for rule in rules:
        if rule.label not in found.committees or rule.plugin.bound:
            continue
        changed = []
        for axiom, (_, witness) in found.findings.get(rule.label, {}).items():
            if witness and witness.changed:
                count = count_of(evaluator, rule, witness.changed, len(witness.after), seed)
                changed.append((witness, replace(count, changed_for=found.titles["axiom", axiom])))
        counted.append(Counted(count_of(evaluator, rule, found.profile, found.k, seed), changed))
    return counted


def blocks_of(counted: Sequence[Counted]) -> Iterator[Block]:
    """Yield each count, and each changed count: beside it if they have the same alternatives."""
    for actual, changed in counted:
        yield from round_tables.blocks_of(actual)
        for witness, count in changed:
            yield f"{count.changed_for}: {witness}"
            if count.profile.names == actual.profile.names:
                yield round_tables.table_of(actual, count)
            else:
                table = round_tables.table_of(count)
                yield replace(table, title=f"{table.title}, after that change")


def save(counted: Sequence[Counted], path: Path, force: bool) -> None:
    """Write the actual and the changed counts as a table or a chart, by the file's suffix."""
    counts = []
    for actual, changed in counted:
        counts += [actual, *(count for _, count in changed)]
    if (suffix := path.suffix.lower()[1:]) == "csv":
        data = csv_of(counts)
    else:
        from avr_bench.report.figures.round_figures import drawing_of  # matplotlib is slow to load

        data = drawing_of(counts).render([suffix])[suffix]
    ownership.write_own(path, data, force)

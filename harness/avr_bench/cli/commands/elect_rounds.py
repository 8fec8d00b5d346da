"""Show or save the rules' counts round by round, for `avr-bench elect --rounds`.

A *count* is the record of a rule's rounds on one election. Each rule is run again to record one.
An inter-profile axiom, such as monotonicity, is violated by a change to the ballots that has the
wrong effect. Where a rule violates one, the changed election is counted too, so that the user can
see in which round the two counts diverge.

The input is the *audit* that `elect` has made, which holds each rule's committee and violations. A
*witness* is the evidence for one violation. Here it has the `changed` profile, and the committee
that is elected `after` the change.
"""

from argparse import Namespace
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from avr_bench.display.phrases import Name, Rankings, phrase
from avr_bench.display.renderers.latex import LatexWriter
from avr_bench.display.table import Block
from avr_bench.display.tables import round_tables
from avr_bench.display.tables.ballot_tables import ballots_table
from avr_bench.elections.profile_text import marked_lines, names_of
from avr_bench.errors import InputError
from avr_bench.plugins.entries import Entry
from avr_bench.plugins.plugin_kinds import Rule
from avr_bench.plugins.witness import Witness
from avr_bench.queries.audit import Audit
from avr_bench.queries.counting_rounds import Count, count_rounds
from avr_bench.queries.evaluator import Evaluator
from avr_bench.report.rounds import counts_as_csv
from avr_bench.support import ownership

_SUFFIXES = ".csv", ".pdf", ".svg", ".tex"


class RuleCounts(NamedTuple):
    """One rule's counts: of the actual election, and of each changed one that shows a violation."""

    actual: Count
    changed: list[tuple[Witness, Count]]  # The witness describes the change and its effect.


def check_output_files(arguments: Namespace) -> None:
    """Refuse, before any work is done, a file that `--save-rounds` could not write."""
    for path in arguments.save_rounds:
        if path.suffix.lower() not in _SUFFIXES:
            raise InputError(f"--save-rounds {path}: end its name in {', '.join(_SUFFIXES)}")
        ownership.check_writable(path, arguments.force)


def record_counts(
    evaluator: Evaluator, rules: Sequence[Entry[Rule]], audit: Audit
) -> list[RuleCounts]:
    """Return the counts of each rule that elected a committee in an audit.

    The *bounds* `min` and `max` are left out. They elect whichever committee violates the fewest or
    the most axioms, and so have no rounds.
    """
    seed = evaluator.settings.seed
    counts = []
    for rule in rules:
        if rule.label not in audit.committees or rule.plugin.bound:
            continue
        changed = []
        inter_profile_findings = audit.findings.get(rule.label, {})
        for axiom, (_, witness) in inter_profile_findings.items():
            if witness and witness.changed:
                seats_after_change = len(witness.after)
                count = count_rounds(evaluator, rule, witness.changed, seats_after_change, seed)
                axiom_title = audit.titles["axiom", axiom]
                changed.append((witness, replace(count, changed_for=axiom_title)))
        actual = count_rounds(evaluator, rule, audit.profile, audit.k, seed)
        counts.append(RuleCounts(actual, changed))
    return counts


def blocks_of(counts: Sequence[RuleCounts]) -> Iterator[Block]:
    """Yield the tables and sentences that show the counts.

    A changed count shares a table with the actual one if both have the same alternatives.
    """
    for actual, changed in counts:
        yield from round_tables.count_blocks(actual)
        for witness, count in changed:
            yield f"{count.changed_for}: {witness}"
            if count.profile.names == actual.profile.names:
                yield round_tables.count_table(actual, count)
            else:
                table = round_tables.count_table(count)
                yield replace(table, title=f"{table.title}, after that change")


def _blocks_for_paper(counts: Sequence[RuleCounts], axioms: Mapping[str, str]) -> Iterator[Block]:
    """Yield each rule's actual count, and then each violation's changed ballots and count.

    `axioms` has the axioms' labels by their titles.
    """
    for actual, changed in counts:
        yield from round_tables.count_blocks(actual)
        profile = actual.profile
        for witness, count in changed:
            rule = Name.of("rule", count.rule, count.title)
            axiom = Name.of("axiom", axioms[count.changed_for], count.changed_for)
            title = phrase("The ballots that change where ", rule, " violates ", axiom)
            # A real election has hundreds of different ballots, of which only a few are changed.
            lines = [line for line in marked_lines(profile, count.profile) if line.change]
            if lines:
                yield ballots_table(title, lines, profile.n, profile.m, len(witness.before))

            yield phrase(
                rule,
                " violates ",
                axiom,
                Rankings(f": {witness}. " if witness.sentence else ". "),
                f"It elects {names_of(profile, witness.before)} before the change, and ",
                f"{names_of(count.profile, witness.after)} after it.",
            )
            table = round_tables.count_table(count)
            yield replace(table, title=phrase(table.title, ", after that change"))


def save_counts(
    counts: Sequence[RuleCounts], entries: Sequence[Entry[Any]], path: Path, force: bool
) -> None:
    """Write the actual and the changed counts as CSV, LaTeX or a chart, by the file's suffix.

    `entries` are the audit's rules and axioms.
    """
    all_counts = []
    for actual, changed in counts:
        all_counts.append(actual)
        all_counts += [count for _, count in changed]

    file_type = path.suffix.lower().removeprefix(".")
    if file_type == "csv":
        data = counts_as_csv(all_counts)
    elif file_type == "tex":
        axioms = {entry.title: entry.label for entry in entries if entry.plugin.kind == "axiom"}
        data = LatexWriter.for_entries(entries).document(_blocks_for_paper(counts, axioms)).encode()
    else:
        # This is imported late, since matplotlib is slow to load.
        from avr_bench.report.figures.round_figures import rounds_drawing

        data_by_type = rounds_drawing(all_counts).render([file_type])
        data = data_by_type[file_type]
    ownership.write_output(path, data, force)

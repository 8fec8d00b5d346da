"""Build what `avr-bench explain` prints about one rule.

For an axiom, that is a counterexample: a small profile on which the rule violates it. An exhaustive
search adds in what sense the example is the smallest or, if it found none, which sizes it
*cleared* by trying every profile. For a measure, it is the worst case: the worst profile that hill
climbing found.

A profile is a table of ballots, and a paragraph below says what the rule elects and what is wrong.
"""

from collections.abc import Iterable, Iterator
from typing import Any

from avr_bench.calling.example_text import approval_sentence, describe_example, reads_approvals
from avr_bench.calling.lots import draws_lots
from avr_bench.counterexamples.axiom_tester import AxiomTester, Counterexample
from avr_bench.counterexamples.exhaustive import Coverage
from avr_bench.counterexamples.worst_cases import WorstCase, WorstCaseSearch
from avr_bench.display.phrases import Name, Rankings, listed, phrase
from avr_bench.display.table import Block, Table
from avr_bench.display.tables.ballot_tables import ballots_table
from avr_bench.display.tables.inter_profile_tables import approvals_caveat
from avr_bench.elections.profile import Approval, Profile
from avr_bench.elections.profile_text import names_of
from avr_bench.plugins.entries import Entry
from avr_bench.plugins.plugin_kinds import Axiom, Rule
from avr_bench.support.wording import counted

_LONGEST_BAR = 30  # characters, in the bar chart of worst values
_BALLOT_FORMS = {
    "approval": "approval-only",
    "complete": "complete rankings",
    "short": "short rankings",
}


def example_blocks(
    example: Counterexample, rule: Entry[Rule], axiom: Entry[Axiom], approval: Approval
) -> tuple[Table, str]:
    """Return the table of a counterexample's ballots, and a paragraph that explains the violation.

    `approval` is the setting that says which alternatives of a ranking a voter approves.
    """
    profile = example.profile
    witness = example.witness  # the axiom's evidence of the violation, if it gives any
    changed = witness.changed if witness else None
    text = describe_example(
        rule, axiom, profile, changed, approval, example.drawn_tie_order, example.tie_check
    )

    outcome = phrase(
        "" if example.seed is None else f"With seed {example.seed}, ",
        name_of(rule),
        f" elects {names_of(profile, example.committee)}.",
    )
    if witness and changed:
        change = _change_text(profile, changed)
        outcome = phrase(outcome, f" {change}, it elects {names_of(changed, witness.after)}.")

    lines = [text.setting, Rankings(text.ballot_order), outcome]
    if witness and witness.sentence:
        lines.append(Rankings(f"The violation: {witness}."))
    lines.append(str(example.tie_check))  # This says whether the violation depends on tie-breaking.
    if profile.ranked and rule.plugin.reads_only_approvals and axiom.plugin.inter_profile:
        lines.append(approvals_caveat([name_of(rule)]))

    title = phrase(name_of(rule), " violates ", name_of(axiom))
    table = ballots_table(title, text.lines, profile.n, profile.m, len(example.committee))
    return table, listed(filter(None, lines), "\n")


def name_of(entry: Entry[Any]) -> Name:
    """Return an entry's label as a name, with any parameters that are not the defaults."""
    return Name.of(entry.plugin.kind, entry.label, entry.title)


def _change_text(profile: Profile, changed: Profile) -> str:
    """Return the words that open a sentence about the changed profile.

    The table puts brackets around an alternative that only one of the two profiles has.
    """
    if changed.m < profile.m:
        return "Without what is in brackets"
    if changed.m > profile.m:
        return "With what is in brackets"
    if changed.seats != profile.seats:
        return f"With {counted(changed.seats or 0, 'seat')}"
    return "After the change"


def worst_case_blocks(worst: WorstCase, search: WorstCaseSearch) -> Iterator[Block]:
    """Yield the worst value at each k if there are several, and the worst profile, explained.

    `worst.curve` has a *point* for each k that was tried: a dict with the worst value found there,
    and the sizes that were searched.
    """
    if len(worst.curve) > 1:
        yield _worst_by_seats_table(worst, search)

    rule = search.rule
    measure = search.measure
    profile = worst.profile
    approval = search.evaluator.settings.approval
    text = describe_example(
        rule, measure, profile, None, approval, worst.drawn_tie_order, tie_check=None
    )
    title = phrase("The worst ", name_of(measure), " found for ", name_of(rule))
    yield ballots_table(title, text.lines, profile.n, profile.m, len(worst.committee))

    outcome = phrase(
        f"With seed {search.seed}, " if draws_lots(rule) else "",
        name_of(rule),
        f" elects {names_of(profile, worst.committee)}, whose ",
        name_of(measure),
        f" is {worst.value:.6g}; {measure.plugin.better} is better. Worse profiles may exist.",
    )
    yield listed(filter(None, [text.setting, text.ballot_order, outcome]), "\n")

    yield _searched_sizes_paragraph(worst)


def _worst_by_seats_table(worst: WorstCase, search: WorstCaseSearch) -> Table:
    """Return a row for each k with the worst value found, and a bar of `#` for that value."""
    values = [point["value"] for point in worst.curve]
    lowest = min(0, *values)
    highest = max(0, *values)
    value_range = highest - lowest if highest > lowest else 1

    rows = [
        [
            str(point["k"]),
            number_ranges_text(point["searched_m"]) or "none",
            str(point["m"]),
            f"{point['value']:.4g}",
            "#" * round(_LONGEST_BAR * (point["value"] - lowest) / value_range),
        ]
        for point in worst.curve
    ]
    note = (
        "m searched: the numbers of alternatives at which a climb began. m found: that of the "
        "worst profile, once it was shrunk. Where none was searched, the value is only that of "
        "one random profile."
    )
    return Table(
        f"The worst {search.measure.title} found for {search.rule.title} at each k",
        ["k", "m searched", "m found", search.measure.title, ""],
        rows,
        text_columns=5,
        notes=[note],
    )


def _searched_sizes_paragraph(worst: WorstCase) -> str:
    """Say at which sizes, and on which ballots, the search for a worst case climbed."""
    searched = [point for point in worst.curve if point["searched_m"]]
    if not searched:
        return "The budget ended before any climb began, so this is only a random profile."

    seats = [point["k"] for point in searched]
    alternatives = sorted({m for point in searched for m in point["searched_m"]})
    most_ballots = max(point["most_ballots"] for point in searched)
    return (
        f"The search covered k = {number_ranges_text(seats)} and "
        f"m = {number_ranges_text(alternatives)}, with up to {most_ballots} "
        f"different ballots in a profile. They were {_BALLOT_FORMS[worst.ballots]}."
    )


def smallest_blocks(coverage: Coverage, trials: AxiomTester) -> Iterator[Block]:
    """Yield in what sense the counterexample that an exhaustive search found is the smallest.

    `coverage` records which sizes the search cleared or skipped. `trials` is what tested the rule
    against the axiom on each profile.
    """
    among = " among the sizes tried" if coverage.skipped else ""
    yield (
        f"No counterexample{among} is smaller, going by alternatives plus voters, then "
        "alternatives, then seats."
    )
    yield from _assumption_paragraphs(coverage, trials)


def proof_blocks(coverage: Coverage, trials: AxiomTester) -> Iterator[Block]:
    """Yield exactly what has been shown by an exhaustive search that found no violation."""
    rows = [
        [str(m), number_ranges_text(seats), number_ranges_text(range(1, most_voters + 1))]
        for m, seats, most_voters in coverage.cleared_ranges()
    ]
    if rows:
        title = f"{trials.rule.title} keeps {trials.axiom.title} on every profile of these sizes"
        yield Table(title, ["alternatives (m)", "seats (k)", "voters (n)"], rows, text_columns=3)
    last_size = coverage.last_size
    yield (
        f"Found no violation in {counted(trials.tried, 'profile')}. The budget ran out at "
        f"{last_size}, which is not cleared."
    )
    yield from _assumption_paragraphs(coverage, trials)


def _assumption_paragraphs(coverage: Coverage, trials: AxiomTester) -> Iterator[str]:
    """Yield the ballots and tie order that an exhaustive search assumed, and what it left out."""
    ballots = f"The ballots were all {coverage.form.meaning}."
    if coverage.form.ranked and reads_approvals(trials.rule, trials.axiom):
        ballots += f" {approval_sentence(trials.evaluator.settings.approval, 'k')}"
    yield (
        f"{ballots} The tie order was `ties: {trials.rule.ties}`. Each multiset of ballots was "
        "tried in one order: alphabetical, with equal ballots on one line. A rule or axiom that "
        "depends on ballot order may fail in another."
    )

    if coverage.improper:
        yield (
            f"Passed over: {counted(coverage.improper, 'violation')} on profiles with a blank "
            "ballot, or with fewer than k alternatives on all their ballots."
        )
    if coverage.skipped:
        first_size, reason = next(iter(coverage.skipped.items()))
        sizes = counted(len(coverage.skipped), "size")
        yield f"Skipped, and so not cleared: {sizes}, starting with {first_size} ({reason})."


def number_ranges_text(numbers: Iterable[int]) -> str:
    """Write rising whole numbers with consecutive ones as ranges, as in `1 to 3, 5`."""
    runs: list[list[int]] = []
    for value in numbers:
        if runs and value == runs[-1][-1] + 1:
            runs[-1].append(value)
        else:
            runs.append([value])
    return ", ".join(f"{run[0]} to {run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)

"""The command `avr-bench properties`."""

import json
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from avr_bench.ballot_files.reading_writing import encoded, natural_suffix
from avr_bench.cli.replaying import replay_command
from avr_bench.cli.shared import budget_of, entries_typed, print_as, verdict_in_sight, working
from avr_bench.display.file_names import file_stem
from avr_bench.display.renderers import terminal
from avr_bench.display.renderers.markup import latex_paragraphs, markdown
from avr_bench.display.renderers.progress_bar import progress_display
from avr_bench.display.tables import property_tables
from avr_bench.errors import ExitCode, InputError
from avr_bench.report.latex.fitted_latex import fitted_latex
from avr_bench.report.latex.paper_tables import PAGE
from avr_bench.suites.loading import Suite
from avr_bench.support import ownership
from avr_bench.tabulating.findings import Property
from avr_bench.tabulating.whole_table import suite_of, tabulate

_TABLES = "properties.md", "properties.json", "properties.tex", "examples.tex", "replay.txt"


def main(arguments: Namespace) -> ExitCode:
    """Print which axioms each rule keeps, with an example for each that it does not."""
    out: Path | None = arguments.out
    budget = budget_of(arguments)
    if out:
        if out.exists() and not out.is_dir():
            raise InputError(f"{out} is a file: --out takes a folder")
        for name in _TABLES:
            ownership.check_writable(out / name, arguments.force)
    with working(), progress_display() as display:
        rules, axioms = entries_typed(arguments.rules), entries_typed(arguments.axioms)
        suite = suite_of(rules, axioms, arguments.seed, arguments.plugins)
        cells = tabulate(
            suite, arguments.ballots, budget, arguments.jobs, display, arguments.examples
        )
    names = _example_names(cells) if out else {}
    table, appendix = (
        property_tables.grid(cells, suite),
        list(property_tables.appendix(cells, suite)),
    )
    table = replace(
        table,
        notes=[
            *table.notes,
            f"The budget of each search was {budget}, with seed {arguments.seed}.",
        ],
    )
    open_cells = list(property_tables.open_cells(cells, suite))
    if arguments.format == "latex":
        print(f"{fitted_latex(table, PAGE)}\n{latex_paragraphs(appendix)}", end="")
    else:
        blocks = verdict_in_sight(arguments.format, [table], [*appendix, *open_cells])
        print_as(arguments.format, blocks, lambda: property_tables.as_json(cells, suite, names))
    if out:
        texts = (
            markdown([table, *open_cells, *appendix]),
            json.dumps(property_tables.as_json(cells, suite, names), indent=1) + "\n",
            fitted_latex(table, PAGE),
            latex_paragraphs(appendix),
            "".join(f"{line}\n" for line in _replays(cells, names, suite, out)),
        )
        files = {name: text.encode() for name, text in zip(_TABLES, texts, strict=True)}
        for cell in cells:
            if cell.example and (own := names.get((cell.rule, cell.axiom))):
                files[own] = encoded(cell.example.profile, Path(own))
        ownership.replace_own(out, files, arguments.force)
        terminal.say(f"\nThe tables and examples are in {out}. {out / 'replay.txt'} replays each.")
    return _verdict(cells, suite)


def _verdict(cells: Sequence[Property], suite: Suite) -> ExitCode:
    """Say what went wrong, if anything, and return the exit code for the worst of it."""
    for problem in property_tables.problems(cells, suite):
        terminal.say(problem)
    wrong = [cell for cell in cells if cell.claimed and cell.example]
    for row in (property_tables.row_of(cell, suite) for cell in wrong):
        rule, axiom = row["rule_title"], row["axiom_title"]
        terminal.say(f"{rule} claims to satisfy {axiom}, but an example refutes that.")
    statuses = {cell.status for cell in cells}
    if "interrupted" in statuses:
        return ExitCode.INTERRUPTED
    if "failed" in statuses:
        return ExitCode.PLUGIN_FAILED
    return ExitCode.CHECK_FAILED if wrong else ExitCode.FINE


def _example_names(cells: Sequence[Property]) -> dict[tuple[str, str], str]:
    numbers, stems, names = property_tables.numbers_of(cells), list[str](), {}
    for cell in cells:
        if cell.example and (cell.rule, cell.axiom) in numbers:
            stems.append(file_stem(f"{cell.rule[:30]} {cell.axiom}", stems))
            names[cell.rule, cell.axiom] = (
                f"examples/{stems[-1]}{natural_suffix(cell.example.profile)}"
            )
    return names


def _replays(
    cells: Sequence[Property], names: dict[tuple[str, str], str], suite: Suite, out: Path
) -> list[str]:
    rules, axioms = ({e.label: e for e in own} for own in (suite.rules, suite.axioms))
    return [
        replay_command(
            out / names[cell.rule, cell.found_for],
            suite,
            rules[cell.rule],
            axioms[cell.axiom],
            cell.example.seed,
        )
        for cell in cells
        if cell.example
    ]

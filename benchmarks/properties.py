"""Write the table of properties of all deterministic rules: python benchmarks/properties.py

It goes to docs/reference/table-of-properties.md, once the oracles in tests/ confirm its examples.
"""

import time
from argparse import ArgumentParser
from collections import Counter
from pathlib import Path

from avr_bench.counterexamples.budget import Budget
from avr_bench.display.renderers.markup import markdown
from avr_bench.display.renderers.progress_bar import progress_display
from avr_bench.display.table import Table
from avr_bench.display.tables import property_tables
from avr_bench.plugins.discovery import installed
from avr_bench.queries.audit import ready_rules
from avr_bench.running.progress import Progress
from avr_bench.tabulating.findings import Property
from avr_bench.tabulating.whole_table import suite_of, tabulate
from from_tests import borrowed

PATH = Path(__file__).parents[1] / "docs/reference/table-of-properties.md"
_A_TABLE = 7  # rules
EXAMPLES = PATH.parent / "examples"
_HEAD = """\
# The table of properties

This is [`avr-bench properties`](counterexamples.md#the-table-of-properties) for every built-in rule
that neither draws lots nor learns, with `--seconds {seconds:g}`. Where that leaves a cell open or
tied, the rule's files in the folder `examples` beside this page are given as `--examples`. `python
benchmarks/properties.py` writes this page, after the tests' independent oracles have confirmed
every example. To see an example, give `avr-bench explain RULE AXIOM`. The search took
{minutes:.1f} minutes on two cores.

"""


def main() -> int:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=10, help="for each pair")
    seconds, started = parser.parse_args().seconds, time.perf_counter()
    rules = [
        rule.name
        for rule in ready_rules(installed())
        if not (rule.bound or "rng" in rule.arguments or rule.name.endswith("-pretrained"))
    ]
    suite, budget = suite_of(rules, None, 0), Budget(seconds)
    with progress_display() as display:
        cells = [
            _with_examples(cell, budget) for cell in tabulate(suite, None, budget, None, display)
        ]
    minutes = (time.perf_counter() - started) / 60
    print(f"{minutes:.1f} minutes: {dict(Counter(cell.status for cell in cells))}")
    for name, inter_profile in (("committee", False), ("inter-profile", True)):
        axioms = {a.label for a in suite.axioms if a.plugin.inter_profile == inter_profile}
        found = (cell.example for cell in cells if cell.example and cell.axiom in axioms)
        print(f"{name} axioms:", dict(Counter(e.tie_check.clarity.name for e in found)))
    confirms = borrowed("counterexample_checks").confirms
    wrong = [
        f"{cell.rule} on {cell.axiom}"
        for cell in cells
        if cell.example and (cell.claimed or not confirms(cell.rule, cell.axiom, cell.example))
    ]
    wrong += [f"{c.rule} on {c.axiom}" for c in cells if c.status in ("failed", "interrupted")]
    if wrong:
        print("Wrongly claimed, not confirmed or not settled:", ", ".join(wrong))
        return 1
    whole = property_tables.grid(cells, suite, numbered=False)
    parts = (_columns(whole, start) for start in range(1, 1 + len(rules), _A_TABLE))
    body = markdown([*whole.notes, *parts, *property_tables.open_cells(cells, suite)])
    PATH.write_text(_HEAD.format(seconds=seconds, minutes=minutes) + body, encoding="utf-8")
    return 0


def _with_examples(cell: Property, budget: Budget) -> Property:
    """Return the cell as the rule's own example files leave it, unless the search settled it."""
    files = sorted(EXAMPLES.glob(f"{cell.rule}-*"))
    if not files or cell.status not in ("open", "refuted-by-tie"):
        return cell
    return tabulate(suite_of(cell.rule, cell.axiom, 0), None, budget, 0, Progress(), files)[0]


def _columns(whole: Table, start: int) -> Table:
    """Return the table of the few rules that begin at that column."""
    headings, *rows = (
        [row[0], *row[start : start + _A_TABLE]] for row in (whole.headings, *whole.rows)
    )
    return Table(f"{headings[1]} to {headings[-1]}", headings, rows, len(headings))


if __name__ == "__main__":
    raise SystemExit(main())

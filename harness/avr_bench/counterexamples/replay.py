"""Get back the suite behind stored results, and the profiles on which a rule failed an axiom."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from avr_bench.calling.blocks import Redrawn
from avr_bench.elections.naming import lettered_unless_named
from avr_bench.elections.shrinking import Case
from avr_bench.errors import InputError, located, spelled, unknown
from avr_bench.metrics.core.cell_result import CellResult
from avr_bench.metrics.rates.verdict_record import verdicts_in
from avr_bench.plugins.entries import Entry
from avr_bench.plugins.plugin_kinds import Rule
from avr_bench.results.finished_run import Results
from avr_bench.suites.loading import Settings, Suite, load_suite
from avr_bench.suites.plan import Plan, cells_of


def suite_behind(results: Results, labels: dict[str, str], plugins: list[str]) -> Suite:
    """The run's suite, narrowed to the one label that is given for each of those kinds."""
    stored = results.manifest["suite"]
    folder = results.folder / (stored["folder"] or "")
    suite = {key: stored[key] for key in Settings.model_fields if stored.get(key) is not None}
    suite["distributions"] = [e.as_item(folder) for e in results.entries("distributions").values()]
    for kind, label in labels.items():
        entries = results.entries(f"{kind}s")
        if (label := spelled(label, entries)) not in entries:
            raise unknown(f"{kind} of this run", label, entries)
        suite[f"{kind}s"] = [entries[label].as_item(folder)]
    files = [results.folder / path for path in stored["plugins"]]
    with located(f"the suite behind {results.folder}"):
        return load_suite({**suite, "plugins": plugins or files})


def plan_behind(results: Results, rule: str, axiom: str, plugins: list[str]) -> Plan:
    """The run's plan, narrowed to one rule and one axiom."""
    narrowed = suite_behind(results, {"rule": rule, "axiom": axiom}, plugins)
    with located(f"the suite behind {results.folder}"):
        cells = dict(enumerate(cells_of(narrowed, notes=[])))
    plan = Plan(narrowed, cells, fits={}, notes=[])
    label, (judge,) = narrowed.rules[0].label, narrowed.axioms
    if judge.plugin.inter_profile and not stored_counts(results, plan)[0]:
        raise InputError(f"{judge.label} was not applicable to {label} in that run")
    if violating := _violating(results, plan):
        as_run = _as_run(narrowed.rules[0], results, violating[0])
        return replace(plan, suite=replace(narrowed, rules=(as_run,)))
    return plan


def stored_counts(results: Results, plan: Plan) -> tuple[int, int]:
    """On how many profiles the plan's axiom judged its rule, and on how many it was violated."""
    pair = plan.suite.rules[0].label, plan.suite.axioms[0].label
    cells = [result for result in results.cells if result.judges(*pair)]
    return sum(own.profiles for own in cells), sum(own.violations(*pair) for own in cells)


def _as_run(rule: Entry[Rule], results: Results, result: CellResult) -> Entry[Rule]:
    """The rule without the axioms that were left out of that cell."""
    absent = results.entries("axioms").keys() - set(result.axioms)
    cell = result.cell
    return rule.without_axioms(lambda a: a.label in absent and not a.serves(cell.m, cell.k))


def _violating(results: Results, plan: Plan) -> list[CellResult]:
    """The cells in which the plan's rule violated its axiom, smallest first."""
    rule, axiom = plan.suite.rules[0].label, plan.suite.axioms[0].label
    return [
        result
        for result in sorted(results.cells, key=lambda r: r.cell.size)
        if result.judges(rule, axiom) and result.violations(rule, axiom)
    ]


def stored_violations(results: Results, plan: Plan) -> Iterator[Case]:
    """From the smallest cells first. Sampled profiles are drawn again, and checked by digest."""
    (rule,), (axiom,), seed = plan.suite.rules, plan.suite.axioms, plan.suite.settings.seed
    cells = {planned.cell: planned for planned in plan.cells.values()}
    for result in _violating(results, plan):
        planned = cells.get(result.cell)
        for number, outcome in enumerate(results.outcomes(result)):
            violated = verdicts_in(outcome, [rule.label], [axiom.label])[0, 0]
            if not violated.any():
                continue
            start = number * result.chunk_size
            redrawn = None
            if planned and start < planned.profiles:
                redrawn = Redrawn(planned.span(start, len(outcome)), seed)
            if redrawn is None or redrawn.digest != outcome.digest:
                raise InputError(
                    f"the profiles of {result.cell} have changed since that run: run it again"
                )
            for index in (start + np.flatnonzero(violated)[:2]).tolist():
                if result.files:
                    yield cells[result.cell].elections[number].profile, result.cell.k
                else:
                    yield lettered_unless_named(redrawn.profile(index)), result.cell.k

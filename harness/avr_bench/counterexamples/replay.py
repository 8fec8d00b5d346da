"""Recover from a result folder the profiles on which a rule violated an axiom.

This serves `avr-bench explain --from`. A result folder stores the suite and a verdict for each
profile, but no ballots. So the suite is loaded again, narrowed to the one rule and axiom, and the
violating profiles are drawn again from its seed or read again from their files. A `Plan` holds the
narrowed suite with its cells.

Results are stored by *cell*, which is one distribution with one m, k and n, and within a cell by
*chunk*, which is a stretch of consecutive profiles. Each chunk has a digest of its ballots, which
shows whether the profiles are still the same as in the run.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from avr_bench.calling.blocks import RedrawnChunk
from avr_bench.calling.electing import Fitted
from avr_bench.elections.profile_text import lettered_unless_named
from avr_bench.elections.shrinking import Case
from avr_bench.errors import InputError, known_spelling, located, unknown
from avr_bench.metrics.core.cell_result import CellResult
from avr_bench.metrics.rates.verdict_record import verdicts_in
from avr_bench.plugins.entries import Entry
from avr_bench.plugins.plugin_kinds import Axiom, Rule
from avr_bench.queries.evaluator import Evaluator
from avr_bench.results.finished_run import Results
from avr_bench.results.formats.stored_models import read_stored_model
from avr_bench.running.reuse.model_cache import as_fitted
from avr_bench.suites.entry_specs import as_mapping
from avr_bench.suites.fits import fits_for
from avr_bench.suites.loading import Settings, Suite, load_suite
from avr_bench.suites.plan import Plan, PlannedCell, cells_of

# Only a few violations are looked at, so taking few from each chunk spreads them over the cells.
_VIOLATIONS_PER_CHUNK = 2


def recover_suite(results: Results, labels: dict[str, str], plugins: list[str]) -> Suite:
    """Return the suite that gave the results, narrowed to one entry of each of some kinds.

    `labels` gives the entry to keep for each kind, as in `{"rule": "stv", "axiom": "jr"}`. Any
    files in `plugins` are loaded in place of the run's own plugin files.
    """
    stored = results.manifest["suite"]
    suite_folder = results.folder / (stored["folder"] or "")
    suite = {key: stored[key] for key in Settings.model_fields if stored.get(key) is not None}

    distributions = results.entries("distributions").values()
    suite["distributions"] = [entry.as_item(suite_folder) for entry in distributions]
    for kind, typed_label in labels.items():
        entries = results.entries(f"{kind}s")
        label = known_spelling(typed_label, entries)
        if label not in entries:
            raise unknown(f"{kind} of this run", label, entries)
        item = as_mapping(kind, entries[label].as_item(suite_folder))
        # The entry is no longer swept here, so its name would lack the swept values.
        latex = results.manifest.get("latex_names", {}).get(f"{kind} {label}")
        if latex and not entries[label].swept:
            item["latex"] = latex
        suite[f"{kind}s"] = [item]

    stored_plugins = [results.folder / path for path in stored["plugins"]]
    with located(f"the suite behind {results.folder}"):
        return load_suite({**suite, "plugins": plugins or stored_plugins})


def recover_plan(results: Results, rule: str, axiom: str, plugins: list[str]) -> Plan:
    """Return the plan that gave the results, narrowed to the rule and the axiom with those labels.

    Raise `InputError` if the axiom is an inter-profile one that could never judge the rule there.
    """
    suite = recover_suite(results, {"rule": rule, "axiom": axiom}, plugins)
    with located(f"the suite behind {results.folder}"):
        # The notes would say which sizes and files are left out, and are not wanted here.
        cells = dict(enumerate(cells_of(suite, notes=[])))
    plan = Plan(suite, cells, fits={}, notes=[])

    rule_entry = suite.rules[0]
    (axiom_entry,) = suite.axioms
    if axiom_entry.plugin.inter_profile:
        profiles_judged, _ = stored_counts(results, plan)
        if not profiles_judged:
            raise InputError(
                f"{axiom_entry.label} was not applicable to {rule_entry.label} in that run"
            )

    violating_cells = _cells_with_violations(results, plan)
    if not violating_cells:
        return plan
    rule_as_run = _rule_as_run_in(violating_cells[0], rule_entry, results)
    return replace(plan, suite=replace(suite, rules=(rule_as_run,)))


def stored_counts(results: Results, plan: Plan) -> tuple[int, int]:
    """Return on how many profiles the plan's axiom judged its rule, and how many violated it."""
    rule, axiom = plan.suite.rules[0].label, plan.suite.axioms[0].label
    judged_cells = [result for result in results.cells if result.has_verdicts(rule, axiom)]
    profiles = sum(result.profiles for result in judged_cells)
    violations = sum(result.violations(rule, axiom) for result in judged_cells)
    return profiles, violations


def _rule_as_run_in(result: CellResult, rule: Entry[Rule], results: Results) -> Entry[Rule]:
    """Return the rule as it was run in one cell.

    Some rules take axioms as a parameter, such as `min`, which elects the committee that violates
    the fewest. Such a rule ran without the axioms that refuse the cell's size.
    """
    absent_labels = results.entries("axioms").keys() - set(result.axioms)

    def was_left_out(axiom: Entry[Axiom]) -> bool:
        return axiom.label in absent_labels and not axiom.serves(result.cell.m, result.cell.k)

    return rule.without_axioms(was_left_out)


def _cells_with_violations(results: Results, plan: Plan) -> list[CellResult]:
    """Return the results of the cells where the plan's rule violated its axiom, smallest first."""
    rule, axiom = plan.suite.rules[0].label, plan.suite.axioms[0].label
    smallest_first = sorted(results.cells, key=lambda result: result.cell.sort_key)
    return [
        result
        for result in smallest_first
        if result.has_verdicts(rule, axiom) and result.violations(rule, axiom)
    ]


def stored_violations(results: Results, plan: Plan, evaluator: Evaluator) -> Iterator[Case]:
    """Yield profiles, with their seats, on which the plan's rule violated its axiom in the run.

    The smallest cells come first. Raise `InputError` if the profiles have changed since the run.

    For a learned rule, the evaluator is given the model that the run stored. It holds one model for
    each m and k, so only the first cell of each such size is used.
    """
    planned_cells = {planned.cell: planned for planned in plan.cells.values()}
    (rule,) = plan.suite.rules
    sizes_with_models = set()
    for result in _cells_with_violations(results, plan):
        size = result.cell.m, result.cell.k
        if size in sizes_with_models:
            continue
        planned = planned_cells.get(result.cell)
        fitted = _stored_models(results, planned, plan.suite) if planned else None
        if fitted:
            evaluator.use_models(rule, *size, fitted)
            sizes_with_models.add(size)
        yield from _violations_in_cell(results, result, planned, plan.suite)


def _stored_models(results: Results, planned: PlannedCell, suite: Suite) -> Fitted | None:
    """Return the models that the suite's one rule used in a cell, or None if none are stored."""
    (rule,) = suite.rules
    if not rule.plugin.learner:
        return None
    fits = fits_for(rule, planned.cell, planned.distribution, suite.resolver, suite.settings)

    # A model's key changes with any upgrade, so the models are found by what they were trained on.
    models = []
    for record in results.manifest["models"]:
        if record["rule"] == rule.label and record["trained_on"] == fits[0].cell._asdict():
            digests = results.manifest.get("files", {})
            model = read_stored_model(results.folder, record["key"], digests)
            if model is None:
                return None
            models.append(model)
    return as_fitted(fits, models) if len(models) == len(fits) else None


def _violations_in_cell(
    results: Results, result: CellResult, planned: PlannedCell | None, suite: Suite
) -> Iterator[Case]:
    """Yield the first violations in each chunk of a cell. `planned` is None if the cell is gone."""
    (rule,), (axiom,) = suite.rules, suite.axioms
    has_changed = f"the profiles of {result.cell} have changed since that run: run it again"
    for chunk_number, outcome in enumerate(results.outcomes(result)):
        # An outcome is a chunk's stored data, and its verdicts are [rule, axiom, profile].
        violated = verdicts_in(outcome, [rule.label], [axiom.label])[0, 0]
        if not violated.any():
            continue

        start = chunk_number * result.chunk_size
        if planned is None or start >= planned.profiles:
            raise InputError(has_changed)
        redrawn = RedrawnChunk(planned.span(start, len(outcome)), suite.settings.seed)
        if redrawn.digest != outcome.digest:
            raise InputError(has_changed)

        for index in (start + np.flatnonzero(violated)[:_VIOLATIONS_PER_CHUNK]).tolist():
            if result.files:  # Each ballot file is a chunk of its own.
                yield planned.elections[chunk_number].profile, result.cell.k
            else:
                yield lettered_unless_named(redrawn.profile(index)), result.cell.k

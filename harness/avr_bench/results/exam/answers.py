"""Tell two versions of a user's axiom or measure apart, from a few stored numbers.

A run keeps sums of what each such plugin answered to questions that do not depend on the suite's
rules. If two runs have the same profiles but other sums, the plugin's meaning has changed.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from math import fsum, isclose

from avr_bench.metrics.core.cell_result import CellResult
from avr_bench.plugins.plugin_source import OWN_PACKAGE
from avr_bench.results.finished_run import Results

ROUNDING = 1e-9  # of a measure's value, which another machine may add up in another order
_ROUNDING_OF_ZERO = 1e-12

# By a plugin's name, such as `axiom mine`, and then by the questions that it was asked.
AnswerSums = Mapping[str, Mapping[str, float]]


def answer_sums(run: Results, cell: CellResult) -> AnswerSums:
    """Return the sums that a run holds for the axioms and measures that are not built in.

    The sum called `reference` is described in `running/reference_answers.py`. The one called `all`
    counts the violations among all committees on all profiles, and comes from the diagnostics.
    """
    references = run.manifest.get("reference_answers", {}).get(str(cell.cell), {})
    sums = {name: {"reference": float(total)} for name, total in references.items()}
    if "committees_violating" in cell.counts:
        axioms = run.entries("axioms")
        for label, count in zip(cell.axioms, cell.counts["committees_violating"], strict=True):
            if axioms[label].package != OWN_PACKAGE:
                sums.setdefault(f"axiom {label}", {})["all"] = float(count)
    return sums


def pooled_answer_sums(run: Results, cells: Sequence[CellResult]) -> dict[str, dict[str, float]]:
    """Return the means of `answer_sums` over those cells, which is short enough for a history."""
    totals: dict[tuple[str, str], list[float]] = defaultdict(list)
    for cell in cells:
        for name, sums in answer_sums(run, cell).items():
            for questions, total in sums.items():
                totals[name, questions].append(total)
    pooled: dict[str, dict[str, float]] = defaultdict(dict)
    for (name, questions), of_cells in totals.items():
        # Another run may have diagnostics in other cells, and its mean must then not be compared.
        count = len(of_cells)
        pooled[name][f"{questions} in {count}"] = fsum(total / count for total in of_cells)
    return dict(pooled)


def asked_alike(first: AnswerSums, second: AnswerSums, name: str) -> list[str]:
    """Return the sums that both runs hold for the plugin with that name."""
    return [questions for questions in first.get(name, ()) if questions in second.get(name, ())]


def answering_otherwise(first: AnswerSums, second: AnswerSums) -> list[str]:
    """Return the names of the plugins whose sums differ. Both must be of the same profiles."""
    return [
        name
        for name in first
        if not all(
            _same(first[name][questions], second[name][questions])
            for questions in asked_alike(first, second, name)
        )
    ]


def _same(first: float, second: float) -> bool:
    return isclose(first, second, rel_tol=ROUNDING, abs_tol=_ROUNDING_OF_ZERO)

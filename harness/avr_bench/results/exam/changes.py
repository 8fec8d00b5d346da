"""List every way in which the exams of two runs differ, as far as their manifests show."""

import json
from collections.abc import Iterator
from typing import Any

from avr_bench.results.exam.meanings import Meanings, differences
from avr_bench.results.finished_run import Results

# `timeout` and `memory_gb` shape no result, and `differences` looks at `approval`.
_SETTINGS = "seed", "profiles", "voters", "alternatives", "winners", "ties", "diagnostics"


def exam_changes(base: Results, new: Results) -> list[str]:
    """Return a phrase for each difference, including those that `compare` can do with.

    An edit to the code of an axiom or a measure shows only in its answers, which `compare` checks.
    """
    in_the_suite = [*_of_settings(base, new), *_of_entries(base, new), *differences(base, new)]
    # Most changes to the suite also change its cells, and saying both would be noise.
    return in_the_suite or list(_of_cells(base, new))


def _of_settings(base: Results, new: Results) -> Iterator[str]:
    for key in _SETTINGS:
        was, now = (_in_order(run.manifest["suite"][key]) for run in (base, new))
        if was != now:
            yield f"`{key}` was {json.dumps(was)}, and is now {json.dumps(now)}"
    if base.suite.distance and new.suite.distance:
        meanings = Meanings(base, new, "distance")
        for change in meanings.of_entries(base.suite.distance, new.suite.distance):
            yield f"`distance`: {change}"


def _in_order(value: Any) -> Any:
    return sorted(value) if isinstance(value, list) else value


def _of_entries(base: Results, new: Results) -> Iterator[str]:
    for kind in ("distribution", "axiom", "measure"):
        for label in new.entries(f"{kind}s"):
            if label not in base.entries(f"{kind}s"):
                yield f"{kind} {label}: it is new"
    for label in base.entries("distributions"):
        if label not in new.entries("distributions"):
            yield f"distribution {label}: the new run lacks it"


def _of_cells(base: Results, new: Results) -> Iterator[str]:
    before, after = ({result.cell: result for result in run.cells} for run in (base, new))
    for cell in before | after:
        if cell not in after:
            yield f"the cell {cell} is gone"
        elif cell not in before:
            yield f"the cell {cell} is new"
        elif not after[cell].has_profiles_of(before[cell]):
            yield f"the cell {cell} holds other profiles"
        elif not before[cell].has_judges_of(after[cell]):
            yield f"the cell {cell} has other axioms or measures"

"""Join runs of other rules on the same profiles, or of other cells. It needs no plugins."""

import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from avr_bench.elections.cell import Cell
from avr_bench.errors import InputError
from avr_bench.metrics.core.cell_result import CellResult
from avr_bench.results.csv_tables import table_names
from avr_bench.results.finished_run import Results
from avr_bench.results.folder.workspace import workspace
from avr_bench.results.merging.agreement import Part, require_agreement
from avr_bench.results.merging.joint_cells import JointCell, join_cell
from avr_bench.results.merging.joint_manifest import joint_manifest
from avr_bench.results.opening import open_results


def merge(folders: Sequence[Path], out: Path, force: bool = False) -> Results:
    """Store in `out` what one joint run would have given, as far as that can be rebuilt."""
    runs = [open_results(folder) for folder in folders]
    for run in runs:
        if run.outdated:
            raise InputError(run.outdated)
        if run.folder.resolve() == out.resolve():
            raise InputError(f"{out} is one of the runs to merge: choose another --out")
    parts: dict[Cell, list[Part]] = defaultdict(list)
    for run in runs:
        for result in run.cells:
            parts[result.cell].append(Part(run, result))
    require_agreement(runs, parts)
    # The last chunk may still show a disagreement, and `out` must then be as it was.
    with TemporaryDirectory(prefix="avr-bench-") as name:
        drafts = Path(name)
        (drafts / "profiles").mkdir()
        cells = _with_counts([join_cell(of_cell, runs, drafts) for of_cell in parts.values()], runs)
        tables = table_names(bool(runs[0].suite.measures))
        with workspace(out, fresh=True, force=force, tables=tables) as work:
            for chunk in drafts.glob("profiles/*"):
                work.write(f"profiles/{chunk.name}", chunk.read_bytes())
            manifest = json.loads(json.dumps(joint_manifest(runs, cells, work)))
            return work.commit(Results(work.path, manifest, cells))


def _with_counts(cells: Sequence[JointCell], runs: Sequence[Results]) -> list[CellResult]:
    """As in one run, no inter-profile axiom judges a rule that drew lots in any of the cells."""
    drawing_lots = {rule for run in runs for rule in run.manifest.get("drawing_lots") or ()}
    for cell in cells:
        drawing_lots |= cell.tally.drawing_lots(cell.without_counts.rules)
    return [cell.result(drawing_lots) for cell in cells]

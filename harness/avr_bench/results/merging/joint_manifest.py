"""The manifest and the examples of merged runs."""

import json
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from avr_bench.metrics.core.cell_result import CellResult
from avr_bench.results.finished_run import Results
from avr_bench.results.folder.workspace import Workspace
from avr_bench.results.formats.layout import FORMAT_VERSION, IMPLICATIONS, WITNESSES, stored_path
from avr_bench.results.leaderboard import boards_of
from avr_bench.support.files import portable_path
from avr_bench.support.ownership import is_linked

_MAPPINGS = "plugin_sources", "descriptions", "data_files", "families", "reference_answers"
_LISTS = "pure_rules", "approval_rules", "drawing_lots", "models"


def joint_manifest(
    runs: Sequence[Results], cells: Sequence[CellResult], work: Workspace
) -> dict[str, Any]:
    """What all the runs say of themselves. Their examples are copied to the workspace."""
    first, manifests = runs[0].manifest, [run.manifest for run in runs]
    boards = {str(cell): name for cell, name in boards_of(cells).items()}
    results = {str(result.cell): result for result in cells}
    manifest = {
        "format": first["format"],
        "format_version": FORMAT_VERSION,
        "partial": any(run.partial for run in runs),
        "finished": datetime.now(UTC).isoformat(timespec="microseconds"),
        "versions": {
            name: " and ".join(_union(own["versions"].get(name) for own in manifests))
            for name in _union(name for own in manifests for name in own["versions"])
        },
        "suite": _suite(runs, work.folder),
        "failures": [
            {key: value for key, value in failure.items() if key != "example"}
            for own in manifests
            for failure in own["failures"]
        ],
        "refuted": list(_refuted(runs, results, work)),
        "timings": {"seconds_per_profile": _seconds(runs, boards)},
        "cells": [result.describe() for result in cells],
        "left_out": _left_out(runs, cells, boards),
        "merged_from": [{key: own.get(key) for key in ("finished", "commit")} for own in manifests],
    }
    for key in _MAPPINGS:
        manifest[key] = {k: v for own in manifests[::-1] for k, v in own.get(key, {}).items()}
    for key in _LISTS:
        manifest[key] = _union(item for own in manifests for item in own.get(key) or ())
    if all(own.get("commit") == first.get("commit") for own in manifests):
        manifest |= {key: first.get(key) for key in ("commit", "committed", "subject", "ancestors")}
        manifest["clean"] = first.get("commit") and all(own.get("clean") for own in manifests)
    if all(other.get("suite_file") == first.get("suite_file") for other in manifests):
        manifest["suite_file"] = first.get("suite_file")
    notes = _union(note for own in manifests for note in own["notes"])
    _copy_witnesses(runs, results, boards, work)
    return manifest | {"notes": [*notes, *_lost(runs, cells, work)]}


def _union(items: Any) -> list[Any]:
    """Those that are not None, each once, in order."""
    return list({json.dumps(item): item for item in items if item is not None}.values())


def _suite(runs: Sequence[Results], out: Path) -> dict[str, Any]:
    suites = [run.manifest["suite"] for run in runs]
    suite = suites[0] | {"text": None, "overridden": [], "folder": None}
    suite["name"] = " + ".join(_union(own["name"] for own in suites))
    for key in ("rules", "distributions"):
        by_label = {entry["label"]: entry for own in suites[::-1] for entry in own[key]}
        suite[key] = [by_label[x] for x in _union(e["label"] for own in suites for e in own[key])]
    randomised = {rule.label for run in runs for rule in run.suite.rules if rule.randomised}
    suite["rules"] = [rule | {"randomised": rule["label"] in randomised} for rule in suite["rules"]]
    for key in ("alternatives", "voters", "winners"):
        if all(isinstance(own.get(key), list) for own in suites):
            suite[key] = sorted(_union(value for own in suites for value in own[key]))
        elif any(own.get(key) == "all" for own in suites):
            suite[key] = "all"
    suite["profiles"] = max(own["profiles"] for own in suites)
    files = [(run.folder / path).resolve() for run in runs for path in run.suite.plugins]
    suite["plugins"] = _union(portable_path(own, out.resolve()) for own in files if own.is_file())
    for run in (run for run in runs[::-1] if run.suite.folder is not None):
        suite["folder"] = portable_path(
            (run.folder / str(run.suite.folder)).resolve(), out.resolve()
        )
    return dict(suite)


def _seconds(runs: Sequence[Results], boards: dict[str, str]) -> dict[str, dict[str, float]]:
    seconds: dict[str, dict[str, float]] = {}
    for board in (board for run in runs[::-1] for board in run.boards):
        seconds.setdefault(boards[str(board.cells[0].cell)], {}).update(board.seconds)
    return seconds


def _left_out(
    runs: Sequence[Results], cells: Sequence[CellResult], boards: dict[str, str]
) -> dict[str, Any]:
    earlier = {str(r.cell): b.left_out for run in runs for b in run.boards for r in b.cells}
    rules = _union(label for run in runs for label in run.entries("rules"))
    found = {}
    for result in cells:
        own = earlier[str(result.cell)]
        missing = [rule for rule in rules if rule not in result.rules]
        reasons = {
            rule: own.rules.get(rule, "none of the merged runs has it here")
            for rule in missing
            if result.cell.ranked or rule in own.rules
        }
        if reasons or own.axioms:
            found[boards[str(result.cell)]] = own.model_dump() | {"rules": reasons}
    return found


def _still_judged(
    findings: Sequence[dict[str, Any]], results: Mapping[str, CellResult]
) -> list[dict[str, Any]]:
    """Leave out the witnesses or refuted claims of a rule that another run saw drawing lots."""
    return [
        found for found in findings if results[found["cell"]].judges(found["rule"], found["axiom"])
    ]


def _refuted(
    runs: Sequence[Results], results: Mapping[str, CellResult], work: Workspace
) -> Iterator[dict[str, Any]]:
    for run in runs:
        for claim in _still_judged(run.manifest["refuted"], results):
            name = work.example_name("refuted", Path(claim["example"]).suffix)
            if (
                not is_linked(run.folder, claim["example"])
                and (run.folder / claim["example"]).is_file()
            ):
                work.write(name, (run.folder / claim["example"]).read_bytes())
            yield claim | {"example": name}


def _copy_witnesses(
    runs: Sequence[Results],
    results: Mapping[str, CellResult],
    boards: dict[str, str],
    work: Workspace,
) -> None:
    found: dict[tuple[str, ...], dict[str, Any]] = {}
    for witness in _still_judged([witness for run in runs for witness in run.witnesses], results):
        own = witness | {"board": boards[witness["cell"]]}
        found.setdefault((own["board"], own["rule"], own["axiom"]), own)
    if found:
        data = {"format_version": FORMAT_VERSION, "witnesses": [*found.values()]}
        work.write(WITNESSES, json.dumps(data).encode() + b"\n")


def _lost(runs: Sequence[Results], cells: Sequence[CellResult], work: Workspace) -> Iterator[str]:
    """Notes on what could not be rebuilt. It copies the examples of conflicts where they fit."""
    had = {(own.cell, name) for run in runs for own in run.cells for name in own.counts}
    lost = {name for _, name in had - {(own.cell, name) for own in cells for name in own.counts}}
    if "can" in lost:
        yield "Merged: diagnostics are left out of the cells for which not every run has them."
    elif "conflicts" in lost:
        yield "Merged: conflicts are left out, since the runs list their axioms in other orders."
    if "in_plane" in lost:
        yield "Merged: winners in space are left out of the cells for which not every run has them."
    if "distance_sums" in lost:
        yield (
            "Merged: distances are left out wherever the rules come from several runs, since any "
            "but `overlap` needs the ballots. One run of all the rules gives them."
        )
    if "tie_differences" in lost:
        yield "Merged: distances between tied committees are left out, since those are not stored."
    sources = [run for run in runs if stored_path(run.folder, IMPLICATIONS).is_file()]
    if sources and boards_of(sources[0].cells) == boards_of(cells):
        work.write(IMPLICATIONS, stored_path(sources[0].folder, IMPLICATIONS).read_bytes())
    elif sources:
        yield "Merged: the examples of conflicts and implications stay in the runs' own folders."
    yield "Merged: each rule's time is from the first run that has it, on that run's machine."

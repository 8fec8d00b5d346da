"""Write the manifest of merged runs, and copy their examples and trained models.

A manifest records what was run (see `Manifest` in `formats/stored_schema.py`). The runs are known
to agree wherever it matters, so most of the joint manifest is the union of theirs, and the earliest
run wins where they differ. A cell (one distribution at one size) may end up on a leaderboard with
another name, so whatever is stored by leaderboard is filed anew. Notes say what the merge has lost.

A run stores three kinds of example. A refuted claim is a profile on which a rule violates an axiom
that it is declared to satisfy. A witness is a violation of an inter-profile axiom, which runs a
rule again on a changed profile. The implications file shows that some axioms conflict, or that one
does not imply another.
"""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from avr_bench.metrics.core.cell_result import CellResult
from avr_bench.results.finished_run import Results
from avr_bench.results.folder.workspace import Workspace
from avr_bench.results.formats.layout import FORMAT_VERSION, IMPLICATIONS, WITNESSES, stored_path
from avr_bench.results.formats.stored_models import model_file_name, read_model_file
from avr_bench.results.leaderboard import board_names_by_cell
from avr_bench.support.files import portable_path
from avr_bench.support.ownership import is_linked

JsonObject = dict[str, Any]

# The keys of a manifest whose values are simply united.
_UNITED_MAPPINGS = (
    "plugin_sources",
    "descriptions",
    "latex_names",
    "data_files",
    "families",
    "reference_answers",
)
_UNITED_LISTS = "pure_rules", "approval_rules", "drawing_lots", "models"


def joint_manifest(
    runs: Sequence[Results], cells: Sequence[CellResult], work: Workspace
) -> JsonObject:
    """Return the manifest for the joint cells of some runs, and copy their examples into `work`.

    `work` writes the files of the merged result folder.
    """
    manifests = [run.manifest for run in runs]
    # Stored files name a cell by its text, so that is the key of both of these.
    board_of_cell = {str(cell): name for cell, name in board_names_by_cell(cells).items()}
    result_of_cell = {str(result.cell): result for result in cells}

    joint = {
        "format": manifests[0]["format"],
        "format_version": FORMAT_VERSION,
        "partial": any(run.partial for run in runs),
        "finished": datetime.now(UTC).isoformat(timespec="microseconds"),
        "versions": _joint_versions(manifests),
        "suite": _joint_suite(runs, work.folder),
        "failures": _failures_without_examples(manifests),
        "refuted": _copy_refuted_claims(runs, result_of_cell, work),
        "timings": {"seconds_per_profile": _joint_seconds(runs, board_of_cell)},
        "cells": [result.manifest_item() for result in cells],
        "left_out": _joint_left_out(runs, cells, board_of_cell),
        "merged_from": [
            {"finished": manifest.get("finished"), "commit": manifest.get("commit")}
            for manifest in manifests
        ],
    }
    for key in _UNITED_MAPPINGS:
        joint[key] = {}
        for manifest in reversed(manifests):  # Earlier runs overwrite later ones.
            joint[key].update(manifest.get(key, {}))
    for key in _UNITED_LISTS:
        joint[key] = _union(manifest.get(key) or () for manifest in manifests)
    joint |= _common_checkout(manifests)

    _copy_witnesses(runs, result_of_cell, board_of_cell, work)
    _copy_models(runs, work)
    notes = _union(manifest["notes"] for manifest in manifests)
    notes += _notes_on_lost_counts(runs, cells)
    notes += _copy_implications(runs, cells, work)
    notes.append(
        "Merged: each rule's time is from the first run that has it, on that run's machine."
    )
    return joint | {"notes": notes}


def _distinct(items: Iterable[Any]) -> list[Any]:
    """Return the JSON values other than None, each once, in the order of their first appearance."""
    # Dicts cannot be hashed, so items are compared by their text.
    return list({json.dumps(item): item for item in items if item is not None}.values())


def _union(lists: Iterable[Iterable[Any]]) -> list[Any]:
    """Return the distinct items of several lists, in the order of their first appearance."""
    return _distinct(item for items in lists for item in items)


def _joint_versions(manifests: Sequence[JsonObject]) -> dict[str, str]:
    """Return the version of each package, such as `2.1 and 2.2` if the runs had several."""
    versions = [manifest["versions"] for manifest in manifests]
    return {
        package: " and ".join(_distinct(of_run.get(package) for of_run in versions))
        for package in _union(versions)  # the union of their keys
    }


def _failures_without_examples(manifests: Sequence[JsonObject]) -> list[JsonObject]:
    """Return every run's failed plugins, without the names of example files that are not copied."""
    failures = []
    for manifest in manifests:
        for failure in manifest["failures"]:
            failures.append({key: value for key, value in failure.items() if key != "example"})
    return failures


def _common_checkout(manifests: Sequence[JsonObject]) -> JsonObject:
    """Return the git commit and the suite's path, each only if all the runs have the same."""
    first = manifests[0]
    common = {}
    if all(manifest.get("commit") == first.get("commit") for manifest in manifests):
        for key in ("commit", "committed", "subject", "ancestors"):
            common[key] = first.get(key)
        # Outside a git repository there is no commit, and `clean` is None as well.
        all_clean = all(manifest.get("clean") for manifest in manifests)
        common["clean"] = all_clean if first.get("commit") else None
    if all(manifest.get("suite_file") == first.get("suite_file") for manifest in manifests):
        common["suite_file"] = first.get("suite_file")
    return common


def _joint_suite(runs: Sequence[Results], out: Path) -> JsonObject:
    """Return the description of a suite with all the runs' rules, distributions and sizes."""
    suites = [run.manifest["suite"] for run in runs]
    joint: JsonObject = suites[0] | {"text": None, "overridden": [], "folder": None}
    joint["name"] = " + ".join(_distinct(suite["name"] for suite in suites))

    for key in ("rules", "distributions"):
        by_label: dict[str, JsonObject] = {}
        for suite in suites:
            for entry in suite[key]:
                by_label.setdefault(entry["label"], entry)
        joint[key] = list(by_label.values())
    # A rule may have been seen to draw lots in only some of the runs.
    randomised = {rule.label for run in runs for rule in run.suite.rules if rule.randomised}
    joint["rules"] = [rule | {"randomised": rule["label"] in randomised} for rule in joint["rules"]]

    # Lists of sizes are united, and "all" covers any list. Otherwise the first run's value stays.
    for key in ("alternatives", "voters", "winners"):
        sizes = [suite.get(key) for suite in suites]
        if all(isinstance(of_suite, list) for of_suite in sizes):
            joint[key] = sorted(_union(sizes))
        elif "all" in sizes:
            joint[key] = "all"
    joint["profiles"] = max(suite["profiles"] for suite in suites)
    return joint | _joint_paths(runs, out)


def _joint_paths(runs: Sequence[Results], out: Path) -> JsonObject:
    """Return the joint suite's `plugins` and `folder`, as paths from the folder `out`."""
    start = out.resolve()
    plugin_files = [(run.folder / path).resolve() for run in runs for path in run.suite.plugins]
    plugins = _distinct(portable_path(file, start) for file in plugin_files if file.is_file())

    # Only one folder of ballot files can be recorded, so it is the first that any run has.
    for run in runs:
        if run.suite.folder is not None:
            folder = portable_path((run.folder / run.suite.folder).resolve(), start)
            return {"plugins": plugins, "folder": folder}
    return {"plugins": plugins, "folder": None}


def _joint_seconds(
    runs: Sequence[Results], board_of_cell: Mapping[str, str]
) -> dict[str, dict[str, float]]:
    """Return the times per profile by leaderboard and rule, each from the first run that has it."""
    seconds: dict[str, dict[str, float]] = {}
    for run in reversed(runs):  # Earlier runs overwrite later ones.
        for board in run.boards:
            joint_board = board_of_cell[str(board.cells[0].cell)]
            seconds.setdefault(joint_board, {}).update(board.seconds)
    return seconds


def _joint_left_out(
    runs: Sequence[Results], cells: Sequence[CellResult], board_of_cell: Mapping[str, str]
) -> JsonObject:
    """Return the rules and axioms that each joint leaderboard lacks, with the reasons."""
    left_out_of_cell = {}
    for run in runs:
        for board in run.boards:
            for result in board.cells:
                left_out_of_cell[str(result.cell)] = board.left_out
    all_rules = _union(run.entries("rules") for run in runs)  # their labels

    by_board = {}
    for result in cells:
        left_out = left_out_of_cell[str(result.cell)]
        reasons = {}
        for rule in all_rules:
            if rule in result.rules:
                continue
            # Without a stated reason, a rule that approval ballots lack is taken to need rankings.
            if rule in left_out.rules:
                reasons[rule] = left_out.rules[rule]
            elif result.cell.ranked:
                reasons[rule] = "none of the merged runs has it here"
        if reasons or left_out.axioms:
            by_board[board_of_cell[str(result.cell)]] = left_out.model_dump() | {"rules": reasons}
    return by_board


def _is_still_judged(violation: JsonObject, result_of_cell: Mapping[str, CellResult]) -> bool:
    """Return whether a stored witness or refuted claim still counts after the merge.

    One about an inter-profile axiom does not if another run saw its rule drawing lots.
    """
    return result_of_cell[violation["cell"]].has_verdicts(violation["rule"], violation["axiom"])


def _copy_refuted_claims(
    runs: Sequence[Results], result_of_cell: Mapping[str, CellResult], work: Workspace
) -> list[JsonObject]:
    """Return the claims that the runs refuted, and copy each one's example under a new name."""
    refuted = []
    for run in runs:
        for claim in run.manifest["refuted"]:
            if not _is_still_judged(claim, result_of_cell):
                continue
            old_name = claim["example"]
            new_name = work.example_name("refuted", Path(old_name).suffix)
            # Never follow a link, or a path that leads out of the run's folder.
            if not is_linked(run.folder, old_name) and (run.folder / old_name).is_file():
                work.write(new_name, (run.folder / old_name).read_bytes())
            refuted.append(claim | {"example": new_name})
    return refuted


def _copy_witnesses(
    runs: Sequence[Results],
    result_of_cell: Mapping[str, CellResult],
    board_of_cell: Mapping[str, str],
    work: Workspace,
) -> None:
    """Store the first witness for each joint leaderboard, rule and inter-profile axiom."""
    witnesses: dict[tuple[str, str, str], JsonObject] = {}
    for run in runs:
        for witness in run.witnesses:
            if _is_still_judged(witness, result_of_cell):
                board = board_of_cell[witness["cell"]]
                key = board, witness["rule"], witness["axiom"]
                witnesses.setdefault(key, witness | {"board": board})
    if witnesses:
        data = {"format_version": FORMAT_VERSION, "witnesses": list(witnesses.values())}
        work.write(WITNESSES, json.dumps(data).encode() + b"\n")


def _copy_models(runs: Sequence[Results], work: Workspace) -> None:
    """Copy each trained model that the runs have stored. Older runs have stored none."""
    for run in reversed(runs):  # Earlier runs overwrite later ones.
        for model in run.manifest["models"]:
            if data := read_model_file(run.folder, model["key"], run.manifest.get("files", {})):
                work.write(model_file_name(model["key"]), data)


def _copy_implications(
    runs: Sequence[Results], cells: Sequence[CellResult], work: Workspace
) -> list[str]:
    """Copy the first run's examples of conflicts and implications, or return a note on why not.

    They do not depend on the rules, so they hold if that run has all the cells and leaderboards.
    """
    with_examples = [run for run in runs if stored_path(run.folder, IMPLICATIONS).is_file()]
    if not with_examples:
        return []
    source = with_examples[0]
    if board_names_by_cell(source.cells) != board_names_by_cell(cells):
        return ["Merged: the examples of conflicts and implications stay in the runs' own folders."]
    work.write(IMPLICATIONS, stored_path(source.folder, IMPLICATIONS).read_bytes())
    return []


def _notes_on_lost_counts(runs: Sequence[Results], cells: Sequence[CellResult]) -> Iterator[str]:
    """Yield a note on each kind of result that some run had in a cell, and the joint cell lacks."""
    joint_counts = {result.cell: result.counts for result in cells}
    lost: set[str] = set()
    for run in runs:
        for result in run.cells:
            lost |= result.counts.keys() - joint_counts[result.cell].keys()

    # Diagnostics come from judging all possible committees, and always include the count `can`.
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

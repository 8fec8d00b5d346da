"""Build the parts of manifest.json, the file in which a run records what was run and with what.

Later commands rely on the manifest to tell whether two runs can be compared, and to draw a stored
profile again. So it holds the suite, the versions of the software and digests of the plugins'
source. `runner.py` puts the parts together, and adds what the run found. All the keys belong to the
stored format.
"""

import platform
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from avr_bench.elections.cell import Cell
from avr_bench.metrics.core.cell_result import CellResult
from avr_bench.plugins.entries import latex_names_of
from avr_bench.results.formats.layout import FORMAT_NAME, FORMAT_VERSION
from avr_bench.suites.loading import Suite
from avr_bench.suites.plan import Plan
from avr_bench.support.files import portable_path

_LIBRARIES = "numpy", "numba", "prefsampling"  # Any run's results may depend on these.


class InstalledPackage(NamedTuple):
    """An installed package on which the results of a run depend."""

    name: str
    version: str
    module: str | None = None  # Its top-level module, if it is avr-bench or it holds plugins.


def software_used(suite: Suite) -> Iterator[InstalledPackage]:
    """Yield the installed packages that shape a suite's results. Some may come more than once."""
    yield InstalledPackage("avr-bench", version("avr-bench"), module="avr_bench")
    for library in _LIBRARIES:
        yield InstalledPackage(library, version(library))

    used_plugins = {entry.plugin for entry in suite.entries()}
    for registration in suite.resolver.registry.plugins:
        plugin = registration.plugin
        is_from_installed_package = bool(registration.version)  # A plugin file has no version.
        if not is_from_installed_package or plugin not in used_plugins:
            continue
        top_module = plugin.function.__module__.partition(".")[0]
        yield InstalledPackage(registration.package, registration.version, module=top_module)
        if plugin.extra:  # These are the plugin's optional dependencies.
            for library in plugin.extra.packages():
                yield InstalledPackage(library, version(library))


def new_manifest(suite: Suite, notes: list[str], out: Path, partial: bool) -> dict[str, Any]:
    """Return the part of the manifest that describes the suite and the software behind a run.

    `out` is the folder in which the results will lie. `partial` says whether a plugin failed.
    """
    # An entry is a plugin as the suite uses it. This keeps one for each plugin, such as "rule stv".
    entries = {f"{entry.plugin.kind} {entry.plugin.name}": entry for entry in suite.entries()}
    ballot_file_digests = {
        election.name: election.sha256
        for entry in (*suite.distributions, *suite.rules)
        for election in entry.elections()
    }
    return {
        "format": FORMAT_NAME,
        "format_version": FORMAT_VERSION,
        "partial": partial,
        "finished": datetime.now(UTC).isoformat(timespec="microseconds"),
        "versions": {
            "python": platform.python_version(),
            **{package.name: package.version for package in software_used(suite)},
        },
        "suite": _describe_suite(suite, out, has_ballot_files=bool(ballot_file_digests)),
        "plugin_sources": {name: entry.source.digest for name, entry in entries.items()},
        "approval_rules": [rule.label for rule in suite.rules if rule.plugin.reads_only_approvals],
        "pure_rules": [rule.label for rule in suite.rules if rule.pure],
        "descriptions": {name: entry.plugin.paragraphs for name, entry in entries.items()},
        "latex_names": latex_names_of(suite.listed()),
        "families": {
            axiom.plugin.family: axiom.plugin.family_meaning
            for axiom in suite.axioms
            if axiom.plugin.family_meaning
        },
        "data_files": ballot_file_digests,
        "notes": notes,
    }


def _describe_suite(suite: Suite, out: Path, has_ballot_files: bool) -> dict[str, Any]:
    """Return the manifest's copy of the suite, with the paths to its ballot and plugin files.

    The paths are relative to the result folder `out`, so that a baseline that is committed to a
    repository says nothing of the machine that made it.
    """
    results_folder = out.resolve()
    ballot_folder = None
    if has_ballot_files:
        ballot_folder = portable_path(suite.resolver.ballot_finder.folder.resolve(), results_folder)
    plugin_files = suite.resolver.registry.files
    return {
        **suite.describe(),
        "folder": ballot_folder,
        "plugins": [portable_path(file.path, results_folder) for file in plugin_files],
        "text": suite.text,
        "overridden": suite.overridden,
    }


def left_out_by_board(plan: Plan, boards: Mapping[Cell, str]) -> dict[str, dict[str, Any]]:
    """Return, for each leaderboard that lacks some of the suite's rules or axioms, which and why.

    `boards` gives the name of the leaderboard of each cell (one distribution with one m, k and n).
    In the result, "rules" and "axioms" map labels to reasons. "narrowed" lists the rules that take
    axioms as a parameter, and run without those that are left out.
    """
    entries_by_board = {boards[planned.cell]: planned.entries for planned in plan.cells.values()}
    records = {}
    for board, entries in entries_by_board.items():
        if all(entry.plugin.kind == "measure" for entry, _ in entries.left_out):
            continue  # Nothing is left out, or only measures, which are not recorded here.
        reasons: dict[str, dict[str, str]] = {"rule": {}, "axiom": {}}
        for entry, reason in entries.left_out:
            if entry.plugin.kind in reasons:
                reasons[entry.plugin.kind][entry.label] = reason
        records[board] = {
            "rules": reasons["rule"],
            "axioms": reasons["axiom"],
            "narrowed": entries.narrowed,
        }
    return records


def mark_rules_that_drew_lots(
    manifest: dict[str, Any], suite: Suite, cells: Iterable[CellResult]
) -> None:
    """Record in the manifest which rules use chance, including those that only the run revealed.

    A rule may ask for a generator, as its argument `rng`. It may also draw from a global one, which
    is noticed only as it runs. The list "drawing_lots" has both kinds. It does not have the rules
    whose only use of chance is `ties: random`.
    """
    # "drew_lots" has a flag for each of a cell's rules.
    seen_drawing = {
        result.rules[row] for result in cells for row in result.counts["drew_lots"].nonzero()[0]
    }
    for record in manifest["suite"]["rules"]:
        if record["label"] in seen_drawing:
            record["randomised"] = True
    manifest["drawing_lots"] = [
        rule.label
        for rule in suite.rules
        if rule.label in seen_drawing or "rng" in rule.plugin.arguments
    ]

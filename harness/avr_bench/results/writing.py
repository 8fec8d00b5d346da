"""Write the tables and the manifest of a finished run."""

import csv
import json
from collections.abc import Iterable
from operator import itemgetter

from avr_bench.results.folder import Workspace, writing_to
from avr_bench.results.outcome import FORMAT_VERSION
from avr_bench.results.stored import Results, Row

_CELL = ["distribution", "m", "k", "n"]
_AVR = [*_CELL, "rule", "axiom", "profiles", "violations", "rate", "low", "high"]
_DISTANCES = [*_CELL, "rule_a", "rule_b", "profiles", "distance"]


def write_results(work: Workspace, results: Results) -> None:
    _write_csv(work, "avr.csv", _AVR, results.avr_rows())
    _write_csv(work, "distances.csv", _DISTANCES, results.distance_rows())
    tallies = {
        "format_version": FORMAT_VERSION,
        "cells": [cell.tallies() for cell in results.cells],
    }
    work.write("tallies.json", json.dumps(tallies, separators=(",", ":")).encode() + b"\n")
    work.write("manifest.json", json.dumps(results.manifest, indent=1).encode() + b"\n")


def _write_csv(work: Workspace, name: str, columns: list[str], rows: Iterable[Row]) -> None:
    with (
        writing_to(work.folder),
        (work.path / name).open("w", encoding="utf-8", newline="") as file,
    ):
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(columns)
        labels = [name for name in columns if name.startswith(("distribution", "rule", "axiom"))]
        cells = itemgetter(*columns)
        writer.writerows(cells(row | {name: _inert(row[name]) for name in labels}) for row in rows)


def _inert(label: str) -> str:
    """A leading apostrophe stops a spreadsheet from running a label as a formula."""
    return f"'{label}" if label[0] in "=+-@'" else label

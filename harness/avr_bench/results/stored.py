"""A run's results as users read them back."""

import json
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations, product
from pathlib import Path
from typing import Any

import numpy as np

from avr_bench.arrays import alternatives_of
from avr_bench.errors import InputError
from avr_bench.results.board import Board
from avr_bench.results.cell_result import CellResult
from avr_bench.results.folder import FORMAT_NAME, is_unfinished, stored_path
from avr_bench.results.outcome import FORMAT_VERSION, Outcome
from avr_bench.results.statistics import wilson
from avr_bench.results.tally import Tally

Row = dict[str, Any]


@dataclass(eq=False, repr=False)
class Results:
    """Each table is a list of dicts, which `pandas.DataFrame` takes as it is."""

    folder: Path
    manifest: dict[str, Any]
    cells: list[CellResult]
    keep_alive: object = field(default=None)  # a temporary folder that lasts as long as this

    @property
    def partial(self) -> bool:
        """Whether a plugin failed, and is missing from the results."""
        return bool(self.manifest["partial"])

    def entries(self, kind: str) -> dict[str, dict[str, Any]]:
        """The suite's `rules`, `axioms` or `distributions` as the manifest has them, by label."""
        return {entry["label"]: entry for entry in self.manifest["suite"][kind]}

    @cached_property
    def boards(self) -> list[Board]:
        """One for each kind of profile: sampled or real, rankings or approvals."""
        names = dict.fromkeys(result.cell.board for result in self.cells)
        return [
            Board(
                name,
                [result for result in self.cells if result.cell.board == name],
                self.entries("rules"),
                self.entries("axioms"),
                self.manifest["timings"]["seconds_per_profile"].get(name, {}),
            )
            for name in names
        ]

    @property
    def leaderboard(self) -> list[Row]:
        """A row for each rule on each board, best first."""
        return [row for board in self.boards for row in board.rows()]

    @property
    def avr(self) -> list[Row]:
        """The rows of avr.csv."""
        return list(self.avr_rows())

    @property
    def distances(self) -> list[Row]:
        """The rows of distances.csv."""
        return list(self.distance_rows())

    @property
    def denominators(self) -> list[Row]:
        """How often each axiom can and must be violated."""
        return [row for board in self.boards for row in board.denominators()]

    @property
    def implications(self) -> list[Row]:
        """How many committees kept one axiom and violated another."""
        return [row for board in self.boards for row in board.implications()]

    @property
    def ties(self) -> list[Row]:
        """How much each rule's AVR depends on tie-breaking."""
        return [row for board in self.boards for row in board.ties()]

    def avr_rows(self) -> Iterator[Row]:
        for result in self.cells:
            counts, n, where = result.counts["violations"].ravel(), result.profiles, result.where()
            low, high = np.round(wilson(counts / n, n), 8).tolist()
            for i, (rule, axiom) in enumerate(product(result.rules, result.axioms)):
                count = int(counts[i])
                rates = {"violations": count, "rate": count / n, "low": low[i], "high": high[i]}
                yield {**where, "rule": rule, "axiom": axiom, "profiles": n, **rates}

    def distance_rows(self) -> Iterator[Row]:
        for result in self.cells:
            n, where = result.profiles, result.where()
            distances = (result.counts["differences"] / (n * result.swappable)).tolist()
            for (a, first), (b, second) in combinations(enumerate(result.rules), 2):
                pair = {"rule_a": first, "rule_b": second}
                yield {**where, **pair, "profiles": n, "distance": distances[a][b]}

    def outcomes(self, result: CellResult) -> Iterator[Outcome]:
        """The cell's chunks, checked against its tallies, since a later run may replace them."""
        seen = Tally()
        for number in range(result.chunks):
            outcome = Outcome.load(stored_path(self.folder, result.cell.chunk_file(number)))
            # Only the last chunk may be shorter than the rest.
            expected = (
                result.profiles - seen.profiles
                if number == result.chunks - 1
                else result.chunk_size
            )
            if (outcome.rules, outcome.axioms, len(outcome)) != (
                result.rules,
                result.axioms,
                expected,
            ):
                raise self._mismatch()
            seen.add(Tally(len(outcome), outcome.digest, {"violations": outcome.violations()}))
            yield outcome
        if (
            seen.digest != int(result.digest, 16)
            or (seen.counts["violations"] != result.counts["violations"]).any()
        ):
            raise self._mismatch()

    def _mismatch(self) -> InputError:
        return InputError(
            f"the files in {self.folder / 'profiles'} come from another run than these results"
        )

    def per_profile(self) -> Iterator[Row]:
        """A row for each rule on each profile, with its committee and the axioms it violates."""
        for result in self.cells:
            index = 0
            for outcome in self.outcomes(result):
                for p in range(len(outcome)):
                    file = result.files[index] if result.files else None
                    for r, rule in enumerate(outcome.rules):
                        yield {
                            **result.where(),
                            "profile": index,
                            "file": file,
                            "rule": rule,
                            "committee": alternatives_of(outcome.committees[r, p]),
                            "violated": [
                                outcome.axioms[a] for a in np.flatnonzero(outcome.violated[r, :, p])
                            ],
                        }
                    index += 1

    def __repr__(self) -> str:
        profiles = sum(result.profiles for result in self.cells)
        return f"<Results in {self.folder}: {len(self.cells):,} cells, {profiles:,} profiles>"


def load_results(folder: str | os.PathLike[str]) -> Results:
    """Open a result folder."""
    path = Path(folder)
    if not stored_path(path, "manifest.json").is_file():
        if is_unfinished(path):
            raise InputError(
                f"the run in {path} has not finished: run the same command to resume it"
            )
        raise InputError(f"{path} holds no results: `avr-bench run SUITE --out {path}` writes some")
    manifest = read_json(path, "manifest.json")
    if not isinstance(manifest, dict) or manifest.get("format") != FORMAT_NAME:
        raise InputError(f"{path} holds no avr-bench results")
    if (version := manifest.get("format_version")) != FORMAT_VERSION:
        raise InputError(
            f"{path} is in result format {version}, and this avr-bench reads {FORMAT_VERSION}: "
            "upgrade it"
        )
    tallies = read_json(path, "tallies.json")
    try:
        pairs = zip(manifest["cells"], tallies["cells"], strict=True)
        results = Results(path, manifest, [CellResult.from_json(*pair) for pair in pairs])
        for board in results.boards:
            board.rows()
    except (KeyError, TypeError, ValueError, IndexError, AttributeError) as error:
        raise InputError(
            f"the results in {path} are damaged ({error!r}): run the suite again"
        ) from None
    return results


def read_json(folder: Path, name: str) -> Any:
    try:
        return json.loads(stored_path(folder, name).read_bytes())
    except OSError as error:
        raise InputError(f"cannot read {folder / name}: {error.strerror}") from None
    except (ValueError, RecursionError):
        raise InputError(f"{folder / name} is damaged: run the suite again") from None

"""Check, from their manifests and tallies, that runs can be joined into what one run would give.

They must set the same exam, apart from having other cells, and no label may stand for two rules.
What only the stored profiles can show is checked as those are joined, in `joint_cells.py`.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

from avr_bench.elections.cell import Cell
from avr_bench.errors import InputError
from avr_bench.metrics.core.cell_result import CellResult
from avr_bench.metrics.distances.distances_kind import other_than_overlap
from avr_bench.plugins.plugin_kinds import OVERLAP
from avr_bench.plugins.plugin_source import OWN_PACKAGE
from avr_bench.results.compare.common_ground import Runs
from avr_bench.results.compare.same_verdicts import Contradictions
from avr_bench.results.exam.answers import answer_sums, asked_alike
from avr_bench.results.exam.meanings import Meanings
from avr_bench.results.finished_run import Results

_MOST_REASONS = 12


class Part(NamedTuple):
    """What one of the runs holds of a cell."""

    run: Results
    result: CellResult


def require_agreement(runs: Sequence[Results], parts: Mapping[Cell, Sequence[Part]]) -> None:
    """Raise an error that says what the runs disagree on, if anything."""
    for first, second in combinations(runs, 2):
        pair = Runs(first, second)
        refuse_if_any(first, second, _disagreements(pair))
        refuse_if_any(first, second, Contradictions(pair).reasons())
    _require_one_lineup(parts)
    for kind in ("axiom", "measure", "distribution"):
        for label in dict.fromkeys(label for run in runs for label in run.entries(f"{kind}s")):
            _require_one_version(kind, label, parts)


def refuse_if_any(first: Results, second: Results, reasons: Iterable[str]) -> None:
    """Raise an error that names the two runs, if there is any reason not to join them."""
    if listed := list(reasons):
        heading = f"{first.folder} and {second.folder} disagree:"
        raise InputError("\n  ".join([heading, *listed[:_MOST_REASONS]]))


def _disagreements(runs: Runs) -> Iterator[str]:
    yield from _on_settings(runs)
    yield from _on_entries(runs)
    for one, other in runs.pairs:
        profiles = [(result.profiles, result.chunk_size, result.digest) for result in (one, other)]
        if profiles[0] != profiles[1]:
            yield f"the cell {one.cell} holds other profiles in each: give both the same `profiles`"
        elif not one.has_judges_of(other):
            yield f"the cell {one.cell} has other axioms or measures in each"
    for label, rule in runs.base.entries("rules").items():
        # Where both ran it on the same profiles, its committees will tell.
        compared = any(label in one.rules and label in other.rules for one, other in runs.pairs)
        edited = rule.package != OWN_PACKAGE and f"rule {rule.use}" in runs.other_sources
        if edited and label in runs.new.entries("rules") and not compared:
            yield f"rule {label}: its source differs. If both are meant, label one anew with `as`"


def _on_settings(runs: Runs) -> Iterator[str]:
    first, second = runs.base, runs.new
    for key in ("seed", "approval"):
        if (one := getattr(first.suite, key)) != (other := getattr(second.suite, key)):
            yield f"`{key}` is {one} in the first, and {other} in the second"
    distances = [other_than_overlap(run.suite.distances) for run in (first, second)]
    names = [distance.label if distance else OVERLAP for distance in distances]
    if names[0] != names[1]:
        yield f"`distance` is {names[0]} in the first, and {names[1]} in the second"
    elif runs.users_source_differs("distance", names[0]):
        yield f"distance {names[0]}: its source differs"


def _on_entries(runs: Runs) -> Iterator[str]:
    for kind in ("rule", "axiom", "measure", "distance", "distribution"):
        ones, others = (run.entries(f"{kind}s") for run in (runs.base, runs.new))
        if kind in ("axiom", "measure"):
            for label in sorted(ones.keys() ^ others.keys()):
                yield f"{kind} {label}: only one of them has it"
        meanings = Meanings(runs.base, runs.new, kind)
        for label in (label for label in ones if label in others):
            for change in meanings.of_entries(ones[label], others[label]):
                yield f"{kind} {label}: {change}"
            if ones[label].ties != others[label].ties:
                yield f"rule {label}: its `ties` differ"


def _require_one_lineup(parts: Mapping[Cell, Sequence[Part]]) -> None:
    """Leaderboards are told apart by their sizes, so cells of one size need the same rules."""
    seen: dict[tuple[str, int, int], tuple[Cell, set[str]]] = {}
    for cell, of_cell in parts.items():
        rules = {rule for part in of_cell for rule in part.result.rules}
        other, others = seen.setdefault((cell.board, cell.m, cell.k), (cell, rules))
        if missing := rules ^ others:
            has, lacks = (cell, other) if (rule := min(missing)) in rules else (other, cell)
            raise InputError(
                f"the rule {rule} was run on {has}, but by none of these runs on {lacks}: run it "
                "there too, and merge that as well"
            )


def _require_one_version(kind: str, label: str, parts: Mapping[Cell, Sequence[Part]]) -> None:
    """Raise an error unless a single version of a user's plugin accounts for all of its cells.

    A plugin's source includes the files around it, so colleagues with other rules often have other
    versions of an axiom that nobody edited. Such versions count as one in the cells where both
    were run and answered alike.
    """
    cells = [of_cell for of_cell in parts.values() if _uses(of_cell[0].result, kind, label)]
    runs = list(dict.fromkeys(part.run for of_cell in cells for part in of_cell))
    differing: list[tuple[Results, Results]] = []
    for candidate in runs:
        others = [run for run in runs if Runs(candidate, run).users_source_differs(kind, label)]
        if all(_is_vouched_for(f"{kind} {label}", of_cell, others) for of_cell in cells):
            return
        differing.append((candidate, others[0]))
    if differing:
        reason = (
            f"{kind} {label}: its source differs, and the runs do not show that it means the same "
            "in every cell. Run them with one version of it, in a package or folder apart from "
            "the rules"
        )
        refuse_if_any(*differing[0], [reason])


def _uses(result: CellResult, kind: str, label: str) -> bool:
    if kind == "distribution":
        return result.cell.distribution == label
    return label in (result.measures if kind == "measure" else result.axioms + result.inter_profile)


def _is_vouched_for(name: str, parts: Sequence[Part], other_versions: Sequence[Results]) -> bool:
    """Return whether a cell's parts from other versions were checked against the chosen version."""
    chosen = [part for part in parts if part.run not in other_versions]
    if not chosen:
        return False
    if name.startswith("distribution "):
        return True  # the parts are known to hold the same profiles
    return all(
        any(asked_alike(answer_sums(*part), answer_sums(*witness), name) for witness in chosen)
        for part in parts
        if part.run in other_versions
    )

"""Narrow a leaderboard to some of its rules, axioms, distributions and sizes, without running it.

This serves the options of `avr-bench report` that select, such as `--rules` and `-k`. A leaderboard
pools stored counts over its *cells*, each one distribution with one m, k and n.

Dropping a distribution or size drops its cells, and a rule its rows of the counts. Dropping
an axiom takes more, since some counts are sums over the axioms. Those are counted again from the
verdicts that the run stored for each profile. They are read one *chunk* of profiles at a time, and
the stored data of a chunk is an `Outcome`.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from avr_bench.elections.cell import Cell
from avr_bench.errors import InputError, known_spelling, unknown
from avr_bench.metrics.cell_tally import CellTally, select_from_outcome, tally_chunk
from avr_bench.metrics.core.cell_result import CellResult
from avr_bench.metrics.core.job import Labels
from avr_bench.metrics.core.outcome import Outcome
from avr_bench.metrics.rates.inter_profile_kind import INTER_PROFILE
from avr_bench.metrics.rates.rates_kind import RATES
from avr_bench.plugins.axiom_weights import points_of
from avr_bench.plugins.entry_records import EntryRecord
from avr_bench.results.leaderboard import Leaderboard

Names = str | Iterable[str] | None  # as a user gives them; None selects everything

_MOST_LISTED = 13  # labels in one sentence of a caption


def selected_labels(
    kind: str, names: Names, entries: Mapping[str, EntryRecord]
) -> list[str] | None:
    """Return the labels that a user's names select, in the suite's order, or None for all of them.

    `entries` are the suite's rules, axioms or distributions by label, and `kind` is the singular
    word for them in errors. A name is a label, a family of axioms, or a swept plugin, as `urn`
    stands for that distribution at all its values. Several names may have commas between them.
    """
    if names is None:
        return None
    if isinstance(names, str):
        names = [names]

    labels_by_name = _labels_by_name(entries)
    selected = set()
    for text in names:
        for name in _split_names(str(text), labels_by_name):
            spelling = known_spelling(name, labels_by_name)
            if spelling not in labels_by_name:
                raise unknown(f"{kind} of this run", name, labels_by_name)
            selected.update(labels_by_name[spelling])

    if not selected:
        raise InputError(f"name at least one {kind}, or leave the option out to keep them all")
    if len(selected) == len(entries):
        return None
    return [label for label in entries if label in selected]


def selected_sizes(size: str, values: int | Iterable[int], cells: Iterable[Cell]) -> list[int]:
    """Return a user's values of "m", "k" or "n", after checking that some cell has each."""
    wanted = list(values) if isinstance(values, Iterable) else [values]
    known = sorted({getattr(cell, size) for cell in cells} - {None})  # Ballot files have no n.
    for value in wanted:
        if value not in known:
            choices = _labels_text([str(choice) for choice in known]) or "none"
            raise InputError(f"this run has no {size} = {value!r}. Choose from: {choices}")
    return sorted(set(wanted))


def _labels_by_name(entries: Mapping[str, EntryRecord]) -> dict[str, list[str]]:
    """Return the labels that each valid name selects. A label wins over a group of that name."""
    labels_by_name: dict[str, list[str]] = {}
    for label, entry in entries.items():
        for group in (entry.swept_from, entry.family):
            if group:
                labels_by_name.setdefault(group, []).append(label)
    return labels_by_name | {label: [label] for label in entries}


def _split_names(text: str, valid_names: Collection[str]) -> list[str]:
    """Split a text at its commas, unless it is one name, such as `thiele(weights=[1, 1])`."""
    if known_spelling(text, valid_names) in valid_names or "(" in text:
        return [text]
    return [name.strip() for name in text.split(",") if name.strip()]


@dataclass(frozen=True)
class Selection:
    """The labels of the rules, axioms and distributions to keep. None keeps all of that kind."""

    rules: Collection[str] | None = None
    axioms: Collection[str] | None = None
    distributions: Collection[str] | None = None
    sizes: Mapping[str, Collection[int]] = field(default_factory=dict)  # by "m", "k" or "n"

    @property
    def keeps_everything(self) -> bool:
        """Return whether nothing at all is dropped."""
        return self == Selection()

    def apply_to(self, board: Leaderboard) -> Leaderboard | None:
        """Return the selected part of the leaderboard.

        Return None if it has none of the selected distributions, rules or axioms.
        """
        if self.keeps_everything:
            return board

        cells = [
            result
            for result in board.cells
            if _is_selected(result.cell.distribution, self.distributions)
            and all(getattr(result.cell, size) in values for size, values in self.sizes.items())
        ]
        rules = [rule for rule in board.rules if _is_selected(rule, self.rules)]
        has_axioms = self.axioms is None or not set(self.axioms).isdisjoint(board.all_axioms)
        if not (cells and rules and has_axioms):
            return None

        # `board.about` has the descriptions of the suite's rules, axioms and so on, by label.
        labels_by_kind = {"rules": self.rules, "axioms": self.axioms}
        entries_by_kind = {}
        for kind, entries in board.about.items():
            labels = labels_by_kind.get(kind)
            entries_by_kind[kind] = {
                label: entry for label, entry in entries.items() if _is_selected(label, labels)
            }

        narrower = _CellNarrower(
            board=board,
            full_results={result.cell: result for result in cells},
            rules=rules,
            axioms=self.axioms,
        )
        return replace(
            board,
            cells=[narrower.narrowed_result(result) for result in cells],
            about=entries_by_kind,
            # The rules' times are known only over all cells together.
            seconds=board.seconds if len(cells) == len(board.cells) else {},
            outcomes=narrower.narrowed_outcomes,
        )

    def note(self, board: Leaderboard, part: Leaderboard) -> str:
        """Return sentences that say what `part`, the selected part of `board`, covers."""
        sentences = []
        if self.distributions is not None:
            labels = dict.fromkeys(result.cell.distribution for result in part.cells)
            sentences.append(f"Selected distributions: {_labels_text(labels)}.")
        for size, values in self.sizes.items():
            sentences.append(f"Selected {size}: {_labels_text([str(value) for value in values])}.")
        if self.axioms is not None:
            sentences.append(f"Selected axioms: {_labels_text(part.all_axioms)}.")
        if len(part.rules) < len(board.rules):
            sentences.append(f"Selected rules: {len(part.rules)} of {len(board.rules)}.")

        # `min` and `max` bound the violations of all the axioms together, not of some of them.
        bounds = [rule for r, rule in enumerate(part.rules) if part.is_bound(r)]
        if bounds and 0 < len(part.axioms) < len(board.axioms):
            sentences.append(
                f"Unranked: {_labels_text(bounds)}, whose committees were chosen by all the "
                "axioms. On these axioms a rule may do better or worse."
            )
        return " ".join(sentences)


def _is_selected(label: str, selected: Collection[str] | None) -> bool:
    return selected is None or label in selected


def _labels_text(labels: Collection[str]) -> str:
    """Join labels with commas, ending in words such as `and 5 more` if there are many."""
    text = ", ".join(list(labels)[:_MOST_LISTED])
    if len(labels) > _MOST_LISTED:
        text += f" and {len(labels) - _MOST_LISTED:,} more"
    return text


@dataclass(frozen=True)
class _CellNarrower:
    """A reader of a leaderboard's cells that keeps only some rules and axioms."""

    board: Leaderboard  # the whole one
    full_results: Mapping[Cell, CellResult]  # as stored, with all rules and axioms
    rules: list[str]
    axioms: Collection[str] | None

    def narrowed_result(self, full_result: CellResult) -> CellResult:
        """Return a cell's counts for the selected rules and axioms."""
        result = full_result.select_rules([full_result.rules.index(rule) for rule in self.rules])
        labels = self._narrowed_labels(full_result)
        if labels == full_result.labels:
            return result

        # Sums over the axioms cannot be narrowed, so the cell is counted again, chunk by chunk.
        weights = (self.board.about_axioms[axiom].weight for axiom in labels[RATES.name])
        # A tally adds up the chunks' counts. Its `points` are the weights as whole numbers.
        tally = CellTally(points_of(weights), has_files=bool(full_result.files))
        for chunk, outcome in enumerate(self.narrowed_outcomes(full_result)):
            tally.add(chunk, tally_chunk(outcome, tally.points))
        drew_undeclared_lots = np.zeros(len(self.rules), bool)
        return replace(result, labels=labels, counts=tally.counts(drew_undeclared_lots))

    def narrowed_outcomes(self, result: CellResult) -> Iterator[Outcome]:
        """Yield the stored chunks of a result's cell, with only the selected rules and axioms."""
        full_result = self.full_results[result.cell]
        for outcome in self.board.outcomes(full_result):
            yield select_from_outcome(outcome, self.rules, self._narrowed_labels(full_result))

    def _narrowed_labels(self, full_result: CellResult) -> Labels:
        """Return a cell's axioms and measures by kind of result, without the unselected axioms.

        `RATES` is the kind for axioms that judge one committee, and `INTER_PROFILE` for those that
        run a rule again. A kind that has no labels left is dropped, except for `RATES`.
        """
        labels = dict(full_result.labels)
        for kind in (RATES, INTER_PROFILE):
            axioms = labels.get(kind.name, ())
            labels[kind.name] = tuple(axiom for axiom in axioms if _is_selected(axiom, self.axioms))
        return {name: labels[name] for name in labels if labels[name] or name == RATES.name}

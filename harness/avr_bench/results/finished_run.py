"""`Results`, the object through which users read a finished run.

A run's results live in a folder. `opening.py` loads the manifest, which records what was run, and
the counts of each cell (one distribution with one m, k and n). The tables here are made from those
counts each time they are asked for. The results on single profiles stay on disk, and are read only
when needed.

A method under `@TableProperty` is read like a property, and its rows gain a column for each
parameter that the suite sweeps (runs at several values).
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from avr_bench.elections.profile import Profile
from avr_bench.errors import InputError
from avr_bench.metrics.core.cell_result import CellResult
from avr_bench.metrics.core.outcome import Outcome
from avr_bench.plugins.entries import Entry
from avr_bench.plugins.entry_records import EntryRecord
from avr_bench.results.breakdown import Breakdown, rows_with_rank_ranges
from avr_bench.results.cell_chunks import read_cell_chunks
from avr_bench.results.cell_rows import avr_rows, distance_rows, measure_rows
from avr_bench.results.formats.layout import IMPLICATIONS, MANIFEST, WITNESSES, stored_path
from avr_bench.results.formats.stored_schema import (
    Implications,
    LeftOut,
    StoredSuite,
    Witnesses,
    damaged_file_error,
    parse_stored,
)
from avr_bench.results.leaderboard import Leaderboard, board_names_by_cell
from avr_bench.results.profile_rows import profile_rows
from avr_bench.results.redrawing import ProfileFinder
from avr_bench.results.swept_columns import Row, Rows, TableProperty, add_swept_columns
from avr_bench.support.html_table import html_table


@dataclass(eq=False, repr=False)
class Results:
    """The results of a finished run, as `run` and `load_results` return them.

    Each table is a list of dicts, which `pandas.DataFrame` takes as it is. A notebook shows tables
    and results as tables, up to their first 60 rows.

    A cell is one distribution with one m, k and n. Rules are ranked only on the cells and axioms
    that they share, so a run may have several leaderboards, which the column `board` names.

    Each swept parameter is a further column of the tables, such as `alpha`, which is None for the
    entries that do not sweep it. Where its name would be ambiguous, it starts with that of the
    label's column, as in `rule_a_quota`. The CSV files do not have these columns.

    Attributes
    ----------
    folder
        The folder that holds the results. If `run` was given no `out`, it is a temporary one, which
        lasts as long as this object.
    manifest
        The contents of `manifest.json`, the record of what was run.

    Examples
    --------
    >>> import avr_bench as ab
    >>> suite = {"distributions": ["ic"], "rules": ["borda", "bloc"], "axioms": ["jr"]}
    >>> sizes = {"alternatives": 4, "winners": 2, "voters": 5, "profiles": 10}
    >>> results = ab.run(suite | sizes, jobs=1, progress=False)
    >>> [(row["rule"], row["axiom"], row["profiles"]) for row in results.avr]
    [('borda', 'jr', 10), ('bloc', 'jr', 10)]
    >>> sorted(row["rule"] for row in results.leaderboard)
    ['bloc', 'borda']

    The ballots behind any single result can be had again:

    >>> row = next(results.per_profile())
    >>> ab.elect("borda", results.profile(row)) == row["committee"]
    True
    """

    folder: Path
    manifest: dict[str, Any]
    cells: list[CellResult]  # each cell's counts
    # The handle of a temporary `folder`, which is deleted once nothing refers to the handle.
    keep_alive: object = None
    # If a later run into the folder did not finish, this is a message that says so.
    outdated: str = ""
    # The suite's distributions, if this process made the run. They need not be loadable from disk.
    sources: Sequence[Entry[Any]] = ()

    @property
    def partial(self) -> bool:
        """Return whether a plugin failed during the run, and is missing from the results."""
        return bool(self.manifest["partial"])

    @property
    def finished(self) -> str:
        """Return when the run finished, as text.

        An example is `2025-03-01 14:05:09 UTC`. This tells which run the results are, if several
        have written to the same folder.
        """
        to_the_second = self.manifest["finished"][: len("YYYY-MM-DDThh:mm:ss")]
        return f"{to_the_second.replace('T', ' ')} UTC"

    @TableProperty
    def leaderboard(self) -> list[Row]:
        """Return a row for each rule on each leaderboard, best first.

        A row has the `board`, the `rule`, its `rank`, the number of `profiles`, and its axiom
        violation rate `avr` with the 95% interval from `low` to `high`. Without committee axioms,
        `avr` is None. `p_next` is the p-value of the difference from the next rule, and
        `beats_next` says whether that is significant. Bounds such as `min` have no rank.

        Further columns give the mean over each family of axioms (as in `proportionality_avr`), the
        `ivr` if there are inter-profile axioms, `seconds_per_profile`, and the rule's `best_rank`
        and `worst_rank` over the distributions.
        """
        return [row for board in self.boards for row in rows_with_rank_ranges(board)]

    def leaderboard_by(self, by: str) -> list[Row]:
        """Rank the rules anew under each distribution, or at each m, k or n.

        Parameters
        ----------
        by
            One of `"distribution"`, `"m"`, `"k"` and `"n"`.

        Returns
        -------
        list of dict
            A row for each value and rule, as in `leaderboard` but without the times and the ranges
            of ranks. The value is in the column that `by` names. Intervals and tests are made
            within that value.

        Raises
        ------
        InputError
            If `by` is none of the four.
        """
        rows = [row for board in self.boards for row in Breakdown.of(board, by).rows()]
        return Rows(add_swept_columns(self.suite, rows))

    @TableProperty
    def avr(self) -> list[Row]:
        """Return the rows of `avr.csv`, one for each cell, rule and axiom.

        The columns are `distribution`, `m`, `k`, `n`, `rule`, `axiom`, `profiles`, `violations`,
        `rate`, and the rate's 95% interval from `low` to `high`. For ballot files, `n` is None.
        """
        return list(avr_rows(self.suite, self.cells))

    @TableProperty
    def distances(self) -> list[Row]:
        """Return the rows of `distances.csv`, one for each cell and pair of rules.

        The columns are `distribution`, `m`, `k`, `n`, `rule_a`, `rule_b`, `profiles`, and the mean
        `distance` between the two rules' committees.
        """
        return list(distance_rows(self.suite, self.cells))

    @TableProperty
    def measures(self) -> list[Row]:
        """Return the rows of `measures.csv`, one for each cell, rule and measure.

        The columns are `distribution`, `m`, `k`, `n`, `rule`, `measure`, `profiles`, `mean`, and
        the mean's 95% interval from `low` to `high`.
        """
        return list(measure_rows(self.suite, self.cells))

    @TableProperty
    def measure_leaderboard(self) -> list[Row]:
        """Return a row for each measure and rule on each leaderboard, best first within a measure.

        A row has the `measure`, whether higher or lower is `better`, the rule's `mean` with its
        interval from `low` to `high`, and `rank`, `p_next` and `beats_next` as in `leaderboard`.
        Over the `best_profiles` profiles on which every committee was tried, `best` is the best
        achievable mean, and `reached` is the share on which the rule did as well. Both are None if
        there are no such profiles.
        """
        return [row for board in self.boards for row in board.measure_rows()]

    @TableProperty
    def inter_profile_leaderboard(self) -> list[Row]:
        """Return a row for each rule on each leaderboard with inter-profile axioms, best first.

        `ivr` is the rule's mean violation rate over those axioms. `rank`, `low`, `high`, `p_next`
        and `beats_next` are as in `leaderboard`. All are None for a rule that some axiom could not
        judge in some cell.
        """
        rows = []
        for board in self.boards:
            if board.inter_profile is not None:
                rows += [{"board": board.name, **row} for row in board.inter_profile.rows()]
        return rows

    @TableProperty
    def witnesses(self) -> list[Row]:
        """Return a stored violation for each rule and each inter-profile axiom that it violated.

        There is one for each leaderboard. A row has a `sentence` on the violation, the committees
        `before` and `after` the change, the profile's `cell`, `source` and `ballots`, and a
        sentence on whether a `tie` matters. A sampled profile is `shrunk` first, except under
        `ties: random`, so the row also has the example's own `m`, `k` and `n`. If the rule reads
        approvals from rankings, `approvals` has those of each line of ballots. The sentences in
        `setting` and `ballot_order` give the tie order, and the ballots' order if that may matter.
        """
        if not stored_path(self.folder, WITNESSES).exists():
            return []
        stored = parse_stored(Witnesses, read_json(self.folder, WITNESSES), self.folder / WITNESSES)
        return [dict(witness) for witness in stored.witnesses]

    @TableProperty
    def denominators(self) -> list[Row]:
        """Return a row for each axiom on each leaderboard: how often it can and must be violated.

        `can` is the share of profiles on which some committee violates the axiom, and `must` is the
        share on which all do. This table is part of the diagnostics, which cover only the cells
        that are small enough for every possible committee to be judged.
        """
        return [row for board in self.boards for row in board.denominators()]

    @TableProperty
    def implications(self) -> list[Row]:
        """Return a row for each ordered pair of axioms on each leaderboard, from the diagnostics.

        `committees` is the number of committees, over all profiles, that satisfied the axiom `kept`
        but not the axiom `violated`. If it is 0, the one implied the other on the profiles seen.
        """
        return [row for board in self.boards for row in board.implications()]

    @TableProperty
    def conflicts(self) -> list[Row]:
        """Return a row for each minimal set of axioms that no committee kept together.

        On each leaderboard, the commonest comes first. A row has the `axioms`, the number of
        `profiles` on which they conflicted, and their `share` of the profiles that have
        diagnostics. An example is given by `cell`, `source` and `ballots`, with the `approvals` of
        each line of rankings.
        """
        stored = self.stored_implications()
        return [row for board in self.boards for row in board.conflict_rows(stored)]

    @TableProperty
    def ties(self) -> list[Row]:
        """Return a row for each rule that reports its ties, on how much they affect its results.

        `tied` is the share of profiles on which the rule had several tied committees. `avr` is its
        axiom violation rate as it ran, and `best`, `mean` and `worst` are that rate over its tied
        committees. All cover only the cells that have diagnostics. A rule has no row unless it
        reported its ties in all of those.
        """
        return [row for board in self.boards for row in board.ties()]

    def per_profile(self) -> Iterator[Row]:
        """Iterate over the results of each rule on each single profile, reading them from disk.

        Yields
        ------
        dict
            The cell's `distribution`, `m`, `k` and `n`, the number of the `profile` in that cell,
            its ballot `file` or None, the `rule`, its `committee`, and the list of axioms that it
            `violated`. If the suite has measures, `measures` has their values by label. If it has
            inter-profile axioms, `applied` lists those that demanded anything, and `not_applicable`
            those that could not judge the rule.

        Raises
        ------
        InputError
            If the stored profiles are missing or damaged, or a later run has replaced them.
        """
        for result in self.cells:
            rows = profile_rows(self.suite, result, self.outcomes(result))
            yield from add_swept_columns(self.suite, rows)

    def profile(self, row: Mapping[str, Any]) -> Profile:
        """Return the profile behind a row of `per_profile`.

        Ballots are not stored, so the profile is drawn or read again, which runs the suite's plugin
        files. Profiles that you gave as a list, or drew from a bare function, are available only
        from the object that `run` returned.

        Parameters
        ----------
        row
            A row of `per_profile`. Only its `distribution`, `m`, `k`, `n` and `profile` are read.

        Returns
        -------
        Profile
            The ballots, with the run's seats and approval setting.

        Raises
        ------
        InputError
            If the row is not one of these results', if the profile is not available, or if it no
            longer matches the stored digest.
        """
        return self._profile_finder.profile(row)

    @cached_property
    def suite(self) -> StoredSuite:
        """Return the suite as it was run, from the manifest.

        :meta private:
        """
        return parse_stored(StoredSuite, self.manifest["suite"], self.folder / MANIFEST)

    def stored_implications(self) -> Implications | None:
        """Return the examples of conflicts and of failed implications, or None if there are none.

        :meta private:
        """
        path = stored_path(self.folder, IMPLICATIONS)
        if not path.exists():
            return None
        return parse_stored(Implications, read_json(self.folder, IMPLICATIONS), path)

    def entries(self, kind: str) -> dict[str, EntryRecord]:
        """Return the suite's entries (plugins with their parameters) of one kind, by label.

        `kind` is `rules`, `axioms`, `measures`, `distances` or `distributions`.

        :meta private:
        """
        return {entry.label: entry for entry in getattr(self.suite, kind)}

    @cached_property
    def boards(self) -> list[Leaderboard]:
        """Return a leaderboard for each kind of profile and each set of rules and axioms.

        :meta private:
        """
        board_of_cell = board_names_by_cell(self.cells)
        about = {kind: self.entries(kind) for kind in ("rules", "axioms", "measures", "distances")}
        return [
            Leaderboard(
                name=name,
                cells=[result for result in self.cells if board_of_cell[result.cell] == name],
                about=about,
                seconds=self.manifest["timings"]["seconds_per_profile"].get(name, {}),
                outcomes=self.outcomes,
                left_out=LeftOut(**self.manifest.get("left_out", {}).get(name, {})),
            )
            for name in dict.fromkeys(board_of_cell.values())
        ]

    def outcomes(self, result: CellResult) -> Iterator[Outcome]:
        """Yield a cell's stored files of per-profile results, checking that they are this run's.

        :meta private:
        """
        # As a generator, this refers to `self`, and so keeps a temporary folder from being deleted.
        yield from read_cell_chunks(self.folder, result)

    @cached_property
    def _profile_finder(self) -> ProfileFinder:
        return ProfileFinder(self.folder, self.suite, self.cells, self.outcomes, self.sources)

    def _repr_html_(self) -> str:
        """Return the leaderboard as an HTML table, which is how a notebook shows this object."""
        rows = self.leaderboard
        caption = repr(self).removeprefix("<").removesuffix(">")
        if self.partial:
            caption += ", partial"
        return html_table(rows, len(rows), caption)

    def __repr__(self) -> str:
        profiles = sum(result.profiles for result in self.cells)
        run = f"{self.finished}, not the latest run" if self.outdated else self.finished
        return (
            f"<Results in {self.folder} of {run}: {len(self.cells):,} cells, {profiles:,} profiles>"
        )


def read_json(folder: Path, name: str) -> Any:
    """Return the data in a result folder's JSON file. Raise InputError if it is lost or damaged."""
    try:
        return json.loads(stored_path(folder, name).read_bytes())
    except OSError as error:
        raise InputError(f"cannot read {folder / name}: {error.strerror}") from None
    except (ValueError, RecursionError):
        raise damaged_file_error(folder / name, "it is not JSON") from None

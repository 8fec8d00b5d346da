"""Build the main tables of a leaderboard, the notes below them, and a run's JSON.

A *leaderboard* pools the rules' results over the cells that share their rules and axioms, where a
*cell* is one distribution of profiles with one m, k and n. It ranks the rules by their axiom
violation rate (AVR), the weighted share of axioms that a rule's committee violates. *Bounds* are
the rules `min` and `max`, which elect the committees with the fewest and the most violations. They
are not ranked, and stand in a table's footer.

The leaderboard's arrays are indexed by rule number `r` and axiom number `a`. `board.order` lists
the rule numbers from best to worst, with the bounds last.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from avr_bench.display.phrases import Name, names_of_kind
from avr_bench.display.table import (
    CLAIM_MARKS,
    MARGINS_NOTE,
    Table,
    distance_text,
    duration_text,
    rate_text,
    rate_with_margin,
    rates_note,
)
from avr_bench.display.tables import breakdown_tables, inter_profile_tables, measure_tables
from avr_bench.kernels.arrays import Floats
from avr_bench.metrics.inference.statistics import wilson_interval
from avr_bench.plugins.plugin_kinds import OVERLAP
from avr_bench.results.breakdown import Breakdown, rows_with_rank_ranges
from avr_bench.results.finished_run import Results
from avr_bench.results.leaderboard import Leaderboard
from avr_bench.results.settings import unusual_settings
from avr_bench.support.wording import counted

BOUNDS_NOTE = "Unranked rows are bounds."
_LONGEST_FAMILY_HEADING = 8  # characters; a longer name would widen its column of numbers


class _Column(NamedTuple):
    """A column of the leaderboard, to the right of the AVR and its statistics."""

    heading: str
    cells: list[str]  # a text for each rule, in the leaderboard's order
    meaning: str  # for the note below the table, without a full stop


def leaderboard_table(board: Leaderboard, brief: bool = False) -> Table:
    """Return the table of rules, best first, with their AVR, its interval and further columns.

    A `brief` table, which is for one column of a paper, lacks the families' means and the time.

        #  rule     AVR       95% CI  sig.  ranks  propor.    time
        1  borda  .0158  .0112–.0221   yes    1–3    .0031  1.1 µs
    """
    headings = ["#", "rule", "AVR", "95% CI", "sig."]
    rows = measure_tables.ranked_rows(board.avr)
    legend = [
        "AVR: the share of axioms violated; lower is better.",
        f"sig.: {measure_tables.SIGNIFICANCE_MEANING}",
    ]

    for column in _further_columns(board, brief):
        headings.append(column.heading)
        legend.append(f"{column.heading}: {column.meaning}.")
        for row, cell in zip(rows, column.cells, strict=True):
            row.append(cell)

    if any(board.bounds):
        legend.append(BOUNDS_NOTE)
    notes = [" ".join(legend), *weights_notes(board), *left_out_notes(board)]
    return Table(
        board_title(board),
        headings,
        rows,
        text_columns=2,
        footer_rows=sum(board.bounds),
        notes=notes,
    )


def _further_columns(board: Leaderboard, brief: bool) -> Iterator[_Column]:
    """Yield the range of ranks and, unless `brief`, the mean by family of axioms and the time."""
    rows = board.rows()

    by_distribution = Breakdown.of(board)
    if len(by_distribution.parts) > 1:
        ranges = [breakdown_tables.rank_range_text(by_distribution, row["rule"]) for row in rows]
        yield _Column("ranks", ranges, "its best and worst under any one distribution")
    if brief:
        return

    for family in board.families:  # A family is a set of axioms, such as those of proportionality.
        means = [rate_text(row[f"{family}_avr"], digits=4) for row in rows]
        yield _Column(_abbreviated(family), means, f"over the {family} axioms")

    times = [row["seconds_per_profile"] for row in rows]
    if any(times):  # They are not known for a selection of the profiles.
        yield _Column(
            "time", [duration_text(time) if time else "" for time in times], "per profile"
        )


def _abbreviated(family: str) -> str:
    """Cut a long name to six letters, or five if the sixth is a vowel, as in `propor.`."""
    if len(family) <= _LONGEST_FAMILY_HEADING:
        return family
    letters = 5 if family[5] in "aeiou" else 6
    return f"{family[:letters]}."


def rates_by_axiom_table(board: Leaderboard, with_intervals: bool = False) -> Table:
    """Return each rule's violation rate on each axiom, marked where the rule makes a claim.

    If `with_intervals` is set, each rate is followed by the longer arm of its 95% interval.
    """
    lows, highs = wilson_interval(board.rates, board.observations)
    rows = []
    for r in board.order:
        cells = []
        for rate, low, high, claim in zip(
            board.rates[r], lows[r], highs[r], board.claims[r], strict=True
        ):
            text = rate_with_margin(rate, low, high) if with_intervals else rate_text(rate)
            cells.append(text + CLAIM_MARKS[claim])
        rows.append([Name.of("rule", board.rules[r]), *cells])

    notes = [rates_note(board.observations, set(board.claims.flat))]
    return Table(
        "Violation rate by axiom",
        ["rule", *names_of_kind("axiom", board.axioms)],
        rows,
        footer_rows=sum(board.bounds),
        notes=[MARGINS_NOTE, *notes] if with_intervals else notes,
    )


def distance_table(board: Leaderboard, matrix: Floats, title: str, top: int | None) -> Table:
    """Return a [rule, rule] matrix of distances as a triangle, for the `top` best rules or all.

    The rows are numbered, and those numbers head the columns:

           rule      1     2  3
        1  borda     –
        2  bloc   .147     –
        3  sntv   .241  .161  –
    """
    order = board.order[:top]
    largest = matrix.max()
    positions = [str(position) for position in range(1, len(order) + 1)]

    rows = []
    for i, r in enumerate(order):
        distances = [distance_text(matrix[r, better], largest) for better in order[:i]]
        blanks = [""] * (len(order) - i - 1)
        rows.append([positions[i], Name.of("rule", board.rules[r]), *distances, "–", *blanks])
    headings = ["", "rule", *positions]
    return Table(title, headings, rows, text_columns=2, notes=[distance_note(board)])


def learned_models_table(results: Results) -> Table:
    """Return a row for each model that a learned rule fitted, if the rule gives a summary of it."""
    rows = []
    for model in results.manifest["models"]:
        if model["summary"]:
            trained_on = "{distribution}, m={m}, k={k}".format(**model["trained_on"])
            rows.append([Name.of("rule", model["rule"]), trained_on, model["summary"]])
    return Table("Learned models", ["rule", "trained on", "model"], rows, text_columns=3)


def board_title(board: Leaderboard) -> str:
    """Return a title such as `Sampled rankings: 480 profiles in 16 cells, 5 axioms`."""
    axiom = "committee axiom" if board.inter_profile else "axiom"
    return f"{board.name}: {board_size(board)}, {counted(len(board.axioms), axiom)}"


def board_size(board: Leaderboard) -> str:
    """Return text such as `480 profiles in 16 cells`."""
    return f"{counted(board.profiles, 'profile')} in {counted(len(board.cells), 'cell')}"


def distance_note(board: Leaderboard) -> str:
    """Return a sentence that names the suite's distance, or explains the default one."""
    if board.distance:
        return f"The distance is {board.distance.label}."
    return "0 means always the same committee, and 1 as different as committees can be."


def left_out_notes(board: Leaderboard) -> list[str]:
    """Return notes that name the suite's rules, axioms and measures that the leaderboard lacks."""
    notes = []
    # `about_rules` and `about_axioms` describe all of the suite's, by label.
    # The run records the labels that cannot serve the leaderboard's sizes. Any other label is
    # missing because it needs rankings, and the leaderboard has approval ballots.
    for kind, in_suite, on_board, wrong_size in (
        ("Rules", board.about_rules, board.rules, board.left_out.rules),
        ("Axioms", board.about_axioms, board.all_axioms, board.left_out.axioms),
    ):
        need_rankings = [label for label in in_suite if label not in (*on_board, *wrong_size)]
        if need_rankings:
            labels = ", ".join(need_rankings)
            notes.append(f"{kind} not applicable, since they need rankings: {labels}.")
        if wrong_size:
            labels = ", ".join(wrong_size)
            notes.append(f"{kind} left out, since they cannot serve these sizes: {labels}.")

    if missing_measures := _missing_measures(board):
        labels = ", ".join(missing_measures)
        notes.append(f"Measures left out, since they cannot serve these profiles: {labels}.")
    if board.left_out.narrowed:  # These rules take a list of axioms, as `min` does, and lost some.
        labels = ", ".join(board.left_out.narrowed)
        notes.append(f"Only the axioms that remain are used by {labels}.")
    return notes


def weights_notes(board: Leaderboard) -> list[str]:
    """Return one note such as `Weights: jr 3; 1 for the rest.`, or none if all weights are 1."""
    axioms_and_weights = zip(board.axioms, board.weights, strict=True)
    unusual = [f"{axiom} {weight:g}" for axiom, weight in axioms_and_weights if weight != 1]
    if not unusual:
        return []
    rest = "; 1 for the rest" if len(unusual) < len(board.axioms) else ""
    return [f"Weights: {', '.join(unusual)}{rest}."]


def settings_notes(board: Leaderboard) -> list[str]:
    """Return one note on the settings that are not the defaults, or none if there are none."""
    rules = [board.about_rules[label] for label in board.rules]
    other_entries = [
        entry for kind in board.about if kind != "rules" for entry in board.about[kind].values()
    ]
    settings = unusual_settings(rules, other_entries)
    return [f"Not at the defaults: {settings}."] if settings else []


def _missing_measures(board: Leaderboard) -> list[str]:
    """Return the labels of the suite's measures that none of the leaderboard's cells has."""
    return [label for label in board.about["measures"] if label not in board.measures]


def as_json(results: Results, by: Sequence[str] = ()) -> dict[str, Any]:
    """Return the results as the data that `run` and `show` print with `--json`.

    Each of `by` ("distribution", "m", "k" or "n") adds the rules' ranking at each of its values.
    """
    manifest_keys = "partial", "failures", "refuted", "models", "notes"
    return {
        "folder": str(results.folder),
        # This is the label of the suite's one distance, or else the name of the default.
        "distance": next(iter(results.entries("distances")), OVERLAP),
        "boards": [_board_json(board, by) for board in results.boards],
        **{key: results.manifest[key] for key in manifest_keys},
    }


def _board_json(board: Leaderboard, by: Sequence[str]) -> dict[str, Any]:
    """Return one leaderboard as JSON data."""
    in_suite = (*board.about_rules, *board.about_axioms)
    on_board = (*board.rules, *board.all_axioms)
    missing = [label for label in in_suite if label not in on_board]
    return {
        "name": board.name,
        "profiles": board.profiles,
        "weights": dict(zip(board.axioms, board.weights, strict=True)),
        "rules": _rules_json(board),
        "not_applicable": missing + _missing_measures(board),
        "left_out": board.left_out.model_dump(),
        "denominators": board.denominators(),  # how often each axiom can and must be violated
        "ties": board.ties(),
        **{f"by_{key}": Breakdown.of(board, key).rows() for key in by},
    }


def _rules_json(board: Leaderboard) -> list[dict[str, Any]]:
    """Return the leaderboard's rows, best first, each with the rule's results in full."""
    low, high = wilson_interval(board.rates, board.observations)
    violations = board.total("violations")
    measures = measure_tables.as_json(board)
    inter_profile = inter_profile_tables.as_json(board.inter_profile) if board.inter_profile else {}

    rows = rows_with_rank_ranges(board)
    for row, r in zip(rows, board.order, strict=True):
        row["axioms"] = {
            axiom: {
                "violations": int(violations[r, a]),
                "rate": board.rates[r, a],
                "low": low[r, a],
                "high": high[r, a],
                "claim": str(board.claims[r, a]) or None,
            }
            for a, axiom in enumerate(board.axioms)
        }
        if inter_profile:
            row["inter_profile"] = inter_profile[row["rule"]]
        row["measures"] = measures[row["rule"]]
        if board.distances is not None:
            row["distances"] = dict(zip(board.rules, board.distances[r].tolist(), strict=True))
    return rows

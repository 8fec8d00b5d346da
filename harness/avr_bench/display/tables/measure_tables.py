"""Show how the rules rank by each of a leaderboard's measures.

A *measure*, such as coverage, gives a committee a number on a profile. Rules are ranked by their
mean of it. Each measure gets a ranking, and two overview tables have a column for each measure. The
first five columns of a ranking serve for violation rates too, so other modules use `ranked_rows`.

Where there were few enough committees to try them all, the run also knows the best achievable
value, and on what share of the profiles each rule reached it. *Bounds* are the unranked rules `min`
and `max`, which stand in a table's footer.

A `RuleRanking` holds the means by one measure. It refers to a rule by its position `r`, and `order`
lists those positions from best to worst. Its `best` is the mean of the best achievable value, and
`reached[r]` is the share of profiles on which the rule got that value.
"""

from collections.abc import Iterator, Mapping
from math import isfinite
from typing import Any

from avr_bench.display.phrases import Name, phrase
from avr_bench.display.table import (
    NamedTable,
    Table,
    interval_text,
    metric_heading,
    rate_text,
    value_text,
)
from avr_bench.metrics.core.rule_ranking import Metric, RuleRanking
from avr_bench.results.leaderboard import Leaderboard
from avr_bench.suites.boards import sizes_text
from avr_bench.support.wording import counted

SIGNIFICANCE_MEANING = (
    "whether it beats the next rule, by a paired test at 5% corrected for all pairs."
)
# None is for a bound, and for the last ranked rule, which has no next one.
_BEATS_NEXT = {True: "yes", False: "no", None: ""}


def ranked_rows(ranking: RuleRanking) -> list[list[str]]:
    """Return a row for each rule, best first, such as `["1", "borda", ".0158", ".01–.02", "yes"]`.

    A row has the rank, label, mean and 95% interval, and says whether the rule beats the next one
    significantly.
    """
    return [
        [
            str(row["rank"] or ""),
            Name.of("rule", row["rule"]),
            value_text(row["mean"], ranking.metric),
            interval_text(row["low"], row["high"], ranking.metric),
            _BEATS_NEXT[row["beats_next"]],
        ]
        for row in ranking.rows()
    ]


def ranking_table(board: Leaderboard, ranking: RuleRanking) -> Table:
    """Return the table of rules, best first by one of the leaderboard's measures."""
    metric = ranking.metric
    headings = ["#", "rule", "mean", "95% CI", "sig."]
    rows = ranked_rows(ranking)
    legend = f"{metric.better.title()} is better. sig.: {SIGNIFICANCE_MEANING}"

    if ranking.best is not None and ranking.reached is not None:
        headings.append("at best")
        for row, r in zip(rows, ranking.order, strict=True):
            row.append(rate_text(ranking.reached[r]))
        legend += (
            f" The best achievable mean is {value_text(ranking.best, metric)}. at best: the share "
            "of profiles on which no committee has a better value than the rule's."
        )

    return Table(
        phrase(Name.of("measure", metric.label), f": {counted(ranking.profiles, 'profile')}"),
        headings,
        rows,
        text_columns=2,
        footer_rows=sum(ranking.bounds),
        notes=[legend, *_served_sizes_notes(board, ranking), *_best_value_notes(ranking)],
    )


def overview_tables(board: Leaderboard) -> Iterator[NamedTable]:
    """Yield the rules' means by every measure, and how often they reach the best values."""
    if not board.measures:
        return
    yield "measures", _means_table(board)
    if table := _reaching_best_table(board):
        yield "measures-best", table


def _means_table(board: Leaderboard) -> Table:
    """Return a row for each rule, in the leaderboard's order, and a column for each measure."""
    rankings = list(board.measures.values())
    columns = [
        {row["rule"]: _mean_cell(row, ranking.metric) for row in ranking.rows()}
        for ranking in rankings
    ]
    rules = [Name.of("rule", board.rules[r]) for r in board.order]

    notes = [
        "↑: higher is better. ↓: lower is better. Each mean is followed by the longer arm of its "
        f"95% interval, and by its rank. A * shows {SIGNIFICANCE_MEANING}"
    ]
    for ranking in rankings:
        notes += _served_sizes_notes(board, ranking)
    return Table(
        "Mean by measure",
        ["rule", *(metric_heading(ranking.metric) for ranking in rankings)],
        [[rule, *(column[rule] for column in columns)] for rule in rules],
        footer_rows=sum(rankings[0].bounds),
        notes=notes,
    )


def _mean_cell(row: Mapping[str, Any], metric: Metric) -> str:
    """Write a row of a ranking as `.0806±.0079  *1`, where `*` means that it beats the next."""
    longer_arm = max(row["mean"] - row["low"], row["high"] - row["mean"])
    margin = f"±{value_text(longer_arm, metric)}" if isfinite(longer_arm) else ""
    star = "*" if row["beats_next"] else ""
    rank = f"{star}{row['rank'] or '–'}"
    return f"{value_text(row['mean'], metric)}{margin} {rank:>3}"


def _reaching_best_table(board: Leaderboard) -> Table | None:
    """Return how often each rule reaches each measure's best value, or None if none is known."""
    headings = ["rule"]
    rows: list[list[str]] = [[Name.of("rule", board.rules[r])] for r in board.order]
    footer = ["best achievable mean"]
    notes = ["The share of profiles on which no committee has a better value than the rule's."]

    for ranking in board.measures.values():
        if ranking.best is None or ranking.reached is None:
            continue
        headings.append(metric_heading(ranking.metric))
        for row, r in zip(rows, board.order, strict=True):
            row.append(rate_text(ranking.reached[r]))
        footer.append(value_text(ranking.best, ranking.metric))
        notes += _best_value_notes(ranking)

    if len(headings) == 1:
        return None  # No measure has added a column.
    title = "How often each rule reaches the best achievable value"
    return Table(title, headings, [*rows, footer], footer_rows=1, notes=notes)


def _served_sizes_notes(board: Leaderboard, ranking: RuleRanking) -> Iterator[str]:
    """Yield a note on the sizes that a measure covers, if it misses some of the leaderboard's."""
    if len(ranking.cells) < len(board.cells):  # A cell is one distribution with one m, k and n.
        served_sizes = {(result.cell.m, result.cell.k) for result in ranking.cells}
        all_sizes = {(result.cell.m, result.cell.k) for result in board.cells}
        sizes = sizes_text(served_sizes, all_sizes)
        yield f"{ranking.metric.label} is over {sizes}, which are all it serves."


def _best_value_notes(ranking: RuleRanking) -> Iterator[str]:
    """Yield a note if the measure's best value is known on only some of the profiles."""
    if 0 < ranking.best_profiles < ranking.profiles:
        yield (
            f"The best {ranking.metric.label} is over the "
            f"{counted(ranking.best_profiles, 'profile')} of {ranking.profiles:,} with few "
            "enough committees to try them all."
        )


def as_json(board: Leaderboard) -> dict[str, dict[str, dict[str, Any]]]:
    """Return the results by rule and then by measure. An unknown end of an interval is None."""
    data: dict[str, dict[str, dict[str, Any]]] = {rule: {} for rule in board.rules}
    for row in board.measure_rows():
        result = {key: row[key] for key in row if key not in ("board", "rule", "measure")}
        for end in ("low", "high"):
            if not isfinite(result[end]):
                result[end] = None
        data[row["rule"]][row["measure"]] = result
    return data

"""Show whether a leaderboard's ranking holds under each distribution, or at each m, k or n.

A pooled rank can hide that a rule is first in one setting and seventh in another. A *breakdown*
ranks the rules anew on the profiles with each value of one such setting. Its table gives each mean
with its rank in that column:

    #  rule   ranks        all      m = 4      m = 5
    2  borda    2–5  .0158 (2)  .0155 (2)  .0161 (5)

A `RuleRanking` refers to a rule by its position `r` in `rules`, and `order` lists those from best
to worst. Last come the *bounds*, yardsticks such as the rules `min` and `max`, which have no rank.
"""

from collections.abc import Iterator

from avr_bench.display.phrases import Name
from avr_bench.display.table import NamedTable, Table, value_text
from avr_bench.metrics.core.rule_ranking import Metric, RuleRanking
from avr_bench.results.breakdown import Breakdown, Value
from avr_bench.results.leaderboard import Leaderboard


def tables(
    board: Leaderboard, by: str = "distribution", metric: Metric | None = None
) -> Iterator[NamedTable]:
    """Yield the table with a column for each value of `by`, unless nothing ranks the rules.

    `by` is "distribution", "m", "k" or "n". By default, the metric is the one that ranks the
    leaderboard.
    """
    breakdown = Breakdown.of(board, by, metric)
    overall = breakdown.overall
    if overall is None:
        return
    by = breakdown.by  # in its standard spelling
    metric = overall.metric

    columns = [_mean_cells(ranking) for ranking in (overall, *breakdown.rule_rankings.values())]
    rows = []
    for r in overall.order:
        rule = Name.of("rule", overall.rules[r])
        means = [column.get(rule, "") for column in columns]
        rows.append([str(overall.ranks.get(r, "")), rule, rank_range_text(breakdown, rule), *means])

    note = (
        f"Each {metric.label if metric.is_rate else 'mean'} is followed by its rank in that "
        f"column; {metric.better} is better. ranks: the rule's best and worst over the values of "
        f"{by}. all: pooled over them."
    )
    table = Table(
        f"{board.name}: {metric.label} by {by}",
        ["#", "rule", "ranks", "all", *(_heading(by, value) for value in breakdown.rule_rankings)],
        rows,
        text_columns=2,
        footer_rows=sum(overall.bounds),
        notes=[note],
    )
    yield f"leaderboard-by-{by}", table


def rank_range_text(breakdown: Breakdown, rule: str) -> str:
    """Write the rule's best and worst rank as `1–7`, as `3` if they agree, or "" if unranked."""
    if rule not in breakdown.rank_ranges:
        return ""
    best, worst = breakdown.rank_ranges[rule]
    return str(best) if best == worst else f"{best}–{worst}"


def _heading(by: str, value: Value) -> str:
    """Return a column's heading. Ballot files have no n, since each has its own voters."""
    if by == "distribution":
        return Name.of("distribution", str(value))
    return f"{by} = {value or 'as filed'}"


def _mean_cells(ranking: RuleRanking) -> dict[str, str]:
    """Return, by rule, its mean and rank, such as `.0158 (2)`, padded so that the means align."""
    rank_width = len(f"({len(ranking.ranked)})")
    cells = {}
    for r, rule in enumerate(ranking.rules):
        rank = f"({ranking.ranks.get(r, '–')})"
        cells[rule] = f"{value_text(ranking.means[r], ranking.metric)} {rank:>{rank_width}}"
    return cells

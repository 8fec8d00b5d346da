"""Take a leaderboard apart by distribution, m, k or n, to show whether its ranking holds.

A leaderboard pools many cells, each of which is one distribution with one m, k and n. A pooled rank
can hide that a rule is first under one distribution and seventh under another. So the cells are
grouped by one of those four, and the rules are ranked anew within each group.
"""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from avr_bench.errors import known_spelling, unknown
from avr_bench.metrics.core.rule_ranking import Metric, RuleRanking
from avr_bench.results.leaderboard import Leaderboard
from avr_bench.suites.defaults import BREAKDOWNS

# A distribution's label, or a value of m, k or n. Files of real elections vary in size, so their n
# is None. No leaderboard mixes them with sampled profiles, so None is never sorted among numbers.
Value = str | int | None


@dataclass(frozen=True)
class Breakdown:
    """A leaderboard that is split into one part for each value of `by`."""

    board: Leaderboard
    by: str  # `distribution`, `m`, `k` or `n`
    metric: Metric | None = None  # by which to rank the rules; None for the leaderboard's main one

    @classmethod
    def of(
        cls, board: Leaderboard, by: str = "distribution", metric: Metric | None = None
    ) -> "Breakdown":
        """Split a leaderboard. Raise InputError if `by` is not `distribution`, `m`, `k` or `n`."""
        column = known_spelling(str(by), BREAKDOWNS)  # This only mends the letter case.
        if column not in BREAKDOWNS:
            raise unknown("way to split a leaderboard", by, BREAKDOWNS)
        return cls(board, column, metric)

    @cached_property
    def parts(self) -> dict[Value, Leaderboard]:
        """Return a leaderboard for each value: distributions in the suite's order, sizes rising."""
        cells_by_value = defaultdict(list)
        for result in self.board.cells:
            cells_by_value[getattr(result.cell, self.by)].append(result)
        values = list(cells_by_value) if self.by == "distribution" else sorted(cells_by_value)
        # Times are known only for the whole leaderboard.
        return {
            value: replace(self.board, cells=cells_by_value[value], seconds={}) for value in values
        }

    @cached_property
    def overall(self) -> RuleRanking | None:
        """Return the ranking on the whole leaderboard, or None if nothing ranks the rules."""
        return self.board.ranking_by(self.metric) if self.metric else self.board.main_ranking

    @cached_property
    def rule_rankings(self) -> dict[Value, RuleRanking]:
        """Return each part's ranking by the metric of `overall`, if the part has that metric.

        A part lacks a measure that cannot be computed in any of its cells.
        """
        if self.overall is None:
            return {}
        rankings = {}
        for value, part in self.parts.items():
            if ranking := part.ranking_by(self.overall.metric):
                rankings[value] = ranking
        return rankings

    @cached_property
    def rank_ranges(self) -> dict[str, tuple[int, int]]:
        """Return each ranked rule's best and worst rank over the parts, by the rule's label."""
        ranks_by_rule = defaultdict(list)
        for ranking in self.rule_rankings.values():
            for rule_index, rank in ranking.ranks.items():
                ranks_by_rule[ranking.rules[rule_index]].append(rank)
        return {rule: (min(ranks), max(ranks)) for rule, ranks in ranks_by_rule.items()}

    def rows(self) -> list[dict[str, Any]]:
        """Return a row for each rule in each part of `rule_rankings`, as one flat table."""
        rows = []
        for value in self.rule_rankings:
            for row in self.parts[value].rows():
                del row["seconds_per_profile"]
                rows.append({"board": self.board.name, self.by: value, **row})
        return rows


def rows_with_rank_ranges(board: Leaderboard) -> list[dict[str, Any]]:
    """Return a leaderboard's rows, with each rule's best and worst rank over the distributions."""
    rank_ranges = Breakdown.of(board, "distribution").rank_ranges
    rows = board.rows()
    for row in rows:
        row["best_rank"], row["worst_rank"] = rank_ranges.get(row["rule"], (None, None))
    return rows

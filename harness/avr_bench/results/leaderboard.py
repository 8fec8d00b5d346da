"""A leaderboard: the rules' results, pooled over the cells in which they can be compared.

A cell is one distribution with one m, k and n. Rules are ranked together only on cells with the
same type of ballots, rules and axioms, so a run may have several leaderboards. Each cell holds
counts, which are named arrays of integers, such as the violations by rule and axiom. A
`Leaderboard` has the code under `metrics/` pool those when they are first needed, and lays out the
results as the rows of tables.

Rules are ranked by the first of these that the run has:

1. The axiom violation rate (AVR): the weighted share of the committee axioms, such as JR, that a
   rule's committees violate.
2. The inter-profile violation rate (IVR): the like for axioms that run the rule again on changed
   profiles, such as monotonicity.
3. A measure, which gives each committee a number, such as the voters' welfare.

A *bound* is a rule such as `min`, which shows the best or worst that any rule could do, and gets no
rank. *Diagnostics* come from judging every possible committee, in the cells that have few of those.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import permutations
from typing import Any

import numpy as np

from avr_bench.elections.cell import Cell
from avr_bench.kernels.arrays import Array, Floats, Ints
from avr_bench.metrics.core.cell_result import CellResult
from avr_bench.metrics.core.outcome import ChunkReader
from avr_bench.metrics.core.rule_ranking import AVR, IVR, Metric, RuleRanking
from avr_bench.metrics.core.tally import NEVER_SEEN
from avr_bench.metrics.diagnostics.conflict_pool import Conflicts
from avr_bench.metrics.diagnostics.diagnostics_kind import has_diagnostics
from avr_bench.metrics.diagnostics.diagnostics_pool import DiagnosticsPool
from avr_bench.metrics.distances.distances_kind import non_default_distance, pooled_distances
from avr_bench.metrics.rates.inter_profile_pool import InterProfilePool
from avr_bench.metrics.rates.rate_pool import count_observations, rank_by_avr
from avr_bench.metrics.space.space_kind import Places, planar_cells, pooled_places
from avr_bench.metrics.values.value_pool import MeasureRankings
from avr_bench.plugins.axiom_weights import points_of
from avr_bench.plugins.entry_records import EntryRecord
from avr_bench.results.formats.stored_schema import Implications, LeftOut
from avr_bench.suites.boards import board_names
from avr_bench.suites.defaults import BREAKDOWNS

Row = dict[str, Any]

# These columns of a rule's row are None on a leaderboard without committee axioms. They have its
# AVR, the ends of that rate's interval, and the test of the rule against the next in rank.
_AVR_COLUMNS = "avr", "low", "high", "p_next", "beats_next"


@dataclass(frozen=True)
class Leaderboard:
    """The rules' results over cells with the same type of ballots, rules and axioms.

    Arrays are indexed by the positions of rules in `rules`, and of axioms in `axioms`.
    """

    name: str
    cells: list[CellResult]
    # The descriptions of the suite's `rules`, `axioms`, `measures` and `distances`, each by label.
    about: Mapping[str, Mapping[str, EntryRecord]]
    seconds: Mapping[str, float]  # each rule's time per profile, by label
    outcomes: ChunkReader  # reads a cell's results on single profiles from disk
    left_out: LeftOut  # the suite's rules and axioms that cannot be run at these cells' sizes

    # What the leaderboard covers

    @property
    def about_rules(self) -> Mapping[str, EntryRecord]:
        """Return the descriptions of all the suite's rules, by label."""
        return self.about["rules"]

    @property
    def about_axioms(self) -> Mapping[str, EntryRecord]:
        """Return the descriptions of all the suite's axioms, by label."""
        return self.about["axioms"]

    @property
    def rules(self) -> tuple[str, ...]:
        """Return the rules' labels, in the order that the arrays use."""
        return self.cells[0].rules

    @property
    def axioms(self) -> tuple[str, ...]:
        """Return the committee axioms' labels, in the order that the arrays use."""
        return self.cells[0].axioms

    @property
    def all_axioms(self) -> tuple[str, ...]:
        """Return the labels of the committee axioms, and then those of the inter-profile axioms."""
        return self.axioms + self.cells[0].inter_profile

    @cached_property
    def weights(self) -> tuple[float, ...]:
        """Return each committee axiom's weight in the AVR."""
        return tuple(self.about_axioms[axiom].weight for axiom in self.axioms)

    @cached_property
    def points(self) -> Ints:
        """Return the axioms' weights, scaled to the whole numbers that the counts are based on."""
        return points_of(self.weights)

    @cached_property
    def profiles(self) -> int:
        """Return the number of profiles in all the cells together."""
        return sum(result.profiles for result in self.cells)

    @cached_property
    def observations(self) -> int:
        """Return the number of profiles, counting a real election once however many k it has."""
        return count_observations(self.cells)

    @cached_property
    def varying_columns(self) -> list[str]:
        """Return those of `distribution`, `m`, `k` and `n` in which the cells differ."""
        varied = []
        for column in BREAKDOWNS:
            values = {result.identifying_columns()[column] for result in self.cells}
            if len(values) > 1:
                varied.append(column)
        return varied

    @cached_property
    def families(self) -> dict[str, list[int]]:
        """Return the positions of the axioms in each family, such as proportionality."""
        families = defaultdict(list)
        for a, axiom in enumerate(self.axioms):
            if family := self.about_axioms[axiom].family:
                families[family].append(a)
        return dict(families)

    def is_bound(self, r: int) -> bool:
        """Return whether the rule at position `r` is a bound, which is shown but not ranked."""
        return self.about_rules[self.rules[r]].bound

    @cached_property
    def bounds(self) -> list[bool]:
        """Return, for each rule, whether it is a bound."""
        return [self.is_bound(r) for r in range(len(self.rules))]

    def total(self, name: str) -> Array:
        """Return the count with this name, summed over the cells that have it."""
        counts = [result.counts[name] for result in self.cells if name in result.counts]
        total: Array = np.sum(counts, axis=0)
        return total

    # Violation rates and rankings

    @cached_property
    def rates(self) -> Floats:
        """Return the share of profiles with a violation, indexed by [rule, axiom]."""
        return self.total("violations") / self.profiles

    @cached_property
    def claims(self) -> Array:
        """Return the state of the rules' claims to satisfy axioms, indexed by [rule, axiom].

        A claim is a declaration by the rule's author, perhaps about only some kinds of profile. Its
        state is `refuted` if it failed on some profile, else `proven` if it covers all the
        profiles, and else an empty string.
        """
        # `refuted_at` is the number of the first refuting profile, or `NEVER_SEEN` if none is.
        first_refuted = np.min([result.counts["refuted_at"] for result in self.cells], axis=0)
        is_refuted = first_refuted < NEVER_SEEN
        covers_all_profiles = self.total("claimed") == self.profiles
        return np.where(is_refuted, "refuted", np.where(covers_all_profiles, "proven", ""))

    @cached_property
    def avr(self) -> RuleRanking:
        """Return the rules ranked by AVR. The leaderboard must have committee axioms."""
        return rank_by_avr(self.cells, self.points, self.bounds, self.outcomes)

    @cached_property
    def means(self) -> Floats:
        """Return each rule's AVR, which is the weighted mean of its rates over the axioms."""
        return self.avr.means

    @cached_property
    def family_means(self) -> dict[str, Floats]:
        """Return each rule's weighted mean rate over each family of axioms, by the family."""
        means = {}
        for family, axioms in self.families.items():
            points = points_of(self.weights[a] for a in axioms)
            # Dividing last rounds only once, so this equals the AVR of a run with just the family.
            violations = self.total("violations")[:, axioms] @ points.astype(float)
            means[family] = violations / (self.profiles * float(points.sum()))
        return means

    @cached_property
    def inter_profile(self) -> InterProfilePool | None:
        """Return the results of the inter-profile axioms, or None if there are no such axioms."""
        if not self.cells[0].inter_profile:
            return None
        return InterProfilePool(self.cells, self.outcomes)

    @cached_property
    def measures(self) -> dict[str, RuleRanking]:
        """Return the rules ranked by each measure that any cell has, by the measure's label."""
        rankings = MeasureRankings(self.cells, self.about["measures"], self.bounds, self.outcomes)
        return rankings.by_label

    @property
    def rule_rankings(self) -> list[RuleRanking]:
        """Return the rankings that hold every rule: by AVR if there is one, then by measures."""
        by_avr = [self.avr] if self.axioms else []
        return [*by_avr, *self.measures.values()]

    def ranking_by(self, metric: Metric) -> RuleRanking | None:
        """Return the ranking by AVR, by IVR or by a measure, or None if there is no such one."""
        if metric == AVR:
            return self.avr if self.axioms else None
        if metric == IVR:
            return self.inter_profile.rule_ranking if self.inter_profile else None
        return self.measures.get(metric.label)

    @cached_property
    def main_ranking(self) -> RuleRanking | None:
        """Return the ranking that gives the ranks: by AVR, else by IVR, else by the first measure.

        Return None if the leaderboard has none of those.
        """
        if self.axioms:
            return self.avr
        if self.inter_profile and self.inter_profile.rule_ranking:
            return self.inter_profile.rule_ranking
        return next(iter(self.measures.values()), None)

    @cached_property
    def order(self) -> list[int]:
        """Return the rules' positions: best first, then any unranked ones, and the bounds last."""
        best_first = []
        if self.main_ranking:
            best_first = [self.main_ranking.rules[r] for r in self.main_ranking.order]
        # A ranking by IVR lacks the rules that its axioms could not judge.
        unranked = [rule for rule in self.rules if rule not in best_first]
        positions = [self.rules.index(rule) for rule in best_first + unranked]
        return sorted(positions, key=self.is_bound)  # The sort is stable.

    def rows(self) -> list[Row]:
        """Return a row for each rule, best first, from which `Results.leaderboard` is made."""
        ranks = {}
        if self.main_ranking:
            ranks = {
                self.main_ranking.rules[r]: rank for r, rank in self.main_ranking.ranks.items()
            }
        ivr_by_rule = {}
        if self.inter_profile:
            ivr_by_rule = {row["rule"]: row["ivr"] for row in self.inter_profile.rows()}
        avr_row_by_rule = {}
        if self.axioms:
            avr_row_by_rule = {row["rule"]: row for row in self.avr.rows("avr")}

        rows = []
        for r in self.order:
            rule = self.rules[r]
            row = {
                "board": self.name,
                "rank": ranks.get(rule),
                "rule": rule,
                "profiles": self.profiles,
                **avr_row_by_rule.get(rule, dict.fromkeys(_AVR_COLUMNS)),
            }
            for family, means in self.family_means.items():
                row[f"{family}_avr"] = float(means[r])
            if rule in ivr_by_rule:
                row["ivr"] = ivr_by_rule[rule]
            row["seconds_per_profile"] = self.seconds.get(rule)
            rows.append(row)
        return rows

    def measure_rows(self) -> list[Row]:
        """Return a row for each measure and rule, as `Results.measure_leaderboard` lists them.

        `best_profiles` is the number of profiles on which all committees were tried. On those,
        `best` is the mean of the best value, and `reached` is the share on which the rule got it.
        """
        rows = []
        for label, ranking in self.measures.items():
            for r, row in zip(ranking.order, ranking.rows(), strict=True):
                rows.append(
                    {
                        "board": self.name,
                        "measure": label,
                        "better": ranking.metric.better,
                        **row,
                        "best": ranking.best,
                        "reached": None if ranking.reached is None else float(ranking.reached[r]),
                        "best_profiles": ranking.best_profiles,
                    }
                )
        return rows

    # Distances

    @cached_property
    def distances(self) -> Floats | None:
        """Return the mean distance between each two rules' committees, indexed by [rule, rule].

        Return None if the distances were lost when runs were merged.
        """
        return pooled_distances(self.cells, self.about["distances"].values())

    @property
    def distance(self) -> EntryRecord | None:
        """Return the description of the distance that the user chose, or None for the default."""
        return non_default_distance(self.about["distances"].values())

    def distances_with_independent_ties(self) -> Floats | None:
        """Return the expected distances if each rule picked one of its tied committees at random.

        The result is indexed by [rule, rule]. It is None if the distances are not known, and they
        can be known only from diagnostics, and only for the default distance.
        """
        if self._diagnostics is None or self.distance is not None:
            return None
        return self._diagnostics.distances_with_independent_ties()

    def least_distances(self) -> tuple[list[str], Floats] | None:
        """Return the rules that report ties, and the least distances between their tied committees.

        The distances are indexed by those rules. Return None if they are not known.
        """
        if self._diagnostics is None or self.distance is not None:
            return None
        return self._diagnostics.least_distances()

    # Winners in space

    @cached_property
    def places(self) -> dict[str, Places]:
        """Return where the voters and winners lie, for each distribution that uses the plane."""
        cells_by_distribution = defaultdict(list)
        for result in planar_cells(self.cells):
            cells_by_distribution[result.cell.distribution].append(result)
        return {
            label: pooled_places(cells, self.outcomes)
            for label, cells in cells_by_distribution.items()
        }

    # Diagnostics

    @cached_property
    def diagnosed(self) -> "Leaderboard | None":
        """Return this leaderboard over only its cells with diagnostics, or None if it has none."""
        cells = [result for result in self.cells if has_diagnostics(result.counts)]
        # A report's selection may have left no axiom for the diagnostics to be about.
        return replace(self, cells=cells) if cells and self.axioms else None

    @cached_property
    def _diagnostics(self) -> DiagnosticsPool | None:
        """Return the pooled diagnostics, or None if no cell has any."""
        return DiagnosticsPool(self.diagnosed.cells) if self.diagnosed else None

    @cached_property
    def conflicts(self) -> Conflicts | None:
        """Return the sets of axioms that no committee kept together, or None if none was sought."""
        return Conflicts.among(self.cells)

    def conflict_rows(self, stored: Implications | None) -> list[Row]:
        """Return a row for each conflict between axioms, as `Results.conflicts` lists them.

        `stored` is the run's file of examples, which covers conflicts as well as implications. It
        is None if the run has no such file.
        """
        if self.conflicts is None:
            return []
        no_example: Row = {"cell": None, "source": None, "ballots": [], "approvals": []}
        examples = {}
        if stored is not None:
            for conflict in stored.conflicts:
                if conflict.board == self.name:
                    examples[tuple(conflict.axioms)] = dict(stored.profiles[conflict.profile])
        return [
            {
                "board": self.name,
                "axioms": list(axioms),
                "profiles": profiles,
                "share": profiles / self.conflicts.profiles,
                **examples.get(axioms, no_example),
            }
            for axioms, profiles in self.conflicts.counts.items()
        ]

    def denominators(self) -> list[Row]:
        """Return a row for each axiom, which says how often it can and must be violated.

        Those are the shares of profiles on which some committee violates it, and on which all do.
        Every rule's rate on those profiles lies between the two.
        """
        if self._diagnostics is None:
            return []
        can = self._diagnostics.shares_violable()
        must = self._diagnostics.shares_unsatisfiable()
        return [
            {"board": self.name, "axiom": axiom, "can": float(can[a]), "must": float(must[a])}
            for a, axiom in enumerate(self.axioms)
        ]

    def ties(self) -> list[Row]:
        """Return a row for each rule that always reported its ties, as `Results.ties` does.

        `tied` is the share of profiles with a tie. `best`, `mean` and `worst` are the AVR that the
        rule would have with the best, a random and the worst of its tied committees.
        """
        if self.diagnosed is None or self._diagnostics is None:
            return []
        effects = self._diagnostics.tie_effects(self.points)
        avr = self.diagnosed.means
        return [
            {
                "board": self.name,
                "rule": self.rules[r],
                "tied": float(effects.tied[r]),
                "avr": float(avr[r]),
                "best": float(effects.best[r]),
                "mean": float(effects.mean[r]),
                "worst": float(effects.worst[r]),
            }
            for r in self.order
            if effects.always_reported[r]
        ]

    def implications(self) -> list[Row]:
        """Return, for each two axioms, how many committees kept the one and violated the other."""
        if self._diagnostics is None:
            return []
        counts = self._diagnostics.kept_but_violated()
        return [
            {
                "board": self.name,
                "kept": kept,
                "violated": violated,
                "committees": int(counts[a, b]),
            }
            for (a, kept), (b, violated) in permutations(enumerate(self.axioms), 2)
        ]


def board_names_by_cell(results: Iterable[CellResult]) -> dict[Cell, str]:
    """Return the name of the leaderboard that each of a run's cells belongs to."""
    return board_names(
        {result.cell: (result.rules, result.axioms, result.inter_profile) for result in results}
    )

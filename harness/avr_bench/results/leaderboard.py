"""A leaderboard: rules pooled and ranked over the cells and axioms that they share."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import permutations
from typing import Any

import numpy as np

from avr_bench.elections.cell import Cell
from avr_bench.kernels.arrays import Array, Floats, Ints
from avr_bench.metrics.core.cell_result import CellResult
from avr_bench.metrics.core.outcome import Outcome
from avr_bench.metrics.core.standing import Standing
from avr_bench.metrics.core.tally import NOWHERE, UNIT
from avr_bench.metrics.diagnostics.conflict_pool import Conflicts
from avr_bench.metrics.diagnostics.diagnostics_kind import DIAGNOSTICS
from avr_bench.metrics.distances.distances_kind import DISTANCES, other_than_overlap, pooled_overlap
from avr_bench.metrics.rates.inter_profile_kind import INTER_PROFILE
from avr_bench.metrics.rates.inter_profile_pool import InterProfile
from avr_bench.metrics.rates.rate_pool import units_of
from avr_bench.metrics.rates.rates_kind import RATES
from avr_bench.metrics.values.values_kind import VALUES
from avr_bench.plugins.axiom_weights import points_of
from avr_bench.plugins.entry_records import EntryRecord
from avr_bench.results.formats.stored_schema import Implications, LeftOut
from avr_bench.suites.boards import board_names
from avr_bench.suites.defaults import BREAKDOWNS


@dataclass(frozen=True)
class Leaderboard:
    """The rules' results, pooled over cells with the same kind of profile, rules and axioms."""

    name: str
    cells: list[CellResult]
    about: Mapping[str, Mapping[str, EntryRecord]]  # the suite's entries, by kind and label
    seconds: Mapping[str, float]  # per profile, by rule
    outcomes: Callable[[CellResult], Iterator[Outcome]]  # reads a cell's chunks
    left_out: LeftOut

    @property
    def about_rules(self) -> Mapping[str, EntryRecord]:
        """The suite's rules, by label."""
        return self.about["rules"]

    @property
    def about_axioms(self) -> Mapping[str, EntryRecord]:
        """The suite's axioms, by label."""
        return self.about["axioms"]

    @property
    def rules(self) -> tuple[str, ...]:
        """The rules' labels, in the order that the arrays use."""
        return self.cells[0].rules

    @property
    def axioms(self) -> tuple[str, ...]:
        """The committee axioms' labels, in the order that the arrays use."""
        return self.cells[0].axioms

    @cached_property
    def weights(self) -> tuple[float, ...]:
        """Each committee axiom's weight in the AVR."""
        return tuple(self.about_axioms[axiom].weight for axiom in self.axioms)

    @cached_property
    def points(self) -> Ints:
        """The smallest whole numbers in the proportions of the weights, which the tallies use."""
        return points_of(self.weights)

    @cached_property
    def profiles(self) -> int:
        """How many profiles all its cells have together."""
        return sum(result.profiles for result in self.cells)

    @cached_property
    def units(self) -> int:
        """How many independent observations there are: a file counts once, whatever its cells."""
        return units_of(self.cells)

    @cached_property
    def varied(self) -> list[str]:
        """Those of distribution, m, k and n in which its cells differ."""
        return [by for by in BREAKDOWNS if len({result.where()[by] for result in self.cells}) > 1]

    @cached_property
    def families(self) -> dict[str, list[int]]:
        """The numbers of the axioms in each family."""
        families = defaultdict(list)
        for a, axiom in enumerate(self.axioms):
            if family := self.about_axioms[axiom].family:
                families[family].append(a)
        return dict(families)

    def total(self, name: str) -> Array:
        """A count, summed over the cells that have it."""
        total: Array = np.sum([r.counts[name] for r in self.cells if name in r.counts], axis=0)
        return total

    @cached_property
    def rates(self) -> Floats:
        """Violation rates, with a row for each rule and a column for each axiom."""
        return self.total("violations") / self.profiles

    @cached_property
    def means(self) -> Floats:
        """Each rule's axiom violation rate (AVR): its weighted mean over the axioms."""
        return self.avr.means

    @cached_property
    def family_means(self) -> dict[str, Floats]:
        """For each family of axioms, each rule's weighted mean over it."""
        return {
            name: np.average(self.rates[:, own], 1, points_of(self.weights[a] for a in own))
            for name, own in self.families.items()
        }

    def is_bound(self, r: int) -> bool:
        """Whether rule number `r` is a bound, which is shown for reference and not ranked."""
        return self.about_rules[self.rules[r]].bound

    @cached_property
    def bounds(self) -> list[bool]:
        """By rule: whether it is a bound."""
        return [*map(self.is_bound, range(len(self.rules)))]

    @cached_property
    def avr(self) -> Standing:
        """The rules ranked by AVR. The board must have axioms."""
        return RATES.pool(self)

    @cached_property
    def inter_profile(self) -> InterProfile | None:
        """Its inter-profile axioms, if it has any."""
        return INTER_PROFILE.pool(self)

    @cached_property
    def measures(self) -> dict[str, Standing]:
        """The rules ranked by each measure that any of its cells has, by the measure's label."""
        return VALUES.pool(self)

    @property
    def standings(self) -> list[Standing]:
        """The standings that hold all its rules: the AVR if it has axioms, then its measures."""
        return [*([self.avr] if self.axioms else []), *self.measures.values()]

    @cached_property
    def lead(self) -> Standing | None:
        """The standing that gives it its ranks: by the AVR, the IVR or else the first measure."""
        if self.axioms:
            return self.avr
        inter = self.inter_profile and self.inter_profile.standing
        return inter or next(iter(self.measures.values()), None)

    @cached_property
    def order(self) -> list[int]:
        """Rule numbers, best first, then any that have no mean, and the bounds last."""
        led = [self.rules.index(self.lead.rules[r]) for r in self.lead.order] if self.lead else []
        return sorted(dict.fromkeys([*led, *range(len(self.rules))]), key=self.is_bound)

    @property
    def intervals(self) -> Sequence[tuple[float, float]]:
        """The 95% interval of each rule's AVR."""
        return self.avr.intervals

    def rows(self) -> list[dict[str, Any]]:
        """A dict for each rule, best first, as `Results.leaderboard` lists them."""
        lead, inter = self.lead, self.inter_profile
        ranks = {lead.rules[r]: rank for r, rank in lead.ranks.items()} if lead else {}
        means = {row["rule"]: {"ivr": row["ivr"]} for row in inter.rows()} if inter else {}
        unjudged = dict.fromkeys(("avr", "low", "high", "p_next", "beats_next"))
        rows = self.avr.rows("avr") if self.axioms else [unjudged] * len(self.rules)
        return [
            {
                "board": self.name,
                "rank": ranks.get(self.rules[r]),
                "rule": self.rules[r],
                "profiles": self.profiles,
                **row,
                **{f"{name}_avr": float(own[r]) for name, own in self.family_means.items()},
                **means.get(self.rules[r], {}),
                "seconds_per_profile": self.seconds.get(self.rules[r]),
            }
            for r, row in zip(self.order, rows, strict=True)
        ]

    def measure_rows(self) -> list[dict[str, Any]]:
        """A dict for each measure and rule, as `Results.measure_leaderboard` lists them."""
        return [
            {
                "board": self.name,
                "measure": label,
                "better": standing.metric.better,
                **row,
                "best": standing.best,
                "reached": None if standing.reached is None else float(standing.reached[r]),
                "best_profiles": standing.best_profiles,
            }
            for label, standing in self.measures.items()
            for r, row in zip(standing.order, standing.rows(), strict=True)
        ]

    @cached_property
    def claims(self) -> Array:
        """By rule and axiom: `proven` if a claim covers every profile, `refuted`, or empty."""
        refuted = np.min([result.counts["refuted_at"] for result in self.cells], axis=0) < NOWHERE
        return np.where(
            refuted, "refuted", np.where(self.total("claimed") == self.profiles, "proven", "")
        )

    @cached_property
    def distances(self) -> Floats | None:
        """The mean distance between the committees of each pair of rules, if it is known."""
        return DISTANCES.pool(self)

    @property
    def distance(self) -> EntryRecord | None:
        """The suite's distance, unless that is `overlap`."""
        return other_than_overlap(self.about["distances"].values())

    @cached_property
    def diagnosed(self) -> "Leaderboard | None":
        """The same board over the cells that were small enough for diagnostics."""
        cells = [result for result in self.cells if "can" in result.counts]
        return replace(self, cells=cells) if cells else None

    @cached_property
    def conflicts(self) -> Conflicts | None:
        """The sets of axioms that no committee keeps together, if any cell was searched."""
        return DIAGNOSTICS.pool(self)

    def conflict_rows(self, stored: Implications | None) -> list[dict[str, Any]]:
        """A dict for each conflict, with its stored example, as `Results.conflicts` lists them."""
        if self.conflicts is None:
            return []
        examples = {}
        if stored:
            own = (conflict for conflict in stored.conflicts if conflict.board == self.name)
            examples = {tuple(c.axioms): dict(stored.profiles[c.profile]) for c in own}
        return [
            {
                "board": self.name,
                "axioms": list(axioms),
                "profiles": profiles,
                "share": profiles / self.conflicts.profiles,
                **examples.get(axioms, {"cell": None, "source": None, "ballots": []}),
            }
            for axioms, profiles in self.conflicts.counts.items()
        ]

    def denominators(self) -> list[dict[str, Any]]:
        """The shares of profiles on which some committee, and every one, violates each axiom."""
        if (part := self.diagnosed) is None:
            return []
        can, must = (part.total(name) / part.profiles for name in ("can", "must"))
        return [
            {"board": self.name, "axiom": axiom, "can": float(can[a]), "must": float(must[a])}
            for a, axiom in enumerate(self.axioms)
        ]

    def ties(self) -> list[dict[str, Any]]:
        """For rules that report ties: how often they tie, and the AVR over tied committees."""
        if (part := self.diagnosed) is None:
            return []
        verdicts = part.profiles * int(self.points.sum())
        known = part.total("tie_known")
        shares = {
            "tied": part.total("tie_profiles") / part.profiles,
            "avr": part.means,
            "best": part.total("tie_best") / verdicts,
            "mean": part.total("tie_mean") / UNIT / verdicts,
            "worst": part.total("tie_worst") / verdicts,
        }
        return [
            {
                "board": self.name,
                "rule": self.rules[r],
                **{key: float(by_rule[r]) for key, by_rule in shares.items()},
            }
            for r in self.order
            if known[r]
        ]

    def implications(self) -> list[dict[str, Any]]:
        """For each pair of axioms, how many committees kept the one and violated the other."""
        if (part := self.diagnosed) is None:
            return []
        apart = part.total("kept_but_violated")
        return [
            {"board": self.name, "kept": kept, "violated": violated, "committees": int(apart[a, b])}
            for (a, kept), (b, violated) in permutations(enumerate(self.axioms), 2)
        ]

    def distances_with_independent_ties(self) -> Floats | None:
        """The matrix of distances if each rule broke its ties by a lot of its own, if known."""
        if (distances := self._over_diagnosed("tie_differences")) is not None:
            np.fill_diagonal(distances, 0)
            return distances / UNIT
        return None

    def least_distances(self) -> tuple[list[str], Floats] | None:
        """The rules that report ties, and the least distances between their tied committees."""
        if (distances := self._over_diagnosed("tie_nearest")) is None or not self.diagnosed:
            return None
        known = np.flatnonzero(self.total("tie_known") == self.diagnosed.profiles)
        return [self.rules[r] for r in known], distances[np.ix_(known, known)]

    def _over_diagnosed(self, name: str) -> Floats | None:
        part = self.diagnosed
        if part and not self.distance and all(name in result.counts for result in part.cells):
            return pooled_overlap(part.cells, name)
        return None


def boards_of(results: Iterable[CellResult]) -> dict[Cell, str]:
    """The name of each cell's leaderboard."""
    return board_names(
        {result.cell: (result.rules, result.axioms, result.inter_profile) for result in results}
    )

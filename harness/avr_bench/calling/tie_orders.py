"""A rule's tied committees: those that it elects under some order of the alternatives."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import islice, permutations
from math import comb, factorial
from typing import NamedTuple

import numpy as np

from avr_bench import limits
from avr_bench.calling.best_scores import BestCommittees, TopK, checked_scores
from avr_bench.calling.electing import checked_committee, elect_batch
from avr_bench.calling.judging import judge
from avr_bench.calling.rerunning import Finding, FirstRun, judge_rules
from avr_bench.elections.batch import Batch
from avr_bench.kernels.arrays import Ints, frozen
from avr_bench.plugins.entries import Entry
from avr_bench.plugins.plugin_kinds import Axiom
from avr_bench.support import activity

ALL_ORDERS = 40_320  # of eight alternatives: the most that are tried on an example
SOME_ORDERS = 120  # on each step towards one
_FIRST_SLAB = 8  # orders, which mostly show a tie if there is one
_SLAB_PLACES = 2**21


class Tied(NamedTuple):
    """Committees in rising order."""

    committees: list[tuple[int, ...]]
    orders: int | None  # how many were tried, unless these are known to be all the committees


class TieCheck(NamedTuple):
    """Whether some order of the alternatives avoids a violation."""

    avoided: bool
    orders: int | None  # how many were tried, unless the answer is certain

    def __str__(self) -> str:
        if self.avoided:
            return "It depends on a tie: some other order of the alternatives avoids it."
        if self.orders:
            return f"No tie is seen to matter: it holds under all {self.orders:,} tie orders tried."
        return "No tie matters: it holds under every order of the alternatives."


def tied_committees(run: FirstRun, most: int) -> Tied:
    """For a rule without lots on one profile, trying at most so many orders."""
    if (stated := stated_committees(run, max(most, limits.FEW_COMMITTEES))) is not None:
        return Tied(stated, None)
    found = set[tuple[int, ...]]()
    for orders, moved in _under_orders(run, most):
        committees = np.sort(np.take_along_axis(orders, moved.elected.committees, axis=1))
        found.update(map(tuple, committees.tolist()))
    return Tied(sorted(found), _unless_all(run.batch.m, most))


def tie_check(axiom: Entry[Axiom], run: FirstRun, most: int) -> TieCheck:
    """For a rule without lots that violates the axiom on its one profile."""
    if axiom.plugin.inter_profile:
        findings = (judge_rules([axiom], [moved]) for _, moved in _under_orders(run, most))
        avoided = any((own != Finding.VIOLATED).any() for own in findings)
        return TieCheck(avoided, None if avoided else _unless_all(run.batch.m, most))
    tied = tied_committees(run, most)
    avoided = not judge(axiom, run.batch, np.array([tied.committees], np.int16)).all()
    return TieCheck(avoided, None if avoided else tied.orders)


def stated_committees(run: FirstRun, most: int) -> list[tuple[int, ...]] | None:
    """The winners of a rule that gives them all, or gives scores, unless there are too many."""
    stated = _stated(run, most)
    listed = [] if stated is None else list(islice(stated, most + 1))
    return sorted(set(listed)) if 0 < len(listed) <= most else None


def _stated(run: FirstRun, most: int) -> Iterable[tuple[int, ...]] | None:
    rule, batch = run.rule.plugin, run.batch
    values = run.rule.values_for(rule.function)
    if run.fitted:
        values["model"] = run.fitted.model
    with run.rule.running():
        if rule.form == "tied":
            stated = rule.function(batch.profiles[0], batch.k, **values)
            return [tuple(checked_committee(own, batch.m, batch.k)) for own in stated]
        if rule.form == "scores":
            scores = checked_scores(rule.function(batch, **values), (1, batch.m), False)
            return TopK.of(scores, batch.k).every(0)
        listable = batch.m <= limits.MASK_ALTERNATIVES and comb(batch.m, batch.k) <= most
        if rule.form == "committee-scores" and (listable or not rule.searcher):
            options = batch.all_committees
            scores = checked_scores(rule.function(batch, **values), (1, len(options)), True)
            return map(tuple, options[BestCommittees.of(scores).tied[:, 0]].tolist())
    return None


def _under_orders(run: FirstRun, most: int) -> Iterator[tuple[Ints, FirstRun]]:
    """Slabs of orders, each with the rule's run on the profile renumbered by them."""
    rule, batch = (
        replace(run.rule, ties="first") if run.rule.ties != "first" else run.rule,
        run.batch,
    )
    orders, start, size = orders_of(batch.m, most), 0, _FIRST_SLAB
    while len(own := orders[start : start + size]):
        activity.check_time(0)
        copies = batch.ballots.take(np.zeros(len(own), np.int64))
        moved = Batch(copies.in_tie_order(own), batch.k, batch.approval)
        elected = elect_batch(rule, moved, np.random.default_rng, run.fitted)
        yield own, FirstRun(rule, moved, elected, run.fitted)
        start += size
        size = max(1, min(8 * size, _SLAB_PLACES // (batch.m * batch.counts.size)))


@lru_cache(maxsize=32)
def orders_of(m: int, most: int) -> Ints:
    """Every order, shuffled, if there are no more than that. Else the two ends and random ones."""
    rng = np.random.default_rng(0)
    if _unless_all(m, most) is None:
        return frozen(rng.permutation(np.array(list(permutations(range(m))))))
    orders = rng.permuted(np.tile(np.arange(m), (most, 1)), axis=1)
    orders[0], orders[1] = np.arange(m), np.arange(m)[::-1]
    return frozen(orders)


def _unless_all(m: int, most: int) -> int | None:
    return most if factorial(min(m, 20)) > most else None

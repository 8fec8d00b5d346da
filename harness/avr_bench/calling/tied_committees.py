"""A rule's tied committees: those that it elects under some order of the alternatives.

This is the one answer that `ab.winners`, audits, rounds, witnesses and examples all use. A rule
that declares `neutral=True` tells its ties, by equal scores, by returning all its winners, or at
each step. Any other rule is run under one order after another.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import combinations, islice
from math import comb, factorial
from typing import NamedTuple

import numpy as np

from avr_bench import limits
from avr_bench.calling.best_scores import BestCommittees, TopK, checked_scores
from avr_bench.calling.electing import checked_committee
from avr_bench.calling.first_run import FirstRun
from avr_bench.calling.following_ties import Family, TooManyTiesError, followed
from avr_bench.calling.lots import draws_lots
from avr_bench.calling.tie_orders import (
    FEW_ORDERS,
    are_all_orders,
    in_orders,
    places_in,
    under_orders,
)
from avr_bench.errors import InputError, TimeUpError

Committee = tuple[int, ...]
_STEPWISE = "profile", "committees"  # the forms of rule that return one committee, and no scores


class Tied(NamedTuple):
    """Tied committees in rising order, and whether there may be more."""

    committees: list[Committee]
    are_all: bool
    orders: int = 0  # how many tie orders were tried, if they are not known to be all


def tied_committees(run: FirstRun, effort: int, enough: int | None = None) -> Tied:
    """Return those that `effort` counts show on the run's one profile, or as many as time allows.

    It may stop once it has found `enough`. The rule must not draw lots.
    """
    found, orders = {run.committee}, 0
    with suppress(TimeUpError):
        most = limits.SHOWN_TIES if enough is None else enough - 1
        if run.rule.plugin.neutral and _add_told(run, found, effort, most):
            return Tied(sorted(found), True)
        if enough is None or len(found) < enough:
            for reordered in under_orders(run, effort):
                found.update(map(tuple, reordered.elected.committees.tolist()))
                orders += len(reordered.batch)
                if enough is not None and len(found) >= enough:
                    break
    if are_all_orders(run.batch.m, orders):
        return Tied(sorted(found), True)
    return Tied(sorted(found), False, orders)


def all_tied_committees(run: FirstRun) -> list[Committee]:
    """Return every tied committee on the run's one profile, or raise an error that says why not."""
    rule, m = run.rule, run.batch.m
    _refuse_lots(run)
    told: set[Committee] = set()
    if rule.plugin.neutral or rule.plugin.form not in _STEPWISE:
        counts = min(limits.TIES, limits.TIE_PLACES // places_in(run.batch))
        if rule.plugin.searcher:
            counts = min(counts, limits.TIE_SEARCHES)
        most = min(limits.COMMITTEES, limits.SEATS // run.batch.k)
        if not _add_told(run, told, counts, most, lists_part=False):
            problem = (
                f"has too many ties here: the limits are {most:,} tied committees, and {counts:,} "
                f"counts that settle {limits.TIES:,} ties between them"
            )
        elif _is_believed(run, told):
            _refuse_lots(run)
            return sorted(told)
        else:
            problem = "gives other winners once the alternatives are renumbered"
    else:
        problem = "does not declare neutral=True, so its ties cannot be followed"
    if m > limits.ORDERED_ALTERNATIVES:
        raise InputError(
            f"{rule.title} {problem}. There are too many orders to try instead: that takes at most "
            f"{limits.ORDERED_ALTERNATIVES} alternatives, and these are {m}"
        )
    tied = tied_committees(run, factorial(m))
    _refuse_lots(run)  # it may draw them only under some order
    return tied.committees


def _is_believed(run: FirstRun, told: set[Committee]) -> bool:
    """Whether the rule has promised that those are all its winners, or some other orders agree."""
    if run.rule.plugin.neutral or run.rule.plugin.form == "tied":
        return True
    return told >= {*tied_committees(run, FEW_ORDERS).committees}


def _refuse_lots(run: FirstRun) -> None:
    if draws_lots(run.rule):
        raise InputError(
            f"{run.rule.title} draws lots, so no order of the alternatives settles its result"
        )


def _add_told(
    run: FirstRun, found: set[Committee], counts: int, most: int, lists_part: bool = True
) -> bool:
    """Add the committees that the rule tells of, and return whether those are all.

    It gives up after that many counts, or past the most committees. Unless it `lists_part`, it
    spares itself a family that is too large.
    """
    listed: set[Family] = set()
    takes_counts = run.rule.plugin.form != "tied" and not _is_scored(run)
    try:
        for number, family in enumerate(_families(run)):
            if number >= counts and takes_counts:
                return False
            if family is None or family in listed:
                continue
            listed.add(family)
            if not lists_part and comb(len(family.tied), family.seats) > most:
                return False
            choices = islice(combinations(family.tied, family.seats), most + 1)
            found.update(tuple(sorted(family.sure + chosen)) for chosen in choices)
            if len(found) > most:
                return False
    except TooManyTiesError:
        return False
    return True


def _is_scored(run: FirstRun) -> bool:
    """Whether the rule can give a score to every committee."""
    m, k, rule = run.batch.m, run.batch.k, run.rule.plugin
    if rule.form != "committee-scores":
        return False
    return not rule.searcher or (m <= limits.MASK_ALTERNATIVES and not limits.committee_limit(m, k))


def _families(run: FirstRun) -> Iterator[Family | None]:
    """Yield the tied committees as the rule tells them, with None for a count that gave none."""
    rule, batch = run.rule.plugin, run.batch
    if rule.form in _STEPWISE:
        return followed(run)
    if rule.form == "committee-scores" and not _is_scored(run):
        return _searched(run)
    values = run.rule.values_for(rule.function)
    if run.fitted:
        values["model"] = run.fitted.model
    with run.rule.running():
        if rule.form == "tied":
            stated = rule.function(batch.profiles[0], batch.k, **values)
            committees = [checked_committee(members, batch.m, batch.k) for members in stated]
        elif rule.form == "scores":
            scores = checked_scores(rule.function(batch, **values), (1, batch.m), False)
            top = TopK.of(scores, batch.k)
            sure, tied = (tuple(np.flatnonzero(flags).tolist()) for flags in (top.sure, top.tied))
            return iter([Family(sure, tied, batch.k - len(sure))])
        else:
            options = batch.all_committees
            scores = checked_scores(rule.function(batch, **values), (1, len(options)), True)
            committees = options[BestCommittees.of(scores).tied[:, 0]].tolist()
    return (Family(tuple(members)) for members in committees)


def _searched(run: FirstRun) -> Iterator[Family]:
    """Yield the best committees of a rule that searches for the first of them.

    The first best committee takes what stands at the front of the tie order, if any best committee
    does. So searches can tell who else is in a best committee with some fixed members. Every other
    such committee holds one of those, who is fixed in turn. Without a tie, one search is enough.
    """

    def first_with(front: Iterable[int]) -> set[int]:
        order = np.array([list(dict.fromkeys([*front, *range(run.batch.m)]))])
        return set(in_orders(run, run.batch, order).committee)

    everyone, tried = set(range(run.batch.m)), set[frozenset[int]]()
    waiting = [(frozenset[int](), set(run.committee))]  # fixed members, and a best committee
    while waiting:
        fixed, best = waiting.pop()
        yield Family(tuple(sorted(best)))
        seen = set(best)
        while newcomers := (other := first_with([*fixed, *(everyone - seen)])) - seen:
            seen |= newcomers
            for more in {fixed | {a} for a in newcomers} - tried:
                tried.add(more)
                waiting.append((more, other))

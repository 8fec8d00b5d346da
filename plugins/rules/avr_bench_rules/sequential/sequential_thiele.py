"""Sequential and reverse sequential Thiele rules."""

from fractions import Fraction
from functools import lru_cache, partial
from typing import Annotated

import numpy as np
from pydantic import Field

import avr_bench as ab
from avr_bench.kernels import (
    Committees,
    Ints,
    Space,
    elects_in_rounds,
    first_of,
    flags,
    helper,
    ints,
    last_of,
    numbers,
    poll,
    ratio,
    record_elected,
    record_excluded,
    record_round,
    record_tallies,
    tied_with,
)
from avr_bench_rules.shared.common_claims import ONE_AT_A_TIME, ONE_ORDER, UNANIMOUS
from avr_bench_rules.shared.seats import seat_the_rest
from avr_bench_rules.shared.split_points import remove, split_points
from avr_bench_rules.shared.whole_weights import Number, Weight, as_fraction, harmonic

_stepwise = partial(ab.rule, form="committees", needs="approvals", pure=True)


@_stepwise(
    "seq-cc",
    groups=["classic"],
    satisfies=["jr", *ONE_AT_A_TIME],
    aliases=["greedy-cc"],
    anonymous=True,
    neutral=True,
)
def seq_cc(batch: ab.Batch) -> Committees:
    """Adds, k times, the alternative that raises the cc score most.

    Each seat goes to the alternative approved by most of the voters who approve no member yet. This
    is the sequential Chamberlin–Courant rule, as stated by Lackner and Skowron (2023).
    """
    return _sequential(batch, batch.approval_lists, worths(batch.k, (1,)))


@_stepwise(
    "seq-pav",
    groups=["extended"],
    satisfies=[UNANIMOUS, *ONE_AT_A_TIME],
    anonymous=True,
    neutral=True,
)
def seq_pav(batch: ab.Batch) -> Committees:
    """Adds, k times, the alternative that raises the pav score most.

    A voter who already approves j members has weight 1/(j + 1), and each seat goes to the outsider
    whose approvers weigh most. Thiele (1895) defined it.
    """
    return _sequential(batch, batch.approval_lists, worths(batch.k))


def _has_short_weights(m: int, k: int, *, weights: list[Number] | None) -> str | None:
    fractions = map(as_fraction, weights or [])
    if any(max(abs(own.numerator), own.denominator) >= 2**53 for own in fractions):
        return "each weight must be a fraction of whole numbers with at most 15 digits"
    return None


# Its claims are for the default weights, at which it is seq-pav.
@_stepwise(
    "seq-thiele",
    satisfies=[UNANIMOUS, *ONE_AT_A_TIME],
    check=_has_short_weights,
    anonymous=True,
    neutral=True,
)
def seq_thiele(
    batch: ab.Batch, *, weights: Annotated[list[Weight], Field(min_length=1)] | None = None
) -> Committees:
    """Adds, k times, the alternative that raises the thiele score most (default: seq-pav).

    A voter's j-th approved member is worth weights[j − 1], or 0 past the end. Thiele (1895) defined
    this family.
    """
    return _sequential(batch, batch.approval_lists, worths(batch.k, tuple(weights or ())))


@lru_cache(maxsize=64)
def worths(k: int, weights: tuple[Number, ...] = ()) -> Ints:
    """[1, j, 2]: what a voter's member j + 1 is worth, as a fraction; by default 1/(j + 1)."""
    fractions = [*map(as_fraction, weights), *[Fraction(0)] * k] if weights else harmonic(k)
    return np.array([[own.as_integer_ratio() for own in fractions[:k]]], np.int64)


@_stepwise(
    "rev-seq-pav",
    groups=["extended"],
    satisfies=[UNANIMOUS, *ONE_ORDER],
    anonymous=True,
    neutral=True,
)
def rev_seq_pav(batch: ab.Batch) -> Committees:
    """From all alternatives, removes the one that lowers the pav score least until k remain.

    A voter who approves j of the remaining alternatives has weight 1/j, and the alternative whose
    approvers weigh least is removed. This is the reverse sequential form of the rule of Thiele
    (1895), as stated by Lackner and Skowron (2023).
    """
    return _reverse(batch, batch.approval_lists)


@elects_in_rounds
def _sequential(
    space: Space, committee: Committees, election: ab.ApprovalLists, worth: Ints
) -> None:
    add_by_gain(space, committee, 0, election, worth)


@helper
def add_by_gain(
    space: Space, committee: Committees, seated: int, election: ab.ApprovalLists, worth: Ints
) -> None:
    """Fill the rest of the committee, given one profile's part of `worths`."""
    m = len(election.support)
    gains, elected, members = numbers(space, m), flags(space, m), ints(space, len(election.ballots))
    first, falls = ratio(worth[0, 0], worth[0, 1]), numbers(space, len(worth))
    for a in range(m):
        gains[a] = election.support[a] * first
    never_rises = worth[-1, 0] >= 0  # so that a gain of 0 stays 0
    for j in range(1, len(worth)):
        falls[j] = ratio(worth[j - 1, 0], worth[j - 1, 1]) - ratio(worth[j, 0], worth[j, 1])
        never_rises = never_rises and falls[j] >= 0
    for seat in range(len(committee)):
        poll(space)
        winner = committee[seat] if seat < seated else -1
        for a in range(0 if seat < seated else m):
            if not elected[a] and (winner < 0 or gains[a] > gains[winner]):
                winner = a
        if seat >= seated:
            record_round("gain in score")
            record_tallies(gains, elected)
            tie = tied_with(space, winner, gains, elected)
            if tie.size > 1:
                nothing_to_gain = gains[winner] == 0 and never_rises
                interchangeable = seat == len(committee) - 1 or nothing_to_gain
                winner = first_of(space, tie, (elected,), interchangeable)
            record_elected(winner, "the highest gain")
        committee[seat], elected[winner] = winner, True
        for s in election.approvers[winner]:
            j = members[s] = members[s] + 1
            if seat + 1 < len(committee) and (worth[j - 1, 0] or worth[j, 0]):
                fall = election.counts[s] * falls[j]
                for a in election.ballots[s]:
                    gains[a] -= fall


@elects_in_rounds
def _reverse(space: Space, committee: Committees, election: ab.ApprovalLists) -> None:
    """To remove an alternative costs the pav score just its split points."""
    split = split_points(space, election)
    for spare in range(len(split.points) - len(committee), 0, -1):
        poll(space)
        loser = -1
        for a in range(len(split.points)):
            if not split.out[a] and (loser < 0 or split.points[a] <= split.points[loser]):
                loser = a
        record_round("loss of score if removed")
        record_tallies(split.points, split.out)
        tie = tied_with(space, loser, split.points, split.out)
        if tie.size > 1:
            loser = last_of(space, tie, (split.out,), spare == 1 or split.points[loser] == 0)
        record_excluded(loser, "the lowest loss")
        remove(split, election, loser)
    seat_the_rest(committee, 0, split.out)

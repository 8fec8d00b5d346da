"""Meek's method of counting the single transferable vote."""

import avr_bench as ab
from avr_bench.kernels import (
    Array,
    Committees,
    Flags,
    Ints,
    Space,
    Tie,
    elects_in_rounds,
    first_of,
    flags,
    helper,
    ints,
    is_recording,
    last_of,
    poll,
    record_elected,
    record_excluded,
    record_figure,
    record_round,
    record_tally,
    watches_ties,
)
from avr_bench_rules.shared.seats import seat_the_rest
from avr_bench_rules.transferable.transfers import Count, eliminate, scaled, whole_count

_VOTE = 10**9  # nine decimals, so all the votes of 10⁹ voters still fit in an int64
_NEGLIGIBLE = _VOTE // 10**6


@ab.rule(
    "meek",
    form="committees",
    satisfies=[
        "majority-winner",
        "solid-coalitions",
        # While just ℓ of its candidates are left, a coalition's votes stay with them, and exceed ℓ
        # quotas by n/(k² + k) or more. With few seats, rounding leaves its winners less surplus.
        ab.Claim("psc", ballots="strict", most_seats=100),
    ],
    anonymous=True,
    neutral=True,
    pure=True,
)
def meek(batch: ab.Batch) -> Committees:
    """Meek's count: winners keep a share of every vote that reaches them, and pass on the rest.

    A ballot is cut at its first tie, and gives each candidate in turn their keep factor's share of
    what it has left. The quota is just above the candidates' total/(k + 1), and reaching it elects.
    Winners' factors are scaled by quota/total until someone new is elected, or until their surplus
    is below 10⁻⁶ or no factor can be lowered any more. Then the lowest is excluded, and totals
    within that surplus of the lowest count as tied. Once the remaining candidates just fill the
    seats, they win.

    All is done in nine decimals, as in the Proportional Representation Foundation's reference rule.
    A share is rounded up. The quota is rounded down, and 10⁻⁹ added. A factor is multiplied by the
    quota and then divided by the total, both rounded up, to at most 1. The reference rule excludes
    as soon as the surplus fails to fall, which can happen while votes merely pass from one winner
    to others; here the count goes on. See also Hill, Wichmann and Woodall (1987).
    """
    return _meek(batch, batch.preferences, batch.counts)


@elects_in_rounds
def _meek(space: Space, committee: Committees, preferences: Array, counts: Ints) -> None:
    count, k, seated = whole_count(space, preferences, counts, _VOTE), len(committee), 0
    m = hopeful = len(count.tallies)
    keeps, least_keeps, totals = ints(space, m), ints(space, m), ints(space, m)
    decided, marks = flags(space, m), flags(space, m)
    for a in range(m):
        keeps[a] = least_keeps[a] = _VOTE
    while seated < k < seated + hopeful:
        poll(space)
        active = _distribute(count, counts, keeps, totals)
        quota = active // (k + 1) + 1
        reached = _hopefuls_between(marks, totals, decided, quota, active)
        if reached.size:
            if is_recording():
                _record_totals(count, totals, quota, active)
            newcomers = _elect(space, committee, seated, reached, decided)
            seated, hopeful = seated + newcomers, hopeful - newcomers
        surplus = 0
        for seat in range(seated):
            surplus += totals[committee[seat]] - quota
        if reached.size or (
            surplus >= _NEGLIGIBLE
            and _can_lower(committee[:seated], keeps, least_keeps, totals, quota)
        ):
            for a in committee[:seated]:
                keeps[a] = _lowered(keeps[a], quota, totals[a])
                least_keeps[a] = min(least_keeps[a], keeps[a])
            continue
        if is_recording():
            _record_totals(count, totals, quota, active)
        bar = _least(totals, decided) + max(surplus, 0)
        lowest = _hopefuls_between(marks, totals, decided, 0, bar)
        loser = _last_marked(marks)
        if lowest.size > 1 and watches_ties(space):
            interchangeable = seated + hopeful == k + 1 or _have_no_votes(lowest, totals)
            loser = last_of(space, lowest, (decided, keeps, least_keeps), interchangeable)
        record_excluded(loser, "the fewest votes, once the surpluses have settled")
        decided[loser], keeps[loser], hopeful = True, 0, hopeful - 1
        eliminate(count, loser)
    seat_the_rest(committee, seated, decided)


@helper
def _elect(space: Space, committee: Committees, seated: int, reached: Tie, decided: Flags) -> int:
    """Elect those who have reached the quota, and return how many. Rounding can leave too many."""
    free_seats = len(committee) - seated
    for i in range(min(reached.size, free_seats)):
        a = 0
        while not reached.members[a]:
            a += 1
        if reached.size > free_seats and watches_ties(space):
            a = first_of(space, reached, (), True)
        committee[seated + i], decided[a], reached.members[a] = a, True, False
        record_elected(a, "reached the quota")
    return min(reached.size, free_seats)


@helper
def _can_lower(
    winners: Committees, keeps: Ints, least_keeps: Ints, totals: Ints, quota: int
) -> bool:
    """Whether some factor would fall lower than it has ever been.

    Rounding up can raise a factor by 10⁻⁹. If falling back counted, the count might never end.
    """
    for a in winners:  # noqa: SIM110, since numba compiles no generators
        if _lowered(keeps[a], quota, totals[a]) < least_keeps[a]:
            return True
    return False


@helper
def _record_totals(count: Count, totals: Ints, quota: int, active: int) -> None:
    record_round("votes")
    for a in range(len(totals)):
        record_tally(a, totals[a] / _VOTE)
    record_figure("quota", quota / _VOTE)
    valid = 0
    for v in range(len(count.values)):
        valid += count.values[v] * (count.preferences[v, 0] >= 0)
    record_figure("exhausted", (valid - active) / _VOTE)


@helper
def _distribute(count: Count, counts: Ints, keeps: Ints, totals: Ints) -> int:
    """Fill the totals and give their sum. Only the piles of those who pass votes on are read."""
    for a in range(len(totals)):
        totals[a] = count.tallies[a] if keeps[a] == _VOTE else 0
    for winner in range(len(totals)):
        v = count.top[winner] - 1 if 0 < keeps[winner] < _VOTE else -1
        while v >= 0:
            left, i = _VOTE, count.reached[v]
            while left and count.preferences[v, i] >= 0:
                a = count.preferences[v, i]
                share = (left * keeps[a] + _VOTE - 1) // _VOTE
                totals[a] += counts[v] * share
                left, i = left - share, i + 1
            v = count.beneath[v] - 1
    active = 0
    for total in totals:
        active += total
    return active


@helper
def _lowered(keep: int, quota: int, total: int) -> int:
    """keep × quota, and that over the total, each rounded up to nine decimals; at most 1."""
    kept = keep * (quota // _VOTE) + (keep * (quota % _VOTE) + _VOTE - 1) // _VOTE
    if kept >= total:
        return _VOTE
    factor, remainder = scaled(_VOTE, kept, total)
    return factor + (remainder > 0)


@helper
def _hopefuls_between(marks: Flags, totals: Ints, decided: Flags, low: int, high: int) -> Tie:
    """Mark and return the hopeful candidates whose totals are from low to high."""
    size = 0
    for a in range(len(totals)):
        marks[a] = not decided[a] and low <= totals[a] <= high
        size += marks[a]
    return Tie(marks, size)


@helper
def _least(totals: Ints, decided: Flags) -> int:
    """Return the lowest total of a hopeful candidate."""
    least = -1
    for a in range(len(totals)):
        if not decided[a] and (least < 0 or totals[a] < least):
            least = totals[a]
    return least


@helper
def _last_marked(marks: Flags) -> int:
    a = len(marks) - 1
    while not marks[a]:
        a -= 1
    return a


@helper
def _have_no_votes(tie: Tie, totals: Ints) -> bool:
    votes = 0
    for a in range(len(totals)):
        votes += totals[a] * tie.members[a]
    return votes == 0

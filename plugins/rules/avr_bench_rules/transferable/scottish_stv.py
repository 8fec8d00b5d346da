"""The single transferable vote as Scottish councils count it."""

import avr_bench as ab
from avr_bench.kernels import (
    Array,
    Committees,
    Flags,
    Ints,
    Space,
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
    tied_with,
    watches_ties,
)
from avr_bench_rules.shared.seats import seat_the_rest
from avr_bench_rules.transferable.transfers import Count, eliminate, exhausted, scaled, whole_count

_VOTE = 10**5  # five decimals


@ab.rule(
    "scottish-stv",
    form="committees",
    satisfies=["majority-winner", "solid-coalitions"],
    anonymous=True,
    neutral=True,
    pure=True,
)
def scottish_stv(batch: ab.Batch) -> Committees:
    """The count of Scottish council elections: a whole quota, and transfers in five decimals.

    A ballot is cut at its first tie, and is valid if it has a first choice. The quota is
    ⌊valid/(k + 1)⌋ + 1. After each stage, all who have reached it are elected and get no more
    transfers. A stage passes on the largest waiting surplus, each ballot at value × surplus/total
    cut to five decimals, or else excludes the lowest. Equal totals are told apart by the latest
    stage at which they differed. Once the continuing candidates just fill the seats, they win.

    Since 2012 the count has been laid down by the Scottish Local Government Elections Order 2011
    (SSI 2011/399), which replaced SSI 2007/42.
    """
    return _scottish(batch, batch.preferences, batch.counts)


@elects_in_rounds
def _scottish(space: Space, committee: Committees, preferences: Array, counts: Ints) -> None:
    count, k, seated = whole_count(space, preferences, counts, _VOTE), len(committee), 0
    m = continuing = len(count.tallies)
    standings, waiting, valid = ints(space, m), flags(space, m), 0
    for a in range(m):
        standings[a], valid = a, valid + count.tallies[a] // _VOTE
    quota = (valid // (k + 1) + 1) * _VOTE
    elected, ranks = flags(space, m), ints(space, m)  # equal ranks: level at every stage so far
    nobody = flags(space, m)
    state = elected, count.out, waiting, count.values, ranks
    while True:
        poll(space)
        if is_recording():
            _record_stage(count, quota, valid)
        _reorder(standings, count.tallies)
        for a in standings:
            if not count.out[a] and count.tallies[a] >= quota:
                committee[seated], seated, continuing = a, seated + 1, continuing - 1
                count.out[a], elected[a], waiting[a] = True, True, count.tallies[a] > quota
                record_elected(a, "reached the quota")
        if not seated < k < seated + continuing:
            break
        if watches_ties(space):
            _refine(ranks, standings, count, waiting)
        winner = _highest(standings, waiting)
        if winner >= 0:
            tie = tied_with(space, winner, ranks, nobody)
            if tie.size > 1:
                winner = first_of(space, tie, state, False)
            _transfer_surplus(count, counts, winner, quota)
            waiting[winner], count.tallies[winner] = False, quota
        else:
            loser = _lowest(standings, count.out)
            tie = tied_with(space, loser, ranks, count.out)
            if tie.size > 1:
                is_last_exclusion = seated + continuing == k + 1
                loser = last_of(space, tie, state, is_last_exclusion or count.tallies[loser] == 0)
            if is_recording() and tied_with(space, loser, count.tallies, count.out).size > tie.size:
                record_excluded(loser, "the fewest votes, with equals parted by an earlier stage")
            else:
                record_excluded(loser, "the fewest votes")
            eliminate(count, loser)
            continuing, count.tallies[loser] = continuing - 1, 0
    seat_the_rest(committee, seated, count.out)


@helper
def _record_stage(count: Count, quota: int, valid: int) -> None:
    record_round("votes")
    lost = valid * _VOTE
    for a in range(len(count.tallies)):
        record_tally(a, count.tallies[a] / _VOTE)
        lost -= count.tallies[a]
    record_figure("quota", quota / _VOTE)
    record_figure("exhausted", exhausted(count) / _VOTE)
    record_figure("non-transferable", lost / _VOTE)  # with what rounding has cut off


@helper
def _reorder(standings: Ints, tallies: Ints) -> None:
    """Highest first. Equals keep their order, which is that of the last stage that parted them."""
    for i in range(1, len(standings)):
        a, j = standings[i], i
        while j and tallies[standings[j - 1]] < tallies[a]:
            standings[j], j = standings[j - 1], j - 1
        standings[j] = a


@helper
def _refine(ranks: Ints, standings: Ints, count: Count, waiting: Flags) -> None:
    """Rank from 1 those who continue or whose surplus waits, parting any who have now drawn apart.

    All others get the rank 0, so that counts which differ only in their past have one state.
    """
    rank, old_rank, tally = 0, -1, -1
    for a in standings:
        if count.out[a] and not waiting[a]:
            ranks[a] = 0
            continue
        if ranks[a] != old_rank or count.tallies[a] != tally:
            rank, old_rank, tally = rank + 1, ranks[a], count.tallies[a]
        ranks[a] = rank


@helper
def _highest(standings: Ints, waiting: Flags) -> int:
    for a in standings:
        if waiting[a]:
            return int(a)
    return -1


@helper
def _lowest(standings: Ints, out: Flags) -> int:
    i = len(standings) - 1
    while out[standings[i]]:
        i -= 1
    return int(standings[i])


@helper
def _transfer_surplus(count: Count, counts: Ints, winner: int, quota: int) -> None:
    """Each voter's paper is cut to five decimals on its own, however many are alike."""
    total, v = count.tallies[winner], count.top[winner] - 1
    record_figure("transfer value", (total - quota) / total)
    while v >= 0:
        if counts[v]:
            paper = count.values[v] // counts[v]
            count.values[v] = counts[v] * scaled(paper, total - quota, total)[0]
        v = count.beneath[v] - 1
    eliminate(count, winner)

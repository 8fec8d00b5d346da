"""Sequential ranked-choice voting."""

import avr_bench as ab
from avr_bench.kernels import (
    Array,
    Committees,
    Ints,
    Space,
    elects_in_rounds,
    first_of,
    helper,
    ints,
    is_recording,
    last_of,
    poll,
    record_elected,
    record_excluded,
    record_figure,
    record_round,
    record_tallies,
    tied_with,
    watches_ties,
)
from avr_bench_rules.shared.common_claims import ONE_ORDER, claims
from avr_bench_rules.transferable.transfers import Count, deal, eliminate, exhausted, whole_count


@ab.rule(
    "seq-rcv",
    form="committees",
    satisfies=[
        "majority-winner",
        ab.Claim("fixed-majority", ballots="strict"),
        # Each winner survives a last round against one rival, who for the last seat is an outsider.
        *claims("majority-loser", "condorcet-loser", ballots="strict"),
        "independence-of-clones",  # as instant runoff does for each seat (Tideman 1987)
        *ONE_ORDER,
    ],
    anonymous=True,
    neutral=True,
    pure=True,
)
def seq_rcv(batch: ab.Batch) -> Committees:
    """Elects, k times, the instant-runoff winner among the unelected.

    A ballot is cut at its first tie and counts, always at full value, for its best remaining
    alternative. For each seat, the lowest tally is eliminated until one alternative is left. We
    know of no originator of this sequential ranked-choice voting.
    """
    return _seq_rcv(batch, batch.preferences, batch.counts)


@elects_in_rounds
def _seq_rcv(space: Space, committee: Committees, preferences: Array, counts: Ints) -> None:
    count = whole_count(space, preferences, counts, 1)
    running = ints(space, len(count.tallies))
    for seat in range(len(committee)):
        committee[seat] = _runoff(space, count, running, len(committee) == 1)
        record_elected(committee[seat], "the last one left in this seat's runoff")
        for a in range(len(count.out)):
            count.out[a] = False
        for filled in range(seat + 1):
            count.out[committee[filled]] = True
        if seat + 1 < len(committee):
            deal(count)


@helper
def _runoff(space: Space, count: Count, running: Ints, is_only_seat: bool) -> int:
    """Return the last one left. Those with no votes pass nothing on, so they go at once."""
    left, first = 0, -1
    if is_recording():
        _record_votes(count)
    for a in range(len(running) - 1, -1, -1):
        if not count.out[a]:
            running[left], first = a, a
            left += count.tallies[a] > 0
    if not left:  # every ballot is exhausted, as it will be for the later seats too
        tie = tied_with(space, first, count.tallies, count.out)
        return first_of(space, tie, (), True) if tie.size > 1 else first
    for a in range(len(running)):
        if not count.out[a] and count.tallies[a] == 0:
            count.out[a] = True
            record_excluded(a, "no votes, for this seat")
    while left > 1:
        poll(space)
        lowest = 0
        for i in range(1, left):
            if count.tallies[running[i]] < count.tallies[running[lowest]]:
                lowest = i
        loser, left = running[lowest], left - 1
        if watches_ties(space):
            loser = _loser_of_tie(space, count, loser, is_only_seat)
            while running[lowest] != loser:
                lowest += 1
        record_excluded(loser, "the fewest votes, for this seat")
        for i in range(lowest, left):
            running[i] = running[i + 1]
        if left > 1:
            eliminate(count, loser)
            if is_recording():
                _record_votes(count)
    return int(running[0])


@helper
def _loser_of_tie(space: Space, count: Count, loser: int, is_only_seat: bool) -> int:
    tie = tied_with(space, loser, count.tallies, count.out)
    if tie.size == 1:
        return loser
    if is_only_seat:
        return last_of(space, tie, (count.out,), False)
    # The loser stands again for the next seat, under the same tie order. So no state is promised.
    return last_of(space, tie, (), False)


@helper
def _record_votes(count: Count) -> None:
    record_round("votes")
    record_tallies(count.tallies, count.out)
    record_figure("exhausted", exhausted(count))

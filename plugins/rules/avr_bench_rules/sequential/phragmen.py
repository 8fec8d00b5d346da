"""Phragmén's sequential rule."""

import avr_bench as ab
from avr_bench.kernels import (
    Array,
    Committees,
    Space,
    elects_in_rounds,
    first_of,
    flags,
    helper,
    numbers,
    poll,
    ratio,
    record_elected,
    record_round,
    record_tally,
    tied_with,
    watches_ties,
)
from avr_bench_rules.shared.common_claims import ONE_AT_A_TIME, PRICEABLE, UNANIMOUS


@ab.rule(
    "seq-phragmen",
    form="committees",
    needs="approvals",
    groups=["extended"],
    # Its payments leave a group that is short of seats enough to buy their common outsider first.
    # The last load is a budget at which it is priceable (Peters and Skowron 2020).
    satisfies=[UNANIMOUS, "pjr-plus", PRICEABLE, *ONE_AT_A_TIME],
    anonymous=True,
    neutral=True,
    pure=True,
)
def seq_phragmen(batch: ab.Batch) -> Committees:
    """Adds, k times, the alternative whose approvers would then carry the lowest load.

    A seat brings a load of 1, which its approvers share so that all end with the same load, (1 +
    their loads so far)/(their number). Alternatives that nobody approves come last. Phragmén
    proposed the rule in 1894; see Janson (2016).
    """
    return _seq_phragmen(batch, batch.approval_lists)


@elects_in_rounds
def _seq_phragmen(space: Space, committee: Committees, election: ab.ApprovalLists) -> None:
    spread_load(space, committee, 0, election, numbers(space, len(election.ballots)))


@helper
def spread_load(
    space: Space, committee: Committees, seated: int, election: ab.ApprovalLists, loads: Array
) -> None:
    """Fill the rest of the committee, starting from these loads on each ballot's voters."""
    m = len(election.support)
    elected, out = flags(space, m), flags(space, m)  # out: elected, or approved by nobody
    for seat in range(seated):
        elected[committee[seat]] = True
    for a in range(m):
        out[a] = elected[a] or not election.support[a]
    offers = numbers(space, m)  # loads only rise, so what a would have cost is a lower bound
    for seat in range(seated, len(committee)):
        poll(space)
        record_round("load of its approvers if elected")
        winner = -1
        for a in range(m):
            if not out[a] and (watches_ties(space) or winner < 0 or offers[a] < offers[winner]):
                total = ratio(1, 1)
                for s in election.approvers[a]:
                    total += election.counts[s] * loads[s]
                offers[a] = total / election.support[a]
                record_tally(a, offers[a])
                if winner < 0 or offers[a] < offers[winner]:
                    winner = a
        is_approved = winner >= 0
        if is_approved:
            tie = tied_with(space, winner, offers, out)
        else:
            while winner < 0 or elected[winner]:
                winner += 1
            tie = tied_with(space, winner, election.support, elected)
        if tie.size > 1:
            interchangeable = seat == len(committee) - 1 or not is_approved
            winner = first_of(space, tie, (elected, loads), interchangeable)
        committee[seat], elected[winner], out[winner] = winner, True, True
        if is_approved:
            record_elected(winner, "the lowest load")
        else:
            record_elected(winner, "nobody approves any that are left")
        for s in election.approvers[winner]:
            loads[s] = offers[winner]

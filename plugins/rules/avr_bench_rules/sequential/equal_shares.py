"""The Method of Equal Shares."""

import avr_bench as ab
from avr_bench.kernels import (
    Array,
    Committees,
    Number,
    Space,
    elects_in_rounds,
    first_of,
    flags,
    helper,
    numbers,
    poll,
    ratio,
    record_elected,
    record_figure,
    record_round,
    record_tallies,
    tied_with,
    watches_ties,
)
from avr_bench_rules.sequential.phragmen import spread_load
from avr_bench_rules.shared.common_claims import PRICEABLE, STEP_BY_STEP, UNANIMOUS


@ab.rule(
    "mes",
    form="committees",
    needs="approvals",
    groups=["classic"],
    # Phragmén's phase raises all budgets alike, and buys whatever is first affordable.
    satisfies=[UNANIMOUS, "ejr-plus", PRICEABLE, "homogeneity", *STEP_BY_STEP],
    aliases=["equal-shares", "rule-x", "equal-shares-with-seqphragmen-completion"],
    anonymous=True,
    neutral=True,
    pure=True,
)
def mes(batch: ab.Batch) -> Committees:
    """The Method of Equal Shares, completed by sequential Phragmén.

    Each voter holds k/n, and a seat costs 1. An alternative's approvers each pay ρ, or all they
    have if that is less, and the alternative that needs the lowest ρ is bought. When none is
    affordable, sequential Phragmén fills the seats, with each load starting at minus the voter's
    unspent budget. Peters and Skowron (2020) introduced the rule, at first as Rule X.
    """
    return _equal_shares(batch, batch.approval_lists)


@elects_in_rounds
def _equal_shares(space: Space, committee: Committees, election: ab.ApprovalLists) -> None:
    k, m, seated = len(committee), len(election.support), 0
    budgets, elected = numbers(space, len(election.ballots)), flags(space, m)
    out = flags(space, m)  # elected, or no longer affordable
    payments = numbers(space, m)  # they only rise, so an old one is a lower bound
    for s in range(len(budgets)):
        budgets[s] = ratio(k, election.n)
    for a in range(m):
        out[a] = election.support[a] * k < election.n
        if not out[a]:
            payments[a] = ratio(1, election.support[a])
    while seated < k:
        poll(space)
        winner = -1
        for a in range(m):
            if not out[a] and (watches_ties(space) or winner < 0 or payments[a] < payments[winner]):
                if seated:
                    affordable, payments[a] = _equal_payment(election, budgets, a, payments[a])
                    out[a] = not affordable
                if not out[a] and (winner < 0 or payments[a] < payments[winner]):
                    winner = a
        if winner < 0:
            break
        record_round("price for each approver")
        record_tallies(payments, out)
        record_figure("a voter's first budget", k / election.n)
        tie = tied_with(space, winner, payments, out)
        if tie.size > 1:
            winner = first_of(space, tie, (elected, budgets), seated == k - 1)
        record_elected(winner, "the lowest price")
        committee[seated], elected[winner], out[winner], seated = winner, True, True, seated + 1
        for s in election.approvers[winner]:
            budgets[s] = budgets[s] - payments[winner] if budgets[s] > payments[winner] else 0
    for s in range(len(budgets) if seated < k else 0):
        budgets[s] = -budgets[s]
    spread_load(space, committee, seated, election, budgets)


@helper
def _equal_payment(
    election: ab.ApprovalLists, budgets: Array, a: int, payment: Number
) -> tuple[bool, Number]:
    """Whether some ρ ≥ payment makes min(budget, ρ) from each approver pay 1, and the least."""
    paying = election.support[a]
    while True:
        owed, rich = ratio(1, 1), 0
        for s in election.approvers[a]:
            if budgets[s] < payment:
                owed -= election.counts[s] * budgets[s]
            else:
                rich += election.counts[s]
        if rich in (0, paying):
            return rich > 0, payment
        paying, payment = rich, owed / rich

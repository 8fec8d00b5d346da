"""Rules that give each member an equal share of the voters."""

import numpy as np

import avr_bench as ab
from avr_bench.kernels import Committees, Ints, heads, is_recording, kernel, members, size_of, words
from avr_bench_rules.districts.assignment import approval_points, monroe_scores
from avr_bench_rules.districts.district_search import best_committee

_FEW_SEATS = 10  # up to here, trying the 2ᵏ parts of a committee is quicker than assigning voters


@ab.rule(
    "monroe",
    form="committee-scores",
    needs="approvals",
    groups=["classic"],
    # A further approval of a member lowers no score, and raises none of a committee without it.
    satisfies=["jr", "independence-of-losers", ab.Claim("monotonicity", ballots="approval")],
    anonymous=True,
    neutral=True,
    pure=True,
)
def monroe(batch: ab.Batch) -> Ints:
    """Maximises the voters who approve their own member, in districts of equal size.

    Each member is assigned ⌊n/k⌋ or ⌈n/k⌉ voters, and a committee is scored by its best assignment.
    This is the approval form, as stated by Lackner and Skowron (2023), of the rule of Monroe
    (1995).
    """
    covered = batch.coverage.T[0]
    if batch.k > _FEW_SEATS:
        return monroe_scores(batch, batch.shared(approval_points), covered.T)
    return _least_cuts(
        batch.approvers, batch.committees, covered, batch.n, batch.k, is_recording()
    ).T


@monroe.search
def _(batch: ab.Batch, last: bool) -> Committees:
    return best_committee(batch, batch.shared(approval_points), True, last)


@kernel
def _least_cuts(
    approvers: ab.Approvers, committees: Ints, covered: Ints, n: Ints, k: int, exact: bool
) -> Ints:
    """[committee, profile]: the Monroe score, or a bound if it cannot win and is not to be `exact`.

    By max-flow min-cut, the score is the least over the parts of the committee of the voters who
    approve someone in that part, plus the room in the districts of the other members.
    """
    voters, of = approvers
    scores = covered.copy()
    reached = np.zeros((words(voters), 1 << k), np.int64)  # [word, part]
    for p in range(len(n)):
        share, larger = divmod(n[p], k)
        best = 0
        for c in range(len(committees)):
            if covered[c, p] < best:
                continue
            parts, score = 1, covered[c, p]
            for a in members(committees[c]):
                for part in range(parts):
                    others = k - 1 - size_of(part)
                    cut = share * others + min(others, larger)
                    for w in range(words(voters)):
                        reached[w, parts + part] = group = reached[w, part] | of[p, w, a]
                        cut += heads(voters, p, w, group)
                    score = min(score, cut)
                parts *= 2
                if score < best:
                    break
            scores[c, p] = score
            best = 0 if exact else max(best, score)
    return scores

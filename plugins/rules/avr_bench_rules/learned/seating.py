"""The equivariant network at work: it fills the seats in turn, and then reconsiders each one.

Every choice scores each outsider by what the committee would be like with it. All that it sees
comes from whole numbers, so alternatives that the ballots cannot tell apart get equal scores.
"""

from math import log1p
from typing import NamedTuple

import numpy as np

import avr_bench as ab
from avr_bench.kernels import (
    Array,
    Committees,
    Flags,
    Ints,
    Places,
    Space,
    VoterSets,
    count,
    everyone,
    flags,
    floats,
    helper,
    ints,
    is_recording,
    large_helper,
    per_profile,
    poll,
    record_elected,
    record_excluded,
    record_round,
    record_tallies,
    voter_sets,
)
from avr_bench_rules.learned.features import as_rankings, fixed_features

CHANGING = 26  # features
_LEVELS = 4  # numbers of approved members that are told apart


class Choices(NamedTuple):
    """What the network saw and did, by [profile, draw, step]."""

    committees: Committees  # [profile, draw, k]
    fixed: Array  # [profile, a, feature]
    changing: Array  # [profile, draw, step, a, feature]
    scores: Array  # [profile, draw, step, a], with −∞ for the other members
    picks: Ints


def steps_of(model: ab.Model, k: int) -> int:
    """How many choices the model makes for k seats."""
    return k * (1 + int(model["rounds"].item()))


def choose(model: ab.Model, batch: ab.Batch, noise: Array | None = None) -> Choices:
    """Elect, keeping the last step alone. With noise[profile, draw, step, a], keep every step."""
    fixed, in_condorcet = fixed_features(batch)
    noise = np.zeros((len(batch), 1, 1, batch.m), np.float32) if noise is None else noise
    found = Choices(
        np.empty((*noise.shape[:2], batch.k), np.int16),
        fixed,
        np.zeros((*noise.shape, CHANGING), np.float32),
        np.empty(noise.shape, np.float32),
        np.empty(noise.shape[:3], np.int64),
    )
    weights = tuple(model[name][None] for name in ("fixed", "changing", "second", "bias", "score"))
    ballots = batch.shared(as_rankings).place_sets, batch.approver_sets, batch.n
    _choose(batch, *found, noise, in_condorcet, *ballots, steps_of(model, batch.k), *weights)
    found.committees.sort()
    return found


def seat(model: ab.Model, batch: ab.Batch) -> Committees:
    """The committees. Its rounds are the first choice for each seat, and each later change."""
    if not is_recording():
        return choose(model, batch).committees[:, 0]
    shape = len(batch), 1, steps_of(model, batch.k), batch.m
    found = choose(model, batch, np.zeros(shape, np.float32))
    picks = found.picks[0, 0]
    for step, (pick, scores) in enumerate(zip(picks, found.scores[0, 0], strict=True)):
        if step < batch.k or pick != picks[step - batch.k]:
            record_round("the network's score")
            record_tallies(scores, np.isinf(scores))
            ab.first_in_tie_order(np.flatnonzero(scores == scores[pick]))  # for the record
            record_elected(pick, "the highest score")
            if step >= batch.k:
                record_excluded(picks[step - batch.k], "its seat was reconsidered")
    return found.committees[:, 0]


@per_profile
def _choose(
    space: Space,
    committees: Committees,
    fixed: Array,
    changing: Array,
    scores: Array,
    picks: Ints,
    noise: Array,
    in_condorcet: Flags,
    places: Places,
    approvers: VoterSets,
    n: int,
    steps: int,
    from_fixed: Array,
    from_changing: Array,
    second: Array,
    bias: Array,
    score: Array,
) -> None:
    m, k = len(fixed), committees.shape[1]
    start, first, hidden = (
        floats(space, m, second.shape[0]),
        floats(space, second.shape[0]),
        floats(space, len(score)),
    )
    seated, rallies = flags(space, m), ints(space, m)
    rallying, at_least = voter_sets(space, places, m), voter_sets(space, approvers, _LEVELS + 1)
    for a in range(m):
        _add_product(start[a], fixed[a], from_fixed)
    for draw in range(len(committees)):
        committee = committees[draw]
        for a in range(m):
            seated[a] = False
        for step in range(steps):
            poll(space)
            seat, kept, held = step % k, step % noise.shape[1], -1
            if step >= k:
                held = committee[seat]
                seated[held] = False
            seen = changing[draw, kept]
            _see_rankings(seen, seated, rallying, rallies, places, n, k, max(0, k - 1 - step))
            _see_approvals(seen, seated, at_least, rallies, approvers, n, k)
            _see_progress(seen, seated, in_condorcet, held, step, steps, k)
            best, pick = -np.inf, -1
            for a in range(m):
                scores[draw, kept, a] = -np.inf
                if not seated[a]:
                    own = _score_of(
                        seen[a], start[a], first, hidden, from_changing, second, bias, score
                    )
                    scores[draw, kept, a] = own
                    if pick < 0 or own + noise[draw, kept, a] > best:
                        best, pick = own + noise[draw, kept, a], a
            committee[seat], picks[draw, kept], seated[pick] = pick, pick, True


@helper
def _add_product(total: Array, row: Array, matrix: Array) -> None:
    for i in range(len(row)):
        factor = row[i]
        if factor:
            for j in range(len(total)):
                total[j] += factor * matrix[i, j]


@large_helper
def _score_of(
    seen: Array,
    start: Array,
    first: Array,
    hidden: Array,
    from_changing: Array,
    second: Array,
    bias: Array,
    score: Array,
) -> float:
    """Two layers of rectified units. `policy_gradient.py` has the same in torch, for gradients."""
    for j in range(len(first)):
        first[j] = start[j]
    _add_product(first, seen, from_changing)
    for j in range(len(first)):
        first[j] = max(first[j], 0.0)
    for j in range(len(hidden)):
        hidden[j] = bias[j]
    _add_product(hidden, first, second)
    total = 0.0
    for j in range(len(hidden)):
        total += max(hidden[j], 0.0) * score[j]
    return total


@large_helper
def _see_rankings(
    seen: Array,
    seated: Flags,
    rallying: VoterSets,
    rallies: Ints,
    places: Places,
    n: int,
    k: int,
    later: int,
) -> None:
    """An outsider's *rally* is the voters who prefer it to every member. Sizes are in quotas."""
    m, quota, enough = len(seated), n / k, (n + k - 1) // k
    sums = 1
    for b in range(m):
        if not seated[b]:
            rallying[b] = everyone(places)
            for member in range(m):
                if seated[member]:
                    rallying[b] = rallying[b] & (places[b] < places[member])
            rallies[b] = count(rallying[b])
            sums += rallies[b]
    for a in range(m):
        if seated[a]:
            continue
        most = quorate = excess = near = left = 0  # of the others' rallies, once a is seated
        for b in range(m):
            if b != a and not seated[b] and rallies[b]:
                rally = count(rallying[b] & (places[b] < places[a]))
                most, left = max(most, rally), left + rally
                quorate += rally >= enough
                excess += max(0, rally - enough + 1)
                near += max(0, rally - 2 * enough // 3)
        own = seen[a]
        own[0], own[1], own[2] = min(3, most / quota), quorate > 0, log1p(quorate)
        own[3], own[4] = log1p(2 * excess / quota), log1p(2 * near / quota)
        own[5], own[6] = min(3, most / quota / (later + 1)), 3 * left / sums - 2
        own[7], own[8], own[9] = min(3, rallies[a] / quota), rallies[a] >= enough, rallies[a] / n


@large_helper
def _see_approvals(
    seen: Array,
    seated: Flags,
    at_least: VoterSets,
    unserved: Ints,
    approvers: VoterSets,
    n: int,
    k: int,
) -> None:
    m, quota = len(seated), n / k
    at_least[0] = everyone(approvers)  # [j]: the voters who approve at least j members
    for j in range(1, _LEVELS + 1):
        at_least[j] = ~at_least[0]
    for member in range(m):
        for j in range(_LEVELS if seated[member] else 0, 0, -1):
            at_least[j] = at_least[j] | (at_least[j - 1] & approvers[member])
    for b in range(m):
        unserved[b] = 0 if seated[b] else count(approvers[b] & ~at_least[1])
    for a in range(m):
        if seated[a]:
            continue
        own, most, outdone, outdoes = seen[a], 0, False, False
        for j in range(1, _LEVELS + 1):
            own[9 + j] = min(2, count(approvers[a] & ~at_least[j]) / (j * quota))
        for b in range(m):
            if b != a and unserved[b] > most:
                most = max(most, count(approvers[b] & ~at_least[1] & ~approvers[a]))
            only_a, only_b = bool(approvers[a] & ~approvers[b]), bool(approvers[b] & ~approvers[a])
            outdone |= only_b and not only_a and not seated[b]
            outdoes |= only_a and not only_b and seated[b]
        own[14], own[15], own[16], own[17] = min(2, most / quota), most * k >= n, outdone, outdoes
        own[18] = unserved[a] * k >= n


@large_helper
def _see_progress(
    seen: Array, seated: Flags, in_condorcet: Flags, held: int, step: int, steps: int, k: int
) -> None:
    strays, exists = 0, False  # members outside the Condorcet committee
    for a in range(len(seated)):
        strays, exists = strays + (seated[a] and not in_condorcet[a]), exists or in_condorcet[a]
    for a in range(len(seated)):
        own = seen[a]
        own[19], own[20] = in_condorcet[a] and strays == 0, min(3, strays) * exists / 3
        own[21], own[22], own[23] = a == held, step >= k - 1, max(0, k - 1 - step) / k
        own[24], own[25] = step / steps, 1

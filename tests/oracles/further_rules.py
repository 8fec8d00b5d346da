"""Slow, obvious versions of the further rules. `order` is the tie order, most favoured first."""

from fractions import Fraction
from itertools import combinations, takewhile
from math import ceil, floor


def _rankings(e):
    """(count, what the ballot lists before its first tie), for ballots with a first choice."""
    cut = []
    for count, place in zip(e.counts, e.places, strict=True):
        ranked = enumerate(sorted(range(e.m), key=place.__getitem__))
        cut.append((count, [a for _, a in takewhile(lambda x, p=place: p[x[1]] == x[0], ranked)]))
    return [(count, ranking) for count, ranking in cut if ranking]


def _first(ranking, among):
    return next((a for a in ranking if a in among), None)


def scottish_stv(e, order):
    papers = [[count, ranking, Fraction(1), ranking[0]] for count, ranking in _rankings(e)]
    quota = sum(paper[0] for paper in papers) // (e.k + 1) + 1
    continuing, elected, waiting, history = list(order), [], [], {a: [] for a in order}
    while True:
        for a in order:
            history[a].insert(0, sum(n * value for n, _, value, holder in papers if holder == a))
        new = [a for a in continuing if history[a][0] >= quota]
        elected, waiting = elected + new, waiting + new
        continuing = [a for a in continuing if a not in new]
        if len(elected) == e.k:
            return elected
        if len(elected + continuing) == e.k:
            return elected + continuing
        if waiting:
            giver = max((a for a in order if a in waiting), key=history.get)
            waiting.remove(giver)
            share = 1 - quota / history[giver][0]
        else:
            giver, share = min(continuing[::-1], key=history.get), 1
            continuing.remove(giver)
        for paper in papers:
            if paper[3] == giver:
                value = Fraction(floor(paper[2] * share * 10**5), 10**5)
                paper[2:] = value, _first(paper[1], continuing)


def meek(e, order):
    def up(x):
        return Fraction(ceil(x * 10**9), 10**9)

    keep, hopeful, elected = dict.fromkeys(order, Fraction(1)), list(order), []
    rankings = _rankings(e)
    while len(elected) < e.k < len(elected + hopeful):
        totals = dict.fromkeys(order, Fraction(0))
        for count, ranking in rankings:
            left = 1
            for a in ranking:
                share = up(left * keep[a])
                totals[a], left = totals[a] + count * share, left - share
        quota = Fraction(floor(sum(totals.values()) / (e.k + 1) * 10**9) + 1, 10**9)
        new = [a for a in hopeful if totals[a] >= quota]
        elected, hopeful = elected + new, [a for a in hopeful if a not in new]
        surplus = max(0, sum(totals[a] - quota for a in elected))
        lowered = {a: min(1, up(up(keep[a] * quota) / totals[a])) for a in elected}
        stalled = all(lowered[a] >= keep[a] for a in elected)
        if not new and (surplus < Fraction(1, 10**6) or stalled):
            least = min(totals[a] for a in hopeful)
            loser = [a for a in hopeful if totals[a] <= least + surplus][-1]
            hopeful.remove(loser)
            keep[loser] = 0
        else:
            keep |= lowered
    return (elected + hopeful)[: e.k]


def ear(e, order):
    weights, quota, depth, w = list(map(Fraction, e.counts)), Fraction(e.n, e.k + 1), 1, []
    while len(w) < e.k:
        support = {
            a: sum(x for x, place in zip(weights, e.places, strict=True) if place[a] < depth)
            for a in order
            if a not in w
        }
        best = max(support, key=support.get)
        if support[best] <= quota and depth < e.m - 1:
            depth += 1
            continue
        w.append(best)
        kept = 1 - quota / support[best] if support[best] > quota else 0
        weights = [
            x * kept if p[best] < depth else x for x, p in zip(weights, e.places, strict=True)
        ]
    return w


def seq_rcv(e, order):
    w, rankings = [], _rankings(e)
    for _ in range(e.k):
        left = [a for a in order[::-1] if a not in w]
        while len(left) > 1:
            tallies = {a: sum(n for n, r in rankings if _first(r, left) == a) for a in left}
            left.remove(min(left, key=tallies.get))
        w += left
    return w


def harmonic_borda(e, order):
    def score(w):
        return sum(
            Fraction(count * (e.m - 1 - place), j)
            for count, places in zip(e.counts, e.places, strict=True)
            for j, place in enumerate(sorted(places[a] for a in w), 1)
        )

    return max(e.committees[:: -1 if order[0] else 1], key=score)


def quota_copeland(e, order):
    def keys(a):
        return (
            e.deserves(e.voters(lambda v: e.places[v][a] == 0), 1),
            sum(e.beats(a, b) - e.beats(b, a) for b in order),
            -sum(count * place[a] for count, place in zip(e.counts, e.places, strict=True)),
        )

    return sorted(order, key=keys, reverse=True)[: e.k]


def gjcr(e, order):
    def best(worth):
        ballots = list(zip(e.counts, e.approvals, strict=True))
        totals = {
            a: sum(n * worth(len(approved & w)) for n, approved in ballots if a in approved)
            for a in order
            if a not in w
        }
        return max(totals, key=totals.get), max(totals.values())

    w = set()
    for seats in range(e.k, 0, -1):
        while e.deserves((found := best(seats.__gt__))[1], seats):
            w.add(found[0])
    while len(w) < e.k:
        w.add(best(lambda members: Fraction(1, members + 1))[0])
    return w


def maximin_support(e, order):
    def backing(a):
        return min(
            Fraction(e.voters(lambda v, s=s: not e.approvals[v].isdisjoint(s)), size)
            for size in range(1, len(w) + 2)
            for s in combinations([*w, a], size)
        )

    w = []
    while len(w) < e.k:
        w.append(max((a for a in order if a not in w), key=backing))
    return w


def eph_hugo(e, order):
    w, ballots = set(order), list(zip(e.counts, e.approvals, strict=True))
    while len(w) > e.k:
        points = {a: sum(Fraction(n, len(s & w)) for n, s in ballots if a in s) for a in w}
        keys = {
            a: (sum(n for n, s in ballots if a in s), points[a])
            for a in w
            if points[a] <= sorted(points.values())[1]
        }
        w -= set([a for a in order[::-1] if keys.get(a) == min(keys.values())][: len(w) - e.k])
    return w


RULES = {
    "scottish-stv": scottish_stv,
    "meek": meek,
    "ear": ear,
    "seq-rcv": seq_rcv,
    "harmonic-borda": harmonic_borda,
    "quota-copeland": quota_copeland,
    "gjcr": gjcr,
    "maximin-support": maximin_support,
    "eph": eph_hugo,
}


def elect(name, e, ties="first"):
    return tuple(sorted(RULES[name](e, list(range(e.m))[:: -1 if ties == "last" else 1])))

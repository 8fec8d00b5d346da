"""Each takes an Election and a committee as a set, and says whether it is violated."""

from itertools import combinations


def _majority(e, size, at_least_half=False):
    return 2 * size >= e.n if at_least_half else 2 * size > e.n


def _sharing(e, top):
    return e.voters(lambda v: e.top_set(v, len(top)) == top)


def _seats(e):
    return range(1, e.k + 1)


def majority_winner(e, w, at_least_half=False):
    return any(_majority(e, _sharing(e, {a}), at_least_half) for a in set(range(e.m)) - w)


def majority_loser(e, w, at_least_half=False):
    return any(_majority(e, _sharing(e, set(range(e.m)) - {a}), at_least_half) for a in w)


def is_condorcet(e, committee, weak=False):
    pairs = [(a, b) for a in committee for b in range(e.m) if b not in committee]
    return all(not e.beats(b, a) if weak else e.beats(a, b) for a, b in pairs)


def condorcet_winner(e, w, weak=False):
    return not is_condorcet(e, w, weak) and any(is_condorcet(e, c, weak) for c in e.committees)


def condorcet_loser(e, w):
    return all(e.beats(b, a) for a in w for b in range(e.m) if b not in w)


def pareto(e, w):
    gains = ([len(s & set(c)) - len(s & w) for s in e.approvals] for c in e.committees)
    return any(min(gain) >= 0 < max(gain) for gain in gains)


def fixed_majority(e, w):
    return any(_majority(e, _sharing(e, top)) for top in e.sets([e.k]) if top != w)


def unanimity(e, w):
    return any(_sharing(e, top) == e.n for top in e.sets([e.k]) if top != w)


def dummett(e, w, quota="hare", round_down=False):
    def enough(size, seats):
        return e.deserves(size, seats, quota) or (round_down and size >= max(1, seats * e.n // e.k))

    return any(enough(_sharing(e, top), len(top)) for top in e.sets(_seats(e)) if not top <= w)


def solid_coalitions(e, w, quota="hare"):
    return any(e.deserves(_sharing(e, {a}), 1, quota) for a in set(range(e.m)) - w)


def psc(e, w, quota="hare"):
    return any(
        len(w & top) < min(seats, len(top)) and e.deserves(_sharing(e, top), seats, quota)
        for top in e.sets(range(1, e.m + 1))
        for seats in _seats(e)
    )


def local_stability(e, w, quota="hare"):
    def preferring(b):
        return e.voters(lambda v: all(e.places[v][b] < e.places[v][a] for a in w))

    return any(e.deserves(preferring(b), 1, quota) for b in set(range(e.m)) - w)


def _some_group(e, sets_and_seats, member, quota):
    """Whether, for some (set, seats), the voters who count as members deserve those seats."""
    return any(
        e.deserves(
            sum(n for n, s in zip(e.counts, e.approvals, strict=True) if member(s, t, seats)),
            seats,
            quota,
        )
        for t, seats in sets_and_seats
    )


def _each_set(e):
    return [(t, len(t)) for t in e.sets(_seats(e))]


def jr(e, w, quota="hare"):
    return _some_group(
        e, [(t, 1) for t in e.sets([1])], lambda s, t, _: t <= s and not s & w, quota
    )


def ejr(e, w, quota="hare"):
    return _some_group(e, _each_set(e), lambda s, t, seats: t <= s and len(s & w) < seats, quota)


def ejr_plus(e, w, quota="hare"):
    demands = [(t, seats) for t in e.sets([1]) if not t & w for seats in _seats(e)]
    return _some_group(e, demands, lambda s, t, seats: t <= s and len(s & w) < seats, quota)


def pjr(e, w, quota="hare"):
    demands = [
        ((t, set(part)), seats) for t, seats in _each_set(e) for part in combinations(w, seats - 1)
    ]
    return _some_group(e, demands, lambda s, t, _: t[0] <= s and s & w <= t[1], quota)


def fjr(e, w, quota="hare"):
    demands = [((t, j), seats) for t, seats in _each_set(e) for j in range(1, seats + 1)]
    return _some_group(e, demands, lambda s, t, _: len(s & t[0]) >= t[1] > len(s & w), quota)


def core(e, w, quota="hare"):
    return _some_group(e, _each_set(e), lambda s, t, _: len(s & t) > len(s & w), quota)


def violates(name, e, committee, **parameters):
    return globals()[name.replace("-", "_")](e, frozenset(committee), **parameters)

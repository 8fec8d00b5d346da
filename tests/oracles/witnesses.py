"""Does a witness prove what it claims?"""

from oracles.axioms import is_condorcet


def confirms(
    name, e, committee, witness, quota="hare", at_least_half=False, weak=False, round_down=False
):
    w, named, group, seats = (
        set(committee),
        set(witness.alternatives),
        witness.ballots,
        witness.seats,
    )
    size = sum(e.counts[v] for v in group)
    approvals = [e.approvals[v] for v in group]
    if size != witness.voters or len(set(group)) < len(group):
        return False
    majority = 2 * size >= e.n if at_least_half else 2 * size > e.n
    deserving = seats > 0 and (
        e.deserves(size, seats, quota) or (round_down and size >= max(1, seats * e.n // e.k))
    )

    def share(top):
        return all(e.top_set(v, len(top)) == top for v in group)

    def cohesive():
        return deserving and len(named) == seats and all(named <= s for s in approvals)

    def improved():
        gains = [len(s & named) - len(s & w) for s in e.approvals]
        return len(named) == e.k and min(gains) >= 0 and group and all(gains[v] > 0 for v in group)

    return {
        "majority-winner": lambda: majority and len(named) == 1 and share(named) and not named & w,
        "majority-loser": lambda: (
            majority and len(named) == 1 and share(set(range(e.m)) - named) and named <= w
        ),
        "condorcet-winner": lambda: (
            len(named) == e.k and is_condorcet(e, named, weak) and not is_condorcet(e, w, weak)
        ),
        "condorcet-loser": lambda: named == set(range(e.m)) - w and is_condorcet(e, named),
        "pareto": improved,
        "fixed-majority": lambda: majority and len(named) == e.k and share(named) and named != w,
        "unanimity": lambda: size == e.n and len(named) == e.k and share(named) and named != w,
        "dummett": lambda: deserving and len(named) == seats and share(named) and not named <= w,
        "solid-coalitions": lambda: (
            deserving and len(named) == 1 and share(named) and not named & w
        ),
        "psc": lambda: deserving and share(named) and len(named & w) < min(seats, len(named)),
        "local-stability": lambda: (
            deserving
            and all(e.places[v][b] < e.places[v][a] for v in group for a in w for b in named)
            and named
        ),
        "jr": lambda: cohesive() and not any(s & w for s in approvals),
        "pjr": lambda: cohesive() and len(w & set().union(*approvals)) < seats,
        "ejr": lambda: cohesive() and all(len(s & w) < seats for s in approvals),
        "ejr-plus": lambda: (
            deserving and named - w and all(named <= s and len(s & w) < seats for s in approvals)
        ),
        "fjr": lambda: (
            deserving
            and len(named) == seats
            and min(len(s & named) for s in approvals) > max(len(s & w) for s in approvals)
        ),
        "core": lambda: (
            deserving
            and len(named) == seats
            and all(len(s & named) > len(s & w) for s in approvals)
        ),
    }[name]()

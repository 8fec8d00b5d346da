from functools import cached_property
from itertools import combinations


class Election:
    """`ballots` is a list of (count, order); a nested list in an order is a tie."""

    def __init__(self, ballots, m, k, approval="top-k"):
        self.m, self.k = m, k
        self.counts = [count for count, _ in ballots]
        self.n = sum(self.counts)
        self.tiers = [[t if isinstance(t, list) else [t] for t in order] for _, order in ballots]
        self.places = [self._places(tiers) for tiers in self.tiers]
        top = k if approval == "top-k" else m if approval == "listed" else approval
        self.approvals = [
            frozenset(a for tier in tiers for a in tier if place[a] < top)
            for tiers, place in zip(self.tiers, self.places, strict=True)
        ]

    def _places(self, tiers):
        level = [next((i for i, t in enumerate(tiers) if a in t), self.m) for a in range(self.m)]
        return [sum(other <= own for other in level) - 1 for own in level]

    @cached_property
    def committees(self):
        return list(combinations(range(self.m), self.k))

    def voters(self, condition):
        """How many voters have a ballot number for which the condition holds."""
        return sum(count for v, count in enumerate(self.counts) if condition(v))

    def top_set(self, v, size):
        top = frozenset(a for a in range(self.m) if self.places[v][a] < size)
        return top if len(top) == size else None

    def beats(self, a, b):
        def preferring(x, y):
            return self.voters(lambda v: self.places[v][x] < self.places[v][y])

        return preferring(a, b) > preferring(b, a)

    def deserves(self, size, seats, quota="hare"):
        if quota == "droop":
            return size * (self.k + 1) > seats * self.n
        return size * self.k >= seats * self.n

    def sets(self, sizes):
        return [frozenset(s) for size in sizes for s in combinations(range(self.m), size)]

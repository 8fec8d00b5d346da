"""The pruned search for a set of alternatives that enough voters would leave for."""

from typing import NamedTuple

import numpy as np

import avr_bench as ab
from avr_bench.kernels import Ints, first, heads, helper, lowest, members, only, size_of, words


class Search(NamedTuple):
    """Working space. The caller fills needing[0] to say what would satisfy each voter."""

    needing: Ints  # [depth, word, j]: the voters whom j more approved alternatives would satisfy
    options: Ints  # [depth]: the alternatives still worth adding
    chosen: Ints  # [depth]

    @classmethod
    def over(cls, batch: ab.Batch) -> "Search":
        depths, width = batch.k + 1, batch.approvers.of.shape[1]
        return cls(np.zeros((depths, width, depths), np.int64), *np.zeros((2, depths), np.int64))


@helper
def satisfying_set(search: Search, approvers: ab.Approvers, p: int, size: int, quorum: int) -> int:
    """A set of `size` alternatives that satisfies at least `quorum` voters, or 0."""
    (needing, options, chosen), (voters, of) = search, approvers
    hopeful = 0
    for w in range(words(voters)):
        hopeful += heads(voters, p, w, needing[0, w, size])
    if hopeful < quorum:
        return 0
    depth, untested = 0, first(of.shape[2])
    while True:
        # An alternative stays an option if enough voters could still be satisfied with it.
        left, viable = size - depth, 0
        for a in members(untested):
            hopeful = 0
            for w in range(words(voters)):
                group = needing[depth, w, left - 1] | needing[depth, w, left] & of[p, w, a]
                hopeful += heads(voters, p, w, group)
            viable |= (hopeful >= quorum) << a
        if left == 1 and viable:
            return int(chosen[depth] | only(lowest(viable)))
        options[depth] = viable
        while size_of(options[depth]) < size - depth:
            if depth == 0:
                return 0
            depth -= 1
        a = lowest(options[depth])
        untested = options[depth] = options[depth] ^ only(a)
        chosen[depth + 1] = chosen[depth] | only(a)
        for w in range(words(voters)):
            for j in range(size - depth):
                helped = needing[depth, w, j + 1] & of[p, w, a]
                needing[depth + 1, w, j] = needing[depth, w, j] | helped
        depth += 1

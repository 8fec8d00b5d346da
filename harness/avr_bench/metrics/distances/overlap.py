"""The distance `overlap`: the share of seats in which two committees differ.

It needs no ballots, so it is worked out from the stored committees, for all profiles at once. Older
runs and merged ones therefore have it too. The plugin of that name calls `overlap` below.
"""

from collections.abc import Sequence

import numpy as np

from avr_bench import limits
from avr_bench.calling.electing import checked_committee
from avr_bench.kernels.arrays import Array, Floats, Ints
from avr_bench.metrics.core.outcome import as_words, count_bits, elected_bits


def members_apart(elected: Array) -> Ints:
    """Return [rule, rule]: the members that one rule elects and the other does not.

    The committees are packed as `Outcome.elected_bits`, and the counts are summed over profiles.
    """
    words = as_words(elected.reshape(len(elected), -1))
    return np.array([count_bits(of_one_rule & ~words) for of_one_rule in words])


def mean_overlap(apart: Array, profiles: int, m: int, k: int) -> Floats:
    """Return the mean distances, given the sums of `members_apart` over that many profiles."""
    most_apart = min(k, m - k)
    means: Floats = apart / (profiles * most_apart)
    return means


def overlap(first: Sequence[int], second: Sequence[int], m: int) -> float:
    """Return the distance between two committees of one size, among m alternatives."""
    k = len(first)
    limits.check_seats(m, k)
    committees = [[checked_committee(first, m, k)], [checked_committee(second, m, k)]]
    elected = elected_bits(np.array(committees, np.int16), m)
    return float(mean_overlap(members_apart(elected), 1, m, k)[0, 1])

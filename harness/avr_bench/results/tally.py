"""Integer summaries of profiles, which merge in any order to the same result."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from avr_bench.arrays import Ints

NOWHERE = 2**53  # in a count named `…_at`, which holds the first place where something was seen
UNIT = 2**20  # of the counts that hold fractions

Counts = Mapping[str, Ints]


def merge_counts(left: Counts, right: Counts) -> Counts:
    return {
        name: np.minimum(count, right[name]) if name.endswith("_at") else count + right[name]
        for name, count in left.items()
    }


@dataclass
class Tally:
    profiles: int = 0
    digest: int = 0  # the sum of its blocks' digests
    counts: Counts = field(default_factory=dict)

    def add(self, other: "Tally") -> None:
        self.counts = merge_counts(self.counts, other.counts) if self.profiles else other.counts
        self.profiles += other.profiles
        self.digest = (self.digest + other.digest) % 2**256

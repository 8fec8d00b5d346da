"""Run a rule under other tie orders, which are orders of the alternatives.

The rule sees the profile renumbered, and its committees are numbered back. So whoever asks keeps
one profile with one numbering, whatever the order.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import permutations
from math import factorial

import numpy as np

from avr_bench.calling.electing import elect_batch
from avr_bench.calling.first_run import FirstRun, fixed_lots
from avr_bench.elections.batch import Batch
from avr_bench.kernels.arrays import Ints, frozen
from avr_bench.support import activity

# How many orders are tried: all those of four alternatives, of five, and of eight.
FEW_ORDERS, SOME_ORDERS, MANY_ORDERS = 24, 120, 40_320
_FIRST_SLAB = 8  # orders, which mostly show a tie if there is one
_SLAB_PLACES = 2**21  # alternatives × ballots, over the copies of a profile that exist at once


def are_all_orders(m: int, orders: int) -> bool:
    """Return whether m alternatives have no more than that many orders."""
    return factorial(min(m, 20)) <= orders


def places_in(batch: Batch) -> int:
    """Return alternatives × ballots, which is about what one count of the batch costs."""
    return batch.m * batch.counts.size


@lru_cache(maxsize=32)
def orders_of(m: int, most: int) -> Ints:
    """Return every order if there are at most that many, and otherwise that many at random.

    The first two are always the rising and the falling one, which between them show most ties.
    """
    rng = np.random.default_rng(0)
    if are_all_orders(m, most):
        every = np.array(list(permutations(range(m))))
        return frozen(np.concatenate([every[[0, -1]], rng.permutation(every[1:-1])]))
    orders = rng.permuted(np.tile(np.arange(m), (most, 1)), axis=1)
    orders[0], orders[1] = np.arange(m), np.arange(m)[::-1]
    return frozen(orders)


def in_orders(run: FirstRun, batch: Batch, orders: Ints) -> FirstRun:
    """Return the run of the same rule on that batch, with a tie order for each of its profiles."""
    rule = replace(
        run.rule, ties="random"
    )  # the one setting under which `elect_batch` takes orders
    return FirstRun(
        rule, batch, elect_batch(rule, batch, fixed_lots, run.fitted, orders), run.fitted
    )


def copies_of(batch: Batch, number: int) -> Batch:
    """Return a batch that holds the first profile that many times."""
    return batch.holding(batch.ballots.take(np.zeros(number, np.int64)))


def under_orders(run: FirstRun, most: int) -> Iterator[FirstRun]:
    """Yield runs on ever more copies of the run's one profile, each under another order."""
    orders, start, size = orders_of(run.batch.m, most), 0, _FIRST_SLAB
    largest = max(1, _SLAB_PLACES // places_in(run.batch))
    while len(slab := orders[start : start + min(size, largest)]):
        activity.check_time(0)
        yield in_orders(run, copies_of(run.batch, len(slab)), slab)
        start, size = start + len(slab), 4 * size

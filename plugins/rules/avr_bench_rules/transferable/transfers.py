"""A count in which each ballot lies on the pile of its best remaining alternative."""

from typing import NamedTuple

import numpy as np

from avr_bench.kernels import Array, Flags, Ints, Number, Space, flags, helper, ints, numbers


class Count(NamedTuple):
    """The state of a count. A pile is a chain of ballots, numbered from 1 so that 0 can end it."""

    preferences: Array  # [ballot, i], as far as −1
    reached: Ints  # [ballot]: the i of the pile that it lies on
    values: Array  # [ballot]: what all its voters' votes are still worth
    tallies: Array  # [alternative]
    out: Flags  # [alternative]: elected or eliminated
    top: Ints  # [alternative]: the top ballot of its pile
    beneath: Ints  # [ballot]


@helper
def start_count(space: Space, preferences: Array, counts: Ints) -> Count:
    """A count with each ballot on the pile of its first choice."""
    ballots, m = len(counts), preferences.shape[1] - 1
    values, tallies = numbers(space, ballots), numbers(space, m)
    reached, top, beneath = ints(space, ballots), ints(space, m), ints(space, ballots)
    firsts = ints(space, m)
    for v in range(ballots):
        values[v], a = counts[v], preferences[v, 0]
        if a >= 0:
            beneath[v], top[a] = top[a], v + 1
            firsts[a] += counts[v]
    for a in range(m):
        tallies[a] += firsts[a]
    return Count(preferences, reached, values, tallies, flags(space, m), top, beneath)


@helper
def whole_count(space: Space, preferences: Array, counts: Ints, vote: int) -> Count:
    """The same in whole numbers, of which `vote` make one vote."""
    ballots, m = len(counts), preferences.shape[1] - 1
    values, tallies = ints(space, ballots), ints(space, m)
    reached, top, beneath = ints(space, ballots), ints(space, m), ints(space, ballots)
    for v in range(ballots):
        values[v] = counts[v] * vote
    count = Count(preferences, reached, values, tallies, flags(space, m), top, beneath)
    deal(count)
    return count


@helper
def deal(count: Count) -> None:
    """Lay each ballot afresh on the pile of its best choice that is not out."""
    for a in range(len(count.tallies)):
        count.tallies[a] = count.top[a] = 0
    for v in range(len(count.values)):
        count.reached[v] = -1
        pass_on(count, v)


@helper
def scaled(value: int, over: int, under: int) -> tuple[int, int]:
    """divmod(value × over, under), where the product may pass 2⁶³ but the quotient is below 2⁴⁰.

    Doubles give the quotient to within 1. What that leaves is small, so it is right modulo 2⁶⁴.
    """
    guess = int(float(value) * over / under)
    left = np.int64(np.uint64(value) * np.uint64(over) - np.uint64(guess) * np.uint64(under))
    return guess + int(left // under), int(left % under)


@helper
def extremes(count: Count) -> tuple[int, int]:
    """The highest tally, ties going to the lower number, and the lowest, to the higher."""
    leader = loser = -1
    for a in range(len(count.tallies)):
        if not count.out[a]:
            if leader < 0 or count.tallies[a] > count.tallies[leader]:
                leader = a
            if loser < 0 or count.tallies[a] <= count.tallies[loser]:
                loser = a
    return leader, loser


@helper
def exhausted(count: Count) -> Number:
    """Return the value of the ballots that count for nobody, since all their choices are out."""
    total = count.values[0] * 0
    for v in range(len(count.values)):
        if count.preferences[v, 0] >= 0 and count.preferences[v, count.reached[v]] < 0:
            total += count.values[v]
    return total


@helper
def pass_on(count: Count, v: int) -> None:
    """Move a ballot, at its present value, to its next choice that is not out, if it has one."""
    i = count.reached[v] + 1
    while count.preferences[v, i] >= 0 and count.out[count.preferences[v, i]]:
        i += 1
    count.reached[v], a = i, count.preferences[v, i]
    if a >= 0:
        count.beneath[v], count.top[a] = count.top[a], v + 1
        count.tallies[a] += count.values[v]


@helper
def eliminate(count: Count, a: int) -> None:
    """Take a out, and pass on its ballots at their present value."""
    count.out[a], v = True, count.top[a] - 1
    while v >= 0:
        following = count.beneath[v] - 1
        pass_on(count, v)
        v = following


@helper
def transfer_surplus(count: Count, a: int, share: Number) -> None:
    """Take a out, and pass on its ballots at that share of their value."""
    v = count.top[a] - 1
    while v >= 0:
        count.values[v] *= share
        v = count.beneath[v] - 1
    eliminate(count, a)

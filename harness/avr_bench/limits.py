"""Sizes past which input is refused at once. docs/suites.md lists them."""

from collections.abc import Callable
from math import comb

from avr_bench.errors import InputError

MOST_ALTERNATIVES = 64
VOTERS = 10**9
BALLOT_ENTRIES = 20_000_000  # ballots × alternatives in one profile
COMMITTEES = 1_000_000
PROFILES = 10**9
CELLS = 100_000
ENTRIES = 500
SUITE_BYTES = 2**20
SUITE_VALUES = 200_000
BALLOT_FILE_BYTES = 64 * 2**20


def check_profile_size(m: int, ballots: int) -> None:
    if not 1 <= m <= MOST_ALTERNATIVES:
        raise InputError(f"{m} alternatives is outside the limit of 1 to {MOST_ALTERNATIVES}")
    if ballots * m > BALLOT_ENTRIES:
        raise InputError(
            f"{ballots:,} ballots over {m} alternatives is past the limit of "
            f"{BALLOT_ENTRIES // m:,} ballots"
        )


def check_seats(m: int, k: int) -> None:
    if not 1 <= k < m:
        raise InputError(f"k = {k} winners from m = {m} alternatives is impossible: need 1 ≤ k < m")


def size_limit(
    steps: Callable[[int, int], int], limit: int, unit: str
) -> Callable[[int, int], str | None]:
    """A plugin `check` that refuses sizes with steps(m, k) > limit, and says what would fit."""

    def check(m: int, k: int) -> str | None:
        if steps(m, k) <= limit:
            return None
        most_k = next((size - 1 for size in range(1, k + 1) if steps(m, size) > limit), 0)
        fits = [f"m ≤ {size} at k = {k}" for size in range(k + 1, m) if steps(size, k) <= limit]
        return (
            f"m = {m}, k = {k} means {steps(m, k):,} {unit}, past the limit of {limit:,}; "
            f"{' or '.join([*fits[-1:], f'k ≤ {most_k} at m = {m}'])} would fit"
        )

    return check


committee_limit = size_limit(comb, COMMITTEES, "committees")

"""Sizes past which input is refused at once. docs/reference/suites.md lists them."""

from collections.abc import Callable
from itertools import takewhile
from math import comb, log10

from avr_bench.errors import InputError, TooManyAlternativesError

ALTERNATIVES = 4096
VOTERS = 10**9
BALLOTS = 2_000_000
BALLOT_ENTRIES = 20_000_000  # ballots × alternatives in one profile
APPROVAL_ENTRIES = 100_000_000  # the same, for approval-only ballots
SAMPLED_ENTRIES = 200_000_000  # profiles × ballots × alternatives in a list from `sample`
COMMITTEES = 1_000_000
SEATS = 64_000_000  # committees × k, in a list of them all
ORDERED_ALTERNATIVES = 9  # whose orders are all tried, for a rule's tied committees
TIES = 1_000_000  # that are settled, summed over all the counts that follow a rule's ties
TIE_SEARCHES = 5_000  # that are made for the tied committees of an optimising rule
TIE_PLACES = 2**33  # ballots × alternatives, likewise
SHOWN_TIES = 10_000  # tied committees that an audit lists, or that an example is checked on
FEW_COMMITTEES = 2000
MASK_ALTERNATIVES = 64
_FEW_SEATS, _SCORES = 6, 2_000_000  # for scoring more committees than that, in one batch
SEARCH_SECONDS = 3  # that `elect` gives a search, unless told to wait
PROFILES = 10**9
CELLS = 100_000
ENTRIES = 500
NESTING = 60  # entries in a chain, each naming the next
TOLERANCE = 0.0005  # the rise in AVR that `compare` allows by default
SUITE_BYTES = 2**20
SUITE_VALUES = 200_000
BALLOT_FILE_MEGABYTES = 64


def check_profile_size(m: int, ballots: int = 0, ranked: bool = True) -> None:
    """Raise an error if a profile of that size would be past a limit."""
    if not 1 <= m <= ALTERNATIVES:
        error = TooManyAlternativesError if m > 0 else InputError
        raise error(f"{m:,} alternatives is outside the limit of 1 to {ALTERNATIVES:,}")
    if ballots > (most := min(BALLOTS, (BALLOT_ENTRIES if ranked else APPROVAL_ENTRIES) // m)):
        raise InputError(f"{ballots:,} ballots over {m} alternatives is past the limit of {most:,}")


def check_seats(m: int, k: int) -> None:
    if not 1 <= k < m:
        raise InputError(f"k = {k} winners from m = {m} alternatives is impossible: need 1 ≤ k < m")


class TooLarge(str):
    """A reason for refusing a size, which ends with the nearest sizes that would fit."""

    problem: str  # the reason without that advice

    @classmethod
    def of(cls, problem: str, m: int, k: int, fits: Callable[[int, int], bool]) -> "TooLarge":
        """The advice is true of every size that it covers, since `fits` is asked about each."""
        most_m = max(takewhile(lambda size: fits(size, k), range(k + 1, m)), default=0)
        most_k = max(takewhile(lambda seats: fits(m, seats), range(1, k)), default=0)
        advice = []
        if most_m:
            advice.append(f"m ≤ {most_m} at k = {k}")
        if most_k:
            advice.append(f"k ≤ {most_k} at m = {m}")
        reason = cls(f"{problem}; {' or '.join(advice)} would fit" if advice else problem)
        reason.problem = problem
        return reason


_Limit = tuple[Callable[[int, int], int], int, str]


def _check_of(*limits: _Limit) -> Callable[[int, int], str | None]:
    def fits(m: int, k: int) -> bool:
        return all(steps(m, k) <= limit for steps, limit, _ in limits)

    def check(m: int, k: int) -> str | None:
        for steps, limit, unit in limits:
            if (needed := steps(m, k)) > limit:
                amount = f"{_amount(needed)} {unit}, past the limit of {_amount(limit)}"
                return TooLarge.of(f"m = {m}, k = {k} means {amount}", m, k, fits)
        return None

    return check


def _amount(number: int) -> str:
    return f"{number:,}" if number < 10**15 else f"about 10^{round(log10(number))}"


def size_limit(
    steps: Callable[[int, int], int], limit: int, unit: str
) -> Callable[[int, int], str | None]:
    """A plugin `check` that refuses sizes with steps(m, k) > limit, and says what would fit."""
    return _check_of((steps, limit, unit))


def committee_limit(m: int, k: int) -> str | None:
    """A plugin `check` that refuses sizes with too many committees to list."""
    return _listing(m, k)


def is_small(m: int, k: int) -> bool:
    """Whether trying every committee, as a mask, is quicker than searching among them."""
    return m <= MASK_ALTERNATIVES and comb(m, k) <= FEW_COMMITTEES


def scoring_beats_search(m: int, k: int, profiles: int, ballots: int) -> bool:
    """Whether an approval rule should score every committee. Many ballots slow a search more."""
    most = min(FEW_COMMITTEES * min(ballots // 10, 25), _SCORES // profiles)
    return m <= MASK_ALTERNATIVES and k <= _FEW_SEATS and comb(m, k) <= most


_listing = _check_of(
    (comb, COMMITTEES, "committees"),
    (lambda m, k: comb(m, k) * k, SEATS, "seats in all committees"),
)

"""The elections that a user gives the table of properties, to be tried before any search."""

from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import Any

from avr_bench.ballot_files.other_libraries import as_profile, is_profile
from avr_bench.ballot_files.reading_writing import read_with
from avr_bench.counterexamples.ballot_forms import BallotForm
from avr_bench.elections.batch import Batch
from avr_bench.elections.naming import lettered_unless_named
from avr_bench.elections.shrinking import Case, is_proper_case
from avr_bench.errors import InputError, located
from avr_bench.plugins.discovery import Registry


def cases_in(examples: Any, registry: Registry, say: Callable[[str], None]) -> list[Case]:
    """Return those profiles or ballot files with their seats, or else with every k."""
    is_single = is_profile(examples) or isinstance(examples, str | PathLike)
    cases = []
    for number, given in enumerate([examples] if is_single else examples or ()):
        if isinstance(given, str | PathLike):
            name, profile = str(given), read_with(registry, Path(given), {})
        else:
            name = f"example {number}"
            with located(name):
                profile = as_profile(given)
        seats = [profile.seats] if profile.seats else range(1, profile.m)
        proper = [k for k in seats if k < profile.m and is_proper_case(profile, k)]
        if not proper:
            raise InputError(
                f"{name} cannot be an example: it needs more alternatives than seats, no blank "
                "ballot, and at least k alternatives on its ballots"
            )
        if profile.ranked and not Batch.of([profile], 1).strict[0]:
            say(f"{name} has rankings with ties, so it is tried only where approvals are enough.")
        cases += [(lettered_unless_named(profile), k) for k in proper]
    return cases


def fitting(case: Case, form: BallotForm) -> Case | None:
    """Return the case on ballots of that form, if it has them. Rankings approve their top k."""
    profile, k = case
    if not form.ranked:
        approvals = Batch.of([profile], k).profiles[0].approval_only()
        return (approvals, k) if is_proper_case(approvals, k) else None
    if not (profile.ranked and Batch.of([profile], k).strict[0]):
        return None
    return case if form is BallotForm.SHORT or profile.listed.all() else None

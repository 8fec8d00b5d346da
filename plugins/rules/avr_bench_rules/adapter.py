"""The rest of abcvoting's catalogue, computed by abcvoting."""

from importlib import import_module
from typing import Any

import avr_bench as ab

# Exact where there is a choice. Its default, Gurobi, is proprietary.
_OPEN_ALGORITHMS = ("standard", "standard-fractions", "brute-force", "nx-max-flow", "pulp-highs")
_MOST_VOTERS = 100_000


def _algorithm(rule: str) -> str:
    catalogue: Any = import_module("abcvoting.abcrules")
    try:
        offered = catalogue.Rule(rule).algorithms
    except ValueError:
        raise ab.unknown("abcvoting rule", rule, catalogue.MAIN_RULE_IDS) from None
    if rule == "rsd":
        raise ab.InputError("abcvoting's rsd cannot be seeded: use the rule `rsd`")
    for algorithm in _OPEN_ALGORITHMS:
        if algorithm in offered:
            return algorithm
    raise ab.InputError(f"abcvoting has no open algorithm for {rule}")


def _check(m: int, k: int, *, rule: str) -> str | None:
    try:
        return ab.committee_limit(m, k) if _algorithm(rule) == "brute-force" else None
    except ab.InputError as error:
        return str(error)


@ab.rule(
    "abcvoting",
    needs="approvals",
    check=_check,
    extra=ab.Extra("abcvoting", ab.install_advice("abcvoting")),
)
def abcvoting(profile: ab.Profile, k: int, *, rule: str) -> list[int]:
    """Any rule of the abcvoting library, by its id, with abcvoting's own tie-breaking."""
    if profile.n > _MOST_VOTERS:
        raise ValueError(
            f"abcvoting takes voters one by one, and this rule at most {_MOST_VOTERS:,}"
        )
    voters = import_module("abcvoting.preferences").Profile(profile.m)
    for approved, count in zip(profile.approval_sets, profile.counts, strict=True):
        voters.add_voters([sorted(approved)] * count)  # several of its rules refuse weights
    compute = import_module("abcvoting.abcrules").compute
    return sorted(compute(rule, voters, k, algorithm=_algorithm(rule), resolute=True)[0])

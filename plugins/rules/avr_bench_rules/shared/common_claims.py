"""Shorthand for what rules are proven to satisfy."""

from typing import Any

import avr_bench as ab


def claims(*axioms: str, **conditions: Any) -> list[ab.Claim]:
    return [ab.Claim(axiom, **conditions) for axiom in axioms]


SCORING = ["homogeneity", "consistency", "participation"]
"""Kept by any rule that adds up voters' scores for committees, under a fixed tie order."""
ONE_ORDER = ["homogeneity", "committee-monotonicity"]
"""Kept by any rule that puts the alternatives in one order, by shares of the vote, whatever k."""
STEP_BY_STEP: list[str | ab.Claim] = [
    "independence-of-losers",
    "independence-of-clones",
    ab.Claim("monotonicity", ballots="approval"),
]
"""Kept if each step takes the best alternative by its own approvers, and the members so far.

Until an alternative is taken, it affects no step. A clone is never taken before its turn has come,
and a further approval can only bring that turn forward.
"""
ONE_AT_A_TIME = [*ONE_ORDER, *STEP_BY_STEP]
MONOTONE = [*claims("monotonicity", ballots="strict"), *claims("monotonicity", ballots="approval")]
"""Kept if more support for a member lowers no score that counts it, and raises no other.

Where ballots have ties, one move can take several approvals or places away.
"""
THIELE: list[str | ab.Claim] = [
    *SCORING,
    "independence-of-losers",
    *MONOTONE,
]
"""Kept by Thiele rules."""
DROOP = {"quota": ["droop"]}
"""An axiom's parameters for the Droop quota, from which the claim for the Hare quota follows."""
PRICEABLE = ab.Claim("priceability", k_approved=True)
"""With fewer than k alternatives approved, every committee has a member that nobody can pay for."""
UNANIMOUS = ab.Claim("unanimity", top_k=True)
"""Kept by a rule that prefers an alternative that all approve to one that nobody does."""

"""What the axioms share: their decorators, quotas and the wording of witnesses."""

from collections.abc import Iterable
from functools import partial
from typing import Literal

import numpy as np

import avr_bench as ab
from avr_bench.kernels import Flags, Ints, mask_of

Quota = Literal["hare", "droop"]
Committee = tuple[int, ...]

excellence = partial(ab.axiom, form="batch", family="excellence")
proportionality = partial(ab.axiom, form="batch", family="proportionality")
CLASSIC, ROOT, EXTENDED = ["classic"], ["classic", "root"], ["extended"]


def quorums(batch: ab.Batch, quota: Quota) -> Ints:
    """[profile, ℓ]: the fewest voters who deserve ℓ seats, for ℓ from 0 to k."""
    return batch.shared(_quorums, quota)


def _quorums(batch: ab.Batch, quota: Quota) -> Ints:
    shares = batch.n[:, None] * np.arange(batch.k + 1)
    return shares // (batch.k + 1) + 1 if quota == "droop" else -(-shares // batch.k)


def alone(profile: ab.Profile, committee: Committee) -> tuple[ab.Batch, Ints]:
    """One profile and one committee, as the arguments of a batch axiom."""
    return ab.Batch.of([profile], len(committee)), np.array([[mask_of(committee)]])


def winners_approved(profile: ab.Profile, committee: Iterable[int]) -> Ints:
    """[ballot]: how many of these alternatives it approves."""
    approved: Ints = profile.approvals[:, list(committee)].sum(axis=1)
    return approved


def names(profile: ab.Profile, alternatives: Iterable[int]) -> str:
    *others, last = (profile.names[a] for a in alternatives)
    return f"{', '.join(others)} and {last}" if others else last


def some(count: int, thing: str) -> str:
    return f"{count} {thing}{'' if count == 1 else 's'}"


def grievance(
    profile: ab.Profile, group: Flags, alternatives: Iterable[int], says: str, seats: int = 0
) -> ab.Witness:
    """A witness about the ballots in `group`, who deserve `seats` if that is given."""
    voters = int(profile.counts[group].sum())
    enough = f", enough for {some(seats, 'seat')}," if seats else ""
    return ab.Witness(
        f"{voters:,} of {profile.n:,} voters{enough} {says}",
        alternatives=tuple(alternatives),
        ballots=tuple(np.flatnonzero(group).tolist()),
        voters=voters,
        seats=seats,
    )

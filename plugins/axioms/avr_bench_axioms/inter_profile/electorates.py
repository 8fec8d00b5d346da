"""Axioms about splitting and doubling the electorate."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

import avr_bench as ab
from avr_bench.kernels import Committees, Flags, Ints
from avr_bench_axioms.inter_profile.declaring import differ, inter_profile, swap
from avr_bench_axioms.shared.families import names


def _parts(batch: ab.Batch) -> Iterator[ab.Changes]:
    """For each cut between two lines, the part before it and then the part after it."""
    voters = batch.counts.cumsum(axis=1)
    cuts = np.argwhere((batch.counts > 0) & (voters < batch.n[:, None])).repeat(2, axis=0)
    for some in ab.changes.slabs(batch, len(cuts), step=2):
        origins, lines = cuts[some].T
        yield ab.Changes(
            origins, partial(_build, batch, origins, lines), {"ballot": lines}, together=2
        )


def _build(batch: ab.Batch, origins: Ints, lines: Ints, chosen: Ints) -> ab.Batch:
    after_cut = np.arange(batch.counts.shape[1]) > lines[chosen, None]
    counts = batch.counts[origins[chosen]] * (after_cut == chosen[:, None] % 2)
    return ab.changes.recounted(batch, origins[chosen], counts)


@inter_profile("consistency", changes=_parts)
def consistency(changes: ab.Changes, before: Committees, after: Committees) -> tuple[Flags, Flags]:
    """If the two parts of a profile elect the same committee, so must the whole.

    The profile is cut between each two of its lines in turn. As in Lackner and Skowron (2023).
    """
    return ~differ(after[::2], after[1::2]).repeat(2), differ(after, before)


@consistency.witness
def _parts_agree(profile: ab.Profile, found: ab.Witness, about: dict[str, Any]) -> str:
    early = int(profile.counts[: about["ballot"] + 1].sum())
    return (
        f"the first {ab.counted(early, 'voter')} and the other {profile.n - early:,} each elect "
        f"{names(profile, found.after)}, but together they elect {names(profile, found.before)}"
    )


def _doubled(batch: ab.Batch) -> Iterator[ab.Changes]:
    yield ab.Changes(
        np.arange(len(batch)),
        lambda chosen: ab.changes.recounted(batch, chosen, 2 * batch.counts[chosen]),
    )


@inter_profile("homogeneity", changes=_doubled)
def homogeneity(changes: ab.Changes, before: Committees, after: Committees) -> Flags:
    """Doubling every count may not change the committee.

    Rules with a rounded quota or district size can fail it. We could confirm no originator.
    """
    return differ(after, before)


@homogeneity.witness
def _twice(profile: ab.Profile, found: ab.Witness, about: dict[str, Any]) -> str:
    return f"if every ballot is cast twice, {swap(profile, found)}"

"""Draw ballots from a distribution in either form."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from avr_bench.ballot_files.other_libraries import as_profile, is_profile
from avr_bench.calling import lots
from avr_bench.calling.repeating import require_repeat
from avr_bench.elections.ballots import Ballots
from avr_bench.elections.name_tables import numerals, same_names
from avr_bench.elections.profile import Profile
from avr_bench.kernels.arrays import Array
from avr_bench.plugins.entries import Entry
from avr_bench.plugins.plugin_kinds import Distribution
from avr_bench.support import activity


def sample(
    distribution: Entry[Distribution], rng: np.random.Generator, size: int, n: int, m: int, k: int
) -> Ballots:
    """`size` profiles of n voters and m alternatives, with the labels that the plugin gave them."""
    start = rng.bit_generator.state

    def beside() -> np.random.Generator:
        return np.random.default_rng(int.from_bytes(repr(start).encode()))

    def draw(count: int) -> Ballots:
        def work() -> Ballots:
            rng.bit_generator.state = start
            return _sample(distribution, rng, count, n, m, k)

        return lots.repeatably(distribution, work, beside)[0]

    drawn = draw(size)
    if not distribution.plugin.pure:
        end = rng.bit_generator.state
        require_repeat(distribution, size, lambda count: _digest(draw(count)), _digest(drawn))
        rng.bit_generator.state = end
    return drawn


def _digest(ballots: Ballots) -> Array:
    return np.frombuffer(ballots.digest(), np.uint8)


def _sample(
    distribution: Entry[Distribution], rng: np.random.Generator, size: int, n: int, m: int, k: int
) -> Ballots:
    plugin = distribution.plugin
    values = {**distribution.values, **({"k": k} if "k" in plugin.arguments else {})}
    ranked = "rankings" in distribution.ballot_kinds()
    with distribution.running():
        if plugin.form == "batch":
            ballots = plugin(rng, size, n, m, **values)
        else:
            profiles = []
            for index in range(size):
                activity.at_profile(index)
                profiles.append(_as_profile(plugin(rng, n, m, **values), m, ranked))
            ballots = Ballots.from_profiles(profiles)
        if not isinstance(ballots, Ballots):
            raise TypeError(f"it returned {type(ballots).__name__}, not ab.Ballots")
        if (len(ballots), ballots.m) != (size, m) or (ballots.counts.sum(axis=1) != n).any():
            raise ValueError(
                f"it did not return {size} profiles of {n} voters and {m} alternatives"
            )
        if (ballots.columns is not None) != ranked:
            raise ValueError("it returned another kind of ballot than `gives` declares")
    if points := ballots.coordinates:  # whose faults show only once they are asked for
        blaming = distribution.running()
        return replace(ballots, coordinates=points.found_within(blaming))
    return ballots


def _as_profile(drawn: Profile | Iterable[Any], m: int, ranked: bool) -> Profile:
    if isinstance(drawn, Profile) or is_profile(drawn):
        return as_profile(drawn)
    rows = drawn.tolist() if isinstance(drawn, np.ndarray) else list(drawn)
    if not ranked:
        return Profile.from_approvals(rows, m=m)
    if any(isinstance(row, set | frozenset) for row in rows):
        raise TypeError('a set has no order: declare gives="approvals", or return lists')
    return Profile.from_rankings(rows, m=m)


def shuffled_labels(rng: np.random.Generator, profiles: int, m: int) -> Any:
    """[profile, alternative]: a uniformly random permutation for each profile."""
    return rng.permuted(np.tile(np.arange(m), (profiles, 1)), axis=1)


def sample_relabelled(
    distribution: Entry[Distribution], rng: np.random.Generator, size: int, n: int, m: int, k: int
) -> Ballots:
    """Return profiles from the distribution, each with its alternatives in a random order."""
    drawn = sample(distribution, rng, size, n, m, k)
    shuffled = drawn.relabelled(shuffled_labels(rng, size, m))
    if drawn.names is None:
        return shuffled
    # In a mixture, some profiles may have no names. Theirs must not give away the shuffle.
    is_unnamed = (drawn.names == same_names(numerals(m), size)).all(axis=1, keepdims=True)
    return replace(shuffled, names=np.where(is_unnamed, drawn.names, shuffled.all_names()))

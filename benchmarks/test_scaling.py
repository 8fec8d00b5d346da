"""How time grows with the job, and what the harness adds to a plugin's own time."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest

import avr_bench as ab
from avr_bench.suites.plan import Plan
from from_tests import SHARED
from workloads import POLYNOMIAL, plan_of, whole_job

Figure = Callable[[str], None]


def _per_profile(plan: Plan, rounds: int = 5) -> float:
    times = []
    for _ in range(rounds + 1):
        started = time.perf_counter()
        whole_job(plan)
        times.append(time.perf_counter() - started)
    return min(times) / plan.profiles


def test_64_alternatives(benchmark: Any, figure: Figure) -> None:
    plan = plan_of(alternatives=64, winners=10, voters=1000, profiles=128, **POLYNOMIAL)
    benchmark.pedantic(whole_job, (plan,), rounds=3, warmup_rounds=1)
    figure(
        f"m=64, k=10, n=1000: {benchmark.stats['median'] / plan.profiles * 1e3:.1f} ms a profile"
    )


def test_ten_times_the_voters(figure: Figure) -> None:
    sizes = {50: 4096, 500: 1024, 5000: 256, 50_000: 64}
    plans = (
        plan_of(alternatives=7, voters=n, profiles=p, rules=["classic", "bounds"])
        for n, p in sizes.items()
    )
    times = ", ".join(
        f"n={n:,}: {_per_profile(p, 2) * 1e6:,.0f} µs" for n, p in zip(sizes, plans, strict=True)
    )
    figure(f"m=7, a profile: {times}")


def test_a_thousand_times_the_counts(figure: Figure, tmp_path: Path) -> None:
    if not SHARED.is_dir():
        pytest.skip("needs the Scottish elections in ../shared")
    profile, times = ab.read_profile(SHARED / "data/scotland/csv/aberdeen_2022_ward1.csv"), []
    for factor in (1, 1000):
        ab.write_profile(
            profile.with_counts(profile.counts * factor), path := tmp_path / f"{factor}.soi"
        )
        plan = plan_of(
            distributions=[{"use": "files", "paths": path}],
            winners="file",
            rules=["classic", "bounds"],
        )
        times.append(_per_profile(plan, rounds=50))
    figure(f"one ward: {times[0] * 1e3:.2f} ms; with counts × 1,000: {times[1] * 1e3:.2f} ms")


def test_harness_cost_of_a_plain_rule(figure: Figure) -> None:
    @ab.rule("first-k", pure=True)
    def first_k(profile: ab.Profile, k: int) -> list[int]:
        return list(range(k))

    grid = {"alternatives": 7, "profiles": 4096}
    without, with_it = (
        _per_profile(plan_of(**grid, rules=rules)) for rules in (["borda"], ["borda", first_k])
    )
    figure(
        f"a plain-Python rule that does nothing adds {(with_it - without) * 1e6:.1f} µs a profile"
    )

"""Explain every classic rule and axiom with a rate above .001: python benchmarks/counterexamples.py

The oracles in tests/ confirm each committee and witness.
"""

import io
import re
import sys
import tempfile
import time
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import redirect_stderr, redirect_stdout
from importlib import import_module
from pathlib import Path

import avr_bench as ab
from avr_bench.cli import main as command_line

sys.path.append(str(Path(__file__).parents[1] / "tests"))
elections, rules, witnesses = (
    import_module(f"oracles.{name}") for name in ("election", "rules", "witnesses")
)


def common_violations(profiles: int) -> list[tuple[str, str]]:
    board = ab.run("classic", profiles=profiles, rules=["classic"], diagnostics=False).boards[0]
    return [
        (rule, axiom)
        for r, rule in enumerate(board.rules)
        for a, axiom in enumerate(board.axioms)
        if board.rates[r, a] > 0.001
    ]


def explained(pairs: list[tuple[str, str]]) -> Iterator[tuple[bool, float, int]]:
    """For each pair: whether it was found and confirmed, the seconds taken, and its voters."""
    for rule, axiom in pairs:
        with (
            tempfile.TemporaryDirectory() as folder,
            redirect_stdout(io.StringIO()) as out,
            redirect_stderr(out),
        ):
            started, path = time.perf_counter(), Path(folder, "found.soc")
            command_line(["explain", rule, axiom, "--save", str(path)])
            seconds, profile = time.perf_counter() - started, ab.read_profile(path)
        seed = re.search(r"--seed (\d+)", out.getvalue())
        committee = ab.elect(rule, profile, seed=int(seed[1]) if seed else 0)
        e = elections.Election(
            list(zip(profile.counts.tolist(), profile.rankings, strict=True)),
            profile.m,
            profile.seats,
        )
        witness = ab.witness(axiom, profile, committee)
        elected = rule in ("rsd", "random") or rules.elect(rule, e) == committee
        yield (
            bool(elected and witness and witnesses.confirms(axiom, e, committee, witness)),
            seconds,
            profile.n,
        )


def main() -> int:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--profiles", type=int, default=25_000, help="per cell, to find the rates")
    confirmed, seconds, voters = zip(
        *explained(common_violations(parser.parse_args().profiles)), strict=True
    )
    print(
        f"{sum(confirmed)} of {len(confirmed)} found and confirmed; the slowest took "
        f"{max(seconds):.1f} s"
    )
    print(f"voters: median {sorted(voters)[len(voters) // 2]}, most {max(voters)}")
    return 0 if all(confirmed) else 1


if __name__ == "__main__":
    raise SystemExit(main())

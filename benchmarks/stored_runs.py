"""Time `compare` and `merge` on 1.9 million stored profiles: python benchmarks/stored_runs.py"""

import tempfile
from pathlib import Path
from typing import Any

import yaml

from avr_bench.plugins.discovery import installed
from avr_bench.suites.bundled import bundled_suites
from measuring import command

SUITE = yaml.safe_load(bundled_suites()["classic"].read_text()) | {"profiles": 7500}
RULES = [*installed().groups("rule")["classic"], "min", "max"]


def stored(folder: Path, **changes: Any) -> Path:
    """Run the suite with those changes into the folder, and return that."""
    suite = folder.with_suffix(".yaml")
    suite.write_text(yaml.safe_dump(SUITE | changes))
    command("run", suite, "--out", folder)
    return folder


def report(job: str, *arguments: Any) -> None:
    """Print the median of three times for a command."""
    seconds = sorted(command(*arguments)[0] for _ in range(3))[1]
    print(f"{job}: {seconds:.1f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        top = Path(name)
        base = stored(top / "base")
        edited = stored(
            top / "edited", rules=["classic", "bounds", {"use": "borda", "as": "random"}]
        )
        report("compare, one rule changed", "compare", base, edited)
        report("compare, another seed", "compare", base, stored(top / "reseeded", seed=2))
        halves = stored(top / "first", rules=RULES[:9]), stored(top / "second", rules=RULES[8:])
        report("merge, other rules", "merge", *halves, "--out", top / "rules")
        sizes = stored(top / "small", alternatives=[5, 6]), stored(top / "large", alternatives=7)
        report("merge, other cells", "merge", *sizes, "--out", top / "cells")

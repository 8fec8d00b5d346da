"""The command line with which a user can replay a saved example.

`explain` and `properties` save an example as a ballot file. The file does not say which rule
failed, on what, or under which settings, so they also give an `avr-bench elect` command that does:

    avr-bench elect example.soc --rules stv --axioms jr --seed 3

An `Entry` is a plugin with its parameters. The `Suite` holds the settings and the plugin files that
the search used.
"""

import json
import shlex
from pathlib import Path
from typing import Any

from avr_bench.plugins.entries import Entry
from avr_bench.suites.loading import Suite
from avr_bench.support.files import portable_path


def replay_command(
    path: Path,
    suite: Suite,
    rule: Entry[Any],
    axiom_or_measure: Entry[Any],
    seed: int | None,
    run_in: Path = Path(),
) -> str:
    """Return the shell command that runs a rule on a ballot file, and judges its committee.

    `seed` seeds the rule's random choices. Options that are at their defaults are left out. The
    command is to be run in the folder `run_in`, from which `path` and all its other paths start.
    """
    start = run_in.resolve()
    ballot_folder = Path(portable_path(suite.resolver.ballot_finder.folder.resolve(), start))
    words = ["avr-bench", "elect", path.as_posix(), "--rules", _as_argument(rule, ballot_folder)]
    words += [f"--{axiom_or_measure.plugin.kind}s", _as_argument(axiom_or_measure, ballot_folder)]
    if seed:
        words += ["--seed", str(seed)]
    if suite.settings.approval != "top-k":
        words += ["--approval", str(suite.settings.approval)]
    for plugin_file in suite.resolver.registry.files:
        words += ["--plugins", portable_path(plugin_file.path, start)]
    return shlex.join(words)


def _as_argument(entry: Entry[Any], ballot_folder: Path) -> str:
    """Return a plugin's name or, if it has parameters, a mapping such as `{"use": "stv", ...}`.

    The paths of any ballot files among the parameters start from `ballot_folder`.
    """
    item = entry.record.as_item(ballot_folder, labelled=False)
    if isinstance(item, str):
        return item
    return json.dumps(item)

"""The command `avr-bench elect`."""

import json
from argparse import Namespace
from collections import defaultdict
from typing import Any

from avr_bench.ballot_files.reading_writing import read_with
from avr_bench.cli.commands import elect_rounds
from avr_bench.cli.shared import entries_typed, registry_for, typed, working
from avr_bench.display.audit_text import as_json, show
from avr_bench.display.renderers import terminal
from avr_bench.display.tables.round_tables import rows_of
from avr_bench.errors import ExitCode, InputError, located
from avr_bench.queries.audit import audit, audited_entries
from avr_bench.queries.evaluator import Evaluator
from avr_bench.queries.given_committees import committee_named
from avr_bench.suites.resolver import Resolver
from avr_bench.support.wording import counted


def main(arguments: Namespace) -> ExitCode:
    """Print each rule's committee for a ballot file, with its violations and measures."""
    elect_rounds.check_files(arguments)
    with working():
        registry = registry_for(arguments.plugins)
        resolver = Resolver(registry, ties=arguments.ties)
        rules, axioms, measures = audited_entries(
            resolver,
            entries_typed(arguments.rules),
            entries_typed(arguments.axioms),
            entries_typed(arguments.measures),
            "--",
        )
        profile = read_with(registry, arguments.file, _options(arguments.option))
        with located("--committee"):
            given = (
                None
                if arguments.committee is None
                else committee_named(arguments.committee, profile)
            )
        k = (
            (profile.seats or (len(given) if given else None))
            if arguments.k is None
            else arguments.k
        )
        if k is None:
            raise InputError(f"{arguments.file} states no number of seats: give it with -k")
        if given and len(given) != k:
            raise InputError(
                f"--committee has {counted(len(given), 'member')}, but there are {k} seats: check "
                "it, or set -k"
            )
        evaluator = Evaluator.using(
            resolver, typed(arguments.approval or "top-k"), arguments.seed or 0
        )
        found = audit(
            evaluator,
            profile,
            k,
            rules,
            axioms,
            given,
            measures=measures,
            wait=arguments.wait,
            explain_all=not arguments.json,
        )
        wanted = arguments.rounds or arguments.save_rounds
        counts = elect_rounds.counts_of(evaluator, rules, found) if wanted else []
        shown = counts if arguments.rounds else []
        blocks = list(elect_rounds.blocks_of(shown))
    if arguments.json:
        for note in profile.notes:
            terminal.say(f"{arguments.file}: {note}")
        data = as_json(found, given)
        for actual, _ in shown:
            data["rules"][actual.rule]["rounds"] = list(rows_of(actual))
        print(json.dumps(data))
    else:
        show(found, given, profile.title or str(arguments.file))
        terminal.show(blocks)
    for path in arguments.save_rounds:
        elect_rounds.save(counts, path, arguments.force)
        terminal.say(f"Wrote {path}")
    for failure in found.failures:
        terminal.say(f"The {failure}")
    return ExitCode.PLUGIN_FAILED if found.failures else ExitCode.FINE


def _options(texts: list[str]) -> dict[str, Any]:
    """A key that is given several times gets a list."""
    given = defaultdict(list)
    for key, equals, value in (text.partition("=") for text in texts):
        if not equals:
            raise InputError(f"--option takes KEY=VALUE, not {key!r}")
        given[key.strip()].append(typed(value) if value.startswith("[") else value)
    return {key: values if len(values) > 1 else values[0] for key, values in given.items()}

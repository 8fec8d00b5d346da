"""The command `avr-bench elect`, which shows what each rule elects from one ballot file.

The work is an *audit*: every rule runs on the file, and the axioms and measures judge each
committee. A committee that the user names, such as the official result, is judged in the same way.
This file reads the arguments and prints the audit. `elect_rounds.py` adds the *counts*, each of
which is the record of one rule's rounds.
"""

import json
from argparse import Namespace
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from avr_bench.ballot_files.reading_writing import read_with_registry
from avr_bench.cli.arguments import load_plugins, parse_entries, parse_value
from avr_bench.cli.commands import elect_rounds
from avr_bench.cli.printing import running_plugins
from avr_bench.display import audit_text
from avr_bench.display.renderers import terminal
from avr_bench.display.tables import round_tables
from avr_bench.elections.profile import Profile
from avr_bench.errors import ExitCode, InputError, located
from avr_bench.queries.audit import audit, audited_entries
from avr_bench.queries.evaluator import Evaluator
from avr_bench.queries.given_committees import committee_named
from avr_bench.suites.resolver import Resolver
from avr_bench.support.wording import counted


def main(arguments: Namespace) -> ExitCode:
    """Print each rule's committee for a ballot file, with its violations and measures."""
    elect_rounds.check_output_files(arguments)
    with running_plugins():  # Whatever the plugins print goes to standard error.
        registry = load_plugins(arguments.plugins)
        resolver = Resolver(registry, ties=arguments.ties)  # It looks up plugins by their names.
        rules, axioms, measures = audited_entries(
            resolver,
            parse_entries(arguments.rules),
            parse_entries(arguments.axioms),
            parse_entries(arguments.measures),
            prefix="--",  # An error then names the option `--rules`, and not the parameter `rules`.
        )
        profile = read_with_registry(registry, arguments.file, _reader_options(arguments.option))
        named_committee = None
        if arguments.committee is not None:
            with located("--committee"):
                named_committee = committee_named(arguments.committee, profile)
        k = _number_of_seats(arguments, profile, named_committee)

        # The evaluator calls the plugins. `approval` says which alternatives a ranking approves.
        approval = parse_value(arguments.approval or "top-k")
        evaluator = Evaluator.from_options(resolver, approval, arguments.seed or 0)
        result = audit(
            evaluator,
            profile,
            k,
            rules,
            axioms,
            named_committee,
            measures=measures,
            wait=arguments.wait,
            # JSON has the evidence for violations only for the named committee.
            explain_all=not arguments.json,
        )

        counts = []
        if arguments.rounds or arguments.save_rounds:
            counts = elect_rounds.record_counts(evaluator, rules, result)
        counts_to_print = counts if arguments.rounds else []
        round_blocks = list(elect_rounds.blocks_of(counts_to_print))

    if arguments.json:
        for note in profile.notes:
            terminal.say(f"{arguments.file}: {note}")
        data = audit_text.as_json(result, named_committee)
        for rule_counts in counts_to_print:
            count = rule_counts.actual  # that of the file's own ballots, and not of changed ones
            data["rules"][count.rule]["rounds"] = list(round_tables.round_rows(count))
        print(json.dumps(data))
    else:
        audit_text.show(result, named_committee, profile.title or str(arguments.file))
        terminal.show(round_blocks)

    for path in arguments.save_rounds:
        elect_rounds.save_counts(counts, [*rules, *axioms], path, arguments.force)
        terminal.say(f"Wrote {path}")
    for failure in result.failures:
        terminal.say(f"The {failure}")
    return ExitCode.PLUGIN_FAILED if result.failures else ExitCode.FINE


def _number_of_seats(
    arguments: Namespace, profile: Profile, named_committee: Sequence[int] | None
) -> int:
    """Return k: from `-k`, or else from the ballot file, or else from `--committee`."""
    k: int
    if arguments.k is not None:
        k = arguments.k
    elif profile.seats:
        k = profile.seats
    elif named_committee:
        k = len(named_committee)
    else:
        raise InputError(f"{arguments.file} states no number of seats: give it with -k")

    if named_committee and len(named_committee) != k:
        raise InputError(
            f"--committee has {counted(len(named_committee), 'member')}, but there are {k} seats: "
            "check it, or set -k"
        )
    return k


def _reader_options(assignments: list[str]) -> dict[str, Any]:
    """Return the options for the file's reader, from the `KEY=VALUE` arguments of `--option`.

    A value stays text unless it is a list in brackets. A key that is given several times gets the
    list of its values.
    """
    values_by_key = defaultdict(list)
    for assignment in assignments:
        key, equals_sign, text = assignment.partition("=")
        if not equals_sign:
            raise InputError(f"--option takes KEY=VALUE, not {key!r}")
        value = parse_value(text) if text.startswith("[") else text
        values_by_key[key.strip()].append(value)
    return {key: values if len(values) > 1 else values[0] for key, values in values_by_key.items()}

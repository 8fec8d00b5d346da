"""The commands and their options."""

from argparse import SUPPRESS, ArgumentParser
from importlib.metadata import version
from pathlib import Path

from avr_bench import limits
from avr_bench.suites.defaults import BREAKDOWNS, DEFAULT_GROUP

_EXIT_CODES = (
    "Exit codes: 0 fine; 1 a comparison, claim or check failed; 2 bad input; 3 a plugin failed; "
    "130 interrupted."
)
_ENTRY = "a name, or an entry as in a suite: '{use: NAME, parameter: value}'"


def build_parser() -> ArgumentParser:
    """The parser for all commands."""
    parser = ArgumentParser(
        "avr-bench",
        description="Measure how often multi-winner voting rules violate axioms. "
        "Start with: avr-bench run quick",
        epilog=_EXIT_CODES,
    )
    parser.add_argument("--version", action="version", version=f"avr-bench {version('avr-bench')}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary, add_options in (
        ("run", "run a suite, and print its leaderboard", _run),
        ("show", "print the leaderboard of stored results", _show),
        ("init", "write a commented suite.yaml to start from", _init),
        (
            "list",
            "show the rules, axioms, measures, distances, distributions, formats or suites",
            _list,
        ),
        ("elect", "show every rule's committee for one ballot file", _elect),
        ("explain", "find a small profile on which a rule fails, or does worst", _explain),
        ("properties", "tabulate the axioms that rules keep, with counterexamples", _properties),
        ("report", "write report.html, figures and LaTeX tables from results", _report),
        ("compare", "fail if any rule got worse than in a baseline", _compare),
        ("gate", "fail if any rule is worse here than on another git branch", _gate),
        ("record", "add a run to a history file", _record),
        ("merge", "join runs of other rules, or of other cells", _merge),
        ("new-plugin", "write a plugin package to start from", _new_plugin),
        ("verify", "check that a plugin keeps the contract", _verify),
    ):
        description = f"{summary[0].upper()}{summary[1:]}."
        add_options(commands.add_parser(name, help=summary, description=description))
    return parser


def _formats(parser: ArgumentParser, *more: str) -> None:
    group = parser.add_mutually_exclusive_group()
    group.add_argument(
        "--format",
        choices=["text", "markdown", "json", *more],
        default="text",
        help="what to print",
    )
    for name in ("markdown", "json", *more):
        group.add_argument(
            f"--{name}", dest="format", action="store_const", const=name, help=f"--format {name}"
        )


def _plugins(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--plugins",
        metavar="FILE",
        action="append",
        default=[],
        help="a Python file of plugins; may be repeated",
    )


def _force(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--force", action="store_true", help="replace files that are not ours, or have been edited"
    )


def _election(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--approval",
        metavar="WHAT",
        help="what a ranking approves: top-k (default), listed, or a number",
    )
    parser.add_argument(
        "--seed", type=int, help="for rules that draw lots (default: the suite's, or 0)"
    )
    _plugins(parser)


def _folder(parser: ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", type=Path, help="a result folder")


def _jobs(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--jobs",
        "-j",
        metavar="N",
        type=int,
        help="worker processes (default: one a core; 0: none)",
    )


def _run(parser: ArgumentParser) -> None:
    parser.add_argument("suite", help="a suite file, or a bundled suite such as quick or classic")
    parser.add_argument("--for-gate", type=Path, help=SUPPRESS)  # see gate/side_runs.py
    parser.add_argument(
        "--out", metavar="DIR", type=Path, help="the result folder (default: results/SUITE)"
    )
    _jobs(parser)
    parser.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")
    parser.add_argument(
        "--profiles", metavar="N", type=int, help="profiles per cell, in place of the suite's"
    )
    parser.add_argument("--seed", type=int, help="in place of the suite's")
    parser.add_argument(
        "--dry-run", action="store_true", help="only show the cells, the models and an estimate"
    )
    parser.add_argument("--fresh", action="store_true", help="reuse no saved result or model")
    _force(parser)
    _printed_results(parser)


def _show(parser: ArgumentParser) -> None:
    _folder(parser)
    _printed_results(parser)


def _printed_results(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--by",
        type=str.lower,
        choices=BREAKDOWNS,
        action="append",
        default=[],
        help="also rank the rules under each distribution, or at each size; may be repeated",
    )
    parser.add_argument("--all", action="store_true", help="print every rule, however many")
    _formats(parser)


def _init(parser: ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", default="quick", help="a bundled suite (default: quick)")
    parser.add_argument(
        "--out", metavar="FILE", type=Path, default=Path("suite.yaml"), help="default: suite.yaml"
    )


def _list(parser: ArgumentParser) -> None:
    parser.add_argument(
        "kind",
        nargs="?",
        metavar="KIND_OR_NAME",
        help="rules, axioms, measures, distances, distributions, formats, suites (default: all), "
        "or one plugin's name for its definition, parameters and claims",
    )
    _plugins(parser)


def _elect(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, help="PrefLib, BLT or CSV ballots")
    parser.add_argument("-k", type=int, help="seats (default: as the file states)")
    parser.add_argument(
        "--committee", metavar="A,B", help="audit this result, by names or the file's numbers"
    )
    parser.add_argument(
        "--rules",
        metavar="A,B",
        action="append",
        help=f"each {_ENTRY} (default: all that need no set-up)",
    )
    parser.add_argument(
        "--axioms", metavar="A,B", action="append", help=f"likewise (default: {DEFAULT_GROUP})"
    )
    parser.add_argument(
        "--measures", metavar="A,B", action="append", help="likewise (default: none)"
    )
    parser.add_argument(
        "--ties", choices=["first", "last", "random"], default="first", help="default: first"
    )
    parser.add_argument(
        "--option",
        metavar="KEY=VALUE",
        action="append",
        default=[],
        help="for the file's reader, such as count=Weight; may be repeated",
    )
    parser.add_argument(
        "--wait",
        action="store_true",
        help=f"let slow searches finish (default: skip them after {limits.SEARCH_SECONDS} s)",
    )
    parser.add_argument("--rounds", action="store_true", help="show each count, round by round")
    parser.add_argument(
        "--save-rounds",
        metavar="FILE",
        type=Path,
        action="append",
        default=[],
        help="write them as a .csv table, or a .pdf or .svg chart; may be repeated",
    )
    _force(parser)
    parser.add_argument("--json", action="store_true", help="print JSON")
    _election(parser)


def _ballots(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--ballots",
        choices=["approval", "complete", "short"],
        help="default: approval-only, or rankings where the rule or the axiom needs them",
    )


def _budget(parser: ArgumentParser, extent: str) -> None:
    parser.add_argument(
        "--seconds", type=float, help=f"the time {extent} (default: 10, or none with --profiles)"
    )
    parser.add_argument(
        "--profiles",
        metavar="N",
        type=int,
        help=f"the profiles to try {extent}, which gives the same answer on every machine",
    )


def _properties(parser: ArgumentParser) -> None:
    parser.add_argument("rules", nargs="+", metavar="RULE", help=_ENTRY)
    parser.add_argument(
        "--axioms", nargs="+", action="extend", metavar="AXIOM", help="likewise (default: all)"
    )
    _ballots(parser)
    _budget(parser, "for each pair")
    parser.add_argument(
        "--examples",
        nargs="+",
        action="extend",
        default=[],
        metavar="FILE",
        type=Path,
        help="ballot files to try before searching",
    )
    parser.add_argument("--seed", type=int, default=0, help="for the search (default: 0)")
    parser.add_argument(
        "--out", metavar="DIR", type=Path, help="write the table and each example's ballots here"
    )
    _jobs(parser)
    _formats(parser, "latex")
    _force(parser)
    _plugins(parser)


def _explain(parser: ArgumentParser) -> None:
    parser.add_argument("rule", help=_ENTRY)
    parser.add_argument("axiom", help="likewise, or a measure, for its worst case")
    source = parser.add_mutually_exclusive_group()
    source.add_argument(
        "--from",
        dest="results",
        metavar="DIR",
        type=Path,
        help="take a violation from this result folder",
    )
    source.add_argument("--suite", help="search this suite's cells, with its labels and plugins")
    source.add_argument(
        "--distribution",
        metavar="NAME",
        help="search only the profiles that this samples",
    )
    source.add_argument(
        "--exhaustive",
        action="store_true",
        help="try every profile in order of size, for the smallest or a bounded proof",
    )
    _ballots(parser)
    parser.add_argument(
        "--alternatives",
        "-m",
        metavar="M",
        type=int,
        help="with a measure: exactly this many; with --exhaustive: at most this many",
    )
    parser.add_argument("-k", "--seats", dest="k", type=int, help="with a measure: the seats")
    _budget(parser, "in all")
    parser.add_argument(
        "--save", metavar="FILE", type=Path, help="write it as PrefLib, such as example.soc"
    )
    parser.add_argument("--latex", metavar="FILE", type=Path, help="write it as LaTeX")
    _force(parser)
    _election(parser)


def _report(parser: ArgumentParser) -> None:
    _folder(parser)
    parser.add_argument(
        "--trade-off",
        nargs=2,
        metavar=("X", "Y"),
        action="append",
        default=[],
        help="also draw one measure, or AVR, against another; may be repeated",
    )
    for kind in ("rules", "axioms", "distributions"):
        only = f"only these {kind} in the figures and LaTeX tables"
        parser.add_argument(f"--{kind}", nargs="+", action="extend", metavar="LABEL", help=only)
    parser.add_argument(
        "--history", metavar="FILE", type=Path, help="also draw these recorded runs, and a badge"
    )
    parser.add_argument("--highlight", metavar="RULE", help="make this rule stand out in them")
    parser.add_argument(
        "--width", type=float, metavar="INCHES", help="of the figures (default: 9; a column: 3.3)"
    )
    _force(parser)


def _tolerance(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--tolerance",
        type=float,
        default=limits.TOLERANCE,
        help="the rise in AVR, or share of a measure's range, to allow (default: %(default)s)",
    )


def _compare(parser: ArgumentParser) -> None:
    parser.add_argument("base", metavar="BASE_DIR", type=Path, help="the baseline's result folder")
    parser.add_argument("new", metavar="NEW_DIR", type=Path, help="the new result folder")
    _tolerance(parser)
    parser.add_argument("--junit", metavar="FILE", type=Path, help="also write JUnit XML")
    _force(parser)
    _formats(parser)


def _gate(parser: ArgumentParser) -> None:
    parser.add_argument("suite", type=Path, help="a suite file in a git repository")
    parser.add_argument(
        "--against", metavar="REF", required=True, help="the branch that this change would join"
    )
    parser.add_argument(
        "--out",
        metavar="DIR",
        type=Path,
        default=Path("results"),
        help="gets the result folders new and base (default: results)",
    )
    _tolerance(parser)
    _jobs(parser)
    _formats(parser)


def _record(parser: ArgumentParser) -> None:
    _folder(parser)
    parser.add_argument(
        "--to",
        metavar="FILE",
        type=Path,
        default=Path("history.jsonl"),
        help="default: %(default)s",
    )


def _merge(parser: ArgumentParser) -> None:
    parser.add_argument("first", metavar="DIR", type=Path, help="a result folder")
    parser.add_argument("others", metavar="DIR", type=Path, nargs="+", help="the others")
    parser.add_argument("--out", metavar="DIR", type=Path, required=True, help="the joint folder")
    _force(parser)
    _printed_results(parser)


def _new_plugin(parser: ArgumentParser) -> None:
    parser.add_argument("name", help="of the package and its folder, such as my-rules")


def _verify(parser: ArgumentParser) -> None:
    parser.add_argument(
        "target", metavar="NAME_OR_FILE", help=f"a Python file, a package, a group, or {_ENTRY}"
    )
    _plugins(parser)

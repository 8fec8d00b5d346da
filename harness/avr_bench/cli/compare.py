"""avr-bench compare"""

from argparse import Namespace

from avr_bench import text_files
from avr_bench.cli.common import print_as
from avr_bench.display import comparison as shown
from avr_bench.errors import ExitCode, InputError
from avr_bench.results.comparison import compare


def main(arguments: Namespace) -> ExitCode:
    try:
        comparison = compare(arguments.base, arguments.new, arguments.tolerance)
    except InputError as error:
        if arguments.junit:  # or CI would show the last run's file
            text_files.write_atomically(
                arguments.junit, shown.junit([("Results", "comparable", [str(error)])], "error")
            )
        raise
    if arguments.junit:
        text_files.write_atomically(arguments.junit, shown.junit(shown.junit_cases(comparison)))
    print_as(arguments.format, shown.blocks_of(comparison), lambda: shown.as_json(comparison))
    return ExitCode.FINE if comparison.passed else ExitCode.CHECK_FAILED

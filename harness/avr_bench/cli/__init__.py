"""The command line. It parses and prints; each command's module loads only when it is run."""

import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from avr_bench.cli.parser import build_parser
from avr_bench.errors import ExitCode, InputError, PluginError
from avr_bench.support import startup


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command line, by default this process's, and return its exit code."""
    _write_as(None, sys.stdout, sys.stderr)
    arguments = build_parser().parse_args(argv)
    if getattr(arguments, "format", None) in ("json", "markdown"):  # for files, not the terminal
        _write_as("utf-8", sys.stdout)
    try:
        command = import_module(f"avr_bench.cli.commands.{arguments.command.replace('-', '_')}")
        if arguments.command != "run":  # which has more to import
            startup.loaded()
        code = int(command.main(arguments))
        sys.stdout.flush()
        return code
    except InputError as error:
        return _complain(f"error: {error}", ExitCode.BAD_INPUT)
    except PluginError as error:
        return _complain(f"error: the {error}", ExitCode.PLUGIN_FAILED)
    except KeyboardInterrupt:
        if arguments.command == "run" and arguments.for_gate:
            return ExitCode.INTERRUPTED  # the gate says so itself
        if arguments.command == "run" and not arguments.dry_run:
            return _complain("Interrupted. The same command resumes the run.", ExitCode.INTERRUPTED)
        return _complain("Interrupted.", ExitCode.INTERRUPTED)
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return ExitCode.PIPE_CLOSED
    except OSError as error:
        return _complain(
            f"error: {error.filename or 'cannot go on'}: {error.strerror or error}",
            ExitCode.BAD_INPUT,
        )


def _write_as(encoding: str | None, *streams: object) -> None:
    for stream in streams:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=encoding, errors="replace")


def _complain(text: str, code: ExitCode) -> int:
    from avr_bench.support.wording import printable

    print(printable(text), file=sys.stderr)
    return code

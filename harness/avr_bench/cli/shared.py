"""What several commands share."""

import json
import sys
from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Any

from avr_bench.counterexamples.budget import Budget
from avr_bench.display.renderers import terminal
from avr_bench.display.renderers.markup import markdown
from avr_bench.display.table import Block
from avr_bench.errors import InputError, located
from avr_bench.plugins.discovery import Registry
from avr_bench.suites.loading import registry_with
from avr_bench.suites.yaml_reader import read_yaml
from avr_bench.support import activity


def registry_for(files: Iterable[str]) -> Registry:
    """The installed plugins, and those in the files that `--plugins` names."""
    return registry_with([(Path(), file) for file in files])


def budget_of(arguments: Namespace) -> Budget:
    """Return the budget that `--seconds` and `--profiles` set."""
    try:
        return Budget.of(arguments.seconds, arguments.profiles)
    except InputError as error:
        raise InputError(f"--{error}") from None


def typed(text: str) -> Any:
    """An argument, read as a suite would read it."""
    with located(repr(text)):
        return read_yaml(text)[0]


def entry_typed(text: str) -> Any:
    """A suite's entry in braces, or else a name, which YAML must not take for a number."""
    return typed(text) if text.lstrip().startswith("{") else text


def entries_typed(texts: list[str] | None) -> Any:
    """The entries in those arguments, if any. Each may list several, between commas."""
    return typed(f"[{', '.join(texts)}]") if texts else None


@contextmanager
def working() -> Iterator[None]:
    """Plugins run in this process meanwhile: keep their prints off the results, explain pauses."""

    def announce() -> None:
        activity.compiling.on_begin = None
        terminal.say(terminal.COMPILING)

    activity.compiling.on_begin = announce
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        activity.compiling.on_begin = None


def verdict_in_sight(form: str, verdict: list[Block], details: list[Block]) -> list[Block]:
    """A document starts with its verdict, and a terminal ends with it."""
    return [*details, *verdict] if form == "text" else [*verdict, *details]


def print_as(form: str, blocks: Iterable[Block], data: Callable[[], Any]) -> None:
    """Print `data()` as JSON, or the blocks as Markdown or for the terminal, as `form` says."""
    if form == "json":
        print(json.dumps(data(), indent=1))
    elif form == "markdown":
        print(markdown(blocks), end="")
    else:
        terminal.show(blocks)

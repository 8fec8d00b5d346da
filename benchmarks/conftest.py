"""Run with `make bench`. Each figure is printed at the end; none is asserted."""

import os
from collections.abc import Callable
from typing import Any

import pytest

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")  # one core, before numpy loads

_FIGURES: list[str] = []


@pytest.fixture
def figure() -> Callable[[str], None]:
    return _FIGURES.append


def pytest_terminal_summary(terminalreporter: Any) -> None:
    terminalreporter.section("figures")
    for line in _FIGURES:
        terminalreporter.line(line)

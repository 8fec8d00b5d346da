import os

import pytest
from hypothesis import HealthCheck, settings

from avr_bench.cli import main

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _own_model_cache(tmp_path_factory):
    os.environ["AVR_BENCH_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture
def here(tmp_path, monkeypatch):
    """An empty working folder."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def cli(here, capfd, monkeypatch):
    """Runs a command line in that folder, and gives its exit code, output and errors."""
    monkeypatch.setenv("COLUMNS", "160")

    def run(*arguments):
        capfd.readouterr()
        code = main([str(argument) for argument in arguments])
        return (code, *capfd.readouterr())

    return run

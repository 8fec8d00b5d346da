"""Output that is handed on: it can be moved, holds its models, and replaces no other selection."""

import json
import shlex
import shutil

import numpy as np
import pytest
import safetensors.numpy
import yaml

import avr_bench as ab
from avr_bench.report.page import writing

PLUGINS = """
import numpy as np
import avr_bench as ab

def fit(training):
    with open("fits.txt", "a") as log:
        log.write(f"{training.cell.distribution}\\n")
    # The model of a fallback distribution violates nothing, so only the run's own shows the fault.
    return {"sign": np.array([-1.0 if training.cell.distribution == "urn" else 1.0])}

@ab.rule("signed", form="scores", learner=ab.Learner(fit, fallback="ic"), pure=True)
def signed(batch, model):
    return model["sign"] * batch.support

@ab.rule("broken")
def broken(profile, k):
    raise ValueError("no")
"""
SUITE = {
    "plugins": ["mine.py"],
    "profiles": 20,
    "alternatives": 4,
    "voters": 5,
    "winners": [1, 2],
    "distributions": ["urn"],
    "rules": ["signed"],
    "axioms": ["pareto"],
}


@pytest.fixture
def run(cli, here):
    """Return a function that runs `SUITE` with some changes, and gives the exit code."""
    (here / "mine.py").write_text(PLUGINS)

    def run(out="out", **changes):
        (here / "s.yaml").write_text(yaml.safe_dump(SUITE | changes))
        return cli("run", here / "s.yaml", "--out", here / out, "-j", 0)[0]

    return run


@pytest.fixture
def no_figures(monkeypatch):
    monkeypatch.setattr(writing, "drawings", lambda *_: [])


def test_models_are_stored_and_serve_where_there_is_no_cache(run, cli, here, monkeypatch):
    assert run() == 0
    models = ab.load_results("out").manifest["models"]
    assert len(models) == 2
    for model in models:
        assert safetensors.numpy.load_file(here / "out" / model["file"]) == {"sign": np.array([-1])}

    monkeypatch.setenv("AVR_BENCH_CACHE", str(here / "empty"))
    (here / "fits.txt").unlink()
    code, out, _ = cli("explain", "signed", "pareto", "--from", "out")
    assert code == 0 and "signed violates pareto" in out
    assert run() == 0 and not (here / "fits.txt").exists()

    assert run("again") == 0 and cli("merge", "out", "again", "--out", "both")[0] == 0
    for model in models:
        copies = {(here / out / model["file"]).read_bytes() for out in ("out", "again", "both")}
        assert len(copies) == 1


def test_a_later_run_removes_old_models_but_no_file_of_the_users(run, here):
    assert run() == 0
    (here / "out/models/notes.txt").write_text("mine")
    assert run(rules=["borda"]) == 0
    assert [path.name for path in (here / "out/models").iterdir()] == ["notes.txt"]


def test_nothing_written_holds_an_absolute_path(run, cli, here, no_figures):
    ab.write_profile(ab.Profile.from_rankings([[0, 1, 2, 3], [1, 2, 0, 3]], [3, 2]), "a.soc")
    files = {"use": "files", "paths": [str(here / "*.soc")]}
    changes = {"plugins": [str(here / "mine.py")], "distributions": ["urn", files]}
    ab.run(SUITE | changes | {"rules": ["signed", "broken"]}, here / "out", jobs=0, progress=False)
    assert cli("report", here / "out", "--out", here / "out/elsewhere")[0] == 0
    written = [path for path in (here / "out").rglob("*") if path.is_file()]
    assert [path.name for path in written if bytes(here) in path.read_bytes()] == []


def test_examples_replay_after_their_project_is_moved(cli, here, monkeypatch):
    (here / "project").mkdir()
    (here / "project/mine.py").write_text(
        "import avr_bench as ab\n@ab.rule('firsts')\ndef firsts(profile, k):\n    return range(k)"
    )
    options = "--plugins", here / "project/mine.py", "--out", here / "project/table"
    assert cli("properties", "firsts", "bloc", "--axioms", "jr", *options, "-j", 0)[0] == 0
    monkeypatch.chdir(shutil.move(here / "project", here / "moved") / "table")
    commands = (here / "moved/table/replay.txt").read_text().splitlines()
    assert len(commands) == 2
    for command in commands:
        (found,) = json.loads(cli(*shlex.split(command)[1:], "--json")[1])["rules"].values()
        assert found["violated"] == ["jr"]


def test_a_report_elsewhere_replaces_only_its_own_files(run, cli, here, no_figures):
    assert run(rules=["borda"]) == run("other", rules=["sntv"]) == 0
    for k in (1, 2):
        assert cli("report", "out", "-k", k, "--out", f"k{k}")[0] == 0
    assert not (here / "out/report.html").exists()
    assert "Selected k: 1" in (here / "k1/tables/leaderboard.tex").read_text()

    (here / "k2/tables/leaderboard.tex").write_text("edited")
    for out, message in (("k2", "has been edited"), ("other", "another run"), ("s.yaml", "a file")):
        code, _, errors = cli("report", "out", "--out", out)
        assert code == 2 and message in errors
    assert "no k = 3. Choose from: 1, 2" in cli("report", "out", "-k", 3)[2]

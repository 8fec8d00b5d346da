"""A lab's git repository for the tests of the gate, with its packages installed from it."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import yaml

SUITE = {
    "seed": 1,
    "profiles": 200,
    "voters": 9,
    "alternatives": 5,
    "winners": 2,
    "distributions": ["camps"],
    "rules": [{"use": "mine", "power": 1}, "sntv"],
    "axioms": ["condorcet-winner", "condorcet-loser", "favourite"],
}
LIBRARY = """
def best_first(profile, power):
    scores = profile.counts @ (profile.m - 1 - profile.places) ** power
    return sorted(range(profile.m), key=lambda a: -scores[a])
"""
# The rule shares its file with an axiom and a distribution, and imports its library when called.
PLUGINS = """
import numpy as np
import avr_bench as ab

@ab.rule("mine", pure=True)
def mine(profile, k, *, power: int = 1):
    from labkit.scores import best_first
    return best_first(profile, power)[:k]

@ab.axiom("favourite", pure=True)
def favourite(profile, committee):
    return 3 * int(profile.counts @ (profile.places[:, committee].min(axis=1) < 2)) < profile.n

@ab.distribution("camps", pure=True)
def camps(rng, n, m):
    return (np.arange(m) + rng.normal(scale=2.0, size=(n, m))).argsort(axis=1).tolist()

@ab.hookimpl
def avr_bench_rules():
    return [mine]

@ab.hookimpl
def avr_bench_axioms():
    return [favourite]

@ab.hookimpl
def avr_bench_distributions():
    return [camps]
"""
PYPROJECT = """
[project]
name = "{name}"
version = "1"

[project.entry-points.avr_bench]
lab = "{module}"
"""
_WHO = {f"GIT_{a}_{b}": "x@invalid" for a in ("AUTHOR", "COMMITTER") for b in ("NAME", "EMAIL")}
_LOCAL_SUBMODULES = {
    "GIT_CONFIG_COUNT": "1",
    "GIT_CONFIG_KEY_0": "protocol.file.allow",
    "GIT_CONFIG_VALUE_0": "always",
}


class Repository:
    """Its `main` is the target branch once `start` has been called, and `change` the change."""

    def __init__(self, home):
        self.home, self.folder, self.site = home, home / "lab", home / "site"
        self.suite, self.import_path = "suite.yaml", ["src"]
        self.write("suite.yaml", yaml.safe_dump(SUITE))
        self.write("accepted.txt", "# A log.\n")
        self.write(".gitignore", "/results/\n")
        self.write("src/labkit/__init__.py", "")
        self.write("src/labkit/scores.py", LIBRARY)
        self.write("src/lab_plugins/__init__.py", PLUGINS)
        self.declare("lab", "lab_plugins")
        self.shell("git init -qb main")

    def declare(self, name, module):
        """Give the project that name and entry point, and install it as editable."""
        self.write("pyproject.toml", PYPROJECT.format(name=name, module=module))
        shutil.rmtree(self.site, ignore_errors=True)
        (info := self.site / f"{name}-1.dist-info").mkdir(parents=True)
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n")
        (info / "entry_points.txt").write_text(f"[avr_bench]\nlab = {module}\n")
        origin = {"url": self.folder.as_uri(), "dir_info": {"editable": True}}
        (info / "direct_url.json").write_text(json.dumps(origin))

    def install_a_copy(self):
        """Do as `pip install .` does."""
        shutil.copytree(self.folder / "src", self.site, dirs_exist_ok=True)
        (info,) = self.site.glob("*.dist-info")
        files = (path.relative_to(self.site).as_posix() for path in self.site.rglob("*.py"))
        (info / "RECORD").write_text("".join(f"{file},,\n" for file in files))
        (info / "direct_url.json").write_text(json.dumps({"url": self.folder.as_uri()}))
        self.import_path = []

    @property
    def environment(self):
        path = [self.site, *(self.folder / name for name in self.import_path)]
        inherited = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
        return {
            **inherited,
            **_WHO,
            **_LOCAL_SUBMODULES,
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "PYTHONPATH": os.pathsep.join(map(str, path)),
            "GIT_CONFIG_GLOBAL": os.devnull,
            "COLUMNS": "400",
        }

    def shell(self, script, code=0):
        command = ["bash", "-eo", "pipefail", "-c", script]
        done = subprocess.run(
            command, cwd=self.folder, env=self.environment, capture_output=True, text=True
        )
        assert done.returncode == code, done.stdout + done.stderr
        return done.stdout + done.stderr * (code == 2)

    def write(self, name, text):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(text)

    def edit(self, pattern, old, new):
        (path,) = self.folder.glob(pattern)
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))

    def set(self, **keys):
        """Replace keys of the suite."""
        self.write(self.suite, yaml.safe_dump(self.settings | keys))

    @property
    def settings(self):
        return yaml.safe_load((self.folder / self.suite).read_text())

    def ruin(self):
        """Make the rule elect the worst candidates, by an edit to its library."""
        self.edit("src/*/scores.py", "-scores[a]", "+scores[a]")

    def accept(self, *lines):
        with (self.folder / self.suite).with_name("accepted.txt").open("a") as file:
            file.writelines(f"{line}\n" for line in lines)

    def commit(self):
        self.shell("git add -A; git commit -qm change --allow-empty")

    def start(self):
        self.commit()
        self.shell("git switch -qc change")

    def gate(self, code, options="--markdown -j 0", against="main"):
        """Run the gate, check its exit code and that it changed nothing, and return its output."""
        before = self.snapshot()
        output = self.shell(f"avr-bench gate {self.suite} --against {against} {options}", code)
        assert self.snapshot() == before
        return output if "--json" in options else output.replace("\\", "")  # Markdown's escapes

    def snapshot(self):
        """A digest of every file of the user's, git's own included, apart from the results."""
        return {
            path: hashlib.sha256(path.read_bytes()).digest()
            for path in self.home.rglob("*")
            if path.is_file() and not path.is_relative_to(self.folder / "results")
            if not path.is_relative_to(self.site)
        }

"""Run a suite for one side of the gate, in a process of that side.

`run_side` is the gate's half. It starts `avr-bench run` with an option that users never give, which
leads that process to `run_for_gate`. The two exchange a request and a reply as JSON files.
"""

import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from avr_bench.errors import ExitCode, InputError, PluginError
from avr_bench.gate.sides import Side
from avr_bench.gate.stand_ins import with_rules_of
from avr_bench.results.finished_run import Results
from avr_bench.results.opening import open_results
from avr_bench.running.progress import Progress
from avr_bench.running.runner import run_plan
from avr_bench.suites.loading import load_suite
from avr_bench.suites.plan import make_plan

_REQUEST, _REPLY = "request.json", "reply.json"


@dataclass(frozen=True)
class SideRun:
    """What came of one run."""

    rules: list[str]  # the labels of all that were to run; none if the suite did not even load
    results: Results | None
    error: str = ""  # why there are no results
    used_files: frozenset[Path] = frozenset()  # the code and the declared data of the exam's side


def run_side(exam: Side, rules: Side, out: Path, jobs: int | None, quiet: bool) -> SideRun:
    """Run the rules of one side on the exam of the same side, or of the other."""
    request, reply_file = Path(exam.scratch, _REQUEST), Path(exam.scratch, _REPLY)
    request.write_text(json.dumps({"rules": rules.scratch, "quiet": quiet}), encoding="utf-8")
    reply_file.unlink(missing_ok=True)
    command = [sys.executable, "-P", "-m", "avr_bench", "run", f"--for-gate={exam.scratch}"]
    if jobs is not None:
        command.append(f"--jobs={jobs}")
    command += [f"--out={out}", "--", exam.suite]
    # Standard output is the verdict's, whatever a plugin prints.
    done = subprocess.run(command, cwd=exam.working_folder, env=exam.environment, stdout=2)
    if done.returncode == ExitCode.INTERRUPTED:
        raise KeyboardInterrupt
    if not reply_file.exists():
        return SideRun([], None, f"its process ended early, with the code {done.returncode}")
    reply = json.loads(reply_file.read_bytes())
    results = open_results(reply["folder"]) if "folder" in reply else None
    return SideRun(reply.get("rules", []), results, reply.get("error", ""))


def is_quiet(scratch: Path) -> bool:
    """Return whether the run that is asked of the side in that folder should print no remarks."""
    return bool(json.loads((scratch / _REQUEST).read_bytes())["quiet"])


def run_for_gate(scratch: Path, out: Path, jobs: int | None, progress: Progress) -> None:
    """Make the run that is asked of the side in that folder, and leave the reply there."""
    exam = Side.read(scratch)
    rules = Side.read(Path(json.loads((scratch / _REQUEST).read_bytes())["rules"]))
    reply: dict[str, object] = {}
    try:
        suite = load_suite(exam.suite)
        exam.log_data_of(suite.listed(), Path(exam.suite).parent)
        if rules != exam:
            suite = with_rules_of(rules, suite)
        reply["rules"] = [rule.label for rule in suite.rules]
        reply["folder"] = str(run_plan(make_plan(suite), out, jobs, None, progress).folder)
    except InputError as error:
        reply["error"] = str(error)
    except PluginError as error:
        reply["error"] = f"the {error}"
    (scratch / _REPLY).write_text(json.dumps(reply), encoding="utf-8")

"""Let one side's rules sit the other side's exam.

Two versions of a package cannot share a process, and a rule often shares its package with an axiom
or a distribution. So the side whose exam it is makes an ordinary run, in which each rule of the
other side has a *stand-in*. A stand-in passes every batch of profiles to a process of the other
side, `rule_server.py`, and returns what the real rule elects there.
"""

import json
import pickle
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from avr_bench.calling.electing import Elected, Fitted, StandIn
from avr_bench.calling.training import Model, Training
from avr_bench.elections.batch import Batch
from avr_bench.elections.cell import Cell
from avr_bench.errors import InputError
from avr_bench.gate.rule_facts import RuleFacts, facts_of
from avr_bench.gate.sides import Side
from avr_bench.kernels.arrays import Ints
from avr_bench.plugins.entries import Entry
from avr_bench.plugins.entry_records import Ties
from avr_bench.plugins.plugin_kinds import Learner, Rule
from avr_bench.plugins.plugin_source import OWN_PACKAGE
from avr_bench.suites.loading import Settings, Suite
from avr_bench.support import activity

_servers: dict[str, subprocess.Popen[bytes]] = {}  # this process's, by their side's scratch folder


def with_rules_of(side: Side, suite: Suite) -> Suite:
    """Return the suite with the rules of that side's suite in place of its own.

    It has no diagnostics, since only the verdicts on the elected committees are wanted.
    """
    server = _Server(side, suite.settings)
    built_in = {facts_of(rule): rule for rule in suite.rules if rule.package == OWN_PACKAGE}
    # A built-in rule that both suites list alike needs no stand-in. It may then follow this exam's
    # axioms, as `min` does.
    rules = [built_in.get(facts) or _stand_in(server, facts) for facts in server.ask("rules")]
    settings = suite.settings.model_copy(update={"diagnostics": False})
    return replace(suite, rules=tuple(rules), settings=settings)


def _stand_in(server: "_Server", facts: RuleFacts) -> Entry[Rule]:
    remote = _RemoteRule(server, facts.label)
    plugin = StandIn(
        facts.name,
        remote.elect,
        form="committees",
        meaning="A rule of the gate's other side, which ran with that side's code and parameters.",
        check=remote.refusal,
        pure=facts.pure,
        needs=facts.needs,
        learner=Learner(remote.fit, facts.trains_on) if facts.trains_on else None,
        bound=facts.bound,
        anonymous=facts.anonymous,
        takes_rng=facts.takes_rng,
    )
    return Entry(facts.label, plugin, {}, package=facts.package, ties=facts.ties)


@dataclass(frozen=True)
class _Server:
    """The other side's process. Each worker starts one of its own when it first needs it."""

    side: Side
    settings: Settings  # of the exam

    def ask(self, method: str, *arguments: Any) -> Any:
        """Call a method of `RuleServer` there, and return its result or raise its error."""
        try:
            if self.side.scratch not in _servers:
                self._start()
            self._send((method, arguments, activity.status_file(), activity.first_profile()))
            answer = self._receive()
        except (EOFError, BrokenPipeError):
            _servers.pop(self.side.scratch).wait()
            raise InputError("the process that runs it has crashed") from None
        if isinstance(answer, Exception):
            raise answer
        return answer

    def _start(self) -> None:
        _servers[self.side.scratch] = subprocess.Popen(
            [sys.executable, "-P", "-m", "avr_bench.gate.rule_server"],
            cwd=self.side.working_folder,
            env=self.side.environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self._send((self.side, self.settings))

    def _send(self, message: Any) -> None:
        pipe = _servers[self.side.scratch].stdin
        assert pipe is not None
        pickle.dump(message, pipe)
        pipe.flush()

    def _receive(self) -> Any:
        pipe = _servers[self.side.scratch].stdout
        assert pipe is not None
        return pickle.load(pipe)  # from our own child process, as a worker's results are


@dataclass(frozen=True)
class _RemoteRule:
    """The three things that a run asks of a rule."""

    server: _Server
    label: str

    def refusal(self, m: int, k: int) -> str | None:
        """Return why the rule cannot serve that size, if it cannot."""
        reason: str | None = self.server.ask("refusal", self.label, m, k)
        return reason

    def fit(self, training: Training) -> Model:
        """Have the rule trained. Its model stays on its side, and ours only names the cell."""
        self.server.ask("train", self.label, training.cell)
        return {"cell": np.frombuffer(json.dumps(training.cell).encode(), np.uint8)}

    def elect(
        self,
        batch: Batch,
        rng: Callable[[], np.random.Generator],
        fitted: Fitted | None,
        labels: Ints | None,
        ties: Ties,
    ) -> Elected:
        """Return what the real rule elects on the batch, as `elect_batch` would."""
        cell = Cell(*json.loads(fitted.model["cell"].tobytes())) if fitted else None
        question = batch.ballots, batch.k, rng(), cell, labels, ties
        elected: Elected = self.server.ask("elect", self.label, *question)
        return elected

"""The command `avr-bench explain`, which shows a small election on which a rule does badly.

For an axiom, that election is a counterexample. For a measure, which is a number that rates a
committee, it is the worst case that was found. `explain_search.py` chooses the search from the
arguments and runs it. This file checks the arguments beforehand, and then prints the finding and
saves it as ballots or as LaTeX. `ownership` refuses to overwrite a file that the user made or
edited, unless `--force` is given.
"""

from argparse import Namespace
from pathlib import Path

from avr_bench.ballot_files.reading_writing import (
    encode_profile,
    narrowest_suffix,
    write_profile,
    writer_for,
)
from avr_bench.cli.arguments import parse_budget
from avr_bench.cli.commands.explain_search import explain_by_search, explain_from_results
from avr_bench.cli.printing import running_plugins
from avr_bench.cli.replay_command import replay_command
from avr_bench.counterexamples.ballot_forms import BallotForm
from avr_bench.display.renderers import terminal
from avr_bench.display.renderers.latex import LatexWriter
from avr_bench.elections.profile import Profile
from avr_bench.errors import ExitCode, InputError
from avr_bench.support import ownership


def main(arguments: Namespace) -> ExitCode:
    """Find and print a small election in which a rule violates an axiom, or does worst."""
    _check_arguments(arguments)
    with running_plugins():  # Whatever the plugins print goes to standard error.
        if arguments.results:  # the result folder that `--from` names
            explanation = explain_from_results(arguments)
        else:
            explanation = explain_by_search(arguments)
    terminal.show(explanation.blocks)  # paragraphs and tables

    rule = explanation.search.rule
    axiom_or_measure = explanation.search.judge
    if explanation.profile and arguments.latex:
        text = LatexWriter.for_entries([rule, axiom_or_measure]).document(explanation.blocks)
        ownership.write_output(arguments.latex, text.encode(), arguments.force)
        terminal.say(f"Wrote {arguments.latex}")
    if explanation.profile and arguments.save:
        path = _save_ballots(explanation.profile, arguments.save, arguments.force)
        if arguments.results and rule.plugin.learner:
            terminal.say(
                f"Wrote {path}. `elect` would not use the run's model, so it cannot replay it."
            )
        else:
            command = replay_command(
                path, explanation.suite, rule, axiom_or_measure, explanation.seed
            )
            terminal.say(f"Wrote {path}. Replay it with: {command}")

    if explanation.refutes_claim:
        terminal.say(f"{rule.title} claims to satisfy this axiom, and does not.")
        return ExitCode.CHECK_FAILED
    return ExitCode.FINE


def _check_arguments(arguments: Namespace) -> None:
    """Refuse, before a search has taken any time, bad options and files that cannot be written."""
    parse_budget(arguments)  # This raises if `--seconds` or `--profiles` is invalid.
    if arguments.ballots and (arguments.results or arguments.suite or arguments.distribution):
        raise InputError("the profiles that you name have their own ballots: leave out --ballots")
    # `--approval` turns rankings into approval sets, so it needs a search among rankings.
    if arguments.ballots == BallotForm.APPROVAL and arguments.approval:
        raise InputError("--approval says what rankings approve: leave out --ballots approval")
    if arguments.latex:
        ownership.check_writable(arguments.latex, arguments.force)
    if arguments.save and arguments.save.suffix:
        writer_for(arguments.save)  # This raises if no format has that suffix.
        ownership.check_writable(arguments.save, arguments.force)


def _save_ballots(profile: Profile, path: Path, force: bool) -> Path:
    """Write a profile as a ballot file, and return the path that was used.

    The user cannot know beforehand which form of ballot the search will find. So if the path has
    no suffix, or one whose format cannot hold these ballots, it gets a suffix that fits.
    """
    suffix = narrowest_suffix(profile)  # such as .soc for complete rankings without ties
    if not path.suffix:
        path = Path(f"{path}{suffix}")
    try:
        encode_profile(profile, path)  # This is only a trial, and writes nothing.
    except InputError:
        terminal.say(f"A {path.suffix} file cannot hold these ballots, so it is named {suffix}.")
        path = path.with_suffix(suffix)
    write_profile(profile, path, force)
    return path

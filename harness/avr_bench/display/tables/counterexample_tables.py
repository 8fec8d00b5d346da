"""What `avr-bench explain` prints: a counterexample, the sizes that have none, or a worst case."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from avr_bench.calling.lots import draws_lots
from avr_bench.counterexamples.exhaustive import Coverage
from avr_bench.counterexamples.trials import Counterexample, Trials
from avr_bench.counterexamples.worst_cases import WorstCase, WorstCaseSearch
from avr_bench.display.table import Block, Table
from avr_bench.display.tables.inter_profile_tables import on_rankings
from avr_bench.elections.naming import marked_lines, names_of
from avr_bench.elections.profile import Approval, Profile
from avr_bench.plugins.entries import Entry
from avr_bench.plugins.plugin_kinds import Axiom, Rule
from avr_bench.support.wording import counted

_BAR = 30  # characters
_FORMS = {"approval": "approval-only", "complete": "complete rankings", "short": "short rankings"}


def example_blocks(
    example: Counterexample, rule: Entry[Rule], axiom: Entry[Axiom], approval: Approval
) -> tuple[Table, str]:
    """The profile, with any change to it marked, and then its committee and the complaint."""
    profile, witness = example.profile, example.witness
    changed = witness.changed if witness else None
    lots = "" if example.seed is None else f"With seed {example.seed}, "
    said = f"{lots}{rule.title} elects {names_of(profile, example.committee)}."
    approving = profile.ranked and _reads_approvals(rule, axiom)
    if approving:
        said = f"Voters approve {_approved(approval, len(example.committee))}. {said}"
    if witness and changed:
        said += f" {_change_text(profile, changed)}, it elects {names_of(changed, witness.after)}."
        if approving and changed.kept:
            said += " Voters keep their approval sets."
    if witness and witness.sentence:
        said += f"\nThe violation: {witness}."
    said += f"\n{example.tie_check}"
    if approving and axiom.plugin.inter_profile:
        said += f"\n{on_rankings([rule.title])}"
    return _table(profile, changed), said


def _change_text(profile: Profile, changed: Profile) -> str:
    if changed.m < profile.m:
        return "Without what is in brackets"
    if changed.m > profile.m:
        return "With what is in brackets"
    if changed.seats != profile.seats:
        return f"With {counted(changed.seats or 0, 'seat')}"
    return "After the change"


def worst_case_blocks(found: WorstCase, search: WorstCaseSearch) -> Iterator[Block]:
    """The curve against k, if it has several points, and then the worst profile of all."""
    label, profile = search.measure.title, found.profile
    if len(found.curve) > 1:
        values = [row["value"] for row in found.curve]
        low, high = min(0, *values), max(0, *values)
        rows = [
            [
                str(row["k"]),
                runs_text(row["searched_m"]) or "none",
                str(row["m"]),
                f"{row['value']:.4g}",
                "#" * round(_BAR * (row["value"] - low) / ((high - low) or 1)),
            ]
            for row in found.curve
        ]
        title = f"The worst {label} found for {search.rule.title} at each k"
        note = (
            "m searched: the numbers of alternatives at which a climb began. m found: that of the "
            "worst profile, once it was shrunk. Where none was searched, the value is only that of "
            "one random profile."
        )
        yield Table(title, ["k", "m searched", "m found", label, ""], rows, 5, notes=[note])
    yield _table(profile, None)
    said = f"{search.rule.title} elects {names_of(profile, found.committee)}"
    if draws_lots(search.rule):
        said = f"With seed {search.seed}, {said}"
    if profile.ranked and _reads_approvals(search.rule, search.measure):
        approval = search.evaluator.settings.approval
        said = f"Voters approve {_approved(approval, len(found.committee))}. {said}"
    yield (
        f"{said}, whose {label} is {found.value:.6g}; {search.measure.plugin.better} is better. "
        "This is under the rule's own tie order, and worse profiles may exist."
    )
    yield _sizes_searched(found)


def _sizes_searched(found: WorstCase) -> str:
    climbed = [row for row in found.curve if row["searched_m"]]
    if not climbed:
        return "The budget ended before any climb began, so this is only a random profile."
    alternatives = sorted({m for row in climbed for m in row["searched_m"]})
    return (
        f"The search covered k = {runs_text([row['k'] for row in climbed])} and "
        f"m = {runs_text(alternatives)}, with up to {max(row['most_ballots'] for row in climbed)} "
        f"different ballots in a profile. They were {_FORMS[found.ballots]}."
    )


def smallest_blocks(coverage: Coverage, trials: Trials) -> Iterator[Block]:
    """In what sense the counterexample of an exhaustive search is the smallest."""
    among = " among the sizes tried" if coverage.skipped else ""
    yield (
        f"No counterexample{among} is smaller, going by alternatives plus voters, then "
        "alternatives, then seats."
    )
    yield from _terms(coverage, trials)


def proof_blocks(coverage: Coverage, trials: Trials) -> Iterator[Block]:
    """Exactly what an exhaustive search that found nothing has shown."""
    if rows := [
        [str(m), runs_text(ks), runs_text(range(1, n + 1))] for m, ks, n in coverage.reach()
    ]:
        title = f"{trials.rule.title} keeps {trials.axiom.title} on every profile of these sizes"
        yield Table(title, ["alternatives (m)", "seats (k)", "voters (n)"], rows, text_columns=3)
    yield (
        f"Found no violation in {counted(trials.tried, 'profile')}. The budget ran out at "
        f"{coverage.stopped}, which is not cleared."
    )
    yield from _terms(coverage, trials)


def _terms(coverage: Coverage, trials: Trials) -> Iterator[str]:
    said = f"The ballots were all {coverage.form.meaning}."
    if coverage.form.ranked and _reads_approvals(trials.rule, trials.axiom):
        said += f" Voters approve {_approved(trials.evaluator.settings.approval, 'k')}."
    yield (
        f"{said} The tie order was `ties: {trials.rule.ties}`. Each multiset of ballots was tried "
        "in one order: alphabetical, with equal ballots on one line. A rule or axiom that depends "
        "on ballot order may fail in another."
    )
    if coverage.improper:
        yield (
            f"Passed over: {counted(coverage.improper, 'violation')} on profiles with a blank "
            "ballot, or with fewer than k alternatives on all their ballots."
        )
    if coverage.skipped:
        size, reason = next(iter(coverage.skipped.items()))
        number = counted(len(coverage.skipped), "size")
        yield f"Skipped, and so not cleared: {number}, starting with {size} ({reason})."


def _table(profile: Profile, changed: Profile | None) -> Table:
    sizes = (
        f"{counted(profile.n, 'voter')}, {profile.m} alternatives, "
        f"{counted(profile.seats or 0, 'seat')}"
    )
    lines = marked_lines(profile, changed)
    rows = [
        [f"{line.voters:,}", line.ballot, f"{line.change:+,}" if line.change else ""]
        for line in lines
    ]
    columns = 3 if any(line.change for line in lines) else 2
    headings = ["voters", "ballot", "change"][:columns]
    return Table(f"{profile.title}: {sizes}", headings, [row[:columns] for row in rows], columns)


def _reads_approvals(rule: Entry[Rule], judge: Entry[Any]) -> bool:
    # For an inter-profile axiom, `needs` says only that rankings are not required.
    reruns = getattr(judge.plugin, "inter_profile", False)
    return rule.plugin.reads_only_approvals or (judge.plugin.needs == "approvals" and not reruns)


def _approved(approval: Approval, k: int | str) -> str:
    top = k if approval == "top-k" else approval
    return "all that they list" if top == "listed" else f"their top {top}"


def runs_text(numbers: list[int] | range) -> str:
    """Such as `1 to 3, 5`."""
    runs = ([n for _, n in run] for _, run in groupby(enumerate(numbers), lambda p: p[1] - p[0]))
    return ", ".join(f"{run[0]} to {run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)

"""One election's audit, as text and as JSON."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import fields, replace
from typing import Any

from rich.text import Text

from avr_bench.calling.rerunning import Finding
from avr_bench.display.renderers import terminal
from avr_bench.display.table import heading, number
from avr_bench.display.tables.inter_profile_tables import on_rankings, searched
from avr_bench.elections.naming import names_of
from avr_bench.elections.profile import Profile
from avr_bench.plugins.witness import Witness
from avr_bench.queries.audit import Audit
from avr_bench.queries.given_committees import Committee
from avr_bench.support.wording import counted

_MOST_CANDIDATES, _MOST_TIED = 64, 4
# In characters. An anomaly that quotes a few ballots of full names should be printed whole.
_LONGEST_WITNESS, _KEPT_AT_EACH_END = 2000, 166
_SKIPPED = {  # the kind of entry that each list holds, and the words for it
    "rules": ("rule", "rules"),
    "axioms": ("axiom", "axioms"),
    "measures": ("measure", "measures"),
    "witnesses": ("axiom", "witnesses of"),
    "ties": ("rule", "ties of"),
}


def as_json(found: Audit, given: Committee | None) -> dict[str, Any]:
    """What `elect --json` prints."""

    def about(committee: Committee) -> dict[str, Any]:
        data = {"committee": committee, "violated": list(found.violations[committee])}
        values = {label: own[committee] for label, own in found.values.items()}
        return data | ({"measures": values} if values else {})

    profile = found.profile
    data: dict[str, Any] = {
        "m": profile.m,
        "n": profile.n,
        "k": found.k,
        "alternatives": profile.names,
    }
    data["rules"] = {rule: about(committee) for rule, committee in found.committees.items()}
    for rule, tied in found.tied.items():
        if len(tied.committees) > 1:
            data["rules"][rule]["tied"] = tied.committees
        if not tied.are_all:
            data["rules"][rule]["all_tied"] = False
            data["rules"][rule]["orders_tried"] = tied.orders
    for rule, findings in found.findings.items():
        own = data["rules"][rule]
        own["violated"] += _with(findings, Finding.VIOLATED)
        own["not_applicable"] = _with(findings, Finding.NOT_APPLICABLE)
        own["witnesses"] = {axiom: _witness_data(w) for axiom, (_, w) in findings.items() if w}
    if given:
        witnesses = {axiom: _witness_data(w) for axiom, w in found.violations[given].items() if w}
        data["given"] = {**about(given), "witnesses": witnesses}
    extras = {
        "skipped": found.skipped["rules"],
        "skipped_axioms": found.skipped["axioms"],
        "skipped_measures": found.skipped["measures"],
        "best": found.best,
        "skipped_witnesses": found.skipped["witnesses"],
        "narrowed": found.narrowed,
        "titles": {label: title for (_, label), title in found.titles.items() if title != label},
        "notes": profile.notes,
    }
    return data | {key: value for key, value in extras.items() if value}


def _with(findings: dict[str, tuple[Finding, Any]], wanted: Finding) -> list[str]:
    return [axiom for axiom, (finding, _) in findings.items() if finding == wanted]


def _witness_data(witness: Witness) -> dict[str, Any]:
    data = {field.name: getattr(witness, field.name) for field in fields(witness)}
    if not (changed := witness.changed):
        of_changes = "changed", "before", "after", "depends_on_tie"
        return {key: data[key] for key in data if key not in of_changes}
    ballots = changed.rankings if changed.ranked else map(sorted, changed.approval_sets)
    about: dict[str, Any] = {"alternatives": changed.names, "k": changed.seats}
    about["ballots"] = list(zip(changed.counts.tolist(), ballots, strict=True))
    if changed.kept:
        about["approvals"] = list(map(sorted, changed.approval_sets))
    return data | {"changed": about}


def _titles(found: Audit, kind: str, labels: Iterable[str]) -> str:
    """Return those entries' labels, each with the parameters that are not its defaults."""
    return ", ".join(found.titles[kind, label] for label in labels)


def _violation(found: Audit, axiom: str, witness: Witness | None) -> str:
    complaint = f": {_abridged(str(witness))}" if witness and str(witness) else ""
    return f"Violates {found.titles['axiom', axiom]}{complaint}"


def _about_rules(found: Audit) -> Iterator[tuple[str, str, str]]:
    """Lines about inter-profile axioms, each with its style and indent."""
    keeping, unjudged = defaultdict(list), defaultdict(list)  # rules, by a list of axioms
    for rule, findings in found.findings.items():
        if skipped := _with(findings, Finding.NOT_APPLICABLE):
            unjudged[_titles(found, "axiom", skipped)].append(rule)
        if violated := _with(findings, Finding.VIOLATED):
            yield f"The rule {found.titles['rule', rule]}", "bold cyan", ""
            for axiom in violated:
                yield _violation(found, axiom, findings[axiom][1]), "", "  "
        elif checked := [axiom for axiom in findings if axiom not in skipped]:
            keeping[_titles(found, "axiom", checked)].append(rule)
    for axioms, rules in keeping.items():
        yield (
            f"No violation of {axioms} was found for {_titles(found, 'rule', rules)}.",
            "green",
            "",
        )
    if found.searching and found.findings:
        yield searched([found.titles["axiom", axiom] for axiom in found.searching]), "dim", ""
    for axioms, rules in unjudged.items():
        yield f"{axioms}: not applicable to {_titles(found, 'rule', rules)}.", "dim", ""


def _ties(found: Audit, committee: Committee, rules: list[str]) -> Iterator[str]:
    """A line for each set of other committees that some of those rules tie it with."""
    alike = defaultdict(list)
    for rule in rules:
        if (tied := found.tied.get(rule)) and len(tied.committees) > 1:
            others = tuple(other for other in tied.committees if other != committee)
            alike[others, tied.are_all].append(rule)
    for (others, are_all), tying in alike.items():
        named = [f"{{{_named(found.profile, other)}}}" for other in others[:_MOST_TIED]]
        if len(others) > _MOST_TIED:
            named.append(f"and {'' if are_all else 'at least '}{len(others) - _MOST_TIED:,} more")
        elif not are_all:
            named.append("and perhaps more")
        yield _abridged(f"Tied under {_titles(found, 'rule', tying)} with {', '.join(named)}")


def _named(profile: Profile, alternatives: Iterable[int]) -> str:
    return names_of(profile, alternatives, "; " if any("," in n for n in profile.names) else ", ")


def _values(found: Audit, values: dict[str, float]) -> str:
    texts = []
    for label, value in values.items():
        metric = replace(found.metrics[label], label=found.titles["measure", label])
        texts.append(f"{heading(metric)} {number(value, metric)}")
    return ", ".join(texts)


def _kept(found: Audit) -> str:
    """Return what is said of a committee that violates none of the axioms that were checked."""
    if len(found.axioms) == 1:
        return f"Keeps {_titles(found, 'axiom', found.axioms)}"
    said = f"Violates none of the {len(found.axioms):,} axioms"
    if found.skipped["axioms"] or any(failure.kind == "axiom" for failure in found.failures):
        said += " that were checked"
    if changed := [axiom for axiom in found.axioms if found.titles["axiom", axiom] != axiom]:
        said += f", which include {_titles(found, 'axiom', changed)}"
    return said


def _abridged(sentence: str) -> str:
    """Return the sentence, but only its two ends if it is as long as hundreds of names."""
    if len(sentence) <= _LONGEST_WITNESS:
        return sentence
    start, end = sentence[:_KEPT_AT_EACH_END], sentence[-_KEPT_AT_EACH_END:]
    return f"{start.rpartition(' ')[0]} … {end.partition(' ')[2]}"


def show(found: Audit, given: Committee | None, title: str) -> None:
    """Print each committee with its rules, violations and measures."""
    out, profile = terminal.console(), found.profile

    def line(text: str, style: str = "", indent: str = "") -> None:
        out.print(
            Text(terminal.wrapped(text, min(out.width, 110), indent, indent + "  "), style),
            soft_wrap=True,
        )

    sizes = (
        f"{counted(profile.m, 'candidate')}, {counted(profile.n, 'voter')}, "
        f"{counted(found.k, 'seat')}"
    )
    line(f"{title}: {sizes}", "bold")
    for note in profile.notes:
        line(f"Note: {note}.")
    if not profile.numbers:  # the file has no list of candidates, so show what the reader took
        more = profile.m - (shown := min(profile.m, _MOST_CANDIDATES))
        named = _named(profile, range(shown))
        line(f"Candidates: {named} and {more:,} more" if more else f"Candidates: {named}")
    electing = defaultdict(list)
    for rule, committee in found.committees.items():
        electing[committee].append(rule)
    for committee in sorted(
        found.violations, key=lambda c: (c != given, len(found.violations[c]), -len(electing[c]))
    ):
        out.print()
        line(
            ("Your committee: " if committee == given else "") + _named(profile, committee),
            "bold cyan",
        )
        electors = _titles(found, "rule", electing[committee]) or "none of these rules"
        line(f"Elected by {electors}", indent="  ")
        for text in _ties(found, committee, electing[committee]):
            line(text, "yellow", "  ")
        if found.axioms and not found.violations[committee]:
            line(_kept(found), "green", "  ")
        for axiom, witness in found.violations[committee].items():
            line(_violation(found, axiom, witness), indent="  ")
        if values := {label: own[committee] for label, own in found.values.items()}:
            line(f"Measures: {_values(found, values)}", indent="  ")
    out.print()
    if given and found.findings:
        line("Inter-profile axioms judge rules, so they say nothing of your committee.", "dim")
    for text, style, indent in _about_rules(found):
        line(text, style, indent)
    if profile.ranked and (reading := [r for r in found.findings if r in found.approval_rules]):
        line(on_rankings([found.titles["rule", rule] for rule in reading]), "dim")
    if found.values:
        best_values = f"The best achievable: {_values(found, found.best)}. " if found.best else ""
        headings = "".join(map(heading, found.metrics.values()))
        arrows = [
            f"{a}: {way} is better."
            for a, way in (("↑", "higher"), ("↓", "lower"))
            if a in headings
        ]
        line(best_values + " ".join(arrows))
    counts = {
        rule: len(found.violations[found.committees[rule]])
        for rule in found.bounds
        if rule in found.committees
    }
    if len(counts) > 1:
        best, worst = (
            min(counts, key=counts.__getitem__),
            max(reversed(counts), key=counts.__getitem__),
        )
        line(
            f"The best achievable is {counted(counts[best], 'violation')} "
            f"({found.titles['rule', best]}), and the worst {counts[worst]} "
            f"({found.titles['rule', worst]})."
        )
    if found.narrowed:
        narrowed = _titles(found, "rule", found.narrowed)
        line(f"Only the axioms that were not skipped are used by {narrowed}.", "dim")
    if unsure := [rule for rule, tied in found.tied.items() if not tied.are_all]:
        unsure_titles = _titles(found, "rule", unsure)
        line(f"Not every tie order was covered for {unsure_titles}: more may be tied.", "dim")
    for what, skipped in found.skipped.items():
        kind, words = _SKIPPED[what]
        for reason in dict.fromkeys(skipped.values()):
            labels = [label for label in skipped if skipped[label] == reason]
            line(f"Skipped {words} {_titles(found, kind, labels)}: {reason}.", "dim")

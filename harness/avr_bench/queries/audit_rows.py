"""`ab.audit`: the command `elect` as a table."""

from typing import Any

from avr_bench.ballot_files.other_libraries import as_profile
from avr_bench.calling.rerunning import Finding
from avr_bench.elections.profile import Approval
from avr_bench.plugins.discovery import installed
from avr_bench.queries import audit as auditing
from avr_bench.queries.evaluator import Evaluator, checked_seats
from avr_bench.queries.given_committees import Committee, given_committee
from avr_bench.results.swept_columns import Row, Rows
from avr_bench.suites.resolver import Resolver


def audit(
    profile: Any,
    k: int | None = None,
    *,
    rules: Any = None,
    axioms: Any = None,
    measures: Any = None,
    committee: Any = None,
    approval: Approval | None = None,
    seed: int = 0,
    wait: bool = False,
) -> Rows:
    """A row for each rule on one election: its committee, violations, witnesses and measures.

    By default these are all rules that need no training, and the default axioms. A `committee`
    gets a first row, whose rule is None. What cannot serve the election, or is too slow unless
    `wait` is true, is named in `skipped`, with the reason. `tied` lists a rule's tied committees if
    it has several, and `all_tied` is true only if it is known to have no others.
    """
    profile, resolver = as_profile(profile), Resolver(installed())
    own_rules, own_axioms, own_measures = auditing.audited_entries(
        resolver, rules, axioms, measures
    )
    given = None if committee is None else given_committee(committee, profile, k)
    seats = checked_seats(profile, len(given) if given else profile.seats if k is None else k)
    evaluator = Evaluator.using(resolver, profile.approval if approval is None else approval, seed)
    found = auditing.audit(
        evaluator, profile, seats, own_rules, own_axioms, given, measures=own_measures, wait=wait
    )
    if found.failures:
        raise found.failures[0]
    rows = Rows([_row(found, None, given)] if given else [])
    rows += [_row(found, rule, members) for rule, members in found.committees.items()]
    blank = dict.fromkeys(
        ("committee", "names", "tied", "all_tied", "violated", "witnesses", "measures")
    )
    for rule, reason in found.skipped["rules"].items():
        rows.append({"rule": rule, **blank, "skipped": {rule: reason}})
    return rows


def _row(found: auditing.Audit, rule: str | None, committee: Committee) -> Row:
    witnesses = dict(found.violations[committee])
    skipped = found.skipped["axioms"] | found.skipped["measures"]
    for axiom, (finding, witness) in found.findings.get(rule or "", {}).items():
        if finding == Finding.VIOLATED:
            witnesses[axiom] = witness
        elif finding == Finding.NOT_APPLICABLE:
            skipped[axiom] = "not applicable to this rule"
    tied = found.tied.get(rule or "")
    if tied and not tied.are_all:
        skipped["ties"] = "not every tie order was covered, so further committees may be tied"
    return {
        "rule": rule,
        "committee": committee,
        "names": [found.profile.names[a] for a in committee],
        "tied": tied.committees if tied and len(tied.committees) > 1 else [],
        "all_tied": tied and tied.are_all,
        "violated": list(witnesses),
        "witnesses": {axiom: str(own) for axiom, own in witnesses.items() if own},
        "measures": {label: values[committee] for label, values in found.values.items()},
        "skipped": skipped,
    }

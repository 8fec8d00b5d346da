"""List the settings of a run that are not the defaults, since its tables name only labels."""

from collections.abc import Iterable, Sequence

from avr_bench.plugins.entry_records import EntryRecord

_MOST_LISTED = 24


def unusual_settings(rules: Sequence[EntryRecord], others: Iterable[EntryRecord]) -> str:
    """Return text such as `ties=last for all rules, jr(quota=droop)`, or "" if there are none.

    `others` are the entries that are not rules, such as axioms and measures.
    """
    said, ties = [], {rule.ties for rule in rules}
    if len(rules) > 1 and ties in ({"last"}, {"random"}):
        said.append(f"ties={rules[0].ties} for all rules")
        rules = [rule.model_copy(update={"ties": "first"}) for rule in rules]
    said += [entry.title for entry in (*rules, *others) if entry.title != entry.label]
    if len(said) > _MOST_LISTED:
        said[_MOST_LISTED:] = [f"{len(said) - _MOST_LISTED:,} more, which manifest.json lists"]
    return ", ".join(said)

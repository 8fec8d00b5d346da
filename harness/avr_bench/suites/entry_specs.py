"""Expand one item of a suite's list into a specification of each entry that it stands for.

An *entry* is a plugin with a label and values for its parameters. A user may write one item for
many entries: a *group*, such as `classic`, stands for all its members, and a *sweep*, such as
`{use: urn, sweep: {alpha: [0.1, 0.5]}}`, for each combination of some values. This module takes
such an item apart into one `EntrySpec` for each entry. In an item, the key `use` names the plugin
or group, `as` gives a label, and `latex` a name for LaTeX files. A `kind` is a word such as "rule",
and the `Registry` holds the plugins that can be named.

The values of the parameters stay as they were written. The module `resolver` checks them later,
once all of the suite's labels are known, because a value may name another entry.
"""

import inspect
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import product
from math import prod
from typing import Any

import numpy as np

from avr_bench import limits
from avr_bench.ballot_files.other_libraries import is_profile, is_profile_list
from avr_bench.errors import InputError, known_spelling, located, unknown
from avr_bench.plugins.discovery import Registration, Registry
from avr_bench.plugins.entry_records import WEIGHT_KEY
from avr_bench.plugins.parameters import keywords_of, parameters_of
from avr_bench.plugins.plugin_kinds import PLUGIN_CLASSES, Plugin, Rule

_Sweep = Mapping[str, list[Any]]  # The values to try, by parameter.

_ITEM_KEYS = "use", "as", "sweep", "latex"

# The most characters in a label, which must fit into tables and messages.
_LONGEST_LABEL = 200


@dataclass(frozen=True)
class EntrySpec:
    """One entry as a user has written it, before its parameters are checked.

    Attributes
    ----------
    label
        The entry's name in the results.
    registration
        The plugin, with the package that provides it.
    keys
        The parameters and settings (such as `ties`) as they were written, with any swept values.
    from_group
        Whether the plugin was named only as a member of a group.
    swept
        The values that a sweep gave to this entry, by parameter.
    place
        Where the item stands, such as `line 7: rules`, to put in front of error messages.
    latex
        The LaTeX that stands for the label, without any swept values, or "" if none was given.
    """

    label: str
    registration: Registration
    keys: Mapping[str, Any]
    from_group: bool = False
    swept: Mapping[str, Any] = field(default_factory=dict)
    place: str = ""
    latex: str = ""

    def is_same_as(self, other: "EntrySpec") -> bool:
        """Return whether two specifications are one, or one is a copy of the other.

        A copy differs in `from_group`. `expand_item` makes a new `keys` object for each
        specification, which its copies share, so the test is for identity and not equality.
        """
        return self.keys is other.keys


def as_mapping(kind: str, item: object) -> dict[str, Any]:
    """Return an item, such as a name or a mapping, as a new mapping with the key `use`.

    In a call such as `sample({"use": "urn"}, alpha=1)`, the value of `use` is itself a mapping. Its
    keys then join the others, which take precedence.
    """
    if not isinstance(item, Mapping):
        return {"use": item}
    # `known_spelling` corrects the letter case of a known word, and leaves any other word as it is.
    outer = {known_spelling(str(key), _ITEM_KEYS): value for key, value in item.items()}
    if "use" not in outer:
        raise InputError(f"an entry needs `use:` with a name, as in {{use: my-{kind}, ...}}")
    inner = as_mapping(kind, outer.pop("use"))
    return inner | outer


def expand_item(
    registry: Registry, kind: str, item: object, suite_labels: Iterable[str], place: str = ""
) -> list[EntrySpec]:
    """Return a specification for each plugin, and each swept value, that the item stands for.

    `suite_labels` serve only as suggestions in the error for an unknown name.
    """
    keys = as_mapping(kind, item)
    use = keys.pop("use")
    label = keys.pop("as", None)
    sweep = keys.pop("sweep", {})

    if kind == "distribution" and (is_profile(use) or is_profile_list(use)):
        # Profiles that are given as objects are treated like ballot files.
        keys["paths"] = use
        use = "files"
        if label is None:
            label = "profiles"

    groups = registry.groups(kind)
    if isinstance(use, str) and known_spelling(use, groups) in groups:
        group = known_spelling(use, groups)
        if label is not None:
            raise InputError(f"the group {group!r} cannot take one label with `as`")
        return _expand_group(registry, kind, group, keys, _checked_sweep(sweep, keys), place)

    registration = _registration_of(registry, kind, use, suite_labels)
    label = registration.plugin.name if label is None else _checked_label(label)
    latex = ""
    if "latex" in keys and "latex" not in parameters_of(registration.plugin):
        latex = _checked_latex(keys.pop("latex"))
    spec = EntrySpec(label, registration, keys, place=place, latex=latex)
    return _expand_sweep(spec, _checked_sweep(sweep, keys))


def specs_by_label(kind: str, specs: Iterable[EntrySpec]) -> dict[str, EntrySpec]:
    """Return the specifications by label, or raise an InputError if two clash.

    Of two with one label, a plugin that is named directly replaces a member of a group, and a
    member with parameters replaces a bare one. The label keeps the position where it first occurs.
    """
    by_label: dict[str, EntrySpec] = {}
    for spec in specs:
        earlier = by_label.get(spec.label)
        if earlier is None:
            by_label[spec.label] = spec
        elif _clash(earlier, spec):
            place = f"{spec.place}: " if spec.place else ""
            raise InputError(
                f"{place}two {kind}s are labelled {spec.label!r}: rename one with `as`"
            )
        elif not spec.from_group or (spec.keys and earlier.from_group):
            by_label[spec.label] = spec
    if len(by_label) > limits.ENTRIES:
        raise InputError(f"{len(by_label):,} {kind}s is past the limit of {limits.ENTRIES}")
    return by_label


def _clash(first: EntrySpec, second: EntrySpec) -> bool:
    """Return whether neither of two specifications with one label gives way to the other.

    That is so if both were named directly, or if two groups set different keys for one member.
    """
    if first.from_group and second.from_group:
        return bool(first.keys and second.keys) and first.keys != second.keys
    return not first.from_group and not second.from_group


def keys_taken_by(plugin: Plugin) -> set[str]:
    """Return the names of the plugin's parameters, and of the settings that apply to it.

    Every rule takes `ties`, and a rule that learns takes the distribution to `train_on`.
    """
    keys = set(parameters_of(plugin))
    if isinstance(plugin, Rule):
        keys.add("ties")
        if plugin.learner:
            keys.add("train_on")
    return keys


def _takes_key(plugin: Plugin, key: str) -> bool:
    """Return whether an entry for the plugin may have that key."""
    takes_any_keyword = keywords_of(plugin.function) is None
    is_weight = key == WEIGHT_KEY and plugin.kind == "axiom"
    known = keys_taken_by(plugin)
    return takes_any_keyword or is_weight or known_spelling(key, known) in known


def _registration_of(
    registry: Registry, kind: str, use: object, suite_labels: Iterable[str]
) -> Registration:
    """Return the plugin that `use` stands for, which is a name, a plugin or a bare function."""
    if isinstance(use, str):
        return registry.find(kind, use, also=suite_labels)

    plugin_class = PLUGIN_CLASSES[kind]
    if inspect.isfunction(use):
        use = plugin_class(use.__name__.strip("<>"), use)  # A lambda is called "<lambda>".
    if not isinstance(use, plugin_class):
        raise InputError(f"expected the name of a {kind}, not {use!r}")
    for registration in registry.plugins:
        if registration.plugin is use:
            return registration
    return Registration(use, package=use.function.__module__ or "")


def _expand_group(
    registry: Registry, kind: str, group: str, keys: Mapping[str, Any], sweep: _Sweep, place: str
) -> list[EntrySpec]:
    """Return the specifications of a group's members. Each gets those keys that it takes."""
    if any(registration.plugin.name == group for registration in registry.of_kind(kind)):
        raise InputError(f"{group!r} is both a {kind} and a group: rename the {kind}")
    members = [registry.find(kind, name) for name in registry.groups(kind)[group]]
    for key in (*keys, *sweep):
        if not any(_takes_key(member.plugin, key) for member in members):
            if key == "latex":
                raise InputError(f"the group {group!r} cannot take one name with `latex`")
            known = {name for member in members for name in keys_taken_by(member.plugin)}
            with located(group):
                raise unknown("parameter", key, known)

    specs = []
    for member in members:
        plugin = member.plugin
        member_keys = {key: value for key, value in keys.items() if _takes_key(plugin, key)}
        member_sweep = {key: values for key, values in sweep.items() if _takes_key(plugin, key)}
        spec = EntrySpec(plugin.name, member, member_keys, from_group=True, place=place)
        specs += _expand_sweep(spec, member_sweep)
    return specs


def _checked_sweep(sweep: object, fixed_keys: Mapping[str, Any]) -> _Sweep:
    """Return what was written under `sweep`, as a list of values for each parameter."""
    usage = "`sweep` maps parameters to lists of values, as in {alpha: [0.1, 0.5]}"
    if not isinstance(sweep, Mapping):
        raise InputError(usage)
    lists = {}
    for name, values in sweep.items():
        if isinstance(values, np.ndarray | range | tuple):
            values = np.asarray(values).tolist()
        if not isinstance(values, list) or not values:
            raise InputError(usage)
        lists[name] = values

    if set_and_swept := set(lists) & set(fixed_keys):
        raise InputError(f"{min(set_and_swept)!r} is both set and swept")
    size = prod(len(values) for values in lists.values())
    if size > limits.ENTRIES:
        raise InputError(f"this sweep makes {size:,} entries, past the limit of {limits.ENTRIES}")
    return {str(name): values for name, values in lists.items()}


def _expand_sweep(spec: EntrySpec, sweep: _Sweep) -> list[EntrySpec]:
    """Return a specification for each combination of swept values. An empty sweep gives one."""
    specs = []
    for values in product(*sweep.values()):
        swept = dict(zip(sweep, values, strict=True))
        label = _checked_label(_label_with_values(spec.label, swept))
        specs.append(replace(spec, label=label, keys={**spec.keys, **swept}, swept=swept))
    return specs


def _label_with_values(label: str, swept: Mapping[str, Any]) -> str:
    """Return a label such as `urn(alpha=0.1)`, with Booleans in lower case as YAML has them."""
    if not swept:
        return label
    settings = []
    for name, value in swept.items():
        text = str(value).lower() if isinstance(value, bool) else f"{value}"
        settings.append(f"{name}={text}")
    return f"{label}({', '.join(settings)})"


def _checked_latex(latex: object) -> str:
    """Return an entry's LaTeX name, or raise an InputError if it is not one line of text.

    Between double quotes, YAML reads the start of `\\textsc` as a tab, so the message advises
    single quotes.
    """
    if not isinstance(latex, str) or not latex.strip() or not latex.isprintable():
        raise InputError(
            f"`latex` must be one line of text, not {latex!r}: put it in single quotes, as in "
            "latex: '\\textsc{Borda}'"
        )
    return latex.strip()


def _checked_label(label: object) -> str:
    """Return a label as text, or raise an InputError if it is not one short printable line."""
    text = str(label).strip()
    if not isinstance(label, str | int | float) or not text or not text.isprintable():
        raise InputError(f"a label must be one line of printable text, not {label!r}")
    if len(text) > _LONGEST_LABEL:
        raise InputError(
            f"a label has at most {_LONGEST_LABEL} characters, but {text[:30]!r}… has more"
        )
    return text

"""The decorators that make plugins of functions."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from typing import Any, Literal, TypedDict, Unpack

import pluggy

from avr_bench import limits
from avr_bench.plugins.claims import Claim, Implication
from avr_bench.plugins.declaration import Declaration, Reads
from avr_bench.plugins.plugin_kinds import (
    Axiom,
    BallotKind,
    Direction,
    Distance,
    DistanceForm,
    Distribution,
    Extra,
    Format,
    Function,
    JudgeForm,
    Learner,
    Measure,
    RerunForm,
    Rule,
    RuleForm,
    RuleNeeds,
)

hookimpl = pluggy.HookimplMarker("avr_bench")


class Purity(TypedDict, total=False):
    """What every kind of plugin can declare that it rests on."""

    pure: bool
    reads: Reads


class Common(Purity, total=False):
    """The options that the decorators share."""

    groups: Sequence[str]
    check: Function | None
    extra: Extra | None
    revision: int
    aliases: Sequence[str]
    catalogue: Mapping[str, Sequence[str]]


def rule(
    name: str,
    *,
    form: RuleForm = "profile",
    needs: RuleNeeds = "rankings",
    satisfies: Sequence[str | Claim] = (),
    learner: Learner | None = None,
    bound: bool = False,
    anonymous: bool = False,
    neutral: bool = False,
    **common: Unpack[Common],
) -> Callable[[Function], Rule]:
    """Make a rule of (profile, k) -> committee, or of one of the other forms."""
    options = _declared("rule", name, common)
    return lambda function: Rule(
        name,
        function,
        form,
        needs=needs,
        satisfies=satisfies,
        learner=learner,
        bound=bound,
        anonymous=anonymous,
        neutral=neutral,
        **options,
    )


def axiom(
    name: str,
    *,
    form: JudgeForm | RerunForm = "profile",
    needs: BallotKind = "rankings",
    family: str | None = None,
    family_meaning: str = "",
    implies: Sequence[str | Implication] = (),
    changes: Function | None = None,
    guide: str | Measure | None = None,
    searches: bool = False,
    **common: Unpack[Common],
) -> Callable[[Function], Axiom]:
    """Make an axiom of (profile, committee) -> whether it is violated, or of the batch form."""
    options = _declared("axiom", name, common)
    return lambda function: Axiom(
        name,
        function,
        form,
        needs=needs,
        family=family,
        family_meaning=family_meaning,
        implies=implies,
        changes=changes,
        guide=guide,
        searches=searches,
        **options,
    )


def measure(
    name: str,
    *,
    better: Direction,
    within: tuple[float | None, float | None] = (None, None),
    form: JudgeForm = "profile",
    needs: BallotKind = "rankings",
    **common: Unpack[Common],
) -> Callable[[Function], Measure]:
    """Make a measure of (profile, committee) -> a number, or of one of an axiom's other forms."""
    options = _declared("measure", name, common)
    return lambda function: Measure(
        name, function, form, needs=needs, better=better, within=within, **options
    )


def distance(
    name: str, *, form: DistanceForm = "profile", **common: Unpack[Common]
) -> Callable[[Function], Distance]:
    """Make a distance of (profile, first, second) -> how far apart those two committees are."""
    options = _declared("distance", name, common)
    return lambda function: Distance(name, function, form, **options)


def distribution(
    name: str,
    *,
    form: Literal["profile", "batch", "files"] = "profile",
    gives: BallotKind | None = None,
    **common: Unpack[Common],
) -> Callable[[Function], Distribution]:
    """Make a distribution of (rng, n, m) -> rankings, or of one of the other forms."""
    options = _declared("distribution", name, common)
    return lambda function: Distribution(name, function, form, gives=gives, **options)


def ballot_format(
    name: str,
    *,
    suffixes: Sequence[str],
    recognises: Callable[[str], bool] | None = None,
    write: Function | None = None,
    binary: Sequence[str] = (),
    megabytes: int = limits.BALLOT_FILE_MEGABYTES,
    **common: Unpack[Purity],
) -> Callable[[Function], Format]:
    """Make a file format of (text) -> Profile.

    `binary` lists further suffixes, whose files reach the function as bytes in place of text.
    """
    options = _declared("ballot_format", name, common)
    return lambda function: Format(
        name,
        function,
        suffixes=[*suffixes, *binary],
        recognises=recognises,
        write=write,
        binary=binary,
        megabytes=megabytes,
        **options,
    )


def _declared(decorator: str, name: object, common: Mapping[str, Any]) -> dict[str, Any]:
    """The options of a decorator's call, with the module that is making it."""
    if not isinstance(name, str):
        raise TypeError(f'the decorator takes a name: write @ab.{decorator}("my-name")')
    options = dict(common)
    reads = options.pop("reads", ())
    if isinstance(reads, str | PathLike):
        reads = [reads]
    frame: Any = inspect.currentframe()
    caller = frame.f_back.f_back.f_globals
    return options | {"declaration": Declaration.made_in(caller, reads)}

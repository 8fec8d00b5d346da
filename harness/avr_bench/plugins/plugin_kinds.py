"""The six kinds of plugin."""

import inspect
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from importlib import import_module
from importlib.metadata import packages_distributions
from importlib.util import find_spec
from typing import Any, ClassVar, Literal, Self, TypeVar, get_args

from avr_bench import limits
from avr_bench.elections.batch import Batch
from avr_bench.plugins.claims import Claim, Implication
from avr_bench.plugins.declaration import Declaration

Function = Callable[..., Any]
BallotKind = Literal["rankings", "approvals"]
RuleNeeds = Literal["rankings", "approvals", "any"]  # any: it reads rankings where there are some
RuleForm = Literal["profile", "tied", "scores", "committee-scores", "committees"]
JudgeForm = Literal["profile", "batch", "committees"]
DistanceForm = Literal["profile", "committees"]
RerunForm = Literal["rerun", "changes"]
_RERUN_FORMS = get_args(RerunForm)
Direction = Literal["higher", "lower"]
F = TypeVar("F", bound=Function)
OVERLAP = "overlap"  # the distance of a suite that names none


@dataclass(frozen=True)
class Extra:
    """A module that a plugin needs, and the optional dependency that installs it."""

    module: str
    install: str  # advice that ends the error message

    def missing(self) -> str | None:
        """What to tell the user if the module is not installed, and otherwise None."""
        if find_spec(self.module.partition(".")[0]) is None:
            return f"it needs {self.module}, which is not installed; {self.install}"
        return None

    def packages(self) -> list[str]:
        """The installed distributions that provide the module."""
        return _packages().get(self.module.partition(".")[0], [])


_packages = cache(packages_distributions)


@dataclass(frozen=True)
class Learner:
    """A rule's fit step: `fit(training, **parameters)` returns a dict of arrays."""

    fit: Function
    fallback: str  # the distribution to train on where the profiles come from files
    summary: Callable[[Any], str] | None = None  # a line to print and store for each model


@dataclass(eq=False, repr=False)
class Plugin:
    """A named function, with what the harness must know to call it."""

    kind: ClassVar[str]
    forms: ClassVar[tuple[str, ...]]

    name: str
    function: Function
    form: str = "profile"
    groups: Sequence[str] = ()
    check: Function | None = None  # why it cannot serve a size: check(m, k, **parameters)
    extra: Extra | None = None
    revision: int = 1
    presets: Mapping[str, Any] = field(default_factory=dict)
    meaning: str = ""
    aliases: Sequence[str] = ()  # other names, each of which yields to a plugin of that name
    catalogue: Mapping[str, Sequence[str]] = field(default_factory=dict)  # parameter -> its names
    pure: bool = False  # whether it promises to rest on nothing but what it declares
    declaration: Declaration = field(default_factory=Declaration)

    def __post_init__(self) -> None:
        if self.form not in self.forms:
            raise ValueError(f"{self.name}: form must be one of {', '.join(self.forms)}")
        paragraph = (inspect.getdoc(self.function) or "").partition("\n\n")[0]
        self.meaning = self.meaning or " ".join(paragraph.split())

    def __call__(self, *arguments: Any, **parameters: Any) -> Any:
        return self.function(*arguments, **parameters)

    def __repr__(self) -> str:
        return f"<{self.kind} {self.name}>"

    @property
    def paragraphs(self) -> list[str]:
        """Its docstring's. A preset has only its own meaning, since it shares a function."""
        paragraphs = (inspect.getdoc(self.function) or "").split("\n\n")
        paragraphs = [" ".join(paragraph.split()) for paragraph in paragraphs]
        return [*filter(None, paragraphs if paragraphs[0] == self.meaning else [self.meaning])]

    def preset(self, name: str, meaning: str, groups: Sequence[str] = (), **defaults: Any) -> Self:
        """This plugin under another name, with other defaults."""
        presets = {**self.presets, **defaults}
        return replace(
            self,
            name=name,
            meaning=meaning,
            groups=groups,
            presets=presets,
            aliases=(),
            catalogue={},
        )

    @property
    def configured(self) -> tuple[Function, ...]:
        """The functions whose keyword-only arguments are the plugin's parameters."""
        return (self.function,)

    @property
    def provided(self) -> frozenset[str]:
        """Arguments that the harness fills in."""
        return frozenset()

    @cached_property
    def form_mistake(self) -> str | None:
        """What to tell the author if the function is plainly written for another form."""
        if self.form != "profile" or self.kind not in ("rule", "axiom", "measure"):
            return None
        signature = inspect.signature(self.function)
        first = next(iter(signature.parameters.values()), None)
        try:
            signature.bind_partial(None, None)
            if not (first and first.annotation in (Batch, "Batch", "ab.Batch")):
                return None
        except TypeError:
            pass
        given = "(profile, k)" if self.kind == "rule" else "(profile, committee)"
        others = ", ".join(f'"{form}"' for form in self.forms[1:])
        return (
            f"without `form=`, its function is called with {given}. If it takes a batch, give its "
            f"decorator the form that it has, which is one of {others}"
        )

    @cached_property
    def arguments(self) -> frozenset[str]:
        """The names of all its function's arguments."""
        return frozenset(inspect.signature(self.function).parameters)

    def __getstate__(self) -> dict[str, Any]:
        # The decorator took the function's name, so pickle cannot find the function by itself.
        module = self.function.__module__
        holder = getattr(sys.modules.get(module), getattr(self.function, "__name__", ""), None)
        if module != "__main__" and getattr(holder, "function", None) is self.function:
            return {**vars(self), "function": (module, self.function.__name__)}
        return vars(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if isinstance(state["function"], tuple):
            module, name = state["function"]
            self.function = getattr(import_module(module), name).function


@dataclass(eq=False, repr=False)
class Rule(Plugin):
    """A plugin that elects a committee. `rule` makes one."""

    kind = "rule"
    forms = get_args(RuleForm)

    needs: RuleNeeds = "rankings"
    satisfies: Sequence[str | Claim] = ()
    learner: Learner | None = None
    bound: bool = False
    anonymous: bool = False  # whether the order of the ballots is known not to matter
    neutral: bool = False  # whether the alternatives' numbers matter only in ties that it reports
    searcher: Function | None = None

    @property
    def reads_only_approvals(self) -> bool:
        """Whether the rest of a ranking cannot matter to it."""
        return self.needs == "approvals"

    def search(self, function: F) -> F:
        """Give a `committee-scores` rule a way to find its best committee among too many to score.

        function(batch, last, **parameters) returns [profile, k] alternatives: the first of the best
        committees in `itertools.combinations` order or, if `last` is true, the last.
        """
        self.searcher = function
        return function

    @property
    def configured(self) -> tuple[Function, ...]:
        """Its function, and its fit step if it learns."""
        return (self.function, self.learner.fit) if self.learner else (self.function,)

    @property
    def provided(self) -> frozenset[str]:
        """The harness fills in `rng`, and `model` if the rule learns."""
        return frozenset({"rng", "model"} if self.learner else {"rng"})


@dataclass(eq=False, repr=False)
class Axiom(Plugin):
    """A plugin that says whether a committee violates a property. `axiom` makes one."""

    kind = "axiom"
    forms = (*get_args(JudgeForm), *get_args(RerunForm))

    needs: BallotKind = "rankings"
    family: str | None = None
    family_meaning: str = ""
    explain: Function | None = None
    # Axioms that are kept whenever it is. With a bare name, shared parameters must be equal.
    implies: Sequence[str | Implication] = ()
    changes: Function | None = None  # for the form `changes`: batch -> the `Changes` to try
    guide: "str | Measure | None" = None  # which gets worse as a violation comes near
    searches: bool = False  # whether it may miss a violation, so that its rate is a lower bound

    def __post_init__(self) -> None:
        super().__post_init__()
        if (self.form == "changes") != (self.changes is not None):
            raise ValueError(f'{self.name}: `changes=` and form="changes" go together')

    @property
    def implications(self) -> list[Implication]:
        """What it implies, all in one form."""
        return [Implication(item) if isinstance(item, str) else item for item in self.implies]

    @property
    def inter_profile(self) -> bool:
        """Whether it judges a rule by running it again, and not just the committee."""
        return self.form in _RERUN_FORMS

    @property
    def configured(self) -> tuple[Function, ...]:
        """Its function, and the one that makes its changes."""
        return (self.function, self.changes) if self.changes else (self.function,)

    def witness(self, function: F) -> F:
        """Register function(profile, committee, **parameters) -> Witness, called on violations."""
        self.explain = function
        return function


@dataclass(eq=False, repr=False)
class Measure(Plugin):
    """A plugin that gives a committee a number. `measure` makes one."""

    kind = "measure"
    forms = get_args(JudgeForm)

    needs: BallotKind = "rankings"
    better: Direction = "higher"
    within: tuple[float | None, float | None] = (None, None)  # the least and most that it can be

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.better not in get_args(Direction):
            raise ValueError(f'{self.name}: `better` must be "higher" or "lower"')


@dataclass(eq=False, repr=False)
class Distance(Plugin):
    """A plugin that says how far apart two committees are. `distance` makes one."""

    kind = "distance"
    forms = get_args(DistanceForm)


@dataclass(eq=False, repr=False)
class Distribution(Plugin):
    """A plugin that supplies profiles. `distribution` makes one."""

    kind = "distribution"
    forms = ("profile", "batch", "files")

    gives: BallotKind | None = None

    @property
    def provided(self) -> frozenset[str]:
        """The harness fills in the committee size `k`."""
        return frozenset({"k"})


@dataclass(eq=False, repr=False)
class Format(Plugin):
    """A plugin that reads, and may write, ballot files. `ballot_format` makes one."""

    kind = "format"
    forms = ("profile",)

    suffixes: Sequence[str] = ()
    recognises: Callable[[str], bool] | None = None
    write: Function | None = None
    binary: Sequence[str] = ()  # those of the suffixes whose files are passed as bytes
    megabytes: int = limits.BALLOT_FILE_MEGABYTES  # the size of the largest file that it takes


KINDS: dict[str, type[Plugin]] = {
    cls.kind: cls for cls in (Rule, Axiom, Measure, Distance, Distribution, Format)
}

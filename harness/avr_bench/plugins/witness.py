"""Evidence that a committee violates an axiom."""

from dataclasses import dataclass

from avr_bench.elections.profile import Profile


@dataclass(frozen=True)
class Witness:
    """Who is short-changed and what they deserve, as a sentence and as data."""

    sentence: str
    alternatives: tuple[int, ...] = ()
    """What the complaint is about: a shared top set, a better committee, an outsider."""
    ballots: tuple[int, ...] = ()
    """Rows of the profile. Empty where no one group complains, as in pairwise contests."""
    voters: int = 0
    seats: int = 0
    """How many seats those voters deserve, for axioms that say."""
    changed: Profile | None = None
    """For an inter-profile axiom: the changed profile, with its number of seats."""
    before: tuple[int, ...] = ()
    """The rule's committee on the profile itself."""
    after: tuple[int, ...] = ()
    """And its committee on the changed one, in that one's numbers."""
    depends_on_tie: bool | None = None
    """For an inter-profile axiom: whether some other tie order was seen to avoid this violation."""

    def __str__(self) -> str:
        return self.sentence

"""Turn a violation of an inter-profile axiom, which a run has counted, into a readable example.

An inter-profile axiom changes a profile, runs the rule again, and compares the committees. A run
records only on which profiles that revealed a violation. This module recovers the *witness*: the
change that was made, and its effect. It takes three steps:

1. It draws the profile again, and lets the rule elect on it as in the run.
2. It shrinks the profile, by dropping voters, alternatives and seats for as long as the violation
   remains.
3. Among the changes that violate the axiom, it picks the one that owes least to tie-breaking.

A `FirstRun` holds a rule with the committee that it elects on the unchanged profile. `Clarity`
grades how little a violation owes to ties, and higher is better.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from avr_bench.calling.blocks import Chunk
from avr_bench.calling.electing import Elected, Fitted, elect_batch
from avr_bench.calling.example_text import ExampleText, describe_example
from avr_bench.calling.first_run import FirstRun
from avr_bench.calling.rerunning import Finding, judge_rules
from avr_bench.calling.tie_checks import Clarity, TieCheck, clearest_violation
from avr_bench.calling.tie_orders import FEW_ORDERS, count_ballot_entries
from avr_bench.elections.batch import Batch
from avr_bench.elections.profile import Profile
from avr_bench.elections.profile_text import has_names, lettered
from avr_bench.elections.shrinking import is_proper_case, shrink
from avr_bench.errors import PluginError
from avr_bench.metrics.chunk_evaluation import rule_rng_factory
from avr_bench.metrics.core.job import Job
from avr_bench.metrics.rates.inter_profile_kind import INTER_PROFILE, rerunning
from avr_bench.plugins.entries import Election, Entry
from avr_bench.plugins.plugin_kinds import Axiom
from avr_bench.plugins.witness import Witness

# These limits trade a clearer example against time. A profile's *size* is its alternatives times
# its ballots (`count_ballot_entries`), which is about what it costs to run a rule on it once.
_LARGEST_SIZE_TO_SHRINK = 11_000

# The final example is tried under several orders for breaking ties. Their number is the budget
# divided by the profile's size, but within these limits.
_TIE_ORDER_BUDGET = 2**20
_FEWEST_TIE_ORDERS = 2
_MOST_TIE_ORDERS = 720  # These are all the orders of six alternatives.


class Violation(NamedTuple):
    """A rule's violation of an inter-profile axiom, on one profile.

    Profiles are numbered within their *cell*, which is one distribution with one m, k and n.
    """

    rule: str
    axiom: str
    profile_number: int


class Example(NamedTuple):
    """A profile on which a rule violates an inter-profile axiom, with the evidence."""

    profile: Profile  # Its `seats` is set.
    witness: Witness
    ties: TieCheck  # This says whether the violation depends on how ties are broken.
    is_shrunk: bool
    text: ExampleText  # This has the lines of ballots, and sentences on how the rule reads them.


def find_witnesses(
    job: Job, chunk: Chunk, models: Mapping[str, Fitted], violations: Sequence[Violation]
) -> dict[Violation, Example]:
    """Return an example for each of the violations, leaving out any that does not show again.

    `job` holds the run's rules, axioms and seed. `models` has, by label, the trained model of each
    rule that learns. `chunk` is the range of profiles that holds the violations. It is drawn block
    by block, where a block is the profiles that are sampled together.
    """
    axioms = {axiom.label: axiom for axiom in job.entries_by_kind[INTER_PROFILE.name]}
    examples = {}
    for block_start, ballots in chunk.blocks(job.seed):
        block = Batch(ballots, chunk.cell.k, job.approval)
        elected_by_rule: dict[str, Elected] = {}

        for violation in violations:
            row = violation.profile_number - block_start
            if not 0 <= row < len(block):
                continue
            rule = job.rules[job.rule_labels.index(violation.rule)]
            model = models.get(violation.rule)

            # The rule elects on the whole block, so that its random draws are those of the run.
            if violation.rule not in elected_by_rule:
                make_rng = rule_rng_factory(job, chunk, block_start, rule)
                elected_by_rule[violation.rule] = elect_batch(rule, block, make_rng, model)
            elected = _one_row(elected_by_rule[violation.rule], row)
            one_profile = block.holding(ballots.take([row]))  # a batch with the block's settings
            first_run = FirstRun(rule, one_profile, elected, model)

            # If the rule crashes in here, `rerunning` has that reported as on a changed profile.
            with rerunning(violation.profile_number):
                example = _make_example(axioms[violation.axiom], first_run, chunk)
            if example:
                examples[violation] = example
    return examples


def _one_row(elected: Elected, row: int) -> Elected:
    """Return the committee of one profile of a block, with its random tie order if it had one."""
    tie_orders = None if elected.tie_orders is None else elected.tie_orders[[row]]
    return Elected(elected.committees[[row]], tie_orders=tie_orders)


def _make_example(axiom: Entry[Axiom], first_run: FirstRun, chunk: Chunk) -> Example | None:
    """Return the example for a rule on one profile, or None if it shows no violation."""
    is_ballot_file = isinstance(chunk.source, Election)
    keeps_names = is_ballot_file or has_names(first_run.batch.profiles[0])

    # A real election is shown whole, and a random tie order belongs to the profile as it was drawn.
    # Shrinking checks the axiom many times, so it is also skipped where one check is slow.
    has_random_ties = first_run.elected.tie_orders is not None
    is_large = count_ballot_entries(first_run.batch) > _LARGEST_SIZE_TO_SHRINK
    is_slow = is_large or axiom.plugin.searches  # Such an axiom must search for a violating change.
    can_shrink = not (is_ballot_file or has_random_ties or is_slow)
    if can_shrink:
        first_run = _shrink_run(axiom, first_run)

    profile = replace(first_run.batch.profiles[0], seats=first_run.batch.k)
    if not keeps_names:
        profile = lettered(profile)

    affordable_orders = _TIE_ORDER_BUDGET // count_ballot_entries(first_run.batch)
    order_count = max(_FEWEST_TIE_ORDERS, min(_MOST_TIE_ORDERS, affordable_orders))
    clearest = clearest_violation(axiom, first_run, profile, order_count)
    if not clearest:
        return None
    witness, ties = clearest
    text = describe_example(
        first_run.rule,
        axiom,
        profile,
        witness.changed,
        first_run.batch.approval,
        first_run.drawn_tie_order,
        ties,
    )
    return Example(profile=profile, witness=witness, ties=ties, is_shrunk=can_shrink, text=text)


def _clarity(axiom: Entry[Axiom], first_run: FirstRun) -> Clarity:
    """Return how little the clearest violation on the profile owes to ties, by a quick test."""
    clearest = clearest_violation(axiom, first_run, first_run.batch.profiles[0], FEW_ORDERS)
    if not clearest:
        return Clarity.NEEDS_TIE  # This is the lowest grade.
    _, ties = clearest
    return ties.clarity


def _shrink_run(axiom: Entry[Axiom], first_run: FirstRun) -> FirstRun:
    """Return the `FirstRun` on a profile that is shrunk as far as the violation allows.

    Small profiles have many ties, so a smaller one is accepted only if its violation is at least as
    clear as the original's. Nor may it gain a blank ballot, or list too few alternatives to fill
    the seats, unless the original had such a flaw.
    """
    rule = first_run.rule
    original_profile = first_run.batch.profiles[0]
    original_k = first_run.batch.k
    original_clarity = _clarity(axiom, first_run)
    smallest_run = first_run

    def keep_if_acceptable(profile: Profile, k: int) -> bool:
        """Return whether a smaller profile is acceptable, and if so keep it in `smallest_run`."""
        nonlocal smallest_run
        if rule.refusal(profile.m, k) or axiom.refusal(profile.m, k):
            return False
        if is_proper_case(original_profile, original_k) and not is_proper_case(profile, k):
            return False

        batch = Batch.of([profile], k, first_run.batch.approval)
        try:
            # The third argument makes a generator on demand. It needs no seed, since inter-profile
            # axioms judge no rule that draws lots.
            elected = elect_batch(rule, batch, np.random.default_rng, first_run.fitted)
            smaller_run = FirstRun(rule, batch, elected, first_run.fitted)
            if judge_rules([axiom], [smaller_run]).item() != Finding.VIOLATED:
                return False
            has_clarity_to_lose = original_clarity > Clarity.NEEDS_TIE
            if has_clarity_to_lose and _clarity(axiom, smaller_run) < original_clarity:
                return False
        except PluginError:
            return False  # A plugin need only work at the sizes that its suite has.

        smallest_run = smaller_run  # `shrink` goes on from each profile that is accepted.
        return True

    # A fitted model serves only the m and k that it was trained for.
    has_model = first_run.fitted is not None
    shrink((original_profile, original_k), keep_if_acceptable, fixed_size=has_model)
    return smallest_run

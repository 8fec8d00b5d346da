"""The built-in axioms. docs/definitions.md states each one."""

import avr_bench as ab
from avr_bench_axioms import coalitions, condorcet, deviations, majorities, pareto, stability


@ab.hookimpl
def avr_bench_axioms() -> list[ab.Axiom]:
    return [
        majorities.majority_winner,
        majorities.majority_loser,
        condorcet.condorcet_winner,
        condorcet.condorcet_loser,
        pareto.pareto,
        majorities.fixed_majority,
        majorities.unanimity,
        coalitions.dummett,
        stability.jr,
        deviations.ejr,
        deviations.core,
        coalitions.solid_coalitions,
        stability.local_stability,
        deviations.pjr,
        stability.ejr_plus,
        deviations.fjr,
        coalitions.psc,
    ]

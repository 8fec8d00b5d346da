"""The built-in rules. docs/definitions.md states each one."""

import avr_bench as ab
from avr_bench_rules import (
    adapter,
    bounds,
    minimax,
    monroe,
    phragmen,
    positional,
    randomised,
    representatives,
    shares,
    stv,
    thiele,
)
from avr_bench_rules.learned import annealed, equivariant, network


@ab.hookimpl
def avr_bench_rules() -> list[ab.Rule]:
    return [
        positional.borda,
        positional.sntv,
        positional.bloc,
        stv.stv,
        thiele.pav,
        thiele.cc,
        thiele.lex_cc,
        shares.seq_cc,
        monroe.monroe,
        monroe.greedy_monroe,
        minimax.mav,
        phragmen.mes,
        shares.eph,
        randomised.rsd,
        randomised.random,
        bounds.fewest,
        bounds.most,
        thiele.thiele,
        shares.sav,
        shares.seq_pav,
        shares.rev_seq_pav,
        phragmen.seq_phragmen,
        positional.copeland,
        representatives.cc_borda,
        representatives.monroe_borda,
        positional.positional,
        annealed.annealed,
        network.nn,
        network.nn_all,
        network.nn_root,
        equivariant.equivariant,
        equivariant.pretrained,
        adapter.abcvoting,
    ]

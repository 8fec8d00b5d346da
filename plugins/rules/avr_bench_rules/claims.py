"""Shorthand for what rules are proven to satisfy."""

from typing import Any

import avr_bench as ab


def claims(*axioms: str, **conditions: Any) -> list[ab.Claim]:
    return [ab.Claim(axiom, **conditions) for axiom in axioms]

"""Slow, obvious versions of the rules and axioms, in exact fractions. They import no product code."""

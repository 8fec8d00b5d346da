"""Slow, obvious versions of the rules and axioms, in exact fractions. They use no product code."""

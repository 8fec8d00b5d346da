"""Rules that are fitted to violate few axioms. docs/learned.md describes them."""

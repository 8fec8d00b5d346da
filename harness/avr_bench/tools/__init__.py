"""Work on one election at a time: auditing, counterexamples and checking plugins."""

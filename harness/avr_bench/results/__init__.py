"""Results: how they are tallied, stored, read back, ranked and compared."""

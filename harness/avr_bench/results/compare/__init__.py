"""Compare a run with a baseline, and say whether any rule has got worse."""

"""The work on one chunk: sample, elect, judge, tally."""

"""Elections as data: one profile, many ballots, and the views that plugins share."""

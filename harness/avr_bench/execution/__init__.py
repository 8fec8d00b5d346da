"""Running a plan: worker processes, clusters, saved work and failing plugins."""

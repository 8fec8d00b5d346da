"""Suite files, and the plan of work that one implies."""

"""The report: one web page, figures and LaTeX tables, from stored results alone."""

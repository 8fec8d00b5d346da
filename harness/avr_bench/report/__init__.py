"""Make a run's report from its stored results alone: one web page, figures and LaTeX tables.

`page/writing.py` puts it all together. `figures/` decides which figures a leaderboard gets, and
`charts/` draws them. `latex_files.py` lists the LaTeX files. `view.py` holds the user's options.
"""

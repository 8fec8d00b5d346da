"""The gate, which fails a change that makes a rule worse than it is on the target branch.

It has two *sides*: the user's working tree, and the commit that the change starts from. It is
built around four promises.

1. It passes only if each rule of the target branch was compared with its successor on one exam, or
   is named in a line that the change adds (`earlier_rules.py` and `verdict.py`).
2. Any change to the exam needs a `suite:` line, which accepts nothing about any rule
   (`procedure.py`).
3. Each side runs its own code (`sides.py`), and that is checked afterwards (`used_files.py`).
4. The user's repository is only read (`checkout.py`).

The *exam* is all that a suite measures, as `results/exam` explains.
"""

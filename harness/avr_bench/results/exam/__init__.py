"""Tell whether two runs set their rules the same exam.

A run's *exam* is all that it measures: the suite apart from its rules, the profiles that the suite
gives, and what its axioms and measures say of a committee. Results can be compared, merged or
drawn as one line only as far as their exams agree.
"""

"""The default ranking: a condition weighs as much as it would be a coincidence for the examples to share it.

`rank` has the outline, and `docs/ranking.md` the reasons.
"""

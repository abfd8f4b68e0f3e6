"""The default ranking: a condition weighs as much as it would be a coincidence for the examples to share it.

`understand` has the outline, and `docs/methods/ranking.md` the reasons.
"""

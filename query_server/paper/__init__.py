"""GQBE as Jayaram, Khan, Li, Yan and Elmasri published it.

`docs/methods/gqbe.md` maps its sections to modules.
"""

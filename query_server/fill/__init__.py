"""Completing the empty cells of a table from its full rows."""

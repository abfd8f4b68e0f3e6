"""Keeps passwords, tokens and what the user excludes out of the index."""

"""Reads a question in words, with any rows that prove it. `search.py` has the outline."""

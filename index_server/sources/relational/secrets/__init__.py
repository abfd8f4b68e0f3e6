"""Keeps a database's secrets, and what the user excludes, out of the index."""

"""Reads SQL into the algebra: a whole SELECT, or the conditions of `where`. sqlglot only parses it."""

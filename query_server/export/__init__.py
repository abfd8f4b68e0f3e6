"""Writes an understood query in other languages, so that it can run elsewhere or be drawn."""

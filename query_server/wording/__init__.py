"""A query in plain words, for a person who knows no SQL."""

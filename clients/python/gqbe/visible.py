"""Spells out the characters that a terminal would obey."""

import re

# Control characters, and the marks that reorder a line.
CONTROLS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


def visible(text: str) -> str:
    """The text with its control characters spelt out. Tabs and line breaks stay."""
    return CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text)

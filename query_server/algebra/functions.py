"""The functions that a `Call` can name, with their types and their meanings.

A function of an empty cell is empty, unless its entry says otherwise. Where a number or a date is wanted, a
text such as "unknown" among them counts as empty.
"""

import re
from typing import Literal, NamedTuple

from gqbe.results import ValueType

Wanted = ValueType | Literal["any", "alike"]
"""All the `alike` arguments of a call, and its result if that is `alike`, have one type."""


class Signature(NamedTuple):
    arguments: tuple[Wanted, ...]
    result: Wanted
    repeats: bool = False
    """The last argument may be given any number of times."""
    constants: int = 0
    """So many of the last arguments must be constants."""


def _all(names: str, signature: Signature) -> dict[str, Signature]:
    return dict.fromkeys(names.split(), signature)


NUMERAL = re.compile(r"\s*[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]{1,3})?\s*")
"""The texts that `number` reads."""
UNITS = ("year", "quarter", "month", "week", "day")
"""For `start_of`. A week starts on Monday."""
DATE_FIELDS = "YmdHMSjw"
"""What may follow a % in the pattern of `format_date`, as in C's strftime."""

FUNCTIONS: dict[str, Signature] = {
    # Texts compare by their code points. Entities are only equal or not, and so is a text among numbers.
    **_all("= <> < <= > >=", Signature(("alike", "alike"), "boolean")),
    "in": Signature(("alike", "alike"), "boolean", repeats=True),
    # Never empty itself.
    "is_empty": Signature(("any",), "boolean"),
    # With SQL's three truth values.
    **_all("and or", Signature(("boolean", "boolean"), "boolean", repeats=True)),
    "not": Signature(("boolean",), "boolean"),
    # The second argument where the first is true, and the third where it is false or empty.
    "if": Signature(("boolean", "alike", "alike"), "alike"),
    # The first argument that is not empty.
    "coalesce": Signature(("alike", "alike"), "alike", repeats=True),
    # Division keeps the fraction, and by zero it is empty. A remainder has the sign of the dividend.
    **_all("+ - * / % power", Signature(("number", "number"), "number")),
    **_all("abs floor ceiling truncate sqrt ln", Signature(("number",), "number")),
    # To so many decimals, with halves away from zero.
    "round": Signature(("number", "number"), "number", constants=1),
    # These four ignore the case of A to Z. `like` takes SQL's % and _, and a backslash escapes them.
    **_all("contains starts_with ends_with like", Signature(("text", "text"), "boolean")),
    "like_exactly": Signature(("text", "text"), "boolean"),
    # `lower` and `upper` change A to Z only, and `trim` takes off spaces only.
    **_all("lower upper trim", Signature(("text",), "text")),
    "length": Signature(("text",), "number"),
    "concat": Signature(("text", "text"), "text", repeats=True),
    # From a position of 1 or more, at most so many characters.
    "substring": Signature(("text", "number", "number"), "text"),
    # Where the second text first starts in the first, from 1. It is 0 if it does not.
    "position": Signature(("text", "text"), "number"),
    "replace": Signature(("text", "text", "text"), "text"),
    # A cell as a table shows it. An entity gives its name.
    "text": Signature(("any",), "text"),
    # Of a boolean, or of a text that spells a plain number or an ISO date. Empty for any other text.
    "number": Signature(("any",), "number"),
    "date": Signature(("any",), "date"),
    # The number that a text starts with, or else 0, as SQLite and MySQL read one: 12 for "12 kg".
    "leading_number": Signature(("text",), "number"),
    # When the query runs, in UTC and to the second.
    "now": Signature((), "date"),
    # Weekdays count from 1, for Monday.
    **_all("year quarter month day weekday hour minute", Signature(("date",), "number")),
    "start_of": Signature(("date", "text"), "date", constants=1),
    "format_date": Signature(("date", "text"), "text", constants=1),
    # From the first date to the second, with the fraction.
    "days_between": Signature(("date", "date"), "number"),
    "add_days": Signature(("date", "number"), "date"),
    # A day that the month lacks becomes its last.
    "add_months": Signature(("date", "number"), "date"),
    **_all("id description", Signature(("entity",), "text")),
    # The entity is the second one, or leads up to it by any number of edges of a label. The last argument
    # is true where those edges lead down.
    "below": Signature(("entity", "entity", "text", "boolean"), "boolean", constants=3),
}

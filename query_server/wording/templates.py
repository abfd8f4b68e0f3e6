"""The English for each function and total of the algebra. `{0}` is the first argument."""

from query_server.algebra.nodes import Constant

OPERATORS = {"+": "+", "-": "−", "*": "×", "/": "÷"}

NOUNS = {
    "%": "the remainder of {0} ÷ {1}",
    "power": "{0} to the power of {1}",
    "abs": "{0} without its sign",
    "floor": "{0} rounded down",
    "ceiling": "{0} rounded up",
    "truncate": "{0} without its fraction",
    "sqrt": "the square root of {0}",
    "ln": "the natural logarithm of {0}",
    "round": "{0} rounded to {1} decimals",
    "lower": "{0} in lower case",
    "upper": "{0} in upper case",
    "trim": "{0} without outer spaces",
    "length": "the length of {0}",
    "substring": "{2} characters of {0} from position {1}",
    "position": "the position of {1} in {0}",
    "replace": "{0} with {1} replaced by {2}",
    "text": "{0}",
    "number": "{0}",
    "date": "{0}",
    "leading_number": "the number that {0} starts with",
    "now": "the present moment",
    "year": "the year of {0}",
    "quarter": "the quarter of the year of {0}",
    "month": "the month of the year of {0}",
    "day": "the day of the month of {0}",
    "weekday": "the weekday of {0}",
    "hour": "the hour of {0}",
    "minute": "the minute of {0}",
    "start_of": "the {1} of {0}",
    "format_date": "{0} written as {1}",
    "days_between": "the days from {0} to {1}",
    "add_days": "{0} plus {1} days",
    "add_months": "{0} plus {1} months",
    "id": "the id of {0}",
    "description": "the description of {0}",
    "attribute": "the {1} of {0}",
}
CHAINS = {"concat": " followed by ", "coalesce": " or else "}
"""What stands between any number of arguments."""
QUOTING = frozenset(["concat", "position", "replace", "format_date", "contains", "starts_with", "ends_with"])
"""Their texts are parts of a text, so they stand in quotes."""

PREDICATES = {
    "=": ("is {1}", "is not {1}"),
    "<>": ("is not {1}", "is {1}"),
    "<": ("is below {1}", "is at least {1}"),
    "<=": ("is at most {1}", "is above {1}"),
    ">": ("is above {1}", "is at most {1}"),
    ">=": ("is at least {1}", "is below {1}"),
    "between": ("is from {1} to {2}", "is not from {1} to {2}"),
    "during": ("is {1}", "is not {1}"),
    "among": ("is among {1}", "is not among {1}"),
    "is_empty": ("is empty", "is not empty"),
    "contains": ("contains {1}", "does not contain {1}"),
    "starts_with": ("starts with {1}", "does not start with {1}"),
    "ends_with": ("ends with {1}", "does not end with {1}"),
    "like": ('fits the pattern "{1}"', 'does not fit the pattern "{1}"'),
    "like_exactly": ('fits the pattern "{1}" in that case', 'does not fit the pattern "{1}" in that case'),
    "below": ("lies below {1}", "does not lie below {1}"),
}
"""What is said of the first argument, and its denial."""
DATE_PREDICATES = {
    "<": ("is before {1}", "is on or after {1}"),
    "<=": ("is on or before {1}", "is after {1}"),
    ">": ("is after {1}", "is on or before {1}"),
    ">=": ("is on or after {1}", "is before {1}"),
}

_EXTREMES = {"date": ("earliest", "latest"), "text": ("alphabetically first", "alphabetically last")}
_DIRECTIONS = {"date": ("earliest first", "latest first"), "text": ("A to Z", "Z to A")}


def extreme(kind: str | None, is_greatest: bool) -> str:
    return _EXTREMES.get("text" if kind == "entity" else kind or "", ("lowest", "highest"))[is_greatest]


def direction(kind: str | None, descending: bool) -> str:
    return _DIRECTIONS.get("text" if kind == "entity" else kind or "", ("lowest first", "highest first"))[
        descending
    ]


def spelt(constant: Constant, quoted: bool = False) -> str:
    """A value that is no entity."""
    value = constant.value
    if value is None:
        return "nothing"
    if type(value) is not str:
        return str(value).lower() if type(value) is bool else f"{value:.15g}"
    if constant.type == "date":
        return value.replace("T", " ").removesuffix(" 00:00:00")
    return f'"{value}"' if quoted or not value or value != value.strip() else value

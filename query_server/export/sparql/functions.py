"""The algebra's functions in SPARQL 1.1, which has no powers and no arithmetic of dates."""

from query_server.export.sparql.terms import NOTHING

_TRUNCATED = "IF({0} < 0, CEIL({0}), FLOOR({0}))"
_AS_MOMENT = (
    'xsd:dateTime(REPLACE(REPLACE(REPLACE(REPLACE({0}, "^(.{{10}})[T ]?([0-9:.]*).*", "$1 $2"), '
    '" $", " 00:00"), " (..:..)$", " $1:00"), " ", "T"))'
)


def _start(length: int, rest: str) -> str:
    return f'xsd:dateTime(CONCAT(SUBSTR(STR({{0}}), 1, {length}), {rest}"T00:00:00"))'.replace('", "T', "T")


TEMPLATES = {
    **{sign: sign for sign in ("=", "<", "<=", ">", ">=", "+", "-")},
    "<>": "!=",
    "in": "({0} IN ({1}))",
    "is_empty": "(!BOUND({0}))",
    "and": "&&",
    "or": "||",
    "not": "(!{0})",
    "if": "IF(COALESCE({0}, false), {1}, {2})",
    "coalesce": "COALESCE({})",
    "*": "(xsd:double({0}) * {1})",
    "/": f"IF({{1}} = 0, {NOTHING}, xsd:double({{0}}) / {{1}})",
    "%": f"IF({{1}} = 0, {NOTHING}, {{0}} - {{1}} * {_TRUNCATED.format('xsd:double({0}) / {1}')})",
    "abs": "ABS({0})",
    "floor": "FLOOR({0})",
    "ceiling": "CEIL({0})",
    "truncate": _TRUNCATED,
    "round": "(IF({0} < 0, -1, 1) * FLOOR(ABS(xsd:double({0})) * {1} + 0.5) / {1})",
    "whole": "^{}$",
    "matches": 'REGEX({0}, {1}, "s")',
    "contains": "CONTAINS(LCASE({0}), LCASE({1}))",
    "starts_with": "STRSTARTS(LCASE({0}), LCASE({1}))",
    "ends_with": "STRENDS(LCASE({0}), LCASE({1}))",
    "lower": "LCASE({0})",
    "upper": "UCASE({0})",
    "trim": 'REPLACE({0}, "^ +| +$", "")',
    "length": "STRLEN({0})",
    "concat": "CONCAT({})",
    "substring": "SUBSTR({0}, xsd:integer({1}), xsd:integer({2}))",
    "position": "IF(CONTAINS({0}, {1}), STRLEN(STRBEFORE({0}, {1})) + 1, 0)",
    "read date": _AS_MOMENT,
    "text of number": "STR({0})",
    "text of boolean": "STR({0})",
    "text of date": 'REPLACE(REPLACE(STR({0}), "T00:00:00$", ""), "T", " ")',
    "number of boolean": "IF({0}, 1, 0)",
    "number of text": f'IF(REGEX({{0}}, "[0-9]"), xsd:double(REPLACE({{0}}, "^ +| +$", "")), {NOTHING})',
    "date of text": _AS_MOMENT,
    "leading_number": 'IF(REGEX({0}, "^ *[-+]?[.]?[0-9]"), '
    'xsd:double(REPLACE({0}, "^ *([-+]?[0-9]*[.]?[0-9]*([eE][-+]?[0-9]+)?).*", "$1", "s")), 0)',
    "now": "xsd:dateTime(SUBSTR(STR(NOW()), 1, 19))",
    "year": "YEAR({0})",
    "quarter": "CEIL(MONTH({0}) / 3)",
    "month": "MONTH({0})",
    "day": "DAY({0})",
    "hour": "HOURS({0})",
    "minute": "MINUTES({0})",
    "second": "FLOOR(SECONDS({0}))",
    "start of year": _start(4, '"-01-01", '),
    "start of quarter": _start(
        5, 'SUBSTR("01040710", xsd:integer(2 * CEIL(MONTH({0}) / 3) - 1), 2), "-01", '
    ),
    "start of month": _start(7, '"-01", '),
    "start of day": _start(10, ""),
    "digits": "SUBSTR(STR(xsd:integer({0}) + 10000), 6 - {1})",
}

"""The algebra's functions and totals in Cypher."""

from gqbe_common.values import TIME_ZONE, WALL_CLOCK
from query_server.export.cypher.terms import string

_DIGITS = r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?"


def _pattern(text: str) -> str:
    return string(text).replace("{", "{{").replace("}", "}}")


TEMPLATES = {
    **{sign: sign for sign in ("=", "<>", "<", "<=", ">", ">=", "+", "-", "*")},
    "in": "({0} IN [{1}])",
    "is_empty": "({0} IS NULL)",
    "and": "AND",
    "or": "OR",
    "not": "(NOT {0})",
    "if": "CASE WHEN {0} THEN {1} ELSE {2} END",
    "coalesce": "coalesce({})",
    "/": "(toFloat({0}) / nullIf({1}, 0))",
    "%": "(toFloat({0}) % nullIf({1}, 0))",
    "power": "CASE WHEN abs({0} ^ {1}) < 1e308 THEN {0} ^ {1} END",
    "abs": "abs({0})",
    "floor": "floor({0})",
    "ceiling": "ceil({0})",
    "truncate": "(sign({0}) * floor(abs({0})))",
    "sqrt": "CASE WHEN {0} >= 0 THEN sqrt({0}) END",
    "ln": "CASE WHEN {0} > 0 THEN log({0}) END",
    "round": "(sign({0}) * floor(abs({0}) * {1} + 0.5) / {1})",
    "whole": "(?s){}",
    "matches": "({0} =~ {1})",
    "contains": "(toLower({0}) CONTAINS toLower({1}))",
    "starts_with": "(toLower({0}) STARTS WITH toLower({1}))",
    "ends_with": "(toLower({0}) ENDS WITH toLower({1}))",
    "lower": "toLower({0})",
    "upper": "toUpper({0})",
    "trim": "btrim({0}, ' ')",
    "length": "size({0})",
    "concat": "+",
    "substring": "CASE WHEN {2} > 0 AND {1} >= 1 THEN substring({0}, toInteger({1}) - 1, toInteger({2})) "
    "WHEN {2} <= 0 AND {1} >= 1 THEN left({0}, 0) END",
    "position": "CASE WHEN {1} = '' AND {0} IS NOT NULL THEN 1 WHEN {0} CONTAINS {1} "
    "THEN size(head(split({0}, {1}))) + 1 WHEN NOT {0} CONTAINS {1} THEN 0 END",
    "replace": "CASE WHEN {1} = '' THEN left({0} + {2}, size({0})) ELSE replace({0}, {1}, {2}) END",
    "read number": "toFloat({0})",
    "read boolean": "(toLower({0}) = 'true')",
    "read date": "localdatetime(datetime(replace({0}, ' ', 'T')))",
    "text of number": "toString(CASE WHEN {0} = toIntegerOrNull({0}) THEN toInteger({0}) ELSE {0} END)",
    "text of boolean": "toString({0})",
    "text of date": "replace(replace(toString({0}), 'T00:00:00', ''), 'T', ' ')",
    "number of boolean": "toInteger({0})",
    "number of text": f"CASE WHEN trim({{0}}) =~ {_pattern(_DIGITS)} THEN toFloat(trim({{0}})) END",
    "date of text": f"CASE WHEN {{0}} =~ {_pattern(f'{WALL_CLOCK}({TIME_ZONE})?')} "
    "THEN localdatetime(datetime(replace({0}, ' ', 'T'))) END",
    "now": "localdatetime(datetime.truncate('second', datetime({{timezone: 'UTC'}})))",
    **{part: f"{{0}}.{part}" for part in ("year", "quarter", "month", "day", "hour", "minute", "second")},
    "weekday": "{0}.dayOfWeek",
    **{
        f"start of {unit}": f"CASE WHEN {{0}} IS NOT NULL THEN localdatetime.truncate('{unit}', {{0}}) END"
        for unit in ("year", "quarter", "month", "week", "day")
    },
    "digits": "right('000' + toString({0}), {1})",
    "%j": "right('00' + toString({0}.ordinalDay), 3)",
    "%w": "toString({0}.dayOfWeek % 7)",
    "days_between": "(duration.inSeconds({0}, {1}).seconds / 86400.0)",
    "add_days": "CASE WHEN {1} IS NOT NULL THEN {0} + duration({{seconds: {1} * 86400}}) END",
    "add_months": "CASE WHEN {1} IS NOT NULL THEN {0} + duration({{months: toInteger({1})}}) END",
}

TOTALS = {
    "count": "count({0})",
    # Cypher adds nothing up to 0.
    "sum": "CASE WHEN count({0}) > 0 THEN sum({0}) END",
    "plain sum": "sum({0})",
    "mean": "avg({0})",
    "median": "percentileCont({0}, 0.5)",
    "least": "min({0})",
    "greatest": "max({0})",
    "only": "head(collect({0}))",
}

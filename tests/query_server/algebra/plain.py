"""The meaning of the algebra, row by row, in plain Python. It shares no code with the executor."""

import calendar
import math
import operator
import re
import statistics
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from functools import cmp_to_key

from query_server.algebra import nodes
from tests.query_server.algebra.facts import Date, Entity, Stray

_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_MOST_STEPS = 150_000


class TooLongError(Exception):
    """The query would take this evaluator too long."""


def _lower(text):
    return re.sub("[A-Z]", lambda letter: letter[0].lower(), text)


def _like(text, pattern):
    tokens = re.findall(r"\\.|.", pattern, re.DOTALL)
    wild = {"%": ".*", "_": "."}
    return bool(
        re.fullmatch("".join(wild.get(each) or re.escape(each[-1]) for each in tokens), text, re.DOTALL)
    )


def _add_months(moment, count):
    year, month = divmod(moment.year * 12 + moment.month - 1 + int(count), 12)
    return moment.replace(year, month + 1, min(moment.day, calendar.monthrange(year, month + 1)[1]))


def _start_of(moment, unit):
    day = datetime(moment.year, moment.month, moment.day)
    month = {"year": 1, "quarter": (day.month - 1) // 3 * 3 + 1, "month": day.month}.get(unit)
    return day.replace(month=month, day=1) if month else day - timedelta(day.weekday() * (unit == "week"))


# Each is given no empty cell and no stray, and a date as its moment. An error makes the cell empty.
_FUNCTIONS = {
    **_ORDERS,
    "not": operator.not_,
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "%": math.fmod,
    "power": math.pow,
    "abs": abs,
    "floor": math.floor,
    "ceiling": math.ceil,
    "truncate": math.trunc,
    "sqrt": math.sqrt,
    "ln": math.log,
    "round": lambda value, digits: math.copysign(int(abs(value) * 10**digits + 0.5), value) / 10**digits,
    "contains": lambda text, part: _lower(part) in _lower(text),
    "starts_with": lambda text, part: _lower(text).startswith(_lower(part)),
    "ends_with": lambda text, part: _lower(text).endswith(_lower(part)),
    "like": lambda text, pattern: _like(_lower(text), _lower(pattern)),
    "like_exactly": _like,
    "lower": _lower,
    "upper": lambda text: re.sub("[a-z]", lambda letter: letter[0].upper(), text),
    "trim": lambda text: text.strip(" "),
    "length": len,
    "concat": lambda *texts: "".join(texts),
    "substring": lambda text, start, count: text[int(start) - 1 :][: max(0, int(count))],
    "position": lambda text, part: text.find(part) + 1,
    "replace": lambda text, old, new: text.replace(old, new) if old else text,
    "leading_number": lambda text: float((re.match(r" *-?\d+(\.\d+)?", text) or "0")[0]),
    "year": lambda moment: moment.year,
    "quarter": lambda moment: (moment.month + 2) // 3,
    "month": lambda moment: moment.month,
    "day": lambda moment: moment.day,
    "weekday": datetime.isoweekday,
    "hour": lambda moment: moment.hour,
    "minute": lambda moment: moment.minute,
    "start_of": _start_of,
    "format_date": datetime.strftime,
    "days_between": lambda first, second: (second - first) / timedelta(1),
    "add_days": lambda moment, days: moment + timedelta(days),
    "add_months": _add_months,
}


def _any(truths):
    truths = list(truths)
    return True if True in truths else None if None in truths else False


def _not(truth):
    return None if truth is None else not truth


def _equal(one, other):
    return None if one is None or other is None else one == other


def _date(moment):
    return Date(moment, moment.isoformat(" ").removesuffix(" 00:00:00"))


class Plain:
    def __init__(self, facts):
        self._facts, self._steps = facts, 0
        self._ends = defaultdict(list)
        for label, pairs in facts.pairs.items():
            for subject, end in sorted(pairs, key=repr):
                self._ends[*label, False, subject].append(end)
                self._ends[*label, True, end].append(subject)

    def run(self, relation):
        self._steps = 0
        return [tuple(row.values()) for row in self._rows(relation, {})]

    def text(self, cell):
        if isinstance(cell, Entity):
            return self._facts.names[cell]
        if isinstance(cell, bool | float):
            return str(cell).lower() if isinstance(cell, bool) else f"{cell + 0:.15g}"
        return getattr(cell, "text", cell)

    def _count(self, steps):
        self._steps += steps
        if self._steps > _MOST_STEPS:
            raise TooLongError

    def _rows(self, relation, outer):
        match relation:
            case nodes.Match():
                return self._match(relation, outer)
            case nodes.OneRow():
                return [{}]
            case nodes.Join():
                return self._join(relation, outer)
            case nodes.Combine(name, left, right):
                ours, theirs = (
                    [tuple(row.values()) for row in self._rows(each, outer)] for each in (left, right)
                )
                if name.startswith("union"):
                    rows = ours + theirs
                else:
                    rows = [row for row in ours if (row in theirs) == (name == "intersect")]
                rows = rows if name == "union_all" else dict.fromkeys(rows)
                return [dict(zip(_names(left), row, strict=True)) for row in rows]
        return self._operator(relation, self._rows(relation.input, outer), outer)

    def _operator(self, relation, rows, outer):
        scopes = [outer | row for row in rows]
        match relation:
            case nodes.Filter(_, condition):
                return [row for row in rows if self._cell(condition, outer | row) is True]
            case nodes.Project(_, columns):
                return [{name: self._cell(each, scope) for name, each in columns} for scope in scopes]
            case nodes.Aggregate(_, keys, totals):
                groups = self._groups([each for _, each in keys], scopes) if keys else {(): range(len(rows))}
                return [
                    dict(zip(dict(keys), key, strict=True))
                    | {name: self._total(each, [scopes[place] for place in places]) for name, each in totals}
                    for key, places in groups.items()
                ]
            case nodes.Window(_, columns):
                added = {name: self._window(each, scopes) for name, each in columns}
                return [
                    row | {name: cells[place] for name, cells in added.items()}
                    for place, row in enumerate(rows)
                ]
            case nodes.Sort(_, order):
                keys = self._sort_keys(order, scopes)
                return [rows[place] for place in sorted(range(len(rows)), key=keys.__getitem__)]
            case nodes.Limit(_, count, offset):
                return rows[offset:][:count]
        return [dict(row) for row in dict.fromkeys(tuple(row.items()) for row in rows)]

    def _match(self, match, outer):
        starts = [outer[match.start]] if match.related else self._facts.entities
        rows = [
            {match.start: each}
            for each in starts
            if not match.type or match.type in self._facts.entities.get(each, ())
        ]
        for step in match.steps:
            rows = [
                row | {step.target: end}
                for row in rows
                for end in self._ends.get(
                    (step.kind, step.label, step.backwards, row[step.source]), [None] * step.optional
                )
            ]
            self._count(len(rows))
        return [{name: row[name] for name in _names(match)} for row in rows]

    def _join(self, join, outer):
        left, right = self._rows(join.left, outer), self._rows(join.right, outer)
        rows, paired = [], set()
        for one in left:
            places = [
                place
                for place, other in enumerate(right)
                if self._cell(join.on or nodes.TRUE, outer | one | other) is True
            ]
            paired.update(places)
            rows += [one | right[place] for place in places]
            if not places and join.kind != "inner":
                rows.append(one | dict.fromkeys(_names(join.right)))
        if join.kind == "full":
            rows += [
                dict.fromkeys(_names(join.left)) | row
                for place, row in enumerate(right)
                if place not in paired
            ]
        return rows

    def _groups(self, keys, scopes):
        groups = defaultdict(list)
        for place, scope in enumerate(scopes):
            groups[tuple(self._cell(each, scope) for each in keys)].append(place)
        return groups

    def _sort_keys(self, order, scopes):
        def rank(cell):
            return (
                (1, cell.text)
                if isinstance(cell, Stray)
                else (0, self.text(cell) if isinstance(cell, Entity) else cell)
            )

        def compare(ours, theirs):
            for one, other, each in zip(ours, theirs, order, strict=True):
                if (one is None) != (other is None):
                    return -1 if (one is None) == each.empty_first else 1
                if one is not None and rank(one) != rank(other):
                    return -1 if (rank(one) < rank(other)) != each.descending else 1
            return 0

        return [cmp_to_key(compare)([self._cell(each.by, scope) for each in order]) for scope in scopes]

    def _total(self, total, scopes):
        scopes = [scope for scope in scopes if self._cell(total.where or nodes.TRUE, scope) is True]
        keys = self._sort_keys(total.order or [nodes.Order(total.of)] * (total.function == "joined"), scopes)
        cells = [
            self._cell(total.of or nodes.TRUE, scopes[place])
            for place in sorted(range(len(scopes)), key=keys.__getitem__)
        ]
        return self._reduce(
            total.function, list(dict.fromkeys(cells)) if total.distinct else cells, total.separator
        )

    def _reduce(self, function, cells, separator=""):
        if function in ("first", "only"):
            return cells[0] if cells else None
        cells = [cell for cell in cells if cell is not None]
        if function == "count":
            return float(len(cells))
        if function == "joined":
            return separator.join(map(self.text, cells)) if cells else None
        cells = [cell for cell in cells if not isinstance(cell, Stray)]
        totals = {
            "sum": math.fsum,
            "mean": statistics.fmean,
            "median": statistics.median,
            "least": min,
            "greatest": max,
        }
        return totals[function](cells) if cells else None

    def _window(self, window, scopes):
        found, keys = {}, self._sort_keys(window.order, scopes)
        for places in self._groups(window.within, scopes).values():
            self._count(len(places) ** 2 // 8)
            places = sorted(places, key=keys.__getitem__)
            cells = [self._cell(window.of or nodes.TRUE, scopes[place]) for place in places]
            ranks = [sum(keys[other] < keys[place] for other in places) for place in places]
            for position, (place, rank) in enumerate(zip(places, ranks, strict=True)):
                numbers = {"row_number": position, "rank": rank, "dense_rank": sorted(set(ranks)).index(rank)}
                if window.function in numbers:
                    found[place] = numbers[window.function] + 1.0
                elif window.function == "previous":
                    found[place] = dict(enumerate(cells)).get(
                        position - (1 if window.back is None else window.back)
                    )
                elif window.back is None:
                    found[place] = self._reduce(window.function, cells[: rank + ranks.count(rank)])
                else:
                    found[place] = self._reduce(
                        window.function, cells[max(0, position - window.back) : position + 1]
                    )
        return found

    def _cell(self, expression, scope, is_compared=False):
        self._count(1)
        match expression:
            case nodes.Name(name):
                return scope[name]
            case nodes.Constant(str(text), "entity" | "date" as kind):
                if kind == "date":
                    return _date(datetime.fromisoformat(text))
                return Entity(text) if is_compared or Entity(text) in self._facts.entities else None
            case nodes.Constant(value):
                return value
            case nodes.Attribute(label, of):
                return self._ends.get(("value", label, False, scope[of]), [None])[0]
            case nodes.Call("below", (entity, *others)):
                return self._call(
                    "below", [self._cell(entity, scope), *(self._cell(each, scope, True) for each in others)]
                )
            case nodes.Call(function, arguments):
                return self._call(
                    function, [self._cell(each, scope, function in ("=", "<>", "in")) for each in arguments]
                )
        rows = self._rows(expression.query, scope)
        if isinstance(expression, nodes.Exists):
            return bool(rows)
        cells = [cell for row in rows for cell in row.values()]
        if isinstance(expression, nodes.Scalar):
            return cells[0] if cells else None
        return self._call("in", [self._cell(expression.value, scope), *cells])

    def _call(self, function, cells):
        first, *others = cells or [None]
        match function:
            case "now":
                return _date(datetime.now(UTC).replace(tzinfo=None))
            case "=" | "in":
                return _any(_equal(first, each) for each in others)
            case "<>":
                return _not(_equal(*cells))
            case "is_empty":
                return first is None
            case "or":
                return _any(cells)
            case "and":
                return _not(_any(map(_not, cells)))
            case "if":
                return others[first is not True]
            case "coalesce":
                return next((cell for cell in cells if cell is not None), None)
            case "text":
                return self.text(first)
        if any(cell is None or isinstance(cell, Stray) for cell in cells):
            return None
        return self._strict_call(function, cells)

    def _strict_call(self, function, cells):
        first = cells[0]
        match function:
            case "id":
                return first.id
            case "description":
                return self._facts.descriptions.get(first)
            case "below":
                return first in self._below(*cells[1:])
            case "number":
                return (
                    float(first)
                    if not isinstance(first, str) or re.fullmatch(r" *-?\d+(\.\d+)? *", first)
                    else None
                )
            case "date":
                is_date = isinstance(first, Date) or re.fullmatch(
                    r" *\d{4}-\d\d-\d\d([T ][\d:]{5}(:\d\d)?)? *", first
                )
                return _date(datetime.fromisoformat(self.text(first).strip())) if is_date else None
        try:
            found = _FUNCTIONS[function](*(getattr(cell, "moment", cell) for cell in cells))
        except (ArithmeticError, ValueError):
            return None
        return float(found) if type(found) is int else _date(found) if isinstance(found, datetime) else found

    def _below(self, top, label, leads_down):
        found = [top]
        for entity in found:
            found += [
                each
                for each in self._ends.get(("edge", label, not leads_down, entity), ())
                if each not in found
            ]
        return found


def _names(relation):
    match relation:
        case nodes.Match(start, _, steps, related):
            return [start] * (not related) + [step.target for step in steps]
        case nodes.Project(_, columns):
            return list(dict(columns))
        case nodes.Aggregate(_, keys, totals):
            return [*dict(keys), *dict(totals)]
        case nodes.Join(left, right):
            return _names(left) + _names(right)
        case nodes.Combine(_, left):
            return _names(left)
        case nodes.OneRow():
            return []
    return _names(relation.input) + list(dict(getattr(relation, "columns", ())))

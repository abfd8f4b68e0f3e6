"""Draws queries over the whole algebra from any graph's tables. Each has only one right result.

So whatever picks rows by their order has an order without ties, and numbers are rounded before they are used.
"""

import random
import re
from collections import Counter
from datetime import date
from decimal import Decimal
from functools import cache
from itertools import count
from typing import get_args

from gqbe.requests import SchemaRequest
from gqbe_common.graph import Kind
from query_server.algebra import nodes
from query_server.algebra.functions import FUNCTIONS, UNITS
from query_server.algebra.nodes import Constant, Match, Name, Order, Step, Total, Windowed, call, number
from query_server.algebra.types import columns_of, type_of
from query_server.execute.evaluate import evaluate
from query_server.schema.summary import schema

_KINDS = ("text", "text", "number", "number", "date", "boolean", "entity")
_CONSTANTS = {
    "number": [0.0, 1.0, 2.0, 7.0, -3.0, 2.5, 18.0],
    "text": [
        "",
        " ",
        "a",
        "O",
        "é",
        "É",
        "'",
        "%",
        "_",
        "\\",
        "oslo",
        "12",
        " 7.5",
        "2021-03-04",
        "a\nb",
        "[*?]",
    ],
    "date": ["2021-03-04", "2021-03-04 10:30:00", "2020-02-29", "2021-01-31", "2000-01-01"],
    "boolean": [True, False],
}
_PATTERNS = ["%", "_%o", "O%", "%a\\_b%", "%\\%%", "%\\\\%", "é%", "%[*?]%", "____"]
_FORMATS = ["%Y", "%Y-%m", "%d.%m.%Y at %H:%M:%S", 'day "%j", %w']
_INEXACT = ("+", "-", "*", "/", "%", "power", "sqrt", "ln", "days_between")


class RandomRelations:
    def __init__(self, catalog, seed=0, without=(), words=("wild", "calm", "cafe")):
        """`without` has the names of nodes, functions, totals and kinds of step that are not to be drawn.

        With "missing" among them, it names no entity that the graph lacks.
        """
        self._catalog, self._rng, self._without = catalog, random.Random(seed), set(without)
        self._words = words if catalog.info.steps_of(Kind.WORD) else ()
        self._numbers, self._cells = count(1), cache(self._read_cells)
        self._tables = {name: table for name, table in catalog.tables.items() if name}
        self._ways = {name: [] for name in self._tables}
        for label, source, target, _ in schema(catalog.reader, SchemaRequest()).labels:
            if {source, target} <= self._ways.keys():
                self._ways[source].append((label, False, target))
                self._ways[target].append((label, True, source))

    def draw(self):
        while True:
            self._numbers = count(1)
            relation = self._relation({}, 2)
            if self._rng.random() < 0.7:
                relation = self._project(relation, {}, 2)
            if self._columns(relation, {}) and not self._without & parts_of(relation):
                return relation

    def _name(self):
        return f"{self._rng.choice(['c', 'C', 'a b', 'order'])}{next(self._numbers)}"

    def _chance(self, chance):
        return self._rng.random() < chance

    def _pick(self, options):
        return self._rng.choice([each for each in options if each not in self._without] or list(options))

    def _columns(self, relation, outer):
        return columns_of(self._catalog, relation, outer)

    def _relation(self, outer, depth):
        shape = self._pick(["Match"] * 12 + ["Join", "Join", "Combine", "OneRow"] * (depth > 0))
        relation = getattr(self, f"_{shape.lower()}")(outer, depth - (shape in ("Join", "Combine")))
        operators = [
            "Filter",
            "Filter",
            "Filter",
            "Project",
            "Aggregate",
            "Aggregate",
            "Window",
            "Sort",
            "Distinct",
        ]
        for _ in range(self._rng.randint(0, depth + 1)):
            relation = getattr(self, f"_{self._pick(operators).lower()}")(relation, outer, depth)
        return relation

    def _onerow(self, outer, depth):
        return self._project(nodes.OneRow(), outer, depth)

    def _match(self, outer, depth):
        rng, known = (
            self._rng,
            [name for name, each in outer.items() if each.kind == "entity" and each.origin in self._tables],
        )
        related = bool(known) and self._chance(0.75)
        start = rng.choice(known) if related else self._name()
        tables = {start: outer[start].origin if related else rng.choice(list(self._tables))}
        steps = []
        for _ in range(rng.choice([0, 1, 1, 2]) or related):
            source, target, optional = rng.choice(list(tables)), self._name(), self._chance(0.3)
            columns = [
                each for each in self._tables[tables[source]].columns if each.label >= 0 and not each.copies
            ]
            if self._ways[tables[source]] and (self._chance(0.7) or not columns):
                label, backwards, tables[target] = rng.choice(self._ways[tables[source]])
                steps.append(Step(source, label.id, target, backwards, optional, label.kind))
            elif self._chance(0.1):
                steps.append(Step(source, "type", target, False, optional, "type"))
            else:
                steps.append(
                    Step(source, (label := rng.choice(columns).id), target, False, optional, "value")
                )
                if self._chance(0.15):
                    steps.append(Step(target, label, self._name(), True, self._chance(0.3), "value"))
        return Match(start, "" if related or self._chance(0.1) else tables[start], tuple(steps), related)

    def _join(self, outer, depth):
        left, right = self._relation(outer, depth), self._relation(outer, depth)
        ours, theirs = self._columns(left, outer), self._columns(right, outer)
        kind, tests = self._rng.choice(["number", "text", "entity"]), []
        if self._chance(0.85):
            tests.append(call("=", self._cell(kind, ours, 0), self._cell(kind, theirs, 0)))
        if self._chance(0.4):
            tests.append(self._cell("boolean", outer | ours | theirs, 1))
        return nodes.Join(
            left, right, nodes.all_of(tests) if tests else None, self._pick(["inner", "left", "full"])
        )

    def _combine(self, outer, depth):
        kinds = self._rng.choices(_KINDS, k=self._rng.randint(1, 2))
        left = self._relation(outer, depth)
        right = self._filter(left, outer, depth) if self._chance(0.5) else self._relation(outer, depth)
        sides = [self._project(each, outer, 0, kinds) for each in (left, right)]
        return nodes.Combine(self._pick(["union", "union_all", "intersect", "except"]), *sides)

    def _filter(self, relation, outer, depth):
        return nodes.Filter(
            relation, self._cell("boolean", outer | self._columns(relation, outer), depth + 1)
        )

    def _project(self, relation, outer, depth, kinds=()):
        scope = outer | self._columns(relation, outer)
        kinds = kinds or self._rng.choices(_KINDS, k=self._rng.randint(1, 3))
        return nodes.Project(
            relation, tuple((self._name(), self._cell(kind, scope, depth)) for kind in kinds)
        )

    def _distinct(self, relation, outer, depth):
        return nodes.Distinct(self._project(relation, outer, 0) if self._chance(0.7) else relation)

    def _sort(self, relation, outer, depth):
        columns = self._columns(relation, outer)
        relation = nodes.Sort(relation, self._order(outer | columns, depth, map(Name, columns)))
        return (
            nodes.Limit(relation, self._rng.choice([0, 1, 3, 9]), self._rng.choice([0, 0, 2]))
            if self._chance(0.6)
            else relation
        )

    def _order(self, scope, depth, last=()):
        """Rows that tie in it agree in the `last` cells."""
        cells = [self._cell(self._rng.choice(_KINDS), scope, min(depth, 1))]
        cells += [
            call("id", each) if type_of(self._catalog, each, scope).kind == "entity" else each
            for each in last
        ]
        return tuple(Order(each, self._chance(0.4), self._chance(0.3)) for each in cells)

    def _aggregate(self, relation, outer, depth, kind=None):
        rng, scope = self._rng, outer | self._columns(relation, outer)
        keys = [
            self._cell(rng.choice(_KINDS), scope, rng.choice([0, 0, depth]))
            for _ in range(0 if kind else rng.choice([0, 1, 1, 2]))
        ]
        totals = [
            self._total(kind or rng.choice(["number", *_KINDS]), scope, depth)
            for _ in range(1 if kind else rng.randint(not keys, 2))
        ]
        if keys and self._chance(0.1):
            totals.append(Total("only", keys[0]))
        named = [tuple((self._name(), each) for each in part) for part in (keys, totals)]
        return self._rounded_totals(nodes.Aggregate(relation, *named), named[1], outer)

    def _total(self, kind, scope, depth):
        rng = self._rng
        own = {"number": ["count", "count", "sum", "mean", "median"], "text": ["joined", "joined"]}.get(
            kind, []
        )
        function = self._pick([*own, "first", *["least", "greatest"] * (kind != "entity")])
        where = self._cell("boolean", scope, 1) if self._chance(0.25) else None
        if function == "count" and self._chance(0.4):
            return Total(function, where=where)
        kind = {"count": rng.choice(_KINDS), "joined": rng.choice(["text", "number", "entity"])}.get(
            function, kind
        )
        of = self._cell(kind, scope, rng.choice([0, 0, min(depth, 1)]))
        is_ordered = function == "first" or (function == "joined" and self._chance(0.5))
        order = self._order(scope, 0, [of]) if is_ordered else ()
        return Total(
            function, of, function != "first" and self._chance(0.3), where, order, rng.choice([", ", "'"])
        )

    def _window(self, relation, outer, depth):
        rng, columns = self._rng, self._columns(relation, outer)
        scope, function = outer | columns, self._pick(get_args(nodes.WindowName))
        kinds = {"sum": ["number"], "mean": ["number"], "least": _KINDS[:-1], "greatest": _KINDS[:-1]}.get(
            function, _KINDS
        )
        is_numbering = function.endswith(("rank", "number")) or (function == "count" and self._chance(0.5))
        of = None if is_numbering else self._cell(rng.choice(kinds), scope, min(depth, 1))
        back = rng.choice([None, None, 0, 2, -1 if function == "previous" else 1]) if of else None
        needs_all = back is not None or function in ("row_number", "previous", "first")
        order = (
            self._order(scope, 0, map(Name, columns if needs_all else ()))
            if needs_all or self._chance(0.6)
            else ()
        )
        within = tuple(self._cell(rng.choice(_KINDS), scope, 0) for _ in range(rng.choice([0, 1])))
        added = ((self._name(), Windowed(function, of, within, order, back)),)
        return self._rounded_totals(nodes.Window(relation, added), added, outer)

    def _rounded_totals(self, relation, totals, outer):
        inexact = {name for name, each in totals if each.function in ("sum", "mean", "median")}
        columns = [
            (name, _rounded(Name(name)) if name in inexact else Name(name))
            for name in self._columns(relation, outer)
        ]
        return nodes.Project(relation, tuple(columns)) if inexact else relation

    def _cell(self, kind, scope, depth):
        if depth <= 0 or self._chance(0.1 if kind == "boolean" else 0.35):
            return self._leaf(kind, scope)
        if self._chance(0.3 if kind == "boolean" else 0.15):
            return self._subquery(kind, scope, depth - 1)
        if kind == "boolean" and self._chance(0.4):
            return self._comparison(scope)
        function = self._pick([name for name, each in FUNCTIONS.items() if each.result in (kind, "alike")])
        found = self._call(function, kind, scope, depth - 1)
        return _rounded(found) if function in _INEXACT else found

    def _leaves(self, scope):
        leaves = [(Name(name), each.kind) for name, each in scope.items()]
        for name, each in scope.items():
            if each.kind == "entity" and each.origin in self._tables:
                columns = [column for column in self._tables[each.origin].columns if column.is_single]
                leaves += [(nodes.Attribute(column.id, name), column.type) for column in columns]
        return leaves

    def _leaf(self, kind, scope):
        leaves = [leaf for leaf, own in self._leaves(scope) if own == kind]
        if leaves and self._chance(0.92):
            return self._rng.choice(leaves)
        if kind == "boolean" and self._chance(0.8):
            return self._comparison(scope)
        return nodes.EMPTY if self._chance(0.08) else self._constant(kind)

    def _constant(self, kind, origin=""):
        if kind == "entity" and "missing" not in self._without and self._chance(0.1):
            return Constant(self._rng.choice(["user/99", "no one"]), kind)
        if kind == "entity" and origin not in self._tables:
            origin = self._rng.choice(list(self._tables))
        is_known = kind == "entity" or (origin and origin != "type" and self._chance(0.85))
        return Constant(self._rng.choice(self._cells(kind, origin) if is_known else _CONSTANTS[kind]), kind)

    def _comparison(self, scope):
        leaves = [pair for pair in self._leaves(scope) if pair[1]] or [(number(1), "number")]
        leaf, kind = self._rng.choice(leaves)
        function = self._pick(["=", "<>", "<>", "in", *["<", "<=", ">", ">="] * (kind != "entity")])
        origin = type_of(self._catalog, leaf, scope).origin
        return call(
            function, leaf, *(self._constant(kind, origin) for _ in range(3 if function == "in" else 1))
        )

    def _subquery(self, kind, scope, depth):
        form = self._pick(["Exists", "Exists", "Among", "Scalar"]) if kind == "boolean" else "Scalar"
        described = [name for name, each in scope.items() if each.kind == "entity"]
        if form == "Exists" and described and self._words and self._chance(0.1):
            start, word = self._rng.choice(described), self._name()
            match = Match(start, "", (Step(start, "description", word, kind="word"),), related=True)
            return nodes.Exists(
                nodes.Filter(match, call("=", Name(word), Constant(self._rng.choice(self._words))))
            )
        relation = self._relation(scope, min(depth, 1))
        if self._chance(0.4):  # The commonest kind, for which writers have their shortcuts.
            relation = self._filter(self._match(scope, 0), scope, -1)
        if form == "Exists":
            return call("not", nodes.Exists(relation)) if self._chance(0.5) else nodes.Exists(relation)
        if form == "Among":
            kind = self._rng.choice(_KINDS)
            return nodes.Among(self._project(relation, scope, 0, [kind]), self._leaf(kind, scope))
        if self._chance(0.6):
            return nodes.Scalar(self._aggregate(relation, scope, 0, kind))
        relation = self._project(relation, scope, 0, [kind])
        columns = self._columns(relation, scope)
        return nodes.Scalar(nodes.Sort(relation, self._order(scope | columns, 0, map(Name, columns))))

    def _call(self, function, kind, scope, depth):
        rng, (wanted, result, repeats, _) = self._rng, FUNCTIONS[function]
        if function == "now":
            return call("if", call(">", call("now"), self._constant(kind)), self._constant(kind), nodes.EMPTY)
        if function == "below":
            loops = [
                (name, way)
                for name, each in scope.items()
                for way in self._ways.get(each.origin, ())
                if each.kind == "entity" and way[2] == each.origin
            ]
            if not loops:
                return self._comparison(scope)
            name, (label, is_down, table) = rng.choice(loops)
            return call(
                function,
                Name(name),
                self._constant("entity", table),
                Constant(label.id),
                Constant(is_down, "boolean"),
            )
        alike = (
            kind
            if result == "alike"
            else rng.choice(_KINDS[: -1 if function in ("<", "<=", ">", ">=") else None])
        )
        anything = {"number": ["text", "boolean", "number"], "date": ["text", "date"]}.get(function, _KINDS)
        kinds = [
            {"alike": alike, "any": rng.choice(anything)}.get(each, each)
            for each in wanted + wanted[-1:] * (repeats and self._chance(0.3))
        ]
        arguments = [self._cell(each, scope, depth) for each in kinds]
        if function in ("+", "-", "*", "/") and self._chance(0.3):
            arguments[rng.randrange(2)] = self._call(rng.choice("+*"), kind, scope, 0)
        if function == "text" and kinds == ["date"] and type(arguments[0]) is not nodes.Attribute:
            arguments = [call("date", *arguments)]  # Which of two spellings a group or a union keeps is open.
        return call(function, arguments[0], *self._later_arguments(function, arguments[1:]))

    def _later_arguments(self, function, drawn):
        """Those that a function allows, and that keep its result small."""
        rng = self._rng
        small = call("%", call("truncate", drawn[-1]), number(5)) if drawn else None
        match function:
            case "round":
                return [number(rng.choice([-1, 0, 1]))]
            case "%":
                return [call("truncate", *drawn)]
            case "power":
                return [rng.choice([number(2), number(-1), number(0.5), call("%", small, number(2))])]
            case "substring":
                return [number(rng.choice([1, 2, 5])), rng.choice([small, number(3)])]
            case "add_days" | "add_months":
                return [rng.choice([small, number(-1.5), number(13)])]
            case "like" | "like_exactly":
                return [
                    Constant(rng.choice(_PATTERNS))
                    if self._chance(0.7)
                    else call("concat", *drawn, Constant("%%"))
                ]
            case "start_of" | "format_date":
                return [Constant(rng.choice(UNITS if function == "start_of" else _FORMATS))]
        return drawn

    def _read_cells(self, kind, origin):
        """The ids of a type's entities, or an attribute's values."""
        if kind == "entity":
            relation, cell = Match("e", origin), call("id", Name("e"))
        elif (column := self._catalog.column(origin)).is_single:
            relation, cell = Match("e"), nodes.Attribute(column.id, "e")
        else:
            relation, cell = Match("e", "", (Step("e", origin, "v", kind="value"),)), Name("v")
        cell = {"date": call("text", call("date", cell)), "number": call("number", cell)}.get(kind, cell)
        cells = {
            value for (value,) in evaluate(self._catalog, nodes.Project(relation, (("v", cell),))).rows()
        } - {None}
        return sorted(map(float, cells) if kind == "number" else cells)


def _rounded(cell):
    """The odd term keeps a float's noise from deciding which way it goes."""
    return call("round", call("+", cell, number(0.000137)), number(2))


def parts_of(relation):
    """The names of its nodes, functions, totals, joins and kinds of step."""
    parts = set()
    for node in nodes.walk(relation):
        parts.add(type(node).__name__)
        parts.update(
            getattr(node, field) for field in ("function", "operator", "kind") if hasattr(node, field)
        )
        parts.update(
            field for field in ("optional", "related", "distinct", "backwards") if getattr(node, field, False)
        )
    return parts


def spelling(value):
    """One spelling for a number, a moment or a boolean, whichever engine gave it."""
    text = "" if value is None else str(value)
    if isinstance(value, float | Decimal) or re.fullmatch(r"-?\d+(\.\d*)?([eE][-+]?\d+)?", text):
        return f"{float(text) + 0:.10g}"
    if isinstance(value, date) or re.match(r"\d{4}-\d\d-\d\d[T ]\d", text):
        return re.sub("( 00)?(:00)+$", "", text.replace("T", " ").removesuffix("+00"))
    return text.lower() if text.lower() in ("true", "false") else text if value is not None else None


def comparable(rows, is_ordered):
    spelt = [tuple(map(spelling, row)) for row in rows]
    return spelt if is_ordered else Counter(spelt)

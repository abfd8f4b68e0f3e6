"""Writes totals and windows. What an engine has no total for is done with a window first."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from query_server.algebra import nodes
from query_server.algebra.nodes import Expression, Name, Order, Total, Windowed, call, number
from query_server.export.sql import syntax
from query_server.export.sql.cells import TEXT, VALUE, Cell, Part, SortKey, computed
from query_server.export.sql.expressions import Expressions, Scope
from query_server.export.sql.select import Select, Stage, order_by, total
from query_server.export.sql.syntax import NULL, TRUE, Sql, case, made_of

Cells = dict[Expression, Cell]

_NAMES = {"sum": "SUM", "mean": "AVG", "least": "MIN", "greatest": "MAX"}
_OF_BOOLEANS = {"least": "BOOL_AND", "greatest": "BOOL_OR"}
_MEDIANS = {
    "duckdb": "MEDIAN(CAST({0} AS DOUBLE))",
    "postgres": "PERCENTILE_CONT(0.5) WITHIN GROUP (ORDER BY {0})",
}
_ANY = "(ARRAY_AGG({0}) FILTER (WHERE {0:tight} IS NOT NULL))[1]"
_PLACE = "place\0"
_WHOLE_GROUP = "ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING"


class Totals(Expressions):
    def aggregate(
        self,
        select: Select,
        keys: Sequence[tuple[str, Expression]],
        totals: Sequence[tuple[str, Total]],
        outer: Scope,
    ) -> Select:
        within = tuple(each for _, each in keys)
        prepared = []
        for name, each in totals:
            select, each = self._prepared(select, each, within, outer)
            prepared.append((name, each))
        select = select.up_to(Stage.ROWS)
        taken = [part for _, each in prepared for part in (_test_of(each), *_operands(each))]
        cells = self._cells([*within, *taken], select, outer)
        # A total of outer columns alone would belong to the outer query.
        are_outer = any(
            (aliases := cells[each].identity[0].aliases) and not aliases & select.aliases() for each in taken
        )
        if are_outer or not self._are_keys(select, [cells[each] for each in within]):
            select, cells = _beneath(select, cells)
        select.grouped({name: cells[each] for name, each in keys})
        for name, each in prepared:
            found = self._total(each, cells)
            select.columns[name] = found if select.group or each.function == "count" else found.map(_nullable)
        return select

    def window(self, select: Select, columns: Sequence[tuple[str, Windowed]], outer: Scope) -> Select:
        is_apart = self.dialect == "mysql" or select.group == []
        select = self.ready_for(
            select, [each for _, each in columns], Stage.ROWS if is_apart else Stage.GROUPS
        )
        cells = self._cells(
            [part for _, each in columns for part in (*each.within, *_operands(each))], select, outer
        )
        own = select.aliases() | {
            syntax.TOTAL
        }  # MySQL takes no outer column here, and DuckDB no other window.
        if any("SELECT" in (sql := cell.identity[0]).text or sql.aliases - own for cell in cells.values()):
            select, cells = _beneath(select, cells)
        select.columns |= {name: self._windowed(each, cells) for name, each in columns}
        select.stage = Stage.WINDOWS
        return select

    def distinct(self, select: Select) -> Select:
        """Where the order is not that of the cells, each row takes the place of the first that equals it."""
        if select.grain is not None and select.grain <= _identity(select):
            return select
        select = select.up_to(Stage.ROWS)
        order, keys = select.order(), [(name, Name(name)) for name in select.columns]
        if not order:
            return self.aggregate(select, keys, (), {})
        if {key.by for key in order} <= _identity(select) and self._are_keys(select, select.columns.values()):
            select.grouped(select.columns).order = lambda: order
            return select
        place = _with_clause(Sql("ROW_NUMBER()"), self._over([], order, ""))
        select.columns[_PLACE], select.stage = computed(self.dialect, "number", place), Stage.WINDOWS
        select = self.aggregate(select, keys, [(_PLACE, Total("least", Name(_PLACE)))], {})
        first = select.columns.pop(_PLACE).sort_keys(False, False)
        select.order = lambda: first
        return select

    def ready_for(self, select: Select, parts: Iterable[nodes.Node], stage: Stage) -> Select:
        """A subquery cannot use the totals or windows of the SELECT that it stands in."""
        has_subquery = any(hasattr(node, "query") for part in parts for node in nodes.walk(part))
        return select.up_to(Stage.ROWS if has_subquery else stage)

    def _cells(self, expressions: Sequence[Expression], select: Select, outer: Scope) -> Cells:
        def typed(sql: Sql) -> Sql:
            """PostgreSQL's totals and windows take no literal of an unknown type."""
            is_untyped = self.dialect == "postgres" and sql.text[0] == "'" and sql.binding == syntax.ATOM
            return self.dialect.fill("CAST({0} AS TEXT)", sql) if is_untyped else sql

        cells = {
            each: self.cell(each, {**outer, **select.columns}, select) for each in dict.fromkeys(expressions)
        }
        return {each: cell.map(typed) for each, cell in cells.items()}

    def _are_keys(self, select: Select, cells: Iterable[Cell]) -> bool:
        """Whether the engine takes them in GROUP BY, and knows them again in the clauses after it."""
        own = select.aliases()
        return not any(
            self.dialect == "mysql" or cell.kind == "boolean" or "SELECT" in part.text or part.aliases - own
            for cell in cells
            for part in cell.identity
            if part.aliases & own and not part.name
        )

    def _prepared(
        self, select: Select, each: Total, within: tuple[Expression, ...], outer: Scope
    ) -> tuple[Select, Total]:
        """The same total, made of those that the dialect has, and of new columns of the SELECT."""
        function, of, dialect = each.function, each.of or nodes.EMPTY, self.dialect

        def added(window: Windowed) -> Expression:
            nonlocal select
            name = f"{window.function}\0{len(select.columns)}"
            select = self.window(select, [(name, window)], outer)
            return Name(name)

        def counts(where: Expression | None) -> Expression:
            return call("if", where, number(1), number(0)) if where else number(1)

        if function == "joined":
            each = replace(each, order=each.order or (Order(of),))
        if each.distinct and function in ("joined", "median"):
            place = added(Windowed("row_number", None, (*within, counts(each.where), of), each.order))
            where = nodes.all_of([each.where or nodes.TRUE, call("=", place, number(1))])
            each = replace(each, distinct=False, where=where)
        if function == "first":
            place = added(Windowed("row_number", None, (*within, counts(each.where)), each.order))
            return select, Total(
                "only", of, where=nodes.all_of([each.where or nodes.TRUE, call("=", place, number(1))])
            )
        if function == "median" and dialect not in _MEDIANS:
            value = call("if", each.where or nodes.TRUE, call("number", of), nodes.EMPTY)
            twice = call("*", number(2), added(Windowed("row_number", None, within, (Order(value),))))
            past = call("-", twice, added(Windowed("count", value, within)))
            return select, Total("mean", value, where=call("in", past, number(0), number(1), number(2)))
        if function == "joined" and dialect == "sqlite":
            return self._joined_in_window(select, each, within, outer)
        return select, replace(each, order=each.order * (function == "joined"))

    def _joined_in_window(
        self, select: Select, each: Total, within: tuple[Expression, ...], outer: Scope
    ) -> tuple[Select, Total]:
        """Before version 3.44, SQLite's totals take no order."""
        dialect, select = self.dialect, select.up_to(Stage.ROWS)
        scope, name = {**outer, **select.columns}, f"joined\0{len(select.columns)}"
        cell, separator = self.cell(each.of or nodes.EMPTY, scope), dialect.string(each.separator)
        text = case(self.test(each.where or nodes.TRUE, scope), cell.text)
        over = self._over(
            [self.cell(key, scope) for key in within], self.sort_keys(each.order, scope), _WHOLE_GROUP
        )
        whole = _with_clause(dialect.fill("GROUP_CONCAT({0}, {1})", text, separator), over)
        if cell.kind == "text" and cell.label < 0:  # As a window, it loses the empty texts at its start.
            whole = _with_clause(dialect.fill("GROUP_CONCAT({1} || {0:tight}, '')", text, separator), over)
            whole = dialect.fill("SUBSTR({0}, LENGTH({1}) + 1)", whole, separator)
        select.columns[name], select.stage = computed(dialect, "text", whole), Stage.WINDOWS
        return select, Total("only", Name(name))

    def _total(self, each: Total, cells: Cells) -> Cell:
        function, dialect = each.function, self.dialect
        cell, test = cells[each.of or number(1)], cells[_test_of(each)].value
        if function == "only":
            # PostgreSQL has no MIN of booleans, nor of many types of key.
            lacks_min = dialect == "postgres" and cell.kind in ("boolean", "entity")
            return cell.map(
                lambda sql: total(dialect.fill(_ANY if lacks_min else "MIN({0})", case(test, sql)))
            )
        if function == "joined":
            template = {"mysql": "GROUP_CONCAT({0}{2} SEPARATOR {1})", "": "STRING_AGG({0}, {1}{2})"}
            order = _clause(
                " ORDER BY ",
                order_by(dialect, keys := _sort_keys(each.order, cells)),
                [key.by for key in keys],
            )
            joined = dialect.fill(template, case(test, cell.text), dialect.string(each.separator), order)
            return self.functions.exact(computed(dialect, "text", total(joined)))
        return self._common(function, cell, test, "DISTINCT " * each.distinct, Sql(""))

    def _common(self, function: str, cell: Cell, test: Sql, distinct: str, over: Sql) -> Cell:
        """A total that may also be a window."""
        dialect, cell = self.dialect, cell if cell.label >= 0 else self.functions.exact(cell)

        def applied(template: str, value: Sql) -> Sql:
            return _with_clause(dialect.fill(template, case(test, value)), over)

        if function == "count":
            value = cell.single if distinct or cell.kind != "entity" else cell.identity[0]
            if not distinct and not value.nullable:
                value = Sql("*" if test == TRUE else "1")
            count = applied(f"COUNT({distinct}{{0}})", value)
            return computed(dialect, "number", syntax.number(0) if count == NULL else count.with_nulls(False))
        if function == "median":
            return computed(dialect, "number", applied(_MEDIANS[dialect], cell.value))
        name = _OF_BOOLEANS[function] if (cell.kind, dialect) == ("boolean", "postgres") else _NAMES[function]
        # MySQL rounds a mean of exact numbers to four more places.
        value = (
            dialect.fill("CAST({0} AS DOUBLE)", cell.value)
            if (name, dialect) == ("AVG", "mysql")
            else cell.ordered
        )
        found = applied(f"{name}({distinct}{{0}})", value)
        if cell.kind != "date" or (cell.shows_text and dialect != "sqlite"):
            return computed(dialect, cell.kind, found, cell.midnight)

        def read(part: Part) -> Sql:
            """A date keeps its spelling. Where those differ, each goes behind one that sorts."""
            if part != TEXT:
                return found if part == VALUE else NULL
            if not cell.shows_text:
                return applied(name + "({0})", cell.text)
            behind = dialect.fill("DATETIME({0}) || {1:tight}", cell.value, cell.text)
            return dialect.fill("SUBSTR({0}, 20)", applied(name + "({0})", behind))

        return cell.with_parts(read, keys=(VALUE,))

    def _windowed(self, window: Windowed, cells: Cells) -> Cell:
        function, back = window.function, window.back
        is_framed = back is not None and function in ("first", "count", *_NAMES)
        within = [cells[each] for each in window.within]
        over = self._over(within, _sort_keys(window.order, cells), f"ROWS {back} PRECEDING" * is_framed)
        if function in ("row_number", "rank", "dense_rank"):
            rank = _with_clause(Sql(f"{function.upper()}()"), over)  # MySQL cannot subtract from its own.
            return computed(
                self.dialect, "number", self.dialect.fill({"mysql": "CAST({0} AS SIGNED)", "": "{0}"}, rank)
            )
        cell = cells[window.of or number(1)]
        if function == "first":
            return cell.map(lambda sql: _with_clause(self.dialect.fill("FIRST_VALUE({0})", sql), over))
        if function != "previous":
            return self._common(function, cell, TRUE, "", over)
        back = 1 if back is None else back
        template = f"{'LEAD' if back < 0 else 'LAG'}({{0}}{f', {abs(back)}' * (abs(back) != 1)})"
        return cell.map(lambda sql: _nullable(_with_clause(self.dialect.fill(template, sql), over)))

    def _over(self, cells: list[Cell], keys: list[SortKey], frame: str) -> Sql:
        within = [part for cell in cells for part in cell.identity if part.aliases]
        keys = keys or [SortKey(Sql("NULL"))] * (self.dialect == "mysql")  # MariaDB's ranks need an order.
        parts = (
            _clause("PARTITION BY ", map(format, within), within),
            _clause("ORDER BY ", order_by(self.dialect, keys), [key.by for key in keys]),
        )
        return made_of(f" OVER ({' '.join(filter(None, (*map(format, parts), frame)))})", parts)


def _test_of(each: Total) -> Expression:
    return each.where or nodes.TRUE


def _operands(each: Total | Windowed) -> list[Expression]:
    return [each.of or number(1), *(order.by for order in each.order)]


def _sort_keys(order: Sequence[Order], cells: Cells) -> list[SortKey]:
    return [key for each in order for key in cells[each.by].sort_keys(each.descending, each.empty_first)]


def _beneath(select: Select, cells: Cells) -> tuple[Select, Cells]:
    """The cells become columns of a subquery."""
    names = {each: f"cell\0{place}" for place, each in enumerate(cells) if type(each) is not nodes.Constant}
    select.columns |= {name: cells[each] for each, name in names.items()}
    select = select.wrapped()
    return select, cells | {each: select.columns.pop(name) for each, name in names.items()}


def _clause(words: str, texts: Iterable[str], parts: Sequence[Sql]) -> Sql:
    return made_of(words * bool(parts) + ", ".join(texts), parts).with_nulls(False)


def _with_clause(function: Sql, clause: Sql) -> Sql:
    return NULL if function == NULL else total(made_of(function.text + clause.text, [function, clause]))


def _identity(select: Select) -> set[Sql]:
    return {part for cell in select.columns.values() for part in cell.identity}


def _nullable(sql: Sql) -> Sql:
    return sql.with_nulls(True)

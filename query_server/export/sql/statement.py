"""Writes a relation as one SQL statement: a method for each operator, over the tables that suit the graph."""

from collections.abc import Sequence
from dataclasses import replace

from query_server.algebra import nodes
from query_server.algebra.nodes import Expression, Name, Relation, Step, call, conjuncts
from query_server.algebra.scopes import free_names, names_of
from query_server.execute.labels import Labels
from query_server.export.sql.cells import STRAY, TEXT, Cell, computed
from query_server.export.sql.expressions import Scope
from query_server.export.sql.graph_tables import GraphTables
from query_server.export.sql.index_tables import CleanTables, TypeTables
from query_server.export.sql.select import Select, Stage
from query_server.export.sql.source_tables import SourceTables, table_of
from query_server.export.sql.syntax import LINE_BREAK, TOTAL, Dialect, Sql, coalesce
from query_server.export.sql.totals import Totals
from query_server.export.sql.words import word_pairs
from query_server.resolve.labels import describe_label
from query_server.schema.catalog import Catalog

_NEAR = "\0near"
"""While a step is joined, the name of the end that it starts from."""


def write_sql(catalog: Catalog, relation: Relation, over_index: bool = False) -> str:
    """The relation's types must have been checked. SQL `over_index` is for `run`, and not for the source."""
    labels = Labels(catalog)
    dialect = _source_dialect(catalog, relation)
    of_source, of_graph = (CleanTables, TypeTables) if over_index else (SourceTables, GraphTables)
    layout = of_source(labels, dialect) if dialect else of_graph(labels)
    writer = _Writer(labels, layout)
    constants = (
        each for each in nodes.walk(relation) if type(each) is nodes.Constant and each.type == "entity"
    )
    writer.entities([str(each.value) for each in constants if each.value is not None])
    select = writer.relation(relation, {})
    outputs = [(cell.shown, title) for title, cell in select.columns.items()]
    text = select.render(outputs, is_ordered=True).text
    if dialect == "mysql" and "GROUP_CONCAT(" in text:  # Else MySQL cuts a joined text at 1,024 bytes.
        text = text.replace("SELECT", "SELECT /*+ SET_VAR(group_concat_max_len = 1073741824) */", 1)
    if dialect == "mysql" and _correlates_twins(catalog, relation):
        text = "/*M! SET STATEMENT optimizer_switch = 'subquery_cache=off' FOR */\n" + text
    return layout.heading + text.replace(LINE_BREAK, "\n") + "\n"


def _correlates_twins(catalog: Catalog, relation: Relation) -> bool:
    """MariaDB would reuse a subquery's result for each text that the column's collation takes for equal."""
    parts = list(nodes.walk(relation))
    origins = (catalog.origins.columns.get(getattr(each, "label", "")) for each in parts)
    return any(each and each.has_twins for each in origins) and any(
        hasattr(each, "query") and free_names(each) for each in parts
    )


def _source_dialect(catalog: Catalog, relation: Relation) -> Dialect | None:
    """If all that the query reads is in databases of one kind."""
    origins, tables = catalog.origins, set[str]()
    for node in nodes.walk(relation):
        if isinstance(node, nodes.Match) and node.type:
            tables.add(node.type)
        elif isinstance(node, Step) and node.kind in ("edge", "link", "value"):
            id = describe_label(catalog.info, catalog.label(node.label, node.kind)).id
            id = origins.links[id].first if node.kind == "link" and id in origins.links else id
            origin = (origins.columns if node.kind == "value" else origins.references).get(id)
            tables.add(origin.table if origin else "")
        elif isinstance(node, nodes.Attribute) and not (column := catalog.column(node.label)).copies:
            tables.add(origins.columns[column.id].table if column.id in origins.columns else "")
    dialects = {
        origins.tables[each].dialect if each in origins.tables else "" for each in tables or origins.tables
    }
    return Dialect(*dialects) if len(dialects) == 1 and all(dialects) else None


class _Writer(Totals):
    def relation(self, relation: Relation, outer: Scope) -> Select:
        self.labels.allow(0)
        match relation:
            case nodes.Match():
                return self._match(relation, outer, ())
            case nodes.OneRow():
                return self.layout.new_select()
            case nodes.Filter(nodes.Match() as match, condition):
                return self._filter(self._match(match, outer, conjuncts(condition)), condition, outer)
            case nodes.Join(left, right, on, "full") if not self._has_full_join(relation):
                return self.relation(_as_union(left, right, on), outer)
            case nodes.Join(left, right, on, kind):
                sides = [self.relation(each, outer) for each in (left, right)]
                for place in {"inner": (), "left": (1,), "full": (0, 1)}[kind]:
                    sides[place] = self._apart(sides[place], (left, right)[place], kind)
                return self._join(*sides, on=on, kind=kind, outer=outer)
            case nodes.Combine(operator, left, right):
                sides = [self.relation(each, outer) for each in (left, right)]
                for side, name in [(each, name) for each in sides for name in each.columns]:
                    cell = self.functions.exact(side.columns[name])
                    side.columns[name] = cell if operator == "union_all" else _spelt_by_value(cell)
                return sides[0].combined(operator.upper().replace("_", " "), sides[1:])
            case nodes.Rank():
                raise AssertionError("`as_relation` gives a ranking in the other operators.")
        return self._operator(relation, self.relation(relation.input, outer), outer)

    def _operator(self, relation: Relation, select: Select, outer: Scope) -> Select:
        match relation:
            case nodes.Filter(_, condition):
                return self._filter(select, condition, outer)
            case nodes.Aggregate(_, keys, totals):
                return self.aggregate(select, keys, totals, outer)
            case nodes.Window(_, columns):
                return self.window(select, columns, outer)
            case nodes.Distinct():
                return self.distinct(select)
            case nodes.Project(_, shown):
                select = self.ready_for(select, [each for _, each in shown], Stage.LIMIT)
                scope = {**outer, **select.columns}
                select.columns = {name: self.cell(each, scope, select) for name, each in shown}
            case nodes.Sort(_, order):
                return self._sort(self.ready_for(select, order, Stage.WINDOWS), order, outer)
            case nodes.Limit(_, count, offset):
                select = select.up_to(Stage.WINDOWS)
                select.limit, select.stage = (count, offset), Stage.LIMIT
        return select

    def _sort(self, select: Select, order: Sequence[nodes.Order], outer: Scope) -> Select:
        keys, earlier = self.sort_keys(order, {**outer, **select.columns}, select), select.order
        own = select.aliases() | {TOTAL}
        keys = [key for key in keys if key.by.aliases & own]
        select.order = lambda: keys + earlier()
        # SQLite knows no outer column in ORDER BY.
        return select.wrapped() if any(key.by.aliases - own for key in keys) else select

    def _filter(self, select: Select, condition: Expression, outer: Scope) -> Select:
        select = self.ready_for(select, [condition], Stage.GROUPS)
        tests = [self.test(each, {**outer, **select.columns}, select) for each in conjuncts(condition)]
        for test in tests:
            is_of_rows = not select.stage or (select.group and TOTAL not in test.aliases)
            (select.where if is_of_rows else select.having).append(test)
        return select

    def _match(self, match: nodes.Match, outer: Scope, conditions: Sequence[Expression]) -> Select:
        catalog, start = self.labels.catalog, match.start
        steps = [
            replace(each, label=catalog.info.label_ids[catalog.label(each.label, each.kind)])
            for each in match.steps
        ]
        first = next((each for each in steps if each.source == start and not each.optional), None)
        if match.related:
            select = self.layout.new_select()
            select.columns[start] = outer[start]
        elif first and self.layout.starts_with_pairs(match.type, first):
            steps.remove(first)
            select = self._pairs(first, start, conditions)
        else:
            bounds = list(filter(None, [_types_meeting(catalog, each, start) for each in conditions]))
            select = self.layout.entities(start, match.type, bounds)
        for step in steps:
            if found := self.layout.follow(select, select.columns[step.source], step):
                select.columns[step.target] = found
            else:
                pairs, on = self._pairs(step, _NEAR, conditions), call("=", Name(_NEAR), Name(step.source))
                select = self._join(select, pairs, on=on, kind="left" if step.optional else "inner", outer={})
                del select.columns[_NEAR]
        select.columns = {name: select.columns[name] for name in names_of(match)}
        return select

    def _pairs(self, step: Step, source: str, conditions: Sequence[Expression]) -> Select:
        ends = (step.target, source) if step.backwards else (source, step.target)
        return (
            word_pairs(self, step, conditions, *ends)
            if step.kind == "word"
            else self.layout.pairs(step, *ends)
        )

    def _join(self, left: Select, right: Select, *, on: Expression | None, kind: str, outer: Scope) -> Select:
        left, right = left.up_to(Stage.ROWS), right.up_to(Stage.ROWS)
        left = _optional(left) if kind == "full" else left
        if kind != "inner" or any(each.side == "FULL" for each in right.sources):
            right = right.wrapped() if kind == "inner" else _optional(right)
        tests = [self.test(each, {**outer, **left.columns, **right.columns}) for each in conjuncts(on)]
        left.sources += right.sources
        if kind == "inner":
            left.where += right.where
            for test in tests:
                _place(left, test)
        else:
            (source,) = right.sources
            source.side, source.on = kind.upper(), [*tests, *right.where]
        if left.grain is None or right.grain is None or kind == "full":
            left.grain = None
        else:
            left.grain |= right.grain.difference(
                right.columns[_NEAR].identity if _NEAR in right.columns else ()
            )
        left.columns, left.order = left.columns | right.columns, list
        return left

    def _apart(self, select: Select, relation: Relation, kind: str) -> Select:
        """A side of an outer join, as a subquery unless its table and its tests can stand in the join."""
        if self.dialect == "sqlite" and free_names(relation):
            # Merged into the join, it would give an outer column even where it has no row.
            select.limit = select.limit or (-1, 0)
        # A graph's names and values are joined after their entity, too late for the condition.
        is_apart = isinstance(self.layout, GraphTables) or (kind == "full" and select.where) or select.limit
        return select.wrapped() if is_apart or not _is_stored(relation) else select

    def _has_full_join(self, join: nodes.Join) -> bool:
        """MySQL has none, and PostgreSQL only on equal columns."""
        sides = [set(names_of(join.left)), set(names_of(join.right))]
        for test in conjuncts(join.on) or [nodes.TRUE]:
            used = (
                list(map(free_names, test.arguments))
                if type(test) is nodes.Call and test.function == "="
                else []
            )
            if not (
                used
                and all(used)
                and any(used[0] <= one and used[1] <= other for one, other in (sides, sides[::-1]))
            ):
                return False
        return self.dialect != "mysql"


def _as_union(left: Relation, right: Relation, on: Expression | None) -> Relation:
    """A full join."""
    lone = nodes.Filter(right, call("not", nodes.Exists(nodes.filtered(left, conjuncts(on)))))
    empty: dict[str, Expression] = dict.fromkeys(names_of(left), nodes.EMPTY)
    columns = tuple((empty | {name: Name(name) for name in names_of(right)}).items())
    return nodes.Combine("union_all", nodes.Join(left, right, on, "left"), nodes.Project(lone, columns))


def _types_meeting(catalog: Catalog, condition: Expression, name: str) -> set[str]:
    """Those of the entities at a name that may meet it, with "" for any. Empty if it asks nothing of them."""
    match condition:
        case nodes.Exists(nodes.Filter(match) | match) if isinstance(match, nodes.Match) and match.related:
            needed = [
                each for each in match.steps if each.source == match.start == name and not each.optional
            ]
            return {
                catalog.info.step_types[2 * catalog.label(each.label, each.kind) + each.backwards]
                for each in needed[:1]
            }
        case nodes.Call(
            ">=" | "=",
            (
                nodes.Scalar(nodes.Aggregate(rows, (), ((_, nodes.Total("count")),))),
                nodes.Constant(float(least)),
            ),
        ):
            return _types_meeting(catalog, nodes.Exists(rows), name) if least >= 1 else set()
        case nodes.Call("=" | "in", (Name(own), *options)) if own == name:
            return {table_of(str(getattr(each, "value", "")), catalog.origins.tables) for each in options}
        case nodes.Call("not", (nodes.Call("is_empty", (subject,)),)) | nodes.Call(
            "=" | "in" | "<" | "<=" | ">" | ">=", (subject, *_)
        ):
            if isinstance(subject, nodes.Attribute) and subject.of == name:
                origin = catalog.origins.columns.get(catalog.column(subject.label).id)
                return {origin.table if origin else ""}
    return set()


def _is_stored(relation: Relation) -> bool:
    """Whether its cells are as its tables hold them, and so null where an outer join finds no row."""
    match relation:
        case nodes.Project(input, columns):
            return all(type(each) in (Name, nodes.Attribute) for _, each in columns) and _is_stored(input)
        case nodes.Filter(input):
            return _is_stored(input)
    return isinstance(relation, nodes.Match | nodes.Combine)


def _optional(select: Select) -> Select:
    """As one table, for a side of an outer join."""
    first = select.sources[0] if len(select.sources) == 1 else None
    aliases = {cell.identity[0].aliases for cell in select.columns.values()}
    if not first or first.on or first.side or aliases != {frozenset([first.alias])}:
        select = select.wrapped()
    select.columns = {
        name: cell.map(lambda sql: sql.with_nulls(True)) for name, cell in select.columns.items()
    }
    return select


def _place(select: Select, test: Sql) -> None:
    """With the last table that it reads, if that is joined in the plain way."""
    last = next((each for each in reversed(select.all_sources()) if each.alias in test.aliases), None)
    is_plain = last and last is not select.sources[0] and not last.side and last.instead is None
    (last.on if last and is_plain else select.where).append(test)


def _spelt_by_value(cell: Cell) -> Cell:
    """Two spellings of one value must not make two rows."""
    if cell.kind in ("text", "entity"):
        return cell
    plain = computed(cell.dialect, cell.kind, cell.value, cell.midnight)
    return cell.with_parts(
        lambda part: coalesce(cell.read(STRAY), plain.text) if part == TEXT else cell.read(part)
    )

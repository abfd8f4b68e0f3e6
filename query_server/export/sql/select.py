"""One SELECT, which operators add to for as long as the order of SQL's clauses allows."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import partial
from itertools import count

from query_server.export.sql import syntax
from query_server.export.sql.cells import TEXT, Cell, Part, SortKey, alike, merged
from query_server.export.sql.syntax import NULL, TOTAL, TRUE, Dialect, Sql, listed, made_of
from query_server.export.sql.tidying import ROW_POSITION, TidyTable

Outputs = Sequence[tuple[Sql, str]]
"""Each with its title, which may be empty."""

_LONGEST_NAME = 56
"""In bytes. PostgreSQL cuts a name at 63."""
_LONGEST_LINE = 100


class Stage(IntEnum):
    ROWS = 0
    GROUPS = 1
    WINDOWS = 2
    LIMIT = 3


@dataclass(eq=False)
class Source:
    alias: str
    table: "str | TidyTable | Derived"
    on: list[Sql] = field(default_factory=list)
    side: str = ""
    instead: list[Sql] | None = None
    """If it adds no rows: the tests that take its place where none of its columns is read."""
    lookups: "list[Source]" = field(default_factory=list)
    """Those that are joined right after it, as they come to be needed."""


@dataclass(eq=False)
class Derived:
    """A subquery in FROM, or several with an operator between them. It gains columns as they are read."""

    selects: "list[Select]"
    operator: str = ""
    columns: dict[tuple[Sql, ...], str] = field(default_factory=dict)

    def render(self, titles: Iterable[str] | None = None) -> Sql:
        named = list(zip(self.columns, titles or self.columns.values(), strict=True))
        parts = [
            select.render(
                [(sqls[place], "" if place else title) for sqls, title in named],
                is_member=bool(self.operator),
            )
            for place, select in enumerate(self.selects)
        ]
        return listed(parts, separator=f"\n{self.operator}\n")


@dataclass(eq=False)
class Select:
    dialect: Dialect
    taken: set[str]
    """The aliases of the whole statement."""
    columns: dict[str, Cell] = field(default_factory=dict)
    sources: list[Source] = field(default_factory=list)
    stage: Stage = Stage.ROWS
    where: list[Sql] = field(default_factory=list)
    group: list[Sql] | None = None
    having: list[Sql] = field(default_factory=list)
    order: Callable[[], list[SortKey]] = list
    limit: tuple[int, int] | None = None
    grain: set[Sql] | None = field(default_factory=set)
    """No two rows agree in all of these. None if that is not known of any."""

    def new(self) -> "Select":
        return Select(self.dialect, self.taken)

    def source(self, table: str | TidyTable | Derived, initials: str) -> Source:
        """It has an alias of its own, and is not yet among the sources."""
        alias = _new_name(initials, self.taken | syntax.reserved_words(), "")
        self.taken.add(alias)
        return Source(alias, table)

    def all_sources(self) -> list[Source]:
        return [each for source in self.sources for each in (source, *source.lookups)]

    def aliases(self) -> set[str]:
        return {source.alias for source in self.all_sources()}

    def up_to(self, stage: Stage) -> "Select":
        """The same rows, in a SELECT that has no clause which comes after the stage."""
        return self if self.stage <= stage else self.wrapped()

    def wrapped(self) -> "Select":
        outer, expose = _over(Derived([self]))
        outer.columns = {
            name: cell.map(lambda sql, name=name: expose(name, [sql]))  # type: ignore[misc]
            for name, cell in self.columns.items()
        }
        outer.order = lambda: [key._replace(by=expose("place", [key.by])) for key in self.order()]
        return outer

    def combined(self, operator: str, others: "Sequence[Select]") -> "Select":
        if self.dialect == "postgres" and others[1:]:  # It takes the union of two nulls for a text.
            return self.combined(operator, [others[0].combined(operator, others[1:])])
        selects = [each.up_to(Stage.WINDOWS) for each in (self, *others)]
        outer, expose = _over(Derived(selects, operator))
        for name, *cells in zip(self.columns, *(each.columns.values() for each in selects), strict=True):
            outer.columns[name] = cell = merged(alike(cells), partial(expose, name))
            if operator != "UNION ALL":
                cell.identity  # noqa: B018 - the operator compares the parts that have been read
        return outer

    def grouped(self, keys: dict[str, Cell]) -> "Select":
        """It then has a row for each group, and only these columns."""
        group: list[Sql] = []

        def read(cell: Cell, part: Part) -> Sql:
            sql = cell.read(part)
            if sql in group or not sql.aliases & self.aliases():
                return sql
            if part == TEXT and cell.kind != "entity":  # A value may have two spellings.
                return total(self.dialect.fill("MIN({0})", sql))
            group.append(sql)
            return sql

        self.columns = {name: cell.with_parts(partial(read, cell)) for name, cell in keys.items()}
        self.grain = {part for cell in self.columns.values() for part in cell.identity}
        self.group, self.stage, self.order = group, Stage.GROUPS, list
        if keys and not group:
            self.having.append(syntax.infix(total(Sql("COUNT(*)")), ">", syntax.number(0)))
        return self

    def kept_sources(self, pieces: Iterable[Sql]) -> tuple[list[Source], list[Sql]]:
        """Those that are needed for the pieces, and the tests of WHERE."""
        where, kept = list(self.where), list[Source]()
        needed = set[str]().union(*(piece.aliases for piece in (*pieces, *where)))
        for source in reversed(self.all_sources()):
            if source.instead is None or source.alias in needed:
                kept.insert(0, source)
            else:
                where += source.instead
            needed.update(*(test.aliases for test in (source.on if source in kept else source.instead or ())))
        if kept[0].side if kept else self.dialect == "mysql" and (where or self.stage):
            kept.insert(0, self.source(Derived([self.new()]), "one"))
        return kept, [*(kept[0].on if kept else ()), *where]

    def render(self, outputs: Outputs, is_ordered: bool = False, is_member: bool = False) -> Sql:
        """A member of a union or the like must be one SELECT."""
        order = self.order() if is_ordered or self.limit else []
        shown, later = [sql for sql, _ in outputs], [*self.having, *(key.by for key in order)]
        if self.group == [] and not any(TOTAL in sql.aliases for sql in shown):
            return self._one_row(outputs)
        pieces = [*shown, *later, *(self.group or ())]
        sources, where = self.kept_sources(pieces)
        where = without_implied(where, sources)
        pieces += [*where, *(test for source in sources for test in source.on)]
        if len(sources) == 1 and isinstance(only := sources[0].table, Derived) and only.operator:
            is_bare = not (is_member or where or later or self.stage or self.limit) and all(
                sources[0].alias in sql.aliases for sql in shown
            )
            if is_bare and [sql.name for sql in shown] == list(only.columns.values()):
                return only.render(title or sql.name for sql, title in outputs)
        is_distinct = self.group and not self.having and set(self.group) == set(shown) >= set(later)
        titled = [self._titled(sql, title) for sql, title in outputs] or ["1"]
        tables = [self._table(source, pieces) for source in sources]
        lines = [_clause("SELECT DISTINCT" if is_distinct else "SELECT", titled, ",")]
        for place, (source, table) in enumerate(zip(sources, tables, strict=True)):
            word = f"{source.side or 'CROSS' * (not source.on)} JOIN".lstrip() if place else "FROM"
            on = _tests("ON", source.on or [TRUE]) if place and (source.on or source.side) else ""
            lines.append(f"{word} {table} {on}".rstrip())
        lines.append(_tests("WHERE", where))
        lines.append(_clause("GROUP BY", [] if is_distinct else [sql.text for sql in self.group or ()], ","))
        lines += _tests("HAVING", self.having), _clause("ORDER BY", order_by(self.dialect, order), ",")
        if self.limit:
            lines.append(f"LIMIT {self.limit[0]}" + f" OFFSET {self.limit[1]}" * bool(self.limit[1]))
        whole = made_of("\n".join(filter(None, lines)), [*pieces, *tables])
        return replace(whole, aliases=whole.aliases - self.aliases() - {TOTAL})

    def _one_row(self, outputs: Outputs) -> Sql:
        """Without a total among its columns, a SELECT would not make one group of its rows."""
        outer, expose = _over(Derived([self]))
        expose("count", [total(Sql("COUNT(*)"))])
        return outer.render(outputs)

    def _titled(self, sql: Sql, title: str) -> str:
        title = title.encode(errors="replace")[: _LONGEST_NAME + 6].decode(errors="ignore").strip()
        return (
            sql.text
            if title in ("", sql.name) or title.upper() == sql.text
            else f"{sql} AS {self.dialect.identifier(title)}"
        )

    def _table(self, source: Source, pieces: list[Sql]) -> Sql:
        if isinstance(source.table, TidyTable):
            table = Sql(
                source.table.render(any(f"{source.alias}.{ROW_POSITION}" in sql.text for sql in pieces))
            )
        else:
            table = Sql(source.table) if isinstance(source.table, str) else bracketed(source.table.render())
        return replace(table, text=f"{table} AS {source.alias}")


def total(sql: Sql) -> Sql:
    return sql if sql == NULL else replace(sql, aliases=sql.aliases | {TOTAL})


def bracketed(query: Sql) -> Sql:
    line = " ".join(map(str.strip, query.text.split("\n")))
    return replace(
        query, text=f"({line})" if len(line) < _LONGEST_LINE - 20 else f"(\n{_indented(query.text)}\n)"
    )


def order_by(dialect: Dialect, keys: Iterable[SortKey]) -> Iterator[str]:
    """It says where nulls go only if there may be some, and the dialect would put them elsewhere."""
    for by, descending, nulls_first in dict.fromkeys(keys):
        by_default = {"postgres": descending, "duckdb": False}.get(dialect, not descending)
        text = by.text + " DESC" * descending
        if not by.nullable or nulls_first == by_default:
            yield text
        elif dialect == "mysql":
            yield f"{by:tight} IS {'NOT ' * nulls_first}NULL, {text}"
        else:
            yield f"{text} NULLS {'FIRST' if nulls_first else 'LAST'}"


def _over(derived: Derived) -> tuple[Select, Callable[[str, list[Sql]], Sql]]:
    """A SELECT from it, and what gives the column for one piece from each of its own."""
    outer = derived.selects[0].new()
    outer.sources, outer.grain = [outer.source(derived, "t")], None
    alias = outer.sources[0].alias

    def expose(name: str, sqls: list[Sql]) -> Sql:
        if all(sql == NULL for sql in sqls):
            return NULL
        if (key := tuple(sqls)) not in derived.columns:
            name = (sqls[0].name or name).encode(errors="replace")[:_LONGEST_NAME].decode(errors="ignore")
            taken = {each.lower() for each in derived.columns.values()}
            derived.columns[key] = _new_name(name.partition("\0")[0].strip() or "cell", taken, "_")
        return outer.dialect.column(alias, derived.columns[key], any(sql.nullable for sql in sqls))

    return outer, expose


def _new_name(base: str, taken: set[str], joint: str) -> str:
    names = (base + f"{joint}{number}" * (number > 1) for number in count(1))
    return next(name for name in names if name.lower() not in taken)


def without_implied(tests: list[Sql], sources: Sequence[Source] = ()) -> list[Sql]:
    """That a value is set goes without saying where it is compared."""
    every = [*tests, *(test for source in sources if not source.side for test in source.on)]
    compared = [test.comparison for test in every if test.comparison]
    sides = [side for left, sign, right in compared if sign[:2] not in ("IS", "NO") for side in (left, right)]
    implied = {TRUE, *(syntax.is_set(side.with_nulls(True)) for side in sides)}
    return [test for test in dict.fromkeys(tests) if test not in implied]


def _tests(word: str, tests: list[Sql]) -> str:
    if len(tests) < 2 or len(tests) > _LONGEST_LINE:
        return f"{word} {syntax.all_of(tests)}" if tests else ""
    return _clause(
        word, ["AND " * (place > 0) + test.within(syntax.NOT) for place, test in enumerate(tests)], ""
    )


def _clause(word: str, parts: Iterable[str], separator: str) -> str:
    """On one line if that is short, and otherwise with a line for each part."""
    parts = list(parts)
    line = f"{word} {f'{separator} '.join(parts)}" if parts else ""
    if len(parts) < 2 or (len(line) <= _LONGEST_LINE and "\n" not in line):
        return line
    return word + "\n" + _indented(f"{separator}\n".join(parts))


def _indented(text: str) -> str:
    return "  " + text.replace("\n", "\n  ")

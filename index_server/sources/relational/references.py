"""Stages a table's foreign keys as edges, and its link rows as steps."""

from collections.abc import Callable
from itertools import combinations

from gqbe_common.graph import Kind
from gqbe_common.origins import LinkOrigin, ReferenceOrigin
from index_server.sources.columns import StagedLabel
from index_server.sources.relational.copies import Copies
from index_server.sources.relational.schema import Column, ForeignKey, Table
from index_server.sources.sink import Sink
from index_server.sources.words import split_words


def stage_references(
    table: Table, key: ForeignKey, copies: Copies, sink: Sink, warn: Callable[[str], None]
) -> None:
    """A value refers to the row that has exactly that value or, failing that, to one with an equal value.

    The second step is slower and seldom needed. And where our idea of a collation is wider than the
    database's, it cannot add a wrong row to the right one.
    """
    label, parents = key.label(table), copies.table(key.parent, "parent")
    exact, equal = (copies.matches(key.columns, key.parent_columns, exactly=each) for each in (True, False))
    staged, parameters = sink.staging.columns, [label]
    edges = f"INSERT INTO edges SELECT {copies.row_id(table)}, ?, {copies.row_id(key.parent, 'parent')}"
    if staged.is_large(table.name):
        sink.execute(f"CREATE TABLE {(pairs := staged.new_table())} (row INTEGER, target INTEGER)")
        staged.labels.append(StagedLabel(Kind.EDGE, label, table.name, f"FROM {pairs}", key.parent.name))
        edges, parameters = f"INSERT INTO {pairs} SELECT child.rowid, parent.rowid", []
    (found,) = sink.column(f"{edges} FROM {copies.table(table)} JOIN {parents} ON {exact}", parameters)

    rest = f"""(SELECT child.*, child.rowid AS rowid FROM {copies.table(table)} ANTI JOIN {parents} ON {exact}
        WHERE {copies.is_set(key.columns)}) AS child"""
    is_whole = found == copies.row_counts[table] and copies.is_unique(*key.parent_columns)
    dangling = 0 if is_whole else copies.ask(f"SELECT count(*) FROM {rest}")[0][0]
    inexact = dangling
    if dangling and equal != exact:
        sink.execute(f"{edges} FROM {rest} JOIN {parents} ON {equal}", parameters)
        ((dangling,),) = copies.ask(f"SELECT count(*) FROM {rest} ANTI JOIN {parents} ON {equal}")
    if dangling:
        astray = f"FROM {rest} ANTI JOIN {parents} ON {equal} WHERE NOT {copies.says_none(key.columns)}"
        if count := copies.ask(f"SELECT count(*) {astray}")[0][0]:
            warn(f"{label} refers to no row of {key.parent.name} in {count:,} of its rows")

    _name_label(sink, label, key.name)
    sink.staging.origins.references[label] = ReferenceOrigin(
        table.name,
        [column.name for column in key.columns],
        key.parent.name,
        [column.name for column in key.parent_columns],
        list(map(_cast, key.columns, key.parent_columns)),
        is_intact=not inexact,
        is_loose=dangling < inexact,
        readings=[column.reading for column in key.columns],
    )


def stage_links(table: Table, sink: Sink) -> None:
    statement = """
        INSERT INTO links SELECT first.object, ?, second.object
        FROM edges AS first JOIN edges AS second USING (subject)
        WHERE first.label = ? AND second.label = ?"""
    # A key of several columns, each of which is a key itself, leads nowhere new.
    single = {key.columns[0] for key in table.foreign_keys if len(key.columns) == 1}
    keys = [key for key in table.foreign_keys if len(key.columns) == 1 or not single.issuperset(key.columns)]
    for first, second in combinations(keys, 2):
        label, name = table.name, " ".join(split_words(table.own_name)) or table.name
        if len(keys) > 2:
            label, name = f"{label}.{first.role}.{second.role}", f"{name} ({first.name}, {second.name})"
        if (staged := sink.staging.columns).is_large(table.name):
            pairs = {each.id: each.query for each in staged.labels if each.kind == Kind.EDGE}
            query = f"""SELECT first.target AS row, second.target AS target
                FROM ({pairs[first.label(table)]}) AS first
                JOIN ({pairs[second.label(table)]}) AS second USING (row)"""
            staged.labels.append(StagedLabel(Kind.LINK, label, first.parent.name, query, second.parent.name))
        else:
            sink.execute(statement, [label, first.label(table), second.label(table)])
        _name_label(sink, label, name)
        sink.staging.origins.links[label] = LinkOrigin(first.label(table), second.label(table))


def _cast(column: Column, target: Column) -> str:
    if column.storage == target.storage != "mixed" and column.needs_cast == target.needs_cast:
        return ""
    return "number" if target.storage == "number" else "text"


def _name_label(sink: Sink, label: str, name: str) -> None:
    sink.execute("INSERT INTO label_names VALUES (?, ?)", [label, name])

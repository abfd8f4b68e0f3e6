"""What a row with no name is shown by: `Invoice 327: Luís Gonçalves, 2024-12-07`."""

import re

from index_server.sources.relational.copies import Copies
from index_server.sources.relational.keys.names import column_name
from index_server.sources.relational.naming import Naming, holds_words
from index_server.sources.relational.schema import Column, ForeignKey, Table
from index_server.sources.sink import Sink, sql_text

_MOST_PARENTS = 3
_LEAST_PARTS = 2
_LONGEST_PART = 40
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_BOOKKEEPING = {"update", "updated", "modified", "changed"}


def stage_captions(table: Table, namings: dict[Table, Naming], copies: Copies, sink: Sink) -> None:
    """The names of the rows that it refers to, and then the most telling of its own values."""
    is_nameless = f"{namings[table].name(copies)} IS NULL"
    if not copies.ask(f"SELECT 1 FROM {copies.table(table)} WHERE {is_nameless} LIMIT 1"):
        return
    keys = sorted(table.foreign_keys, key=lambda key: not namings[key.parent].name_columns)
    named = [key for key in keys if namings[key.parent].name_columns]
    keys = (keys if namings[table].is_link else named)[:_MOST_PARENTS]
    joins = [_join(key, namings[key.parent], copies, f"parent{place}") for place, key in enumerate(keys)]
    parts = [f"parent{place}.name" for place in range(len(keys))]
    parts += _own_parts(table, copies)[: max(_LEAST_PARTS - len(keys), not namings[table].is_link)]
    fields = [
        f"child.rowid AS row, {copies.row_id(table)} AS id, {is_nameless} AS is_nameless",
        f"{_heading(table, copies, 'child', is_alone=not parts)} AS heading",
        *(f"{part} AS part{place}" for place, part in enumerate(parts)),
    ]
    rows = f"(SELECT {', '.join(fields)} FROM {copies.table(table)} {' '.join(joins)})"
    cut = (
        f"if(length({part}) > {_LONGEST_PART}, left({part}, {_LONGEST_PART - 1}) || '…', {part})"
        for part in map("part{}".format, range(len(parts)))
    )
    details = f"nullif(concat_ws({', '.join([sql_text(', '), 'NULL', *cut])}), '')"
    rows = f"(SELECT row, id, if(is_nameless, concat_ws(': ', heading, {details}), NULL) AS text FROM {rows})"
    if (staged := sink.staging.columns).is_large(table.name):
        query = f"SELECT row, id, composed(text) AS caption FROM {rows}"
        staged.tables[table.name] = staged.tables[table.name]._replace(query=query)
    else:
        sink.execute(f"INSERT INTO captions SELECT id, composed(text) FROM {rows} WHERE text IS NOT NULL")


def _heading(table: Table, copies: Copies, row: str, *, is_alone: bool) -> str:
    """The table's name and the row's key. Where details follow, they say what the references would."""
    keys = [
        copies.text(column, row) for column in table.id_columns if is_alone or not table.is_reference(column)
    ]
    position = [f"{row}.position"] * (not table.id_columns)
    return f"concat_ws(' ', {', '.join([sql_text(table.own_name), *keys, *position])})"


def _join(key: ForeignKey, naming: Naming, copies: Copies, alias: str) -> str:
    heading = _heading(key.parent, copies, alias, is_alone=True)
    targets = [copies.cell(column, alias) for column in key.parent_columns]
    parents = f"""
        SELECT {", ".join(targets)}, coalesce({naming.name(copies, alias)}, {heading}) AS name
        FROM {copies.table(key.parent, alias)}"""
    if key.parent_columns != key.parent.primary_key:  # It may repeat, and a row has one caption.
        parents += f" QUALIFY row_number() OVER (PARTITION BY {', '.join(targets)} ORDER BY position) = 1"
    tests = (f"{copies.cell(column)} = {target}" for column, target in zip(key.columns, targets, strict=True))
    return f"LEFT JOIN ({parents}) AS {alias} ON {' AND '.join(tests)}"


def _own_parts(table: Table, copies: Copies) -> list[str]:
    """A date comes first, then words, then numbers. Of each kind, the first column is the most telling."""
    ranked = []
    for column in table.own_columns():
        values, name = copies.sample(column), column_name(column.name)
        if (
            values
            and column not in table.id_columns
            and not name.says_id
            and _BOOKKEEPING.isdisjoint(name.words)
        ):
            ranked.append(_part(column, values, copies))
    return [part for _, part in sorted(ranked, key=lambda each: each[0])]


def _part(column: Column, values: list[str], copies: Copies) -> tuple[int, str]:
    text = copies.text(column)
    if _DATE.match(values[0]):
        return 0, f"left({text}, 10)"
    if column.storage != "boolean" and holds_words([value[:_LONGEST_PART] for value in values]):
        return 1, rf"regexp_replace({text}, '\s\s+|[^\S ]', ' ', 'g')"
    return 2, f"{sql_text(f'{column.name} ')} || {text}"

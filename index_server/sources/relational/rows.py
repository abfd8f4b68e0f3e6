"""Stages a table's rows as entities with their texts."""

from dataclasses import replace

from gqbe.errors import BuildError
from gqbe_common.graph import Kind
from gqbe_common.origins import ColumnOrigin, TableOrigin
from index_server.sources.columns import StagedLabel
from index_server.sources.relational.copies import Copies
from index_server.sources.relational.fidelity import dangling_columns, describe_cells
from index_server.sources.relational.naming import Naming
from index_server.sources.relational.schema import Catalogue, Table
from index_server.sources.relational.value_types import value_type
from index_server.sources.sink import Sink, sql_text


def stage_rows(catalogue: Catalogue, table: Table, naming: Naming, copies: Copies, sink: Sink) -> None:
    """Its references have been staged."""
    row_id, rows, staged = copies.row_id(table), copies.table(table), sink.staging.columns
    if is_large := staged.is_large(table.name):
        staged.labels.append(
            StagedLabel(Kind.TYPE, "type", table.name, f"SELECT {sql_text(table.name)} AS text FROM {rows}")
        )
    else:
        sink.execute(f"INSERT INTO declared SELECT {row_id} FROM {rows}")
        sink.execute(f"INSERT INTO texts SELECT {row_id}, 'type', '', ?, 0 FROM {rows}", [table.name])
    _check_ids(catalogue, table, copies, sink)

    def stage_texts(text: str, kind: str, attribute: str) -> None:
        # A database tells a letter from the same with a separate accent, and so must its table.
        spelt = "composed(text)" if catalogue.is_files else "text"
        texts = f"(SELECT {row_id} AS id, {text} AS text FROM {rows})"
        if is_large and kind == "value":
            query = f"SELECT {spelt} AS text FROM (SELECT nullif(text, '') AS text FROM {texts})"
            staged.labels.append(StagedLabel(Kind.VALUE, attribute, table.name, query))
        else:
            found = f"SELECT id, ?, ?, {spelt}, 0 FROM {texts} WHERE text <> ''"
            sink.execute(f"INSERT INTO texts {found}", [kind, attribute])

    kinds = naming.kinds | dict.fromkeys(dangling_columns(table, copies, sink.staging.origins), "key")
    for column, kind in kinds.items():
        stage_texts(copies.text(column), kind, table.describe([column]))
    if len(naming.name_columns) > 1:
        stage_texts(naming.name(copies), "name", "")
    labels = [[table.describe([column]) for column in naming.kinds], [column.name for column in naming.kinds]]
    sink.execute("INSERT INTO label_names SELECT unnest(?::VARCHAR[]), unnest(?::VARCHAR[])", labels)
    _note_origins(catalogue, table, replace(naming, kinds=kinds), copies, sink)


def _check_ids(catalogue: Catalogue, table: Table, copies: Copies, sink: Sink) -> None:
    is_repeated = table.name in sink.staging.origins.tables
    if is_repeated or any(column.storage == "mixed" for column in table.id_columns):
        is_large = sink.staging.columns.is_large(table.name)
        ids = f"(SELECT {copies.row_id(table)} AS id FROM {copies.table(table)})" if is_large else "declared"
        query = f"SELECT id FROM {ids} WHERE starts_with(id, ?) GROUP BY id HAVING count(*) > 1 ORDER BY id"
        for (shared,) in copies.ask(f"{query} LIMIT 1", [f"{table.name}/"]):
            raise BuildError(
                f"{catalogue.name}: two rows would have the id {shared!r}. "
                "If two databases have this table, rename one, or build an index of each."
            )


def _note_origins(catalogue: Catalogue, table: Table, naming: Naming, copies: Copies, sink: Sink) -> None:
    origins, key = sink.staging.origins, table.id_columns
    hidden = {column.name for column in table.columns if column.is_hidden}
    described = [column for column, kind in naming.kinds.items() if kind == "description"]
    held = [c for c in table.columns if c in naming.kinds or (table.is_reference(c) and not c.is_hidden)]
    for column in () if catalogue.is_files else held:
        origins.cells[table.describe([column])] = describe_cells(table, column, copies, catalogue.dialect)
    origins.tables[table.name] = TableOrigin(
        catalogue.dialect,
        table.schema,
        table.own_name,
        key=[column.name for column in key],
        name_columns=[column.name for column in naming.name_columns],
        description_columns=[column.name for column in described],
        key_storages=["mixed" if column.needs_cast else column.storage for column in key],
        has_null_keys=bool(key) and copies.has_nulls(key),
        default_schema=table.default_schema,
        heirs=table.heirs,
        columns=[column.name for column in held if not column.json_column],
        parts=table.parts,
        part_column=table.part_column,
        skipped_rows=[
            test for row in table.skipped_rows if (test := {name: row[name] for name in row.keys() - hidden})
        ],
    )
    paddings = copies.paddings(
        table, [column for column in naming.kinds if column.storage in ("text", "mixed")]
    )
    for column in naming.kinds:
        origins.columns[table.describe([column])] = ColumnOrigin(
            table.name,
            column.name,
            column.storage,
            padded=column in paddings,
            needs_cast=column.needs_cast,
            padding=paddings.get(column, ""),
            has_twins=copies.has_twins(column),
            is_single=column.is_single,
            reading=column.reading,
            value_type=value_type(table, column, copies),
            json_column=column.json_column,
            json_path=column.json_path,
            declared_type=column.declared_type,
            is_nondeterministic=column.is_nondeterministic,
        )

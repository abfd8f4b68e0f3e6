"""Cells that look alike but are written differently, as happens in tables that people edit."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gqbe_common.text.folding import fold
from index_server.sources.sink import Sink, sql_text
from index_server.sources.tabular.layout import Id

_ID_COLUMNS = (
    ("edges", "subject"),
    ("edges", "label"),
    ("edges", "object"),
    ("declared", "id"),
    ("texts", "id"),
)
_USUAL_SPELLING = "replace(composed(id), chr(160), ' ')"
_DESCRIBED = "FROM declared UNION ALL SELECT id FROM texts"
_ALL_IDS = " UNION ALL ".join(f"SELECT {column} AS id FROM {table}" for table, column in _ID_COLUMNS)
_UNUSUAL = f"FROM ({_ALL_IDS}) WHERE strlen(id) <> length(id) AND id <> {_USUAL_SPELLING}"


def rename_ids(sink: Sink, pairs: str) -> None:
    """`pairs` is a query that gives spellings, each with the id that it stands for."""
    sink.execute(f"CREATE TEMP TABLE spellings AS SELECT DISTINCT * FROM ({pairs}) AS pairs(spelling, usual)")
    if sink.column("FROM spellings LIMIT 1"):
        for table, column in _ID_COLUMNS:
            sink.execute(f"UPDATE {table} SET {column} = usual FROM spellings WHERE {column} = spelling")
    sink.execute("DROP TABLE spellings")


def note_spellings(
    batch: pa.Table, columns: Iterable[int], ids: Iterable[Id], table: str, sink: Sink
) -> None:
    """`columns` hold ids or labels."""
    buffers = (chunk.buffers()[2] for column in columns for chunk in batch[f"c{column}"].chunks)
    sink.staging.has_unicode_ids |= any(np.frombuffer(data, np.uint8).max() > 127 for data in buffers if data)
    whole_columns = sink.staging.whole_columns
    for id in ids:
        place = f"{id.columns} {table}"
        if len(id.columns) != 1 or not batch.num_rows or whole_columns.setdefault(place, True) is None:
            continue
        cells = batch[f"c{id.columns[0]}"]
        if pc.all(pc.ascii_is_decimal(cells)).as_py():
            whole_columns[place] = False
        elif all(
            pc.all(pc.match_substring_regex(part, r"^-?\d+(\.0+)?$")).as_py() for part in (cells[:9], cells)
        ):
            floats = batch.filter(pc.match_substring(cells, "."))
            whole_columns[place] = whole_columns[place] and floats.num_rows == batch.num_rows
            usual = rf"regexp_replace({id.sql}, '\.0+$', '')"
            sink.insert(
                floats, f"INSERT INTO float_ids SELECT DISTINCT ?, {id.sql}, {usual} FROM batch", [place]
            )
        else:
            whole_columns[place] = None


def has_float_ids(sink: Sink) -> bool:
    return bool(sink.column("FROM float_ids LIMIT 1"))


def has_unusual_ids(sink: Sink) -> bool:
    found = sink.staging
    return found.has_unusual_ids or (found.has_unicode_ids and bool(sink.column(f"{_UNUSUAL} LIMIT 1")))


def unify_spellings(sink: Sink) -> None:
    """Makes one id of those that differ in how accents are composed, in no-break spaces, or as 1 and 1.0.

    An id that is always written one way stays as it is, so that answers can be joined to the source.
    """
    if has_float_ids(sink):
        rename_ids(sink, _float_ids(sink.staging.whole_columns))
    if has_unusual_ids(sink):
        sink.execute(
            f"CREATE TEMP TABLE unusual AS SELECT DISTINCT id, {_USUAL_SPELLING} AS usual {_UNUSUAL}"
        )
        rename_ids(sink, f"FROM unusual WHERE usual IN ({_ALL_IDS})")
        sink.execute("DROP TABLE unusual")


def _float_ids(whole_columns: dict[str, bool | None]) -> str:
    """A lone column of 1.0 and 2.0 may be versions, and one with both 7 and 7.0 tells them apart."""
    pure, mixed = (
        ", ".join(["NULL", *(sql_text(place) for place, state in whole_columns.items() if state is wanted)])
        for wanted in (True, False)
    )
    return f"""
        WITH pure AS (FROM float_ids WHERE place IN ({pure}))
        SELECT spelling, usual FROM pure WHERE place IN (
            SELECT place FROM pure WHERE usual IN ({_ALL_IDS})
                OR usual IN (SELECT usual FROM pure GROUP BY usual HAVING count(DISTINCT place) > 1))
        UNION ALL SELECT spelling, usual FROM float_ids WHERE place IN ({mixed})
            AND usual IN ({_DESCRIBED}) AND spelling NOT IN ({_DESCRIBED})"""


def warn_of_similar_labels(sink: Sink, labels: Iterable[str]) -> None:
    """`knows` and `Knows` may be two relations or a slip, and only the user can tell."""
    alike = defaultdict(list)
    for label in sorted(labels):
        alike[fold(label).rstrip(".")].append(label)
    for group in [group for group in alike.values() if len(group) > 1][:3]:
        sink.warn(f"The labels {' and '.join(map(repr, group[:3]))} look alike, but count as different.")

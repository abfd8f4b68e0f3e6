"""Refuses tables of nodes that each number their rows, since one id would then be two things."""

import pyarrow as pa

from gqbe.errors import BuildError
from index_server.sources.sink import Sink
from index_server.sources.tabular.layout import NodeLayout

# Two tables about the same things may still differ in some names.
_CLASH = """
WITH shared AS (FROM numbered_nodes WHERE id IN (
    SELECT id FROM numbered_nodes GROUP BY id HAVING min(source) <> max(source)))
SELECT a.source, b.source, min((id, a.name, b.name)) FILTER (a.name <> b.name)
FROM shared AS a JOIN shared AS b USING (id) WHERE a.source < b.source
GROUP BY ALL HAVING avg((a.name <> b.name)::INTEGER) > 0.9 ORDER BY ALL LIMIT 1"""


def note_numbered_nodes(batch: pa.Table, layout: NodeLayout, table: str, sink: Sink) -> None:
    if names := [text.column for text in layout.texts if text.kind == "name"]:
        statement = f"""INSERT INTO numbered_nodes SELECT {layout.id.sql}, c{names[0]}, ? FROM batch
            WHERE regexp_full_match({layout.id.sql}, '0|[1-9][0-9]{{0,17}}') AND c{names[0]} <> ''"""
        sink.insert(batch, statement, [table])


def check_numbered_nodes(sink: Sink) -> None:
    if sink.column("FROM numbered_nodes LIMIT 1"):
        for first, second, (id, name, other) in sink.staging.db.execute(_CLASH).fetchall():
            raise BuildError(
                f"The id {id} is {name[:80]!r} in {first}, but {other[:80]!r} in {second}. Give each node "
                "an id of its own or, if the files are a database's tables, give --tables."
            )

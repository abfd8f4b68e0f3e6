"""Stages tables of edges, of nodes, or of texts about them."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from index_server.sources.sink import Sink
from index_server.sources.source import Source, read_ahead
from index_server.sources.tabular.columnar import parquet_table
from index_server.sources.tabular.escapes import unescape_texts
from index_server.sources.tabular.layout import EdgeLayout, Id, Layout, NodeLayout
from index_server.sources.tabular.meaning import Meaning
from index_server.sources.tabular.neo4j.layout import Neo4jLayout
from index_server.sources.tabular.node_secrets import without_secrets
from index_server.sources.tabular.numbered import note_numbered_nodes
from index_server.sources.tabular.partitions import with_partitions
from index_server.sources.tabular.spellings import note_spellings
from index_server.sources.tabular.start import Start, find_start
from index_server.sources.tabular.table import Table, good_rows, without_total_row
from index_server.sources.tabular.text import TextTable
from index_server.sources.tabular.values import respelt

_PART = re.compile(r"(?i)(^|[-_. ])((part|chunk|shard)[-_. ]?\d.*|\d+([-_]of[-_]\d+)?)$| ?\(\d+\)$")
_NO_RELATION = re.compile(
    r"(?i)(edge|link|edge_?list|graph|network|data|triple|relation(ship)?|train(ing)?|test|valid(ation)?|val|dev)s?\d*"
)


@contextmanager
def open_table(source: Source, format: str, sink: Sink, *, spaces_separate: bool = True) -> Iterator[Table]:
    if format == "parquet":
        with parquet_table(source, sink) as table:
            yield with_partitions(table, source.path)
    else:
        yield with_partitions(
            TextTable(source, sink, f".{format}", spaces_separate=spaces_separate), source.path
        )


class TableFiles:
    """Reads one build's tables. A file such as `films_header.csv` heads the files after it."""

    def __init__(self, sink: Sink, are_several: bool) -> None:
        self._sink = sink
        self._are_several = are_several
        self._lent: Start | None = None

    def read(self, source: Source, format: str, kind: str | None) -> Start | None:
        """Stage edges or nodes or, if `kind` is given, a side file's texts."""
        with open_table(source, format, self._sink, spaces_separate=kind is None) as table:
            if all(map(table.dialect.is_remark, table.rows)):
                return None
            topic = topic_of(source)
            meaning = Meaning(self._sink, source.name, topic, kind)
            layout, body = start = find_start(table, meaning, self._lent)
            if self._lent and layout is self._lent.layout:
                layout = replace(layout, file=source.name) if isinstance(layout, Neo4jLayout) else layout
            elif body.header:
                self._lent = start if source.is_header_file else None
                meaning.note_unread_columns(layout, body.header)
            if isinstance(layout, EdgeLayout):
                self._sink.staging.has_text_edges |= table.types is None
                if self._are_several and not layout.has_labels and not _NO_RELATION.fullmatch(topic):
                    self._sink.staging.relations.add(topic)
                    layout = replace(layout, default_label=topic)
            stage_table(table, Start(layout, body), self._sink)
            return start


def stage_table(table: Table, start: Start, sink: Sink) -> None:
    layout, body = start
    with read_ahead(table.batches(body, layout.columns, layout.required)) as batches:
        rows: Iterable[pa.Table] = (
            good_rows(batch, layout.required, sink, f"{table.name}, {table.unit}") for batch in batches
        )
        nodes = layout.nodes if isinstance(layout, Neo4jLayout) else layout
        if isinstance(nodes, NodeLayout):
            rows = without_secrets(rows, nodes, table.name, sink)
        if table.types is None and isinstance(layout, NodeLayout | Neo4jLayout) and body.header:
            rows = without_total_row(rows, table.name, sink)
        if table.types is None and body.header and (values := _value_columns(layout)):
            titles = {column: body.header[column] for column in values}
            rows = respelt(rows, titles, table.dialect.separator, table.name, sink)
        if table.types is None and isinstance(layout, NodeLayout) and not layout.declares:
            rows = (unescape_texts(batch, layout) for batch in rows)
        for batch in rows:
            stage_rows(batch, layout, table.name, sink)


def stage_rows(batch: pa.Table, layout: Layout, table: str, sink: Sink) -> None:
    if batch.num_rows:
        note_spellings(batch, layout.required or layout.columns, _ids(layout), table, sink)
        layout.stage(batch, sink)
        if isinstance(layout, NodeLayout) and layout.declares:
            note_numbered_nodes(batch, layout, table, sink)


def _ids(layout: Layout | None) -> list[Id]:
    if isinstance(layout, Neo4jLayout):
        return _ids(layout.nodes) + _ids(layout.edges)
    if isinstance(layout, EdgeLayout):
        return [layout.subject, layout.object]
    return [layout.id] if isinstance(layout, NodeLayout) else []


def _value_columns(layout: Layout) -> list[int]:
    if isinstance(layout, Neo4jLayout):
        return layout.typed_columns if layout.nodes else []
    texts = layout.texts if isinstance(layout, NodeLayout) else ()
    return [text.column for text in texts if text.kind == "value"]


def topic_of(source: Source) -> str:
    """`follows`, for `follows.csv`, `follows-part2.csv` and `follows/part-0.csv` alike."""
    path = (source.path or Path("edges")).absolute()
    folders = (folder.name for folder in path.parents if "=" not in folder.name)
    return _PART.sub("", path.name[: len(source.topic)]) or next(folders) or "edges"

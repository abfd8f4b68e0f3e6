"""Decides what a table's columns mean: from --columns, from a header, or from their contents."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from gqbe.errors import BuildError
from index_server.sources.sink import Sink
from index_server.sources.tabular.headers import (
    LABEL_COLUMNS,
    edge_header,
    node_header,
    side_header,
    side_layout,
)
from index_server.sources.tabular.kgtk import kgtk_layout
from index_server.sources.tabular.layout import EdgeLayout, Layout, NodeLayout, edge_layout
from index_server.sources.tabular.neo4j.layout import Neo4jLayout, neo4j_layout
from index_server.sources.tabular.roles import has_labels_elsewhere, has_measures, has_weights, label_column
from index_server.sources.tabular.table import Row

_ASK_FOR_COLUMNS = "Say which columns hold the subject, label and object, as in --columns 1,3,2"


@dataclass(frozen=True)
class Meaning:
    sink: Sink
    name: str
    """What messages call the table."""
    topic: str = "table"
    """What the file's name says that it holds."""
    kind: str | None = None
    """For a side file, the kind of text that it holds."""

    def from_header(self, header: Row, rows: Sequence[Row]) -> Layout | None:
        """The layout, if `header` is a header that says. `rows` are the first rows under it."""
        chosen = [] if self.kind else self._chosen_columns()
        if chosen and (columns := _find_columns(chosen, header)):
            return edge_layout(columns)
        layout = (
            neo4j_layout(header, rows, self.name, self.topic)
            or kgtk_layout(header, rows)
            or edge_header(header, rows)
        )
        if self.kind:  # Edges are edges, whatever their file is called.
            return layout or side_header(header, self.kind)
        holds_edges = layout.edges if isinstance(layout, Neo4jLayout) else layout
        if chosen and holds_edges:
            return (
                self.from_contents(header, rows, is_named=True) if all(map(str.isdecimal, chosen)) else None
            )
        return layout or node_header(header)

    def from_contents(self, first: Row, rows: Sequence[Row], is_named: bool) -> Layout:
        """The layout of a table whose first row does not say. `is_named` if that row is a header."""
        width = len(first)
        found = f"{self.name} has {width} column{'s' * (width != 1)} ({quote_cells(first)})"
        if self.kind:
            if width != 2:
                raise BuildError(
                    f"{found}. It needs two, an id and a text, or a header with id and {self.kind}."
                )
            return side_layout(self.kind)
        if chosen := self._chosen_columns():
            if not all(column.isdecimal() and 1 <= int(column) <= width for column in chosen):
                raise BuildError(f"{found}, but --columns asks for {', '.join(chosen)}.")
            return edge_layout([int(column) - 1 for column in chosen])
        if width < 2:
            raise BuildError(f"{found}. Edges need two or three, separated by tabs, commas or semicolons.")
        if width == 2 and is_named and has_measures(first, rows):
            raise BuildError(
                f"{found}, and the second holds numbers or dates. If each row is a thing with its facts, "
                "give --tables. If each row is an edge, give --columns 1,2."
            )
        if width == 2 or (width == 3 and not rows):
            return edge_layout(list(range(width)))
        if width == 3 and (layout := self._three_columns(first if is_named else None, rows)):
            return layout
        other_way = " If each row is a thing with its facts, give --tables." if is_named else ""
        raise BuildError(f"{found}. {_ASK_FOR_COLUMNS}.{other_way}")

    def note_unread_columns(self, layout: Layout, header: Row) -> None:
        unread = [name for place, name in enumerate(header) if name and place not in layout.columns]
        holds_edges = layout.edges if isinstance(layout, Neo4jLayout) else layout
        if unread and holds_edges and not isinstance(layout, NodeLayout) and not self.sink.options.columns:
            self.sink.warn(
                f"{self.name}: not read: {quote_cells(unread)}. Choose other columns with --columns."
            )

    def _three_columns(self, header: Row | None, rows: Sequence[Row]) -> EdgeLayout | None:
        if all(row[2].startswith(("{}", "{'", '{"')) for row in rows):
            if any(row[2] != "{}" for row in rows):
                self.sink.warn(f"{self.name}: of the edges' attributes, only a label or a type is read.")
            return replace(edge_layout([0, 2, 1]), label_keys=LABEL_COLUMNS)
        if has_weights(rows, is_edge_list=".edgelist" in self.name.lower()):
            raise BuildError(
                f"The third column of {self.name} looks like weights. Leave it out with --columns 1,2, "
                "or read it as the object with --columns 1,2,3."
            )
        label = label_column(header, rows) if header else None if has_labels_elsewhere(rows) else 1
        if label is None:
            return None
        subject, object_ = (place for place in range(3) if place != label)
        return edge_layout([subject, label, object_])

    def _chosen_columns(self) -> list[str]:
        columns = self.sink.options.columns or ()
        chosen = [
            str(column).strip() for column in (columns.split(",") if isinstance(columns, str) else columns)
        ]
        if chosen and (len(chosen) not in (2, 3) or len(set(chosen)) < len(chosen)):
            raise BuildError(
                "--columns takes three different columns (subject,label,object) or two (subject,object), "
                "by name or by position from 1."
            )
        return chosen


def _find_columns(chosen: list[str], header: Row) -> list[int] | None:
    if all(map(str.isdecimal, chosen)):
        return None
    places = {str(place + 1): place for place in range(len(header))}
    places |= {name.casefold(): place for place, name in enumerate(header)}
    places |= {name: place for place, name in enumerate(header)}
    found = [places.get(column, places.get(column.casefold(), -1)) for column in chosen]
    return None if -1 in found else found


def quote_cells(cells: Row) -> str:
    return ", ".join(repr(cell[:40]) for cell in cells[:12]) + ", …" * (len(cells) > 12)

"""Tells a database's tables from a graph's lists of nodes and edges."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from enum import Enum, auto
from pathlib import Path

import duckdb

from gqbe_common.written.numbers import DECIMAL_MARKS, read_number
from index_server.sources.formats import detect_format
from index_server.sources.options import ReadOptions
from index_server.sources.sink import Sink
from index_server.sources.source import Source
from index_server.sources.staging import Staging
from index_server.sources.tabular.header_rows import heads, value_columns
from index_server.sources.tabular.headers import LABEL_COLUMNS, edge_header, node_header
from index_server.sources.tabular.kgtk import is_kgtk
from index_server.sources.tabular.neo4j.header import is_apoc_header, is_import_header, parse_header
from index_server.sources.tabular.notations import is_value
from index_server.sources.tabular.reader import open_table, topic_of
from index_server.sources.tabular.roles import has_measures, has_weights, is_header, label_column
from index_server.sources.tabular.start import as_grid, body_of
from index_server.sources.tabular.table import Row
from index_server.sources.words import singular, split_words, squash

_KEY_WORDS = ("id", "key", "code", "no", "nr", "number")
_GRAPH_FILES = {"nodes", "vertices", "edges", "links"}
_NAME_WORDS = {"name", "title"}


class _Kind(Enum):
    GRAPH = auto()
    """What no database has: a plain list of edges, or a graph tool's file."""
    ROWS = auto()
    """What no graph has."""
    WIDE = auto()
    """Rows with more columns than an edge has, which even a file by itself cannot be read as."""
    EDGES = auto()
    MOVES = auto()
    """Things that go from one to another and have facts of their own, such as flights."""
    NODES = auto()
    HEADLESS = auto()
    """Nothing shows that its first row is a header."""
    UNCLEAR = auto()


def are_related_tables(paths: Sequence[Path], options: ReadOptions, is_folder: bool) -> bool:
    if not paths or options.columns:
        return False
    kinds: dict[str, _Kind] = {}
    for _, topic, kind in _kinds(paths, options):
        if kind is _Kind.GRAPH:
            return False
        kinds[topic] = kind
    found = Counter(kinds.values())
    if len(paths) == 1 and not is_folder:
        return bool(found[_Kind.WIDE])
    if rows := found[_Kind.ROWS] + found[_Kind.WIDE]:
        return rows + found[_Kind.NODES] > found[_Kind.HEADLESS]
    is_plural = found[_Kind.NODES] > 1 or (
        found[_Kind.NODES] and found[_Kind.MOVES] and _GRAPH_FILES.isdisjoint(kinds)
    )
    return bool(is_plural) and not (found[_Kind.EDGES] or found[_Kind.HEADLESS])


def tables_beside_a_database(paths: Sequence[Path], options: ReadOptions) -> list[Path]:
    """With a database or a workbook, each file that has a header and lists no edges is one more table."""
    kinds = {} if options.columns else {path: kind for path, _, kind in _kinds(paths, options)}
    has_edges = not {_Kind.GRAPH, _Kind.EDGES, _Kind.HEADLESS}.isdisjoint(kinds.values())
    return [path for path, kind in kinds.items() if kind in (_Kind.ROWS, _Kind.WIDE) or not has_edges]


def _kinds(paths: Sequence[Path], options: ReadOptions) -> Iterator[tuple[Path, str, _Kind]]:
    known: dict[str, _Kind] = {}
    nouns = {_noun(path.stem) for path in paths}
    with duckdb.connect() as db:
        sink = Sink(Staging(db), options)  # A file's warnings are given when it is read.
        for path in paths:
            with closing(Source(path, options.encoding)) as source:
                if (topic := topic_of(source)) not in known:  # One part of a table speaks for all.
                    known[topic] = _kind_of_file(source, topic, nouns, sink)
            yield path, topic, known[topic]


def _kind_of_file(source: Source, topic: str, nouns: set[str], sink: Sink) -> _Kind:
    with open_table(source, detect_format(source, None), sink) as table:
        if table.types is not None:
            return _kind(table.rows[0], table.rows[1:], topic, nouns, is_typed=True)
        if not (region := as_grid(table.rows, table.dialect).only_region()):
            return _Kind.UNCLEAR
        body = body_of(region, table.rows, table.dialect)
        rows = [
            row[: body.width] for row in table.rows[body.rows_above :] if len(row) >= body.width and any(row)
        ]
        return _kind(body.header, rows, topic, nouns, is_typed=False) if body.header else _Kind.HEADLESS


def _kind(header: Row, rows: list[Row], topic: str, nouns: set[str], is_typed: bool) -> _Kind:
    """`topic` is from the name of this file, and `nouns` from those of all."""
    if (
        is_apoc_header(header)
        or is_import_header(header, parse_header(header), rows)
        or is_kgtk(header, rows)
    ):
        return _Kind.GRAPH
    last_words = ["".join(split_words(name)[-1:]) for name in header]
    is_named = not _NAME_WORDS.isdisjoint(last_words)
    if edges := edge_header(header, rows):
        if len(header) == 3 and (edges.label, edges.direction) != (None, None):
            return _Kind.GRAPH
        # An event has a start and an end too.
        are_times = bool(rows) and all(
            _is_time(rows[0][place]) for place in (*edges.subject.columns, *edges.object.columns)
        )
        if are_times or _NAME_WORDS & {name.lower() for name in header}:
            return _Kind.ROWS
        is_journey = split_words(header[edges.subject.columns[0]])[0] in ("from", "origin", "start")
        has_facts = any(
            squash(header[place]) not in ("id", "weight")
            for place in range(len(header))
            if place not in edges.columns
        )
        return _Kind.MOVES if is_journey and has_facts else _Kind.EDGES
    if node_header(header):
        return _Kind.NODES
    # `David` is no key, but `userid` above numbers is.
    keys = [
        word in _KEY_WORDS
        or (word.endswith("id") and bool(rows) and all(row[place].isdecimal() for row in rows))
        for place, word in enumerate(last_words)
    ]
    has_key = any(keys)
    # The middle of an edge may be `has_name` or `zip_code`.
    signs = [is_key or word in _NAME_WORDS for is_key, word in zip(keys, last_words, strict=True)]
    repeats = any(
        row[place] == name != "" for row in rows if row != header for place, name in enumerate(header)
    )
    # The first column of `departments` may be `department`.
    is_own = _noun(header[0]) == _noun(topic) != ""
    names_other = any(_noun(name) in nouns - {_noun(topic)} for name in header if len(name) > 2)
    is_headed = is_typed or is_own or names_other or heads(header, rows)
    if not is_typed:
        if repeats and len(header) in (2, 3):
            return _Kind.GRAPH
        if not (any(signs[::2] if len(header) == 3 else signs) or is_headed or is_header(header, rows)):
            return _Kind.HEADLESS
    if len(header) > 3:
        return _Kind.WIDE
    if is_own and not has_key and not any(squash(name) in LABEL_COLUMNS for name in header):
        return _Kind.ROWS
    if len(header) == 2:
        return (
            _Kind.ROWS
            if is_named or (is_headed and rows and (has_measures(header, rows) or _is_time(rows[0][0])))
            else _Kind.UNCLEAR
        )
    # Of three columns, some but not all are numbers, and they are not two nodes and a weight.
    has_facts = is_headed and 0 < len(value_columns(rows)) < 3 and len(header) == 3
    has_facts = has_facts and label_column(header, rows) is None and not has_weights(rows, is_edge_list=False)
    return _Kind.ROWS if is_named or (has_key and len(header) == 3) or has_facts else _Kind.UNCLEAR


def _noun(name: str) -> str:
    return "".join(map(singular, split_words(name)))


def _is_time(cell: str) -> bool:
    return is_value(cell) and not any(read_number(cell, mark) for mark in DECIMAL_MARKS)

"""Reads the sources, large ones in pieces, and leaves their rows in files as slices of edges and of texts."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, starmap
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gqbe_common.graph import Kind
from index_server.build.graph.large_tables import LargeTables, unload_labels
from index_server.build.graph.ranges import END_WEIGHT, SAMPLES_PER_RANGE, sample, text_weights
from index_server.build.graph.texts import TextKind
from index_server.build.tasks.exchange import read_part, write_parts
from index_server.build.tasks.memory import SMALLEST_PARTITION
from index_server.build.tasks.stages import Stages
from index_server.build.tasks.task import Task
from index_server.sources import pieces
from index_server.sources.conclusions import note_leaving_rows
from index_server.sources.files import File
from index_server.sources.findings import Findings
from index_server.sources.options import ReadOptions
from index_server.sources.read import Sources, read_piece, read_sources
from index_server.sources.sink import Sink
from index_server.sources.staging import FACT_TABLES, SCHEMA, WAITING_TABLES, Staging

SAMPLE_SPACING = SMALLEST_PARTITION // SAMPLES_PER_RANGE

_EDGES = f"""
SELECT subject, {Kind.EDGE}::TINYINT AS kind, label, object FROM edges
UNION ALL SELECT subject, {Kind.LINK}::TINYINT, label, object FROM links"""
_TEXTS = f"""
SELECT id, enum_code(kind)::TINYINT AS kind, attribute, text, rank FROM texts
UNION ALL SELECT id, {TextKind.CAPTION}::TINYINT, '', caption, 0 FROM captions WHERE caption IS NOT NULL
UNION ALL SELECT id, {TextKind.LABEL_NAME}::TINYINT, '', name, 0 FROM label_names WHERE name IS NOT NULL
UNION ALL SELECT id, {TextKind.DECLARED}::TINYINT, '', '', 0 FROM declared"""
# Pieces hold nothing but edges, texts and declared ids.
_LOAD_EDGES = "INSERT INTO edges SELECT subject, label, object FROM slice"
_LOAD_TEXTS = f"""
INSERT INTO texts SELECT id, enum_range(NULL::text_kind)[kind + 1], attribute, text, rank
    FROM slice WHERE kind <= {TextKind.KEY};
INSERT INTO declared SELECT id FROM slice WHERE kind = {TextKind.DECLARED}"""


class Slice(NamedTuple):
    """Some thousands of rows of edges, of texts, or of the ids of a large table."""

    path: Path
    part: int
    holds: Literal["edges", "texts", "rows"]
    weight: int

    def read(self) -> pa.Table:
        return read_part(self.path, self.part)


class Staged(NamedTuple):
    findings: Findings
    slices: list[Slice]
    sampled_ids: list[str]
    large: LargeTables


def read_all(stages: Stages, sources: Sources) -> Staged:
    apart: list[Staged] = []
    piece_bytes = pieces.PIECE_BYTES
    if pieces.is_worth_cutting(sources.files.files, piece_bytes):
        survey = partial(_survey, options=sources.options, piece_bytes=piece_bytes)
        surveys = stages.run("Cutting sources", survey, sources.files.files)
        cut, rest = pieces.into_pieces(sources.files, surveys, piece_bytes)
        sources = sources._replace(files=rest)
        apart = stages.run("Reading pieces", partial(_read_piece, options=sources.options), cut)
    # The samples need not travel.
    work = partial(_read_rest, apart=[piece._replace(sampled_ids=[]) for piece in apart])
    ((rest_staged, has_loaded),) = stages.run(
        "Reading sources", work, [sources], here=sources.need_this_process
    )
    stages.exchange.discard(*WAITING_TABLES, *["piece"] * has_loaded)
    kept = [rest_staged] if has_loaded else [*apart, rest_staged]
    return Staged(
        rest_staged.findings,
        [each for staged in kept for each in staged.slices],
        [id for staged in kept for id in staged.sampled_ids],
        rest_staged.large,
    )


def _survey(task: Task, file: File, options: ReadOptions, piece_bytes: int) -> pieces.Survey:
    return pieces.survey(file, Sink(Staging(task.db), replace(options, skip_bad_lines=True)), piece_bytes)


def _read_piece(task: Task, piece: pieces.FileList, options: ReadOptions) -> Staged:
    unloader = Unloader(task, "piece")

    def unload() -> None:
        note_leaving_rows(sink)
        unloader.unload()
        task.db.execute(
            "".join(f"CREATE OR REPLACE TABLE {each} AS FROM {each} LIMIT 0;" for each in FACT_TABLES)
        )

    sink = Sink(Staging(task.db.execute(SCHEMA)), options, make_room=unload)
    read_piece(piece, sink, partial(_report, task))
    unload()
    for table in WAITING_TABLES:
        if sink.column(f"FROM {table} LIMIT 1"):
            task.write(table, task.stream(f"FROM {table}"))
    return unloader.staged(sink.staging)


def _read_rest(task: Task, sources: Sources, apart: Sequence[Staged]) -> tuple[Staged, bool]:
    """Also tells whether the conclusions took in the rows of the pieces."""
    staging, has_loaded = Staging(task.db.execute(SCHEMA)), False
    for piece in apart:
        staging.add(piece.findings)
    for table in WAITING_TABLES:
        for writer in task.exchange.writers(table):
            for rows in task.exchange.parts(table, writer):
                task.execute(f"INSERT INTO {table} FROM waiting", waiting=rows)

    def load_pieces() -> None:
        nonlocal has_loaded
        has_loaded = True
        for each in chain.from_iterable(piece.slices for piece in apart):
            task.execute(_LOAD_EDGES if each.holds == "edges" else _LOAD_TEXTS, slice=each.read())

    read_sources(staging, sources, partial(_report, task), load_pieces if apart else None)
    unloader = Unloader(task, "staged")
    unloader.unload()
    return unloader.staged(staging), has_loaded


def _report(task: Task, done: int, total: int | None) -> None:
    task.report(min(1, done / total) if total else 0)


class Unloader:
    """Copies the staging tables to files."""

    def __init__(self, task: Task, name: str) -> None:
        self._task, self._name = task, name
        self._random = np.random.default_rng(task.number)
        self._slices: list[Slice] = []
        self._sampled_ids: list[str] = []

    def staged(self, staging: Staging) -> Staged:
        """The large tables leave here."""
        large, degrees = unload_labels(self._task, staging.columns)
        for number, name in enumerate(large.tables):
            is_large, _, query = staging.columns.tables[name]
            fields = f"id, caption, {number} AS table, {is_large} AS is_large, row::INTEGER AS row"
            query = f"SELECT {fields} FROM ({query})"
            self._write(
                "rows",
                (
                    rows.append_column("degree", [degrees[name][rows["row"]]])
                    for rows in self._task.stream(query)
                ),
            )
        for table in staging.columns.scratch:
            staging.db.execute(f"DROP TABLE {table}")
        return Staged(staging.findings(), self._slices, self._sampled_ids, large)

    def unload(self) -> None:
        self._write("edges", self._task.stream(_EDGES))
        self._write("texts", self._task.stream(_TEXTS))

    def _write(self, holds: Literal["edges", "texts", "rows"], parts: Iterator[pa.Table]) -> None:
        path = self._task.new_path(self._name)

        def noted(part: int, rows: pa.Table) -> pa.Table:
            weight = 0
            for column in ("subject", "object") if holds == "edges" else ("id",):
                weights = pc.binary_length(rows[column]).to_numpy().astype(np.int64) * 2
                if holds == "edges":
                    weights += END_WEIGHT
                else:
                    weights += text_weights(
                        rows["text"] if holds == "texts" else rows["caption"].fill_null("")
                    )
                self._sampled_ids += (
                    rows[column].take(sample(weights, SAMPLE_SPACING, self._random)).to_pylist()
                )
                weight += int(weights.sum())
            self._slices.append(Slice(path, part, holds, weight))
            return rows

        write_parts(path, starmap(noted, enumerate(parts)))

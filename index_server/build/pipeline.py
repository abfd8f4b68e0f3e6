"""The stages of a build, in order."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import duckdb
import numpy as np

from gqbe.results import BuildReport
from gqbe_protocol.graph import Kind
from index_server.build.context import BuildContext
from index_server.build.failures import explained_failures
from index_server.build.labels import name_labels
from index_server.build.limits import check_shards
from index_server.build.memory import MemoryPlan, peak_bytes
from index_server.build.numbering import number_graph
from index_server.build.queries import count_rows
from index_server.build.runs import GraphSize
from index_server.build.spool import Scratch
from index_server.build.staging import SCHEMA, Staging
from index_server.build.tables import write_tables
from index_server.build.texts import attach_texts, choose_shown_texts
from index_server.build.values import add_value_nodes
from index_server.keywords.build import write_text_index
from index_server.names.build import write_names
from index_server.readers.options import ReadOptions
from index_server.readers.read import read_sources
from index_server.snapshot.manifest import SHARED
from index_server.snapshot.publish import publish, work_folder
from index_server.snapshot.summary import Summary, encode_facts, graph_info
from index_server.snapshot.writer import SnapshotWriter

READING = "Reading sources"
NUMBERING = "Numbering entities"
SHARING = "Finding shared texts"
SORTING = "Sorting edges"
NAMING = "Indexing names"
INDEXING = "Indexing words"
SAVING = "Saving"
STAGES = (READING, NUMBERING, SHARING, SORTING, NAMING, INDEXING, SAVING)

Progress = Callable[[str, float], None]
"""Is told one of `STAGES`, and the share of it that is done."""


def build_snapshot(
    sources: Sequence[Any],
    out: Path,
    options: ReadOptions,
    shard_count: int,
    memory: MemoryPlan,
    progress: Progress,
) -> BuildReport:
    start, earlier_peak = time.monotonic(), peak_bytes()
    check_shards(shard_count)
    with explained_failures(out, memory), work_folder(out) as work:
        writer = SnapshotWriter(work / "snapshot", shard_count)
        with _database(work, memory) as db:
            staging = Staging(db)
            progress(READING, 0)
            read_sources(
                staging, sources, options, lambda done, total: progress(READING, _share(done, total))
            )
            summary = _write_graph(staging, shard_count, writer, Scratch(work, memory.block_bytes), progress)
        progress(SAVING, 0)
        manifest = writer.finish()
        publish(work / "snapshot", manifest, out)
    info = graph_info(summary, manifest)
    return BuildReport(
        snapshot_id=info.snapshot_id,
        entities=info.entity_count,
        edges=info.edge_count,
        labels=info.steps_through(Kind.EDGE) // 2,
        skipped=staging.skipped,
        shards=shard_count,
        size_bytes=info.size_bytes,
        seconds=time.monotonic() - start,
        warnings=(*staging.warnings, *memory.overrun_warnings(earlier_peak)),
    )


def _write_graph(
    staging: Staging, shard_count: int, writer: SnapshotWriter, scratch: Scratch, progress: Progress
) -> Summary:
    db = staging.db
    progress(NUMBERING, 0)
    choose_shown_texts(db)
    numbering = number_graph(db, scratch)
    named_count = count_rows(db, "nodes WHERE name IS NOT NULL")

    progress(SHARING, 0)
    staging.warnings += attach_texts(db)
    node_count = add_value_nodes(db, numbering)
    labels = name_labels(db)

    progress(SORTING, 0)
    steps = write_tables(
        numbering.edges, GraphSize(node_count, 2 * len(labels), shard_count), writer, scratch
    )

    context = BuildContext(db, shard_count, numbering.entity_count, node_count, writer)
    progress(NAMING, 0)
    write_names(context)
    progress(INDEXING, 0)
    write_text_index(context)

    kind_starts = np.searchsorted([label.kind for label in labels], range(len(Kind) + 1)).astype(np.int32)
    label_edges = steps.edges[::2]
    facts = encode_facts(
        entity_count=numbering.entity_count,
        named_count=named_count,
        node_count=node_count,
        edge_count=int(label_edges[: kind_starts[Kind.EDGE + 1]].sum()),
        label_ids=[label.id for label in labels],
        label_names=[label.name for label in labels],
        prefixes=[text for pair in sorted(staging.prefixes.items()) for text in pair],
    )
    summary = Summary(
        facts, kind_starts, label_edges, steps.keys, steps.pairs, numbering.degree_starts, numbering.degrees
    )
    writer.write(SHARED, summary)
    return summary


def _share(done: int, total: int | None) -> float:
    return min(1, done / total) if total else 0


def _database(work: Path, memory: MemoryPlan) -> duckdb.DuckDBPyConnection:
    db = duckdb.connect(
        config={
            "temp_directory": str(work / "spill"),
            "memory_limit": f"{memory.database_bytes}B",
            "threads": memory.threads,
            "autoinstall_known_extensions": False,
        }
    )
    return db.execute("SET enable_progress_bar = false;" + SCHEMA)

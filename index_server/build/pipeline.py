"""The stages of a build, in order."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import duckdb

from gqbe.results import BuildReport
from index_server.build.plain import write_graph
from index_server.build.staging import SCHEMA, Staging
from index_server.names.build import write_names
from index_server.readers.options import ReadOptions
from index_server.readers.read import read_sources
from index_server.snapshot.publish import publish, work_folder
from index_server.snapshot.summary import graph_info
from index_server.snapshot.writer import SnapshotWriter


def build_snapshot(sources: Sequence[Any], out: Path, options: ReadOptions, shard_count: int) -> BuildReport:
    start = time.monotonic()
    with work_folder(out) as work, duckdb.connect(config={"temp_directory": str(work / "spill")}) as db:
        db.execute(SCHEMA)
        staging = Staging(db)
        read_sources(staging, sources, options, lambda done, total: None)
        writer = SnapshotWriter(work / "snapshot", shard_count)
        context, summary = write_graph(staging, writer, shard_count)
        write_names(context)
        # STAGES
        manifest = writer.finish()
        publish(work / "snapshot", manifest, out)
    info = graph_info(summary, manifest)
    return BuildReport(
        info.snapshot_id,
        info.entity_count,
        info.edge_count,
        int(info.kind_starts[1]),
        staging.skipped,
        context.shard_count,
        info.size_bytes,
        time.monotonic() - start,
        tuple(staging.warnings),
    )

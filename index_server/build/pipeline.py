"""A build from start to end: read the sources, write a snapshot beside its place, and publish it."""

import os
import time
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from gqbe.errors import BuildError
from gqbe.results import BuildReport
from gqbe_common.graph import Kind
from index_server.build.failures import explained_failures
from index_server.build.graph.reading import Staged, read_all
from index_server.build.limits import check_shards
from index_server.build.publish import publish, work_folder
from index_server.build.recipes import recipe_of
from index_server.build.snapshot import write_snapshot
from index_server.build.tasks.exchange import Exchange, task_folder
from index_server.build.tasks.memory import MemoryWatch, plan_memory
from index_server.build.tasks.pool import local_pool
from index_server.build.tasks.stages import Progress, Stages, Workers
from index_server.sources.options import ReadOptions
from index_server.sources.read import Sources, list_sources
from index_server.store.snapshot.summary import graph_info


def build_snapshot(
    sources: Sequence[Any],
    out: Path,
    options: ReadOptions,
    shard_count: int,
    memory_limit: int | str | None,
    cluster: str | None,
    progress: Progress,
) -> BuildReport:
    start, watch, memory = time.monotonic(), MemoryWatch(), plan_memory(memory_limit)
    check_shards(shard_count)
    with explained_failures(out, memory), watch, work_folder(out) as work:
        listed = list_sources(sources, options)
        recipe = recipe_of(listed, out, shard_count, memory_limit)
        with (
            task_folder(work) as folder,
            local_pool(folder, memory) as here,
            nullcontext(here) if cluster is None else _dask(cluster, folder, listed, memory_limit) as workers,
            explained_failures(out, workers.memory),
        ):
            stages = Stages(workers, here, Exchange(folder), progress)
            staged = read_all(stages, listed) if cluster is None else _read_elsewhere(stages, listed)
            manifest, summary, warnings = write_snapshot(
                stages, staged, shard_count, work / "snapshot", recipe
            )
        progress("Saving", 0)
        publish(work / "snapshot", manifest, out)
    progress("Saving", 1)
    info, found = graph_info(summary, manifest), staged.findings
    return BuildReport(
        snapshot_id=info.snapshot_id,
        entities=info.entity_count,
        edges=info.edge_count,
        labels=info.steps_through(Kind.EDGE) // 2,
        skipped=found.skipped,
        shards=shard_count,
        size_bytes=info.size_bytes,
        seconds=time.monotonic() - start,
        warnings=(*found.warnings, *warnings, *watch.overrun_warnings(memory)),
        found_keys=tuple(found.found_keys),
    )


def _read_elsewhere(stages: Stages, sources: Sources) -> Staged:
    """Workers need whole paths, but messages name the files as the user did."""
    folder = (
        f"{Path.cwd()}{os.sep}" if Path.cwd().name and sources.places != sources.absolute().places else ""
    )
    try:
        staged = read_all(stages, sources.absolute())
    except BuildError as error:
        raise BuildError(str(error).replace(folder, "")) from None
    staged.findings.warnings[:] = [warning.replace(folder, "") for warning in staged.findings.warnings]
    return staged


def _dask(
    address: str, folder: Path, sources: Sources, memory_limit: int | str | None
) -> AbstractContextManager[Workers]:
    if not find_spec("distributed"):
        raise BuildError('A build on a cluster needs Dask. Run: pip install "gqbe[cluster]"')
    from index_server.build.tasks.cluster import dask_cluster  # Only a cluster pays for the import.

    return dask_cluster(address, folder, sources.absolute().places, memory_limit)

"""Time `gqbe build` against its peers, and measure what it makes.

    python -m benchmarks.build DATA/genes

The folder holds edges.tsv.gz. Every job runs in a process of its own, after a warm-up on a few edges,
so that no time includes loading a library. The last line printed is JSON.
"""

import argparse
import gzip
import json
import multiprocessing
import shutil
import time
import timeit
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple, TypeVar
from unittest.mock import patch
from urllib.parse import quote

import gqbe
from benchmarks.datasets import SOURCES
from benchmarks.memory import peak_bytes

Job = Callable[[Path, Path], object]
"""Reads a file and fills a folder."""
Figures = dict[str, float]
Result = TypeVar("Result")

_WARM_UP_LINES = 100


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_mb: float


def number_and_sort(edges: Path, out: Path) -> None:
    """What DuckDB does to be ready for hand-written joins: read the edges, number the ids, and sort."""
    import duckdb

    from benchmarks.speed.sql import load_edges

    with duckdb.connect(config={"temp_directory": str(out)}) as db:
        load_edges(db, edges)


def bulk_load(triples: Path, out: Path) -> None:
    from pyoxigraph import RdfFormat, Store

    Store(out).bulk_load(path=triples, format=RdfFormat.N_TRIPLES)


def build_without_scanner(triples: Path, out: Path) -> None:
    """A build in which pyoxigraph parses N-Triples, as it does Turtle. It shows the scanner's worth."""
    from pyoxigraph import parse

    from index_server.sources.rdf.lines import LineReader
    from index_server.sources.rdf.statements import Statements, from_quads

    def batches(reader: LineReader) -> Iterator[Statements]:
        for block in reader.source.blocks(reader.sink.bad_line):
            yield from_quads(enumerate(parse(block.data, reader.syntax, lenient=True)), reader.sink, "")

    with patch.object(LineReader, "batches", batches):
        gqbe.build(triples, out)


def against_peers(edges: Path, scratch: Path, runs: int) -> Figures:
    triples = _as_n_triples(edges, scratch / "edges.nt")
    figures: Figures = {}
    for form, source, name, peer in (
        ("edge_list", edges, "duckdb", number_and_sort),
        ("n_triples", triples, "pyoxigraph", bulk_load),
    ):
        pairs = [(measure(gqbe.build, source, scratch), measure(peer, source, scratch)) for _ in range(runs)]
        ours, theirs = map(min, zip(*pairs, strict=True))
        figures |= _named(form, ours) | _named(name, theirs)
        figures[f"{form}_over_{name}"] = ours.seconds / theirs.seconds
    figures |= _named("without_scanner", measure(build_without_scanner, triples, scratch))
    return figures


def growth(edge_count: int, memory_limit: str, scratch: Path) -> Figures:
    """Generated graphs with names and values: a tenth of the edges, all, and all within a memory limit."""
    figures: Figures = {}
    small, large = scratch / "small", scratch / "large"
    in_new_process(partial(_generate, small, edge_count // 10))
    in_new_process(partial(_generate, large, edge_count))
    for name, folder, limit in (
        ("tenth", small, None),
        ("limited", large, memory_limit),
        ("whole", large, None),
    ):
        job = partial(gqbe.build, memory_limit=limit)
        figures |= _named(name, measure(job, folder / SOURCES, scratch))
        if limit is None:
            figures |= {f"{name}_{key}": value for key, value in describe(scratch / "out").items()}
    return figures | {"whole_over_tenth": figures["whole_seconds"] / figures["tenth_seconds"]}


def generate_and_build(folder: Path, edge_count: int, seed: int, scratch: Path) -> Cost:
    in_new_process(partial(_generate, folder, edge_count, seed))
    return measure(gqbe.build, folder / SOURCES, scratch)


def describe(index: Path) -> Figures:
    """The size of a snapshot, and how long it takes to open."""
    from index_server.store.snapshot.manifest import read_manifest
    from index_server.store.snapshot.open import open_snapshot

    manifest, edge_count = read_manifest(index), open_snapshot(index)[0].info.edge_count
    arrays = [item for extents in manifest.parts.values() for item in extents.items()]
    table_bytes = sum(extent.end - extent.start for name, extent in arrays if name.startswith("Tables."))
    return {
        "table_bytes_per_edge": table_bytes / edge_count,
        "all_bytes_per_edge": manifest.size_bytes / edge_count,
        "open_ms": 1e3 * min(timeit.repeat(partial(open_snapshot, index), number=1, repeat=50)),
    }


def shard_balance(edges: Path, shard_count: int, scratch: Path) -> Figures:
    """What the host of the largest shard needs, where 1 is an even share of the unsharded snapshot."""
    from index_server.store.snapshot.manifest import SHARED, read_manifest

    whole = in_new_process(partial(gqbe.build, edges, scratch / "balance")).size_bytes
    in_new_process(partial(gqbe.build, edges, scratch / "balance", shards=shard_count))
    manifest = read_manifest(scratch / "balance")
    needed = manifest.size_of(SHARED) + max(map(manifest.size_of, manifest.parts))
    return {f"largest_of_{shard_count}_shards": needed * shard_count / whole}


def measure(job: Job, source: Path, scratch: Path) -> Cost:
    """Leaves the job's result in `scratch / "out"`."""
    return in_new_process(partial(_measure_here, job, source, scratch))


def _measure_here(job: Job, source: Path, scratch: Path) -> Cost:
    with TemporaryDirectory(dir=scratch) as folder:
        few = Path(folder, source.name)
        if source.is_dir():
            few.write_text("a\tnext\tb\nb\tnext\tc\n")
        else:
            open_file = gzip.open if source.suffix == ".gz" else open
            with open_file(source, "rb") as lines, open_file(few, "wb") as file:
                file.writelines(islice(lines, _WARM_UP_LINES))
        job(few, Path(folder, "out"))
    shutil.rmtree(scratch / "out", ignore_errors=True)
    start, cpu_start = time.perf_counter(), time.process_time()
    job(source, scratch / "out")
    seconds, cpu_seconds = time.perf_counter() - start, time.process_time() - cpu_start
    return Cost(seconds, cpu_seconds, peak_bytes() / 1e6)


def in_new_process(work: Callable[[], Result]) -> Result:
    # A spawned process would inherit this one's record of peak memory.
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
        return pool.submit(work).result()


def _generate(folder: Path, edge_count: int, seed: int = 0) -> None:
    from benchmarks.generate import generate

    generate(folder, edge_count, seed=seed)


def _as_n_triples(edges: Path, triples: Path) -> Path:
    with gzip.open(edges, "rt", encoding="utf-8") as lines, triples.open("w", encoding="utf-8") as file:
        for line in lines:
            terms = (
                f"<http://example.org/{quote(cell, safe=':')}>" for cell in line.rstrip("\n").split("\t")
            )
            file.write(f"{' '.join(terms)} .\n")
    return triples


def _named(name: str, cost: Cost) -> Figures:
    return {f"{name}_{field}": value for field, value in cost._asdict().items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--runs", type=int, default=3, help="the best of so many counts against the peers")
    parser.add_argument("--edges", type=int, default=5_000_000, help="of the generated graph; 0 for none")
    parser.add_argument("--memory-limit", default="1GB", help="for one build of the generated graph")
    arguments = parser.parse_args()
    edges = arguments.folder / "edges.tsv.gz"
    figures: Figures = {}
    with TemporaryDirectory() as folder:
        if arguments.runs:
            figures |= against_peers(edges, Path(folder), arguments.runs)
        figures |= shard_balance(edges, 4, Path(folder))
        if arguments.edges:
            figures |= growth(arguments.edges, arguments.memory_limit, Path(folder))
    for name, value in figures.items():
        print(f"{name:32} {value:10.2f}")
    print(json.dumps(figures))


if __name__ == "__main__":
    main()

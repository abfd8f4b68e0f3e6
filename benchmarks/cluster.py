"""Build a large generated graph on Dask workers, beside one of a tenth the size, and serve it.

    python -m benchmarks.cluster WORK [--edges 150000000] [--shards 4] [--workers 2] [--worker-memory 4GB]

The workers, the index servers and the query server are processes of this machine. WORK keeps the generated
graphs, which are used again, and the larger snapshot. Figures are printed as they come.
"""

import argparse
import os
import shutil
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import psutil
from distributed import Client, LocalCluster

import gqbe
from benchmarks import scale
from benchmarks.build import in_new_process
from benchmarks.datasets import SOURCES
from benchmarks.generate import LEAST_EDGES, generate
from benchmarks.report import print_table
from index_server.build.pipeline import build_snapshot
from index_server.sources.options import ReadOptions
from tests.servers.processes import cluster

_WATCH_SECONDS = 0.1


@dataclass
class Peaks:
    memory: int = 0
    """Of any one worker."""
    disk: int = 0


def generated(work: Path, edge_count: int) -> Path:
    folder = work / str(edge_count)
    if not folder.exists():
        draft = work / "generating"
        shutil.rmtree(draft, ignore_errors=True)
        in_new_process(partial(generate, draft, edge_count))
        draft.rename(folder)
    return folder


def build(client: Client, folder: Path, shard_count: int) -> float:
    """Prints what each stage took, and returns the seconds of all."""
    pids, peaks, started = set(client.run(os.getpid).values()), Peaks(), dict[str, float]()
    workers = [psutil.Process(pid) for pid in pids]
    cpu_before, ended = _cpu_seconds(workers), set[str]()

    def show(title: str, share: float) -> None:
        started.setdefault(title, time.monotonic())
        if share == 1 and title not in ended:
            ended.add(title)
            seconds = time.monotonic() - started[title]
            print(
                f"  {title:24} {seconds:7.1f} s {peaks.memory / 1e9:6.2f} GB {peaks.disk / 1e9:6.1f} GB disk"
            )

    print(f"\nBuilding {int(folder.name):,} edges. After each stage, the peaks so far:")
    with _watching(workers, folder, peaks):
        address = client.scheduler.address
        report = build_snapshot(
            [folder / SOURCES], folder / "index", ReadOptions(), shard_count, None, address, show
        )
    figures = {
        "edges": report.edges,
        "entities": report.entities,
        "seconds": report.seconds,
        "workers' CPU seconds": _cpu_seconds(workers) - cpu_before,
        "peak GB of a worker": peaks.memory / 1e9,
        "workers lost": len(pids - set(client.run(os.getpid).values())),
        "peak GB on disk": peaks.disk / 1e9,
        "snapshot GB": report.size_bytes / 1e9,
    }
    print_table(f"Snapshot {report.snapshot_id}", list(figures), [list(figures.values())])
    return report.seconds


def serve(folder: Path) -> None:
    start = time.monotonic()
    with cluster(folder / "index") as servers, ExitStack() as stack:
        print(f"\n{len(servers.index_servers)} index servers were ready in {time.monotonic() - start:.0f} s.")
        subject = scale.Subject(
            stack.enter_context(gqbe.connect(servers.query_server.address)), folder, folder / "index"
        )
        trials: list[scale.Trial] = []
        for trial in scale.measure([subject]):
            if trials and trial.kind != trials[-1].kind:
                scale.report([each for each in trials if each.kind == trials[-1].kind])
            trials.append(trial)
        scale.report(trials)
        named = [("query", servers.query_server), *enumerate(servers.index_servers)]
        rows = [[name, *_memory(psutil.Process(server.process.pid))] for name, server in named]
        print_table("The servers' memory", ["server", "processes", "GB", "GB in mapped files"], rows)


def _memory(server: psutil.Process) -> tuple[int, float, float]:
    """A page that several processes share counts once."""
    processes = server, *server.children(recursive=True)
    maps = [each for process in processes for each in process.memory_maps()]
    mapped = sum(each.pss for each in maps if each.path.endswith(".arrays"))
    return len(processes), sum(each.pss for each in maps) / 1e9, mapped / 1e9


def _cpu_seconds(workers: list[psutil.Process]) -> float:
    return sum(sum(worker.cpu_times()[:2]) for worker in workers if worker.is_running())


@contextmanager
def _watching(workers: list[psutil.Process], folder: Path, peaks: Peaks) -> Iterator[None]:
    done = threading.Event()

    def watch() -> None:
        ticks = 0
        while not done.wait(_WATCH_SECONDS):
            with suppress(psutil.Error, OSError):  # A worker or a file is gone.
                peaks.memory = max(peaks.memory, *(worker.memory_info().rss for worker in workers))
                if (ticks := ticks + 1) % 10 == 0:
                    files = folder.glob(".gqbe-build-*/**/*")
                    peaks.disk = max(peaks.disk, sum(file.stat().st_size for file in files))

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield
    finally:
        done.set()
        watcher.join()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("work", type=Path)
    parser.add_argument("--edges", type=int, default=150_000_000)
    parser.add_argument("--shards", type=int, default=4)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--worker-memory", default="4GB")
    parser.add_argument("--only", choices=["generate", "build", "serve"], help="one step of the three")
    arguments = parser.parse_args()
    sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
    sizes = LEAST_EDGES, arguments.edges // 10, arguments.edges
    tiny, tenth, whole = (generated(arguments.work.resolve(), edge_count) for edge_count in sizes)
    if arguments.only in (None, "build"):
        options = {
            "n_workers": arguments.workers,
            "threads_per_worker": 1,
            "memory_limit": arguments.worker_memory,
        }
        with (
            LocalCluster(host="127.0.0.1", dashboard_address="127.0.0.1:0", **options) as dask,
            Client(dask) as client,
        ):
            # No time below includes loading the libraries and the kernels.
            gqbe.build(
                tiny / SOURCES, tiny / "index", shards=4 * arguments.workers, cluster=dask.scheduler_address
            )
            short = build(client, tenth, arguments.shards)
            shutil.rmtree(tenth / "index")
            shutil.rmtree(whole / "index", ignore_errors=True)
            ratio = build(client, whole, arguments.shards) / short
            print(f"\nTen times the edges took {ratio:.1f} times as long.")
    if arguments.only in (None, "serve"):
        serve(whole)


if __name__ == "__main__":
    main()

"""How times and accuracy change as a generated graph grows.

    python -m benchmarks.scale [--edges 5000000 50000000] [--seed 0] [--work FOLDER]

Each graph is generated, built in a process of its own, and asked in-process. The graphs take turns, request
by request, so that a busy machine slows them alike. Accuracy is F1 for `table`, P@25 for `query`, and the
share of right first answers for `search`. Drawn searches are those of `benchmarks.keywords`.
"""

import argparse
import json
import random
import shutil
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from itertools import zip_longest
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

import gqbe
from benchmarks import build, keywords
from benchmarks.datasets import SOURCES
from benchmarks.report import print_table
from benchmarks.synthetic.workload import Job, jobs
from gqbe_common.kernels.arrays import Floats

_DRAWN_SEARCHES = 1_000
_WARM_UP_JOBS = 5


class Subject(NamedTuple):
    graph: gqbe.Graph
    """Opened or connected."""
    folder: Path
    """What `benchmarks.generate` wrote. Its sources are not needed."""
    snapshot: Path
    """The graph's index, from which searches are drawn."""


class Trial(NamedTuple):
    kind: str
    edges: int
    name: str
    milliseconds: float
    rounds: int | None = None
    exact: bool = False
    accuracy: float | None = None
    problem: str = ""


def measure(
    subjects: Sequence[Subject], seed: int = 0, only: str = "", clock: Callable[[], float] = time.perf_counter
) -> Iterator[Trial]:
    """Ask each graph the kinds of request whose name has `only` in it. The first of a kind only warm up."""
    sizes = [subject.graph.info().edges for subject in subjects]
    by_kind: dict[str, list[list[Job]]] = defaultdict(lambda: [[] for _ in subjects])
    for place, subject in enumerate(subjects):
        for job in jobs(subject.folder, keywords.draw_queries(subject.snapshot, _DRAWN_SEARCHES, seed)):
            if only in job.kind:
                by_kind[job.kind][place].append(job)
    for _, queues in sorted(by_kind.items()):
        for queue in queues:
            random.Random(seed).shuffle(queue)
        for number, turn in enumerate(zip_longest(*queues)):
            for subject, edges, job in zip(subjects, sizes, turn, strict=True):
                if job and (trial := _run(job, subject.graph, edges, clock)) and number >= _WARM_UP_JOBS:
                    yield trial


def _run(job: Job, graph: gqbe.Graph, edges: int, clock: Callable[[], float]) -> Trial:
    start = clock()
    try:
        result = job.ask(graph)
    except gqbe.Error as error:
        accuracy = 0.0 if job.judge else None
        return Trial(
            job.kind, edges, job.name, 1e3 * (clock() - start), accuracy=accuracy, problem=str(error)
        )
    timed = Trial(job.kind, edges, job.name, 1e3 * (clock() - start), result.stats.rounds, result.exact)
    return timed._replace(accuracy=job.judge(result) if job.judge else None, problem=result.inexact_reason)


def report(trials: Sequence[Trial]) -> None:
    """Growth compares a graph's times with those of the smallest."""
    groups: dict[tuple[str, int], list[Trial]] = defaultdict(list)
    for trial in trials:
        groups[trial.kind, trial.edges].append(trial)
    rows, smallest = [], dict[str, Floats]()
    for (kind, edges), own in sorted(groups.items()):
        times = np.percentile([trial.milliseconds for trial in own], (50, 95))
        growth = times / smallest[kind] if kind in smallest else None
        smallest.setdefault(kind, times)
        rounds = [trial.rounds for trial in own if trial.rounds is not None]
        judged = [trial.accuracy for trial in own if trial.accuracy is not None]
        rows.append([
            *(kind, edges, len(own), *times.tolist()),
            None if growth is None else "{:.1f} / {:.1f}".format(*growth),
            "{} / {}".format(*np.percentile(rounds, (50, 95), method="higher")) if rounds else None,
            f"{np.mean([trial.exact for trial in own]):.1%}",
            len(own) - len(rounds),
            float(np.mean(judged)) if judged else None,
        ])  # fmt: skip
    header = [
        "requests",
        "edges",
        "asked",
        "p50 ms",
        "p95 ms",
        "growth",
        "rounds",
        "exact",
        "failed",
        "accuracy",
    ]
    print_table("Asking; growth and rounds are p50 / p95", header, rows)


def prepare(work: Path, edge_count: int, seed: int) -> Path:
    """A folder with the tasks, `index` and what its build cost. One that is there already is used again."""
    folder = work / f"{edge_count}-{seed}"
    if not (folder / "build.json").exists():
        cost = build.generate_and_build(folder, edge_count, seed, folder)
        shutil.rmtree(folder / SOURCES)
        shutil.rmtree(folder / "index", ignore_errors=True)
        figures = [
            cost.seconds,
            cost.peak_mb,
            *build.describe((folder / "out").rename(folder / "index")).values(),
        ]
        (folder / "build.json").write_text(json.dumps([edge_count, *figures]))
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--edges", type=int, nargs="+", default=[5_000_000, 50_000_000])
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--work", type=Path, help="keep the snapshots here, and use those that are")
    parser.add_argument("--only", default="", help="the lines of the report that have this text")
    parser.add_argument("--log", type=Path, help="write each request's figures here, as a line of JSON")
    parser.add_argument("--cpu-time", action="store_true", help="count processor time, for a busy machine")
    arguments = parser.parse_args()
    with ExitStack() as stack:
        work = arguments.work or Path(stack.enter_context(TemporaryDirectory()))
        folders = [prepare(work, edge_count, arguments.seed) for edge_count in arguments.edges]
        header = ["edges", "seconds", "peak MB", "bytes an edge, text aside", "with text", "open, ms"]
        print_table("Building", header, [json.loads((each / "build.json").read_text()) for each in folders])
        subjects = [
            Subject(stack.enter_context(gqbe.open(each / "index")), each, each / "index") for each in folders
        ]
        clock = time.process_time if arguments.cpu_time else time.perf_counter
        trials = list(measure(subjects, arguments.seed, arguments.only, clock))
    if arguments.log:
        arguments.log.write_text("".join(f"{json.dumps(trial._asdict())}\n" for trial in trials))
    report(trials)


if __name__ == "__main__":
    main()

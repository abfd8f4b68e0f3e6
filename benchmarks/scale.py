"""How times and accuracy change as a generated graph grows.

    python -m benchmarks.scale [--edges 5000000 50000000] [--seed 0] [--work FOLDER]

Each graph is generated, built in a process of its own, and asked in-process for its planted tables and
trees, and for keywords drawn as in `benchmarks.keywords`.
"""

import argparse
import gzip
import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

import gqbe
from benchmarks import build, keywords
from benchmarks.accuracy import K, ask, judge
from benchmarks.report import print_table
from benchmarks.speed.timing import Timing, time_jobs
from benchmarks.tasks import read_tasks, trials

_DRAWN_QUERIES = 410
_SECONDS = 600.0


def measure(
    graph: gqbe.Graph, folder: Path, index: Path, seed: int
) -> Iterator[tuple[str, Timing, float | None]]:
    """Each kind of query, its times, and P@25 with three examples or the share of right first trees."""
    timed = partial(time_jobs, seconds=_SECONDS)
    asked = list(trials(read_tasks(folder / "examples.jsonl.gz"), None))
    for ranking in ("default", "paper"):
        timing = timed([partial(graph.query, each.examples, K, ranking=ranking) for each in asked])
        precision = mean(
            judge(ask(graph, ranking, examples, K), set(task.table) - set(examples)).precision
            for task, setting, examples in asked
            if setting == "3"
        )
        yield f"examples, {ranking}", timing, precision

    with gzip.open(folder / "keywords.jsonl.gz", "rt", encoding="utf-8") as lines:
        planted = {task["query"]: set(task["relevant"][0]) for task in map(json.loads, lines)}
    timing = timed([partial(graph.search, query) for query in planted])
    right = mean(
        any({entity.id for entity in tree.entities} == wanted for tree in graph.search(query).answers[:1])
        for query, wanted in planted.items()
    )
    yield "keywords, planted", timing, right

    drawn = keywords.draw_queries(index, _DRAWN_QUERIES, seed)
    for name, words in (("up to 4 words", range(5)), ("5 or 6 words", range(5, 7))):
        jobs = [partial(graph.search, query) for query in drawn if len(query.split()) in words]
        yield f"keywords, drawn, {name}", timed(jobs), None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--edges", type=int, nargs="+", default=[5_000_000, 50_000_000])
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--work", type=Path, help="where the temporary files go: 12 GB for 50 million edges")
    arguments = parser.parse_args()
    builds, queries = [], []
    for edge_count in arguments.edges:
        with TemporaryDirectory(dir=arguments.work) as scratch:
            folder, index = Path(scratch, "graph"), Path(scratch, "out")
            cost = build.generate_and_build(folder, edge_count, arguments.seed, Path(scratch))
            builds.append([edge_count, cost.seconds, cost.peak_mb, *build.describe(index).values()])
            with gqbe.open(index) as graph:
                queries += [
                    [name, edge_count, timing.p50, timing.p95, timing.exact_share, timing.failed, accuracy]
                    for name, timing, accuracy in measure(graph, folder, index, arguments.seed)
                ]
    header = ["edges", "seconds", "peak MB", "bytes an edge, text aside", "with text", "open, ms"]
    print_table("Building", header, builds)
    header = ["queries", "edges", "p50 ms", "p95 ms", "exact", "failed", "accuracy"]
    print_table("Asking", header, sorted(queries, key=lambda row: str(row[0])))


if __name__ == "__main__":
    main()

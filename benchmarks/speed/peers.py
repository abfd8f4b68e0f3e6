"""DuckDB on the same queries: running the SQL that the user meant, and handed the paper's finished MQG."""

import time
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np

import gqbe
from benchmarks.mqg_sql import MqgSql
from benchmarks.speed.drawing import Ask, K
from benchmarks.speed.sql import SqlGraph
from benchmarks.speed.timing import WARM_UP_JOBS, Timing, time_jobs

_HAND_WRITTEN = "DuckDB, hand-written SQL"
_HANDED_THE_MQG = "DuckDB, handed the MQG"
_MOST_SECONDS_A_QUERY = 1.0


def time_peers(
    sql: SqlGraph, index: Path, asks: Sequence[Ask], seconds: float
) -> dict[tuple[str, str], Timing]:
    timings = {("query", _HAND_WRITTEN): time_jobs([partial(sql.rows, ask.sql) for ask in asks])}
    if seconds:
        timings["paper", _HANDED_THE_MQG] = _time_mqg(MqgSql(sql), index, asks[WARM_UP_JOBS:], seconds)
    return timings


def _time_mqg(peer: MqgSql, index: Path, asks: Sequence[Ask], seconds: float) -> Timing:
    """A query that is stopped counts with the time that it had had, and as not exact."""
    outcomes, end = [], time.perf_counter() + seconds
    with gqbe.open(index) as graph:
        for ask in asks:
            with suppress(gqbe.Error):
                result = graph.query(ask.examples, k=K, ranking="paper")
                outcomes.append(peer.top(result, K, _MOST_SECONDS_A_QUERY))
            if time.perf_counter() > end:
                break
    p50, p95, p99 = np.percentile([1e3 * outcome.seconds for outcome in outcomes], (50, 95, 99)).tolist()
    finished = sum(outcome.answers is not None for outcome in outcomes)
    return Timing(p50, p95, p99, exact_share=finished / len(outcomes))

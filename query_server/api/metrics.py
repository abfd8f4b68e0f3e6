"""What a query server counts. The router adds its own."""

from functools import cache
from typing import Any

from prometheus_client import Counter, Gauge, Histogram

from gqbe.results import Stats

_SECONDS = [2**n / 4000 for n in range(17)]

PENDING = Gauge("gqbe_pending_requests", "Requests that run or wait in the queue.")
RETRIES = Counter("gqbe_probe_retries", "Batches of probes that a replica failed to answer.")
_REQUESTS = Counter("gqbe_requests", "Requests, by status code.", ["method", "code"])
_LATENCY = Histogram("gqbe_request_seconds", "Time to answer, queue included.", ["method"], buckets=_SECONDS)
_STAGES = Histogram("gqbe_stage_seconds", "Time in each stage.", ["method", "stage"], buckets=_SECONDS)
_ROUNDS = Histogram(
    "gqbe_rounds", "Rounds to the shards in one request.", ["method"], buckets=(2, 4, 6, 8, 12, 16, 32, 128)
)
_BYTES = Counter("gqbe_shard_bytes", "Bytes of probes and replies.", ["method"])
_INEXACT = Counter("gqbe_inexact_results", "Results that a budget cut short.", ["method"])


@cache
def _series(metric: Counter | Histogram, *labels: str) -> Any:
    """Finding a series takes longer than counting in it."""
    return metric.labels(*labels)


def count_request(method: str, code: str, seconds: float) -> None:
    _series(_REQUESTS, method, code).inc()
    if code == "OK":
        _series(_LATENCY, method).observe(seconds)


def count_search(method: str, stats: Stats, exact: bool) -> None:
    _series(_ROUNDS, method).observe(stats.rounds)
    _series(_BYTES, method).inc(stats.bytes_moved)
    _series(_INEXACT, method).inc(not exact)
    for stage in stats.stages:
        _series(_STAGES, method, stage.name).observe(stage.milliseconds / 1e3)

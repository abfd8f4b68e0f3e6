"""Runs every kernel once, on the sample graph, so that no caller waits for one to compile or load.

A new kind of request needs only an entry in `REQUESTS`. A test fails while some probe is never sent.
`python -m gqbe_app.serving.warm_up` fills the cache of compiled kernels, as an image's build does.
"""

import gc
import json
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import structlog
from filelock import FileLock
from xxhash import xxh3_64_hexdigest

from gqbe.errors import BuildError, UnknownNameError, UnknownWordError
from gqbe.messages import from_message, to_message
from gqbe.requests import (
    EditRequest,
    FillRequest,
    InfoRequest,
    LookupRequest,
    QueryRequest,
    ReportRequest,
    Request,
    RunRequest,
    SchemaRequest,
    SearchRequest,
    ShowRequest,
    TableRequest,
)
from gqbe.results import Edit
from gqbe_app.sample import sample_index
from gqbe_app.serving.compilers import compile_on_all_cores, help_to_compile
from gqbe_common.columns import read_layout
from gqbe_common.kernels.arrays import Ragged, int32s
from gqbe_common.kernels.cache import cache_folder
from gqbe_common.probes import wire
from gqbe_common.probes.adjacency import HasEdge, Scan, SemiJoin
from gqbe_common.probes.columns import ZERO, ReadColumn, ScanColumns
from gqbe_common.probes.features import Sample
from gqbe_common.probes.keywords import RankPostings
from gqbe_common.probes.postings import ANY_FIT, TERM, TYPED, DescribeText, FindPostings, HoldTerms
from gqbe_common.probes.protocol import Call, Probe, ShardSet
from gqbe_common.probes.values import FindTexts, LocateValues
from gqbe_common.text.tokens import hash_word
from index_server.service import answer_batch, probe_types
from index_server.store.probing import answer_probe
from index_server.store.snapshot.open import open_shard
from index_server.store.snapshot.shard import Shard
from query_server.cluster.fan_out import fan_out
from query_server.cluster.reader import Budget
from query_server.engine import answer

log = structlog.get_logger()

_YAHOO, _GOOGLE, _APPLE = ("Jerry Yang", "Yahoo!"), ("Sergey Brin", "Google"), ("Steve Jobs", "Apple")
_BORN_NEAR_THEIR_COMPANY = {
    "columns": [{"variable": "A"}, {"variable": "B"}],
    "core": [[["A", "founded", "B"]]],
    "conditions": [
        {"edges": [["A", "born_in", "x1"], ["B", "headquarters", "x1"]]},
        {"edges": [["A", "studied_at", "x2"], ["x2", "located_in", "x3"], ["x3", "state", "x4"]]},
    ],
}

REQUESTS: tuple[Request, ...] = (
    QueryRequest((_YAHOO,)),
    QueryRequest((_YAHOO, _GOOGLE), counter_examples=(_APPLE,), attributes=("*",)),
    QueryRequest((("Jerry Yang",), ("Sergey Brin",))),
    QueryRequest((("Jerry Yang", "Sunnyvale"),)),
    QueryRequest(((*_YAHOO, "Stanford University"),)),
    QueryRequest((_YAHOO, _GOOGLE), ranking="paper"),
    QueryRequest((("Jerry Yang", "Sunnyvale"),), ranking="paper"),
    QueryRequest((("Google",),), ranking="paper"),
    QueryRequest((("Jery Yang", "Yahoo!"),)),
    TableRequest((_YAHOO, _GOOGLE), counter_examples=(_APPLE,), where=("B LIKE '%o%'",)),
    TableRequest((("Google", "2"), ("Yahoo!", "2"), ("YouTube", "3"))),
    TableRequest((("John Carpenter", "299"), ("Wes Craven", "202")), where=("B > 100",)),
    TableRequest(
        (("Alien", "1979"), ("Jaws", "1975")),
        confirmed=(("Halloween", "1978"),),
        where=("A.genre IN ('Horror', 'Thriller')", "count(A.genre) < 3"),
    ),
    TableRequest(words="top 3 genres by number of films since 1980"),
    TableRequest((("Alien", "Ridley Scott"),), words='films with "lie" in their name, and who directed them'),
    TableRequest((("Seven Samurai", "207"), ("The Godfather Part II", "202")), whole=True),
    ReportRequest((("Film", "Minutes"), ("Alien", "117"), ("Total", "117"))),
    RunRequest(sql="SELECT name FROM film WHERE running_time > 180 ORDER BY 1"),
    RunRequest(saved=json.dumps(_BORN_NEAR_THEIR_COMPANY), page_size=3),
    EditRequest(edits=(Edit("start", ("Film",)), Edit("where", ("A.genre = 'Horror'",)))),
    FillRequest((_YAHOO, _GOOGLE), (("Bill Gates", ""), ("", "Netflix"))),
    SearchRequest("stanford yahoo company"),
    SearchRequest("stanfrod"),
    SearchRequest(entities=("Jerry Yang", "Larry Page")),
    LookupRequest("stanfrd"),
    ShowRequest("Yahoo!"),
    InfoRequest(),
    SchemaRequest(),
)
# What only a larger graph makes a request send.
_KEYS, _STEPS = int32s(range(8)), int32s([0, 1] * 4)
_TERMS = Ragged(
    np.array([0, 3, 5], np.int64), np.array([TERM, ANY_FIT, -1, TYPED, hash_word("film")], np.int64)
)
_NO_TABLES: list[Ragged[Any]] = [Ragged(np.zeros(1, np.int64), np.empty(0, each)) for each in ("u4", "f8")]
_RARE_PROBES: tuple[Probe[Any], ...] = (
    Sample(step=0, size=8),
    FindTexts(np.zeros(1)),
    LocateValues(_STEPS, np.zeros(8)),
    HasEdge(_KEYS, _STEPS, targets=_KEYS),
    SemiJoin(_KEYS, targets=int32s(range(200)), step_end=20),
    DescribeText(),
    ReadColumn("", 0),
    ScanColumns("", int32s([ZERO, 0, 0, 0]), _NO_TABLES[0], _NO_TABLES[1], 1, int32s([]), 0),
    HoldTerms(_KEYS, _TERMS),
    RankPostings(_TERMS, np.array([0.5]), np.array([0.01]), term=0, limit=8),
)
_TURN_SECONDS = 300
_PATIENT = Budget(seconds=600.0)


def warm_up() -> None:
    with _turn_to_compile():
        try:
            index = sample_index()
        except (
            BuildError,
            OSError,
        ) as error:  # Such a host still serves. Each kernel waits for its first use.
            log.warning("no warm-up", why=str(error))
            return
        compile_on_all_cores(partial(_rehearse_on, index), [__spec__.name, str(index)])
    gc.collect()
    gc.freeze()  # Later collections then skip numba's many objects, and leave a fork's pages shared.


def warm_up_columns(shard: Shard) -> None:
    """The kernels that only large tables reach, of which the sample has none."""
    keys, step = int32s([shard.number]), read_layout(shard.info.columns).steps[0].step
    for probe in (Scan(step, limit=1), HoldTerms(keys, _TERMS), FindPostings(_TERMS, 1)):
        answer_probe(shard, probe)


def _rehearse_on(index: Path, start: float) -> None:
    rehearse(_ClusterInProcess(open_shard(index, 0)), start)


def rehearse(shards: ShardSet, start: float = 0) -> None:
    """Send all the requests, from this share of the way through them."""
    first = int(start * len(REQUESTS))
    for request in REQUESTS[first:] + REQUESTS[:first]:
        try:
            with suppress(UnknownNameError, UnknownWordError):  # Suggestions have kernels too.
                to_message(answer(from_message(to_message(request)), shards, Call(), _PATIENT))
        except Exception:  # A fault in one sort of request must not keep a server from the others.
            log.exception("warm-up failed", request=repr(request))
    fan_out(shards, _RARE_PROBES, Call())


@contextmanager
def _turn_to_compile() -> Iterator[None]:
    """Of one installation's servers that start together, one compiles and the others load."""
    installation = xxh3_64_hexdigest(os.fsencode(__file__))
    with ExitStack() as stack:
        with suppress(OSError):  # The cache is read-only, or the holder of the lock hangs.
            stack.enter_context(FileLock(cache_folder() / f"{installation}.lock", timeout=_TURN_SECONDS))
        yield


class _ClusterInProcess:
    """A lone shard behind everything that a probe meets in a cluster, but for the network."""

    def __init__(self, shard: Shard, copies: int = 1) -> None:
        self.info = shard.info._replace(shard_count=copies)
        self.built_at = shard.built_at
        self._shard = shard
        self._probe_types = probe_types()
        self._doubled = _ClusterInProcess(shard, 2) if copies == 1 else None

    def send(self, batches: Sequence[Sequence[Probe[Any]]], call: Call) -> list[list[Any]]:
        if self._doubled:
            fan_out(self._doubled, batches[0], call)  # For the kernels that split and merge.
        return [self._answer(batch, call) for batch in batches]

    def _answer(self, batch: Sequence[Probe[Any]], call: Call) -> list[Any]:
        probes = wire.decode_probes([wire.encode_probes(batch)], self._probe_types)
        return wire.decode_replies([answer_batch(self._shard, probes, call)], batch)


if __name__ == "__main__":
    if sys.argv[1:]:
        help_to_compile(partial(_rehearse_on, Path(sys.argv[1])), *sys.argv[2:])
    else:
        warm_up()

"""Both servers' work in one process, with no network between them."""

import math
import time
from os import PathLike
from pathlib import Path
from typing import Any

from gqbe.errors import Error, InvalidRequestError, NotConnectedError
from gqbe.requests import Request, RunRequest
from gqbe_common.kernels.registry import registry
from gqbe_common.probes.protocol import Call, ShardSet
from index_server.store.probing import LocalShards
from index_server.store.snapshot.open import open_snapshot
from query_server.cluster.reader import Budget
from query_server.engine import answer

_RUN_BUDGET = Budget(seconds=60.0, rows=16_000_000)
"""Whoever runs a query wants all of its rows, and shares this process with nobody."""


def open_shards(path: str | PathLike[str] | None) -> ShardSet:
    """The shards of the index in a folder, or of the sample graph."""
    if path is None:
        from gqbe_app.sample import sample_index

        path = sample_index()
    return LocalShards(open_snapshot(Path(path)))


class LocalEngine:
    """The SDK's transport for `gqbe.open`."""

    def __init__(self, path: str | None) -> None:
        self._shards = open_shards(path)
        self._budget = Budget()

    def send(self, request: Request, timeout: float | None) -> Any:
        return self.answer(request, self.new_call(timeout))

    def new_call(self, timeout: float | None) -> Call:
        return Call(deadline=math.inf if timeout is None else time.monotonic() + timeout)

    def answer(self, request: Request, call: Call) -> Any:
        budget = _RUN_BUDGET if isinstance(request, RunRequest) else self._budget
        try:
            call.check()
            while True:
                compiled = registry.compilations
                # Compiling on first use can take the whole budget, which is meant for searching.
                try:
                    result = answer(request, self._shards, call, budget)
                except (NotConnectedError, InvalidRequestError):
                    if registry.compilations == compiled:
                        raise
                else:
                    if registry.compilations == compiled or getattr(result, "exact", True):
                        return result
        except Error:
            raise
        except Exception as fault:
            raise Error(f"A fault in gqbe stopped the request: {fault!r}") from fault

    def close(self) -> None:
        """The files are unmapped when the last running request lets go of them."""

"""Decides which batches of probes may run on the event loop."""

import time
from collections.abc import Iterable

QUICK_SECONDS = 0.002
_PENALTY = 100


class Pacing:
    """Most probes take less time than handing them to a thread would, but their size does not tell which.

    So a kind of probe that was slow stays off the loop for a hundred times as long as it took, and can
    hold the loop for a hundredth of the time at most.
    """

    def __init__(self) -> None:
        self._slow_until: dict[type, float] = {}

    def expects_quick(self, kinds: Iterable[type]) -> bool:
        now = time.monotonic()
        return all(self._slow_until.get(kind, 0.0) <= now for kind in kinds)

    def record(self, kinds: Iterable[type], seconds: float) -> None:
        if seconds > QUICK_SECONDS:
            until = time.monotonic() + _PENALTY * seconds
            for kind in kinds:
                self._slow_until[kind] = max(until, self._slow_until.get(kind, 0.0))

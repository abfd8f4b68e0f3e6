"""What a query server keeps of its snapshots between requests: their schemas and their small labels.

Snapshots never change, so nothing here goes stale. No answer is kept.
"""

import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

MOST_BYTES = 64 << 20

Kept = TypeVar("Kept")


class Cache:
    """Past its size, it forgets what it learnt first."""

    def __init__(self, most_bytes: int) -> None:
        self._entries: dict[Hashable, tuple[Any, int]] = {}
        self._free = most_bytes
        self._lock = threading.Lock()

    def recall(self, key: Hashable, learn: Callable[[], Kept], size: Callable[[Kept], int]) -> Kept:
        if (entry := self._entries.get(key)) is None:
            learnt = learn()
            entry = learnt, size(learnt)
            self._keep(key, entry)
        kept: Kept = entry[0]
        return kept

    def _keep(self, key: Hashable, entry: tuple[Any, int]) -> None:
        with self._lock:
            if key not in self._entries:
                self._entries[key] = entry
                self._free -= entry[1]
            while self._free < 0:
                self._free += self._entries.pop(next(iter(self._entries)))[1]


CACHE = Cache(MOST_BYTES)

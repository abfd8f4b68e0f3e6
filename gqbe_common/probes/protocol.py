"""The shard protocol: a query server sends probes, and each shard replies to its own.

A probe is a dataclass and its reply is a named tuple. Their fields are one-dimensional arrays (see
`arrays`), ragged arrays, ints, floats, bools, strings, bytes or lists of strings. Those declarations
are all that the wire format and the splitting over shards need.
"""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Generic, Protocol, TypeVar, dataclass_transform

from gqbe.errors import CancelledError, DeadlineExceededError, InvalidRequestError
from gqbe_common.graph import GraphInfo
from gqbe_common.kernels.arrays import Nodes

Reply = TypeVar("Reply", bound=tuple[Any, ...])

MAX_REPLY_VALUES = 1 << 25
"""A shard refuses a probe whose reply would hold more values than this."""


@dataclass(slots=True)
class Probe(Generic[Reply]):
    wire_name: ClassVar[str]

    def check(self, info: GraphInfo) -> None:
        """Refuse a probe from the network that would lead a kernel outside its arrays.

        The types of the fields, the ranges of `Nodes` and `Steps`, the starts of ragged arrays, the
        lengths of per-key fields and the ownership of keys have been checked already.
        """


@dataclass(slots=True)
class KeyedProbe(Probe[Reply]):
    """A question about each of `keys`. A shard sees only the keys that it owns.

    Each field of the reply is a ragged array or a list with an entry for each key, or an array
    with the same number of values for each key.
    """

    keys: Nodes
    per_key: ClassVar[tuple[str, ...]] = ()
    """The other fields that hold one value for each key."""


@dataclass(slots=True)
class BroadcastProbe(Probe[Reply]):
    """A question that every shard answers for its own nodes."""

    def merge(self, replies: Sequence[Reply]) -> Reply:
        """The reply that a single shard holding everything would have given."""
        raise NotImplementedError


Declared = TypeVar("Declared", bound=Probe[Any])


@dataclass_transform()
def probe(wire_name: str) -> Callable[[type[Declared]], type[Declared]]:
    """Declare a probe. The network knows it by `wire_name`, whatever its class and module are called."""

    def declare(probe_type: type[Declared]) -> type[Declared]:
        probe_type.wire_name = wire_name
        return dataclass(slots=True)(probe_type)

    return declare


@probe("describe")
class Describe(BroadcastProbe[GraphInfo]):
    def merge(self, replies: Sequence[GraphInfo]) -> GraphInfo:
        return replies[0]


def demand(condition: object, complaint: str) -> None:
    if not condition:
        raise InvalidRequestError(f"Malformed probe: {complaint}.")


@dataclass(slots=True)
class Call:
    """One request on its way through the servers."""

    request_id: str = ""
    deadline: float = float("inf")
    """On the clock of `time.monotonic`."""
    cancelled: bool = False
    bytes_moved: int = 0
    retries: int = 0
    """The batches of probes that a replica failed to answer."""
    metadata: list[tuple[str, str]] = field(default_factory=list)
    """What to pass on to the shards, such as a trace's context."""

    def check(self) -> None:
        """Stop the work if nobody waits for it any longer."""
        if self.cancelled:
            raise CancelledError("The request was cancelled.")
        if time.monotonic() > self.deadline:
            raise DeadlineExceededError("The deadline passed. Allow more time, or ask for less.")


class ShardSet(Protocol):
    """All the shards of one snapshot."""

    @property
    def info(self) -> GraphInfo: ...

    @property
    def built_at(self) -> str:
        """It is not in `info`, since the same snapshot may be built at several times."""
        ...

    def send(self, batches: Sequence[Sequence[Probe[Any]]], call: Call) -> list[list[Any]]:
        """One round: give `batches[i]`, which may be empty, to shard `i`, and wait for all replies."""
        ...

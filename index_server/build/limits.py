"""The largest graph that a snapshot can hold."""

from gqbe.errors import BuildError

MAX_SHARDS = 256
MAX_NODES = 2**31 - 1
MAX_LABELS = 1_000_000
MAX_NEIGHBOURS = 2**32 - 2
"""In one shard, whose offsets have 32 bits. An edge is a neighbour of both its ends."""


def check_shards(count: object) -> None:
    if not isinstance(count, int) or not 1 <= count <= MAX_SHARDS:
        raise BuildError(f"The number of shards must be from 1 to {MAX_SHARDS}, not {count!r}.")


def check_nodes(count: int) -> None:
    if count > MAX_NODES:
        raise BuildError(f"The graph has {count:,} nodes, and an index holds at most {MAX_NODES:,}.")


def check_labels(count: int) -> None:
    if count > MAX_LABELS:
        raise BuildError(
            f"The graph has {count:,} labels, and an index holds at most {MAX_LABELS:,}. "
            "If the wrong column was read as the label, name the columns with --columns."
        )


def check_neighbours(count: int) -> None:
    if count > MAX_NEIGHBOURS:
        raise BuildError(
            f"A shard would hold more than {MAX_NEIGHBOURS:,} ends of edges. Use more shards (--shards)."
        )

"""Where queries go for now. A copy works in another process, with connections of its own."""

from typing import NamedTuple

from gqbe.errors import UnavailableError
from query_server.cluster.remote import RemoteShards


class Routes(NamedTuple):
    ranked: tuple[RemoteShards, ...] = ()
    """The complete snapshots that queries may read, best first."""
    live: RemoteShards | None = None
    """The best of them or, while there is none, the last that was."""
    why_none: str = ""

    def current(self) -> RemoteShards:
        """The shards for a new query. It notices a lost shard before the router does, so a failure counts."""
        if shards := next((shards for shards in self.ranked if not shards.failed_just_now), self.live):
            return shards
        raise UnavailableError(self.why_none)

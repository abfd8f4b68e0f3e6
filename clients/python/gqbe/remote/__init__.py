"""Graphs on a server."""

from typing import TypedDict, Unpack

from gqbe.graph import Graph
from gqbe.local import Path


class ConnectOptions(TypedDict, total=False):
    timeout: float | None
    """Seconds for each call that sets no timeout of its own. Default 30; None waits for ever."""
    retry_seconds: float
    """How long to go on trying while the server is unavailable. Default 3."""
    tls: bool | None
    """Default: GQBE_TLS, or else whether a certificate is given."""
    ca_cert: Path | None
    """A PEM file with the authority to trust. Default: GQBE_CA_CERT, or else the public ones."""
    client_cert: Path | None
    """A PEM file with this client's certificate. Default: GQBE_CLIENT_CERT."""
    client_key: Path | None
    """A PEM file with that certificate's key. Default: GQBE_CLIENT_KEY."""
    token: str | None
    """A bearer token. Default: the first in the token file, or else GQBE_TOKEN. "" sends none."""
    token_file: Path | None
    """A file that holds the token. Default: GQBE_TOKEN_FILE."""


def connect(address: str, **options: Unpack[ConnectOptions]) -> Graph:
    """Reach the query server at "host:port". The first call makes the connection.

    The options are timeout, retry_seconds, tls, ca_cert, client_cert, client_key, token and token_file.
    """
    from gqbe.remote.endpoint import Endpoint
    from gqbe.remote.transports import Channel

    return Graph(Channel(Endpoint(address, **options)))

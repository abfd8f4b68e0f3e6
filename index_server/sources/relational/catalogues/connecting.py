"""Opens a database on a server by its URL."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pkgutil import resolve_name

from gqbe.errors import BuildError
from index_server.sources.relational.catalogues.server import Server, cause_of
from index_server.sources.relational.catalogues.url import parse_url
from index_server.sources.sink import Sink

# Each module imports its driver, which is optional.
_SERVERS = {"postgresql": "postgresql:PostgreSQL", "mysql": "mysql:MySQL"}


@contextmanager
def open_server(address: str, sink: Sink) -> Iterator[Server]:
    url = parse_url(address)
    try:
        server: type[Server] = resolve_name(f"{__package__}.{_SERVERS[url.kind]}")
    except ImportError:
        raise BuildError(f'Reading {url.name} needs a driver. Run: pip install "gqbe[{url.kind}]"') from None
    try:
        with ExitStack() as connections:
            yield server(url, connections, sink)
    except server.error as error:
        cause = cause_of(error)
        is_missing = "no password" in cause or "password: NO" in cause
        advice = f" Give the password in {server.password_places}." * is_missing
        raise BuildError(f"Cannot read the database {url.name}: {cause}.{advice}") from None

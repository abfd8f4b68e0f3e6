"""`gqbe serve`, `gqbe index-server` and `gqbe query-server`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from gqbe_app.serving.options import HopOptions, SearchOptions, ServerOptions, with_option_groups


@with_option_groups
def serve(
    *,
    index: Annotated[
        Path | None, Option(metavar="DIR", envvar="GQBE_INDEX", help="The index. Default: the sample graph.")
    ] = None,
    server: ServerOptions,
    search: SearchOptions,
) -> None:
    """Serve a graph from this machine."""
    from gqbe_app.serving.roles import run_both

    run_both(index, server, search)


@with_option_groups
def index_server(
    *,
    index: Annotated[Path, Option(metavar="DIR", envvar="GQBE_INDEX", help="The index.")],
    shard: Annotated[int, Option(metavar="I", help="Which of its shards, from 0.")] = 0,
    server: ServerOptions,
) -> None:
    """Serve one shard to query servers."""
    from gqbe_app.serving.roles import run_index_server

    run_index_server(index, shard, server)


@with_option_groups
def query_server(*, hop: HopOptions, server: ServerOptions, search: SearchOptions) -> None:
    """Serve a graph whose shards are on index servers."""
    from gqbe_app.serving.roles import run_query_server

    run_query_server(hop, server, search)

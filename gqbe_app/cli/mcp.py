"""`gqbe mcp`."""

from functools import partial
from importlib.util import find_spec

from gqbe import aio
from gqbe.errors import UnavailableError
from gqbe_app.cli.options import Session, asks_a_graph


@partial(asks_a_graph, without=("json", "csv"))
def mcp(session: Session) -> None:
    """Give an AI assistant read-only tools for a graph.

    It speaks the Model Context Protocol on standard input and output.
    """
    if find_spec("mcp") is None:
        raise UnavailableError('This needs the MCP SDK. Install it with: pip install "gqbe[mcp]"')
    from gqbe_app.agents.server import mcp_server

    mcp_server(session.reach(aio), session.timeout).run()

"""The options of every command that asks a graph something."""

import os
import shlex
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import wraps
from inspect import Parameter, signature
from operator import methodcaller
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from typer import Option

import gqbe
from gqbe.errors import InvalidRequestError, UnknownNameError, UnknownWordError
from gqbe.requests import Row
from gqbe_app.cli import terminal


def repeatable(flag: str, metavar: str, meaning: str) -> Any:
    return Option(flag, metavar=metavar, help=f"{meaning} Repeatable.")


Style = Literal["text", "json", "csv"]
K = Annotated[int, Option("-k", "--k", metavar="N", help="How many answers.")]
IgnoreLabels = Annotated[
    list[str] | None, repeatable("--ignore-label", "LABEL", "A relation or attribute not to use.")
]
Where = Annotated[
    list[str] | None,
    repeatable("--where", "CONDITION", 'As in SQL, with A, B, ... for the columns: "B < 10".'),
]

_RETRY_SECONDS = 1.0
"""Someone at a prompt would rather hear soon that the server is down."""


class Session(NamedTuple):
    graph: gqbe.Graph
    style: Style
    timeout: float | None
    source: tuple[str, ...]
    """The arguments that reach the same graph, for the commands that we suggest."""
    reach: Callable[[Any], Any]
    """Gives the same graph by another API, such as `gqbe.aio`."""


def asks_a_graph(command: Callable[..., None], without: Sequence[str] = ()) -> Callable[..., None]:
    """Give a command the parameters of `_open_session` as options, in place of its first parameter."""
    own = list(signature(command).parameters.values())[1:]
    shared = {name: each for name, each in signature(_open_session).parameters.items() if name not in without}

    @wraps(command)
    def run(**options: Any) -> None:
        session = _open_session(**{name: options.pop(name) for name in shared})
        with session.graph, _hint_at_the_sample(session):
            command(session=session, **options)

    parameters = [each.replace(kind=Parameter.KEYWORD_ONLY) for each in (*own, *shared.values())]
    run.__signature__ = signature(command).replace(parameters=parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    return run


@contextmanager
def hint_at_bars(rows: Sequence[Row], example: str) -> Iterator[None]:
    """An unknown name in a single column is often a row that lacks its quotes or its bars."""
    try:
        yield
    except UnknownNameError as error:
        if rows and len(rows[0]) == 1:
            error.add_note(f'Quote each example, and put a bar between its columns: "{example}".')
        raise


@contextmanager
def _hint_at_the_sample(session: Session) -> Iterator[None]:
    try:
        yield
    except (UnknownNameError, UnknownWordError) as error:
        if not (session.source or os.environ.get("GQBE_INDEX") or os.environ.get("GQBE_SERVER")):
            error.add_note("This is the sample graph. To ask your own data, add --index DIR.")
        raise


def _say_if_stale(index: str) -> None:
    from index_server.store.snapshot.recipe import changed_files  # Asking a server needs no engine.

    if changed := changed_files(Path(index).expanduser()):
        state = "is newer than the index" if Path(changed[0]).exists() else "is gone"
        others = f", and {terminal.counted(len(changed) - 1, 'more file')} changed" * (len(changed) > 1)
        command = shlex.join(["gqbe", "refresh", "--index", index])
        terminal.warn(f"Note: {changed[0]} {state}{others}. To update the index, run: {command}")


def _file(meaning: str) -> Any:
    return Option(metavar="FILE", help=meaning)


def _open_session(
    json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
    csv: Annotated[bool, Option("--csv", help="Print a CSV table.")] = False,
    index: Annotated[
        str | None,
        Option(metavar="DIR", help="The index to ask. Default: GQBE_INDEX, or else the sample graph."),
    ] = None,
    server: Annotated[
        str | None, Option(metavar="HOST:PORT", help="The server to ask instead. Default: GQBE_SERVER.")
    ] = None,
    timeout: Annotated[
        float | None, Option(metavar="SECONDS", envvar="GQBE_TIMEOUT", help="Give up after this long.")
    ] = None,
    tls: Annotated[
        bool | None, Option("--tls/--no-tls", help="Use TLS. Default: GQBE_TLS, or on with a certificate.")
    ] = None,
    ca_cert: Annotated[Path | None, _file("The authority to trust. Default: GQBE_CA_CERT.")] = None,
    client_cert: Annotated[
        Path | None, _file("This client's certificate. Default: GQBE_CLIENT_CERT.")
    ] = None,
    client_key: Annotated[Path | None, _file("That certificate's key. Default: GQBE_CLIENT_KEY.")] = None,
    token_file: Annotated[
        Path | None, _file("Holds the bearer token. Default: GQBE_TOKEN_FILE, or the token in GQBE_TOKEN.")
    ] = None,
) -> Session:
    if json and csv:
        raise InvalidRequestError("Choose --json or --csv, not both.")
    style: Style = "json" if json else "csv" if csv else "text"
    source = ("--server", server) if server else ("--index", index) if index else ()
    # Either option overrides both variables.
    if index is None and server is None:
        index, server = os.environ.get("GQBE_INDEX") or None, os.environ.get("GQBE_SERVER") or None
    if server is None:
        graph = gqbe.open(index)
        if index is not None:
            _say_if_stale(index)
        return Session(graph, style, timeout, source, methodcaller("open", index))
    if index is not None:
        raise InvalidRequestError("Choose --index (GQBE_INDEX) or --server (GQBE_SERVER), not both.")
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")  # Our error says what its log would.
    connect = methodcaller(
        "connect",
        server,
        retry_seconds=_RETRY_SECONDS,
        tls=tls,
        ca_cert=ca_cert,
        client_cert=client_cert,
        client_key=client_key,
        token_file=token_file,
    )
    return Session(connect(gqbe), style, timeout, source, connect)

"""The options that the servers share, in groups."""

from collections.abc import Callable
from dataclasses import dataclass, is_dataclass
from functools import wraps
from inspect import Parameter, signature
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Option


def _address(meaning: str) -> Any:
    return Option(metavar="HOST:PORT", help=meaning)


def _file(meaning: str, variable: str | None = None) -> Any:
    return Option(metavar="FILE", envvar=variable, help=meaning)


@dataclass(frozen=True)
class ServerOptions:
    listen: Annotated[str, _address("Where to serve gRPC. Port 0 takes a free one.")] = "127.0.0.1:50051"
    health: Annotated[str | None, _address("Also serve gRPC health here, alone and without TLS.")] = None
    metrics: Annotated[str | None, _address("Serve Prometheus metrics here, at /metrics.")] = None
    tls_cert: Annotated[Path | None, _file("This server's certificate chain.")] = None
    tls_key: Annotated[Path | None, _file("That certificate's key.")] = None
    client_ca: Annotated[Path | None, _file("Demand client certificates from this authority.")] = None
    token_file: Annotated[
        Path | None, _file("Demand one of these tokens, one a line. Default: GQBE_TOKEN.", "GQBE_TOKEN_FILE")
    ] = None
    insecure: Annotated[
        bool, Option("--insecure", help="Go beyond loopback without TLS and authentication.")
    ] = False
    workers: Annotated[
        int | None,
        Option(
            min=1, max=1024, metavar="N", help="Requests to work on at once. Default: by cores and memory."
        ),
    ] = None
    queue: Annotated[int, Option(min=0, metavar="N", help="Requests that may wait. More are refused.")] = 64
    grace: Annotated[
        float, Option(min=0, metavar="SECONDS", help="How long running requests may take after SIGTERM.")
    ] = 10.0
    log_level: Annotated[Literal["debug", "info", "warning", "error"], Option(help="What to log.")] = "info"
    otlp_endpoint: Annotated[
        str | None, Option(metavar="URL", help="Send traces to this OpenTelemetry collector, over gRPC.")
    ] = None


@dataclass(frozen=True)
class SearchOptions:
    http: Annotated[str | None, _address("Also serve the explorer page and the JSON API here.")] = None
    allow_origin: Annotated[
        list[str] | None, Option(metavar="URL", help="Let this site's pages call the JSON API. Repeatable.")
    ] = None
    budget_seconds: Annotated[
        float, Option(min=0, metavar="SECONDS", help="After this long, a search returns what it has.")
    ] = 5.0
    budget_rows: Annotated[int, Option(min=1, metavar="N", help="The rows that a search may hold.")] = (
        4_000_000
    )
    budget_megabytes: Annotated[
        int, Option(min=1, metavar="N", help="What all running searches may hold together.")
    ] = 1024


@dataclass(frozen=True)
class HopOptions:
    index_server: Annotated[
        list[str], _address("An index server, or a DNS name for several. Repeatable, in any order.")
    ]
    index_ca: Annotated[Path | None, _file("Reach the index servers by TLS, trusting this authority.")] = None
    index_cert: Annotated[Path | None, _file("The certificate to show to the index servers.")] = None
    index_key: Annotated[Path | None, _file("That certificate's key.")] = None
    index_name: Annotated[
        str | None, Option(metavar="HOST", help="The name in their certificates, if it is not their address.")
    ] = None
    index_token_file: Annotated[
        Path | None, _file("The token to show to the index servers. Default: GQBE_INDEX_TOKEN.")
    ] = None
    snapshot: Annotated[
        str | None, Option(metavar="ID", help="Read only this snapshot. Default: the latest complete build.")
    ] = None


def with_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the fields of its dataclass parameters as options, in place of those parameters."""
    declared = signature(command).parameters
    groups: dict[str, Any] = {
        name: each.annotation for name, each in declared.items() if is_dataclass(each.annotation)
    }

    @wraps(command)
    def run(**options: Any) -> None:
        for name, group in groups.items():
            options[name] = group(**{field: options.pop(field) for field in signature(group).parameters})
        command(**options)

    parameters = [
        option.replace(kind=Parameter.KEYWORD_ONLY)
        for name, each in declared.items()
        for option in (signature(groups[name]).parameters.values() if name in groups else [each])
    ]
    run.__signature__ = signature(command).replace(parameters=parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    return run

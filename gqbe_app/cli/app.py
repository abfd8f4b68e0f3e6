"""Finds the command that was asked for, runs it, and turns a failure into a short message."""

import io
import os
import sys
from collections.abc import Sequence
from pkgutil import resolve_name
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperOption

from gqbe.errors import Error, UnauthenticatedError
from gqbe_app.cli import terminal

COMMANDS = {
    "ask": "table:ask",
    "table": "table:table",
    "run": "table:run",
    "schema": "schema:schema",
    "query": "query:query",
    "fill": "fill:fill",
    "search": "search:search",
    "relate": "search:relate",
    "lookup": "browse:lookup",
    "show": "browse:show",
    "info": "browse:info",
    "mcp": "mcp:mcp",
    "build": "build:build",
    "refresh": "build:refresh",
    "verify": "build:verify",
    "serve": "servers:serve",
    "index-server": "servers:index_server",
    "query-server": "servers:query_server",
}


def run(arguments: Sequence[str]) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        try:
            _app(arguments)(arguments, prog_name="gqbe", auto_envvar_prefix="GQBE")
        finally:
            _flush()
    except Error as error:
        _report(error)
        sys.exit(1)
    except OSError as error:
        if not isinstance(error, BrokenPipeError):
            place = f"{error.filename}: " if error.filename else ""
            terminal.warn(f"Error: {place}{error.strerror or error}.")
        sys.exit(1)


def _flush() -> None:
    try:
        sys.stdout.flush()
    except OSError:
        # Python would try again on its way out, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise


class _Command(TyperCommand):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # The rule for the variables' names is given once, in the main help.
        for option in self.params:
            if isinstance(option, TyperOption):
                option.show_envvar = option.envvar is not None


def _app(arguments: Sequence[str]) -> typer.Typer:
    app = typer.Typer(
        callback=_gqbe,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    # Only a listing needs every command's module.
    for name in arguments[:1] if arguments and arguments[0] in COMMANDS else COMMANDS:
        app.command(name, cls=_Command)(resolve_name(f"gqbe_app.cli.{COMMANDS[name]}"))
    return app


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"gqbe {version('gqbe')}")
        raise typer.Exit


def _gqbe(
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, allow_from_autoenv=False, help="Show the version."
        ),
    ] = False,
) -> None:
    """Get answers from a database or a knowledge graph, in words or by example.

    \b
    Try it on the sample graph:
      gqbe ask the five longest films
      gqbe table "Titanic | 1997" "Parasite | 2019" "Casablanca | 1942" --ask
      gqbe query "Jerry Yang | Yahoo!"

    Options also come from the environment: --ranking of query, for instance, from GQBE_QUERY_RANKING.
    """


def _report(error: Error) -> None:
    message = str(error)
    terminal.warn(*f"Error: {message}".split("\n"), *getattr(error, "__notes__", ()))
    if isinstance(error, UnauthenticatedError):
        terminal.warn("The command takes it from --token-file, or from GQBE_TOKEN.")
    unlisted = [each for each in error.candidates if each.id not in message and each.name not in message]
    terminal.warn(*terminal.columns([["", each.name, each.id, each.description] for each in unlisted]))

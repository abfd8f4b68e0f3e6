"""The commands that make an index, make it again, and check one."""

import shlex
import signal
import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import gqbe
from gqbe.errors import InvalidRequestError
from gqbe_app.cli import terminal
from gqbe_app.cli.json_output import as_json, write_json
from gqbe_app.cli.terminal import counted

Json = Annotated[bool, Option("--json", help="Print one JSON object.")]
MemoryLimit = Annotated[
    str | None, Option(metavar="SIZE", help="Such as 2GB. Default: half of the machine's memory, up to 8GB.")
]
Cluster = Annotated[
    str | None, Option(metavar="ADDRESS", help="Build on the workers of this Dask scheduler.")
]


def _side_file(content: str) -> Any:
    return Option(metavar="FILE", help=f"A table of ids and their {content}.")


def _for_databases(name: str, metavar: str | None, help: str) -> Any:
    return Option(name, metavar=metavar, help=help, rich_help_panel="Databases")


def build(
    sources: Annotated[
        list[str],
        Argument(
            metavar="SOURCE",
            help="Files or folders of edges, RDF or tables, a database or its URL, or - for standard input.",
        ),
    ],
    out: Annotated[Path, Option(metavar="DIR", help="A new or empty folder, or an index to replace.")],
    names: Annotated[Path | None, _side_file("names")] = None,
    aliases: Annotated[Path | None, _side_file("other names")] = None,
    descriptions: Annotated[Path | None, _side_file("descriptions")] = None,
    shards: Annotated[int, Option(metavar="N", help="How many index servers can share the graph.")] = 1,
    columns: Annotated[
        str | None,
        Option(metavar="S,L,O", help="The subject, label and object columns, by name or position from 1."),
    ] = None,
    format: Annotated[
        str | None, Option(metavar="NAME", help="Such as tsv, csv, nt or ttl. Default: recognised.")
    ] = None,
    language: Annotated[
        str | None, Option(metavar="TAG", help="The language of the names to show. Default: en.")
    ] = None,
    encoding: Annotated[str | None, Option(metavar="NAME", help="Of text files. Default: UTF-8.")] = None,
    skip_bad_lines: Annotated[
        bool, Option("--skip-bad-lines", help="Count lines that cannot be read, and go on.")
    ] = False,
    tables: Annotated[
        bool, _for_databases("--tables", None, "Read CSV or Parquet files as one database.")
    ] = False,
    exclude: Annotated[
        list[str] | None,
        _for_databases("--exclude", "TABLE[.COLUMN]", "Leave it out. * stands for any name."),
    ] = None,
    include: Annotated[
        list[str] | None,
        _for_databases(
            "--include", "TABLE[.COLUMN]", "Read it, though it is excluded, a view or like a secret."
        ),
    ] = None,
    keys: Annotated[
        list[str] | None, _for_databases("--key", "KEY", "Add a foreign key, as in books.writer=people.id.")
    ] = None,
    no_keys: Annotated[
        list[str] | None, _for_databases("--no-key", "TABLE.COLUMN", "Read it as a value, not as a key.")
    ] = None,
    memory_limit: MemoryLimit = None,
    cluster: Cluster = None,
    json: Json = False,
) -> None:
    """Build an index from your own files or database."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # Clean up as after Ctrl-C.
    report = gqbe.build(
        sources,
        out,
        shards=shards,
        names=names,
        aliases=aliases,
        descriptions=descriptions,
        columns=columns,
        format=format,
        language=language,
        encoding=encoding,
        skip_bad_lines=skip_bad_lines,
        tables=tables,
        exclude=exclude or (),
        include=include or (),
        keys=keys or (),
        no_keys=no_keys or (),
        memory_limit=memory_limit,
        cluster=cluster,
        progress=sys.stderr.isatty(),
    )
    _print_report(report, out, json)


def refresh(
    index: Annotated[
        Path, Option(metavar="DIR", envvar="GQBE_INDEX", help="The index to update. Default: GQBE_INDEX.")
    ],
    memory_limit: MemoryLimit = None,
    cluster: Cluster = None,
    json: Json = False,
) -> None:
    """Build an index again, from the same sources and with the same options."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    report = gqbe.refresh(index, memory_limit=memory_limit, cluster=cluster, progress=sys.stderr.isatty())
    _print_report(report, index, json)


def _print_report(report: gqbe.BuildReport, out: Path, json: bool) -> None:
    terminal.warn(*(f"Warning: {warning}" for warning in report.warnings))
    if json:
        write_json(as_json(report))
        return
    entities = f"{report.entities:,} {'entity' if report.entities == 1 else 'entities'}"
    terminal.say(
        f"Built {out} in {report.seconds:.1f} s: {entities}, {counted(report.edges, 'edge')}, "
        f"{counted(report.labels, 'label')}; {_size(report.size_bytes, report.shards)}."
    )
    if report.found_keys:
        terminal.say(
            f"Found {counted(len(report.found_keys), 'key')}. --no-key removes one, and --key adds one:"
        )
        for key in report.found_keys:
            terminal.say(f"  {key}")
    if report.skipped:
        terminal.say(f"Skipped {counted(report.skipped, 'bad line')}.")
    terminal.say(f"To see what it holds, run: {shlex.join(['gqbe', 'schema', '--index', str(out)])}")


def verify(
    folder: Annotated[Path | None, Argument(metavar="[DIR]", help="The same as --index.")] = None,
    index: Annotated[
        Path | None,
        Option(metavar="DIR", envvar="GQBE_INDEX", help="The index to check. Default: GQBE_INDEX."),
    ] = None,
    shard: Annotated[int | None, Option(metavar="I", help="Check only this shard.")] = None,
    json: Json = False,
) -> None:
    """Check every byte of an index against its checksums."""
    from index_server.store.snapshot.open import open_shards

    path = folder or index
    if path is None:
        raise InvalidRequestError("Name the index to check: gqbe verify --index DIR")
    shards = open_shards(path, shard, as_stored=True)
    for each in shards:
        each.load()
    info = shards[0].info
    if json:
        write_json({"snapshot_id": info.snapshot_id, "verified_shards": [each.number for each in shards]})
    else:
        checked = path if shard is None else f"Shard {shard} of {path}"
        terminal.say(
            f"{checked} is intact: snapshot {info.snapshot_id}, {_size(info.size_bytes, info.shard_count)}."
        )


def _size(size_bytes: int, shards: int) -> str:
    return f"{max(size_bytes / 1e6, 0.1):,.1f} MB in {counted(shards, 'shard')}"

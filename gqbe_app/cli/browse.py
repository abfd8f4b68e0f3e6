"""`gqbe lookup`, `gqbe show` and `gqbe info`."""

import shlex
from collections import defaultdict
from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import Annotated

from typer import Argument, Option

from gqbe.results import InfoResult, LookupResult, ShowResult
from gqbe.tables import Tabular
from gqbe_app.cli import csv_output, json_output, terminal
from gqbe_app.cli.options import K, Session, asks_a_graph
from gqbe_app.cli.terminal import counted

_LARGEST_PAGE = 1000


@asks_a_graph
def lookup(
    session: Session,
    text: Annotated[list[str], Argument(metavar="TEXT", help="An id, a name, its start, or a misspelling.")],
    k: K = 10,
) -> None:
    """Find entities by name."""
    result = LookupResult(tuple(session.graph.lookup(_name(text), k, timeout=session.timeout)))
    if printed_for_programs(session, result):
        return
    if result.entities:
        rows = [[each.name, each.id, each.description] for each in result.entities]
        terminal.table(["Name", "Id", "Description"], rows)
    else:
        terminal.say(f'No name is like "{_name(text)}".')


@asks_a_graph
def show(
    session: Session,
    entity: Annotated[list[str], Argument(metavar="ENTITY", help="A name or an id.")],
    label: Annotated[str, Option("--label", metavar="LABEL", help="List only this label's edges.")] = "",
    page_size: Annotated[int, Option(metavar="N", help="How many edges to list.")] = 100,
    page_token: Annotated[str, Option(metavar="TOKEN", help="Go on from an earlier page.")] = "",
    all_pages: Annotated[bool, Option("--all", help="List every edge.")] = False,
) -> None:
    """Show an entity's names, attributes and edges."""
    page = partial(session.graph.show, label=label, timeout=session.timeout)
    result = page(_name(entity), page_size=page_size, page_token=page_token)
    edges = list(result.edges)
    while all_pages and result.next_page_token:
        result = page(result.entity, page_size=_LARGEST_PAGE, page_token=result.next_page_token)
        edges += result.edges
    result = replace(result, edges=tuple(edges))
    if not printed_for_programs(session, result):
        _print_entity(result, list_every_label=not label)
    if result.next_page_token and session.style != "json":
        terminal.warn(
            f"There are more edges: add --page-token {shlex.quote(result.next_page_token)}, or --all."
        )


@asks_a_graph
def info(session: Session) -> None:
    """Describe a graph, and suggest a few queries."""
    result = session.graph.info(timeout=session.timeout)
    if not printed_for_programs(session, result):
        _print_info(result, session.source)


def _name(words: list[str]) -> str:
    return " ".join(words).replace("\\|", "|")


def printed_for_programs(session: Session, result: Tabular) -> bool:
    if session.style == "json":
        json_output.write_json(json_output.as_json(result))
    elif session.style == "csv":
        csv_output.write_csv(result.table())
    return session.style != "text"


def _print_entity(result: ShowResult, list_every_label: bool) -> None:
    entity = result.entity
    terminal.heading(f"{entity.name} <{entity.id}>")
    facts = [
        ("description", entity.description),
        ("also called", "; ".join(result.aliases)),
        ("type", "; ".join(result.types)),
        *entity.attributes,
    ]
    terminal.say(*terminal.columns([["", name, value] for name, value in facts if value]))
    neighbours = defaultdict(list)
    for start, label, end in result.edges:
        incoming = start.id != entity.id
        neighbours[label, incoming].append(start if incoming else end)
    rows = []
    for label, count, incoming in result.labels:
        shown = neighbours[label, incoming]
        lines = [[each.name, each.id if each.id != each.name else ""] for each in shown]
        if len(shown) < count and (shown or list_every_label):
            lines.append([f"({counted(count, 'edge')} in all)", ""])
        arrow = f"← {label.name}" if incoming else f"{label.name} →"
        rows += [["", "" if i else arrow, *line] for i, line in enumerate(lines)]
    if rows:
        terminal.say("", *terminal.columns(rows))


def _print_info(result: InfoResult, source: tuple[str, ...]) -> None:
    facts = [
        [
            "Entities",
            f"{result.entities:,}, {result.named_entities / max(result.entities, 1):.0%} with names",
        ],
        ["Edges", f"{result.edges:,}"],
        ["Labels", f"{result.labels:,}"],
        ["Memory", f"{result.size_bytes / 1e6:,.1f} MB in {counted(result.shards, 'shard')}"],
        ["Snapshot", result.snapshot_id],
    ]
    if result.built_at:
        facts.append(
            ["Built", f"{datetime.fromisoformat(result.built_at).astimezone():%Y-%m-%d %H:%M:%S %Z}"]
        )
    terminal.say(*terminal.columns(facts), "")
    labels = [[f"{each.edges:,}", each.label.name] for each in result.commonest_labels]
    terminal.table(["Edges", "Commonest labels"], labels, right=(0,))
    if result.questions or result.suggestions:
        terminal.say("")
        terminal.heading("Try")
    for question in result.questions:
        terminal.say("  " + shlex.join(["gqbe", "ask", *source, question]))
    for text, examples in result.suggestions:
        rows = [" | ".join(cell.replace("|", "\\|") for cell in row) for row in examples]
        end_of_options = ["--"] if any(row.startswith("-") for row in rows) else []
        terminal.say(f"  # {text}", "  " + shlex.join(["gqbe", "query", *source, *end_of_options, *rows]))

"""`gqbe search` and `gqbe relate`."""

from collections.abc import Iterator
from typing import Annotated

from typer import Argument, Option

from gqbe.results import SearchResult, Tree
from gqbe.results.trees import kinds_in, matched_at
from gqbe_app.cli import csv_output, json_output, terminal
from gqbe_app.cli.answers import namer
from gqbe_app.cli.options import K, Session, asks_a_graph


@asks_a_graph
def search(
    session: Session,
    words: Annotated[
        list[str],
        Argument(metavar="WORD", help='Keywords or a question, with any "quoted phrases" and column:value.'),
    ],
    k: K = 10,
    entity: Annotated[
        list[str] | None,
        Option("--entity", metavar="ENTITY", help="An entity that every answer must include. Repeatable."),
    ] = None,
) -> None:
    """Search by keywords, or with a short question.

    \b
    gqbe search Jerry Yang Stanford
    gqbe search who founded Yahoo
    """
    _print(session, session.graph.search(" ".join(words), k, entities=entity or (), timeout=session.timeout))


@asks_a_graph
def relate(
    session: Session,
    entities: Annotated[list[str], Argument(metavar="ENTITY", help="Names or ids.")],
    k: K = 10,
) -> None:
    """Show how two or more entities are related.

    \b
    gqbe relate "Tom Hanks" "Steven Spielberg"
    """
    names = [name.replace("\\|", "|") for name in entities]
    _print(session, session.graph.relate(names, k=k, timeout=session.timeout))


def _print(session: Session, result: SearchResult) -> None:
    table = result.table()
    notes = table.caption.splitlines()
    if session.style == "json":
        json_output.write_json(json_output.as_json(result))
    elif session.style == "csv":
        csv_output.write_csv(table)
    else:
        _draw_all(result, notes)
        return
    terminal.warn(*notes)


def _draw_all(result: SearchResult, notes: list[str]) -> None:
    terminal.say(*notes or ([] if result.answers else ["No answers."]))
    name_of = namer(entity for tree in result.answers for entity in tree.entities)
    kinds = kinds_in(result)
    for rank, tree in enumerate(result.answers, 1):
        nodes = [
            name_of(entity) + _details(tree, node, kinds[entity.id])
            for node, entity in enumerate(tree.entities)
        ]
        if notes or rank > 1:
            terminal.say("")
        scores = f"score {tree.score:.3f}: text {tree.text_score:.3f}, structure {tree.structure_score:.3f}"
        terminal.heading(f"{rank}. {nodes[0]}  ({scores})")
        terminal.say(*_branches(tree, nodes, 0, None, " " * len(f"{rank}. ")))


def _branches(tree: Tree, nodes: list[str], node: int, parent: int | None, indent: str) -> Iterator[str]:
    """The lines below a node. Each arrow points the way that its edge does in the graph."""
    branches = [
        (end, f"─ {label.name} → ") if start == node else (start, f"← {label.name} ─ ")
        for start, label, end in tree.edges
        if node in (start, end) and parent not in (start, end)
    ]
    for position, (child, arrow) in enumerate(branches, 1):
        last = position == len(branches)
        yield f"{indent}{'└' if last else '├'}{arrow}{nodes[child]}"
        yield from _branches(tree, nodes, child, node, indent + ("   " if last else "│  "))


def _details(tree: Tree, node: int, kind: str) -> str:
    """What follows a node's name: its type, and what matched there."""
    matched = matched_at(tree, node)
    return f" ({kind})" * bool(kind) + f" [{matched}]" * bool(matched)

"""A whole table, for people."""

from collections import Counter
from collections.abc import Sequence

from gqbe.packing import unpack_texts
from gqbe.results import Cell, TableResult, TableRow
from gqbe.results.blocks import blocks_of
from gqbe_app.cli import terminal
from gqbe_app.cli.terminal import counted


def print_table(result: TableResult, *, inferred: bool) -> None:
    terminal.heading("Understood" if inferred else "Query")
    terminal.say(*(f"  {line}" for line in result.understood))
    terminal.say(summary(result, inferred=inferred), *result.notes, "")
    header, rows = [column.title for column in result.columns], _texts(result.rows)
    numbers = [position for position, column in enumerate(result.columns) if column.type == "number"]
    if result.query.limit:
        numbers.append(len(header))
        header.append("Score")
        rows = [(*cells, f"{row.score:.2f}") for cells, row in zip(rows, result.rows, strict=True)]
    if rows and _is_one_number(result):
        terminal.heading(rows[0][0])
    elif rows:
        terminal.table(header, rows, right=numbers)
    if hidden := result.count - len(rows):
        terminal.say(f"… and {counted(hidden, 'more row')}. --all lists every one, as do --csv and a pipe.")
    if result.alternatives:
        terminal.say("")
        terminal.heading("Or perhaps")
        others = [
            ["", percent(each.probability), counted(each.count, "row"), each.text]
            for each in result.alternatives
        ]
        terminal.say(*terminal.columns(others, right=(1, 2)))


def summary(result: TableResult, *, inferred: bool) -> str:
    size = result.columns[0].title if _is_one_number(result) else counted(result.count, "row")
    return f"{size}, confidence {percent(result.confidence)}" if inferred else size


def percent(probability: float) -> str:
    """Rounded down, so that a doubt never looks like a certainty."""
    return f"{int(round(100 * probability, 6))}%"


def _is_one_number(result: TableResult) -> bool:
    types = [column.type for column in result.columns]
    return result.count == 1 and types == ["number"] and not result.query.limit


def _texts(rows: Sequence[TableRow]) -> list[tuple[str, ...]]:
    """Rows that would look the same show their entities' ids."""
    texts: list[tuple[str, ...]] = []
    for block in blocks_of(rows):
        texts += zip(
            *[column.spread(unpack_texts(column.texts), "") for column in block.columns], strict=True
        )
    if len(set(texts)) == len(texts):
        return texts
    copies = Counter(texts)
    return [
        tuple(map(_with_id, row.cells)) if copies[cells] > 1 else cells
        for cells, row in zip(texts, rows, strict=True)
    ]


def _with_id(cell: Cell) -> str:
    return f"{cell.text} <{cell.entity.id}>" if cell.entity and cell.entity.id != cell.text else cell.text

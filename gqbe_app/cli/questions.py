"""`--ask`: puts a table's questions to the user. They go to standard error, so the table can be piped."""

import sys
from collections.abc import Callable, Mapping
from typing import TypeVar

from gqbe.requests import Row
from gqbe.results import QueryGraph, TableResult, TableRow
from gqbe_app.cli import rows, terminal

Answer = TypeVar("Answer")

SURE = 0.9
_MOST_QUESTIONS = 50
_YES_OR_NO = {"y": True, "yes": True, "n": False, "no": False}
_STOPS = ("", "q", "quit")


def settle(
    infer: Callable[[], TableResult], confirmed: list[Row | TableRow], refused: list[Row | TableRow]
) -> QueryGraph | None:
    """Add the user's answers to the rows that `infer` reads, until it is sure or the user has had enough.

    Where no row tells the readings apart, the user picks one, and its query is returned.
    """
    for _ in range(_MOST_QUESTIONS):
        result = infer()
        if result.confidence >= SURE:
            break
        if result.question is None:
            return _pick_reading(result) if result.alternatives else None
        terminal.warn(f"So far: {'. '.join(result.understood)} ({rows.summary(result, inferred=True)})")
        cells = " | ".join(cell.text for cell in result.question.cells)
        belongs = _prompt(f'Does "{cells}" belong? [y, n, or Enter to stop]', _YES_OR_NO)
        if belongs is None:
            break
        (confirmed if belongs else refused).append(result.question)
    return None


def _pick_reading(result: TableResult) -> QueryGraph | None:
    readings = [(". ".join(result.understood), result.count, result.query)]
    readings += [(each.text, each.count, each.query) for each in result.alternatives]
    for number, (text, count, _) in enumerate(readings, 1):
        terminal.warn(f"{number}. {text} ({terminal.counted(count, 'row')})")
    queries = {str(number): query for number, (_, _, query) in enumerate(readings, 1)}
    return _prompt(f"Which do you mean? [1 to {len(readings)}, or Enter to stop]", queries)


def _prompt(question: str, answers: Mapping[str, Answer]) -> Answer | None:
    """None where the user stops."""
    while True:
        print(terminal.one_line(question), end=" ", file=sys.stderr, flush=True)
        line = sys.stdin.readline()
        typed = line.strip().lower()
        if not (line and sys.stdin.isatty()):  # Nothing has echoed the answer and ended the line.
            terminal.warn(typed)
        if typed in answers or typed in _STOPS:
            terminal.warn("")
            return answers.get(typed)

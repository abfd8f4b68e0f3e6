"""The requests that a generated graph is asked, and how their results are judged."""

import gzip
import json
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import gqbe
from benchmarks.accuracy import K, judge
from benchmarks.synthetic.asking import MOST_ROWS
from benchmarks.tables import comparable
from gqbe.results import QueryResult, SearchResult, TableResult

Task = dict[str, Any]

_MOST_WORDS_OF_A_SHORT_SEARCH = 4


class Job(NamedTuple):
    kind: str
    """Its line in the report."""
    name: str
    ask: Callable[[gqbe.Graph], Any]
    judge: Callable[[Any], float] | None = None


def jobs(folder: Path, drawn_searches: Sequence[str]) -> Iterator[Job]:
    for kind, file in (("entities", "examples"), ("values", "tables")):
        for task in _read(folder, file):
            for ids, typed in zip(task["draws"], task["typed"], strict=True):
                name, rows = f"{task['id']} {json.dumps(typed)}", task["table"]
                yield Job(f"table, {kind}", name, partial(_table, typed), partial(_f1, rows, ids))
                if not any(column.startswith("count") for column in task["columns"]):
                    name, precision = f"{task['id']} {json.dumps(ids)}", partial(_precision, rows, ids)
                    yield Job(f"query, {kind}", name, partial(_query, ids, "default"), precision)
                    if kind == "entities":
                        yield Job(
                            "query, the paper's ranking", name, partial(_query, ids, "paper"), precision
                        )
    for task in _read(folder, "edges"):
        for count, ids in enumerate(task["draws"], 1):
            name = f"{task['id']} {json.dumps(ids[:count])}"
            yield Job("query, random edges", name, partial(_query, ids[:count], "default"))
        yield Job("table, random edges", name, partial(_table, ids))
    for task in _read(folder, "keywords"):
        is_right = partial(_is_first, set(task["relevant"][0]))
        yield Job("search, planted", task["query"], partial(_search, task["query"]), is_right)
    for text in drawn_searches:
        words = "up to 4" if len(text.split()) <= _MOST_WORDS_OF_A_SHORT_SEARCH else "5 or 6"
        yield Job(f"search, drawn, {words} words", text, partial(_search, text))


def _read(folder: Path, name: str) -> list[Task]:
    with gzip.open(folder / f"{name}.jsonl.gz", "rt", encoding="utf-8") as lines:
        return list(map(json.loads, lines))


def _table(examples: list[list[str]], graph: gqbe.Graph) -> TableResult:
    """A page holds any table whose rows are known. The rest of a longer one is counted and not fetched."""
    return graph.table(examples, page_size=MOST_ROWS)


def _query(examples: list[list[str]], ranking: Any, graph: gqbe.Graph) -> QueryResult:
    return graph.query(examples, K, ranking=ranking)


def _search(text: str, graph: gqbe.Graph) -> SearchResult:
    return graph.search(text)


def _f1(rows: list[list[str]], examples: list[list[str]], table: TableResult) -> float:
    """Rows beyond the page count as wrong."""
    given = comparable(examples)
    found = comparable(
        [cell.entity.id if cell.entity else cell.text for cell in row.cells] for row in table.rows
    )
    found, wanted = found - given, comparable(rows) - given
    return 2 * len(found & wanted) / (len(found) + table.count - len(table.rows) + len(wanted))


def _precision(rows: list[list[str]], examples: list[list[str]], result: QueryResult) -> float:
    answers = [row for each in result.answers for row in comparable([[cell.id for cell in each.entities]])]
    return judge(answers, comparable(rows) - comparable(examples)).precision


def _is_first(wanted: set[str], result: SearchResult) -> float:
    return any({entity.id for entity in tree.entities} == wanted for tree in result.answers[:1])

"""The limits on requests, set above what real ones need. The proto's comments repeat them."""

from collections.abc import Sequence
from typing import get_args

from gqbe import requests
from gqbe.errors import InvalidRequestError
from gqbe.requests import UNKNOWN, Row

MAX_ANSWERS = 100_000
MAX_TREES = 1_000
MAX_LOOKUPS = 100
MAX_EXAMPLES = 100
MAX_COLUMNS = 8
MAX_REPORT_ROWS = 10_000
MAX_WIDE_COLUMNS = 32
MAX_QUESTION_LENGTH = 1_000
MAX_SQL_LENGTH = 100_000
MAX_TEXT_LENGTH = 4_096
MAX_LIST_LENGTH = 100
MAX_WHERE = 15
MAX_EDITS = 200
MAX_OPERANDS_OF_EDIT = 1_000
MAX_PATH_LENGTH = 4
MAX_QUERY_SIZE = 30
MAX_FILL_EXAMPLES = 1_000
MAX_FILL_ROWS = 10_000
MAX_FILL_COLUMNS = 64
MAX_PAGE_SIZE = 1_000
MAX_RELATED_ENTITIES = 8

_TITLES_AND_TOTALS = 1_000
_RANKINGS = get_args(requests.Ranking)


def check_request(request: requests.Request) -> None:
    match request:
        case requests.QueryRequest():
            _check_query(request)
        case requests.TableRequest():
            _check_table(request)
        case requests.ReportRequest():
            _check_length("the report's rows", request.rows, MAX_REPORT_ROWS + _TITLES_AND_TOTALS)
            for row in request.rows:
                _check_texts("a row of the report", row)
        case requests.RunRequest():
            _check_run(request)
        case requests.EditRequest():
            _check_length("edits", request.edits, MAX_EDITS)
            for edit in request.edits:
                _check_texts("an edit", edit.operands, MAX_OPERANDS_OF_EDIT)
        case requests.ExportRequest():
            _check_length("answers", request.answers, MAX_ANSWERS)
        case requests.FillRequest():
            _check_examples(request.examples, MAX_FILL_EXAMPLES, MAX_FILL_COLUMNS)
            _check_rows("rows", request.rows, MAX_FILL_ROWS, len(request.examples[0]))
            _check_texts("ignore_labels", request.ignore_labels)
        case requests.SearchRequest():
            _check_number("k", request.k, MAX_TREES)
            _check_texts("the query", (request.text,))
            _check_texts("entities", request.entities, MAX_RELATED_ENTITIES)
        case requests.LookupRequest():
            _check_number("k", request.k, MAX_LOOKUPS)
            _check_texts("the text", (request.text,))
        case requests.ShowRequest():
            _check_number("page_size", request.page_size, MAX_PAGE_SIZE)
            _check_texts("the request", (request.entity, request.label, request.page_token))


def _check_table(request: requests.TableRequest) -> None:
    _check_characters("The question", request.words, MAX_QUESTION_LENGTH)
    _check_texts("the header", request.header, MAX_WIDE_COLUMNS)
    has_words = any(map(str.strip, (request.words, *request.header)))
    if request.examples or request.whole:
        if len(request.examples) > MAX_EXAMPLES and not request.whole:
            raise InvalidRequestError(
                f"There are {len(request.examples):,} examples; the limit is {MAX_EXAMPLES}. Give a few, "
                "or say that they are the whole result (--whole)."
            )
        is_wide = request.whole or request.words
        _check_examples(request.examples, MAX_REPORT_ROWS, MAX_WIDE_COLUMNS if is_wide else MAX_COLUMNS)
    if not has_words and all(cell.strip() == UNKNOWN for row in request.examples for cell in row):
        raise InvalidRequestError(
            "Ask a question, or give a header or at least one example, such as ('Jerry Yang', 'Yahoo!')."
        )
    if not request.whole:
        _check_filled(request.examples, f"Put a name or a value in each, or {UNKNOWN} if you do not know it.")
    if rows := request.examples or request.confirmed or request.counter_examples:
        width = len(rows[0])
        _check_rows("confirmed", request.confirmed, MAX_EXAMPLES, width)
        _check_rows("counter-examples", request.counter_examples, MAX_EXAMPLES, width)
        if request.header and len(request.header) != width:
            raise InvalidRequestError(
                f"The header has {_cells(request.header)}, but each row has {width}. Give both as many."
            )
    _check_texts("where", request.where, MAX_WHERE)
    _check_texts("ignore_labels", request.ignore_labels)
    _check_page(request)


def _check_run(request: requests.RunRequest) -> None:
    if sum(map(bool, (request.query, request.saved, request.sql.strip()))) != 1:
        raise InvalidRequestError(
            "Give the query to run in one form: as a record, as it was saved, or as SQL."
        )
    _check_characters("The SQL", request.sql, MAX_SQL_LENGTH)
    _check_page(request)


def _check_query(request: requests.QueryRequest) -> None:
    _check_examples(request.examples, MAX_EXAMPLES, MAX_COLUMNS)
    _check_rows("counter-examples", request.counter_examples, MAX_EXAMPLES, len(request.examples[0]))
    _check_filled((*request.examples, *request.counter_examples), "Put a name or a value in each.")
    _check_texts("where", request.where, MAX_WHERE)
    _check_number("k", request.k, MAX_ANSWERS)
    _check_number("path_length", request.path_length, MAX_PATH_LENGTH)
    _check_number("query_size", request.query_size, MAX_QUERY_SIZE)
    _check_number("rerank_depth", request.rerank_depth, MAX_ANSWERS)
    for name in ("ignore_labels", "require", "exclude", "attributes"):
        _check_texts(name, getattr(request, name))
    if request.ranking not in _RANKINGS:
        raise InvalidRequestError(f"There is no ranking {request.ranking!r}. Use 'default' or 'paper'.")
    if request.ranking == "paper" and any(
        (request.counter_examples, request.require, request.exclude, request.where)
    ):
        raise InvalidRequestError(
            "The paper's ranking has no counter-examples and no stated, required or excluded conditions. "
            "Use the default ranking for those."
        )


def _check_filled(rows: Sequence[Row], advice: str) -> None:
    for row in rows:
        if not all(map(str.strip, row)):
            raise InvalidRequestError(f"The example {row!r} has an empty cell. {advice}")


def _check_page(request: requests.TableRequest | requests.RunRequest) -> None:
    if request.page_size is not None:
        _check_number("page_size", request.page_size, 2**31 - 1)
    _check_texts("the page token", (request.page_token,))


def _check_examples(examples: Sequence[Row], most: int, most_columns: int) -> None:
    if not examples or not examples[0]:
        raise InvalidRequestError("Give at least one example, such as ('Jerry Yang', 'Yahoo!').")
    if len(examples[0]) > most_columns:
        raise InvalidRequestError(f"An example may have {most_columns} columns, not {len(examples[0])}.")
    _check_rows("examples", examples, most, len(examples[0]))


def _check_rows(name: str, rows: Sequence[Row], most: int, width: int) -> None:
    _check_length(name, rows, most)
    for number, row in enumerate(rows, 1):
        if len(row) != width:
            raise InvalidRequestError(
                f"Row {number} of the {name} has {_cells(row)}, "
                f"but the first example has {width}. Give every row the same columns."
            )
        _check_texts(name, row)


def _check_texts(name: str, texts: Sequence[str], most: int = MAX_LIST_LENGTH) -> None:
    _check_length(name, texts, most)
    for text in texts:
        _check_characters(f"A text in {name}", text, MAX_TEXT_LENGTH)


def _check_characters(name: str, text: str, most: int) -> None:
    if len(text) > most:
        raise InvalidRequestError(f"{name} has {len(text):,} characters; the limit is {most:,}.")


def _check_length(name: str, items: Sequence[object], most: int) -> None:
    if len(items) > most:
        raise InvalidRequestError(f"There are {len(items):,} entries in {name}; the limit is {most:,}.")


def _check_number(name: str, value: int, most: int) -> None:
    if not 1 <= value <= most:
        raise InvalidRequestError(f"{name} must be from 1 to {most:,}, not {value}.")


def _cells(row: Row) -> str:
    return f"{len(row)} cell{'s' * (len(row) != 1)}"

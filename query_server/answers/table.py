"""A whole table, from words, a header, some of its rows or all of them."""

from contextlib import suppress
from dataclasses import replace

from gqbe.errors import NotConnectedError, UnknownNameError, UnknownWordError
from gqbe.requests import UNKNOWN, TableRequest
from gqbe.results import Alternative, TableResult
from query_server.answers.presenting import present, query_record
from query_server.cluster.reader import GraphReader
from query_server.infer.table.inference import Guess, Inferred, infer_table
from query_server.schema.catalog import Catalog
from query_server.wording.sentence import sentence

_IN_DISAGREEMENT = 0.3
"""What is left of a confidence where the words and the rows cannot both be right."""


def table(reader: GraphReader, request: TableRequest) -> TableResult:
    catalog = Catalog(reader)
    if request.whole:
        from query_server.answers.report import report  # A command pays for each import.

        return report(catalog, request)
    are_rows_known = bool(request.examples) and not any(UNKNOWN in row for row in request.examples)
    if request.words or not are_rows_known:
        return _from_words(catalog, request, are_rows_known)
    result = _from_rows(catalog, request)
    return _by_header(catalog, request, result) if request.header else result


def _from_words(catalog: Catalog, request: TableRequest, are_rows_known: bool) -> TableResult:
    """Where no reading of the words has the rows, each is tried by itself, and a note says so."""
    from query_server.answers.words import read_words

    try:
        return read_words(catalog, request)
    except UnknownWordError as error:
        if not (request.examples or request.confirmed or request.counter_examples):
            raise
        refusal = error
    by_words = by_rows = None
    with suppress(UnknownWordError):
        by_words = read_words(catalog, replace(request, examples=(), confirmed=(), counter_examples=()))
    with suppress(NotConnectedError, UnknownNameError):
        by_rows = _from_rows(catalog, request) if are_rows_known else None
    if not (result := by_rows or by_words):
        raise refusal
    note = "The words and the rows disagree: no reading of the words gives the rows."
    note += f" This table is from the {'rows' if by_rows else 'words'} alone."
    others = result.alternatives
    if by_rows and by_words:
        text, probability = ". ".join(by_words.understood), round(_IN_DISAGREEMENT * by_words.confidence, 4)
        others = (Alternative(text, probability, by_words.count, by_words.query), *others[:2])
    confidence = round(_IN_DISAGREEMENT * result.confidence, 4)
    unused = tuple(request.words.split()) if by_rows else result.unused
    return replace(
        result, confidence=confidence, alternatives=others, notes=(note, *result.notes), unused=unused
    )


def _by_header(catalog: Catalog, request: TableRequest, by_rows: TableResult) -> TableResult:
    """The rows' own table, unless a reading of the header has them too and has titles more like it."""

    def agreement(result: TableResult) -> int:
        pairs = zip(request.header, result.columns, strict=True)
        return sum(len(stems_of(cell) & stems_of(column.title)) for cell, column in pairs)

    from query_server.answers.words import read_words
    from query_server.language.thesaurus import stems_of

    with suppress(UnknownWordError):
        if (
            agreement(by_header := read_words(catalog, request)) > agreement(by_rows)
            and by_header.confidence > _IN_DISAGREEMENT * by_rows.confidence
        ):
            return by_header
    return by_rows


def _from_rows(catalog: Catalog, request: TableRequest) -> TableResult:
    (best, *others), question, caveats, *_ = _infer(catalog, request)
    result = present(catalog, best.relation, request)
    return replace(
        result,
        confidence=round(best.probability, 4) if result.exact else 0.0,
        question=question,
        alternatives=tuple([_alternative(catalog, each) for each in others]),
        notes=(*caveats, *result.notes),
    )


def _infer(catalog: Catalog, request: TableRequest) -> Inferred:
    """The search for computed columns takes longer, so it runs only where the usual one leaves a doubt."""
    totals = _as_totals(catalog, request)
    if totals and not totals.is_doubtful:
        return totals
    try:
        inferred = infer_table(catalog, request)
    except (NotConnectedError, UnknownNameError):
        if found := totals or _reconsider(catalog, request, None):
            return found
        raise
    return (inferred.is_doubtful and _reconsider(catalog, request, inferred)) or inferred


def _as_totals(catalog: Catalog, request: TableRequest) -> Inferred | None:
    """Where a table is too long to list, totals are looked for first."""
    if not catalog.has_long_table:
        return None
    from query_server.infer.report.examples import as_totals

    return as_totals(catalog, request)


def _reconsider(catalog: Catalog, request: TableRequest, inferred: Inferred | None) -> Inferred | None:
    from query_server.infer.report.examples import reconsider

    return reconsider(catalog, request, inferred)


def _alternative(catalog: Catalog, guess: Guess) -> Alternative:
    text = ". ".join(sentence(catalog, guess.relation))
    return Alternative(text, round(guess.probability, 4), guess.size, query_record(guess.relation))

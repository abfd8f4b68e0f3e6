"""A whole table, from a few of its rows to a result."""

from dataclasses import replace

from gqbe.errors import NotConnectedError, UnknownNameError
from gqbe.requests import TableRequest
from gqbe.results import Alternative, TableResult
from query_server.answers.presenting import present, query_record
from query_server.cluster.reader import GraphReader
from query_server.infer.table.inference import Guess, Inferred, infer_table
from query_server.schema.catalog import Catalog
from query_server.wording.sentence import sentence


def table(reader: GraphReader, request: TableRequest) -> TableResult:
    catalog = Catalog(reader)
    if request.whole:
        from query_server.answers.report import report  # A command pays for each import.

        return report(catalog, request)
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
    try:
        inferred = infer_table(catalog, request)
    except (NotConnectedError, UnknownNameError):
        if found := _reconsider(catalog, request, None):
            return found
        raise
    return (inferred.is_doubtful and _reconsider(catalog, request, inferred)) or inferred


def _reconsider(catalog: Catalog, request: TableRequest, inferred: Inferred | None) -> Inferred | None:
    from query_server.infer.report.examples import reconsider

    return reconsider(catalog, request, inferred)


def _alternative(catalog: Catalog, guess: Guess) -> Alternative:
    text = ". ".join(sentence(catalog, guess.relation))
    return Alternative(text, round(guess.probability, 4), guess.size, query_record(guess.relation))

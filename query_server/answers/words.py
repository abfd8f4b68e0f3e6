"""A table from a question in words or a header, with any rows that prove the reading."""

from dataclasses import replace

from gqbe.requests import TableRequest
from gqbe.results import Alternative, TableResult
from query_server.algebra.nodes import Relation
from query_server.answers.presenting import present, query_record
from query_server.infer.words.decision import (
    Offer,
    misses_the_point,
    offers,
    phrases,
    refusal,
    telling_row,
    titled_relation,
    unused_words,
)
from query_server.infer.words.network import fitted_model
from query_server.infer.words.search import Search
from query_server.language.english import listed
from query_server.resolve.labels import find_labels
from query_server.schema.catalog import Catalog
from query_server.wording.sentence import sentence


def read_words(catalog: Catalog, request: TableRequest) -> TableResult:
    """Raises `UnknownWordError` where no reading explains the words and has the rows."""
    rows, ignored = (*request.examples, *request.confirmed), find_labels(catalog.info, request.ignore_labels)
    search = Search(catalog, request.words, request.header, rows, request.counter_examples, ignored)
    found = offers(search, search.readings(fitted_model()))
    catalog.reader.end_stage("decision")
    if not found:
        raise refusal(search, None)
    (reading, probability), unused = found[0], unused_words(search, found[0].reading)
    if not rows and misses_the_point(search, found[0]):
        raise refusal(search, reading)
    result = present(
        catalog, _relation(search, found[0], request), request, None if request.where else reading.worked_out
    )
    return replace(
        result,
        confidence=round(probability, 4) if result.exact else 0.0,
        question=None if request.where else telling_row(found),
        alternatives=tuple([_alternative(search, each) for each in found[1:]]),
        notes=(*of_unused(unused), *result.notes),
        phrases=tuple(phrases(search, reading)),
        unused=tuple(unused),
    )


def of_unused(words: list[str]) -> list[str]:
    quoted = listed([f'"{word}"' for word in dict.fromkeys(words)], "and")
    return [f"No part of the query comes from {quoted}."] * bool(words)


def _relation(search: Search, offer: Offer, request: TableRequest) -> Relation:
    relation = titled_relation(search, offer.reading)
    if not request.where:
        return relation
    from query_server.sql.where import with_where  # Only these pay for a parser of SQL.

    return with_where(search.context.catalog, relation, request.where)


def _alternative(search: Search, offer: Offer) -> Alternative:
    """A stated condition may not fit another reading's columns, so it is left to the first."""
    relation = titled_relation(search, offer.reading)
    text = ". ".join(sentence(search.context.catalog, relation))
    return Alternative(text, round(offer.probability, 4), offer.reading.frame.size, query_record(relation))

"""The query behind a whole report: the simplest that gives exactly its rows, or else the nearest."""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gqbe.errors import NotConnectedError
from gqbe.requests import TableRequest
from query_server.infer.report import costs
from query_server.infer.report.alignment import Demand
from query_server.infer.report.given import Given
from query_server.infer.report.layout import plain_rows
from query_server.infer.report.reading import Reading
from query_server.infer.report.search import Search
from query_server.language.english import listed
from query_server.resolve.labels import find_labels
from query_server.schema.catalog import Catalog

_TIME_FOR_THE_NEAREST, _TIME_FOR_ROWS = 0.35, 0.3
_LEAST_SHARE = 0.5
_MOST_CHECKED = 6
_MOST_UNIONS = 3


class Recovery(NamedTuple):
    reading: Reading
    confidence: float
    """That it is the query that made the report. It is 0 where its rows differ."""


def recover(catalog: Catalog, request: TableRequest) -> Recovery:
    """What looks like a pivot table's layout is read so first, and then as it stands."""
    reader, ignored = catalog.reader, find_labels(catalog.info, request.ignore_labels)
    rows, header, plain = request.examples, request.header, plain_rows(request.examples)
    plain_header = ("", "", *header[1:]) if header and len(plain[0]) > len(header) else header
    search = Search(catalog, Given(plain, plain_header, True, request.where), ignored)
    with reader.keeping_time_back(_TIME_FOR_THE_NEAREST):
        readings = search.scan() if catalog.has_long_table else []
        if not _exact(readings):
            readings += search.run(1.0)
    exact = _exact(readings)
    if plain != list(rows) and (not exact or exact[0].draft.narrowings):
        with reader.keeping_time_back(_TIME_FOR_THE_NEAREST):
            readings += Search(catalog, Given(rows, header, True, request.where), ignored).run(0.5)
        exact = _exact(readings)
    if not exact or exact[0].cost > exact[0].cost_if_unknown:
        with reader.keeping_time_back(_TIME_FOR_ROWS):
            partial = search.run(0.4, share=_LEAST_SHARE)
            for part in _parts(partial):
                readings += _unions(part, search.run(0.15, ~part.draft.alignment.held()))
        readings += partial
        exact = _exact(readings)
    reader.allow_last_step()
    if exact:
        # Its rows are whole, even if the search for rivals was cut short.
        reader.inexact_reason = ""
        return Recovery(exact[0], _confidence(exact))
    readings = [each for each in readings if not each.only_lists]
    if not readings:
        raise NotConnectedError(_refusal(search))
    return Recovery(min(readings, key=lambda each: each.cost + each.cost_of_differences), 0.0)


def _exact(readings: Iterable[Reading]) -> list[Reading]:
    """Cheapest first. Each is run as it will be, since the proposers take short cuts."""
    claimed = sorted(
        (each for each in readings if not (each.cost_of_differences or each.only_lists)),
        key=lambda each: each.cost,
    )
    for place, reading in enumerate(claimed[:_MOST_CHECKED]):
        if not any(map(len, reading.difference)):
            return claimed[place:][:_MOST_CHECKED]
    return []


def _confidence(exact: list[Reading]) -> float:
    """The first one's chance, against those that use other attributes and one with an unknown part."""
    best, stories = exact[0], dict[object, float]()
    for each in exact:
        stories.setdefault(each.story, math.exp(best.cost - each.cost))
    return 1 / (sum(stories.values()) + math.exp(min(50.0, best.cost - best.cost_if_unknown)))


def _parts(readings: Iterable[Reading]) -> list[Reading]:
    """Those that have only given rows and lack some, each for other rows."""
    found: dict[bytes, Reading] = {}
    for each in sorted(readings, key=lambda each: each.cost):
        alignment = each.draft.alignment
        if (alignment.of_rows >= 0).all() and not (held := alignment.held()).all():
            found.setdefault(held.tobytes(), each)
    return list(found.values())[:_MOST_UNIONS]


def _unions(part: Reading, rests: Iterable[Reading]) -> list[Reading]:
    def types(reading: Reading) -> dict[int, str]:
        return {position: term.type for position, term in reading.draft.shown.items()}

    return [
        replace(part, cost=part.cost + rest.cost + costs.UNION, cost_of_differences=0.0, rest=rest)
        for rest in rests
        if not rest.cost_of_differences and types(rest) == types(part)
        if part.draft.cost_of_conditions + rest.draft.cost_of_conditions + costs.UNION
        <= costs.MOST_FOR_CONDITIONS
    ]


def _refusal(search: Search) -> str:
    demand = Demand(np.ones(1, np.bool_), _LEAST_SHARE)
    terms = [term for source in search.sources.plain for term in source.terms]
    unknown = [
        f"{column.header or position + 1} ({column.values[0]!r:.40})"
        for position, column in enumerate(search.given.columns)
        if column.values and not search.holders.among(terms, position, demand)
    ]
    which = f" The cells of column {listed(unknown[:4], 'and')} are stored nowhere." if unknown else ""
    if not (reader := search.bench.catalog.reader).exact:
        return f"No query was found before the search met its budget: {reader.inexact_reason}."
    advice = "Leave a column out, or say in words what the report is."
    return f"No query was found that gives even half of these rows.{which} {advice}"

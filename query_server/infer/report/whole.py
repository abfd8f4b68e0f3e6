"""The query behind a whole report: the simplest that gives exactly its rows, or else the nearest."""

import math
from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gqbe.errors import NotConnectedError
from query_server.infer.report import costs
from query_server.infer.report.alignment import Demand
from query_server.infer.report.given import Given
from query_server.infer.report.reading import Reading
from query_server.infer.report.search import Search
from query_server.infer.report.source import Sources
from query_server.infer.report.stored import Holders
from query_server.infer.report.view import Bench
from query_server.schema.catalog import Catalog

_EFFORT = 200_000_000
_EFFORT_FOR_EACH_ROW = 4_000
_TIME_FOR_THE_NEAREST, _TIME_FOR_ROWS = 0.3, 0.2
_LEAST_SHARE = 0.5
_MOST_CHECKED = 6
_MOST_UNIONS = 3


class Recovery(NamedTuple):
    reading: Reading
    confidence: float


def recover(catalog: Catalog, given: Given, ignored: Collection[int]) -> Recovery:
    reader, bench = catalog.reader, Bench(catalog)
    sources, holders = Sources(bench, ignored), Holders(catalog, given)
    effort = _EFFORT + _EFFORT_FOR_EACH_ROW * max((each.size for each in catalog.tables.values()), default=0)
    every_row = np.ones(len(given.rows), np.bool_)

    def search(demand: Demand, share: float) -> list[Reading]:
        return Search(bench, sources, holders, given, demand, share * effort).run()

    with reader.keeping_time_back(_TIME_FOR_ROWS):
        with reader.keeping_time_back(_TIME_FOR_THE_NEAREST):
            readings = search(Demand(every_row), 1.0)
        if not (exact := _exact(readings)) or _confidence(exact) < 0.5:
            readings += search(Demand(every_row, _LEAST_SHARE), 0.4)
            for part in _parts(readings):
                missing = every_row & ~part.draft.alignment.held()
                readings += _unions(part, search(Demand(missing), 0.15))
            exact = _exact(readings)
    reader.allow_last_step()
    if exact:
        return Recovery(exact[0], _confidence(exact))
    if not readings:
        raise NotConnectedError(_refusal(given, holders, sources))
    return Recovery(min(readings, key=lambda each: each.cost + each.cost_of_differences), 0.0)


def _exact(readings: Iterable[Reading]) -> list[Reading]:
    """Cheapest first. Each is run as it will be, since the proposers take short cuts."""
    claimed = sorted((each for each in readings if not each.cost_of_differences), key=lambda each: each.cost)
    for place, reading in enumerate(claimed[:_MOST_CHECKED]):
        if not any(map(len, reading.difference)):
            return claimed[place:][:_MOST_CHECKED]
    return []


def _confidence(exact: list[Reading]) -> float:
    """The first one's chance, against those that use other attributes and one with an unknown part."""
    best, stories = exact[0], dict[object, float]()
    for each in exact:
        stories.setdefault(each.draft.used, math.exp(best.cost - each.cost))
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


def _refusal(given: Given, holders: Holders, sources: Sources) -> str:
    terms = [term for source in sources.plain for term in source.terms]
    unknown = [
        f"{column.header or position + 1} ({column.values[0]!r:.40})"
        for position, column in enumerate(given.columns)
        if column.values and not holders.among(terms, position, all_cells=False)
    ]
    which = f" Nothing stored or computed gives column {' or '.join(unknown[:4])}." if unknown else ""
    advice = "Leave a column out, or say in words what the report is."
    return f"No query was found that gives even half of these rows.{which} {advice}"

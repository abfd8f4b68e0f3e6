"""Compares the rows of an export with gqbe's own. `shown` gives what the language shows for an entity."""

import re
from itertools import islice

import gqbe
from gqbe_app.local import open_shards
from query_server.algebra.json_form import write_query
from query_server.algebra.scopes import is_ordered
from tests.query_server.algebra.random_relations import RandomRelations, comparable
from tests.query_server.algebra.test_random_relations import catalog_of
from tests.query_server.editing.random_edits import randomly_edited
from tests.query_server.export.random_queries import RandomQueries

# Both languages change the case of all letters, and the rest they lack.
_NEVER_ALIKE = ["lower", "upper", "now", "previous", "row_number"]


def check_export(graph, table, format, run, shown, is_sorted=False):
    text = graph.export(table, format)
    rows = [
        [shown(cell.entity) if cell.type == "entity" else cell.text for cell in row.cells]
        for row in table.rows
    ]
    found = [["" if cell is None else cell for cell in row] for row in run(text)]
    is_sorted = is_sorted or table.query.limit
    assert comparable(found, is_sorted) == comparable(rows, is_sorted), text


def check_random_queries(graph, format, run, shown, count):
    """Such as inference gives: tables and rankings."""
    queries, answered = RandomQueries(graph, words=("wild", "calm", "cafe")), 0
    for number in range(count):
        query = queries.draw(ranked=number % 4 == 0)
        nodes = [each._replace(shows="name") if each.shows == "id" else each for each in query.nodes]
        table = graph.run(query._replace(nodes=tuple(nodes)))
        check_export(graph, table, format, run, shown)
        answered += bool(table.rows)
    assert answered > count / 2


def check_random_relations(graph, index, format, run, shown, count, without=()):
    """Over the whole algebra. One may be refused only for what the language lacks."""
    relations, refusals = RandomRelations(catalog_of(open_shards(index)), 0, [*_NEVER_ALIKE, *without]), []
    # An engine can take minutes to plan the longest.
    drawn = (each for each in iter(relations.draw, None) if len(write_query(each)) < 1200)
    for relation in islice(drawn, count):
        table = graph.run(write_query(relation))
        # Where a query shows an entity that the index lacks, gqbe has an empty cell.
        if any(note.startswith("No entity") for note in table.notes):
            continue
        try:
            check_export(graph, table, format, run, shown, is_ordered(relation))
        except gqbe.InvalidRequestError as error:
            refusals.append(str(error))
    assert all(re.match("(SPARQL|Cypher) has no ", each) for each in refusals), refusals
    assert len(refusals) < count / 3


def check_edited_tables(plain, format, run, shown):
    """Some with a formula or a limit, and then whatever the page offers."""
    prices = ("start", "Item", "unit price")
    results = [
        plain.edit(None, prices, ("test", "B", "is above", "1"), ("compute", "B / 4")),
        plain.edit(None, prices, ("top", "3", "B"), ("sort", "B", "rising")),
        plain.edit(None, prices, ("hide", "A"), ("form", "A", "sum")),
    ]
    for start in (("Item",), ("order", "placed"), ("", "likes`.'")):
        results += randomly_edited(plain, start, 2)
    for result in results:
        check_export(plain, plain.run(result.query), format, run, shown)

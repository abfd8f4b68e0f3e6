"""From a bound query, a record or a saved form to the algebra, which is what is run, worded and exported.

A table of format 1 is bound and lifted here, with the meaning that it had. This is its one migration.
"""

from collections.abc import Sequence
from functools import reduce

from gqbe.results import QueryGraph, Row
from query_server.algebra import nodes
from query_server.algebra.json_form import parse_document, read_query
from query_server.algebra.nodes import Name, Relation, all_of, call
from query_server.algebra.types import columns_of, expect
from query_server.query.binding import bind, bind_rows, with_all_required
from query_server.query.model import Query
from query_server.query.predicates import is_known
from query_server.query.relations import Relations, place_among
from query_server.query.saving import read_pattern
from query_server.query.validation import check_query_graph
from query_server.schema.catalog import Catalog


def lift(catalog: Catalog, query: Query) -> Relation:
    """The rows that meet the required conditions."""
    return Relations(catalog, query).table()


def read_saved(catalog: Catalog, text: str) -> Relation:
    document = parse_document(text)
    if "query" not in document:
        return read_record(catalog, read_pattern(document))
    relation = read_query(document)
    expect(columns_of(catalog, relation, {}), "it has no columns")
    return relation


def read_record(catalog: Catalog, graph: QueryGraph) -> Relation:
    if graph.limit:
        return nodes.Rank(graph)
    return read_saved(catalog, graph.json) if graph.json else lift(catalog, bind(catalog.reader, graph))


def is_paper(graph: QueryGraph) -> bool:
    """Only the paper's ranking lets an answer lack a part of the core."""
    return any(each.core and not each.required for each in graph.conditions)


def as_relation(catalog: Catalog, graph: QueryGraph, answers: Sequence[Row] = ()) -> Relation:
    """For a writer, so never a `Rank`.

    A ranking gives its `answers` in order or, without them, the rows that meet all of its conditions.
    """
    reader = catalog.reader
    if not graph.limit and not is_paper(graph):
        relation = read_record(catalog, graph)
        return as_relation(catalog, relation.graph, answers) if isinstance(relation, nodes.Rank) else relation
    if not answers:
        return lift(catalog, bind(reader, with_all_required(graph)))
    check_query_graph(graph)
    expect(all(len(row) == graph.columns for row in answers), "an answer has the wrong number of cells")
    if is_paper(graph):
        return _listing([node.variable for node in graph.nodes[: graph.columns]], answers)
    query = bind(reader, graph)._replace(limit=len(answers))
    keys = [position for position, column in enumerate(query.columns) if not column.is_total]
    rows = reader.run(bind_rows(reader, query, [[row[key] for key in keys] for row in answers]))
    return Relations(catalog, query, rows).ranking()


def _listing(names: Sequence[str], answers: Sequence[Row]) -> Relation:
    """No query ranks as the paper does, so its answers are only listed."""
    rows = [[nodes.Constant(id, "entity") for id in row] for row in answers]
    columns: list[Relation] = [
        nodes.Filter(nodes.Match(name), call("in", Name(name), *dict.fromkeys(cells)))
        for name, cells in zip(names, zip(*rows, strict=True), strict=True)
    ]
    place = place_among(
        [all_of([call("=", Name(name), cell) for name, cell in zip(names, row, strict=True)]) for row in rows]
    )
    return nodes.Sort(nodes.Filter(reduce(nodes.Join, columns), is_known(place)), (nodes.Order(place),))

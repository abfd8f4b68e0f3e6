"""Exported SPARQL gives the table shown, on the source's own RDF files."""

from pathlib import Path

import pytest
from pyoxigraph import RdfFormat, Store

import gqbe
from query_server.export.sparql import iri
from tests.query_server.export import shop
from tests.query_server.export.checks import check_export, check_random_queries, check_random_relations
from tests.query_server.export.engines import in_oxigraph, sparql_runner
from tests.query_server.export.written import where, written

LACKING = [
    "power",
    "sqrt",
    "ln",
    "days_between",
    "add_days",
    "add_months",
    "weekday",
    "median",
    "joined",
    "first",
]


def as_iri(entity):
    return iri(entity.id)


def in_store(path):
    store = Store()
    store.load(path=path, format=RdfFormat.TURTLE)
    return sparql_runner(store)


def test_random_queries_on_an_rdf_source_as_it_is(tmp_path):
    source = shop.write_rdf(tmp_path / "shop.nt")
    gqbe.build(source, tmp_path / "index")
    with gqbe.open(tmp_path / "index") as graph:
        run = in_store(source)
        check_random_queries(graph, "sparql", run, as_iri, 120)
        check_random_relations(graph, tmp_path / "index", "sparql", run, as_iri, 100, LACKING)


def test_random_queries_on_another_graph(plain):
    check_random_queries(plain, "sparql", in_oxigraph(shop.plain_graph()), as_iri, 120)


PREFIXES = """
    @prefix : <http://example.org/> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
    @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
    @prefix xsd: <http://www.w3.org/2001/XMLSchema#> ."""


def check(open_graph, path, turtle, *queries):
    path.write_text(PREFIXES + turtle, encoding="utf-8")
    graph, run = open_graph(path), in_store(path)
    for query in queries:
        table = graph.run(query)
        assert table.rows, graph.export(query, "sparql")
        check_export(
            graph,
            table,
            "sparql",
            run,
            as_iri,
        )


def test_literals_that_the_build_respelt(open_graph, tmp_path):
    check(
        open_graph,
        tmp_path / "towns.ttl",
        """ :a :town " Ko\u0308ln "@de ; :day "2021-03-04+02:00"^^xsd:date ;
                :size "+1.50"^^xsd:float ; rdfs:comment "Old" .
            :b :town "Bonn", "" ; :day "2021-03-05"^^xsd:date ; :size "1e1"^^xsd:double ; :near :a .""",
        written("A", [], where("A|town|x1|value", x1=("one_of", "Köln"))),
        written("A", [], where("A|town|x1|value", x1=("contains", "öL"))),
        written("A B:count", ["A|town|B|value"]),
        written("A B", ["A|day|B|value"], where(B=("in_range", "<= 2021-03-04"))),
        written("A B", ["A|size|B|value"], where(B=("one_of", "1.5", "10"))),
        written("A:id B:description:A", [], where("A|town|x1|value")),
    )


def test_an_owl_restriction_is_an_edge(open_graph, tmp_path):
    check(
        open_graph,
        tmp_path / "cart.ttl",
        """ :wheel rdfs:subClassOf :part,
                [ a owl:Restriction ; owl:onProperty :partOf ; owl:someValuesFrom :cart ] .
            :spoke owl:equivalentClass
                [ owl:intersectionOf (:rod [ owl:onProperty :partOf ; owl:someValuesFrom :wheel ]) ] .
            :rod rdfs:subClassOf :part ; :note "thin" . :pin :partOf :cart .
            [] a owl:Axiom ; owl:annotatedSource :rod ; :note "an axiom's own" .
            [] a :Sale ; :of :cart ; :price 3 .""",
        written("A B", ["A|part of|B"]),
        written("A B", ["A|sub class of|B"]),
        written("A B", ["A|note|B|value"]),
        written("A B", ["x1|of|A", "x1|price|B|value"], where("x1|type|x2|type", x2=("one_of", "Sale"))),
        written("A", [], where("A|part of|x1", x1=("one_of", "cart"))),
        written("A", [], where("x1|part of|A", at_least=2)),
        written("A", [], where(A=("below", "part", "sub class of"))),
    )


def test_a_blank_node_can_be_tested_by_an_attribute_but_not_named(open_graph, tmp_path):
    path = tmp_path / "books.ttl"
    on_top = where("A|shelf|x1", "x1|place|x2|value", x2=("one_of", "top"))
    check(
        open_graph,
        path,
        ':a :shelf [ :place "top" ] . :b :shelf [ :place "low" ] .',
        written("A", [], on_top),
    )
    with pytest.raises(gqbe.InvalidRequestError, match="blank node _:f1b1"):
        open_graph(path).export(written("A", [], where("A|shelf|x1", x1=("one_of", "_:f1b1"))), "sparql")


def test_an_index_of_format_1_is_exported():
    released = Path(__file__).parents[2] / "index_server" / "build" / "released"
    with gqbe.open(released / "version-1") as graph:
        result = graph.query([("France", "Paris"), ("Italy", "Rome")])
        answers = [[entity.id for entity in answer.entities] for answer in result.answers]
        assert in_store(released / "graph.ttl")(graph.export(result, "sparql")) == answers != []

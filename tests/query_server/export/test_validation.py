import pytest

import gqbe.errors
from gqbe.results import Condition, Entity, Label, QueryEdge, QueryGraph, QueryNode
from query_server.export import listing
from tests.query_server.export.written import where, written

A, B = QueryNode("A"), QueryNode("B")
KNOWS = Label("knows", "knows")


def conditions(*edges, **flags):
    return (Condition("", "", tuple(QueryEdge(*edge) for edge in edges), 1, **flags),)


@pytest.mark.parametrize(
    ("query", "fault"),
    [
        (QueryGraph(0, (), ()), "number of columns"),
        (QueryGraph(2, (A,), ()), "number of columns"),
        (QueryGraph(1, (QueryNode("A) DELETE (A"),), ()), "capital letter"),
        (QueryGraph(1, (A, QueryNode("x1\n")), ()), "form x1"),
        (QueryGraph(2, (A, A), ()), "same variable"),
        (QueryGraph(1, (A, QueryNode("")), ()), "no entity"),
        (QueryGraph(1, (A,), conditions()), "no edge"),
        (QueryGraph(2, (A, B), conditions((0, KNOWS, 2))), "no node"),
        (QueryGraph(2, (A, B), conditions((-1, KNOWS, 0))), "no node"),
        (QueryGraph(2, (A, B), conditions((0, Label("", ""), 1))), "no id"),
        (QueryGraph(2, (A, B), conditions((0, KNOWS, 1), core=True, negated=True)), "negated"),
        (QueryGraph(2, (A, B), conditions(*[(0, KNOWS, 1)] * 9) * 57), "512 edges"),
        (
            QueryGraph(1, (A, QueryNode("", Entity("x" * 9999, ""))), conditions(*[(0, KNOWS, 1)] * 10) * 50),
            "characters",
        ),
    ],
)
def test_a_malformed_query_is_refused_with_its_fault(sample, query, fault):
    with pytest.raises(gqbe.errors.InvalidRequestError, match=fault):
        sample.export(query, "sparql")


def test_an_unknown_format_is_refused_with_the_known_ones(sample):
    with pytest.raises(gqbe.errors.InvalidRequestError, match="sparql, cypher"):
        sample.export(QueryGraph(1, (A,), ()), "xml")


@pytest.mark.parametrize(
    ("query", "fault"),
    [
        (written("A B", ["A|direkted|B"]), "nearest are: directed"),
        (written("A B:sum", ["A|directed|B"]), "B is no number"),
        (written("A:count", [], where("A|directed|x1")), "no column to take them by"),
        (written("A B", [], where("A|release year|B|value")), "does not join all"),
        (written("A B", ["A|release year|B|value", "B|directed|x1"]), "joins through a value"),
        (written("A B", ["A|description|B|word"]), "words of descriptions"),
        (written("A", [], where("A|directed|x1"), where(x1=("contains", "a"))), "does not hang on"),
        (written("A", [], where(A=("in_range", "< 1"))), "Only a number or a date"),
        (written("A", [], where(A=("rhymes_with", "x"))), "no test 'rhymes_with'"),
        (written("A B", ["A|directed|B"], excluded=[["alien"]]), "wrong number of cells"),
    ],
)
def test_a_query_that_has_no_meaning_in_the_graph_is_refused(sample, query, fault):
    with pytest.raises(gqbe.errors.InvalidRequestError, match=fault):
        sample.export(query, "cypher")


def test_a_list_past_the_limit_is_refused(sample, monkeypatch):
    monkeypatch.setattr(listing, "MAX_LISTED", 5)
    with pytest.raises(gqbe.errors.InvalidRequestError, match="can list 5"):
        sample.export(written("A", [], where(A=("contains", "a"))), "sparql")

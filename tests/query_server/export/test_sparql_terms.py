"""IRIs and strings, against an RDF library's reading of them."""

from hypothesis import given
from hypothesis import strategies as st
from pyoxigraph import NamedNode, Store

from query_server.export.sparql.terms import iri, string

PARTS = ["http:", "//", "[::1]", "%4F", *"a1:/?#@%[]<> é\x7f\ufffe"]


@given(st.lists(st.sampled_from(PARTS), max_size=6).map("".join), st.sampled_from(["", "x:", "http://"]))
def test_an_id_stays_if_it_is_an_iri(rest, start):
    try:
        is_iri = bool(NamedNode(start + rest))
    except ValueError:
        is_iri = False
    assert (NamedNode(iri(start + rest)).value == start + rest) == is_iri


@given(st.text("\\uU0\"'\n\r\t\0\x7fé", max_size=6))
def test_a_string_reads_back(text):
    (row,) = Store().query(f"SELECT ({string(text)} AS ?text) {{}}")
    assert row["text"].value == text

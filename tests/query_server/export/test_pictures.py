import json
import shutil
import subprocess

import pytest

from gqbe.results import Condition, Entity, Label, QueryEdge, QueryGraph, QueryNode

NAME = '"] \\N &amp; <b>`#1`\\'
QUERY = QueryGraph(
    2,
    (QueryNode("A", Entity("yang", "Jerry Yang")), QueryNode("B"), QueryNode("", Entity("odd", NAME))),
    (
        Condition("", "", (QueryEdge(0, Label("founded", "founded"), 1),), 1, required=True, core=True),
        Condition("", "", (QueryEdge(1, Label("in", "is in"), 2),), 1, negated=True),
    ),
    limit=10,
)


@pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is not installed")
def test_graphviz_draws_names_as_they_are(sample):
    drawn = json.loads(
        subprocess.check_output(["dot", "-Tjson"], input=sample.export(QUERY, "dot"), text=True)
    )
    shapes = drawn["objects"] + drawn["edges"]
    texts = [step["text"] for shape in shapes for step in shape["_ldraw_"] if step["op"] == "T"]
    assert texts == ["A: Jerry Yang", "B", NAME, "founded", "not: is in (1.00)"]


def test_mermaid_gets_markup_only_as_character_codes(sample):
    assert sample.export(QUERY, "mermaid").splitlines() == [
        "flowchart LR",
        '  n0(["A: Jerry Yang"])',
        '  n1(["B"])',
        '  n2["#34;#93; #92;N #38;amp#59; #60;b#62;#96;#35;1#96;#92;"]',
        '  n0 ==>|"founded"| n1',
        '  n1 -->|"not: is in #40;1.00#41;"| n2',
    ]


def test_a_table_is_drawn_with_its_sentence_its_tests_and_what_it_lacks(shop_file, open_graph):
    shop = open_graph(shop_file)
    table = shop.run(
        sql="""SELECT title FROM Item JOIN user ON user.id = maker WHERE trim(city) = 'Oslo'
        AND NOT EXISTS (SELECT 1 FROM "order" WHERE buyer = user.id AND size > 2)"""
    )
    assert shop.export(table, "mermaid").splitlines()[1:] == [
        """  title>"Items whose maker's city is Oslo and whose maker has no order whose size is above 2"]""",
        '  n0(["item"])',
        '  n1("user<br>whose city is Oslo")',
        '  n2("order<br>whose size is above 2")',
        '  n0 ==>|"maker"| n1',
        '  n2 ==>|"not: buyer"| n1',
    ]

"""Exported Cypher gives the table shown, on a Neo4j imported from the same files."""

import pytest

from tests.query_server.export import shop
from tests.query_server.export.checks import (
    check_edited_tables,
    check_export,
    check_random_queries,
    check_random_relations,
)
from tests.query_server.export.engines import load_into_neo4j, neo4j_import
from tests.query_server.export.written import where, written

ODD_NODES = {
    "rooms": "wing:ID(Room),floor:ID(Room),name,share:float[],:LABEL\n"
    "a/b,1, Hall ,0.1;2.5,Room\nc,2,Den,,Room\n",
    "lamps": ":ID(Lamp),name,lit:datetime,:LABEL\n"
    "1,Arc,2021-03-04T10:30:00Z,Lamp\n2,Bulb,2022-01-01T00:00:05Z,Lamp\n",
    "plugs": "serial:ID(Plug){id-type:long},name,kind\n7,Left,Plug\n8,Right,Socket\n",
}
ODD_EDGES = {"feeds": ":START_ID(Plug),:END_ID(Lamp),:TYPE\n7,1,FEEDS\n8,2,FEEDS\n8,2,FEEDS\n"}
ODD_QUERIES = [
    written("A", [], where(A=("one_of", "Room/a%2Fb/1", "Lamp/2", "Plug/7"))),
    written("A B", ["A|share|B|value"], where(B=("one_of", "0.1"))),
    written("A", [], where("A|lit|x1|value", x1=("one_of", "2021-03-04T10:30:00Z"))),
    written("A B:count", ["B|FEEDS|A"], where("B|type|x1|type", x1=("one_of", "Socket"))),
    written("A", [], where("x1|FEEDS|A", at_least=1) | {"at_most": 1}),
]


def as_imported(entity):
    """A node's id has no id space, and stands for a name that it lacks."""
    return entity.id.partition("/")[2] if entity.id.startswith("order/") else entity.name


def write(folder, files):
    for name, text in files.items():
        (folder / f"{name}.csv").write_text(text)
    return [folder / f"{name}.csv" for name in files]


@pytest.mark.slow
def test_queries_in_neo4j(open_graph, plain, plain_index, tmp_path):
    """One Neo4j serves all three graphs, since it is slow to start."""
    nodes, edges = shop.write_neo4j(tmp_path)
    odd_nodes, odd_edges = write(tmp_path, ODD_NODES), write(tmp_path, ODD_EDGES)
    graph, odd_graph = open_graph(nodes + edges), open_graph(odd_nodes + odd_edges)
    with neo4j_import(tmp_path, nodes + odd_nodes, edges + odd_edges) as run:
        for table in map(odd_graph.run, ODD_QUERIES):
            assert table.rows
            check_export(odd_graph, table, "cypher", run, as_imported)
        check_random_queries(graph, "cypher", run, as_imported, 60)
        load_into_neo4j(run, shop.plain_graph())
        check_random_queries(plain, "cypher", run, lambda entity: entity.id, 20)
        check_edited_tables(plain, "cypher", run, lambda entity: entity.id)
        check_random_relations(plain, plain_index, "cypher", run, lambda entity: entity.id, 60)

"""Tables that were edited as on the page. `test_cypher` runs the same check, since it has the Neo4j."""

from tests.query_server.export import shop
from tests.query_server.export.checks import check_edited_tables
from tests.query_server.export.engines import in_oxigraph, in_sqlite
from tests.query_server.export.test_sparql import as_iri


def test_edited_tables_in_sql(plain):
    check_edited_tables(plain, "sql", in_sqlite(shop.plain_graph()), lambda entity: entity.name)


def test_edited_tables_in_sparql(plain):
    check_edited_tables(plain, "sparql", in_oxigraph(shop.plain_graph()), as_iri)

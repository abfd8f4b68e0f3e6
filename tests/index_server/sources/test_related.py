import pytest

from index_server.sources.options import ReadOptions
from index_server.sources.tabular.kinds import are_related_tables
from tests.index_server.sources.staged import write

AUTHORS = "author_id,name,born\n1,Mira,1950\n"
NODES = "id,name\n1,Ann\n"


@pytest.mark.parametrize(
    ("tables", "is_database"),
    [
        ([AUTHORS, "book_id,title,author_id,price\n1,Red Sky,1,9\n"], True),
        ([NODES, "id,title,author_id\n1,Red Sky,1\n"], True),
        ([AUTHORS, "author_id,book_id\n1,1\n"], True),
        ([NODES, "id,name,start,end\n1,Fair,3,4\n"], True),
        ([NODES, NODES, "user_id,film_id\n1,1\n"], True),
        (["sku,name,price\nAB-1,Tea,3\n", "id,sku,qty\n1,AB-1,12\n"], True),
        (["seller,item,amount\nAnn,tea,3\n", "item,price\ntea,2.5\n"], True),
        ([NODES, "room,start,end\nHall,2024-03-04,2024-03-05\n"], True),
        ([NODES, "user_id,friend_id\n1,1\n"], False),
        ([NODES, "source,target,weight\n1,1,2\n"], False),
        ([NODES, "1,knows,1\n"], False),
        (["David,knows,Bo\n", "Bo,has_name,Madrid\n"], False),
        (["Ann,met,Bo,2014-05-13\n", "Bo,saw,Cy,2014-05-14\n"], False),
        ([NODES, "a,knows,b\n"], False),
        ([AUTHORS, "source,type,target\n1,r,1\n"], False),
        ([AUTHORS, ":START_ID,:END_ID\n1,1\n"], False),
        (["person,company\nAnn,Acme\n", "person,city\nAnn,Rome\n"], False),
    ],
)
def test_related_tables_are_told_from_nodes_and_edges(tmp_path, tables, is_database):
    paths = [write(tmp_path, f"{name}.csv", table) for name, table in zip("abc", tables, strict=False)]
    assert are_related_tables(paths, ReadOptions(), is_folder=False) == is_database

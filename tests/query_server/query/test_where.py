"""A stated condition picks the rows that SQL would."""

import sqlite3
from contextlib import closing

import pytest

import gqbe
from query_server.algebra.json_form import write_query
from query_server.schema.catalog import Catalog
from query_server.sql.select import read_select
from query_server.sql.where import with_where
from tests.query_server.resolve.graphs import reader_of

PRODUCTS = """SELECT products.name, UnitPrice FROM products JOIN suppliers ON suppliers.id = supplier
    JOIN (SELECT products.id, count(product) AS sales FROM products
        LEFT JOIN orders ON product = products.id GROUP BY 1) AS counted ON counted.id = products.id"""


def ordered(test):
    return f"EXISTS (SELECT 1 FROM orders WHERE product = products.id AND {test})"


@pytest.mark.parametrize(
    ("where", "sql"),
    [
        ("B < 10", "UnitPrice < 10"),
        ("b <= 10", "UnitPrice <= 10"),
        ("10 < B", "UnitPrice > 10"),
        ("NOT B > 9.5", "UnitPrice <= 9.5"),
        ("B BETWEEN 4 AND 10", "UnitPrice BETWEEN 4 AND 10"),
        ("B NOT BETWEEN 4 AND 10", "UnitPrice NOT BETWEEN 4 AND 10"),
        ("B > -1 AND B <> 24.0", "UnitPrice <> 24"),
        ("unit_price >= 12.25", "UnitPrice >= 12.25"),
        ('A."unit price" = 10', "UnitPrice = 10"),
        ("A.colour = 'brown'", "colour = 'brown'"),
        ('colour = "BROWN"', "colour = 'brown'"),
        ("A.colour != brown", "colour != 'brown'"),
        ("A.colour = 'red' OR A.colour = 'pink'", "colour IN ('red', 'pink')"),
        ("A.colour NOT IN ('red', 'pink')", "colour NOT IN ('red', 'pink')"),
        ("A.colour IS NULL", "colour IS NULL"),
        ("A.colour IS NOT NULL", "colour IS NOT NULL"),
        ("A.organic", "organic"),
        ("NOT A.organic", "NOT organic"),
        ("A.organic = false", "NOT organic"),
        ("A LIKE 'co%'", "products.name LIKE 'co%'"),
        ("A.name LIKE '%salt%'", "products.name LIKE '%salt%'"),
        ("A NOT LIKE '%salt%'", "products.name NOT LIKE '%salt%'"),
        ("A.colour NOT LIKE 'b%'", "colour NOT LIKE 'b%'"),
        ("contains(A.colour, 'i')", "colour LIKE '%i%'"),
        ("starts_with(A, 'S')", "products.name LIKE 'S%'"),
        ("A.supplier = 'Fjord Foods'", "supplier = 1"),
        ("A.supplier.Country IN ('Norway', 'Sweden')", "Country IN ('Norway', 'Sweden')"),
        ("A.supplier.country = 'Côte d''Ivoire'", "supplier = 4"),
        ("below(A.supplier, 'Lake Larder', 'parent')", "supplier IN (2, 4)"),
        ("count(A.orders) = 0", "sales = 0"),
        ("count(A.orders) <> 0", "sales > 0"),
        ("COUNT(orders) > 1", "sales > 1"),
        ("count(A.orders) < 2", "sales < 2"),
        ("count(A.orders) BETWEEN 1 AND 2", "sales BETWEEN 1 AND 2"),
        ("A.orders.placed >= '2022-01-01'", ordered("placed >= '2022-01-01'")),
        ("A.orders.placed < 2021-01-01", ordered("placed < '2021-01-01'")),
        ("A.orders.placed = DATE '2021-06-15'", ordered("placed = '2021-06-15'")),
        ("year(A.orders.placed) = 2021", ordered("placed LIKE '2021%'")),
        (
            "A.orders.quantity > 4 AND A.orders.placed > 2020",
            ordered("quantity > 4 AND placed > '2020-12-31'"),
        ),
        (["A.orders.quantity > 4", "A.orders.placed > 2020"], "products.id IN (1, 3, 4)"),
        ("A.supplier = 1", "supplier = 1"),
        ("A.supplier > 2", "supplier > 2"),
        ("B < 4 OR B > 20", "UnitPrice < 4 OR UnitPrice > 20"),
        ("B < 4 OR A.supplier.Country = 'norway'", "UnitPrice < 4 OR Country = 'Norway'"),
        ("B < 4 OR A.orders.quantity > 4", f"UnitPrice < 4 OR {ordered('quantity > 4')}"),
        ("NOT (B < 4 OR A.organic)", "NOT (UnitPrice < 4 OR organic)"),
        ("B * 2 + 1 < 21", "UnitPrice * 2 + 1 < 21"),
        ("A.orders.quantity * B > 40", ordered("quantity * UnitPrice > 40")),
        ("A.orders.quantity > A.UnitPrice / 2", ordered("quantity > UnitPrice / 2.0")),
        ("month(A.orders.placed) = 6", ordered("placed LIKE '____-06%'")),
        ("A.orders.placed <> 2021", ordered("placed NOT LIKE '2021%'")),
        (
            "sum(A.orders.quantity) >= 6",
            "(SELECT sum(quantity) FROM orders WHERE product = products.id) >= 6",
        ),
        ("count(A.orders) IN (0, 3)", "sales IN (0, 3)"),
        ("count(A.orders) > 1.5", "sales > 1"),
        ("A.orders IS NULL", "sales = 0"),
        ("A.colour > 'c'", "colour > 'c'"),
        ("A LIKE '%salt'", "products.name LIKE '%salt'"),
        ("A LIKE 'S_lt%'", "products.name LIKE 'S_lt%'"),
        ("length(A) > 6", "length(products.name) > 6"),
        ("coalesce(A.colour, 'none') <> 'red'", "colour IS NOT 'red'"),
        ("one_of(A.colour, 'red', 'pink')", "colour IN ('red', 'pink')"),
        ("B > (SELECT avg(UnitPrice) FROM products)", "UnitPrice > (SELECT avg(UnitPrice) FROM products)"),
    ],
)
def test_a_spelling_picks_the_rows_of_its_sql(shop, shop_file, finished, where, sql):
    with closing(sqlite3.connect(shop_file)) as db:
        rows = db.execute(f"{PRODUCTS} WHERE {sql}").fetchall()
    assert values(shop.table(rows, where=where)) == set(rows)
    # Inference may add conditions, so the stated ones are also added to a finished query, and ranked by.
    assert values(finished(shop, "SELECT name, UnitPrice FROM products", where)) == set(rows)
    ranked = shop.query([("Salmon", 24)], where=where, k=50)
    assert {answer.entities[0].name for answer in ranked.answers} == {row[0] for row in rows} - {"Salmon"}
    assert shop.run(shop.export(ranked, "json")).count == len(ranked.answers)


@pytest.fixture
def finished(open_graph):
    def finish(graph, sql, where):
        """The rows of a SELECT with conditions, as `ask` adds them to its query."""
        catalog = Catalog(reader_of(open_graph.folders[id(graph)]))
        relation = with_where(
            catalog, read_select(catalog, sql), [where] if isinstance(where, str) else where
        )
        return graph.run(write_query(relation))

    return finish


def values(table):
    return {tuple(cell.value for cell in row.cells) for row in table.rows}


@pytest.mark.parametrize(
    ("where", "names"),
    [
        ("count(A.orders) >= 3", {"Ann"}),
        ("A.orders.quantity > 4", {"Bo"}),
        ("A.orders.product = 'Jam'", {"Bo", "Cy"}),
        ("A.orders = 'Jam'", {"Bo", "Cy"}),
        ("A.orders.price > 5", {"Ann", "Bo"}),
    ],
)
def test_a_link_table_stands_for_its_rows_or_for_what_they_lead_to(open_graph, sqlite_file, where, names):
    path = sqlite_file("""
        CREATE TABLE customers (id INTEGER PRIMARY KEY, name);
        CREATE TABLE products (id INTEGER PRIMARY KEY, name, price);
        CREATE TABLE orders (customer REFERENCES customers, product REFERENCES products, quantity);
        INSERT INTO customers VALUES (1, 'Ann'), (2, 'Bo'), (3, 'Cy');
        INSERT INTO products VALUES (1, 'Tea', 9), (2, 'Jam', 3);
        INSERT INTO orders VALUES (1, 1, 1), (1, 1, 2), (1, 1, 1), (2, 1, 7), (2, 2, 1), (3, 2, 2);""")
    assert values(open_graph(path).table(sorted(names), where=where)) == {(name,) for name in names}


def test_a_ranking_keeps_to_a_stated_condition(shop):
    result = shop.query([("Salt cod", "Fjord Foods")], where="A.UnitPrice < 10")
    assert {answer.entities[0].name for answer in result.answers} == {"Cocoa", "Sea salt"}


def test_a_total_can_be_tested(shop):
    assert values(shop.table([("Salmon", 2), ("Coffee", 3)], where="B >= 2")) == {
        ("Salmon", 2),
        ("Coffee", 3),
    }


@pytest.mark.parametrize(
    ("where", "suggestion"), [("A.color = 'red'", "colour"), ("A.supplier.Contry = 'Norway'", "Country")]
)
def test_an_unknown_attribute_gets_suggestions(shop, where, suggestion):
    for ask in (shop.table, shop.query):
        with pytest.raises(gqbe.Error, match=suggestion) as error:
            ask([("Salmon", 24)], where=where)
        assert suggestion in error.value.suggestions


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("", "it is empty"),
        ("B <", "its syntax is wrong"),
        ("B < 10; DROP TABLE products", "a second statement"),
        pytest.param("(" * 2000 + "B < 1" + ")" * 2000, "Cannot use the condition", id="deep"),
        ("C = 1", "no column C. The columns are A, B"),
        ("B < 'cheap'", "Write a number"),
        ("A.colour > 5", "Only a number or a date"),
        ("A.colour", "neither true nor false"),
        ("year(B) = 2024", "no date"),
        ("count(*) > 1", "a count needs a path"),
        ("count() > 1", "Cannot use the condition"),
        ("count(A) > 1", "a count needs a path"),
        ("below()", "Cannot use the condition"),
        ("md5(A) = 'x'", "the function MD5"),
        ("A.colour.shade = 1", "colour is a value"),
    ],
)
def test_a_condition_that_cannot_be_used_says_why(shop, where, message):
    with pytest.raises(gqbe.InvalidRequestError, match=message):
        shop.table([("Salmon", 24)], where=where)


def test_a_column_can_be_compared_with_its_mean(shop, shop_file):
    with closing(sqlite3.connect(shop_file)) as db:
        rows = db.execute(f"{PRODUCTS} WHERE UnitPrice > (SELECT avg(UnitPrice) FROM products)").fetchall()
    assert values(shop.table(rows[:1], where="B > avg(B)")) == set(rows)
    with pytest.raises(gqbe.InvalidRequestError, match="A ranking cannot take"):
        shop.query(rows[:1], where="B > avg(B)")


SALES = """customer,item,town,paid,member
Ann,chair,Oban,10,Yes
Ann,copier,Oban,200,Yes
Ann,pen,Oban,1,Yes
Bo,chair,Wick,12,No
Bo,pen,Wick,2,No
Cy,copier,Oban,210,No
Di,chair,Tain,11,Yes
Di,copier,Tain,190,Yes
Di,chair,Tain,13,Yes
Ed,pen,Tain,3,No
"""


@pytest.fixture(scope="module")
def sales(open_graph, tmp_path_factory):
    (path := tmp_path_factory.mktemp("sales") / "sales.csv").write_text(SALES)
    return open_graph(path, tables=True)


BOTH = ["item = 'chair'", "item = 'copier'"]


@pytest.mark.parametrize(
    ("where", "rows"),
    [
        (BOTH, [("Ann",), ("Di",)]),
        (BOTH, [("Ann", "Oban"), ("Di", "Tain")]),
        (["item = 'pen'", "paid > 5"], [("Ann",), ("Bo",)]),
        (["item = 'chair' AND paid > 10"], [("Bo",), ("Di",)]),
        (["A.member"], [("Ann",), ("Di",)]),
        (["NOT A.member"], [("Bo",), ("Cy",), ("Ed",)]),
        (BOTH, [("Ann", 210), ("Di", 214)]),
        (["item = 'chair'", "paid > 10"], [("Bo", 12), ("Di", 24)]),
    ],
)
def test_separate_conditions_may_be_met_by_different_rows_of_a_group(sales, finished, where, rows):
    shown = {1: "customer", 2: "customer, town"}[len(rows[0])]
    sql = f"SELECT DISTINCT {shown} FROM sales"
    if isinstance(rows[0][-1], int):
        sql = "SELECT customer, sum(paid) FROM sales GROUP BY 1"
    else:
        assert values(sales.table(rows, where=where)) == set(rows)
    assert values(finished(sales, sql, where)) == set(rows)


@pytest.mark.parametrize(
    ("where", "names"),
    [
        ("B > 100 * C", {"Cy"}),
        ("B < 5 OR B > 212", {"Di", "Ed"}),
        ("B > avg(B)", {"Ann", "Cy", "Di"}),
        ("C = 2 OR A = 'ed'", {"Bo", "Ed"}),
    ],
)
def test_totals_can_be_compared_with_each_other(sales, finished, where, names):
    totals = "SELECT customer, sum(paid), count(*) FROM sales GROUP BY 1"
    rows = [row for row in values(sales.run(sql=totals)) if row[0] in names]
    assert values(finished(sales, totals, where)) == set(rows)
    assert values(sales.table([("Ann", 211, 3), ("Bo", 14, 2), ("Ed", 3, 1)], where=where)) == set(rows)


def test_a_condition_applies_before_a_limit(sales, finished):
    top = "SELECT customer, sum(paid) FROM sales GROUP BY 1 ORDER BY 2 DESC LIMIT 1"
    assert values(finished(sales, top, "A.town = 'Oban'")) == {("Ann", 211)}
    with pytest.raises(gqbe.InvalidRequestError, match="differs between the rows"):
        finished(sales, top, "B > A.paid")

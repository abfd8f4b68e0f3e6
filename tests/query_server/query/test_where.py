"""A stated condition picks the rows that SQL would."""

import sqlite3
from contextlib import closing

import pytest

import gqbe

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
    ],
)
def test_a_spelling_picks_the_rows_of_its_sql(shop, shop_file, where, sql):
    with closing(sqlite3.connect(shop_file)) as db:
        rows = db.execute(f"{PRODUCTS} WHERE {sql}").fetchall()
    table = shop.table(rows, where=where)
    # Inference may add conditions, so the stated ones are run alone.
    stated = [each for each in table.query.conditions if each.core or each.key in keys(shop, where)]
    assert values(shop.run(table.query._replace(conditions=tuple(stated)))) == values(table) == set(rows)


def keys(shop, where):
    result = shop.query([("Salmon", 24)], where=where)
    return {each.key for each in result.query.conditions if each.required}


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
        ("", "not a condition in SQL"),
        ("B <", "not a condition in SQL"),
        ("B < 10; DROP TABLE products", "Cannot use the condition"),
        ("(" * 2000 + "B < 1" + ")" * 2000, "not a condition in SQL"),
        ("C = 1", "no column C. The columns are A, B"),
        ("B + 1 < 10", "not a column or an attribute"),
        ("B < A.UnitPrice", "not a number, a date or a text in quotes"),
        ("B < 'cheap'", "Write a number"),
        ("A.colour > 'b'", "Only a number or a date"),
        ("B < 3 OR B > 20", "OR can only join equalities"),
        ("A LIKE '%salt'", "LIKE takes"),
        ("A LIKE 'S_lt%'", "LIKE takes"),
        ("count(A.orders) < 0", "no count meets it"),
        ("count(A.orders) > 1.5", "whole number"),
        ("count(*) > 1", "not a column or an attribute"),
        ("count() > 1", "Cannot use the condition"),
        ("count(A) > 1", "Say what A has or lacks"),
        ("below()", "Cannot use the condition"),
        ("A.colour IN (SELECT 1)", "Cannot use the condition"),
        ("A.colour.shade = 1", "colour is a value"),
    ],
)
def test_a_condition_that_cannot_be_used_says_why(shop, where, message):
    with pytest.raises(gqbe.InvalidRequestError, match=message):
        shop.table([("Salmon", 24)], where=where)

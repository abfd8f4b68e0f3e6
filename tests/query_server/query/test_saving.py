"""The JSON form, as people write and edit it."""

import json
import random

import pytest

import gqbe

COLUMNS = [{"variable": "A"}, {"variable": "B"}]
PRICES = {"columns": COLUMNS, "core": [[["A", "products.UnitPrice", "B"]]]}
FIRST_ORDERS = {
    "columns": [{"variable": "A"}, {"variable": "B", "shows": "least"}],
    "core": [[["order", "orders.product", "A"], ["order", "orders.placed", "B"]]],
}


def with_condition(query=PRICES, **condition):
    return query | {"conditions": [condition]}


def names(table):
    return {row.cells[0].text for row in table.rows}


def test_a_query_is_run_from_a_dict_a_text_or_a_file(shop, tmp_path):
    query = with_condition(tests=[{"variable": "B", "in_range": "< 5"}])
    (path := tmp_path / "query.json").write_text(json.dumps(query), encoding="utf-8-sig")
    for saved in (query, json.dumps(query), path, str(path)):
        assert names(shop.run(saved)) == {"Cocoa", "Sea salt"}


def test_variables_labels_and_entities_may_be_written_by_name(shop):
    query = with_condition(
        edges=[["A", "supplier", "firm"]], tests=[{"variable": "firm", "one_of": "Fjord Foods"}]
    )
    assert names(shop.run(query)) == {"Salmon", "Salt cod"}


def test_numbers_may_stand_bare(shop):
    assert names(shop.run(with_condition(tests=[{"variable": "B", "one_of": [24, 9.5]}]))) == {
        "Salmon",
        "Salt cod",
    }


def test_the_first_date_is_compared_as_a_date(shop):
    query = with_condition(FIRST_ORDERS, tests=[{"variable": "B", "in_range": "> 2020"}])
    assert names(shop.run(query)) == {"Lingonberry", "Cocoa"}


def test_a_value_that_the_index_lacks_is_noted_and_kept(shop):
    colour = {"edges": [["A", "colour", "x"]], "tests": [{"variable": "x", "one_of": ["pink", "teal"]}]}
    table = shop.run(with_condition(**colour))
    assert names(table) == {"Salmon"}
    assert table.notes == ("No colour is 'teal'.",)
    assert "teal" in shop.export(table, "json")


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ('{"columns": [', "not JSON"),
        ("no-such-file.json", "Cannot read the query"),
        ({}, "number of columns"),
        (PRICES | {"format": "gqbe query 3"}, "Upgrade gqbe"),
        (PRICES | {"limt": 3}, "field 'limt'. Its fields are: .*limit"),
        (PRICES | {"limit": "3"}, '"limit" is not a whole number'),
        (PRICES | {"limit": -1}, "limit is not from 0"),
        (PRICES | {"excluded": [["Salmon"]]}, "wrong number of cells"),
        (PRICES | {"columns": [{"variable": "price"}]}, "capital letter"),
        (PRICES | {"columns": [*COLUMNS, {"variable": "C"}]}, "does not join all of its columns"),
        (PRICES | {"columns": [*COLUMNS, {"variable": "B"}]}, "the same variable"),
        (PRICES | {"columns": [*COLUMNS, {"variable": "C", "same_as": "D"}]}, "no earlier one"),
        (PRICES | {"columns": [{"variable": "A", "shows": "sum"}, COLUMNS[1]]}, "A is no number"),
        (PRICES | {"columns": [{"variable": "A", "shows": "max"}]}, '"shows" is not one of'),
        (PRICES | {"columns": [{"variable": "A", "shows": "count"}]}, "no column to take them by"),
        (PRICES | {"core": [["A", "UnitPrice", "B"]]}, "an edge is not like"),
        (PRICES | {"core": [[["A", "UnitPrice", "B"], ["A", "colour", "B"]]]}, "not one tree"),
        (with_condition(), "no edge and no test"),
        (with_condition(edges=[["x", "supplier", "y"]]), "does not hang on the core"),
        (with_condition(edges=[["B", "supplier", "x"]]), "cannot follow there"),
        (with_condition(edges=[["A", "supplier", "x"]], weight=2), "Give it a limit"),
        (with_condition(edges=[["A", "supplier", "x"]], at_least=2, at_most=1), "no count lies within"),
        (with_condition(tests=[{"variable": "x", "one_of": 1}]), "variable 'x', which no edge has"),
        (with_condition(tests=[{"variable": "B", "equals": 1}]), "no test 'equals'. The tests are: .*one_of"),
        (with_condition(tests=[{"variable": "B", "in_range": 5}]), "is no bound"),
        (
            with_condition(FIRST_ORDERS, tests=[{"variable": "B", "one_of": 2021}]),
            "with bounds if it is a date",
        ),
    ],
)
def test_a_faulty_query_is_refused_with_its_cause(shop, query, message):
    with pytest.raises(gqbe.InvalidRequestError, match=message):
        shop.run(query)


def test_an_unknown_label_gets_suggestions(shop):
    with pytest.raises(gqbe.Error, match="UnitPrice"):
        shop.run(PRICES | {"core": [[["A", "UnitPrize", "B"]]]})


def test_a_query_edited_at_random_is_run_or_refused(shop):
    rng, answered = random.Random(0), 0
    query = FIRST_ORDERS | {
        "columns": [*FIRST_ORDERS["columns"], {"variable": "C", "same_as": "A", "shows": "id"}],
        "conditions": [
            {"edges": [["A", "supplier", "x"]], "tests": [{"variable": "x", "contains": ["o"]}], "weight": 1},
            {"edges": [["order", "quantity", "y"]], "at_least": 1},
            {"tests": [{"variable": "B", "in_range": ["> 2019"]}]},
        ],
        "excluded": [["Salmon", "Salmon"]],
        "limit": 3,
    }
    words = ["A", "B", "C", "x", "order", "supplier", "parent", "colour", "type", "count", "greatest", "name"]
    for _ in range(1500):
        edited = json.loads(json.dumps(query))
        for _ in range(rng.randint(1, 3)):
            holder, key = rng.choice(list(leaves(edited)))
            holder[key] = rng.choice(words if rng.random() < 0.8 else [None, 0, -1, 1e400, True, "", [], {}])
        try:
            answered += shop.run(edited).exact
        except gqbe.Error as error:
            assert error.reason in ("INVALID_REQUEST", "UNKNOWN_NAME"), edited  # noqa: PT017 - or it is run
    assert answered > 100


def leaves(holder):
    for key, entry in holder.items() if isinstance(holder, dict) else enumerate(holder):
        yield from leaves(entry) if entry and isinstance(entry, dict | list) else [(holder, key)]

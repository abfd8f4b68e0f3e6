"""The same inference on RDF and on plain edge lists."""

import random
import sqlite3

import pytest

from tests.query_server.infer.table.asking import answer_questions, rows_of

XSD = "http://www.w3.org/2001/XMLSchema#"


@pytest.fixture(scope="module")
def market_as_rdf(open_graph, market_file, tmp_path_factory):
    db, lines = sqlite3.connect(market_file), ["@prefix : <http://example.org/> ."]
    label = "<http://www.w3.org/2000/01/rdf-schema#label>"
    for key, name, country in db.execute("SELECT * FROM supplier"):
        lines.append(f':s{key} a :Supplier; {label} "{name}"; :country "{country}" .')
    for key, name, price, supplier in db.execute("SELECT * FROM product"):
        lines.append(f':p{key} a :Product; {label} "{name}"; :price {price}; :supplier :s{supplier} .')
    for key, name, country, joined in db.execute("SELECT * FROM customer"):
        lines.append(f':{key} a :Customer; {label} "{name}"; :country "{country}" .')
        lines.append(f':{key} :joined "{joined}"^^<{XSD}date> .')
    db.close()
    path = tmp_path_factory.mktemp("rdf") / "market.ttl"
    path.write_text("\n".join(lines))
    return open_graph(path)


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT name, country FROM supplier",
        "SELECT name FROM customer WHERE country = 'Ghana'",
        "SELECT name, price FROM product WHERE price < 5",
        "SELECT name FROM customer WHERE joined < '2020-01-01'",
        "SELECT p.name FROM product p JOIN supplier s ON s.id = p.supplier WHERE s.country = 'Japan'",
        "SELECT s.name, count(*) FROM product p JOIN supplier s ON s.id = p.supplier GROUP BY s.id",
        "SELECT country, count(*) FROM customer GROUP BY country",
    ],
)
def test_rdf_gives_the_tables_that_the_database_gives(market_as_rdf, select, sql):
    wanted = select(sql)
    assert rows_of(answer_questions(market_as_rdf, wanted[:4], set(wanted))) == set(wanted)


@pytest.fixture(scope="module")
def family():
    """Five generations, as each person's sex and the pairs of a parent and a child."""
    chance, sexes, parents = random.Random(2), {}, []

    def born():
        sexes[person := f"person{len(sexes)}"] = chance.choice(["female", "male"])
        return person

    generation = [born() for _ in range(8)]
    for _ in range(4):
        couples, generation = [(person, born()) for person in generation if chance.random() < 0.75], []
        for one, other in couples:
            sexes[other] = "male" if sexes[one] == "female" else "female"
            children = [born() for _ in range(chance.randint(1, 3))]
            parents += [(parent, child) for parent in (one, other) for child in children]
            generation += children
    return sexes, parents


@pytest.mark.parametrize("concept", ["mother", "grandmother", "grandson", "grandmother and grandchild"])
def test_kinship_is_found_three_edges_deep(open_graph, family, concept):
    sexes, parents = family
    graph = open_graph(
        [*((p, "has child", c) for p, c in parents), *((p, "sex", s) for p, s in sexes.items())]
    )
    grand = {(old, young) for old, child in parents for parent, young in parents if parent == child}
    wanted = {
        "mother": {(parent,) for parent, _ in parents if sexes[parent] == "female"},
        "grandmother": {(old,) for old, _ in grand if sexes[old] == "female"},
        "grandson": {(young,) for _, young in grand if sexes[young] == "male"},
        "grandmother and grandchild": {pair for pair in grand if sexes[pair[0]] == "female"},
    }[concept]
    examples = random.Random(0).sample(sorted(wanted), 6)
    assert rows_of(answer_questions(graph, examples, wanted)) == wanted


def test_the_best_known_rows_are_not_taken_for_a_narrow_table(open_graph):
    chance = random.Random(0)
    triples = [(f"land{i}", "capital", f"city{i}") for i in range(150)]
    for relation in range(50):
        triples += [
            (f"land{i}", f"relation{relation}", "thing")
            for i in range(150)
            if chance.random() < 0.02 + 0.9 / (1 + (i / 6) ** 2)
        ]
    table = open_graph(triples).table([(f"land{i}", f"city{i}") for i in range(3)])
    assert table.count == 150
    assert table.confidence > 0.5


def test_the_examples_own_values_are_no_condition_among_many_relations(open_graph, tmp_path):
    chance, lines = random.Random(4), ["@prefix : <http://example.org/> ."]
    for i in range(3000):
        lines.append(
            f":a{i} :likes :b{chance.randrange(3000)}; :r{i % 90} :c{i}; :cost {chance.random() * 900:.2f} ."
        )
    (path := tmp_path / "untidy.ttl").write_text("\n".join(lines))
    graph = open_graph(path)
    examples = [line.replace(":", "").replace(";", "").split()[0:3:2] for line in lines[1:200:70]]
    assert graph.table(examples).count == 3000


def test_a_hub_that_is_read_in_part_does_not_crowd_out_the_condition(open_graph):
    """Every game has a maker with hundreds of games, each with many tags that all such makers have."""
    chance = random.Random(5)
    edges = [(f"game{i}", "maker", f"maker{i % 12}") for i in range(6000)]
    edges += [(f"game{i}", "tag", f"tag{chance.randrange(400)}") for i in range(6000) for _ in range(6)]
    edges += [(f"game{i}", "release", f"release{i}") for i in range(6000)]
    edges += [(f"release{i}", "console", f"console{i % 29}") for i in range(6000)]
    wanted = [(f"game{i}",) for i in range(3, 6000, 29)]
    assert rows_of(open_graph(edges).table(wanted[5:9])) == set(wanted)

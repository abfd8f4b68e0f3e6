import random

import pytest

import gqbe
from query_server.execute.match import top_k
from query_server.infer.ranking import survey
from tests.query_server.infer.ranking.brute_force import PlainGraph


def random_triples(chance):
    """Skewed, with cycles, parallel edges and loops."""
    entities = [f"e{number}" for number in range(chance.randint(8, 40))]
    weights = [1 / (rank + 1) for rank in range(len(entities))]
    return sorted(
        {
            (chance.choice(entities), f"r{chance.randrange(5)}", chance.choices(entities, weights)[0])
            for _ in range(chance.randint(20, 130))
        }
    )


def random_rows(chance, triples, width, count):
    """Rows along random walks of one or two edges a column, so that most are connected."""
    rows = set()
    for _ in range(count):
        row = [chance.choice(triples)[0]]
        while len(row) < width:
            here = chance.choice(row)
            for _ in range(chance.choice([1, 1, 2])):
                here = chance.choice([end for s, _, o in triples if here in (s, o) for end in (s, o)])
            row.append(here if here not in row else chance.choice(triples)[0])
        rows.add(tuple(row))
    return sorted(rows)


def ids(answer):
    return tuple(entity.id for entity in answer.entities)


@pytest.fixture(params=["census", "sample"])
def _either_survey(request, monkeypatch):
    """Small limits make a small graph take the route of a large one."""
    if request.param == "sample":
        monkeypatch.setattr(survey, "FEW_CANDIDATES", 0)
        monkeypatch.setattr(survey, "_SAMPLE_ROWS", 4)
        monkeypatch.setattr(survey, "_RARE_ROWS", 6)
        monkeypatch.setattr(top_k, "FIRST_BATCH_ROWS", 1)


@pytest.mark.usefixtures("_either_survey")
@pytest.mark.parametrize("seed", range(10))
def test_the_top_k_is_that_of_brute_force_for_any_k_and_number_of_shards(open_graph, seed):
    chance = random.Random(seed)
    triples = random_triples(chance)
    plain = PlainGraph(triples)
    whole, sharded = open_graph(triples), open_graph(triples, shards=chance.choice([2, 5]))
    answered = 0
    for _ in range(15):
        rows = random_rows(chance, triples, chance.choice([1, 2, 2, 3, 5]), chance.randint(1, 5))
        split = chance.randint(1, len(rows))
        options = {"counter_examples": rows[split:], "query_size": chance.choice([2, 15])}
        try:
            first = whole.query(rows[:split], **options)
        except gqbe.NotConnectedError:
            continue
        if first.query.conditions and chance.random() < 0.3:
            options["require"] = [chance.choice(first.query.conditions).key]

        everything = whole.query(rows[:split], k=100_000, **options)
        assert everything.exact
        found = {ids(answer): (answer.score, answer.matched) for answer in everything.answers}
        assert found == plain.answers(everything.query, rows)
        scores = [answer.score for answer in everything.answers]
        assert len(scores) == len(found)
        assert scores == sorted(scores, reverse=True)
        for graph in (whole, sharded):
            k = chance.choice([1, 2, 3, 10])
            top = graph.query(rows[:split], k=k, **options)
            assert (top.query, top.answers) == (everything.query._replace(limit=k), everything.answers[:k])
            again = [(tuple(cell.entity for cell in cells), score) for cells, score in graph.run(top).rows]
            assert again == [(answer.entities, answer.score) for answer in top.answers]
        for cells, role in everything.examples:
            assert role != "used" or tuple(cell.entity.id for cell in cells) in plain.candidates(
                everything.query
            )
        answered += bool(found)
    assert answered >= 5


def test_an_answers_bindings_are_a_real_match_of_the_core(open_graph):
    triples = [(f"actor{i}", "acted_in", f"film{j}") for i in range(6) for j in (i, i + 1)]
    triples += [(f"director{j // 2}", "directed", f"film{j}") for j in range(7)]
    result = open_graph(triples).query([("actor0", "director0")], k=100)
    assert len(result.answers) == 8
    for answer in result.answers:
        (actor, director), ((_, film),) = ids(answer), answer.bindings
        assert {(actor, "acted_in", film.id), (director, "directed", film.id)} <= set(triples)

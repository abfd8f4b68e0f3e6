"""A query past the budget is refused as that, and one whose caller has gone stops."""

import time

import pytest

import gqbe
from gqbe.errors import DeadlineExceededError
from gqbe.requests import ExportRequest, RunRequest
from gqbe.results import QueryGraph
from gqbe_app.local import open_shards
from gqbe_common.probes.protocol import Call
from query_server.algebra.json_form import write_query
from query_server.algebra.nodes import (
    Aggregate,
    Attribute,
    Combine,
    Constant,
    Filter,
    Join,
    Match,
    Name,
    Project,
    Total,
    call,
    number,
)
from query_server.cluster.reader import Budget, GraphReader
from query_server.engine import answer
from query_server.execute.evaluate import evaluate
from query_server.schema.catalog import Catalog

ROWS, SIZE, NAME = Match("a", "t"), Attribute("t.size", "a"), Attribute("t.name", "a")
LONG = Constant("x" * 5_000)
COUNT = (("rows", Total("count")),)


@pytest.fixture(scope="module")
def shards(tmp_path_factory):
    folder = tmp_path_factory.mktemp("budgets")
    (folder / "t.csv").write_text("id,name,size\n" + "".join(f"{n},name {n},{n % 7}\n" for n in range(2_000)))
    gqbe.build(folder / "t.csv", folder / "index", tables=True)
    return open_shards(folder / "index")


def doubled(relation, times):
    return doubled(Combine("union_all", relation, relation), times - 1) if times else relation


@pytest.mark.parametrize(
    "relation",
    [
        Aggregate(Join(ROWS, Match("b", "t")), (), COUNT),
        Aggregate(doubled(ROWS, 5), (), COUNT),
        Aggregate(Project(ROWS, tuple((f"c{n}", call("+", SIZE, number(n))) for n in range(150))), (), COUNT),
        Filter(ROWS, call("is_empty", call("coalesce", *[call("abs", SIZE)] * 150))),
        Filter(ROWS, call("is_empty", call("concat", NAME, LONG))),
        Filter(ROWS, call("is_empty", call("replace", NAME, Constant("a"), LONG))),
        Aggregate(ROWS, (), (("all", Total("joined", Name("a"), separator=LONG.value)),)),
    ],
    ids=["pairs", "unions", "columns", "arguments", "concat", "replace", "joined"],
)
def test_what_does_not_fit_is_refused_and_fits_a_larger_budget(shards, relation):
    request = RunRequest(saved=write_query(relation))
    with pytest.raises(gqbe.InvalidRequestError, match=r"past the budget.*--budget-rows"):
        answer(request, shards, Call(), Budget(600, 20_000))
    assert answer(request, shards, Call(), Budget(600, 20_000_000)).exact


def test_a_query_with_no_time_left_says_that_it_was_the_budget(shards):
    with pytest.raises(gqbe.InvalidRequestError, match="past the budget: it ran out of time"):
        answer(RunRequest(saved=write_query(ROWS)), shards, Call(), Budget(0))


def test_an_export_that_would_grow_without_end_is_refused(shards):
    relation = Project(ROWS, (("n", SIZE),))
    for _ in range(25):
        relation = Project(relation, (("n", call("+", Name("n"), Name("n"))),))
    with pytest.raises(gqbe.InvalidRequestError, match="characters"):
        answer(
            ExportRequest(QueryGraph(1, (), (), json=write_query(relation)), "sql"),
            shards,
            Call(),
            Budget(600),
        )


class Expiring(Call):
    """Its deadline passes once it has been looked at so often."""

    looks = 0

    def check(self):
        self.looks -= 1
        if self.looks == 0:
            self.deadline = time.monotonic() - 1
        super().check()


@pytest.mark.parametrize(
    "condition",
    [
        call("or", *(call("=", call("+", SIZE, number(n)), SIZE) for n in range(30))),
        call("contains", NAME, NAME),
    ],
    ids=["many parts", "many texts"],
)
def test_a_deadline_is_noticed_within_one_expression(shards, condition):
    evaluate(Catalog(GraphReader(shards, Call(), Budget(600))), Filter(ROWS, condition))
    (expiring := Expiring()).looks = 12
    with pytest.raises(DeadlineExceededError):
        evaluate(Catalog(GraphReader(shards, expiring, Budget(600))), Filter(ROWS, condition))

"""The same calls in this process and on a real server, blocking and with asyncio."""

import asyncio
import inspect
import subprocess
import sys
from dataclasses import replace

import pandas as pd
import pytest

import gqbe
from gqbe import batches
from gqbe.messages import to_message
from gqbe_common.kernels.compiling import kernel
from query_server.engine import answer
from tests.sdk import small_graph
from tests.servers.processes import serve

FRANCE = [("France", "Paris")]


class Awaited:
    """An asyncio graph behind blocking methods."""

    def __init__(self, graph, runner):
        self._graph, self._runner = graph, runner

    def __getattr__(self, method):
        return lambda *args, **options: self._runner.run(getattr(self._graph, method)(*args, **options))


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    return small_graph.build(tmp_path_factory.mktemp("sdk"))


@pytest.fixture(scope="module")
def address(index):
    with serve(index) as server:
        yield server.address


@pytest.fixture(scope="module", params=["open", "aio.open", "connect", "aio.connect"])
def graph(request, index):
    module = gqbe.aio if request.param.startswith("aio") else gqbe
    graph = (
        module.open(index) if "open" in request.param else module.connect(request.getfixturevalue("address"))
    )
    with asyncio.Runner() as runner:
        graph = Awaited(graph, runner) if module is gqbe.aio else graph
        yield graph
        graph.close()


def ids(result):
    return [tuple(entity.id for entity in each.entities) for each in result.answers]


def texts(result):
    return [tuple(cell.text for cell in row.cells) for row in result.rows]


def test_a_query_finds_and_explains(graph):
    result = graph.query(FRANCE)
    assert set(ids(result)) == set(small_graph.CAPITALS.items()) - set(FRANCE)
    assert ids(result)[0] == ("Italy", "Rome")
    assert list(map(str, result.matched_edges(result.answers[0]))) == [
        "Italy —capital→ Rome",
        "Italy —continent→ Europe",
    ]
    assert [condition.text for condition in result.lacks(result.answers[1])] == ["A's continent is Europe"]


def test_every_mode_gives_the_same_records(graph, index):
    with gqbe.open(index) as here:
        for method, arguments in [
            ("query", [FRANCE]),
            ("search", ["peru lima"]),
            ("fill", [FRANCE, ["Peru | ?"]]),
        ]:
            got, wanted = (getattr(each, method)(*arguments) for each in (graph, here))
            assert replace(got, stats=wanted.stats) == wanted
        assert (graph.info(), graph.show("Peru")) == (here.info(), here.show("Peru"))


def test_a_result_steers_the_next_query(graph):
    first = graph.query(FRANCE)
    (in_europe,) = first.lacks(first.answers[1])
    assert ids(graph.query(FRANCE, require=in_europe)) == [("Italy", "Rome")]
    assert ("Italy", "Rome") not in ids(graph.query(FRANCE, counter_examples=first.answers[0]))
    for steering in ({"exclude": [in_europe.key]}, {"ignore_labels": "continent"}):
        assert "Europe" not in graph.query(FRANCE, **steering).explain()
    assert "Europe" in graph.export(first, "cypher")


def test_a_result_may_pass_4_mib(graph):
    result = graph.query([("fan0", "Band")], k=100_000)
    assert len(set(ids(result))) == small_graph.FANS - 1
    assert to_message(result).ByteSize() > 4 << 20


def test_rows_are_filled(graph):
    assert texts(graph.fill(FRANCE, [("Japan", None), ("?", "Lima"), ("Ohio", "")])) == [
        ("Japan", "Tōkyō"),
        ("Peru", "Lima"),
        ("Ohio", ""),
    ]


def test_a_table_is_filled_in_batches(graph, monkeypatch):
    monkeypatch.setattr(batches, "MAX_ROWS", 2)
    table = pd.DataFrame(
        {"country": ["Peru", "Italy", None, "Kenya", "Japan"], "city": [None, "Rome", None, None, None]}
    )
    assert texts(graph.fill(table)) == [
        ("Peru", "Lima"),
        ("Italy", "Rome"),
        ("", ""),
        ("Kenya", "Nairobi"),
        ("Japan", "Tōkyō"),
    ]


def test_words_and_entities_are_connected(graph):
    assert str(graph.search("tokyo japan").answers[0]) == "Japan —capital→ Tōkyō"
    for related in (graph.relate("France", "Italy"), graph.relate(["France", "Italy"], k=1)):
        assert {entity.id for entity in related.answers[0].entities} == {"France", "Europe", "Italy"}


def test_an_entity_is_looked_up_and_shown_in_pages(graph):
    band = graph.lookup("ban")[0]
    first = graph.show(band, page_size=1000)
    second = graph.show(band, page_size=1000, page_token=first.next_page_token)
    assert (len({*first.edges, *second.edges}), second.next_page_token) == (small_graph.FANS, "")


def test_errors_carry_their_details(graph):
    with pytest.raises(gqbe.AmbiguousNameError) as ambiguous:
        graph.show("Springfield")
    assert {entity.id for entity in ambiguous.value.candidates} == {"twin1", "twin2"}
    with pytest.raises(gqbe.UnknownNameError) as unknown:
        graph.query([("Kenya", "Nairobbi")], k=1000)
    assert (unknown.value.text, unknown.value.suggestions) == ("Nairobbi", ("Nairobi",))


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"k": 0}, "k must be from 1 to 100,000, not 0"),
        ({"k": -1}, "not -1"),
        ({"k": 2**40}, "out of range"),
        ({"k": "5"}, "whole number"),
        ({"path_length": 0}, "path_length must be"),
        ({"ranking": "best"}, "default, paper"),
        ({"examples": []}, "at least one example"),
        ({"examples": None}, "at least one example"),
        ({"examples": [("France", "Paris"), ("Peru",)]}, "same columns"),
        ({"examples": [("x" * 5000,)]}, "4,096"),
    ],
)
def test_a_bad_request_is_refused_in_the_same_words(graph, options, complaint):
    with pytest.raises(gqbe.InvalidRequestError, match=complaint):
        graph.query(**{"examples": FRANCE} | options)


def test_a_timeout_is_kept(graph):
    with pytest.raises(gqbe.DeadlineExceededError):
        graph.query(FRANCE, timeout=0)
    assert graph.query(FRANCE, timeout=float("inf")).exact


def test_a_search_that_lost_its_time_to_compiling_runs_again(index, monkeypatch):
    fresh_kernel = kernel(eval("lambda: 0"))  # With no file, it cannot be cached.

    def compile_then_answer(request, shards, call, budget):
        seconds = budget.seconds if fresh_kernel.compiled else 0
        fresh_kernel()
        result = answer(request, shards, call, budget._replace(seconds=seconds))
        exactness.append(result.exact)
        return result

    exactness = []
    monkeypatch.setattr("gqbe_app.local.answer", compile_then_answer)
    assert gqbe.open(index).search("rome france").exact
    assert not exactness[0]


def test_a_closed_graph_says_so(index):
    with gqbe.open(index) as graph:
        pass
    with pytest.raises(gqbe.InvalidRequestError, match="closed"):
        graph.info()


def test_methods_show_their_own_signatures(index):
    signature = inspect.signature(gqbe.open(index).lookup)
    assert (list(signature.parameters), signature.return_annotation) == (
        ["text", "k", "timeout"],
        list[gqbe.Entity],
    )


def test_the_client_needs_no_engine(address):
    script = f"""if True:
        import sys
        sys.modules.update(dict.fromkeys(["gqbe_app", "numpy", "numba"]))
        import gqbe
        assert "grpc" not in sys.modules
        print(gqbe.connect({address!r}).lookup("Lima")[0].id)
        gqbe.open()
    """
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert run.stdout == "Lima\n"
    assert "only the client (gqbe-client) is installed" in run.stderr

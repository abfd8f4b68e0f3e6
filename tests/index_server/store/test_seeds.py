"""A probe that finds nodes and reads their edges gives what its two halves give, on any number of shards."""

import random

import numpy as np
import pytest

import gqbe
from gqbe_common.kernels.arrays import int32s
from gqbe_common.probes.adjacency import UNLIMITED, Join, Neighbourhood
from gqbe_common.probes.protocol import Call
from gqbe_common.probes.seeds import NamedNeighbourhood, ScanEdges
from index_server.store.probing import LocalShards
from index_server.store.snapshot.open import open_snapshot
from query_server.cluster.reader import Budget, GraphReader
from query_server.resolve.matching import search_names
from query_server.resolve.resolve import find_candidates


@pytest.fixture(scope="module", params=[1, 3])
def reader(request, tmp_path_factory):
    chance, index = random.Random(3), tmp_path_factory.mktemp("seeds") / "index"
    edges = [
        (f"e{chance.randrange(60)}", chance.choice("pq"), f"e{chance.randrange(9) ** 2}") for _ in range(300)
    ]
    gqbe.build(edges, index, shards=request.param)
    return GraphReader(LocalShards(open_snapshot(index)), Call(), Budget())


def plain(reply):
    return [plain(each) if isinstance(each, tuple) else each.tolist() for each in reply]


@pytest.mark.parametrize("is_sample", [False, True])
@pytest.mark.parametrize(
    ("start", "limit", "most"), [(0, 1000, UNLIMITED), (7, 11, 2), (999, 5, 1), (0, 0, 3)]
)
@pytest.mark.parametrize(("step", "onward"), [(0, 0), (1, 2), (2, 3)])
def test_a_scan_brings_what_a_join_would(reader, step, onward, start, limit, most, is_sample):
    probe = ScanEdges(step, start, limit, is_sample, onward, most)
    (keys,) = reader.ask(probe.listing())
    joined = reader.ask(Join(keys, np.full(len(keys), onward, np.int32), most))
    assert plain(reader.ask(probe)) == plain((keys, *joined))


def test_names_bring_their_neighbourhoods(reader):
    texts = ["e4", "E16", "nobody", "e9", "e4"]
    keys = int32s([nodes[0] for nodes in find_candidates(reader, texts) if nodes][::-1])
    named = reader.ask(NamedNeighbourhood(search_names(reader.info, texts).probe.texts, 5))
    assert plain(named.around(keys)) == plain(reader.ask(Neighbourhood(keys, len(reader.info.step_keys), 5)))
    assert named.matches.tolist() == reader.ask(search_names(reader.info, texts).probe).matches.tolist()
    assert named.around(int32s(find_candidates(reader, ["e1"])[0])) is None

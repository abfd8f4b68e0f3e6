"""The arrays of a snapshot, against a plain model."""

from collections import Counter
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import gqbe
from gqbe_common.graph import SAMPLE_SIZE, Kind, scramble
from gqbe_common.probes.names import unpack_texts
from index_server.build.graph.degrees import sort_distinct
from index_server.build.graph.labels import readable_name, readable_names
from index_server.build.graph.reading import Unloader
from index_server.build.snapshot import write_snapshot
from index_server.build.tasks.exchange import Exchange
from index_server.build.tasks.memory import plan_memory
from index_server.build.tasks.pool import local_pool
from index_server.build.tasks.stages import Stages, ignore_progress
from index_server.sources.staging import SCHEMA, Staging
from index_server.store.adjacency.edges import find_run
from index_server.store.adjacency.layout import Tables
from index_server.store.names.layout import Facts, StoredFields
from index_server.store.snapshot.open import open_snapshot
from tests.index_server.build.plain_graph import PlainGraph
from tests.index_server.build.small_tasks import small_partitions

IDS = st.sampled_from(["a", "B", "c", "é", "e 1", "e10", "e2", "日本", "type"])
TRIPLES = st.lists(st.tuples(IDS, st.sampled_from(["p", "q", "type"]), IDS), max_size=25)
WORDY = " ".join(f"w{number}" for number in range(40))
TEXTS = st.lists(
    st.tuples(
        IDS,
        st.sampled_from(["name", "alias", "description", "type", "value"]),
        st.sampled_from(["", "colour"]),
        st.sampled_from(["Red", "red café", "Café, red-red", "x" * 64, "y" * 65, WORDY]),
        st.integers(0, 1),
    ),
    max_size=40,
)


@contextmanager
def built(shard_count=1, partition_bytes=10**9, **tables):
    """What was written and its shards, from rows for the staging tables."""

    def stage(task, _):
        staging, unloader = Staging(task.db.execute(SCHEMA)), Unloader(task, "staged")
        for table, rows in tables.items():
            if rows:
                columns = [list(column) for column in zip(*rows, strict=True)]
                task.db.execute(
                    f"INSERT INTO {table} SELECT {', '.join(['unnest(?)'] * len(columns))}", columns
                )
        unloader.unload()
        return unloader.staged(staging)

    with (
        TemporaryDirectory() as folder,
        local_pool(Path(folder), plan_memory(None)) as pool,
        small_partitions(partition_bytes),
    ):
        stages = Stages(pool, pool, Exchange(Path(folder)), ignore_progress)
        written = write_snapshot(
            stages, *stages.run("Staging", stage, [0]), shard_count, Path(folder, "index"), recipe=None
        )
        yield written, open_snapshot(Path(folder, "index"))


def records(starts, text):
    return [unpack_texts(text[start:end].tobytes()) for start, end in pairwise(starts)]


def stored_texts(shards):
    """The stored fields of each node, and the facts with their attributes' names."""
    nodes, texts = {}, []
    for shard in shards:
        numbers, facts = range(shard.number, shard.info.node_count, shard.count), shard.arrays(Facts)
        nodes |= zip(numbers, records(*shard.arrays(StoredFields)[:2]), strict=True)
        fields, own = records(facts.field_starts, facts.field_text), records(facts.text_starts, facts.text)
        owners = np.repeat(numbers, np.diff(facts.entity_starts)).tolist()
        texts += [
            (owner, *fields[field], *text)
            for owner, field, text in zip(owners, facts.fields, own, strict=True)
        ]
    return [nodes[number] for number in sorted(nodes)], texts


def row(starts, values, position):
    return values[starts[position] : starts[position + 1]].tolist()


def assert_tables_hold(shard, runs):
    tables = shard.arrays(Tables)
    own = {key: neighbours for key, neighbours in runs.items() if key[0] % shard.count == shard.number}
    stored = {
        (node, int(tables.run_steps[run])): row(tables.run_starts, tables.neighbours, run)
        for position, node in enumerate(range(shard.number, shard.info.node_count, shard.count))
        for run in range(tables.node_starts[position], tables.node_starts[position + 1])
    }
    assert list(stored.items()) == list(own.items())
    assert [find_run(tables, shard.count, *key) for key in own] == list(range(len(own)))
    for step in range(len(shard.info.step_keys)):
        keys = [node for node, its_step in own if its_step == step]
        assert row(tables.key_starts, tables.keys, step) == keys
        assert row(tables.sample_starts, tables.samples, step) == sorted(keys, key=scramble)[:SAMPLE_SIZE]
        others = set(range(shard.number, shard.info.node_count, shard.count)).difference(keys)
        assert {find_run(tables, shard.count, node, step) for node in others} <= {-1}


def assert_info_describes(info, plain):
    entities = np.arange(info.entity_count, dtype=np.int32)
    assert info.degrees_of(entities).tolist() == [plain.degrees[entity] for entity in plain.entities]
    assert info.node_count == len(plain.entities) + len(plain.values)
    assert (info.edge_count, info.named_count) == (plain.degrees.total() // 2, len(plain.names))
    assert info.label_ids == [label for _, label in plain.labels]
    assert np.diff(info.kind_starts).tolist() == [
        sum(each == kind for each, _ in plain.labels) for kind in Kind
    ]
    lengths = [
        [len(run) for (_, its_step), run in plain.runs.items() if its_step == step]
        for step in range(2 * len(plain.labels))
    ]
    assert info.step_keys.tolist() == list(map(len, lengths))
    assert info.label_edges.tolist() == list(map(sum, lengths[::2]))
    assert info.step_pairs.tolist() == [sum(length**2 for length in step) for step in lengths]


@settings(max_examples=30)
@given(
    TRIPLES,
    TRIPLES,
    st.lists(IDS, min_size=1),
    TEXTS,
    st.sampled_from([1, 2, 5]),
    st.sampled_from([2000, 10**6]),
)
@example([], [], ["a"], [], 5, 2000)
def test_a_snapshot_holds_the_plain_graph(edges, links, declared, texts, shard_count, partition_bytes):
    plain = PlainGraph(edges, links, declared, texts)
    tables = {"edges": edges, "links": links, "declared": list(zip(declared)), "texts": texts}
    with built(shard_count, partition_bytes, **tables) as (_, shards):
        nodes, facts = stored_texts(shards)
    rows = [[each, plain.names.get(each, each), plain.descriptions.get(each, "")] for each in plain.entities]
    assert nodes == rows + [["", text, ""] for _, _, text in plain.values]
    assert Counter((number, kind, attribute, text) for number, kind, attribute, _, text in facts) == Counter(
        text for text in plain.texts if text[1] not in ("name", "description") or text[2]
    )
    assert_info_describes(shards[0].info, plain)
    for shard in shards:
        assert_tables_hold(shard, plain.runs)


def test_a_graph_of_many_blocks_with_hubs_and_more_keys_than_a_sample():
    random = np.random.default_rng(0)
    rows = zip(
        random.integers(6000, size=12_000), random.zipf(3, 12_000) % 4, random.zipf(1.5, 12_000), strict=True
    )
    edges = [(f"e{subject}", f"l{label}", f"e{target}") for subject, label, target in rows]
    plain = PlainGraph(edges, [], [], [])
    with built(2, 400_000, edges=edges, declared=[]) as (_, shards):
        assert shards[0].info.step_keys.max() > 2 * SAMPLE_SIZE + 200
        assert_info_describes(shards[0].info, plain)
        for shard in shards:
            assert_tables_hold(shard, plain.runs)


def test_a_label_takes_the_best_name_there_is():
    with built(
        edges=[("a", label, "b") for label in ("P1", "P2", "bornIn")],
        texts=[
            ("P1", "name", "", "outranked", 0),
            ("P2", "name", "", "spouse", 0),
            *((entity, "value", "eyeColour", "green", 0) for entity in "ab"),
        ],
        label_names=[("P1", "author")],
    ) as (_, shards):
        assert shards[0].info.label_names == ["author", "spouse", "born in", "eye colour"]
        assert {name for *_, name, _ in stored_texts(shards)[1]} == {"eye colour"}


@pytest.mark.parametrize(
    ("label", "name"),
    [
        ("place_of_birth", "place of birth"),
        ("http://example.org/terms#wasBornIn", "was born in"),
        ("hasISBNCode", "has ISBN code"),
        ("/film/film/directed_by", "directed by"),
        ("/film/actor/roles./film/role/film", "roles: film"),
        ("P31", "P31"),
        ("Capital", "Capital"),
        ("/", "/"),
    ],
)
def test_a_label_without_a_name_is_made_readable(label, name):
    assert readable_name(label) == name


def test_names_that_fit_no_entity_give_a_warning():
    with built(edges=[("a", "p", "b")], texts=[("A", "name", "", "Ada", 0)]) as (written, _):
        assert written.warnings == [
            "None of the names belongs to an entity. Are their ids written as in the edges?"
        ]


def test_the_id_follows_the_content_and_the_shard_count_alone(tmp_path):
    edges = [(f"e{number % 7}", f"l{number % 3}", f"e{number % 11}") for number in range(50)]

    def snapshot_id(source, **options):
        return gqbe.build(source, tmp_path / "index", **options).snapshot_id

    first = snapshot_id(edges)
    assert snapshot_id([edges[::-1], iter(edges)], memory_limit="600MB") == first
    assert len({first, snapshot_id(edges, shards=2), snapshot_id(edges[1:])}) == 3


def test_paths_that_end_alike_get_different_names():
    labels = [
        "/art/actor/work./art/role/work",
        "/art/author/work",
        "/art/work/work",
        "/art/work/genre",
        "work",
    ]
    assert list(readable_names(labels).values()) == ["actor work", "author work", "work", "genre", "work"]


@pytest.mark.parametrize("ends", [(1, 5, 70), (3, 2, 2**31 - 1), (2**31 - 1, 2**21, 2**31 - 1)])
@pytest.mark.parametrize("length", [0, 1, 3000])
def test_triples_of_any_width_come_out_distinct_and_in_order(ends, length):
    random = np.random.default_rng(0)
    columns = [random.integers(end, size=length, dtype=np.int32).repeat(2) for end in ends]
    assert list(zip(*sort_distinct(*columns), strict=True)) == sorted(set(zip(*columns, strict=True)))

import random
from collections import Counter

import pytest

from query_server.schema import census, summary


def random_graph(seed, most_types, size=60):
    rng = random.Random(seed)
    types = {f"n{i}": rng.sample("ABCD", rng.randint(0, most_types)) for i in range(size)}
    nodes = list(types)
    edges = {(node, rng.choice("pqr"), rng.choice(nodes)) for node in nodes for _ in range(3)}
    typed = [node for node in nodes if types[node] == ["A"]]
    edges |= {(rng.choice(typed), "among_as", rng.choice(typed)) for _ in typed}
    ages = {node: str(rng.randrange(90)) for node in nodes if rng.random() < 0.6}
    return types, sorted(edges), ages


def sources(folder, types, edges, ages):
    nodes = [f"{node},{';'.join(types[node])},{ages.get(node, '')}" for node in types]
    (folder / "nodes.csv").write_text("\n".join([":ID,:LABEL,age:int", *nodes]))
    (folder / "edges.csv").write_text("\n".join([":START_ID,:TYPE,:END_ID", *map(",".join, edges)]))
    return [folder / "nodes.csv", folder / "edges.csv"]


def plain_edge_counts(types, edges):
    return Counter(
        (label, one, other)
        for subject, label, object_ in edges
        for one in types[subject] or [""]
        for other in types[object_] or [""]
    )


def edge_counts(result):
    return {(each.label.id, each.subject_type, each.object_type): each.edges for each in result.labels}


@pytest.mark.parametrize("most_types", [0, 1, 3])
def test_counts_are_those_of_the_sources_on_any_number_of_shards(open_graph, tmp_path, most_types):
    types, edges, ages = random_graph(most_types, most_types)
    files = sources(tmp_path, types, edges, ages)
    result = open_graph(files).schema()
    assert open_graph(files, shards=3).schema() == result
    assert edge_counts(result) == plain_edge_counts(types, edges)
    assert not result.notes
    members = Counter(name for node in types for name in types[node] or [""])
    assert [each.count for each in result.types] == sorted(members.values(), reverse=True)
    for name, count, (age,), samples in result.types:
        own = [node for node in types if name in (types[node] or [""])]
        assert count == len(own)
        assert samples
        assert {entity.id for entity in samples} <= set(own)
        assert (age.label.name, age.type, age.count) == ("age", "number", len(ages.keys() & own))
        assert age.samples
        assert set(age.samples) <= {ages.get(node) for node in own}


def test_a_large_graph_is_sampled_and_says_so(open_graph, tmp_path, monkeypatch):
    monkeypatch.setattr(census, "_LARGEST_READ_WHOLE", 100)
    monkeypatch.setattr(census, "SAMPLE_SIZE", 1500)
    types, edges, ages = random_graph(0, 1, size=3000)
    files = sources(tmp_path, types, edges, ages)
    result = open_graph(files).schema()
    assert open_graph(files, shards=2).schema() == result
    assert "estimates" in result.notes[0]
    assert edge_counts(result) == pytest.approx(plain_edge_counts(types, edges), rel=0.2, abs=25)


def test_a_type_too_small_for_any_sample_keeps_its_attributes(open_graph, tmp_path, monkeypatch):
    monkeypatch.setattr(census, "_LARGEST_READ_WHOLE", 100)
    monkeypatch.setattr(census, "SAMPLE_SIZE", 64)
    types, edges, ages = random_graph(0, 1, size=3000)
    types |= {"n1": ["Rare"], "n2": ["Rare"]}
    ages = {node: age for node, age in ages.items() if node != "n2"} | {"n1": "7"}
    rare = open_graph(sources(tmp_path, types, edges, ages), shards=2).schema().types[-1]
    assert (rare.name, [(each.count, each.samples) for each in rare.attributes]) == ("Rare", [(1, ("7",))])


def test_only_the_largest_of_many_types_are_listed(open_graph, tmp_path, monkeypatch):
    monkeypatch.setattr(summary, "MOST_TYPES", 2)
    types, edges, ages = random_graph(1, 1)
    result = open_graph(sources(tmp_path, types, edges, ages)).schema()
    listed = {each.name for each in result.types}
    assert len(listed - {""}) == 2
    assert result.notes == ("Only the 2 largest types are listed.",)
    assert edge_counts(result) == {
        key: count for key, count in plain_edge_counts(types, edges).items() if listed >= set(key[1:])
    }


def test_prose_is_cut(open_graph, tmp_path):
    (tmp_path / "nodes.csv").write_text(f"id,category,plot\na,Film,{'and then ' * 500}\nb,Film,short\n")
    (film,) = open_graph(tmp_path / "nodes.csv").schema().types
    assert film.attributes[0].samples == (("and then " * 7)[:59] + "…", "short")

"""The graph generator, and a build of its graph within a memory limit."""

import csv
import gzip
import json
import subprocess
import sys
from collections import Counter, defaultdict

import pyarrow as pa
import pytest

from benchmarks.generate import LEAST_EDGES, generate
from benchmarks.synthetic.asking import DRAWN, PLANTED
from benchmarks.synthetic.planting import FAMILIES

MEASURED_BUILD = """
import gqbe, resource, sys
report = gqbe.build("sources", "index", memory_limit=sys.argv[1])
unit = 1 if sys.platform == "darwin" else 1024
print(report.snapshot_id, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit)
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    generate(folder := tmp_path_factory.mktemp("generated"), LEAST_EDGES, seed=1)
    return folder


@pytest.fixture(scope="module")
def edges(folder):
    return [tuple(row.values()) for row in rows_of(folder, "edges")]


def rows_of(folder, stem):
    for path in sorted(folder.rglob(f"{stem}*.zst")):
        with pa.input_stream(path) as file:
            yield from csv.DictReader(file.read().decode().splitlines(), delimiter="\t")


def tasks_of(folder, name):
    return list(map(json.loads, gzip.decompress((folder / f"{name}.jsonl.gz").read_bytes()).splitlines()))


def matches(pattern, facts):
    """The bindings of a pattern in which each later edge starts at a variable of an earlier one."""
    found = [{pattern[0][0]: subject} for subject in facts[pattern[0][1]]]
    for subject, label, target in pattern:
        found = [
            each | {target: end}
            for each in found
            for end in facts[label].get(each[subject], ())
            if target == end or target.startswith("?")
        ]
    return found


def passes(match, variable, operator, operand):
    read = float if variable == "?cost" else str
    return match[variable] == operand if operator == "=" else read(match[variable]) >= read(operand)


def result_of(task, facts):
    found = [each for each in matches(task["pattern"], facts) if all(passes(each, *t) for t in task["tests"])]
    if task["family"] == "totals":
        return {(end, str(count)) for end, count in Counter(each["?b"] for each in found).items()}
    return {tuple(each[column] for column in task["columns"]) for each in found}


def test_a_seed_gives_the_same_files(folder, tmp_path):
    generate(tmp_path, LEAST_EDGES, seed=1)
    for path in folder.rglob("*.*"):
        assert path.read_bytes() == (tmp_path / path.relative_to(folder)).read_bytes()


def test_the_graph_has_its_size_and_a_skew(edges):
    degrees = Counter(target for _, label, target in edges if label != "type")
    label_sizes = sorted(Counter(label for _, label, _ in edges).values())
    assert len(edges) == len(set(edges)) == LEAST_EDGES
    assert len({end for subject, _, target in edges for end in (subject, target)}) == LEAST_EDGES // 2
    assert len(label_sizes) == 100
    assert label_sizes[-2] > 20 * label_sizes[50]
    assert max(degrees.values()) > 30 * degrees.total() / len(degrees)


def test_each_table_is_the_whole_result_of_its_pattern(folder, edges):
    facts = defaultdict(lambda: defaultdict(list))
    values = [(row["id"], *cell) for row in rows_of(folder, "nodes") for cell in row.items() if cell[1]]
    for subject, label, end in edges + values:
        facts[label][subject].append(end)
    tasks = tasks_of(folder, "examples") + tasks_of(folder, "tables")
    assert {task["family"] for task in tasks} == {*FAMILIES, *PLANTED, *DRAWN}
    for task in tasks:
        rows = result_of(task, facts)
        assert set(map(tuple, task["table"])) == rows
        assert {tuple(row) for draw in task["draws"] for row in draw} <= rows
        assert rows.isdisjoint(map(tuple, task["strays"]))


def test_only_the_ends_of_its_answer_have_a_query_s_rarest_words(folder):
    holders = defaultdict(set)
    for row in [*rows_of(folder, "names"), *rows_of(folder, "nodes")]:
        for word in " ".join(row.values()).lower().split():
            holders[word].add(row["id"])
    for task in tasks_of(folder, "keywords"):
        ((first, *_), (*_, last)), words = task["relevant"] * 2, task["query"].split()
        assert (holders[words[1]], holders[words[-1]]) == ({first}, {last})


@pytest.mark.slow
def test_a_memory_limit_holds_and_changes_nothing(tmp_path):
    def build(memory_limit):
        # A process counts its parent's memory in its own peak, so a small shell stands between.
        command = ["sh", "-c", '"$@"; exit', "sh", sys.executable, "-c", MEASURED_BUILD, memory_limit]
        snapshot_id, peak = subprocess.check_output(command, cwd=tmp_path, text=True).split()
        return snapshot_id, int(peak)

    generate(tmp_path, 2_000_000)
    (free_id, free_peak), (limited_id, limited_peak) = build("8GB"), build("700MB")
    assert limited_id == free_id
    assert limited_peak < min(700e6, free_peak)

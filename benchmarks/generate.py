"""Generate a graph with a real graph's skew, and tasks whose right answers are known.

    python -m benchmarks.generate FOLDER --edges 5000000

FOLDER/sources gets edge lists, names and node tables, for `gqbe build FOLDER/sources`. There is an entity for
every two edges, with a type edge, a name and on average 1.2 values. The same arguments give the same files.

    examples.jsonl.gz   planted tables of entities
    tables.jsonl.gz     tables with value columns and value conditions, planted and drawn from the random part
    edges.jsonl.gz      a few rows each of random labels, however large
    keywords.jsonl.gz   searches with one planted answer each
"""

import argparse
import gzip
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.datasets import SOURCES
from benchmarks.synthetic.asking import DRAWN, PLANTED, Asker, Family
from benchmarks.synthetic.files import write_sources
from benchmarks.synthetic.naming import Naming, label_id
from benchmarks.synthetic.planting import FAMILIES, Row, Table, Term
from benchmarks.synthetic.values import attributes_by_type
from benchmarks.synthetic.world import World, zipf_sizes

Task = dict[str, Any]
Tables = list[tuple[str, Table]]

LEAST_EDGES = 50_000
MOST_LABELS = 5_000

_PLANTED_LABELS = 10
"""How many labels one table of each family adds."""
_LEAST_PLANTED, _MOST_PLANTED = 1_000, 5_000
_LEAST_ASKED, _MOST_ASKED = 20, 1_000
_DRAWS = _EXAMPLES = 3
_RANDOM_LABELS = 40


def generate(folder: Path, edge_count: int, *, seed: int = 0) -> None:
    label_count, per_family = min(MOST_LABELS, edge_count // 500), min(8, edge_count // 50_000 + 1)
    largest_table = int(np.clip(edge_count // 1_000, _LEAST_PLANTED, _MOST_PLANTED))
    world = World(edge_count // 2, max(8, label_count // 25), np.random.default_rng(seed))
    naming = Naming(world)
    attributes = attributes_by_type(world, naming)

    planted_labels = per_family * _PLANTED_LABELS
    random_edges = edge_count - world.edge_count - planted_labels * largest_table
    for size in zipf_sizes(random_edges, label_count - 2 - planted_labels).tolist():
        world.relate_at_random(size)
    asker, asked_sizes = Asker(world, attributes), _sizes(_LEAST_ASKED, _MOST_ASKED, per_family)
    planted = [
        (family, plant(world, size))
        for family, plant in FAMILIES.items()
        for size in _sizes(_LEAST_PLANTED, largest_table, per_family)
    ]
    with_values = _ask(asker, PLANTED | DRAWN, asked_sizes)
    world.relate_at_random(edge_count - world.edge_count)  # One more label makes the total exact.

    folder.mkdir(parents=True, exist_ok=True)
    # Keyword tasks give some entities other names, so they come first.
    _write_tasks(folder / "keywords.jsonl.gz", _keyword_tasks(planted, naming, world.rng))
    _write_tasks(folder / "examples.jsonl.gz", _table_tasks(planted, naming, world.rng))
    _write_tasks(folder / "tables.jsonl.gz", _table_tasks(with_values, naming, world.rng))
    _write_tasks(folder / "edges.jsonl.gz", _edge_tasks(world, naming))
    write_sources(folder / SOURCES, world, naming, attributes)


def _sizes(least: int, most: int, count: int) -> list[int]:
    return [round(size) for size in np.geomspace(least, most, count)]


def _ask(asker: Asker, families: dict[str, Family], sizes: Sequence[int]) -> Tables:
    asked = ((name, asker.ask(family, size)) for name, family in families.items() for size in sizes)
    return [(name, table) for name, table in asked if table]


def _table_tasks(tables: Tables, naming: Naming, rng: np.random.Generator) -> Iterator[Task]:
    """`draws` has ids, and `typed` has the same rows with names."""

    def term(value: Term, spell: Callable[[int], str] = naming.id) -> str:
        return value if isinstance(value, str) else spell(value)

    def spelt(rows: Iterable[Row], spell: Callable[[int], str] = naming.id) -> list[list[str]]:
        return [[term(cell, spell) for cell in row] for row in rows]

    for number, (family, table) in enumerate(tables):
        draws = [_draw_rows(table.rows, _EXAMPLES, rng) for _ in range(_DRAWS)]
        yield {
            "id": f"{family}-{number:02}",
            "family": family,
            "pattern": [
                [term(start), term(label, label_id), term(end)] for start, label, end in table.pattern
            ],
            "tests": table.tests,
            "columns": table.columns,
            "draws": [spelt(draw) for draw in draws],
            "typed": [spelt(draw, naming.name) for draw in draws],
            "strays": spelt(_draw_rows(table.near_misses, _DRAWS, rng)) if table.near_misses else [],
            "table": spelt(table.rows),
        }


def _edge_tasks(world: World, naming: Naming) -> Iterator[Task]:
    """Rows are drawn evenly from a label's edges, so many of them end at hubs."""
    for number in range(_RANDOM_LABELS):
        relation = world.pick_relation(world.relations, _EXAMPLES)
        rows = np.stack(relation.edges(), axis=1)
        draws = (rows[world.rng.choice(len(rows), _EXAMPLES, replace=False)].tolist() for _ in range(_DRAWS))
        yield {
            "id": f"edges-{number:02}",
            "label": label_id(relation.label),
            "draws": [[list(map(naming.id, row)) for row in draw] for draw in draws],
        }


def _keyword_tasks(tables: Tables, naming: Naming, rng: np.random.Generator) -> Iterator[Task]:
    """Each query names the ends of a row: an entity, an edge or a path, which is its right answer."""
    rows = [
        row for family, table in tables if family != "path" for row in _draw_rows(table.rows, _DRAWS, rng)
    ]
    for number, row in enumerate(rows):
        entities = list(map(int, row))
        words = dict.fromkeys([*naming.single_out(entities[0]), *naming.single_out(entities[-1])])
        yield {"id": number, "query": " ".join(words), "relevant": [list(map(naming.id, entities))]}


def _draw_rows(rows: Sequence[Row], count: int, rng: np.random.Generator) -> list[Row]:
    usable = [row for row in rows if len(set(row)) == len(row)]
    return [usable[pick] for pick in rng.choice(len(usable), count, replace=False)]


def _write_tasks(path: Path, tasks: Iterable[Task]) -> None:
    with gzip.GzipFile(path, "wb", compresslevel=1, mtime=0) as file:
        file.writelines(f"{json.dumps(task)}\n".encode() for task in tasks)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--edges", type=int, default=5_000_000)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    if arguments.edges < LEAST_EDGES:
        parser.error(f"the planted tables need at least {LEAST_EDGES} edges")
    generate(arguments.folder, arguments.edges, seed=arguments.seed)


if __name__ == "__main__":
    main()

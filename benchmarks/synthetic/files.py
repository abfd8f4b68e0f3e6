"""Writes a world as edge lists and node tables, in pieces that can be read side by side."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchmarks.synthetic.naming import Naming, label_id
from benchmarks.synthetic.values import Attributes
from benchmarks.synthetic.world import TYPE_LABEL, World
from gqbe_common.kernels.arrays import Int64s
from index_server.build.bulk_folding import as_ragged

Batch = Sequence[pa.Array | str]
"""Columns of texts. The first is an array, and a single text stands for a whole column."""

_BATCH_ROWS = 1 << 19
_PIECE_ROWS = 1 << 22


def write_sources(folder: Path, world: World, naming: Naming, attributes: dict[range, Attributes]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for stale in folder.glob("*.tsv.zst"):
        stale.unlink()
    _write_pieces(folder, "edges", ["subject", "predicate", "object"], _edges(world, naming))
    for number, (members, own) in enumerate([(range(len(world.types)), ()), *attributes.items()]):
        batches = (
            [naming.ids(entities), naming.names(entities), *(each.column(entities) for each in own)]
            for entities in _batches(members)
        )
        _write_pieces(folder, f"nodes-{number:03}", ["id", "name", *(each.name for each in own)], batches)


def _edges(world: World, naming: Naming) -> Iterator[Batch]:
    for type_, members in enumerate(world.types):
        for entities in _batches(members):
            yield naming.ids(entities), label_id(TYPE_LABEL), naming.id(type_)
    for relation in world.relations:
        subjects, objects = relation.edges()
        for places in _batches(range(relation.size)):
            yield naming.ids(subjects[places]), label_id(relation.label), naming.ids(objects[places])


def _batches(numbers: range) -> Iterator[Int64s]:
    return (np.arange(start, min(start + _BATCH_ROWS, numbers.stop)) for start in numbers[::_BATCH_ROWS])


def _write_pieces(folder: Path, stem: str, header: Sequence[str], batches: Iterable[Batch]) -> None:
    texts = (pc.binary_join_element_wise(*columns, "\t") for columns in batches)
    for piece, first in enumerate(texts):
        with pa.CompressedOutputStream(folder / f"{stem}-{piece:03}.tsv.zst", "zstd") as file:
            written = 0
            for lines in chain([pa.array(["\t".join(header)]), first], texts):
                file.write(as_ragged(pc.binary_join_element_wise(lines, "", "\n")).values.data)
                if (written := written + len(lines)) >= _PIECE_ROWS:
                    break

"""Writes a world as edge lists, names and node tables, in pieces that can be read side by side."""

import shutil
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
    shutil.rmtree(folder, ignore_errors=True)
    _write_pieces(folder, "edges-{:03}", ["subject", "predicate", "object"], _edges(world, naming))
    names = ((naming.ids(each), naming.names(each)) for each in _batches(range(world.entity_count)))
    _write_pieces(folder, "part-{:03}/names", ["id", "name"], names)  # A build knows them by this very name.
    for number, (members, own) in enumerate(attributes.items()):
        header = ["id", *(attribute.name for attribute in own)]
        rows = (
            [naming.ids(each), *(attribute.column(each) for attribute in own)] for each in _batches(members)
        )
        _write_pieces(folder, f"nodes-{number:03}-{{:03}}", header, rows)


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
        path = folder / f"{stem.format(piece)}.tsv.zst"
        path.parent.mkdir(parents=True, exist_ok=True)
        with pa.CompressedOutputStream(path, "zstd") as file:
            written = 0
            for lines in chain([pa.array(["\t".join(header)]), first], texts):
                file.write(as_ragged(pc.binary_join_element_wise(lines, "", "\n")).values.data)
                if (written := written + len(lines)) >= _PIECE_ROWS:
                    break

"""Makes a build cut a small graph as it would a large one."""

from contextlib import contextmanager
from unittest.mock import patch

from index_server.build.graph import ids, reading
from index_server.build.tasks.stages import Stages
from index_server.sources import pieces


@contextmanager
def small_partitions(weight):
    spacing = max(1, weight // 16)
    with (
        patch.object(Stages, "partition_bytes", lambda self, total: weight),
        patch.object(Stages, "expect"),
        patch.object(reading, "SAMPLE_SPACING", spacing),
        patch.object(ids, "SAMPLE_SPACING", spacing),
    ):
        yield


def small_pieces(size):
    return patch.multiple(pieces, PIECE_BYTES=size, _LEAST_PIECES_OF_TRIPLES=1)

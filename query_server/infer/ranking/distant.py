"""Features two steps away, such as the genre of an album's tracks, for examples that share nothing nearer."""

from collections import Counter, defaultdict

import numpy as np

from gqbe_common.graph import Kind
from gqbe_common.kernels.arrays import Flags, Int32s, int32s
from gqbe_common.probes.adjacency import Neighbourhood
from query_server.cluster.reader import GraphReader
from query_server.infer.ranking.shortlist import Listed
from query_server.infer.walks import CELL, END, FIRST_STEP, NONE, Cells
from query_server.query.model import Condition, along, is_node, passes

_PRIOR = 0.01
_NEIGHBOURS_PER_STEP = 4
_MOST_NEIGHBOURS = 512
_MOST_LISTED = 4


def distant_features(reader: GraphReader, cells: Cells, walks: Int32s, usable: Flags) -> list[Listed]:
    """Those that every example has, by a second step that leads to one entity."""
    step_end = reader.info.steps_through(Kind.LINK)
    uses: Counter[tuple[int, int]] = Counter()
    near = []
    for cell, step, node in walks[:, [CELL, FIRST_STEP, END]].tolist():
        if cell < cells.example_count * cells.width and step != NONE and step < step_end:
            uses[cell, step] += 1
            near += [(cell, step, node)] * (uses[cell, step] <= _NEIGHBOURS_PER_STEP)
    if not 0 < len(near) <= _MOST_NEIGHBOURS:
        return []
    steps, counts, ends = reader.ask(Neighbourhood(int32s([node for *_, node in near]), step_end, 1))
    holders = defaultdict(set)
    origins = np.arange(len(near)).repeat(np.diff(steps.starts)).tolist()
    for origin, *onward in zip(
        origins, *(each.values.tolist() for each in (steps, counts, ends)), strict=True
    ):
        (cell, first, _), (second, count, end) = near[origin], onward
        if count == 1 and second != first ^ 1 and usable[second]:
            holders[cell % cells.width, first, second, end].add(cell // cells.width)
    shared = sorted(key for key, examples in holders.items() if len(examples) == cells.example_count)
    return [
        Listed(Condition(column, along(path, passes(is_node(end))), required=False), _PRIOR, None)
        for column, *path, end in shared[:_MOST_LISTED]
    ]

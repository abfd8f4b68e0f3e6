"""Checks candidates against conditions. The result is a mask for each, with a bit for each condition.

Masks are the rows of a matrix of words. Conditions whose paths begin alike share those steps, and the
shards test the last step where its edges lie.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from gqbe_common.kernels.arrays import Flags, Floats, Int32s, Int64s, UInt64s, int32s
from gqbe_common.kernels.compiling import kernel
from gqbe_common.kernels.hash_table import number_keys
from gqbe_common.probes.adjacency import Join
from gqbe_common.probes.features import HasNeighbours
from query_server.cluster.reader import GraphReader
from query_server.cluster.rounds import Rounds, ask, together
from query_server.execute.match.between import check_between
from query_server.query import node_sets
from query_server.query.model import ANYTHING, UNBOUND, Condition, Pattern, Test

Numbered = Sequence[tuple[int, Condition]]
"""Conditions, each after its bit."""
_Part = Test | tuple[int, Pattern]
"""A test at the root of a pattern, or one of its branches."""

_LEAST_ROOM = 1 << 16


def words_for(bits: int) -> int:
    return max(1, (bits + 63) >> 6)


def as_mask(bits: Iterable[int], words: int) -> UInt64s:
    return np.frombuffer(bytearray(sum([1 << bit for bit in bits]).to_bytes(8 * words, "little")), np.uint64)


def check_matches(reader: GraphReader, matches: Int32s, conditions: Numbered, words: int) -> Rounds[UInt64s]:
    """The conditions that each match of a core meets."""
    by_variable: dict[int, list[tuple[int, Condition]]] = {}
    between = []
    for bit, condition in conditions:
        if condition.other == UNBOUND:
            by_variable.setdefault(condition.variable, []).append((bit, condition))
        else:
            between.append((bit, condition))
    ends = {
        end for _, each in between if len(each.pattern.steps()) > 1 for end in (each.variable, each.other)
    }
    distinct = {variable: number_keys(matches[:, variable].copy()) for variable in ends.union(by_variable)}

    searches: list[Rounds[Any]] = [
        check_nodes(reader, distinct[variable][0], own, words) for variable, own in by_variable.items()
    ]
    searches += [check_between(reader, matches, each, distinct, len(between)) for _, each in between]
    found = yield from together(searches)
    masks = np.zeros((len(matches), words), np.uint64)
    for variable, node_masks in zip(by_variable, found, strict=False):
        _spread(masks, node_masks, distinct[variable][1])
    for (bit, condition), flags in zip(between, found[len(by_variable) :], strict=True):
        _set_bit(masks, flags != condition.negated, bit)
    return masks


def check_nodes(reader: GraphReader, nodes: Int32s, conditions: Numbered, words: int) -> Rounds[UInt64s]:
    """The conditions on one variable that each of some distinct nodes meets."""
    room = reader.room(8 * words)
    plain = [(bit, each.pattern) for bit, each in conditions if not each.counts]
    counted = list({each.pattern: None for _, each in conditions if each.counts})
    first, *counts = yield from together(
        [
            _match(reader, nodes, plain, words, room),
            *(count_matches(reader, nodes, each, room) for each in counted),
        ]
    )
    masks: UInt64s = first
    if negated := [bit for bit, each in conditions if each.negated and not each.counts]:
        masks ^= as_mask(negated, words)
    for bit, (_, pattern, at_least, at_most, *_) in conditions if counted else ():
        if (at_least, at_most) not in ((1, None), (0, 0)):
            found = counts[counted.index(pattern)]
            _set_bit(masks, (found >= at_least) & (found <= (np.inf if at_most is None else at_most)), bit)
    return masks


def count_matches(reader: GraphReader, nodes: Int32s, pattern: Pattern, room: int) -> Rounds[Floats]:
    """How many matches of a pattern each node has, as SQL counts the rows of a join."""
    counts = node_sets.holds(pattern.passing(reader.info.node_count), nodes).astype(np.float64)
    for found in (
        yield from together([_count_through(reader, nodes, *each, room) for each in pattern.branches])
    ):
        counts *= found
    return counts


def _count_through(reader: GraphReader, nodes: Int32s, step: int, end: Pattern, room: int) -> Rounds[Floats]:
    if end == ANYTHING:
        joined = yield from ask(Join(nodes, np.full(len(nodes), step, np.int32), 0))
        return joined.counts.astype(np.float64)
    parts = []
    for part in _parts(len(nodes), (yield from _sizes(reader, nodes, step, room)), room):
        starts, ends, places = yield from _open(reader, nodes[part], step, room)
        sums = np.append(0, (yield from count_matches(reader, ends, end, room))[places].cumsum())
        parts.append(np.diff(sums[starts]))
    return np.concatenate(parts)


def _match(
    reader: GraphReader, nodes: Int32s, patterns: Sequence[tuple[int, Pattern]], words: int, room: int
) -> Rounds[UInt64s]:
    """A pattern's bit is set where a node passes each of its tests and has each of its branches."""
    layers: list[list[tuple[int, _Part]]] = [[]]
    for bit, (tests, branches) in patterns:
        parts: list[_Part] = [*tests, *branches]
        for depth, part in enumerate(parts):
            if depth == len(layers):
                layers.append([])
            layers[depth].append((bit, part))
    first, *later = yield from together([_match_parts(reader, nodes, layer, words, room) for layer in layers])
    masks: UInt64s = first
    for layer, found in zip(layers[1:], later, strict=True):
        masks &= found | ~as_mask([bit for bit, _ in layer], words)
    return masks


def _match_parts(
    reader: GraphReader,
    nodes: Int32s,
    parts: Sequence[tuple[int, _Part]],
    words: int,
    room: int,
) -> Rounds[UInt64s]:
    """Each part has a bit of its own."""
    tests, steps, sets, bits = [], [], [], []
    deeper: dict[int, list[tuple[int, Pattern]]] = {}
    for bit, part in parts:
        if isinstance(part, Test):
            tests.append((bit, part))
        elif part[1].branches:
            deeper.setdefault(part[0], []).append((bit, part[1]))
        else:
            steps.append(part[0])
            sets.append(part[1].passing(reader.info.node_count))
            bits.append(bit)
    share = max(min(room, _LEAST_ROOM), room // max(1, len(deeper)))
    searches: list[Rounds[Any]] = [
        _match_through(reader, nodes, *each, words, share) for each in deeper.items()
    ]
    if steps:
        searches.append(
            ask(HasNeighbours(nodes, int32s(steps), node_sets.as_ragged(sets), int32s(bits), words))
        )
    found = yield from together(searches)
    masks: UInt64s = (
        found.pop().masks.reshape(-1, words) if steps else np.zeros((len(nodes), words), np.uint64)
    )
    for more in found:
        masks |= more
    for bit, test in tests:
        _set_bit(masks, node_sets.holds(test.passing, nodes), bit)
    return masks


def _match_through(
    reader: GraphReader, nodes: Int32s, step: int, ends: Sequence[tuple[int, Pattern]], words: int, room: int
) -> Rounds[UInt64s]:
    masks = np.zeros((len(nodes), words), np.uint64)
    for part in _parts(len(nodes), (yield from _sizes(reader, nodes, step, room)), room):
        starts, reached, places = yield from _open(reader, nodes[part], step, room)
        _gather(masks[part], starts, places, (yield from _match(reader, reached, ends, words, room)))
    return masks


def _sizes(reader: GraphReader, nodes: Int32s, step: int, room: int) -> Rounds[Int32s | None]:
    """How many neighbours each node has, unless all of the label's edges would fit."""
    if reader.info.label_edges[step >> 1] <= room:
        return None
    return (yield from ask(Join(nodes, np.full(len(nodes), step, np.int32), 0))).counts


def _parts(count: int, sizes: Int32s | None, room: int) -> list[slice]:
    """Runs of nodes whose neighbours fit the room together, if a single one's do."""
    if sizes is None or not count:
        return [slice(0, count)]
    totals, parts, start = np.append(0, sizes.cumsum()), [], 0
    while start < count:
        end = max(start + 1, int(totals.searchsorted(totals[start] + room, "right")) - 1)
        parts.append(slice(start, end))
        start = end
    return parts


def _open(reader: GraphReader, nodes: Int32s, step: int, room: int) -> Rounds[tuple[Int64s, Int32s, Int32s]]:
    """Where each node's neighbours start, the distinct neighbours, and each one's place among those."""
    limit = 0 if reader.out_of_time() else reader.room(4) if len(nodes) == 1 else room
    _, (starts, neighbours) = joined = yield from ask(Join(nodes, np.full(len(nodes), step, np.int32), limit))
    if len(nodes) == 1 and joined.counts[0] > limit:
        reader.ran_out_of_room()
    return starts, *number_keys(neighbours)


@kernel
def _spread(masks: UInt64s, node_masks: UInt64s, places: Int32s) -> None:
    for word in range(masks.shape[1]):
        for row, place in enumerate(places):
            masks[row, word] |= node_masks[place, word]


@kernel
def _gather(masks: UInt64s, starts: Int64s, places: Int32s, end_masks: UInt64s) -> None:
    """Give each node the bits that any of its neighbours has."""
    for row in range(len(masks)):
        for i in range(starts[row], starts[row + 1]):
            for word in range(masks.shape[1]):
                masks[row, word] |= end_masks[places[i], word]


@kernel
def _set_bit(masks: UInt64s, flags: Flags, bit: int) -> None:
    for row, flag in enumerate(flags):
        masks[row, bit >> 6] |= np.uint64(flag) << np.uint64(bit & 63)

"""Turns a query's tests into filters. A kind that has no spelling here becomes a list of what passes it."""

import math
import re
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from gqbe.errors import InvalidRequestError
from gqbe_common.kernels.arrays import Int32s, int32s
from gqbe_common.probes.values import ReadCodes
from gqbe_common.text.tokens import split_words
from gqbe_common.values import TIME_ZONE, WALL_CLOCK, ValueType
from query_server.cluster.following import follow
from query_server.cluster.reader import GraphReader
from query_server.cluster.rounds import together
from query_server.export.plan import Among, Attribute, Below, Compare, Constant, Filter, HasWord, Holds
from query_server.query import node_sets
from query_server.query.core import ENTITY
from query_server.query.kinds import find_passing, kind_named
from query_server.query.kinds.below import upward_step
from query_server.query.kinds.in_range import interval, split_bound
from query_server.query.kinds.one_of import find_nodes
from query_server.query.model import Test
from query_server.query.node_sets import NodeSet
from query_server.resolve.labels import describe_label
from query_server.resolve.literals import read_spans
from query_server.resolve.naming import read_nodes, with_ids

MAX_LISTED = 10_000
"""How many ids or values one list of an export may have."""

_PLAIN_WORD = re.compile("[a-z0-9]+")
_ZONED_TIME = re.compile(f"{WALL_CLOCK}({TIME_ZONE})")
_SAMPLED_DESCRIPTIONS = 1_000
_FEW_WORDS = 24
"""Well below the number of a description's words that a build reads."""


def check_length(count: int) -> None:
    if count > MAX_LISTED:
        raise InvalidRequestError(
            f"This export would list {count:,} ids or values, and can list {MAX_LISTED:,}. "
            'Narrow the query, or export it as "json" and run it in gqbe.'
        )


def read_attribute(reader: GraphReader, label: int) -> Attribute:
    info = reader.info
    value_type = ValueType(info.value_types[label])
    misfits = node_sets.between(int(info.typed_ends[label]), int(info.value_starts[label + 1]))

    @cache
    def read_misfits() -> list[str]:
        return [each.text for each in list_nodes(reader, misfits).constants]

    @cache
    def read_zone() -> str:
        (first,) = reader.run(read_nodes(int32s([info.value_starts[label]])))
        zoned = _ZONED_TIME.fullmatch(first.name)
        return zoned[1] if zoned else ""

    return Attribute(describe_label(info, label), value_type, read_misfits, read_zone)


def list_nodes(reader: GraphReader, nodes: NodeSet) -> Among:
    check_length(node_sets.size(nodes))
    return Among(tuple(read_constants(reader, node_sets.members(nodes))))


def read_constants(reader: GraphReader, nodes: Int32s) -> list[Constant]:
    info = reader.info
    named = with_ids(reader.run(read_nodes(nodes)))
    if not len(nodes) or nodes[0] < info.entity_count:
        return [Constant(each.id, each.name) for each in named]
    label = info.labels_of(nodes[:1])[0]
    if info.value_types[label] == ValueType.TEXT:
        return [Constant(each.name) for each in named]
    codes = zip(reader.ask(ReadCodes(nodes)).codes.tolist(), nodes < info.typed_ends[label], strict=True)
    return [
        Constant(each.name, "", code if fits else None)
        for each, (code, fits) in zip(named, codes, strict=True)
    ]


def read_test(reader: GraphReader, label: int, kind: str, operands: Sequence[str]) -> list[Filter]:
    """`label` is that of the values tested, or `ENTITY`."""
    info, test = reader.info, reader.run(kind_named(kind).read(reader, label, operands))
    value_type = ValueType.TEXT if label == ENTITY else ValueType(info.value_types[label])

    def listed() -> Among:
        return list_nodes(reader, reader.run(find_passing(reader, [(label, test)]))[0].passing)

    if kind in ("one_of", "none_of"):
        check_length(len(test.mentions))
        # The source may gain a text that this snapshot lacks.
        unknown = map(Constant, test.texts if label != ENTITY and value_type == ValueType.TEXT else ())
        return [Among((*read_constants(reader, int32s(test.mentions)), *unknown), kind == "none_of")]
    if kind == "in_range":
        return _bounds(test.texts, value_type)
    if kind in ("contains", "starts_with") and value_type == ValueType.TEXT:
        return [Holds(test.texts[0], kind == "starts_with", listed)]
    if kind == "below" and test.mentions:
        step = upward_step(info, test.texts[-1])
        (top,) = read_constants(reader, int32s(test.mentions))
        return [Below(top, describe_label(info, step >> 1), bool(step & 1), listed)]
    return [listed()]


def read_total_test(
    kind: str, operands: tuple[str, ...], value_type: ValueType, totals: Callable[[], list[float]]
) -> list[Filter]:
    """`totals` finds those that the table has."""
    if kind == "in_range":
        return _bounds(operands, value_type)
    test, accepts = Test(kind, (), (), operands), kind_named(kind).accepts_total
    accepts(test, 0.0)
    if kind in ("one_of", "none_of"):
        codes = [span.low for text in operands for span in read_spans(text, ValueType.NUMBER)]
    else:
        codes = [total for total in totals() if accepts(test, total)]
    check_length(len(codes))
    return [Among(tuple(Constant(repr(code), "", code) for code in codes), kind == "none_of")]


def read_words(reader: GraphReader, label: int, tests: Sequence[tuple[str, Sequence[str]]]) -> Filter:
    """The filter for an entity whose description has a word that passes the tests."""
    info = reader.info
    read = reader.run(together([kind_named(kind).read(reader, label, operands) for kind, operands in tests]))
    words = node_sets.between(*info.value_starts[label : label + 2].tolist())
    for test in reader.run(find_passing(reader, [(label, test) for test in read])):
        words = node_sets.intersection(words, test.passing)
    found, _ = reader.run(follow(info, node_sets.members(words), 2 * label + 1, reader.room(4)))
    holders = np.unique(found.values)

    def listed() -> Among:
        return list_nodes(reader, node_sets.of_nodes(holders.tolist()))

    if node_sets.size(words) != 1:
        return listed()
    ((word, *_),) = read_constants(reader, node_sets.members(words))
    # A search of the text neither folds accents nor stops where a build does, so it suits plain, short texts.
    is_plain = all(
        word in _PLAIN_WORD.findall(each.description.lower())
        and len(split_words(each.description)) <= _FEW_WORDS
        for each in reader.run(read_nodes(holders[:_SAMPLED_DESCRIPTIONS]))
    )
    is_too_common = len(holders) > MAX_LISTED and _PLAIN_WORD.fullmatch(word)
    return HasWord(word, listed) if is_plain or is_too_common else listed()


def read_cells(reader: GraphReader, label: int, cells: Sequence[str]) -> list[Among]:
    """What each cell of a column means. For a value that is a name, an answer gives its entity's id."""
    info = reader.info
    meant = [nodes[:1] for nodes in reader.run(find_nodes(reader, label, cells))]
    if label != ENTITY and info.names_entities[label] and not all(meant):
        owners = reader.run(find_nodes(reader, ENTITY, cells))
        searches = [follow(info, int32s(each[:1]), 2 * label, MAX_LISTED) for each in owners]
        names = [found.values.tolist() for found, _ in reader.run(together(searches))]
        meant = [nodes or own for nodes, own in zip(meant, names, strict=True)]
    constants = iter(read_constants(reader, int32s([node for nodes in meant for node in nodes])))
    return [Among(tuple(next(constants) for _ in nodes)) for nodes in meant]


def _bounds(operands: tuple[str, ...], value_type: ValueType) -> list[Filter]:
    low, high = interval(operands, value_type)
    if value_type == ValueType.DATE:
        return [Compare(sign, code) for sign, code in ((">=", low), ("<", high)) if math.isfinite(code)]
    return [Compare(sign, read_spans(text, value_type)[0].low) for sign, text in map(split_bound, operands)]

"""Finds the values that typed texts mean."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gqbe_common.graph import GraphInfo
from gqbe_common.kernels.arrays import Int32s, int32s
from gqbe_common.probes.values import NODE_BITS, FindTexts, LocateValues
from gqbe_common.text.folding import fold
from gqbe_common.values import ValueType, text_code
from query_server.cluster.rounds import Rounds
from query_server.resolve.literals import read_spans, time_spellings

_TYPED = (ValueType.NUMBER, ValueType.DATE, ValueType.BOOLEAN)
MOST_VALUES = 100_000
"""Of the moments that one typed day holds, a text finds only this many."""


class Found(NamedTuple):
    """The values of one label that a text means."""

    exact: list[int]
    rounded: range = range(0)
    """The numbers that round to the text, at the precision that it was typed with."""


def find_values(info: GraphInfo, texts: Sequence[str], labels: Int32s) -> Rounds[list[dict[int, Found]]]:
    """For each text, what it finds among the values of each label that has any, in one round."""
    by_type = [(each, labels[info.value_types[labels] == each].tolist()) for each in _TYPED]
    asked = [
        (position, label, span)
        for position, text in enumerate(texts)
        for value_type, typed_labels in by_type
        if typed_labels
        for span in read_spans(text, value_type)
        for label in typed_labels
    ]
    spelt = [
        (position, each) for position, text in enumerate(texts) for each in (text, *time_spellings(text))
    ]
    (matches,), (located,) = yield [
        FindTexts(np.array([text_code(fold(text)) for _, text in spelt], np.float64)),
        LocateValues(
            int32s([label for _, label, _ in asked]).repeat(4),
            np.array([span for _, _, span in asked], np.float64).ravel(),
        ),
    ]
    found: list[dict[int, Found]] = [{} for _ in texts]
    for (position, label, _), (low, high, first, end) in zip(
        asked, located.reshape(-1, 4).tolist(), strict=True
    ):
        if first < end:
            exact, rounded = found[position].get(label, Found([], range(first, end)))
            found[position][label] = Found([*exact, *range(low, min(high, low + MOST_VALUES))], rounded)
    nodes, wanted = int32s(matches & (1 << NODE_BITS) - 1), set(labels.tolist())
    positions = [spelt[place][0] for place in (matches >> NODE_BITS).tolist()]
    for position, node, label in zip(positions, nodes.tolist(), info.labels_of(nodes).tolist(), strict=True):
        if label in wanted:
            found[position].setdefault(label, Found([])).exact.append(node)
    return found

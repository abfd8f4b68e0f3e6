"""Makes nodes of the entities' types, their attributes' values and the words that descriptions share.

Values are numbered as ids are: each partition sends its spellings to the ranges that own them, by a key
that sorts as the nodes do, and gets their numbers back.
"""

from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gqbe_common.graph import Kind
from gqbe_common.kernels.arrays import Int32s, Int64s, sum_by
from gqbe_common.values import ValueType
from index_server.build.graph import ranges
from index_server.build.graph.labels import Label, strings
from index_server.build.graph.spellings import LONG, Attribute, Spelt
from index_server.build.tasks.exchange import arrays, whole
from index_server.build.tasks.stages import Stages
from index_server.build.tasks.task import Task

_MANTISSA_BITS = 53

# Numbers and booleans are one value however they are spelt. Two dates may differ in their zones, and two
# decimals of 16 digits or more in what their float leaves out.
_EXACT = "TRY_CAST({} AS DECIMAL(38, 23))"
_REST = f"""CASE WHEN type = {ValueType.NUMBER} AND strlen(text) > 16 AND text <> code::VARCHAR
    THEN ({_EXACT.format("text")} - {_EXACT.format("code::VARCHAR")})::DOUBLE END"""
_KEYS = f"""
SELECT number AS label, kind = {Kind.WORD} AS is_word, text, uses, code,
    create_sort_key(number, 'asc nulls last', code, 'asc nulls last', coalesce({_REST}, 0), 'asc nulls last',
        if(code IS NULL OR type = {ValueType.DATE}, text, NULL), 'asc nulls last') AS key
FROM (SELECT * REPLACE (
    if(type = label_type AND type <> {ValueType.TEXT} OR type = {LONG} AND takes_long, code, NULL) AS code)
    FROM spellings)
"""

# 1 and 1.0 are one value, which shows the commoner spelling.
_COMMONEST = """
SELECT node, arg_min(text, (-uses, text)) AS text
FROM (SELECT node, text, sum(uses) AS uses FROM rivals GROUP BY ALL) GROUP BY node ORDER BY node
"""

# Sums of whole numbers are exact, so that a mean does not depend on where the ranges are cut.
_SUMS = """
SELECT label, exponent, sum(mantissa::HUGEINT * uses)::VARCHAR, sum(uses)::BIGINT, count(*)
FROM typed GROUP BY ALL
"""


class ValueRange(NamedTuple):
    size: int
    has_words: bool
    sums: list[tuple[int, int, str, int, int]]
    """The rows of `_SUMS`."""


class LabelValues(NamedTuple):
    """For each label, as `GraphInfo` describes them."""

    value_types: list[int]
    names_entities: list[bool]
    typed_counts: list[int]
    value_means: list[float]


def label_table(labels: Sequence[Label], attributes: dict[Label, Attribute]) -> pa.Table:
    """The labels of values, with their numbers and types."""
    own = [(number, label) for number, label in enumerate(labels) if label in attributes]
    return pa.table(
        {
            "key": strings(f"{kind}{id}" for _, (kind, id) in own),
            "number": np.array([number for number, _ in own], np.int32),
            "label_type": np.array([attributes[label].type for _, label in own], np.int32),
            "takes_long": np.array(
                [attributes[each].declared_type == ValueType.NUMBER for _, each in own], bool
            ),
        }
    )


def cut_values(stages: Stages, found: Sequence[Spelt], labels: pa.Table, size: int) -> list[bytes]:
    samples, spacing = pa.concat_tables(each.samples for each in found), found[0].spacing
    if len(samples) * spacing <= size:
        return []
    (keys,) = stages.run(
        "Sampling values",
        lambda task, _: _with_keys(task, samples, labels)["key"].to_pylist(),
        [0],
        here=True,
    )
    return ranges.cuts_from(keys, spacing, size)


def send_values(task: Task, _: object, labels: pa.Table, cuts: Sequence[bytes]) -> None:
    spellings = _with_keys(task, task.kept("spellings"), labels)
    parts = ranges.range_of_keys(spellings["key"], cuts)
    task.keep("sent values", pa.table({"label": spellings["label"], "place": ranges.places_as_sent(parts)}))
    task.scatter("values by key", spellings, parts, len(cuts) + 1)


def number_values(task: Task, _: int) -> ValueRange:
    """Keeps the "value nodes" of one range."""
    asked = list(task.pieces("values by key"))
    spellings = pa.concat_tables(asked)
    keys, ranks = ranges.rank(task, spellings["key"])
    rows = np.empty(len(keys), np.int64)
    rows[ranks] = np.arange(len(ranks))
    nodes = spellings.select(["label", "is_word", "code", "text"]).take(rows)
    uses = sum_by(ranks, spellings["uses"].to_numpy(), len(keys)).astype(np.int64)
    nodes = nodes.set_column(3, "text", _commonest(task, spellings, ranks, whole(nodes["text"])))

    is_kept = (uses > 1) | ~nodes["is_word"].to_numpy()
    numbers = np.where(is_kept, is_kept.cumsum(dtype=np.int32) - 1, -1)
    ranges.answer_writers(
        task, "value numbers", numbers[ranks], asked, task.exchange.writers("values by key")
    )
    nodes = nodes.append_column("uses", pa.array(uses)).filter(is_kept)
    task.keep("value nodes", nodes.select(["code", "text", "uses"]))

    labels, codes, uses = arrays(nodes.filter(nodes["code"].is_valid()), "label", "code", "uses")
    fractions, exponents = np.frexp(codes)
    mantissas = np.ldexp(fractions, _MANTISSA_BITS).astype(np.int64)
    typed = pa.table({"label": labels, "exponent": exponents, "mantissa": mantissas, "uses": uses})
    sums = zip(*(column.to_pylist() for column in task.query(_SUMS, typed=typed)), strict=True)
    return ValueRange(len(nodes), bool(pc.any(nodes["is_word"]).as_py()), list(sums))


def value_edges(task: Task, starts: Int64s) -> tuple[Int32s, Int32s, Int32s]:
    """From this partition's entities, by their places in it. `starts` has the first node of each range."""
    labels, places = arrays(task.kept("sent values"), "label", "place")
    nodes = ranges.answered_numbers(task, "value numbers", starts, task.number)[places]
    entities, spellings = arrays(task.kept("value edges"), "number", "spelling")
    is_kept = nodes[spellings] >= 0
    return entities[is_kept], labels[spellings[is_kept]], nodes[spellings[is_kept]]


def cell_nodes(task: Task, starts: Int64s, writer: int) -> Int32s:
    """For each cell in the piece of a column that the task `writer` sent, its value or -1."""
    places = task.exchange.read("sent values", writer)["place"].to_numpy()
    nodes = np.append(ranges.answered_numbers(task, "value numbers", starts, writer)[places], np.int32(-1))
    cells: Int32s = nodes.take(task.exchange.read("cells", writer)["spelling"].to_numpy())
    return cells


def describe_labels(
    labels: Sequence[Label], attributes: dict[Label, Attribute], found: Sequence[ValueRange]
) -> LabelValues:
    totals: dict[int, Fraction] = {}
    uses, counts = Counter[int](), Counter[int]()
    for label, exponent, total, own_uses, count in (row for each in found for row in each.sums):
        totals[label] = totals.get(label, 0) + int(total) * Fraction(2) ** (exponent - _MANTISSA_BITS)
        uses[label] += own_uses
        counts[label] += count
    means = {label: float(f"{float(total / uses[label]):.9e}") for label, total in totals.items()}
    return LabelValues(
        [int(attributes[label].type) if label in attributes else 0 for label in labels],
        [label in attributes and attributes[label].is_name for label in labels],
        [counts[number] for number in range(len(labels))],
        [means.get(number, 0.0) for number in range(len(labels))],
    )


def _with_keys(task: Task, spellings: pa.Table, labels: pa.Table) -> pa.Table:
    """In the same order."""
    named = pc.binary_join_element_wise(spellings["kind"].cast(pa.string()), spellings["label"], "")
    own = labels.select(["number", "label_type", "takes_long"]).take(pc.index_in(named, labels["key"]))
    for name in own.column_names:
        spellings = spellings.append_column(name, own[name])
    return task.query(_KEYS, spellings=spellings)


def _commonest(task: Task, spellings: pa.Table, nodes: Int32s, some_texts: pa.Array) -> pa.Array:
    """`some_texts` has one spelling of each node, and most have no other."""
    is_contested = np.zeros(len(some_texts), bool)
    is_contested[nodes[pc.not_equal(spellings["text"], some_texts.take(nodes)).to_numpy()]] = True
    if not is_contested.any():
        return some_texts
    rivals = (
        spellings.select(["text", "uses"]).append_column("node", pa.array(nodes)).filter(is_contested[nodes])
    )
    return pc.replace_with_mask(
        some_texts, is_contested, whole(task.query(_COMMONEST, rivals=rivals)["text"])
    )

"""Finds the spellings of types, values and words, and tells an attribute's type from its spellings."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gqbe_common.graph import Kind
from gqbe_common.origins import Origins
from gqbe_common.text.languages import stop_words
from gqbe_common.values import LONG_NUMBER, NUMBER, PADDED_NUMBER, TIME_ZONE, WALL_CLOCK, ValueType
from index_server.build.bulk_folding import split_all
from index_server.build.graph import ranges
from index_server.build.graph.labels import TYPE_LABEL, WORD_LABEL, Label, strings
from index_server.build.graph.large_tables import Piece
from index_server.build.graph.texts import TextKind
from index_server.build.tasks.exchange import whole
from index_server.build.tasks.task import Task

DESCRIPTION_WORDS = 32
"""How many words from the start of a description count."""
_DESCRIPTIONS_AT_ONCE = 1 << 14
_ENOUGH_SPELLINGS = 5
"""More spellings of one type than this tell nothing more about an attribute."""
LONG = len(ValueType)
"""The type of a spelling that is a number only where its source says so."""

_EDGES = f"""
SELECT DISTINCT number, {Kind.TYPE} AS kind, '{TYPE_LABEL[1]}' AS label, text, false AS is_name
FROM texts WHERE kind = {TextKind.TYPE}
UNION ALL
SELECT number, {Kind.VALUE}, attribute, text, kind IN ({TextKind.NAME}, {TextKind.ALIAS})
FROM texts WHERE attribute <> '' AND kind <> {TextKind.TYPE}
"""

_READ_SPELLINGS = f"""
SELECT * EXCLUDE (type, code), if(isfinite(code), type, {ValueType.TEXT}) AS type, code FROM (SELECT *,
    CASE type
        WHEN {ValueType.NUMBER} THEN try_cast(text AS DOUBLE) + 0
        WHEN {LONG} THEN try_cast(text AS DOUBLE)
        WHEN {ValueType.DATE} THEN epoch(try_cast(regexp_extract(text, '{WALL_CLOCK}') AS TIMESTAMP))
        WHEN {ValueType.BOOLEAN} THEN (lower(text) = 'true')::DOUBLE END AS code
    FROM (SELECT *, CASE
        WHEN kind != {Kind.VALUE} OR text > ':' AND strlen(text) > 6 THEN NULL
        WHEN text SIMILAR TO '{NUMBER}' THEN {ValueType.NUMBER}
        WHEN text SIMILAR TO '{WALL_CLOCK}(?:{TIME_ZONE})?' THEN {ValueType.DATE}
        WHEN text SIMILAR TO '(?i)true|false' THEN {ValueType.BOOLEAN}
        WHEN text SIMILAR TO '{LONG_NUMBER}' THEN {LONG} END AS type FROM spellings))
"""

_TALLY = f"""
SELECT kind, label, type, sum(uses)::BIGINT AS uses, sum(uses_as_name)::BIGINT AS uses_as_name,
    bool_or(if(starts_with(text, '0'), text SIMILAR TO '{PADDED_NUMBER}', false)) AS is_padded,
    min(hash(text), {_ENOUGH_SPELLINGS}) AS spellings
FROM spellings GROUP BY ALL
"""


class Spelt(NamedTuple):
    tallies: list[dict[str, Any]]
    samples: pa.Table
    """Of the spellings, by weight."""
    spacing: int


@dataclass
class Attribute:
    uses: dict[int, int] = field(default_factory=lambda: defaultdict(int))
    spellings: dict[int, set[int]] = field(default_factory=lambda: defaultdict(set))
    """The hashes of a few. Like the uses, they are by the type that a spelling can be read as."""
    uses_as_name: int = 0
    is_padded: bool = False
    declared_type: int | None = None

    @property
    def is_name(self) -> bool:
        return 2 * self.uses_as_name > sum(self.uses.values())

    @property
    def type(self) -> int:
        """Sources store numbers and dates as text, with a few values such as "unknown" among them.

        So an attribute has the type of nine in ten of its values, or of all but one spelling.
        """
        if self.declared_type is not None:
            return self.declared_type
        best = max(sorted(set(self.uses) - {ValueType.TEXT}), key=self.uses.__getitem__, default=None)
        if best is None or self.is_padded:
            return ValueType.TEXT
        all_spellings = sum(map(len, self.spellings.values()))
        is_usual = 10 * self.uses[best] >= 9 * sum(self.uses.values())
        return best if is_usual or len(self.spellings[best]) == max(3, all_spellings - 1) else ValueType.TEXT


def collect_spellings(task: Task, texts: pa.Table, spacing: int) -> Spelt:
    """Keeps the distinct "spellings", and "value edges" from entities to them."""
    edges = task.query(_EDGES, texts=texts)
    edges = pa.concat_tables([edges, *(words.cast(edges.schema) for words in _word_edges(texts))])
    labels, spelt = (
        whole(edges[column].dictionary_encode()).indices.to_numpy() for column in ("label", "text")
    )
    keys = (labels.astype(np.int64) * len(Kind) + edges["kind"].to_numpy()) << 32 | spelt
    coded = pa.array(keys).dictionary_encode()
    picks, count = coded.indices.to_numpy(), len(coded.dictionary)
    task.keep("value edges", pa.table({"number": edges["number"], "spelling": picks}))

    rows = np.empty(count, np.int64)
    rows[picks] = np.arange(len(picks))
    uses = np.bincount(picks, minlength=count)
    spellings = edges.select(["kind", "label", "text"]).take(rows).append_column("uses", pa.array(uses))
    as_name = np.bincount(picks[edges["is_name"].to_numpy()], minlength=count)
    return _keep_spellings(
        task, spellings.append_column("uses_as_name", pa.array(as_name)), spacing, ranges.END_WEIGHT
    )


def collect_cells(task: Task, item: tuple[Label, Piece], spacing: int) -> Spelt:
    """Keeps the distinct "spellings" of a piece of a column, and for its "cells" one of those or -1."""
    (kind, label), coded = item[0], whole(item[1].read()["text"].dictionary_encode())
    picks, count = coded.indices.fill_null(-1), len(coded.dictionary)
    task.keep("cells", pa.table({"spelling": picks}))
    spellings = {
        "kind": np.full(count, kind, np.int32),
        "label": pa.repeat(label, count),
        "text": coded.dictionary,
        "uses": np.bincount(picks.to_numpy() + 1, minlength=count + 1)[1:],
        "uses_as_name": np.zeros(count, np.int64),
    }
    return _keep_spellings(task, pa.table(spellings), spacing, edge_weight=0)


def _keep_spellings(task: Task, spellings: pa.Table, spacing: int, edge_weight: int) -> Spelt:
    spellings = task.query(_READ_SPELLINGS, spellings=spellings)
    task.keep("spellings", spellings.drop_columns("uses_as_name"))
    weights = ranges.text_weights(spellings["text"]) + edge_weight * spellings["uses"].to_numpy()
    samples = spellings.take(ranges.sample(weights, spacing, np.random.default_rng(task.number)))
    return Spelt(task.query(_TALLY, spellings=spellings).to_pylist(), samples, spacing)


def add_up(found: Iterable[Spelt], origins: Origins) -> dict[Label, Attribute]:
    attributes: dict[Label, Attribute] = defaultdict(Attribute)
    for tally in (tally for spelt in found for tally in spelt.tallies):
        attribute = attributes[tally["kind"], tally["label"]]
        value_type = ValueType.TEXT if tally["type"] == LONG else tally["type"]
        attribute.uses[value_type] += tally["uses"]
        attribute.spellings[value_type].update(tally["spellings"])
        attribute.uses_as_name += tally["uses_as_name"]
        attribute.is_padded |= tally["is_padded"]
    for id, column in origins.columns.items():
        if column.value_type and (Kind.VALUE, id) in attributes:
            attributes[Kind.VALUE, id].declared_type = ValueType[column.value_type.upper()]
    return dict(attributes)


def _word_edges(texts: pa.Table) -> Iterable[pa.Table]:
    """That examples share a stop word says nothing, however rare it is among the candidates."""
    described = texts.filter(pc.and_(texts["is_shown"], pc.equal(texts["kind"], TextKind.DESCRIPTION)))
    for start in range(0, len(described), _DESCRIPTIONS_AT_ONCE):
        batch = described[start : start + _DESCRIPTIONS_AT_ONCE]
        words = pc.list_slice(split_all(batch["text"]), 0, DESCRIPTION_WORDS)
        pairs = pa.table(
            {"number": batch["number"].take(pc.list_parent_indices(words)), "text": words.flatten()}
        )
        pairs = pairs.filter(pc.invert(pc.is_in(pairs["text"], strings(stop_words()))))
        coded = whole(pairs["text"].dictionary_encode()).indices.to_numpy()
        _, firsts = np.unique(pairs["number"].to_numpy().astype(np.int64) << 32 | coded, return_index=True)
        numbers, spelt = pairs.take(firsts).columns
        kind, label, is_name = (
            pa.repeat(each, len(firsts)) for each in (int(Kind.WORD), WORD_LABEL[1], False)
        )
        yield pa.table({"number": numbers, "kind": kind, "label": label, "text": spelt, "is_name": is_name})

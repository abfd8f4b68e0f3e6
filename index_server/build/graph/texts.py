"""Picks the name and the description that an entity shows, and gives each entity its distinct texts."""

from enum import IntEnum

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from index_server.build.tasks.exchange import whole
from index_server.build.tasks.task import Task


class TextKind(IntEnum):
    """The staged kinds in their order, and then the other staged rows that belong to one id."""

    NAME = 0
    ALIAS = 1
    DESCRIPTION = 2
    TYPE = 3
    VALUE = 4
    KEY = 5
    CAPTION = 6
    LABEL_NAME = 7
    DECLARED = 8


NAME, ALIAS, DESCRIPTION = TextKind.NAME, TextKind.ALIAS, TextKind.DESCRIPTION

# Most ids have one name. Only the others are ranked, which costs far more than counting.
_ATTACH = f"""
WITH contested AS MATERIALIZED (
    SELECT number, kind FROM texts WHERE kind IN ({NAME}, {DESCRIPTION}) GROUP BY ALL HAVING count(*) > 1
), rivals AS MATERIALIZED (
    FROM texts SEMI JOIN contested USING (number, kind)
), shown AS MATERIALIZED (
    SELECT number, kind, attribute, text FROM texts ANTI JOIN contested USING (number, kind)
    WHERE kind IN ({NAME}, {DESCRIPTION})
    UNION ALL
    SELECT number, kind, attribute, text FROM rivals
    QUALIFY row_number() OVER (PARTITION BY number, kind ORDER BY rank, text, attribute) = 1)
SELECT *, true AS is_shown FROM shown
UNION ALL
SELECT DISTINCT number, kind, attribute, text, false FROM texts
WHERE kind IN ({TextKind.TYPE}, {TextKind.VALUE}, {TextKind.KEY})
UNION ALL
SELECT DISTINCT other.number,
    if(other.kind = {NAME} AND other.text <> shown.text, {ALIAS}, other.kind)::TINYINT,
    other.attribute, other.text, false
FROM (FROM texts WHERE kind = {ALIAS} UNION ALL FROM rivals) AS other
LEFT JOIN shown ON shown.number = other.number AND shown.kind = if(other.kind = {ALIAS}, {NAME}, other.kind)
WHERE other.text IS DISTINCT FROM shown.text
    OR other.attribute <> if(other.kind = {ALIAS}, '', shown.attribute)
"""

_SIDE_TEXTS = {ALIAS: "aliases", DESCRIPTION: "descriptions", NAME: "names"}


def attach_texts(task: Task, texts: pa.Table) -> pa.Table:
    """From (number, kind, attribute, text, rank) to the distinct (number, kind, attribute, text, is_shown).

    Only the shown name has the kind NAME, and other names become aliases.
    """
    return task.query(_ATTACH, texts=texts)


def of_kind(texts: pa.Table, *kinds: TextKind) -> pa.Table:
    return texts.filter(np.isin(texts["kind"].to_numpy(), kinds))


def shown(texts: pa.Table, kind: TextKind, count: int, first: int = 0) -> pa.Array:
    """The name or the description of each of `count` entities from `first` on, or null."""
    return by_entity(texts.filter(pc.and_(texts["is_shown"], pc.equal(texts["kind"], kind))), count, first)


def by_entity(texts: pa.Table, count: int, first: int = 0) -> pa.Array:
    rows = np.full(count, -1)
    rows[texts["number"].to_numpy() - first] = np.arange(len(texts))
    return whole(texts["text"].take(pa.array(rows, mask=rows < 0)))


def kinds_in(texts: pa.Table) -> set[int]:
    return set(texts["kind"].unique().to_pylist())


def unused_text_warnings(unused: set[int]) -> list[str]:
    return [
        f"None of the {texts} belongs to an entity. Are their ids written as in the edges?"
        for kind, texts in _SIDE_TEXTS.items()
        if kind in unused
    ]

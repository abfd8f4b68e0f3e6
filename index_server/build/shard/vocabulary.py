"""Numbers a shard's words in the order in which they first occur: by section, and then by block."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from gqbe_common.kernels.arrays import Int32s
from index_server.build.bulk_folding import first_uses
from index_server.build.shard.spool import PIECE_ROWS, Spool
from index_server.build.tasks.exchange import whole
from index_server.build.tasks.task import Task

_SECTION_SHIFT = 40

# A row of `seen` is a word of one block. Its place sorts by the section of its first use, and then by row.
# Each statement has one join or sort, since DuckDB needs the memory of all of a statement's at once.
_NUMBER_WORDS = """
CREATE TABLE firsts AS SELECT min(place) AS place FROM seen GROUP BY hash;
CREATE TABLE unordered AS FROM seen SEMI JOIN firsts USING (place);
DROP TABLE firsts;
CREATE TABLE words AS SELECT hash, spelling FROM unordered ORDER BY place;
DROP TABLE unordered;
CREATE TABLE numbers AS SELECT seen.rowid AS position, words.rowid::INTEGER AS word
    FROM seen JOIN words USING (hash);
DROP TABLE seen
"""


class Vocabulary(NamedTuple):
    hashes: Spool
    spellings: Iterator[pa.Table]
    numbers: Iterator[Int32s]
    """For each block, the shard's number of each of its words."""


def number_words(task: Task) -> Vocabulary:
    hashes, numbers = Spool(task, np.int64), Spool(task, np.int32)
    counts, spellings = (_in_memory if task.exchange.is_in_memory else _on_disk)(task, hashes, numbers)
    return Vocabulary(hashes, spellings, numbers.pieces(counts))


def _in_memory(task: Task, hashes: Spool, numbers: Spool) -> tuple[list[int], Iterator[pa.Table]]:
    pieces = list(task.pieces("words"))
    seen = pa.concat_tables(pieces)
    order = seen["section"].to_numpy().argsort(kind="stable")
    coded, own = whole(seen["hash"].take(order)).dictionary_encode(), np.empty(len(seen), np.int32)
    own[order] = coded.indices
    hashes.append(coded.dictionary.to_numpy())
    numbers.append(own)
    return list(map(len, pieces)), iter([seen.select(["spelling"]).take(order[first_uses(coded)])])


def _on_disk(task: Task, hashes: Spool, numbers: Spool) -> tuple[list[int], Iterator[pa.Table]]:
    task.db.execute("CREATE TABLE seen (hash BIGINT, place BIGINT, spelling BLOB)")
    counts, done = [], 0
    for words in task.pieces("words"):
        places = words["section"].to_numpy() << _SECTION_SHIFT | np.arange(done, done := done + len(words))
        task.execute("INSERT INTO seen FROM own", own=words.set_column(1, "place", pa.array(places)))
        counts.append(len(words))
    task.db.execute(_NUMBER_WORDS)
    for rows in task.stream("SELECT hash FROM words", PIECE_ROWS):
        hashes.append(rows["hash"].to_numpy())
    for rows in task.stream("SELECT word FROM numbers ORDER BY position", PIECE_ROWS):
        numbers.append(rows["word"].to_numpy())
    task.db.execute("DROP TABLE numbers")
    return counts, task.stream("SELECT spelling FROM words")

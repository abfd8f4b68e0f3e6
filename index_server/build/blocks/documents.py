"""Turns the texts of a block's entities into documents, in words that are numbered for this block alone."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gqbe_common.kernels.arrays import Int32s, Int64s, sum_by, take_lists
from gqbe_common.text.folding import OPAQUE_PREFIXES
from gqbe_common.text.tokens import find_words
from index_server.build.blocks.compounds import find_compounds
from index_server.build.blocks.lexicon import Lexicon, spell_all
from index_server.build.blocks.runs import Runs
from index_server.build.bulk_folding import as_binary, as_ragged, first_uses, fold_all, names_from_ids
from index_server.build.graph.degrees import sort_distinct
from index_server.build.graph.partitioning import Block
from index_server.build.graph.texts import TextKind
from index_server.build.tasks.exchange import in_parts, whole
from index_server.build.tasks.task import Task
from index_server.store.postings.layout import ALIAS, NAME, OPENS_TEXT, PROSE, SCHEMA, WORD_SHIFT

LANGUAGE_SAMPLE = "FROM starts ORDER BY hash(start) LIMIT 4000"
_SAMPLED_ENTITIES = 500

_OWN_TEXTS = f"""
SELECT number, text,
    CASE kind WHEN {TextKind.NAME} THEN {NAME} WHEN {TextKind.ALIAS} THEN {ALIAS} ELSE {PROSE} END AS kind
FROM (SELECT DISTINCT number, kind, text FROM texts WHERE kind <> {TextKind.TYPE}) ORDER BY ALL
"""

_SAMPLE = f"""
WITH starts AS (
    SELECT left(text, 400) AS start FROM texts WHERE kind <> {TextKind.TYPE}
    UNION ALL SELECT left(id, 400) FROM unnamed WHERE NOT contains(id, '/'))
{LANGUAGE_SAMPLE}
"""


class _Section(NamedTuple):
    """One sort of text. The entities in `rows` have the `text` in their row, or else the one they `pick`."""

    rows: pa.Table
    texts: pa.Array | None = None
    is_whole: bool = False
    """Whether texts that nobody picks count as words too."""


def sample_language(task: Task, unnamed: pa.Table, texts: pa.Table, entity_count: int) -> None:
    unnamed, texts = (
        table.filter(table["number"].to_numpy() % (entity_count // _SAMPLED_ENTITIES + 1) == 0)
        for table in (unnamed, texts)
    )
    task.keep("language sample", task.query(_SAMPLE, texts=texts, unnamed=unnamed))


def index_documents(
    task: Task,
    block: Block,
    runs: Runs,
    unnamed: pa.Table,
    texts: pa.Table,
    lexicon: Lexicon,
    shard_count: int,
) -> None:
    sections = list(_sections(task, runs, unnamed, texts, lexicon))
    by_shard = [
        in_parts(each.rows, each.rows["number"].to_numpy() % shard_count, shard_count) for each in sections
    ]
    indexed = []
    for shard, rows in enumerate(zip(*by_shard, strict=True)):
        nodes = range(block.first + (shard - block.first) % shard_count, block.end, shard_count)
        indexed.append(
            _index([each._replace(rows=own) for each, own in zip(sections, rows, strict=True)], nodes)
        )
    for name, parts in zip(
        ("words", "compounds", "tokens", "documents"), zip(*indexed, strict=True), strict=True
    ):
        task.write(name, parts)


def _sections(
    task: Task, runs: Runs, unnamed: pa.Table, texts: pa.Table, lexicon: Lexicon
) -> Iterator[_Section]:
    """Those that come first here come last in a document."""
    roles = lexicon.step_roles[runs.steps]
    yield _Section(_picks(runs.nodes[roles >= 0], roles[roles >= 0]), lexicon.roles, is_whole=True)
    yield _Section(task.query(_OWN_TEXTS, texts=texts))

    # The id of a database's row is made of foreign-key values, which are no text of its own.
    numbers, is_type = texts["number"].to_numpy(), texts["kind"].to_numpy() == TextKind.TYPE
    unnamed = unnamed.filter(np.isin(unnamed["number"].to_numpy(), numbers[is_type], invert=True))
    for prefix in OPAQUE_PREFIXES:
        unnamed = unnamed.filter(pc.invert(pc.starts_with(unnamed["id"], prefix)))
    kinds = np.full(len(unnamed), NAME, np.int32)
    yield _Section(
        pa.table({"number": unnamed["number"], "text": names_from_ids(unnamed["id"]), "kind": kinds})
    )

    names = lexicon.attribute_names[texts["attribute"].to_numpy()]
    names[is_type] = lexicon.type_names[pc.index_in(texts["text"].filter(is_type), lexicon.types).to_numpy()]
    named = numbers[names > 0]
    named, _, names = sort_distinct(named, np.zeros_like(named), names[names > 0])
    yield _Section(_picks(named, names), lexicon.schema_names)
    for label in lexicon.type_labels:
        yield _classes(task, runs, 2 * label)


def _classes(task: Task, runs: Runs, step: int) -> _Section:
    """Where types are entities, as in RDF, their names are text of their instances."""
    has_step = runs.steps == step
    classes = pa.array(runs.neighbours[has_step.repeat(runs.lengths)]).dictionary_encode()
    known = pa.concat_tables(
        each.filter(pc.is_in(each["number"], classes.dictionary))
        for each in task.exchange.pieces("classes", 0)
    )
    names = known["name"].take(pc.index_in(classes.dictionary, known["number"])).to_pylist()
    return _Section(
        _picks(runs.nodes[has_step].repeat(runs.lengths[has_step]), classes.indices), spell_all(names)
    )


def _index(sections: list[_Section], nodes: range) -> tuple[pa.Table, pa.Table, pa.Table, pa.Table]:
    """The words, compounds, tokens and lengths of the documents of one shard's `nodes`."""
    texts, kinds, picks = zip(*map(_texts_of, sections), strict=True)
    text_starts = np.cumsum([0, *map(len, texts)])
    starts, text = as_ragged(fold_all(pa.chunked_array(texts)))
    text = text.copy()
    token_starts, spans, hashes = found = find_words(starts, text)
    keys, compounds = find_compounds(text, found)

    coded = pa.array(hashes).dictionary_encode()
    tokens = coded.indices.to_numpy()
    firsts = first_uses(coded)
    words = {
        "hash": coded.dictionary,
        "section": token_starts[text_starts[1:]].searchsorted(firsts, "right"),
        "spelling": as_binary(*take_lists(spans, text, 2 * firsts)),
    }
    lengths = np.diff(token_starts)
    tokens = tokens << WORD_SHIFT | np.concatenate(kinds).repeat(lengths)
    tokens[token_starts[:-1][lengths > 0]] |= OPENS_TEXT

    owners = np.concatenate([each.rows["number"].to_numpy() for each in reversed(sections)])
    chosen = np.concatenate([own + start for own, start in zip(picks, text_starts[:-1], strict=True)][::-1])
    documents = pa.LargeListArray.from_arrays(token_starts, tokens).take(
        chosen[owners.argsort(kind="stable")]
    )
    sizes = sum_by((owners - nodes.start) // nodes.step, lengths[chosen], len(nodes)).astype(np.int64)
    return (
        pa.table(words),
        pa.table({"key": keys, "text": as_binary(*compounds)}),
        pa.table({"token": documents.flatten()}),
        pa.table({"length": sizes}),
    )


def _texts_of(section: _Section) -> tuple[pa.Array, Int32s, Int64s]:
    """The texts in the order of their first use, the kind of each, and the one that each row has."""
    rows, texts, is_whole = section
    if texts is None:
        return whole(rows["text"]).cast(pa.large_string()), rows["kind"].to_numpy(), np.arange(len(rows))
    picks = whole(rows["pick"])
    if not is_whole:
        used = picks.dictionary_encode()
        texts, picks = texts.take(used.dictionary), used.indices
    return texts, np.full(len(texts), SCHEMA, np.int32), picks.to_numpy().astype(np.int64)


def _picks(numbers: Int32s, picks: Int32s) -> pa.Table:
    return pa.table({"number": numbers, "pick": picks})

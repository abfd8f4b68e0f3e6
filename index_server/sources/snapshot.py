"""Reads an index of any format back, so that a build can bring it to today's format or to other shards."""

from collections.abc import Iterator
from dataclasses import fields

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gqbe.errors import BuildError, SnapshotError
from gqbe_common.columns import Domain, read_layout
from gqbe_common.graph import GraphInfo, Kind
from gqbe_common.kernels.arrays import Bytes, Int32s
from gqbe_common.origins import Origins
from gqbe_common.probes.adjacency import UNLIMITED
from gqbe_common.probes.names import END, WHOLE_DESCRIPTION
from gqbe_common.text.folding import fold, name_from_id
from index_server.sources.columns import StagedLabel, StagedRows
from index_server.sources.sink import BATCH_ROWS, Sink
from index_server.store.adjacency.edges import edges_of
from index_server.store.adjacency.joins import keys_of, read_neighbours
from index_server.store.adjacency.layout import Tables
from index_server.store.names.columns import value_texts
from index_server.store.names.exact import gather_stored_fields
from index_server.store.names.layout import Facts, Keys, Starts, StoredFields
from index_server.store.pages import whole_starts
from index_server.store.snapshot.open import open_shards
from index_server.store.snapshot.shard import Shard

_EDGES_AT_ONCE = 1 << 20
_KEYS_AT_ONCE = 1 << 14

_CREATE = """
CREATE TABLE old_entities (number INTEGER, id VARCHAR, name VARCHAR, description VARCHAR, origin VARCHAR);
CREATE TABLE old_facts (
    number INTEGER, kind VARCHAR, attribute VARCHAR, attribute_name VARCHAR, text VARCHAR);
CREATE TABLE old_edges (subject INTEGER, label INTEGER, object INTEGER);
CREATE TABLE old_labels (number INTEGER, id VARCHAR, name VARCHAR, kind INTEGER);
CREATE TABLE old_rows (number INTEGER);
"""

_COPY_EDGES = """
INSERT INTO {table} SELECT subjects.id, old_labels.id, objects.id FROM old_edges
    JOIN old_labels ON old_labels.number = label AND kind = {kind:d}
    JOIN old_entities subjects ON subjects.number = subject
    JOIN old_entities objects ON objects.number = object;
"""

# A name or a description that an attribute gave is a fact as well as a stored field. Rank 0 is the one shown.
_COPY = f"""
{_COPY_EDGES.format(table="edges", kind=Kind.EDGE)}
{_COPY_EDGES.format(table="links", kind=Kind.LINK)}
UPDATE old_entities SET description = text FROM old_facts
    WHERE old_facts.number = old_entities.number AND kind = '{WHOLE_DESCRIPTION}';
INSERT INTO declared SELECT id FROM old_entities ANTI JOIN old_rows USING (number);
INSERT INTO captions SELECT id, name FROM old_entities ANTI JOIN old_rows USING (number)
    WHERE origin = 'caption';
INSERT INTO texts SELECT id, kind::text_kind, attribute, text,
        (kind = 'description' AND text <> description)::INTEGER
    FROM old_facts JOIN old_entities USING (number) WHERE kind <> '{WHOLE_DESCRIPTION}';
INSERT INTO texts SELECT id, kind::text_kind, '', text, 0 FROM (
        SELECT number, id, 'name' AS kind, name AS text FROM old_entities WHERE origin = 'name'
        UNION ALL SELECT number, id, 'description', description FROM old_entities WHERE description <> '')
    ANTI JOIN old_facts USING (number, kind, text);
INSERT INTO label_names SELECT id, name FROM old_labels WHERE kind NOT IN ({Kind.TYPE:d}, {Kind.WORD:d})
    UNION SELECT attribute, attribute_name FROM old_facts WHERE attribute <> '';
DROP TABLE old_entities; DROP TABLE old_facts; DROP TABLE old_edges; DROP TABLE old_labels;
DROP TABLE old_rows;
"""


def read_snapshot(folder: str, sink: Sink, is_alone: bool) -> None:
    """`is_alone` tells that the build has no other sources, so large tables can stay columns."""
    try:
        shards = open_shards(folder, None, as_stored=True)
        sink.execute(_CREATE)
        for shard in shards:
            _read_shard(shard, sink)
        _read_keys(shards, sink)
        (_stage_columns if is_alone else _spread_columns)(shards, sink)
    except SnapshotError as error:
        raise BuildError(f"{error} A build from an index needs all of its shards, whole.") from None
    info = shards[0].info
    kinds = list(map(info.kind_of, range(len(info.label_ids))))
    labels = {"number": range(len(kinds)), "id": info.label_ids, "name": info.label_names, "kind": kinds}
    sink.insert(pa.table(labels), "INSERT INTO old_labels FROM batch")
    sink.execute(_COPY)
    sink.add_prefixes(dict(zip(info.prefixes[::2], info.prefixes[1::2], strict=True)))
    origins = Origins.from_json(info.origins)
    for group in fields(origins):
        getattr(sink.staging.origins, group.name).update(getattr(origins, group.name))


def _read_shard(shard: Shard, sink: Sink) -> None:
    numbers = np.arange(shard.number, shard.info.entity_count, shard.count, dtype=np.int32)
    fact_starts = whole_starts(*shard.arrays(Facts)[:2], len(numbers))
    for start in range(0, len(numbers), BATCH_ROWS):
        end = min(start + BATCH_ROWS, len(numbers))
        sink.insert(_entities(shard, numbers, start, end), "INSERT INTO old_entities FROM batch")
        sink.insert(
            _facts(shard, numbers[start:end], fact_starts[start : end + 1]),
            "INSERT INTO old_facts FROM batch",
        )
    for edges in _edges(shard, shard.info):
        sink.insert(edges, "INSERT INTO old_edges FROM batch")


def _read_keys(shards: list[Shard], sink: Sink) -> None:
    """The values that only queries can read are among no entity's facts."""
    info = shards[0].info
    told = {*sink.column("SELECT DISTINCT attribute FROM old_facts")}
    for step in set(info.steps_of(Kind.VALUE)[::2]) - {each.step for each in read_layout(info.columns).steps}:
        field = info.label_ids[step >> 1], info.label_names[step >> 1]
        for shard in () if field[0] in told else shards:
            nodes = keys_of(shard, step, 0, UNLIMITED)
            counts, _, values = read_neighbours(
                edges_of(shard), shard.count, nodes, np.full_like(nodes, step), 0, UNLIMITED
            )
            for owner in shards:
                is_own = values % owner.count == owner.number
                fields = gather_stored_fields(owner.arrays(StoredFields), values[is_own], owner.count)
                facts = pa.table(
                    {"number": nodes.repeat(counts)[is_own], "text": _columns(*fields, 0, is_own.sum(), 3)[1]}
                )
                sink.insert(facts, "INSERT INTO old_facts SELECT number, 'key', ?, ?, text FROM batch", field)


def _stage_columns(shards: list[Shard], sink: Sink) -> None:
    info, staged = shards[0].info, sink.staging.columns
    domains, steps, _ = read_layout(info.columns)
    large = {keys for step, keys, _, _ in steps if step in info.steps_of(Kind.TYPE)}
    for number, domain in enumerate(domains):
        if domain.table:
            rows = pa.table({"number": domain.nodes(), "row": np.arange(domain.size)})
            table, fields = staged.new_table(), "row, id, if(origin = 'name', NULL, name) AS caption"
            sink.insert(
                rows,
                f"CREATE TABLE {table} AS SELECT {fields} FROM batch JOIN old_entities USING (number)",
            )
            staged.tables[domain.table] = StagedRows(number in large, domain.size, f"FROM {table}")
            if number in large:
                sink.insert(rows, "INSERT INTO old_rows SELECT number FROM batch")
    for step, keys, targets, _ in (each for each in steps if not each.step & 1):
        table, own, parent = staged.new_table(), domains[keys], domains[targets]
        sink.execute(
            f"CREATE TABLE {table} (row INTEGER, {'target INTEGER' if parent.table else 'text VARCHAR'})"
        )
        for shard, nodes, found in _packed_edges(shards, step, own):
            ends = (
                parent.cells_of(found) - 1
                if parent.table
                else pa.array(value_texts(shard, found), pa.string())
            )
            sink.insert(
                pa.table({"row": own.cells_of(nodes) - 1, "end": ends}), f"INSERT INTO {table} FROM batch"
            )
        every_row = f"SELECT text FROM range({own.size}) LEFT JOIN {table} ON range = row ORDER BY range"
        query = f"FROM {table}" if parent.table else every_row
        staged.labels.append(
            StagedLabel(info.kind_of(step >> 1), info.label_ids[step >> 1], own.table, query, parent.table)
        )


def _spread_columns(shards: list[Shard], sink: Sink) -> None:
    """Makes an edge or a fact of each cell."""
    info = shards[0].info
    domains, steps, _ = read_layout(info.columns)
    for step, keys, _, _ in (each for each in steps if not each.step & 1):
        kind, label = info.kind_of(step >> 1), step >> 1
        field = (
            ["type", "", ""]
            if kind == Kind.TYPE
            else ["value", info.label_ids[label], info.label_names[label]]
        )
        for shard, nodes, found in _packed_edges(shards, step, domains[keys]):
            if info.leads_to_value(step):
                facts = pa.table({"number": nodes, "text": pa.array(value_texts(shard, found), pa.string())})
                sink.insert(facts, "INSERT INTO old_facts SELECT number, ?, ?, ?, text FROM batch", field)
            else:
                edges = pa.table({"subject": nodes, "object": found})
                sink.insert(edges, f"INSERT INTO old_edges SELECT subject, {label}, object FROM batch")


def _packed_edges(shards: list[Shard], step: int, keys: Domain) -> Iterator[tuple[Shard, Int32s, Int32s]]:
    for shard in shards:
        nodes = keys.nodes(shard.number, shard.count)
        for some in (nodes[start : start + _KEYS_AT_ONCE] for start in range(0, len(nodes), _KEYS_AT_ONCE)):
            steps = np.full(len(some), step, np.int32)
            counts, _, found = read_neighbours(edges_of(shard), shard.count, some, steps, 0, UNLIMITED)
            yield shard, some.repeat(counts), found


def _entities(shard: Shard, numbers: np.ndarray, start: int, end: int) -> pa.Table:
    stored, keys = shard.arrays(StoredFields), shard.arrays(Keys)
    ids, names, descriptions = _columns(
        *gather_stored_fields(stored, numbers[start:end], shard.count), 0, end - start, 3
    )
    (searched,) = _columns(keys.starts, keys.text, start, end, 1)
    origins = ["name"] * len(ids)
    if shard.info.named_count < shard.info.entity_count:
        origins = list(map(_origin_of_name, ids.to_pylist(), names.to_pylist(), searched.to_pylist()))
    columns = numbers[start:end], ids, names, descriptions, pa.array(origins, pa.string())
    return pa.table(columns, names=["number", "id", "name", "description", "origin"])


def _origin_of_name(entity_id: str, shown: str, searched: str) -> str:
    """An entity without a name shows a caption or a part of its id, and only the latter is searched."""
    if shown == name_from_id(entity_id):
        return "id"
    return "name" if fold(shown) == searched else "caption"


def _facts(shard: Shard, numbers: np.ndarray, starts: np.ndarray) -> pa.Table:
    facts = shard.arrays(Facts)
    first, last = starts[[0, -1]].tolist()
    described = _columns(facts.field_starts, facts.field_text, 0, len(facts.field_starts) - 1, 3)
    columns = [
        numbers.repeat(np.diff(starts)),
        *(column.take(facts.fields[first:last]) for column in described),
        *_columns(facts.text_starts, facts.text, first, last, 1),
    ]
    return pa.table(columns, names=["number", "kind", "attribute", "attribute_name", "text"])


def _edges(shard: Shard, info: GraphInfo) -> Iterator[pa.Table]:
    """Each edge and link as its subject's shard holds it."""
    tables = shard.arrays(Tables)
    node_starts = whole_starts(*tables[:2], len(range(shard.number, info.entity_count, shard.count)))
    for start in range(0, len(tables.neighbours), _EDGES_AT_ONCE):
        places = np.arange(start, min(start + _EDGES_AT_ONCE, len(tables.neighbours)), dtype=np.uint32)
        runs = (tables.run_starts.searchsorted(places, "right") - 1).astype(np.uint32)
        steps = tables.run_steps[runs]
        kept = (steps % 2 == 0) & (steps < info.steps_through(Kind.LINK))
        subjects = (node_starts.searchsorted(runs[kept], "right") - 1) * shard.count + shard.number
        yield pa.table(
            {"subject": subjects, "label": steps[kept] // 2, "object": tables.neighbours[places[kept]]}
        )


def _columns(starts: Starts, text: Bytes, first: int, end: int, width: int) -> list[pa.Array]:
    """The texts of the records from `first` up to `end`, each of which holds `width`."""
    packed = pa.array([text[starts[first] : starts[end]].tobytes()], pa.large_binary())
    texts = pc.split_pattern(packed, bytes([END])).flatten().cast(pa.large_string())
    return [texts.take(np.arange(column, (end - first) * width, width)) for column in range(width)]

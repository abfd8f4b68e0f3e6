"""Numbers the staged graph and writes its tables."""

from typing import Any

import numpy as np

from gqbe_protocol.folding import name_from_id
from gqbe_protocol.graph import SAMPLE_SIZE, scramble
from gqbe_protocol.kernel import kernel
from index_server.build.context import BuildContext
from index_server.build.staging import Staging
from index_server.snapshot.manifest import SHARED
from index_server.snapshot.summary import Summary, encode_facts
from index_server.snapshot.writer import SnapshotWriter
from index_server.tables.layout import EMPTY_SLOT, Tables, home_slot

_SQL = r"""
CREATE TABLE e AS SELECT DISTINCT * FROM edges;
CREATE TABLE ents AS SELECT (row_number() OVER (ORDER BY degree DESC, id) - 1)::INT AS number, * FROM (
  SELECT id, sum(n)::BIGINT AS degree FROM (SELECT subject AS id, 1 AS n FROM e UNION ALL SELECT object, 1 FROM e
  UNION ALL SELECT subject, 0 FROM links UNION ALL SELECT object, 0 FROM links UNION ALL SELECT id, 0 FROM declared) GROUP BY id);
CREATE TABLE shown AS SELECT id, arg_min(text, (rank, text)) FILTER (kind = 'name') AS name,
  arg_min(text, (rank, text)) FILTER (kind = 'description') AS description FROM texts GROUP BY id;
CREATE TABLE nodes AS SELECT number, id, name, description FROM ents LEFT JOIN shown USING (id) ORDER BY number;
CREATE TABLE nt AS SELECT DISTINCT number, (CASE WHEN kind = 'name' AND text <> name THEN 'alias' ELSE kind END)::text_kind AS kind,
  attribute, text FROM texts JOIN nodes USING (id);
CREATE TABLE vals AS SELECT DISTINCT * FROM (SELECT number, 2 AS kind, 'type' AS label, text FROM nt WHERE kind = 'type'
  UNION ALL SELECT number, 3, attribute, text FROM nt WHERE kind = 'value' AND length(text) <= 64
  UNION ALL SELECT number, 4, 'description', unnest(regexp_extract_all(lower(description), '[\pL\pN\pM]+')[:32]) FROM nodes);
CREATE TABLE vn AS SELECT ((SELECT count(*) FROM ents) + row_number() OVER (ORDER BY kind, label, text) - 1)::INT AS number, kind, label, text
  FROM vals GROUP BY kind, label, text HAVING count(*) > 1 OR kind = 2;
INSERT INTO nodes SELECT number, text, text, NULL FROM vn ORDER BY number;
CREATE TABLE ls AS SELECT (row_number() OVER (ORDER BY kind, id) - 1)::INT AS number, * FROM
  (SELECT label AS id, 0 AS kind FROM e UNION SELECT label, 1 FROM links UNION SELECT label, kind FROM vn);
CREATE TABLE coded AS SELECT s.number AS s, l.number AS l, o.number AS o
  FROM (SELECT *, 0 AS kind FROM e UNION ALL SELECT DISTINCT *, 1 FROM links) x
  JOIN ents s ON s.id = subject JOIN ents o ON o.id = object JOIN ls l ON l.id = label AND l.kind = x.kind
  UNION ALL SELECT vals.number, ls.number, vn.number FROM vals JOIN vn USING (kind, label, text) JOIN ls ON ls.id = vn.label AND ls.kind = vn.kind;
"""


def write_graph(staging: Staging, writer: SnapshotWriter, shards: int) -> tuple[BuildContext, Summary]:
    db = staging.db
    db.execute(_SQL)
    given = db.execute(
        "SELECT id, coalesce((SELECT min(name) FROM label_names n WHERE n.id = x.id), name)"
        " FROM (SELECT id FROM ls UNION SELECT attribute FROM nt) x LEFT JOIN shown USING (id)"
    ).fetchall()
    db.execute(
        "CREATE TABLE ln AS SELECT unnest(?::VARCHAR[]) AS id, unnest(?::VARCHAR[]) AS name",
        [[i for i, _ in given], [n or (i and name_from_id(i)) for i, n in given]],
    )
    db.execute(
        "CREATE TABLE labels AS SELECT number, id, name, kind FROM ls JOIN ln USING (id) ORDER BY number;"
        "CREATE TABLE node_texts AS SELECT number, kind, attribute, name AS attribute_name, text"
        " FROM nt JOIN ln ON id = attribute"
    )
    labels = db.execute("FROM labels ORDER BY number").fetchall()
    degree = db.execute("SELECT degree FROM ents ORDER BY number").fetchnumpy()["degree"]
    nodes, named = db.execute(
        f"SELECT count(*), count(name) FILTER (number < {len(degree)}) FROM nodes"
    ).fetchall()[0]
    context = BuildContext(db, shards, len(degree), nodes, writer)
    steps = 2 * len(labels)
    step_keys, step_pairs, step_edges = np.zeros((3, steps), np.int64)
    for shard in range(shards):
        node, step, other = (
            db.execute(
                f"FROM (SELECT s, 2 * l AS step, o FROM coded UNION ALL SELECT o, 2 * l + 1, s FROM coded) WHERE s % {shards} = {shard} ORDER BY ALL"
            )
            .fetchnumpy()
            .values()
        )
        first = np.flatnonzero(np.diff(node, prepend=-1) | np.diff(step, prepend=-1))
        run_nodes, run_steps, run_starts = node[first], step[first], np.append(first, len(node))
        order = np.argsort(run_steps, kind="stable")
        counts = np.bincount(run_steps, minlength=steps)
        step_keys += counts
        np.add.at(step_pairs, run_steps, np.diff(run_starts) ** 2)
        np.add.at(step_edges, run_steps, np.diff(run_starts))
        key_starts, slot_starts = _starts(counts), _starts(counts + counts // 3 + 1)
        keys = run_nodes[order]
        slots = np.full(slot_starts[-1], EMPTY_SLOT, np.uint32)
        hashes = _fill(keys, order, key_starts, slot_starts, slots)
        samples = [
            keys[a:b][np.argsort(hashes[a:b])[:SAMPLE_SIZE]]
            for a, b in zip(key_starts, key_starts[1:], strict=False)
        ]
        node_starts = _starts(np.bincount(run_nodes // shards, minlength=len(range(shard, nodes, shards))))
        context.write(
            shard,
            Tables(
                node_starts.astype(np.uint32),
                run_steps,
                run_starts.astype(np.uint32),
                other,
                slot_starts,
                slots,
                key_starts,
                keys,
                _starts(np.minimum(counts, SAMPLE_SIZE)),
                np.concatenate([keys[:0], *samples]),
            ),
        )
    degree_starts = np.flatnonzero(np.diff(degree, prepend=-1))
    facts = encode_facts(
        entity_count=len(degree),
        named_count=named,
        node_count=nodes,
        edge_count=int(degree.sum()) // 2,
        label_ids=[row[1] for row in labels],
        label_names=[row[2] for row in labels],
        prefixes=[text for pair in sorted(staging.prefixes.items()) for text in pair],
    )
    kind_starts = np.searchsorted([row[3] for row in labels], range(6)).astype(np.int32)
    summary = Summary(
        facts,
        kind_starts,
        step_edges[::2],
        step_keys,
        step_pairs,
        degree_starts.astype(np.int32),
        degree[degree_starts],
    )
    writer.write(SHARED, summary)
    return context, summary


def _starts(counts: Any) -> Any:
    return np.concatenate([[0], np.cumsum(counts)]).astype(np.int64)


@kernel
def _fill(keys: Any, runs: Any, key_starts: Any, slot_starts: Any, slots: Any) -> Any:
    hashes = np.empty(len(keys), np.int64)
    for step in range(len(key_starts) - 1):
        start, end = slot_starts[step], slot_starts[step + 1]
        for i in range(key_starts[step], key_starts[step + 1]):
            hashes[i] = scramble(keys[i])
            slot = start + home_slot(keys[i], end - start)
            while slots[slot] != EMPTY_SLOT:
                slot = slot + 1 if slot + 1 < end else start
            slots[slot] = runs[i]
    return hashes

"""A query by example, from its cells to its ranked answers."""

from collections.abc import Sequence
from itertools import repeat
from string import ascii_uppercase
from typing import Literal, NamedTuple

import numpy as np

from gqbe.errors import InvalidRequestError
from gqbe.requests import QueryRequest
from gqbe.results import Answer, Binding, Column, Entity, Example, QueryGraph, QueryResult, Reading
from gqbe_common.graph import Kind
from gqbe_common.kernels.arrays import Floats, Int32s, UInt64s
from gqbe_common.probes.seeds import NamedNeighbourhoodReply
from query_server import notes
from query_server.cluster.reader import GraphReader
from query_server.execute.match.framing import column_of, read_column
from query_server.execute.match.rows import Rows
from query_server.execute.match.top_k import top_k
from query_server.infer.entities import read_entities
from query_server.infer.ranking.steering import Steering
from query_server.infer.ranking.understand import Question, Role, understand
from query_server.infer.readings import Readings, read_cells
from query_server.infer.walks import look_ahead
from query_server.query.describing import describe
from query_server.query.model import UNBOUND, Numbers, Query
from query_server.resolve.entities import ALL_ATTRIBUTES, fetch_entities, make_record
from query_server.resolve.labels import find_attributes, find_labels
from query_server.resolve.namesakes import tell_apart
from query_server.resolve.naming import Names, with_ids
from query_server.schema.catalog import Catalog

_MOST_TOLD_APART = 1_000
_SET_BITS = [
    [tuple(8 * byte + bit for bit in range(8) if value >> bit & 1) for value in range(256)]
    for byte in range(2)
]


class _Ranking(NamedTuple):
    query: QueryGraph
    answers: tuple[Answer, ...]
    roles: Sequence[Role | Literal["skipped"]]
    column_types: tuple[Column, ...] = ()
    nodes_evaluated: int = 0
    nodes_pruned: int = 0


def query(reader: GraphReader, request: QueryRequest) -> QueryResult:
    info, count, is_paper = reader.info, len(request.examples), request.ranking == "paper"
    ignored, attribute_types = (
        find_labels(info, request.ignore_labels),
        _attribute_types(reader, request.attributes),
    )
    given = request.examples + request.counter_examples
    neighbours = 0 if is_paper or request.where else look_ahead(reader, sum(map(len, given)))
    cells = reader.run(read_cells(reader, given, ignored, not is_paper, neighbours))
    read = None if request.where else read_entities(reader, cells, count, ignored, not is_paper)
    reader.end_stage("names")
    if read is None:
        ranking, readings = _rank_with_values(reader, request, cells, ignored)
        roles = ranking.roles
    else:
        rows, readings = read
        examples, counters = list(dict.fromkeys(rows[:count])), list(dict.fromkeys(rows[count:]))
        for counter, typed in zip(rows[count:], request.counter_examples, strict=True):
            if counter in examples:
                raise InvalidRequestError(f"{typed!r} is both an example and a counter-example. Keep one.")
        ranking = (
            _rank_as_published(reader, request, examples, ignored)
            if is_paper
            else _rank(reader, request, examples, counters, ignored, cells.named)
        )
        roles = [ranking.roles[examples.index(row)] for row in rows[:count]]

    if not reader.exact:
        roles = ["skipped" if role in ("odd", "unconnected") else role for role in roles]
    understood = (*map(Example, readings, roles), *(Example(row, "counter") for row in readings[count:]))
    caveats = notes.decided_by_context([cell for row in readings for cell in row])
    for row, role in understood:
        caveats += notes.of_role((cell.entity.name for cell in row), role)
    reader.end_stage("result")
    return QueryResult(
        ranking.answers,
        ranking.query,
        understood,
        reader.exact,
        reader.inexact_reason,
        reader.stats(ranking.nodes_evaluated, ranking.nodes_pruned),
        (*caveats, *notes.inexactness(reader)),
        ranking.column_types + attribute_types,
    )


def _rank(
    reader: GraphReader,
    request: QueryRequest,
    examples: list[Numbers],
    counters: list[Numbers],
    ignored: set[int],
    named: NamedNeighbourhoodReply | None,
) -> _Ranking:
    steering = Steering(request.require, request.exclude)
    question = Question(
        examples, counters, ignored, steering, request.path_length, request.query_size, request.k
    )
    understood, roles, seen = understand(reader, question, named)
    rows = top_k(reader, understood, seen)
    reader.end_stage("answers")
    names = _name(reader, rows.matches, understood.mentions(), request.attributes)
    graph = describe(
        Catalog(reader), understood, names, examples[roles.index("used") if "used" in roles else 0]
    )
    answers = _answers(
        _entities(rows.matches, graph.columns, names), rows.matches, *_marks(understood, rows), names
    )
    return _Ranking(graph, answers, roles)


def _rank_with_values(
    reader: GraphReader, request: QueryRequest, cells: Readings, ignored: set[int]
) -> tuple[_Ranking, list[tuple[Reading, ...]]]:
    from query_server.infer.table.weighting import understand_values  # A command pays for each import.

    info, catalog = reader.info, Catalog(reader)
    (understood, roles, _), meant = understand_values(reader, request, cells, ignored)
    rows = top_k(reader, understood)
    reader.end_stage("answers")
    names = _name(reader, rows.matches, understood.mentions().union(*meant), request.attributes)
    columns = _entities(rows.matches, len(understood.columns), names)
    for position, column in enumerate(understood.columns):
        if column.is_total or column.variable != position or understood.core.owner(position) != position:
            shown = reader.run(read_column(catalog, understood, rows, position))
            owners = rows.matches[:, understood.core.owner(column.variable)].tolist()
            columns[position] = [
                names[owner]._replace(name=cell.text) if cell.entity else Entity(cell.text, cell.text)
                for cell, owner in zip(shown, owners, strict=True)
            ]
    answers = _answers(columns, rows.matches, *_marks(understood, rows), names)
    types = tuple(
        Column(ascii_uppercase[each], column_of(catalog, understood, rows, each).type)
        for each in range(len(columns))
    )
    readings = [
        tuple(
            Reading(
                cell.text, names[node], "id" if cell.is_id else "name" if len(cell.fits) == 1 else "context"
            )
            if 0 <= node < info.entity_count
            else Reading(cell.text, Entity(cell.text, cell.text), "value")
            for cell, node in zip(row, nodes, strict=True)
        )
        for row, nodes in zip(cells.rows, meant, strict=True)
    ]
    return _Ranking(describe(catalog, understood, names, meant[0]), answers, roles, types), readings


def _rank_as_published(
    reader: GraphReader, request: QueryRequest, examples: list[Numbers], ignored: set[int]
) -> _Ranking:
    from query_server.paper.describing import describe_pattern  # A command pays for each import.
    from query_server.paper.rank import rank

    if any(len(set(example)) < len(example) for example in examples):
        raise InvalidRequestError(
            "An example names one entity twice, which the paper's ranking cannot match. Give another."
        )
    ranked = rank(reader, examples, request, ignored)
    names = _name(reader, ranked.matches, set(ranked.pattern.entities), request.attributes)
    columns = _entities(ranked.matches, ranked.pattern.columns, names)
    answers = _answers(columns, ranked.matches, ranked.scores, ranked.masks, names)
    graph = describe_pattern(reader.info, ranked.pattern, names)
    return _Ranking(graph, answers, ranked.roles, (), ranked.nodes_evaluated, ranked.nodes_pruned)


def _attribute_types(reader: GraphReader, asked: Sequence[str]) -> tuple[Column, ...]:
    """By name. Attributes that share a name and differ in type are texts."""
    info = reader.info
    labels = find_attributes(info, [text for text in asked if text != ALL_ATTRIBUTES])
    if ALL_ATTRIBUTES in asked:
        labels = {step >> 1 for step in info.steps_of(Kind.VALUE)}
    types: dict[str, Column] = {}
    for label in sorted(labels):
        column = Column(info.label_names[label], Catalog(reader).value_type(label))
        types[column.title] = column if types.get(column.title, column) == column else Column(column.title)
    return tuple(types.values())


def _marks(query: Query, rows: Rows) -> tuple[Floats, UInt64s]:
    """The rows' scores, and their masks with the paths of the core as the first conditions."""
    assert rows.scores is not None
    assert rows.masks is not None
    paths = len(query.core.paths)
    return rows.scores, rows.masks << np.uint64(paths) | np.uint64((1 << paths) - 1)


def _name(reader: GraphReader, matches: Int32s, others: set[int], attributes: Sequence[str]) -> Names:
    nodes = others.union(matches.ravel().tolist())
    nodes.discard(UNBOUND)
    entities = fetch_entities(reader, np.fromiter(nodes, np.int32, len(nodes)), attributes)
    if len({entity.name for entity in entities}) < len(entities) <= _MOST_TOLD_APART:
        entities = tell_apart(reader, list(nodes), entities)
    return dict(zip(nodes, with_ids(entities), strict=True))


def _entities(matches: Int32s, columns: int, names: Names) -> list[list[Entity]]:
    return [list(map(names.get, nodes)) for nodes in matches.T[:columns].tolist()]  # type: ignore[arg-type]


def _answers(
    columns: list[list[Entity]], matches: Int32s, scores: Floats, masks: UInt64s, names: Names
) -> tuple[Answer, ...]:
    bindings = (
        [
            tuple(
                [
                    make_record(Binding, (node, names[each]))
                    for node, each in enumerate(inner, len(columns))
                    if each != UNBOUND
                ]
            )
            for inner in matches[:, len(columns) :].tolist()
        ]
        if matches.shape[1] > len(columns)
        else repeat(())
    )
    positions = {mask: _positions(mask) for mask in set(masks.tolist())}
    fields = zip(
        zip(*columns, strict=True),
        scores.tolist(),
        map(positions.__getitem__, masks.tolist()),
        bindings,
        strict=False,
    )
    return tuple(map(make_record, repeat(Answer), fields))


def _positions(mask: int) -> tuple[int, ...]:
    if mask < 1 << 16:
        return _SET_BITS[0][mask & 255] + _SET_BITS[1][mask >> 8]
    return tuple([bit for bit in range(mask.bit_length()) if mask >> bit & 1])

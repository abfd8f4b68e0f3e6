"""A pattern as JSON: a ranked query, or a table of format 1. `docs/queries.md` describes the form."""

import json
from typing import Any, cast, get_args

from gqbe.results import Condition, Label, LabelKind, QueryEdge, QueryGraph, QueryNode, QueryTest, Shows
from query_server.algebra.json_form import FORMAT
from query_server.query.validation import expect

FORMAT_1 = "gqbe query 1"
MARK_OF_FORMAT_1 = json.dumps({"format": FORMAT_1})
"""The `json` of a ranking that is saved in that format, where no two variables have the same entity."""

_TYPE_WORDS = {dict: "an object", list: "a list", str: "a text", int: "a whole number", bool: "true or false"}
_CONDITION_FIELDS = ("text", "edges", "tests", "negated", "at_least", "at_most", "weight", "required")


def write_json(query: QueryGraph) -> str:
    """A line for each column and each condition."""
    if query.json and not query.limit:
        return query.json
    taken = {node.variable for node in query.nodes}
    spare = (name for number in range(1, 2 * len(query.nodes) + 1) if (name := f"x{number}") not in taken)
    names = [node.variable or next(spare) for node in query.nodes]
    document: dict[str, Any] = {
        "format": FORMAT_1 if is_format_1(query) else FORMAT,
        "columns": [
            _without_defaults(
                variable=node.variable, title=node.title, shows=node.shows, same_as=node.same_as
            )
            for node in query.nodes[: query.columns]
        ],
        "core": [_write_edges(each, names) for each in query.conditions if each.core],
        "conditions": [_write_condition(query, each, names) for each in query.conditions if not each.core],
        **_without_defaults(excluded=list(query.excluded), limit=query.limit),
    }
    expect(
        all(each.required for each in query.conditions if each.core), "the paper's ranking cannot be saved"
    )
    fields = (f'  "{name}": {_write_field(value)}' for name, value in document.items())
    return "{\n" + ",\n".join(fields) + "\n}\n"


def is_format_1(query: QueryGraph) -> bool:
    """Only a ranking is still written as a pattern."""
    return not query.limit or query.json == MARK_OF_FORMAT_1


def read_pattern(document: dict[str, Any]) -> QueryGraph:
    _check_fields(document, "the query", ("format", "columns", "core", "conditions", "excluded", "limit"))
    written_in, limit = document.get("format", FORMAT_1), _field(document, "limit", int, 0)
    expect(written_in in (FORMAT_1, FORMAT), f'its format is not "{FORMAT}". Upgrade gqbe')
    expect(limit or written_in == FORMAT_1, 'it has neither a "query" nor the "limit" of a ranking')
    nodes = list(map(_read_column, _field(document, "columns", list, [])))
    column_count, positions = len(nodes), {node.variable: position for position, node in enumerate(nodes)}

    conditions = [
        Condition("", "", _read_edges(path, positions), 1.0, required=True, core=True)
        for path in _field(document, "core", list, [])
    ]
    conditions += [_read_condition(each, positions) for each in _field(document, "conditions", list, [])]
    nodes += [
        QueryNode(f"x{number}") for number in range(1, max(positions.values(), default=0) + 2 - column_count)
    ]
    excluded = tuple(_read_texts(row, "an excluded row") for row in _field(document, "excluded", list, []))
    mark = MARK_OF_FORMAT_1 if limit and written_in == FORMAT_1 else ""
    return QueryGraph(column_count, tuple(nodes), tuple(conditions), excluded, limit, mark)


def _write_field(value: Any) -> str:
    if not isinstance(value, list) or not value:
        return json.dumps(value)
    return "[\n" + ",\n".join(f"    {json.dumps(entry, ensure_ascii=False)}" for entry in value) + "\n  ]"


def _without_defaults(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value and (name, value) != ("shows", "name")}


def _write_edges(condition: Condition, names: list[str]) -> list[list[str]]:
    """An edge names its label's kind where that is not the usual one for what it leads to."""
    return [
        [names[start], label.id, names[end], *([label.kind] if label.kind != "edge" else [])]
        for start, label, end in condition.edges
    ]


def _write_condition(query: QueryGraph, condition: Condition, names: list[str]) -> dict[str, Any]:
    tests = [{"variable": names[node], kind: list(operands)} for node, kind, operands in condition.tests]
    for end in sorted({end for start, _, stop in condition.edges for end in (start, stop)}):
        if (entity := query.nodes[end].entity) and not query.nodes[end].variable:
            tests.append({"variable": names[end], "one_of": [entity.id]})
    written = _without_defaults(
        text=condition.text, edges=_write_edges(condition, names), tests=tests, negated=condition.negated
    )
    bounds = {"at_least": condition.at_least, "at_most": condition.at_most}
    written |= {name: bound for name, bound in bounds.items() if bound is not None}
    if condition.weight or not condition.required:
        written |= {"weight": condition.weight} | _without_defaults(required=condition.required)
    return written


def _read_column(column: Any) -> QueryNode:
    _check_fields(column, "a column", ("variable", "title", "shows", "same_as"))
    shows = _field(column, "shows", str, "name")
    expect(shows in get_args(Shows), f'"shows" is not one of: {", ".join(get_args(Shows))}')
    return QueryNode(_field(column, "variable", str, ""), None, shows, _field(column, "same_as", str, ""))


def _read_condition(condition: Any, positions: dict[str, int]) -> Condition:
    _check_fields(condition, "a condition", _CONDITION_FIELDS)
    weight = condition.get("weight", 0)
    expect(isinstance(weight, int | float) and abs(weight) < 1e300, '"weight" is not a number')
    edges = _read_edges(condition.get("edges", []), positions)
    tests = []
    for test in _field(condition, "tests", list, []):
        expect(
            isinstance(test, dict) and len(test) > 1, 'a test is not like {"variable": "A", "one_of": [...]}'
        )
        variable = _field(test, "variable", str, "")
        expect(variable in positions, f"a test is of the variable {variable!r:.40}, which no edge has")
        tests += [
            QueryTest(positions[variable], kind, _read_texts(operands, f'"{kind:.40}"'))
            for kind, operands in test.items()
            if kind != "variable"
        ]
    required = _field(condition, "required", bool, "weight" not in condition)
    negated, bounds = _field(condition, "negated", bool, False), ("at_least", "at_most")
    at_least, at_most = (_field(condition, name, int, None) for name in bounds)
    return Condition("", "", edges, float(weight), required, False, negated, tuple(tests), at_least, at_most)


def _read_edges(edges: Any, positions: dict[str, int]) -> tuple[QueryEdge, ...]:
    """`positions` gains the variables that are new."""
    expect(isinstance(edges, list), "edges are not a list")
    read = []
    for edge in edges:
        is_edge = (
            isinstance(edge, list) and len(edge) in (3, 4) and all(isinstance(part, str) for part in edge)
        )
        expect(is_edge, 'an edge is not like ["A", "label", "B"]')
        start, label, end, kind = [*edge, "edge"][:4]
        expect(
            kind in get_args(LabelKind),
            f"the kind of an edge is not one of: {', '.join(get_args(LabelKind))}",
        )
        for variable in (start, end):
            positions.setdefault(variable, max(positions.values(), default=-1) + 1)
        read.append(QueryEdge(positions[start], Label(label, label, cast(LabelKind, kind)), positions[end]))
    return tuple(read)


def _read_texts(operands: Any, what: str) -> tuple[str, ...]:
    """Numbers and booleans may stand bare, and so may a single operand."""
    entries = operands if isinstance(operands, list) else [operands]
    expect(all(isinstance(entry, str | int | float) for entry in entries), f"{what} is not a list of texts")
    return tuple(entry if isinstance(entry, str) else json.dumps(entry) for entry in entries)


def _check_fields(record: Any, what: str, known: tuple[str, ...]) -> None:
    expect(isinstance(record, dict), f"{what} is not an object")
    for name in record:
        expect(name in known, f"{what} has the field {name!r:.40}. Its fields are: {', '.join(known)}")


def _field(record: dict[str, Any], name: str, kind: type, default: Any) -> Any:
    value = record.get(name)
    expect(value is None or type(value) is kind, f'"{name}" is not {_TYPE_WORDS[kind]}')
    expect(kind is not int or abs(value or 0) < 1 << 31, f'"{name}" is far out of range')
    return default if value is None else value

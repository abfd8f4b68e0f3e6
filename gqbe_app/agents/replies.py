"""Results as the few lines that an assistant needs, and as the same facts in fields.

Whatever a graph says stands in JSON's quotes. So it cannot pass for a line of ours, and can be sent back.
"""

import json
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from gqbe import arguments
from gqbe.errors import InvalidRequestError
from gqbe.results import Cell, Entity, QueryResult, SchemaResult, SearchResult, ShowResult, TableResult, Tree

_LONGEST_TEXT = 300
_MOST_ATTRIBUTES = 80
_MOST_LABELS = 50
_MOST_TYPES = 150

Fields = dict[str, Any]


class Reply(NamedTuple):
    lines: list[str]
    fields: Fields


def joined(*replies: Reply) -> Reply:
    lines = [line for each in replies for line in each.lines]
    return Reply(lines, {name: value for each in replies for name, value in each.fields.items()})


def of_schema(result: SchemaResult, type_name: str | None, start: int, size: int) -> Reply:
    entries = list(_schema_entries(result, type_name))
    names = _row(each.name for each in result.types[:_MOST_TYPES])
    if not entries:
        raise InvalidRequestError(f"There is no such type. The largest are {names}.")
    page = entries[start : start + size]
    heading = [f"Types ({len(result.types)}): {names}", *result.notes] * (type_name is None and not start)
    return joined(
        Reply([*heading, *(line for line, _ in page)], {"entries": [fields for _, fields in page]}),
        _next_page(str(start + size) if start + size < len(entries) else ""),
    )


def _schema_entries(result: SchemaResult, type_name: str | None) -> Iterator[tuple[str, Fields]]:
    """One for each type, attribute and label, each of which stands alone on any page."""
    for name, count, attributes, samples in result.types:
        if type_name is not None and name.lower() != type_name.lower():
            continue
        quoted, names = _quoted(name), [_cut(each.name) for each in samples]
        yield (
            f"{quoted}: {count} entities, such as {_row(names)}",
            {"type": name, "count": count, "samples": names},
        )
        for label, kind, holders, values in attributes:
            yield (
                f"  {quoted}.{_quoted(label.name)}: {kind}, in {holders}, such as {_row(values)}",
                {
                    "type": name,
                    "attribute": label.name,
                    "holds": kind,
                    "count": holders,
                    "samples": [*map(_cut, values)],
                },
            )
        for label, source, target, edges in result.labels:
            if source == name:
                yield (
                    f"  {quoted} -{_quoted(label.name)}-> {_quoted(target)}: {edges} edges",
                    {"type": name, "label": label.name, "to": target, "count": edges},
                )


def of_table(result: TableResult) -> Reply:
    understood, titles = ". ".join(result.understood), [column.title for column in result.columns]
    scored = bool(result.query.limit)
    rows = [
        f"Rows: {len(result.rows)} of {result.count}",
        f"Columns: {_row(titles)}",
        *(_row(cell.text for cell in row.cells) + f" score {row.score:.2f}" * scored for row in result.rows),
    ]
    values = [[_value(cell) for cell in row.cells] for row in result.rows]
    return joined(
        Reply([f"Understood: {compact(understood)}"], {"understood": understood}),
        _notes(result.notes),
        Reply(rows, {"count": result.count, "exact": result.exact, "columns": titles, "rows": values}),
        _next_page(result.next_page_token),
    )


def of_doubts(result: TableResult) -> Reply:
    lines = [f"Confidence that exactly these rows were meant: {result.confidence:.2f}"]
    lines += [
        f"Or perhaps ({each.probability:.2f}, {each.count} rows): {_quoted(each.text)}"
        for each in result.alternatives
    ]
    fields: Fields = {"confidence": result.confidence, "unused": result.unused}
    fields["alternatives"] = [
        {"text": _cut(text), "probability": probability, "count": count}
        for text, probability, count, _ in result.alternatives
    ]
    if row := result.question:
        (fields["question"],) = arguments.rows(row, "question")
        lines.append(
            f"Question: does {_row(cell.text for cell in row.cells)} belong? To answer, call again with "
            f"{compact(fields['question'])} added to confirmed or to counter_examples."
        )
    return Reply(lines, fields)


def of_answers(result: QueryResult) -> Reply:
    conditions = sorted(result.query.conditions, key=lambda each: (not each.required, -each.weight))
    understood = [_cut(each.text) for each in conditions[:5]]
    lines = [f"{_entities(each.entities)} score {each.score:.2f}" for each in result.answers]
    answers = [{"entities": [*map(_named, each.entities)], "score": each.score} for each in result.answers]
    return joined(
        Reply([f"Understood: {_row(understood)}"], {"understood": understood}),
        _notes(result.notes),
        Reply([f"Answers, best first: {len(answers)}", *lines], {"answers": answers}),
    )


def of_trees(result: SearchResult) -> Reply:
    lines, trees = [f"Trees, best first: {len(result.answers)}"], []
    for rank, tree in enumerate(result.answers, 1):
        edges, values = _facts(tree)
        lines.append(f"{rank}. {_entities(tree.entities)}")
        lines += [f"  {_quoted(start)} -{_quoted(label)}-> {_quoted(end)}" for start, label, end in edges]
        lines += [f"  {_quoted(owner)}.{_quoted(name)} = {_quoted(value)}" for owner, name, value in values]
        trees.append({"entities": [*map(_named, tree.entities)], "edges": edges, "values": values})
    return joined(_notes(result.notes), Reply(lines, {"trees": trees}))


def _facts(tree: Tree) -> tuple[list[tuple[str, str, str]], list[tuple[str, str, str]]]:
    """Its edges, and the attributes that hold its terms."""
    names = [_cut(each.name) for each in tree.entities]
    matches = [each for each in tree.matches if each.attribute and each.field != "title"]
    return (
        [(names[start], label.name, names[end]) for start, label, end in tree.edges],
        [(names[each.node], each.attribute, _cut(each.value)) for each in matches],
    )


def of_entities(entities: Sequence[Entity]) -> Reply:
    lines = [f"Entities: {len(entities)}", *map(_introduced, entities)]
    return Reply(lines, {"entities": list(map(_described, entities))})


def of_entity(result: ShowResult, is_first_page: bool) -> Reply:
    entity = result.entity._replace(types=result.types)
    lines, fields = [_introduced(entity)], _described(entity)
    if is_first_page:
        lines += [f"Also called: {_row(result.aliases[:20])}"] if result.aliases else []
        attributes = [f"{_quoted(name)} = {_quoted(value)}" for name, value in entity.attributes]
        lines += _at_most(attributes, _MOST_ATTRIBUTES, "attributes")
        labels = [f"{_arrow(label.name, incoming)} {count} edges" for label, count, incoming in result.labels]
        lines += _at_most(labels, _MOST_LABELS, "labels")
        fields["attributes"] = [(name, _cut(value)) for name, value in entity.attributes[:_MOST_ATTRIBUTES]]
    lines.append(f"Edges on this page: {len(result.edges)}")
    fields["edges"] = []
    for start, label, end in result.edges:
        incoming = start.id != entity.id
        other = start if incoming else end
        lines.append(f"{_arrow(label.name, incoming)} {_entities([other])}")
        fields["edges"].append(dict(label=label.name, incoming=incoming, **_named(other)))
    return joined(Reply(lines, fields), _next_page(result.next_page_token))


def compact(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _next_page(token: str) -> Reply:
    lines = [f"For more, call again with page_token {compact(token)}."] * bool(token)
    return Reply(lines, {"next_page_token": token})


def _notes(notes: Sequence[str]) -> Reply:
    return Reply([f"Note: {_quoted(note)}" for note in notes], {"notes": list(map(_cut, notes))})


def _at_most(lines: list[str], most: int, what: str) -> list[str]:
    return lines if len(lines) <= most else [*lines[:most], f"And {len(lines) - most} more {what}."]


def _arrow(label: str, incoming: bool) -> str:
    return f"<-{_quoted(label)}-" if incoming else f"-{_quoted(label)}->"


def _entities(entities: Iterable[Entity]) -> str:
    return ", ".join(
        _quoted(each.name) + (f" (id {compact(each.id)})" if each.id != each.name else "")
        for each in entities
    )


def _introduced(entity: Entity) -> str:
    return " ".join([_entities([entity]), *map(_quoted, filter(None, [*entity.types, entity.description]))])


def _named(entity: Entity) -> Fields:
    return {"id": entity.id, "name": _cut(entity.name)}


def _described(entity: Entity) -> Fields:
    return _named(entity) | {"types": entity.types, "description": _cut(entity.description)}


def _value(cell: Cell) -> object:
    """As far as JSON has the cell's type."""
    is_plain = cell.type != "date" and cell.number is not None and math.isfinite(cell.number)
    return cell.value if is_plain else _cut(cell.text) or None


def _row(texts: Iterable[str]) -> str:
    return f"[{','.join(map(_quoted, texts))}]"


def _quoted(text: str) -> str:
    return compact(_cut(text))


def _cut(text: str) -> str:
    return text if len(text) <= _LONGEST_TEXT else text[: _LONGEST_TEXT - 1] + "…"

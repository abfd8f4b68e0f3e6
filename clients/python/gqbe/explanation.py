"""Results in words."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gqbe.results import Answer, Condition, Entity, FillResult, QueryResult, Reading, SearchResult

_ROLE_NOTES = {
    "odd": "is the odd one out: it lacks what the other examples share.",
    "unconnected": "was left out: its entities are not connected.",
}


def of_query(result: QueryResult) -> str:
    return "\n".join([f"Understood: {_listed(by_importance(result))}.", *caveats(result)])


def of_answer(result: QueryResult, answer: Answer) -> str:
    has, lacks = _listed(result.has(answer)), _listed(result.lacks(answer))
    return f"{_names(answer.entities)}\nHas: {has}.\nLacks: {lacks}."


def by_importance(result: QueryResult) -> list[Condition]:
    """What every answer meets, then what joins the columns, then the rest, heaviest first."""
    return sorted(result.query.conditions, key=lambda each: (not each.required, not each.core, -each.weight))


def caveats(result: QueryResult) -> list[str]:
    """What a reader should know before trusting the answers."""
    notes = decided_by_context(cell for example in result.examples for cell in example.cells)
    for cells, role in result.examples:
        if role in _ROLE_NOTES:
            notes.append(f"({_names(cell.entity for cell in cells)}) {_ROLE_NOTES[role]}")
    return notes + inexactness(result)


def decided_by_context(readings: Iterable[Reading]) -> list[str]:
    decided = dict.fromkeys((text, entity) for text, entity, by in readings if by == "context")
    return [f'"{text}" was read as {_identified(entity)}.' for text, entity in decided]


def inexactness(result: QueryResult | FillResult | SearchResult) -> list[str]:
    return [] if result.exact else [f"The result is inexact: {result.inexact_reason}."]


def _identified(entity: Entity) -> str:
    description = f", {entity.description.rstrip('.')}" if entity.description else ""
    return f"{entity.name} <{entity.id}>{description}"


def _names(entities: Iterable[Entity]) -> str:
    return ", ".join(entity.name for entity in entities)


def _listed(conditions: Iterable[Condition]) -> str:
    return "; ".join(condition.text for condition in conditions) or "nothing"

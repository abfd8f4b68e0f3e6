"""What a reader should know before trusting a result. Every interface shows these same sentences."""

from collections.abc import Iterable

from gqbe.results import Entity, Reading
from query_server.cluster.reader import GraphReader

_ROLES = {
    "odd": "is the odd one out: it lacks what the other examples share.",
    "unconnected": "was left out: its entities are not connected.",
    "skipped": "was left out: the budget cut its search short.",
    "unmet": "is not in the table: it does not meet its conditions.",
}
RULED_OUT = (
    "Your answers speak against every simple table that has the examples, so this one may fit by chance. "
    "Say in words what the rows have in common, with ask, or state it as a condition, with where."
)


def decided_by_context(readings: Iterable[Reading]) -> list[str]:
    decided = dict.fromkeys([(text, entity) for text, entity, by in readings if by == "context"])
    return [f'"{text}" was read as {_identified(entity)}.' for text, entity in decided]


def of_role(cells: Iterable[str], role: str) -> list[str]:
    return [f"({', '.join(cells)}) {_ROLES[role]}"] if role in _ROLES else []


def better_asked(word: str) -> str:
    return f"A search only connects words, so it cannot heed {word!r}. Use ask for that."


def inexactness(reader: GraphReader) -> list[str]:
    return [] if reader.exact else [f"The result is inexact: {reader.inexact_reason}."]


def _identified(entity: Entity) -> str:
    description = f", {entity.description.rstrip('.')}" if entity.description else ""
    return f"{entity.name} <{entity.id}>{description}"

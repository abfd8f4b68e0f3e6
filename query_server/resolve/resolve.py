"""Decides which entity each cell of a request means."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from gqbe.errors import AmbiguousNameError, UnknownNameError
from gqbe.results import Reading
from gqbe_common.graph import GraphInfo, Kind
from gqbe_common.kernels.arrays import int32s
from gqbe_common.probes.names import BY_ID, MAX_NAMESAKES
from gqbe_common.probes.seeds import NamedNeighbourhood, NamedNeighbourhoodReply
from query_server.cluster.reader import GraphReader
from query_server.cluster.rounds import Rounds, ask
from query_server.resolve.context import narrow_by_context
from query_server.resolve.entities import fetch_entities, make_record
from query_server.resolve.lookup import similar_entities
from query_server.resolve.matching import Fits, candidates_among, leading_entities, search_names
from query_server.resolve.namesakes import tell_apart
from query_server.resolve.naming import Names

Resolved = tuple[list[tuple[int, ...]], list[tuple[Reading, ...]]]
"""For each row, its entities and how its cells were read."""

MOST_CANDIDATES = 200_000
"""For all the cells of a request."""
_MOST_LISTED = 10
_MOST_SUGGESTED = 5


class Namesakes(NamedTuple):
    fits: list[Fits]
    entities: Names
    """Those that came with the names, which are most."""
    named: NamedNeighbourhoodReply | None


def find_namesakes(info: GraphInfo, texts: Sequence[str], neighbours: int = 0) -> Rounds[Namesakes]:
    """For each text, the entity with that id or else those with that name or alias.

    It takes one round, and one more for the texts that fit very many. The likeliest entity of each text may
    bring so many `neighbours` by each of its steps.
    """
    search = search_names(info, texts)
    named = (yield from ask(NamedNeighbourhood(search.probe.texts, neighbours))) if neighbours else None
    reply = named.names if named else (yield from ask(search.probe))
    cells = search.fits(reply)
    if common := list(
        {text: None for text, fits in zip(texts, cells, strict=True) if len(fits) > MAX_NAMESAKES // 2}
    ):
        search = search_names(info, common)
        more = yield from ask(replace(search.probe, limit=max(MAX_NAMESAKES, MOST_CANDIDATES // len(common))))
        found = dict(zip(common, search.fits(more), strict=True))
        cells = [found.get(text, fits) for text, fits in zip(texts, cells, strict=True)]
    return Namesakes(list(map(candidates_among, cells)), leading_entities(reply), named)


def find_entities(info: GraphInfo, texts: Sequence[str]) -> Rounds[list[list[int]]]:
    return list(map(list, (yield from find_namesakes(info, texts)).fits))


def find_candidates(reader: GraphReader, texts: Sequence[str]) -> list[list[int]]:
    return reader.run(find_entities(reader.info, texts))


def resolve_rows(reader: GraphReader, rows: Sequence[Sequence[str]]) -> Resolved:
    """The entity in each cell of equally wide rows. It takes one round unless a name fits several."""
    texts = [text for row in rows for text in row]
    if not texts:
        return [() for _ in rows], [() for _ in rows]
    cells, entities, _ = reader.run(find_namesakes(reader.info, texts))
    return choose_entities(reader, texts, cells, cells, len(rows[0]), entities)


def choose_entities(
    reader: GraphReader, texts: list[str], cells: list[Fits], likely: list[Fits], width: int, entities: Names
) -> Resolved:
    """For each cell, row by row, one of the `likely` among the entities that it fits."""
    if not all(cells):
        raise unknown_name(reader, texts[cells.index({})])
    chosen = narrow_by_context(reader, likely, width) if sum(map(len, likely)) > len(likely) else likely
    for text, candidates, choice in zip(texts, cells, chosen, strict=True):
        if len(choice) > 1:
            raise _ambiguous_name(reader, text, list(choice | candidates))
    if missing := [node for choice in chosen for node in choice if node not in entities]:
        entities.update(zip(missing, fetch_entities(reader, int32s(missing)), strict=True))
    nodes, readings = [], []
    for text, candidates, choice in zip(texts, cells, chosen, strict=True):
        ((node, fit),) = choice.items()
        by = "id" if fit == BY_ID else "name" if _is_best_fit(node, candidates) else "context"
        nodes.append(node)
        readings.append(make_record(Reading, (text, entities[node], by)))
    return list(zip(*[iter(nodes)] * width, strict=True)), list(zip(*[iter(readings)] * width, strict=True))


def _is_best_fit(node: int, candidates: Fits) -> bool:
    """Whether the name alone would have given this entity."""
    return len(candidates) == 1 or sum(fit <= candidates[node] for fit in candidates.values()) == 1


def unknown_cell(reader: GraphReader, text: str) -> UnknownNameError:
    """For a text that may be a value as well as a name."""
    has_values = reader.info.steps_of(Kind.VALUE)
    return unknown_name(reader, text, "No entity or value is" if has_values else "No entity is called")


def unknown_name(reader: GraphReader, text: str, problem: str = "No entity is called") -> UnknownNameError:
    near = similar_entities(reader, text, _MOST_SUGGESTED)
    names = list(dict.fromkeys(entity.name for entity in near))
    advice = f"Did you mean {' or '.join(map(_quote, names))}?" if names else "Try a lookup of a part of it."
    message = f"{problem} {_quote(text)}. {advice}"
    return UnknownNameError(message, text=text, candidates=near, suggestions=names)


def _ambiguous_name(reader: GraphReader, text: str, nodes: list[int]) -> AmbiguousNameError:
    listed = tell_apart(
        reader, nodes[:_MOST_LISTED], fetch_entities(reader, int32s(nodes[:_MOST_LISTED]), types=True)
    )
    lines = [f"{_quote(text)} fits {len(nodes):,} entities. Write the id of the one that you mean:"]
    for entity in listed:
        parts = (entity.id, *map(_shorten, (entity.name, ", ".join(entity.types[:3]), entity.description)))
        lines.append("  " + "  ".join(filter(None, parts)))
    if len(nodes) > len(listed):
        lines.append(f"  and {len(nodes) - len(listed):,} more, which a lookup lists")
    ids = [entity.id for entity in listed]
    return AmbiguousNameError("\n".join(lines), text=text, candidates=listed, suggestions=ids)


def _quote(text: str) -> str:
    return repr(_shorten(text))


def _shorten(text: str, length: int = 100) -> str:
    text = " ".join(text[: 2 * length].split())
    return text if len(text) <= length else text[: length - 1] + "…"

"""The entities whose descriptions have a word. No table holds those words."""

import re
from collections.abc import Sequence

from query_server.algebra import nodes
from query_server.algebra.nodes import Expression, Name, Relation, Step, call
from query_server.algebra.scopes import free_names
from query_server.execute.evaluate import Evaluator
from query_server.export.listing import check_length
from query_server.export.sql.cells import DESCRIPTION, constant
from query_server.export.sql.expressions import Expressions
from query_server.export.sql.select import Select
from query_server.export.sql.syntax import FALSE, infix

_PLAIN_WORD = re.compile("[a-z0-9]+")
_MOST_SEARCHED = 500_000
"""Of entities."""
_WORD_COST = 40
"""Each word is a SELECT of a union, so it counts as this many listed ids."""
_SEARCHES = {
    "sqlite": ("GLOB", "*"),
    "mysql": ("REGEXP", ""),
    "duckdb": ("~", "(?s:.*)"),
    "postgres": ("~", ""),
}
"""The operator, and what stands for the text around the word."""


def word_pairs(
    writer: Expressions, step: Step, conditions: Sequence[Expression], subject: str, word: str
) -> Select:
    """Those of the step's entities and words that the conditions on its target leave."""
    own = (
        []
        if step.backwards or step.optional
        else [each for each in conditions if free_names(each) == {step.target}]
    )
    match = nodes.Match(subject, "", (Step(subject, step.label, step.target, kind="word"),))
    found: dict[str, list[str]] = {}
    for id, text in _read(writer, nodes.filtered(match, own), subject, Name(step.target)):
        found.setdefault(text, []).append(id)
    check_length(len(found) * _WORD_COST)
    first, *others = [_holders(writer, text, ids, subject, word) for text, ids in (found or {"": []}).items()]
    return first.combined("UNION ALL", others) if others else first


def _holders(writer: Expressions, text: str, ids: list[str], subject: str, word: str) -> Select:
    dialect, select = writer.dialect, writer.layout.described(subject)
    select.columns[word], entity = constant(dialect, "text", text), select.columns[subject]
    if _is_found_by_search(writer, text, ids):
        space, (operator, around) = dialect.string(" "), _SEARCHES[dialect]
        spaced = dialect.concat(space, dialect.fill("LOWER({0})", entity.read(DESCRIPTION)), space)
        select.where.append(
            infix(spaced, operator, dialect.string(f"{around}[^a-z0-9]{text}[^a-z0-9]{around}"))
        )
    else:
        check_length(len(ids))
        select.where.append(writer.functions.is_among(entity, *writer.entities(ids)) if ids else FALSE)
    return select


def _is_found_by_search(writer: Expressions, word: str, ids: list[str]) -> bool:
    """A search of the texts neither folds accents nor stops where a build does, so it is tried first."""
    if not _PLAIN_WORD.fullmatch(word) or writer.labels.info.entity_count > _MOST_SEARCHED:
        return False
    description = call("description", Name("entity"))
    holders = nodes.Filter(nodes.Match("entity"), call("contains", description, nodes.Constant(word)))
    rows = _read(writer, holders, "entity", description)
    return {id for id, text in rows if word in _PLAIN_WORD.findall(text.lower())} == set(ids)


def _read(writer: Expressions, relation: Relation, entity: str, text: Expression) -> list[tuple[str, str]]:
    shown = nodes.Project(relation, (("id", call("id", Name(entity))), ("text", text)))
    return [(str(id), str(cell)) for id, cell in Evaluator(writer.labels).relation(shown).rows()]

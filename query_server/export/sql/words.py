"""The entities whose descriptions have a word. No table holds those words."""

import re
from collections.abc import Sequence

from gqbe_common.text.tokens import split_words
from query_server.algebra import nodes
from query_server.algebra.nodes import Expression, Name, Step, call
from query_server.algebra.scopes import free_names
from query_server.execute.evaluate import Evaluator
from query_server.export.sql.cells import DESCRIPTION, constant
from query_server.export.sql.expressions import Expressions
from query_server.export.sql.select import Select
from query_server.export.sql.syntax import FALSE, infix
from query_server.export.sql.values import MOST_LISTED, check_length

_PLAIN_WORD = re.compile("[a-z0-9]+")
_FEW_WORDS = 24
"""Well below the number of a description's words that a build reads."""
_MOST_WORDS = 256


def word_pairs(
    writer: Expressions, step: Step, conditions: Sequence[Expression], subject: str, word: str
) -> Select:
    """Those of the step's entities and words that the conditions on its target leave."""
    own = [
        each
        for each in conditions
        if free_names(each) == {step.target} and not (step.backwards or step.optional)
    ]
    match = nodes.Match(subject, "", (Step(subject, step.label, step.target, kind="word"),))
    cells: list[Expression] = [
        Name(step.target),
        call("id", Name(subject)),
        call("description", Name(subject)),
    ]
    fields = tuple(zip("abc", cells, strict=True))
    found: dict[str, dict[str, str]] = {}
    for text, id, description in (
        Evaluator(writer.labels).relation(nodes.Project(nodes.filtered(match, own), fields)).rows()
    ):
        found.setdefault(str(text), {})[str(id)] = str(description)
    check_length(len(found) * MOST_LISTED // _MOST_WORDS)
    first, *others = [
        _holders(writer, text, holders, subject, word) for text, holders in (found or {"": {}}).items()
    ]
    return first.combined("UNION ALL", others) if others else first


def _holders(writer: Expressions, text: str, descriptions: dict[str, str], subject: str, word: str) -> Select:
    dialect, select = writer.dialect, writer.layout.described(subject)
    select.columns[word], entity = constant(dialect, "text", text), select.columns[subject]
    # A search of the text neither folds accents nor stops where a build does, so it suits plain, short texts.
    is_plain = all(
        text in _PLAIN_WORD.findall(each.lower()) and len(split_words(each)) <= _FEW_WORDS
        for each in descriptions.values()
    )
    if descriptions and _PLAIN_WORD.fullmatch(text) and (is_plain or len(descriptions) > MOST_LISTED):
        spaced = dialect.concat(
            dialect.string(" "), dialect.fill("LOWER({0})", entity.read(DESCRIPTION)), dialect.string(" ")
        )
        operator, around = {"sqlite": ("GLOB", "*"), "mysql": ("REGEXP", ""), "duckdb": ("~", "(?s:.*)")}.get(
            dialect, ("~", "")
        )
        select.where.append(
            infix(spaced, operator, dialect.string(f"{around}[^a-z0-9]{text}[^a-z0-9]{around}"))
        )
    else:
        check_length(len(descriptions))
        select.where.append(
            writer.functions.is_among(entity, *writer.entities(list(descriptions))) if descriptions else FALSE
        )
    return select

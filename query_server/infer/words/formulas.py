"""The words of a question that work one column out from two, as in "price times quantity"."""

from collections.abc import Iterator, Sequence

from query_server.infer.words.fields import Field, computed
from query_server.infer.words.mentions import Mention
from query_server.language import cues
from query_server.language.question import Question, span
from query_server.schema.catalog import Catalog
from query_server.schema.joining import ways_from

_BETWEEN = {
    words: operator
    for operator, phrases in {
        "*": "times,x,multiplied by",
        "/": "divided by,per",
        "+": "plus",
        "-": "minus",
    }.items()
    for words in (operator, *phrases.split(","))
}
_BEFORE = {"ratio": "/", "difference": "-", "gap": "-", "days": "-", "time": "-", "duration": "-"}
_LINKS = ("to", "and")
_LEAST_SCORE, _MOST = 0.45, 6


def formula_mentions(question: Question, catalog: Catalog, mentions: Sequence[Mention]) -> list[Mention]:
    if _BETWEEN.keys().isdisjoint(question.texts) and {*_BEFORE, "by"}.isdisjoint(question.texts):
        return []
    operands = [
        each
        for each in mentions
        if each.field.is_ordered
        and each.field.columns
        and not each.field.is_key
        and each.score > _LEAST_SCORE
    ]
    found = [
        mention
        for one in operands
        for other in operands
        if one.last < other.first <= one.last + 6 and one.field is not other.field
        for mention in _formula(question, catalog, one, other)
    ]
    return sorted(found, key=lambda each: -each.score)[:_MOST]


def _formula(question: Question, catalog: Catalog, one: Mention, other: Mention) -> Iterator[Mention]:
    between = [text for text in question.texts[one.last + 1 : other.first] if text not in cues.ARTICLES]
    operator, first = _BETWEEN.get(" ".join(between)), one.first
    if not operator and any(text in _LINKS for text in between):
        first = next((at for at in range(first - 1, first - 7, -1) if question[at] in _BEFORE), first)
        operator = _BEFORE.get(question[first]) if first < one.first else None
    kind, table = one.field.type, _table_of_both(catalog, one.field, other.field)
    if operator and table is not None and kind == other.field.type and (kind == "number" or operator == "-"):
        earlier, later = sorted((one.field, other.field), key=lambda each: each.low + each.high)
        field = (
            computed(table, "days_between", earlier, later)
            if kind == "date"
            else computed(table, operator, one.field, other.field)
        )
        mask, score = span(first, other.last) | one.mask | other.mask, min(one.score, other.score)
        features = ["like:formula", f"formula:{between[:1] == ['per']}", f"score:{int(score * 7)}"]
        yield Mention(field, mask, span(first, other.last), score, features)


def _table_of_both(catalog: Catalog, one: Field, other: Field) -> str | None:
    """The one whose rows have a single cell of each."""
    for own, theirs in ((one.table, other.table), (other.table, one.table)):
        if own == theirs or any(way.to_one and way.end == theirs for way in ways_from(catalog)[own]):
            return own
    return None

"""The terms that a question may mean: a field, a total of one, or a period of its dates."""

from collections.abc import Iterator
from typing import NamedTuple

from query_server.infer.words.context import FAINTLY_NAMED, WELL_NAMED, Context
from query_server.infer.words.fields import Field
from query_server.infer.words.mentions import Mention
from query_server.infer.words.parts import Term
from query_server.language import cues
from query_server.language.english import singular
from query_server.language.question import span
from query_server.schema.joining import ways_from

_OF_ANY_TABLE = frozenset(("who", "whom", "which", "what"))
_REACH_BACK, _REACH_ON = 6, 9
_MOST_IMPLIED = 8
_WHOLE_NAME = 0.9


class Said(NamedTuple):
    """A term, with the words that say it."""

    term: Term
    mention: Mention
    cue: int
    """The words that ask for its total or period."""
    features: list[str]

    @property
    def covers(self) -> int:
        return self.mention.mask | self.cue


def all_terms(context: Context) -> list[Said]:
    mentions = [
        *(each for each in context.fields if not each.is_opposite),
        *_implied(context),
        *_by_value(context),
    ]
    plain = [Said(Term(each.field), each, 0, _of(context, each)) for each in mentions]
    return [*plain, *_periods(context), *_totals(context, mentions), *_unsaid_totals(context, mentions)]


def unnamed(field: Field, mask: int, how: str) -> Mention:
    """A mention of a field by words that are not like its name."""
    return Mention(field, mask, mask, 0.3, [f"like:{how}"])


def near_fields(context: Context, links: int = 1) -> Iterator[Field]:
    """Those of the tables that the question is about, and then those that lie up to so many links away."""
    ways, tables = ways_from(context.catalog), [*context.near_tables]
    tables += [each.field.table for each in context.tables]
    for _ in range(links):
        tables = list(dict.fromkeys([*tables, *(way.end for table in tables for way in ways[table])]))
    for table in tables:
        yield from context.vocabulary.fields[table]


def _of(context: Context, mention: Mention) -> list[str]:
    return [*context.of_mention(mention), *context.around("", mention.first, mention.last)]


def _implied(context: Context) -> Iterator[Mention]:
    question, vocabulary = context.question, context.vocabulary
    for place, text in enumerate(question.texts):
        taken = {each.field for each in context.fields if each.core >> place & 1}
        fields: list[Field] = []
        if text in cues.OF_TIME and context.tags[place] != "column":
            fields = [each for each in near_fields(context) if each.is_temporal]
        elif text in _OF_ANY_TABLE and (not place or question[place - 1] in (".", "?", ",", "and")):
            is_open = text.startswith("who") or not context.catalog.origins.tables
            fields = [each for each in near_fields(context) if each.kind == "table" and is_open]
        elif text in cues.EVERYTHING:
            fields = [each for each in near_fields(context) if each.kind == "everything"][:3]
        elif (
            "" in vocabulary.tables
            and context.tags[place] in ("word", "link", "value")
            and not question.words[place].is_capital
        ):
            fields = [vocabulary.tables[""]]
        yield from (
            unnamed(each, 1 << place, "implied") for each in fields[:_MOST_IMPLIED] if each not in taken
        )


def _by_value(context: Context) -> Iterator[Mention]:
    """ "Beverages" may stand for the products of that category."""
    ways, tables, found = ways_from(context.catalog), context.vocabulary.tables, {}
    for value in context.values:
        word, table = context.question.words[value.last], value.field.table
        if value.test == "=" and singular(word.text) != word.text and not context.named[:1]:
            for each in (
                [way.end for way in ways[table] if not way.to_one][:3] if value.field.identifies else [table]
            ):
                found[each, value.mask] = unnamed(tables[each], value.mask, "value")
    yield from list(found.values())[:_MOST_IMPLIED]


def _periods(context: Context) -> Iterator[Said]:
    question = context.question
    for place, text in enumerate(question.texts):
        if period := cues.PERIODS.get(text):
            mask = 1 << place
            if period == "day" and "week" in question.texts[place + 2 : place + 4]:
                period, mask = "weekday", span(place, question.texts.index("week", place))
            for field in [each for each in near_fields(context, 2) if each.type == "date"][:_MOST_IMPLIED]:
                named = max(
                    (each for each in context.fields if each.field is field),
                    key=lambda each: each.score,
                    default=None,
                )
                mention = unnamed(field, mask, "period")
                mention.mask |= named.mask if named else 0
                features = [
                    # People ask for quarters as they do for months.
                    *(each for each in _of(context, mention) if not each.startswith("word:")),
                    f"period named:{named and int(named.score * 3)}",
                ]
                yield Said(Term(field, period=period), mention, 0, features)


def _totals(context: Context, mentions: list[Mention]) -> Iterator[Said]:
    question = context.question
    for place, text in enumerate(question.texts):
        if not (total := cues.TOTALS.get(text)) or (
            text in ("most", "least") and question[place - 1] == "at"
        ):
            continue
        cue, around = 1 << place, context.around("cue", place, place)
        start = 0 if question[place - 1] in ("on", "in") else place - _REACH_BACK
        is_counting = total == "count" or text in ("total", "much")
        for mention in mentions:
            field, is_near = mention.field, start <= mention.first <= place + _REACH_ON
            totals = []
            if field.kind in ("table", "link", "name") and is_counting:
                totals = ["count" if field.kind == "table" else "distinct"]
            elif field.kind == "column" and is_near:
                counts = ["distinct"] if "is:thing" in field.traits else ["distinct", "count"]
                totals = counts * (total == "count") * (not mention.core & cue)
                is_measure = not field.is_key or mention.score > _WHOLE_NAME
                if total in ("least", "greatest") and field.is_ordered and is_measure:
                    totals = ["greatest" if is_falling(text, field) else "least"]
                elif field.type == "number" and is_measure:
                    totals.append("sum" if total == "count" else total)
            covered = cue | _beside(context, place, mention)
            for each in totals:
                features = [
                    *_of(context, mention),
                    *around,
                    *context.between("to cue", cue, mention.core),
                    f"total:{each} {total}",
                ]
                term = Term(context.vocabulary.tables[field.table] if each == "count" else field, each)
                yield Said(term, mention, covered, features)
        if total == "count":
            named = {each.field.table for each in mentions if each.field.kind == "table"}
            for field in [
                each for each in near_fields(context) if each.kind == "table" and each.table not in named
            ][:_MOST_IMPLIED]:
                mention = unnamed(field, cue, "counted")
                yield Said(
                    Term(field, "count"), mention, cue, [*_of(context, mention), *around, "total:count count"]
                )


def _beside(context: Context, place: int, mention: Mention) -> int:
    """The words that go with a total's cue, as in "total number of different"."""
    texts = context.question.texts
    near = [place - 1, *range(place + 1, mention.first)][:4]
    return sum(
        1 << each
        for each in near
        if each >= 0
        and (texts[each] in cues.DISTINCT or (texts[each], cues.TOTALS[texts[place]]) == ("total", "count"))
    )


def _unsaid_totals(context: Context, mentions: list[Mention]) -> Iterator[Said]:
    """As in "sales by region", "the most albums" and "the most common genre"."""
    tables, ways = context.vocabulary.tables, ways_from(context.catalog)
    frequent = sum(
        1 << place
        for place, text in enumerate(context.question.texts)
        if text in cues.FREQUENT or text in ("once", "twice")
    )
    for mention in mentions:
        field = mention.field
        terms = [(Term(field, "count" if field.kind == "table" else "distinct"), "own")] * (
            field.kind in ("table", "link")
        )
        if field.kind == "column" and mention.score > FAINTLY_NAMED:
            terms = [(Term(tables[field.table], "count"), "holder")]
            is_measure = field.type == "number" and not field.is_key
            total = "mean" if "is:intensive" in field.traits else "sum" if is_measure else "distinct"
            terms.append((Term(field, total), "own"))
        if field.kind == "table" and mention.score >= WELL_NAMED:
            children = dict.fromkeys(way.end for way in ways[field.table] if not way.to_one)
            terms += [(Term(tables[child], "count"), "child") for child in list(children)[:4]]
        for term, how in terms:
            features = [*_of(context, mention), f"unsaid:{term.total} {how}"]
            if how == "child":
                features += [
                    f"child {each}"
                    for each in (*context.of_table(term.field.table, mention.core), *term.field.traits)
                ]
            yield Said(term, mention, frequent, features)


def is_falling(word: str, field: Field) -> bool:
    """Whether a superlative or a comparative points to the field's high end."""
    is_rank = field.name.lower().endswith(("rank", "ranking", "position"))
    is_reversed = (word in cues.OF_AGE and field.is_temporal) or (word in cues.OF_MERIT and is_rank)
    if word in ("newest", "newer") and not field.is_temporal:
        is_reversed = True
    return (word in cues.HIGHEST or word in cues.HIGHER) != is_reversed

"""Every part that a question may be asking for, with the features that the model scores it by."""

from collections.abc import Iterator, Sequence

from query_server.infer.words.context import Context
from query_server.infer.words.filters import filters, negations_before
from query_server.infer.words.parts import Part, Term
from query_server.infer.words.terms import Said, all_terms, is_falling, near_fields, unnamed
from query_server.language import cues
from query_server.language.figures import Figure
from query_server.language.question import span

_ORDER_BACK, _ORDER_ON = 14, 12
_MOST_KEPT = 1_000


def propose(context: Context) -> list[Part]:
    terms = all_terms(context)
    parts = [
        *_columns(context, terms),
        *filters(context, terms),
        *_orders(context, terms),
        *_joins(context),
        *_relations(context),
    ]
    for part in parts:
        part.features += context.of_question
    return parts


def _columns(context: Context, terms: Sequence[Said]) -> Iterator[Part]:
    has_groups = any(
        text in cues.EACH or text in cues.PERIODS or text in cues.RELATING or text == ";"
        for text in context.question.texts
    )
    for said in terms:
        term, mention, cue, features = said
        is_unsaid = features[-1].startswith(("unsaid", "child"))
        if not term.total:
            if context.question[mention.first] not in ("from", "to") or mention.core.bit_count() > 1:
                claims = 0 if "like:value" in features else mention.core
                yield Part("show", "show", term, claims, said.covers, [*features])
        elif not is_unsaid:
            # "The highest and the lowest price" has one mention, and "the mean age and height" has one cue.
            yield Part("show", "total", term, 0, said.covers, [*features], cue=cue)
        elif has_groups and features[-1].endswith("own"):
            yield Part("show", "total", term, mention.core, mention.mask, [*features])


def _orders(context: Context, terms: Sequence[Said]) -> Iterator[Part]:
    question = context.question
    sorting = [place for place, text in enumerate(question.texts) if text in cues.SORTING]
    in_dates = sum(each.mask for each in question.figures if each.period)
    if sorting:
        yield from _sorts(context, terms, sorting)
    for place, text in enumerate(question.texts):
        if text in cues.SUPERLATIVES and question[place - 1] != "at" and not in_dates >> place & 1:
            yield from _tops(context, terms, place)
    if cues.SUPERLATIVES.isdisjoint(question.texts):
        yield from _some(context)


def _some(context: Context) -> Iterator[Part]:
    """As in "name three cities". The first by name are as good as any."""
    question = context.question
    for figure in [each for each in question.figures if _is_a_count(each) and each.first < 6]:
        for mention in [each for each in context.tables if 0 < each.first - figure.last < 3]:
            features = [
                *context.of_mention(mention),
                *context.around("count", figure.first, figure.last),
                "top:some",
            ]
            count = int(figure.number or 0)
            yield Part(
                "order", "top", Term(mention.field), figure.mask, span(0, figure.last), features, count=count
            )


def _sorts(context: Context, terms: Sequence[Said], places: list[int]) -> Iterator[Part]:
    texts = context.question.texts
    ends = [
        place
        for place in range(places[0], len(texts))
        if texts[place] in cues.SUPERLATIVES or texts[place] in ("high", "low", "old", "young")
    ]
    cue = sum(1 << place for place in (*places, *ends))
    around = context.around("cue", places[0], places[0])
    for said in terms:
        if said.term.field.kind != "everything" and not said.features[-1].startswith("child"):
            falls = bool(ends) and is_falling(
                {"high": "most", "old": "older"}.get(texts[ends[0]], texts[ends[0]]), said.term.field
            )
            falls = falls or (
                texts[places[0]].startswith("rank") and not ends and said.term.field.type != "text"
            )
            falls = not cues.FALLING.isdisjoint(texts) or (falls and cues.RISING.isdisjoint(texts))
            features = [
                *said.features,
                *around,
                *context.between("to order", 1 << places[0], said.covers & ~(1 << places[0]) or said.covers),
            ]
            features += [f"sorted:{texts[place]}" for place in places[1:]]
            yield Part(
                "order", "order", said.term, 1 << places[0], said.covers | cue, features, descending=falls
            )


def _tops(context: Context, terms: Sequence[Said], place: int) -> Iterator[Part]:
    question, word = context.question, context.question[place]
    cue = 1 << place
    if word in ("most", "least") and context.tags[place + 1 : place + 2] in (
        ["word"],
        ["superlative"],
        ["frequent"],
    ):
        cue |= 2 << place
    counts = [each for each in question.figures if _may_be_a_count(context, each, place)]
    offset = int(cues.ORDINALS.get(question[place - 1], 1)) - 1
    others = sum(
        1 << each
        for each, text in enumerate(question.texts)
        if text in ("top", "first") or text in cues.SORTING
    )
    around = context.around("cue", place, place)
    near = [said for said in terms if place - _ORDER_BACK <= said.mention.first <= place + _ORDER_ON]
    if not any(said.term.field.is_ordered and said.mention.last >= place for said in near):
        measures = [each for each in near_fields(context) if each.type == "number" and not each.is_key][:6]
        mentions = [unnamed(each, cue, "unsaid") for each in measures]
        near += [Said(Term(each.field), each, 0, [*context.of_mention(each)]) for each in mentions]
    for said in near:
        term = said.term
        if (term.total or term.field.is_ordered or term.period) and not (
            said.cue & 1 << place and term.total in ("least", "greatest")
        ):
            falls = (
                is_falling(word, term.field)
                if not term.total or word not in cues.OF_AGE
                else word in cues.HIGHEST
            )
            falls = falls != (question[place + 1] == "cheap")
            falls = not cues.FALLING.isdisjoint(question.texts) or (
                falls and cues.RISING.isdisjoint(question.texts)
            )
            features = [
                *said.features,
                *around,
                *context.between("to top", cue, said.covers),
                f"top:{word} {term.total} {term.field.type}",
            ]
            covers = said.covers | cue | others | bool(offset) << max(0, place - 1)
            for figure in (None, *counts):
                count = int(figure.number or 1) if figure else 1
                more = [f"count:{bool(counts)} {bool(figure)}"] + (
                    context.around("count", figure.first, figure.last) if figure else []
                )
                claims = 1 << place | (figure.mask if figure else 0)
                yield Part(
                    "order",
                    "top",
                    term,
                    claims,
                    covers | claims,
                    features + more,
                    descending=falls,
                    count=count,
                    offset=offset,
                )


def _is_a_count(figure: Figure) -> bool:
    return figure.number in range(1, _MOST_KEPT + 1) and not figure.is_ordinal


def _may_be_a_count(context: Context, figure: Figure, place: int) -> bool:
    is_bound = context.question[figure.first - 1] in ("than", "least", "most") and figure.first != place + 1
    return (
        _is_a_count(figure)
        and not is_bound
        and (figure.first <= place + 2 or context.question[figure.first - 1] in ("top", "first"))
    )


def _joins(context: Context) -> Iterator[Part]:
    """That a row has a related one in a table, or has none."""
    tables, catalog = context.vocabulary.tables, context.catalog
    for mention in context.fields:
        field = mention.field
        features = [*context.of_mention(mention), *context.around("", mention.first, mention.last)]
        is_rows = field.kind in ("table", "link")
        term = Term(field if is_rows else tables[field.table])
        if is_rows or (mention.score > 0.4 and catalog.links and not field.formula):
            yield Part("table", "table", term, 0, mention.mask, [*features])
            if len(tables) > 1 or field.way:
                yield Part("join", "join", term, mention.core if is_rows else 0, mention.mask, [*features])
            for cue, more in negations_before(context, mention.first):
                yield Part(
                    "join", "join", term, mention.core, mention.mask | cue, features + more, negation="none"
                )
    named = {each.field.table for each in context.tables}
    for place, text in enumerate(context.question.texts):
        if text in cues.NEGATIONS:
            for field in [
                each for each in near_fields(context) if each.kind == "table" and each.table not in named
            ][:6]:
                mention = unnamed(field, 1 << place, "absent")
                features = [*context.of_mention(mention), *context.around("", place, place), "negated:none"]
                yield Part(
                    "join", "join", Term(field), 1 << place, span(place, place), features, negation="none"
                )


def _relations(context: Context) -> Iterator[Part]:
    """A share, a ratio or a difference. The other parts say of what."""
    question, anything = context.question, Term(next(iter(context.vocabulary.tables.values())))
    for place, text in enumerate(question.texts):
        test = (
            "difference"
            if (question[place - 1], text) in (("many", "more"), ("much", "more"))
            else "ratio"
            if text in ("average", "mean") and question[place + 1] == "number"
            else cues.RELATING.get(text)
        )
        if test:
            features = [*context.around("", place, place), f"relate:{test} {context.tags[place]}"]
            features += [
                f"relate named:{each.score > 0.8}" for each in context.fields if each.core >> place & 1
            ][:1]
            yield Part(
                "relate",
                "relate",
                anything,
                1 << place,
                1 << place,
                features,
                test,
                count=100 if (text[0] == "p" and text[1] == "e") or text == "%" else 1,
            )
            if test in ("share", "ratio"):
                for mention in context.tables:
                    features = [
                        *context.of_mention(mention),
                        *context.between("to cue", 1 << place, mention.core),
                        "total:share",
                    ]
                    yield Part("show", "total", Term(mention.field, "count"), 0, mention.mask, features)

"""The orders that a question may be asking for: a sort, the top few, or any few."""

from collections.abc import Iterator, Sequence

from query_server.infer.words.context import Context
from query_server.infer.words.fields import Field
from query_server.infer.words.parts import Part, Term
from query_server.infer.words.terms import Said, is_falling, near_fields, unnamed
from query_server.language import cues
from query_server.language.figures import Figure
from query_server.language.question import span

_ORDER_BACK, _ORDER_ON = 14, 12
_MOST_KEPT = 1_000
_ENDS = {"high": "most", "low": "least", "old": "older", "young": "younger"}


def orders(context: Context, terms: Sequence[Said]) -> Iterator[Part]:
    question = context.question
    ends = [place for place, text in enumerate(question.texts) if text in cues.SUPERLATIVES]
    leading = [
        place for place in ends if question[place + 1] == "first" and context.tag(place + 2) != "column"
    ]
    sorting = sorted([*leading, *(at for at, text in enumerate(question.texts) if text in cues.SORTING)])
    if not sorting and ends[1:] and "to" in question.texts[ends[0] : ends[-1]]:
        # As in "from the best to the worst".
        sorting = [place for place in (ends[0] - 2, ends[0] - 1) if question[place] == "from"]
    if sorting:
        yield from _sorts(context, terms, sorting)
    in_dates = sum(each.mask for each in question.figures if each.period)
    for place in ends:
        if (
            question[place - 1] != "at"
            and not in_dates >> place & 1
            and {place, place - 1}.isdisjoint(leading)
        ):
            yield from _tops(context, terms, place)
    if not ends:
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
    texts, start = context.question.texts, places[0]
    then = texts.index("then", start) if "then" in texts[start:] else len(texts)
    later = [said for said in terms if said.mention.first > then and said.term == Term(said.term.field)]
    second = max(later, key=lambda said: (said.mention.score, -said.mention.first), default=None)
    ends = [at for at in range(start, len(texts)) if texts[at] in cues.SUPERLATIVES or texts[at] in _ENDS]
    cue = sum(1 << place for place in {*places, *ends})
    around = context.around("cue", start, start)
    for said in terms:
        if said.term.field.kind != "everything" and not said.features[-1].startswith("child"):
            features = [
                *said.features,
                *around,
                *context.between("to order", 1 << start, said.covers & ~(1 << start) or said.covers),
                *(f"sorted:{texts[place]}" for place in places[1:]),
            ]
            part = Part("order", "order", said.term, 1 << start, said.covers | cue, features)
            part.descending = _falls(texts[: then if second else None], start, said.term.field)
            if second and said.mention.first < then:
                part.against, part.covers = second.term, part.covers | second.covers
                part.test = ">" if _falls(texts[then:], 0, second.term.field) else "<"
            yield part


def _falls(texts: Sequence[str], start: int, field: Field) -> bool:
    """Whether the words of an order, whose cue is at `start`, put the field's high end first."""
    if not (cues.FALLING | cues.RISING).isdisjoint(texts):
        return not cues.FALLING.isdisjoint(texts)
    if ends := [
        _ENDS.get(text, text) for text in texts[start:] if text in cues.SUPERLATIVES or text in _ENDS
    ]:
        return is_falling(ends[0], field)
    return texts[start].startswith("rank") and field.type != "text"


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

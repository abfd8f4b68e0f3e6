"""The conditions that a question may be stating."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from query_server.infer.words.context import Context
from query_server.infer.words.mentions import Mention
from query_server.infer.words.parts import Part, Term
from query_server.infer.words.terms import Said, is_falling, near_fields, unnamed
from query_server.infer.words.vocabulary import Field
from query_server.language import cues
from query_server.language.question import Figure, Question, span

_REACH_BACK, _REACH_ON = 14, 5
_REACH_OF_A_NEGATION = 16
_MOST_UNNAMED = 8
_BOUNDS = {
    ("at", "least"): ">=",
    ("at", "most"): "<=",
    ("up", "to"): "<=",
    ("minimum", "of"): ">=",
    ("maximum", "of"): "<=",
}
_SIGNS = {"since": ">=", "until": "<=", "within": "<=", ">=": ">=", "<=": "<=", "exactly": "=", "=": "="}
_OPPOSITES = {">": "<=", "<": ">="}


def filters(context: Context, terms: Sequence[Said]) -> Iterator[Part]:
    for part in (
        *_values(context),
        *_figures(context, terms),
        *_comparisons(context, terms),
        *_states(context),
    ):
        negations = [each for each in negations_before(context, part.at) if not each[0] & part.covers]
        for cue, features in negations:
            yield replace(
                part,
                negation="not",
                covers=part.covers | cue,
                features=[*part.features, *features, "negated:not"],
            )
            if not part.term.total:
                yield replace(
                    part,
                    negation="none",
                    covers=part.covers | cue,
                    features=[*part.features, *features, "negated:none"],
                )
        part.features += [f"not {each}" for _, features in negations for each in features]
        yield part


def negations_before(context: Context, place: int) -> list[tuple[int, list[str]]]:
    """The nearest in the same sentence, if there is one: its mask and its features."""
    question = context.question
    for cue in range(place - 1, max(-1, place - _REACH_OF_A_NEGATION), -1):
        if question[cue] in (".", "?", ";"):
            break
        is_other_than = (question[cue - 1], question[cue]) in (
            ("other", "than"),
            ("apart", "from"),
            ("rather", "than"),
        )
        if question[cue] in cues.NEGATIONS or question[cue] in ("!=", "<>") or is_other_than:
            features = [
                f"negation:{question[cue]}",
                f"negation then:{question[cue + 1]}",
                f"negation after:{question[cue - 1]}",
            ]
            return [(1 << cue, features + context.between("to negation", 1 << cue, 1 << place))]
    return []


def _values(context: Context) -> Iterator[Part]:
    question = context.question
    for value in context.values:
        field = value.field
        names = [each for each in context.fields if each.field is field and not each.core & value.core]
        name = min(names, key=lambda each: abs(each.first - value.first) - 3 * each.score, default=None)
        is_quoted = any(span(first, last) == value.mask for first, last, _ in question.quotations)
        features = [
            *context.of_mention(value),
            *context.around("", value.first, value.last),
            f"quoted:{is_quoted}",
            f"test:{value.test}",
        ]
        features.append(
            f"value words:{min(3, value.mask.bit_count())} {question.words[value.first].is_capital}"
        )
        covers = value.mask
        if name:
            features += [f"name:{int(name.score * 3)}", *context.between("to name", name.core, value.core)]
            covers |= name.mask
        if value.test != "=":
            covers |= sum(
                1 << place
                for place in range(max(0, value.first - 6), value.first)
                if question[place] in cues.PARTS_OF_TEXTS
            )
        yield Part("filter", "value", Term(field), value.mask, covers, features, value.test, value.values)


def _figures(context: Context, terms: Sequence[Said]) -> Iterator[Part]:
    question = context.question
    for figure, later in zip(question.figures, [*question.figures[1:], None], strict=False):
        readings: list[tuple[Figure, ...]] = [(figure,)]
        if later and _is_range(question, figure, later):
            readings.append((figure, later))
        for figures in readings:
            first, last = figure.first, figures[-1].last
            claims = span(first, last)
            test, word, cue = ("between", "", 0) if figures[1:] else _comparison(question, figure)
            around = [*context.around("figure", first, last), f"test:{test}", f"figure:{_size(figure)}"]
            near = [said for said in terms if first - _REACH_BACK <= said.mention.first <= last + _REACH_ON]
            near = [said for said in near if not said.mention.core & claims and _fits(said.term, figure)]
            named = {said.term.field for said in near}
            for field in [
                each for each in near_fields(context) if each not in named and _may_hold(each, figure)
            ][:_MOST_UNNAMED]:
                mention = unnamed(field, claims, "holding")
                near.append(Said(Term(field), mention, 0, context.of_mention(mention)))
            for said in near:
                term, own = said.term, test
                if (
                    word
                    and not term.total
                    and is_falling(word, term.field) != (word in cues.HIGHER)
                    and figure.period
                ):
                    own = test.translate(str.maketrans("<>", "><"))
                features = [
                    *said.features,
                    *around,
                    *context.between("to figure", said.covers, claims),
                    f"holds:{term.total} {_may_hold(term.field, figure)} {test}",
                ]
                yield Part(
                    "filter",
                    "having" if term.total else "figure",
                    term,
                    claims,
                    claims | cue | said.covers,
                    features,
                    own,
                    figures,
                )


def _is_range(question: Question, one: Figure, other: Figure) -> bool:
    between, before = (
        question.texts[one.last + 1 : other.first],
        question.texts[max(0, one.first - 3) : one.first],
    )
    return len(between) < 4 and (
        not between or between[0] in ("to", "through", "until") or ("and" in between and "between" in before)
    )


def _comparison(question: Question, figure: Figure) -> tuple[str, str, int]:
    """The sign that goes with a figure, the comparative that gives it, and the words that say it."""
    for place in range(figure.last + 1, figure.last + 4):
        word = {"up": "more", "young": "younger", "old": "older"}.get(
            question[place + 1], question[place + 1]
        )
        if (
            question[place] in ("or", "and")
            and word in cues.COMPARATIVES
            and not _bounds_another(question, place + 2)
        ):
            return ">=" if word in cues.HIGHER else "<=", word, 3 << place
    for place in range(figure.first - 1, max(-1, figure.first - 8), -1):
        word, before = question[place], question[place - 1]
        if word in (",", ".", "?", ";", "and") or any(each.last == place for each in question.figures):
            break
        if sign := _BOUNDS.get((before, word)):
            return sign, "", 3 << place - 1
        if sign := _SIGNS.get(word):
            return sign, "", 1 << place
        if word in cues.COMPARATIVES:
            sign, between = (
                ">" if word in cues.HIGHER else "<",
                question.texts[max(0, place - 2) : figure.first],
            )
            if before in ("no", "not"):
                return _OPPOSITES[sign], word, 3 << place - 1
            return (
                sign + "=" * ("equal" in between or between[:2] in (["on", "or"], ["in", "or"])),
                word,
                1 << place,
            )
    return "=", "", 0


def _bounds_another(question: Question, place: int) -> bool:
    return question[place] == "than" or any(place <= each.first <= place + 1 for each in question.figures)


def _size(figure: Figure) -> str:
    if figure.number is None:
        return "date"
    return (
        "year"
        if figure.period
        else "fraction"
        if figure.number % 1
        else "one"
        if figure.number == 1
        else str(len(f"{figure.number:.0f}"))
    )


def _fits(term: Term, figure: Figure) -> bool:
    if term.total in ("count", "distinct"):
        return figure.number is not None and figure.number.is_integer() and not figure.period
    if term.field.type == "date":
        return not term.period and bool(figure.period or figure.month)
    return term.field.type == "number" and figure.number is not None


def _may_hold(field: Field, figure: Figure) -> bool:
    if field.is_temporal or figure.number is None:
        return field.is_temporal and _fits(Term(field), figure) and bool(figure.period or figure.month)
    return field.type == "number" and field.low <= figure.number <= field.high and not figure.period


def _comparisons(context: Context, terms: Sequence[Said]) -> Iterator[Part]:
    """With a total, as in "above the average price"; with named rows; or with another field."""
    question = context.question
    plain = [
        said for said in terms if said.term.field.is_ordered and not said.term.total and not said.term.period
    ]
    for place, word in enumerate(question.texts):
        if word not in cues.COMPARATIVES or any(place < each.first <= place + 3 for each in question.figures):
            continue
        total = next(
            (
                each
                for each in range(place + 1, place + 7)
                if question[each] in cues.TOTALS and cues.TOTALS[question[each]] not in ("count", "sum")
            ),
            None,
        )
        around = context.around("cue", place, place)
        for said in plain:
            field = said.term.field
            if not place - _REACH_BACK <= said.mention.first <= place + 7:
                continue
            sign = ">" if is_falling(word, field) else "<"
            again = sum(
                {
                    each.mention.mask
                    for each in plain
                    if each.term.field is field
                    and each.mention.first > place
                    and not each.mention.mask & said.covers
                }
            )
            features = [*said.features, *around, *context.between("to cue", said.covers, 1 << place)]
            covers = said.covers | 1 << place | again
            if total is not None:
                name = cues.TOTALS[question[total]]
                name = (
                    name
                    if name in ("mean", "median")
                    else "greatest"
                    if is_falling(question[total], field)
                    else "least"
                )
                yield Part(
                    "filter",
                    "against",
                    said.term,
                    1 << place | 1 << total,
                    covers | 1 << total,
                    [*features, f"against:{name}"],
                    sign,
                    against=Term(field, name),
                )
                continue
            is_any = not {"any", "some", "one"}.isdisjoint(question.texts[place : place + 6])
            name = "greatest" if (sign == ">") != is_any else "least"
            yield Part(
                "filter",
                "against",
                said.term,
                1 << place,
                covers,
                [*features, "against:rows"],
                sign,
                against=Term(field, name),
            )
            for other in plain:
                if (
                    place < other.mention.first <= place + 7
                    and other.mention.first > said.mention.first
                    and other.term.field is not field
                    and other.term.field.type == field.type
                ):
                    more = [
                        "against:field",
                        f"against {other.mention.score > 0.8} {other.term.field.table == field.table}",
                    ]
                    yield Part(
                        "filter",
                        "against",
                        said.term,
                        1 << place,
                        said.covers | other.covers | 1 << place,
                        features + more,
                        sign,
                        against=other.term,
                    )


def _states(context: Context) -> Iterator[Part]:
    """A flag that is set, or a cell that is filled or missing."""
    question = context.question
    for mention in context.fields:
        field = mention.field
        if field.kind != "column":
            continue
        features = [*context.of_mention(mention), *context.around("", mention.first, mention.last)]
        if field.truths:
            yield Part(
                "filter",
                "state",
                Term(field),
                mention.core,
                mention.mask,
                [*features, "test:flag"],
                "=",
                field.truths[1:],
            )
        elif cue := _missing_cue(question, mention):
            yield Part(
                "filter",
                "state",
                Term(field),
                mention.core,
                mention.mask | cue,
                [*features, "test:empty"],
                "is_empty",
            )
        if not field.truths and "is:gaps" in field.traits:
            yield Part(
                "filter",
                "state",
                Term(field),
                mention.core,
                mention.mask,
                [*features, "test:filled"],
                "is_filled",
            )


def _missing_cue(question: Question, mention: Mention) -> int:
    near = range(max(0, mention.first - 3), mention.last + 5)
    return sum(1 << place for place in near if question[place] in cues.MISSING)

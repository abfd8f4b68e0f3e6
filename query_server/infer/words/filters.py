"""The conditions that a question may be stating."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC
from itertools import pairwise

from query_server.infer.words.context import FAINTLY_NAMED, Context
from query_server.infer.words.fields import Field
from query_server.infer.words.mentions import Mention
from query_server.infer.words.parts import Part, Term
from query_server.infer.words.terms import Said, is_falling, near_fields, unnamed
from query_server.language import cues
from query_server.language.english import singular
from query_server.language.english import words as split_name
from query_server.language.figures import Figure
from query_server.language.question import Question, span

_REACH_BACK, _REACH_ON = 14, 5
_REACH_OF_A_NEGATION = 16
_REACH_OF_AN_OPERAND = 7
_MOST_UNNAMED = 8
_QUANTIFIERS = frozenset(("any", "some", "one", "all", "every"))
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
        negations = [
            each
            for each in negations_before(context, part.at)
            if not (each[0] & part.covers or part.negation)
        ]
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
    pairs = [pair for pair in pairwise(question.figures) if _is_range(question, *pair)]
    in_ranges = {each.first for pair in pairs if question[pair[0].first - 1] == "between" for each in pair}
    for figure, later in zip(question.figures, [*question.figures[1:], None], strict=False):
        readings: list[tuple[Figure, ...]] = [(figure,)]
        if later and _is_range(question, figure, later):
            readings.append((figure, later))
        if (figure.is_ordinal and context.tag(figure.first + 1) != "column") or figure.first in in_ranges:
            readings.pop(0)
        for figures in readings:
            first, last = figure.first, figures[-1].last
            claims = span(first, last)
            test, word, cue = ("between", "", 0) if figures[1:] else _comparison(question, figure)
            around = [*context.around("figure", first, last), f"test:{test}", f"figure:{_size(figure)}"]
            near = [said for said in terms if first - _REACH_BACK <= said.mention.first <= last + _REACH_ON]
            near = [said for said in near if not said.mention.core & claims and _fits(said.term, figure)]
            named = {said.term.field for said in near if said.mention.score > FAINTLY_NAMED}
            fields = near_fields(context, 3 if figure.period else 1) if not figure.is_ordinal else ()
            unnamed_fields = [each for each in fields if each not in named and _may_hold(each, figure)]
            for field in unnamed_fields[:_MOST_UNNAMED]:
                mention = unnamed(field, claims, "holding")
                near.append(Said(Term(field), mention, 0, context.of_mention(mention)))
            for said in near:
                term, own = said.term, test
                converted = _converted(question, figures, term)
                scaled, taken = (converted or figures)[0], span(first, last + bool(converted))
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
                    f"holds:{term.total} {_may_hold(term.field, scaled)} {test}",
                    f"within:{term.total} {_is_within(term.field, scaled)} {test == '='}",
                ]
                yield Part(
                    "filter",
                    "having" if term.total else "figure",
                    term,
                    taken,
                    taken | cue | said.covers,
                    features,
                    own,
                    converted or figures,
                )


def _converted(question: Question, figures: tuple[Figure, ...], term: Term) -> tuple[Figure, ...]:
    """Figures with a unit after them, in the unit that a field's name has. Otherwise none."""
    stated = cues.UNITS.get(singular(question[figures[-1].last + 1]))
    if not stated or term.total in ("count", "distinct") or term.field.type != "number":
        return ()
    for word in split_name(term.field.name).lower().split():
        measure, size = cues.UNITS.get(word) or cues.UNITS.get(singular(word), ("", 0))
        if measure == stated[0]:
            return tuple(
                each._replace(number=round((each.number or 0) * stated[1] / size, 9), period=None)
                for each in figures
            )
    return ()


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
    if question[figure.first] in ("multiple", "several"):
        return ">=", "", 0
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
    if figure.number is None or figure.is_ordinal:
        return "ordinal" if figure.is_ordinal else "date"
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


def _is_within(field: Field, figure: Figure) -> bool:
    """Whether it lies between the field's least and greatest value."""
    if field.type == "date" and figure.period:
        start, end = (each.replace(tzinfo=UTC).timestamp() for each in figure.period)
        return start <= field.high and field.low < end
    return field.low <= (figure.number or 0) <= field.high


def _comparisons(context: Context, terms: Sequence[Said]) -> Iterator[Part]:
    """With a total, as in "above the average price"; with named rows; or with another field."""
    question = context.question
    plain = [said for said in terms if said.term.field.is_ordered and said.term == Term(said.term.field)]
    for place, word in enumerate(question.texts):
        reach = 6 if question[place + 3] == "equal" else 3
        figures = tuple(each for each in question.figures if place < each.first <= place + reach)
        is_percentage = bool(figures) and question[figures[0].last + 1] in ("%", "percent")
        if word in cues.COMPARATIVES and (is_percentage or not figures):
            for said in plain:
                if place - _REACH_BACK <= said.mention.first <= place + _REACH_OF_AN_OPERAND:
                    yield from _compared(context, said, place, plain, figures[:1])


def _compared(
    context: Context, said: Said, place: int, plain: Sequence[Said], percentage: tuple[Figure, ...]
) -> Iterator[Part]:
    """`place` is that of the comparative."""
    question, field, cue = context.question, said.term.field, 1 << place
    sign = ">" if is_falling(question[place], field) else "<"
    features = [
        *said.features,
        *context.around("cue", place, place),
        *context.between("to cue", said.covers, cue),
    ]
    later = [each for each in plain if each.mention.first > max(place, said.mention.last)]
    again = sum({each.mention.mask for each in later if each.term.field is field})
    cue |= sum(3 * each.mask for each in percentage)

    def part(against: Term, claims: int, covers: int, *more: str) -> Part:
        covers |= said.covers | claims
        return Part(
            "filter", "against", said.term, claims, covers, [*features, *more], sign, percentage, against
        )

    for at in range(place + 1, place + _REACH_OF_AN_OPERAND + 2 * len(percentage)):
        if (total := cues.TOTALS.get(question[at], "sum")) not in ("count", "sum"):
            if total in ("least", "greatest"):
                total = "greatest" if is_falling(question[at], field) else "least"
            yield part(Term(field, total), cue | 1 << at, again, f"against:{total}")
            return
    if not percentage:
        quantifier = next((word for word in question.texts[place : place + 6] if word in _QUANTIFIERS), "")
        for total in ("greatest", "least"):
            is_all = (sign == ">") == (total == "greatest")
            yield part(Term(field, total), cue, again, "against:rows", f"against:{quantifier} {is_all}")
        for other in later:
            own = other.term.field
            if (
                other.mention.first <= place + _REACH_OF_AN_OPERAND
                and own is not field
                and own.type == field.type
            ):
                fit = f"against {other.mention.score > 0.8} {own.table == field.table}"
                yield part(other.term, cue, other.covers, "against:field", fit)


def _states(context: Context) -> Iterator[Part]:
    """A flag that is set, or a cell that is filled or missing."""
    for mention in [each for each in context.fields if each.field.kind == "column"]:
        field, tests = mention.field, []
        if field.truths:
            tests.append(("=", 0))
        elif cue := _missing_cue(context.question, mention):
            tests.append(("is_empty", cue))
        if not field.truths and "is:gaps" in field.traits:
            tests.append(("is_filled", 0))
        for test, cue in tests:
            features = [
                *context.of_mention(mention),
                *context.around("", mention.first, mention.last),
                f"test:{test}",
            ]
            part = Part("filter", "state", Term(field), mention.core, mention.mask | cue, features, test)
            part.values, part.negation = (
                field.truths[1:] if field.truths else (),
                "not" if mention.is_opposite else "",
            )
            yield part


def _missing_cue(question: Question, mention: Mention) -> int:
    near = range(max(0, mention.first - 3), mention.last + 5)
    return sum(1 << place for place in near if question[place] in cues.MISSING)

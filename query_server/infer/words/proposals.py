"""Every part that a question may be asking for, with the features that the model scores it by."""

from collections.abc import Iterator, Sequence

from query_server.infer.words.context import FAINTLY_NAMED, Context
from query_server.infer.words.filters import filters, negations_before
from query_server.infer.words.orders import orders
from query_server.infer.words.parts import Part, Term
from query_server.infer.words.terms import Said, all_terms, near_fields, unnamed
from query_server.language import cues
from query_server.language.question import span


def propose(context: Context) -> list[Part]:
    terms = all_terms(context)
    parts = [
        *_columns(context, terms),
        *filters(context, terms),
        *orders(context, terms),
        *_joins(context),
        *_relations(context),
    ]
    for part in parts:
        part.features += context.of_question
    return parts


def _columns(context: Context, terms: Sequence[Said]) -> Iterator[Part]:
    has_groups = any(
        (text in cues.EACH and not context.proper_names >> place + 1 & 1)
        or text in cues.PERIODS
        or text in cues.RELATING
        or text == ";"
        for place, text in enumerate(context.question.texts)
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


def _joins(context: Context) -> Iterator[Part]:
    """That a row has a related one in a table, or has none."""
    tables, catalog = context.vocabulary.tables, context.catalog
    for mention in context.fields:
        field = mention.field
        features = [*context.of_mention(mention), *context.around("", mention.first, mention.last)]
        is_rows = field.kind in ("table", "link")
        term = Term(field if is_rows else tables[field.table])
        if is_rows or (mention.score > FAINTLY_NAMED and catalog.links and not field.formula):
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

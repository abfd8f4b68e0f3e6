"""Sets of parts that go together. A *sketch* says what to show, keep and order, and leaves open how."""

from collections import Counter
from collections.abc import Sequence
from heapq import nlargest
from operator import itemgetter
from typing import NamedTuple

from query_server.infer.words.context import Context
from query_server.infer.words.parts import Part
from query_server.infer.words.trees import Tree
from query_server.language import cues
from query_server.language.question import positions

_BEAM, _MOST_PARTS, _MOST_SKETCHES = 48, 44, 28
_LEAST_LOGIT, _FARTHEST_BEHIND = -6.5, 9.0
_FOR_A_VITAL_WORD, _FOR_A_WORD = 2.0, 0.25
_OPTIONS_OF_A_COLUMN = 10

_State = tuple[float, int, int, int, tuple[Part, ...]]
"""A score; the words that are claimed and those that are covered; a bit for each meaning; the parts."""


class Sketch(NamedTuple):
    parts: tuple[Part, ...]
    """Its columns come in order."""
    covers: int
    score: float

    def with_role(self, role: str) -> list[Part]:
        return [part for part in self.parts if part.role == role]

    @property
    def tables(self) -> list[str]:
        """Those of its columns come first."""
        terms = [
            term for part in self.parts if part.role != "relate" for term in (part.term, part.against) if term
        ]
        return list(dict.fromkeys([table for term in terms for table in term.field.tables]))


class Likeliest(NamedTuple):
    """What a sketch may have passed over."""

    of_words: dict[int, Part]
    """By a word's position, the best part that explains it."""
    of_tables: dict[str, float]
    """The logit of the query's reading each."""

    @classmethod
    def among(cls, parts: Sequence[Part]) -> "Likeliest":
        rising = sorted((each for each in parts if each.logit > _LEAST_LOGIT), key=lambda part: part.logit)
        return cls(
            {at: part for part in rising if part.role != "table" for at in positions(part.covers)},
            {part.term.field.table: part.logit for part in rising if part.role == "table"},
        )


def likeliest_sketches(
    context: Context, parts: Sequence[Part], columns: Sequence[Sequence[Part]] = ()
) -> list[Sketch]:
    """A beam search that takes or leaves each part. `columns` has the options for each known column."""
    meanings: dict[object, int] = {}
    vital = context.vital_words | context.proper_names | context.grouping_words
    telling = context.telling_words

    def taking(states: list[_State], part: Part) -> list[_State]:
        meaning = meanings.setdefault(
            part.role if part.role in ("order", "relate") else part.meaning, 1 << len(meanings)
        )
        return [
            (
                score
                + part.logit
                + _FOR_A_WORD * (new & telling).bit_count()
                + _FOR_A_VITAL_WORD * bool(new & vital),
                claims | part.claims,
                covers | new,
                meant | meaning,
                (*chosen, part),
            )
            for score, claims, covers, meant, chosen in states
            if not (claims & part.claims or meant & meaning)
            for new in (part.covers & ~covers,)
        ]

    def best(states: list[_State]) -> list[_State]:
        states.sort(key=itemgetter(0), reverse=True)
        return [state for state in states[:_BEAM] if state[0] > states[0][0] - _FARTHEST_BEHIND]

    states: list[_State] = [(0.0, 0, 0, 0, ())]
    for options in columns:
        likeliest = nlargest(_OPTIONS_OF_A_COLUMN, options, key=lambda part: part.logit)
        states = best([state for part in likeliest for state in taking(states, part)])
    free = sorted(
        (part for part in parts if part.role not in ("table", "show" * bool(columns))),
        key=lambda part: -part.logit,
    )
    shows = [part for part in free if part.role == "show"]
    for part in free[:_MOST_PARTS]:
        if part.logit > _LEAST_LOGIT - _FOR_A_VITAL_WORD * bool(part.covers & vital):
            states = best(states + taking(states, part))
    # Every query shows something, however unlikely each column is by itself.
    bare = [state for state in states if not any(part.role == "show" for part in state[4])]
    states = best(
        [state for state in states if state not in bare]
        + [state for part in shows[:6] for state in taking(bare, part)]
    )
    sketches: dict[object, Sketch] = {}
    for score, _, covers, _, chosen in states:
        shown = [part for part in chosen if part.role == "show"]
        others = sorted((part for part in chosen if part.role != "show"), key=lambda part: part.at)
        ordered = (*(shown if columns else sorted(shown, key=lambda part: part.at)), *others)
        used = {part.term.field.table for part in chosen if part.role not in ("join", "relate")}
        key = [
            part.meaning
            for part in chosen
            if part.role != "join"
            or part.negation
            or part.term.field.way
            or part.term.field.table not in used
        ]
        sketches.setdefault(tuple(key) if columns else frozenset(key), Sketch(ordered, covers, score))
    return list(sketches.values())[:_MOST_SKETCHES]


def explained_words(context: Context, sketch: Sketch, tree: Tree) -> int:
    """A table or a link is explained by being joined, and a field by being used."""
    fields, covers = {part.term.field for part in sketch.parts if part.role != "relate"}, sketch.covers
    links = {way.link for way in tree.ways} | {field.way.link for field in fields if field.way}
    for mention in context.fields:
        field = mention.field
        is_joined = (
            field.way.link in links if field.way else field.kind == "table" and field.table in tree.tables
        )
        if field in fields or is_joined:
            covers |= mention.mask
    return covers


def sketch_features(
    context: Context, tree: Tree, sketch: Sketch, best_score: float, likeliest: Likeliest
) -> list[str]:
    parts = sketch.parts
    shows, logits = sketch.with_role("show"), sorted(part.logit for part in parts)
    sorts = Counter([f"{part.head}{part.negation}" for part in parts])
    features = [
        *context.of_question,
        *steps("behind", 2 * (best_score - sketch.score), 14),
        *steps("weakest", 3 - logits[0], 10),
    ]
    features += [f"parts:{sort} {min(count, 3)}" for sort, count in sorts.items()]
    features.append("sorts:" + " ".join(sorted(sorts.keys() - {"join"})))
    features += [f"logit:{part.head} {round(max(-6, min(4, part.logit)) / 1.5)}" for part in parts]

    for place in positions(context.telling_words & ~explained_words(context, sketch, tree)):
        features += _of_unused(context, place)
        if rival := likeliest.of_words.get(place):
            features += steps(f"unused {rival.role}", rival.logit + 4, 8)
    for place, part in enumerate(parts):
        for other in parts[:place]:
            is_same, shares_words = part.term.field is other.term.field, bool(part.covers & other.covers)
            if is_same or shares_words:
                alike = f"{is_same} {shares_words} {part.term.field.table == other.term.field.table}"
                features.append(f"pair:{other.head} {part.head} {part.test == '='} {alike}")
                between = context.question.texts[other.claims.bit_length() : part.at]
                features += [f"pair:{other.head} {part.head} {is_same} {' '.join(between)}"] * (
                    len(between) < 3
                )
        if part is not shows[0]:
            kin = context.kinship(shows[0].term.field.table, part.term.field.table)
            totals = f"{bool(part.term.total)} {bool(shows[0].term.total)}"
            features.append(f"kin:{part.head}{part.negation} {totals} {kin}")
    if any(part.term.total for part in parts):
        features += [
            f"key:{trait}"
            for part in shows
            if not part.term.total
            for trait in part.term.field.traits
            if trait[0] == "i"
        ]
    features += _of_grouping(context, sketch)
    features += [each for part in parts for each in _of_rivals(context, tree, part)]
    features += [
        f"table:{table in tree.tables} {table in sketch.tables} {round(max(-4, min(4, logit)) / 1.5)}"
        for table, logit in likeliest.of_tables.items()
        if table in tree.tables or logit > -1
    ]
    named = {each.field.table for each in context.tables}
    features += [f"tree:{min(len(tree.tables), 5)}", f"tree cost:{round(min(tree.cost, 6))}"]
    features += [
        f"unnamed table:{table in sketch.tables} {table == shows[0].term.field.table}"
        for table in tree.tables
        if table not in named
    ]
    features += [
        f"first table:{context.kinship(each.field.table, shows[0].term.field.table)}"
        for each in context.named[:1]
    ]
    return features + [
        f"by cells:{part.term.total} {part.term.field.is_key}" for part in shows if not part.covers
    ]


def _of_unused(context: Context, place: int) -> list[str]:
    word, tag = context.question.words[place], context.tags[place]
    before = context.tag(place - 2 if context.question[place - 1] in cues.ARTICLES else place - 1)
    is_participle = word.text.endswith(("ed", "ing"))
    marks = {
        "period": word.text in cues.PERIODS,
        "vital": context.vital_words >> place & 1,
        "grouping": context.grouping_words >> place & 1,
        "capital": word.is_capital,
    }
    return [
        f"unused:{tag}",
        f"unused word:{word.text}",
        f"unused after:{tag} {before}",
        f"unused before:{tag} {context.tag(place + 1)} {is_participle}",
        f"unused in:{tag} {min(3, len(context.tags) // 5)}",
        *[f"unused:{mark}" for mark, holds in marks.items() if holds],
    ]


def _of_rivals(context: Context, tree: Tree, part: Part) -> list[str]:
    """Whether its words name something else better, or as well and with fewer tables to join."""
    field = part.term.field
    mentions = [each for each in context.fields if each.core & part.covers]
    own = next((each for each in mentions if each.field is field), None)
    if not own:
        return []
    rivals = [each for each in mentions if each.core & own.core and each.field is not field]
    features = {f"outdone:{each.field.kind}" for each in rivals if each.score > max(0.9, own.score + 0.3)}
    if field.kind == "column" and all(each.field.table != field.table for each in context.named):
        ends = [table for way in tree.ways for table in (way.start, way.end)]
        features |= {
            f"nearer:{each.score >= own.score}"
            for each in rivals
            if ends.count(field.table) == 1 and field.table != each.field.table in ends
        }
    return sorted(features)


def _of_grouping(context: Context, sketch: Sketch) -> list[str]:
    """Whether what follows "each" is shown, and whether a total or a top suits what it is taken by."""
    shows = sketch.with_role("show")
    keys, has_total = [part for part in shows if not part.term.total], any(part.term.total for part in shows)
    features = [
        f"by:{is_after_each(context, part)} {part.term.field.identifies}" for part in keys if has_total
    ]
    for place, tag in enumerate(context.tags):
        if tag in ("each", "by", "distinct"):
            roles = {part.role + part.term.total for part in sketch.parts if part.covers >> place + 1 & 3}
            features.append(
                f"after {tag}:{'show' if 'show' in roles else min(roles, default='')} {has_total}"
            )
    for part in sketch.parts:
        if part.role in ("order", "filter") and part.head != "value" and keys:
            field, key = part.term.field, keys[0].term.field
            measure = [trait for trait in field.traits if trait in ("is:additive", "is:intensive")]
            features.append(
                f"measure:{part.role} {part.term.total} {measure} {key.identifies} {key.table == field.table}"
            )
    return features


def steps(name: str, amount: float, most: int) -> list[str]:
    """A feature for each whole step of an amount, so that near amounts share most of theirs."""
    return [f"{name}:{step}" for step in range(int(min(max(amount, 0), most)))]


def is_after_each(context: Context, part: Part) -> bool:
    before = context.question.texts[max(0, part.at - 2) : part.at]
    return not (cues.EACH - {"by"}).isdisjoint(before)

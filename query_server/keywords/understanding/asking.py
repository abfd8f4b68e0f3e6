"""Terms that ask for a relation, a type or an attribute, and what can hold them."""

from collections.abc import Collection, Sequence

from gqbe_common.keyword_weights import POINTS
from gqbe_common.probes.postings import IN_SCHEMA, SHARED_NAME, SHORT_TEXT, WHOLE_NAME, WHOLE_SCHEMA
from query_server.keywords.understanding.lexicon import SAME_STEM, LabelPart
from query_server.keywords.understanding.relations import weigh_steps
from query_server.keywords.understanding.sentence import Sentence
from query_server.keywords.understanding.terms import Postings, Target
from query_server.language.english import is_plural
from query_server.language.word_classes import NAMING, PREPOSITIONS, looks_inflected

Options = list[tuple[int, Target | None]]
"""The ways to read one term, each with its penalty. None leaves the term out."""

_SCHEMA = WHOLE_SCHEMA | IN_SCHEMA
# The penalties. An ordinary edge with its node weighs about 12, and one to a hub about 22.
_AS_A_LEAF = _PART_OF_SCHEMA = _RELATION_AS_TEXT = 18 * POINTS
_AS_THE_NAMED = 12 * POINTS
_TYPE_AS_TEXT = 45 * POINTS
_NO_VAGUE_RELATION, _NO_RELATION = 20 * POINTS, 28 * POINTS


def asks(sentence: Sentence, postings: Postings) -> bool:
    """Whether a term names a relation, a type or an attribute, and is not typed as a name."""
    token, fits, lexicon = postings.term.token, postings.all_fits, sentence.lexicon
    if not token.word or sentence.is_small(token):
        return False
    is_schema = bool(fits & WHOLE_SCHEMA or lexicon.label_parts(token.word))
    if sentence.marks_names and sentence.is_capitalised(token) and fits & SHORT_TEXT:
        return is_schema and token == sentence.tokens[0] and not fits & WHOLE_NAME
    return is_schema or bool(
        fits & IN_SCHEMA and (not fits & WHOLE_NAME or lexicon.attribute_words(token.word))
    )


def ways_to_ask(sentence: Sentence, asking: Sequence[Postings], names: Sequence[Postings]) -> list[Options]:
    """For each term that asks for something about the `names`, its readings from the strictest."""
    roots = {root for each in asking for root in sentence.lexicon.related_roots(each.term.token.word)}
    all_options = []
    for postings in asking:
        fits, parts = postings.all_fits, _label_parts(sentence, postings)
        strict = _strict_target(sentence, postings, parts, roots, names)
        options: Options = [(0, strict)]
        is_head = postings is asking[0] and is_plural(postings.term.token.word)
        if is_head and sum(each.all_fits & WHOLE_NAME for each in names) > 1:
            options = [(0, strict._replace(is_between=True)), (_AS_A_LEAF, strict)]
        elif parts and len(asking) == 1 and _prefers_edge(sentence, postings):
            options = [(0, strict._replace(fits=strict.fits & ~_SCHEMA)), (_PART_OF_SCHEMA, strict)]
        if strict.is_apart and sentence.word_after(postings.term.token) == "of":  # As in "city of Lima".
            options.append((_AS_THE_NAMED, strict._replace(is_apart=False)))
        if fits & _SCHEMA == _SCHEMA and strict.fits & _SCHEMA:
            options.append((_PART_OF_SCHEMA, strict._replace(fits=strict.fits | _SCHEMA)))
        if fits & ~_SCHEMA or strict.is_apart:
            penalty = _RELATION_AS_TEXT if parts and not fits & WHOLE_SCHEMA else _TYPE_AS_TEXT
            options.append((penalty, Target(postings, steps=strict.steps)))
        # In "what instruments does she play", the verb adds nothing to the noun.
        if len(asking) > 1 and parts and not fits & WHOLE_SCHEMA:
            is_exact = any(nearness == SAME_STEM and part.is_last for part, nearness in parts)
            options.append((_NO_RELATION if is_exact else _NO_VAGUE_RELATION, None))
        all_options.append(options)
    return all_options


def _strict_target(
    sentence: Sentence,
    postings: Postings,
    parts: Sequence[tuple[LabelPart, int]],
    roots: Collection[str],
    names: Sequence[Postings],
) -> Target:
    """A term as only what it names. A relation's word may also be a name, as that of a profession."""
    steps = weigh_steps(sentence, postings.term.token, parts, roots, [each.term.token for each in names])
    fits = WHOLE_SCHEMA if postings.all_fits & WHOLE_SCHEMA else _SCHEMA
    fits |= WHOLE_NAME * bool(steps) | SHARED_NAME * sentence.may_be_name
    return Target(postings, fits, asks=True, steps=steps, is_apart=_is_apart(sentence, postings, bool(steps)))


def _label_parts(sentence: Sentence, postings: Postings) -> list[tuple[LabelPart, int]]:
    """Without the foreign keys that are named after their table, which lead to what the type finds anyway."""
    word, lexicon = postings.term.token.word, sentence.lexicon
    is_table = lexicon.declares_types and postings.all_fits & WHOLE_SCHEMA and not lexicon.is_attribute(word)
    return [
        (part, nearness)
        for part, nearness in lexicon.label_parts(word)
        if not is_table or len(part.stems) > 1
    ]


def _prefers_edge(sentence: Sentence, postings: Postings) -> bool:
    """Whether a word that also names an attribute means the relation. It does after "who", but not "when"."""
    word, lexicon = postings.term.token.word, sentence.lexicon
    if not lexicon.attribute_words(word) or any(
        each in ("when", "how") or each.isdigit() for each in sentence.words
    ):
        return False
    return not lexicon.is_attribute(word) or any(each in ("who", "where") for each in sentence.words)


def _is_apart(sentence: Sentence, postings: Postings, is_relation: bool) -> bool:
    """Whether a term asks for other entities than the named one. An attribute is that one's own."""
    token, lexicon, is_type = postings.term.token, sentence.lexicon, postings.all_fits & WHOLE_SCHEMA
    if lexicon.is_attribute(token.word) or (not is_type and lexicon.attribute_words(token.word)):
        return False
    after = sentence.word_after(token)
    if is_relation and not sentence.is_bare and (not is_type or looks_inflected(token.word)):
        return True
    asks_for_others = is_plural(token.word) or after == "list" or after in PREPOSITIONS
    return asks_for_others and NAMING.isdisjoint(sentence.words)

"""Finds a term in the texts of one entity, to show where it matched and to hold it to a column."""

from collections.abc import Iterable, Sequence

from gqbe_common.probes.postings import SYNONYM
from gqbe_common.text.folding import fold
from gqbe_common.text.tokens import split_identifier, split_words
from query_server.keywords.understanding.lexicon import Lexicon
from query_server.keywords.understanding.parsing import Phrase
from query_server.keywords.understanding.terms import Term
from query_server.resolve.entities import Fact

_LONGEST_SHOWN = 120


def has_phrase(words: Sequence[str], phrase: Phrase) -> bool:
    return f" {' '.join(phrase)} " in f" {' '.join(words)} "


def holds_term(text: str, term: Term) -> bool:
    """Whether a text has one of a term's phrases."""
    folded = fold(text)
    for kind, phrase in term.phrases:
        if phrase[0] in folded and kind != SYNONYM and has_phrase(split_words(folded), phrase):
            return True
    return False


def named_by(name: str, phrases: Iterable[Phrase]) -> int:
    """2 if the name of a type or an attribute is one of the phrases, 1 if it only has one, and else 0."""
    words = tuple(split_identifier(name))
    wholes = words, ("".join(words),), tuple(split_words(name))
    return max((2 if phrase in wholes else has_phrase(words, phrase) for phrase in phrases), default=0)


def columns_of(lexicon: Lexicon, term: Term) -> list[str]:
    """The attributes that a term's hint names: those of that very name, or else all that have it."""
    fits = {name: named_by(name, [term.token.hint]) for name in lexicon.attributes} if term.token.hint else {}
    best = max(fits.values(), default=0)
    return [name for name, fit in fits.items() if fit == best > 0]


def is_in_column(facts: Sequence[Fact], term: Term) -> bool:
    """Whether an entity with these types and these values of the hinted columns holds a term.

    A hint that is also the entity's type, as in city:paris, lets any of its texts count.
    """
    return any(
        named_by(text, [term.token.hint]) == 2 if kind == "type" else holds_term(text, term)
        for kind, _, text in facts
    )


def excerpt(text: str, term: Term) -> str:
    """A text, or of a long one the part around the term."""
    if len(text) <= _LONGEST_SHOWN:
        return text
    lowered = text.lower()
    place = next((found for _, words in term.phrases if (found := lowered.find(words[0])) >= 0), 0)
    start = max(0, min(place - _LONGEST_SHOWN // 3, len(text) - _LONGEST_SHOWN))
    end = start + _LONGEST_SHOWN
    return "…" * (start > 0) + text[start:end].strip() + "…" * (end < len(text))

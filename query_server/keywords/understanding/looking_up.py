"""The first round of a search: which runs of its tokens are names, and which variants its words have."""

from collections import defaultdict
from typing import NamedTuple

from gqbe_common.probes.names import BY_ALIAS, BY_LOOSE_NAME
from gqbe_common.probes.postings import FindVariants
from gqbe_common.text.tokens import split_words
from query_server.cluster.reader import GraphReader
from query_server.keywords.understanding.lexicon import Lexicon, ask_with_lexicon
from query_server.keywords.understanding.parsing import QUOTES, Phrase, Token, parse_query
from query_server.keywords.understanding.sentence import Sentence, Span, text_of
from query_server.keywords.understanding.terms import MAX_TERM_WORDS
from query_server.resolve.matching import leading_entities, search_names

_LONGEST_NAME = 16
_MOST_TOKENS = 64
"""Only this many of a query's tokens are looked up."""


class Name(NamedTuple):
    entities: tuple[int, ...]
    spelling: Phrase = ()
    """The name's own words, where they differ from those typed."""


class LookedUp(NamedTuple):
    sentence: Sentence
    names: dict[Span, Name]
    compounds: dict[str, list[Phrase]]
    """For a word, the ways in which the graph writes it in parts."""
    forms: dict[str, list[str]]
    """For a word, those of the graph with the same stem."""


def look_up(reader: GraphReader, text: str) -> LookedUp:
    """Parses a query, and looks it up in one round."""
    tokens = parse_query(text)
    if not tokens:
        return LookedUp(Sentence(text, tokens, Lexicon(reader.info)), {}, {}, {})
    spans = _spans(tokens[:_MOST_TOKENS])
    search = search_names(reader.info, [text_of(text, tokens, span).strip(QUOTES) for span in spans])
    words = list({word: None for token in tokens[:_MOST_TOKENS] for word in token.words[:MAX_TERM_WORDS]})
    lexicon, (matches, variants) = ask_with_lexicon(reader, (search.probe, FindVariants(words)))
    sentence = Sentence(text, tokens, lexicon)

    compounds, forms = defaultdict(list), defaultdict(list)
    for position, variant in zip(variants.positions.tolist(), variants.variants, strict=True):
        parts = tuple(split_words(variant))
        if position < len(words) and len(parts) > 1:
            compounds[words[position]].append(parts)
        elif position >= len(words) and len(parts) == 1:
            forms[words[position - len(words)]].append(variant)
    names = {}
    for (start, end), fits in zip(spans, search.fits(matches), strict=True):
        if not fits:
            continue
        first, fit = next(iter(fits.items()))
        typed = own = sentence.joined((start, end)).words if fit > BY_ALIAS else ()
        if fit == BY_LOOSE_NAME:
            own = tuple(split_words(leading_entities(matches)[first].name))
        # Without its spaces, "in dia" is India.
        has_small_end = sentence.is_small(tokens[start]) or sentence.is_small(tokens[end - 1])
        if fit <= BY_ALIAS or not has_small_end or (fit == BY_LOOSE_NAME and own == typed):
            names[start, end] = Name(tuple(fits), own if own != typed else ())
    return LookedUp(sentence, names, compounds, forms)


def _spans(tokens: list[Token]) -> list[Span]:
    """The runs of tokens that could be names. A quoted phrase stands alone."""
    spans = []
    for start, token in enumerate(tokens):
        end = start + 1
        spans += [] if token.hint else [(start, end)]
        while token.is_plain and end < min(len(tokens), start + _LONGEST_NAME) and tokens[end].is_plain:
            end += 1
            spans.append((start, end))
    return spans

"""What becomes of a term that the graph lacks: it is read in another way, left out, or refused."""

from collections.abc import Sequence

import numpy as np

from gqbe.errors import UnknownWordError
from gqbe_common.probes.postings import SPELLING, TYPED, FindSimilarWords
from gqbe_common.text.tokens import join_words
from query_server import notes
from query_server.cluster.reader import GraphReader
from query_server.keywords.understanding.parsing import Phrase, Token
from query_server.keywords.understanding.sentence import Sentence
from query_server.keywords.understanding.terms import Term, find_postings
from query_server.language.word_classes import ASKING, is_ordinary, looks_inflected, synonyms_of

_MOST_SUGGESTED = 5
_LONGEST_COMPOUND = 32
_SHORT_WORD = 5
"""A word of up to this many letters is near some other by chance."""


def read_again(reader: GraphReader, sentence: Sentence, term: Term) -> list[Term]:
    """Other terms for one that no node holds, or the term itself if there are none.

    It may be an id, or two words written as one. A hint may name a relation, or be part of a phrase as in
    PMID:123. A run of words may be several terms.
    """
    from query_server.resolve.resolve import find_candidates  # Most searches need none of it.

    token = term.token
    named = find_candidates(reader, [token.text])[0] if token.hint else term.named
    if len(named) == 1:
        return [Term(token._replace(hint=()), entity=named[0])]
    if token.is_date and not token.hint:
        return [term]
    words = token.hint + token.words
    spans = [(start, end) for start in range(len(words)) for end in range(start + 1, len(words) + 1)]
    parts = [_term_for(token, words[start:end]) for start, end in spans]
    looked_up = zip(spans, find_postings(reader, parts, 1), strict=True)
    longest = {start: found.term for (start, _), found in looked_up if found.holder_count}
    if 0 in longest and longest[0].token.words == words:
        return [longest[0]._replace(token=longest[0].token._replace(text=token.text))]
    if token.hint and sentence.lexicon.is_one_label(list(token.hint)) and not _columns_named(sentence, token):
        value = token._replace(text=token.text.partition(":")[2], hint=(), start=token.start + 1)
        return [*(_term_for(token, (word,)) for word in token.hint), term._replace(token=value)]
    unknown = [_term_for(token, (word,)) for start, word in enumerate(words) if start not in longest]
    if len(words) == 1 or token.is_date or (not token.is_plain and not unknown):
        return [term]
    if unknown:
        return [each._replace(token=each.token._replace(is_quoted=True)) for each in unknown]
    terms, start = [], 0
    while start < len(words):
        terms.append(longest[start])
        start += len(longest[start].token.words)
    return terms


def _columns_named(sentence: Sentence, token: Token) -> bool:
    return any(token.hint in (words, ("".join(words),)) for words in sentence.lexicon.attributes.values())


def _term_for(token: Token, words: Phrase) -> Term:
    """A part of a token. One word also stands for the ways to write it apart."""
    apart: list[Phrase] = []
    if len(words) == 1 and len(word := words[0]) <= _LONGEST_COMPOUND:
        if word.isalpha():
            apart = [tuple(word), *((word[:cut], word[cut:]) for cut in range(1, len(word)))]
        elif word.isdecimal():
            apart = [tuple(f"{int(word):,}".split(","))] if word[0] != "0" else []
    phrases = ((TYPED, words), *((SPELLING, each) for each in apart if len(each) > 1))
    return Term(Token(join_words(words), token.start, words), phrases)


def refuse_names(reader: GraphReader, sentence: Sentence, unknown: Sequence[Token], is_needed: bool) -> None:
    """Refuses, all together, the unknown tokens that cannot be left out.

    Those are the ones that look like names or like typing errors, and all of them if `is_needed`.
    """
    spelt = [token for token in unknown if len(token.words) == 1 and not token.hint]
    replies = reader.ask_all(
        [FindSimilarWords(each.words[0], _edits_allowed(each.words[0])) for each in spelt]
    )
    near = {
        token: [words[i] for i in np.lexsort((-holder_counts, edits))[:_MOST_SUGGESTED]]
        for token, (words, edits, holder_counts) in zip(spelt, replies, strict=True)
    }
    refused = [token for token in unknown if not _may_be_left_out(sentence, token, near.get(token, []))]
    complaints = [
        _complaint(token, _synonyms_held(reader, token) + near.get(token, []))
        for token in refused or (unknown if is_needed else [])
    ]
    if complaints:
        message = " ".join(message for message, _, _ in complaints)
        raise UnknownWordError(message, text=complaints[0][1], suggestions=complaints[0][2])


def _synonyms_held(reader: GraphReader, token: Token) -> list[str]:
    replies = reader.ask_all([FindSimilarWords(each, 0) for each in synonyms_of(token.word)])
    return [word for words, _, _ in replies for word in words]


def _edits_allowed(word: str) -> int:
    return 0 if word.isdigit() else min(len(word) // 3, 2)


def _may_be_left_out(sentence: Sentence, token: Token, near: list[str]) -> bool:
    word, lexicon = token.word, sentence.lexicon
    if not word.isalpha():
        return False
    is_common = is_ordinary(word) or looks_inflected(word)
    if not token.text.islower():
        return is_common and (token == sentence.tokens[0] or (is_ordinary(word) and not sentence.marks_names))
    if is_ordinary(word) or (sentence.is_verb(token) and sentence.marks_names):
        return True
    if near and not is_common and (len(word) > _SHORT_WORD or lexicon.names_schema(near[0])):
        return False
    return is_common or (not sentence.is_bare and (sentence.marks_names or not near))


def _complaint(token: Token, near: list[str]) -> tuple[str, str, list[str]]:
    """What to say, the text at fault, and what to write instead."""
    plain = token.text.partition(":")[2] if token.hint else join_words(token.words)
    if token.hint:
        kind = join_words(token.hint)
        return (
            f"Nothing of the type {kind!r}, or in that column, has {plain!r}. Try it alone.",
            token.text,
            [plain],
        )
    if token.is_date:
        return f"Nothing has the date {token.text!r}.", token.text, []
    if len(token.words) > 1:
        return f"Nothing has the phrase {plain!r}. Try its words without quotes.", plain, [plain]
    if plain in ASKING:
        return notes.better_asked(plain), plain, []
    advice = f"Did you mean {' or '.join(map(repr, near))}?" if near else "Try without it."
    return f"The word {plain!r} is nowhere in the graph. {advice}", plain, near

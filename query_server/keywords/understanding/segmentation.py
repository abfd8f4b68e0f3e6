"""Makes terms of a query's tokens: it joins those that spell a name, and leaves out the small words."""

from gqbe_common.probes.postings import FORM, SPELLING, SYNONYM, TYPED
from query_server.keywords.understanding.looking_up import LookedUp, Name
from query_server.keywords.understanding.parsing import Phrase, Token
from query_server.keywords.understanding.sentence import Sentence, Span
from query_server.keywords.understanding.terms import MAX_TERM_WORDS, Term
from query_server.language.english import plural
from query_server.language.word_classes import ARTICLES, PREPOSITIONS, is_ordinary, synonyms_of

_MOST_VARIANTS = 24


def segment(looked_up: LookedUp, has_entities: bool) -> tuple[list[Term], list[Token]]:
    """The terms, with all their variants, and the tokens that were left out."""
    sentence, names, _, _ = looked_up
    tokens, spans = sentence.tokens, _choose_names(sentence, names)
    kept = [span for span in spans if not _is_small(sentence, span) or _stands_out(sentence, span)]
    if not has_entities and all(_names_schema(sentence, span) for span in kept):
        # "albums by the who" has no other name. Of several, the longest and last is least likely chance.
        small = [span for span in spans if span not in kept and span in names]
        best = sorted(small, key=lambda span: (span[1] - span[0], span))[-1:]
        is_sought = [span for span in best if not kept or span[1] - span[0] > 1 or span[1] == len(tokens)]
        kept = sorted(kept + is_sought) or spans
    terms = []
    for span in kept:
        token, name = sentence.joined(span), names.get(span, Name(()))
        terms.append(Term(token, _phrases(looked_up, token, name.spelling), named=name.entities))
    return terms, [token for span in spans if span not in kept for token in tokens[slice(*span)]]


def _choose_names(sentence: Sentence, names: dict[Span, Name]) -> list[Span]:
    """Spans that cover the tokens: the longest names first, and then each other token alone."""
    chosen, covered = [], set[int]()
    phrases = [span for span in names if span[1] - span[0] > 1]
    if len(phrases) > 1:
        phrases.sort(key=lambda span: (_length(sentence, span), span), reverse=True)
    for span in phrases:
        if covered.isdisjoint(range(*span)) and _is_meant(sentence, span, names):
            chosen.append(span)
            covered.update(range(*span))
    return sorted(chosen + [(each, each + 1) for each in range(len(sentence.tokens)) if each not in covered])


def _length(sentence: Sentence, span: Span) -> tuple[int, int]:
    """Small words only break ties, or "McDonald's" would be as long as "Ian McDonald"."""
    return sum(not sentence.is_small(token) for token in sentence.tokens[slice(*span)]), span[1] - span[0]


def _is_meant(sentence: Sentence, span: Span, names: dict[Span, Name]) -> bool:
    """Whether words that spell a name are meant as one. In "born in Bruges", they do not name a film."""
    start, end = span
    tokens = sentence.tokens[start:end]
    if len(tokens) == len(sentence.tokens) or all(map(sentence.is_capitalised, (tokens[0], tokens[-1]))):
        return True
    follows_a_word = start > 0 and sentence.words[start - 1] not in PREPOSITIONS
    if (
        follows_a_word
        and tokens[0].word in PREPOSITIONS
        and tokens[0].text.islower()
        and (start + 1, end) in names
    ):
        return False
    if end < len(sentence.tokens) and tokens[-1].word in PREPOSITIONS and (start, end - 1) in names:
        return False
    if tokens[0].word in ARTICLES and end == len(sentence.tokens):
        return True
    return not sentence.lexicon.is_one_label([token.word for token in tokens if not sentence.is_small(token)])


def _is_small(sentence: Sentence, span: Span) -> bool:
    return all(map(sentence.is_small, sentence.tokens[slice(*span)]))


def _stands_out(sentence: Sentence, span: Span) -> bool:
    """Whether small words are meant as a name: "It" or "US" among other words, or "the who"."""
    tokens = sentence.tokens[slice(*span)]
    if len(tokens) > 1 and tokens[0].word in ARTICLES:
        return True
    is_acronym = len(tokens[0].text) > 1 and tokens[0].text.isupper() and not sentence.text.isupper()
    is_marked = sentence.marks_names and any(map(sentence.is_capitalised, tokens))
    return is_acronym or (
        is_marked and (len(tokens) > 1 or tokens[0].word not in ARTICLES or span[1] == len(sentence.tokens))
    )


def _names_schema(sentence: Sentence, span: Span) -> bool:
    word, lexicon = sentence.words[span[0]], sentence.lexicon
    if span[1] - span[0] > 1 or not word or sentence.is_capitalised(sentence.tokens[span[0]]):
        return False
    return is_ordinary(word) or lexicon.names_schema(word)


def _phrases(looked_up: LookedUp, token: Token, spelling: Phrase) -> tuple[tuple[int, Phrase], ...]:
    """All the phrases by which a node can hold a token, the nearest first."""
    sentence, _, compounds, other_forms = looked_up
    words, lexicon = token.words, sentence.lexicon
    kinds = {words: TYPED}
    for each in (*token.spellings, spelling):
        kinds.setdefault(each or words, SPELLING)
    for place, word in enumerate(words[:MAX_TERM_WORDS]):
        for compound in sorted(compounds.get(word, ()))[:_MOST_VARIANTS]:
            kinds.setdefault((*words[:place], *compound, *words[place + 1 :]), SPELLING)
    if len(words) == 1 and not token.is_quoted and words[0].isalpha() and not sentence.is_small(token):
        stem = lexicon.stem(words[0])
        forms = list(other_forms.get(words[0], ()))
        forms += [stem] if stem == words[0] or lexicon.stem(stem) == stem else []
        for form in sorted(set(forms) - lexicon.stop_words, key=lambda form: (len(form), form))[
            :_MOST_VARIANTS
        ]:
            kinds.setdefault((form,), FORM)
        synonyms = [form for each in synonyms_of(words[0]) for form in (each, plural(each))]
        for synonym in sorted(
            {*synonyms, *lexicon.attribute_words(words[0]), *lexicon.types_ending_in(words[0])}
        ):
            kinds.setdefault((synonym,), SYNONYM)
    return tuple((kind, phrase) for phrase, kind in kinds.items())

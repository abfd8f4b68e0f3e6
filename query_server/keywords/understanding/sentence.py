"""What a query's capitals and word order say about its tokens."""

from query_server.keywords.understanding.lexicon import Lexicon
from query_server.keywords.understanding.parsing import Token
from query_server.language.word_classes import AUXILIARIES, NAMING, REQUESTS

_IN_NAMES = ("and", "for", "of", "the")

Span = tuple[int, int]
"""The positions of a first token and of the one after the last."""


def text_of(text: str, tokens: list[Token], span: Span) -> str:
    """Some tokens of a query as they were typed."""
    first, last = tokens[span[0]], tokens[span[1] - 1]
    return text[first.start : last.start + len(last.text)]


class Sentence:
    def __init__(self, text: str, tokens: list[Token], lexicon: Lexicon) -> None:
        self.text = text
        self.tokens = tokens
        self.lexicon = lexicon
        self.words = [token.word for token in tokens]
        self._small = {token.start for token in tokens if token.word in lexicon.stop_words}
        for position, token in enumerate(tokens):
            if token.text[0] in "'’" or (token.word in NAMING and 0 < position < len(tokens) - 1):
                self._small.add(token.start)
        for token in tokens[:-1]:
            if token.word not in REQUESTS and token.start not in self._small:
                break
            self._small.add(token.start)
        self.is_bare = not self._small
        """It has only keywords."""
        self.may_be_name = all(token.word in _IN_NAMES for token in tokens if token.start in self._small)
        """It could be a part of one name, as "college of arts" is."""
        self.marks_names = any(token.text.islower() for token in tokens) and any(
            map(self.is_capitalised, tokens)
        )
        """Its capitals tell names from other words."""

    def joined(self, span: Span) -> Token:
        """Several tokens as one."""
        tokens = self.tokens[slice(*span)]
        if len(tokens) == 1:
            return tokens[0]
        words = tuple(word for token in tokens for word in token.words)
        unmarked = tuple(word for token in tokens for word in (token.words, *token.spellings)[-1])
        return Token(text_of(self.text, self.tokens, span), tokens[0].start, words, spellings=(unmarked,))

    def is_small(self, token: Token) -> bool:
        """Whether a token is a stop word, a possessive 's, or a word such as "show" that opens the query."""
        return token.start in self._small and bool(token.word)

    def is_capitalised(self, token: Token) -> bool:
        """Whether a token has a capital that the start of a sentence does not explain."""
        if token.start == self.tokens[0].start and self.is_small(token):
            return token.text[1:].isupper()
        return token.text != token.text.lower() and token.text != "I"

    def is_verb(self, token: Token) -> bool:
        """Whether a token stands where a verb does: after "who", or last in a question with "did"."""
        if not token.word or not token.text.islower() or token not in self.tokens:
            return False
        position = self.tokens.index(token)
        if position and self.words[position - 1] in ("that", "who"):
            return True
        is_last = all(map(self.is_small, self.tokens[position + 1 :]))
        follows_subject = position > 1 and not self.is_small(self.tokens[position - 1])
        return is_last and follows_subject and not AUXILIARIES.isdisjoint(self.words[:position])

    def word_after(self, token: Token) -> str:
        """The next word, unless it begins a name."""
        end = token.start + len(token.text)
        after = next((each for each in self.tokens if each.start >= end), None)
        return "" if after is None or (self.marks_names and self.is_capitalised(after)) else after.word

    def word_before(self, token: Token) -> str:
        return next((each.word for each in reversed(self.tokens) if each.start < token.start), "")

"""After "by", a name means someone who makes things, and not the album or book that is named after them."""

from collections.abc import Sequence

from gqbe_common.kernels.arrays import int32s
from gqbe_common.text.tokens import split_identifier
from query_server.cluster.reader import GraphReader
from query_server.keywords.understanding.parsing import Token
from query_server.keywords.understanding.sentence import Sentence
from query_server.keywords.understanding.terms import Term
from query_server.language.word_classes import MAKING, is_maker, looks_inflected
from query_server.resolve.entities import fetch_entities

_MOST_NAMESAKES = 64


def prefer_makers(reader: GraphReader, sentence: Sentence, terms: Sequence[Term]) -> list[Term]:
    """The terms, with a type as the hint of each name that needs one. That takes a round."""
    return [
        _as_maker(reader, term) if len(term.named) > 1 and _is_by(sentence, term.token) else term
        for term in terms
    ]


def _is_by(sentence: Sentence, token: Token) -> bool:
    """Whether a token follows "by" as in "songs by" or "written by", and not as in "bordered by"."""
    *_, verb, last = "", "", *(each.word for each in sentence.tokens if each.start < token.start)
    return last == "by" and (verb in MAKING or not looks_inflected(verb))


def _as_maker(reader: GraphReader, term: Term) -> Term:
    nodes = term.named[:_MOST_NAMESAKES]
    kinds = [
        {words for words in map(tuple, map(split_identifier, entity.types)) if words and is_maker(words[-1])}
        for entity in fetch_entities(reader, int32s(nodes), types=True)
    ]
    makers = list(filter(None, kinds))
    if not 0 < len(makers) < len(nodes) or not (shared := set.intersection(*makers)):
        return term
    return term._replace(token=term.token._replace(hint=min(shared)))

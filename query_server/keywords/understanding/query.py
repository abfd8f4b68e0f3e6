"""Understands a keyword query."""

from collections.abc import Sequence
from typing import NamedTuple

from gqbe.errors import InvalidRequestError
from query_server.cluster.reader import GraphReader
from query_server.keywords.understanding.interpretations import Interpretation, interpret
from query_server.keywords.understanding.lexicon import Lexicon
from query_server.keywords.understanding.looking_up import look_up
from query_server.keywords.understanding.makers import prefer_makers
from query_server.keywords.understanding.parsing import Token
from query_server.keywords.understanding.segmentation import segment
from query_server.keywords.understanding.terms import Postings, Term, find_postings, within_limits
from query_server.keywords.understanding.unknown import read_again, refuse_names


class Understanding(NamedTuple):
    lexicon: Lexicon
    interpretations: list[Interpretation]
    left_out: list[Token]
    """What no interpretation searches for."""


def understand(reader: GraphReader, text: str, entities: Sequence[Term] = ()) -> Understanding:
    """Reads a query's text beside the terms for its entities. It takes two rounds if all words are known."""
    looked_up = look_up(reader, text)
    sentence, lexicon = looked_up.sentence, looked_up.sentence.lexicon
    terms, left_out = segment(looked_up, bool(entities))
    found = find_postings(reader, prefer_makers(reader, sentence, within_limits([*entities, *terms])))
    if not all(_is_known(lexicon, each) for each in found):
        again = [
            [each.term] if _is_known(lexicon, each) else read_again(reader, sentence, each.term)
            for each in found
        ]
        found = find_postings(reader, within_limits([term for terms in again for term in terms]))
        unknown = [each.term.token for each in found if not _is_known(lexicon, each)]
        found = [each for each in found if _is_known(lexicon, each)]
        is_needed = all(lexicon.names_schema(each.term.token.word) and not each.term.named for each in found)
        refuse_names(reader, sentence, unknown, is_needed)
        left_out += unknown
    if not any(each.holder_count for each in found):
        relation = found[0].term.token.text
        raise InvalidRequestError(f"{relation!r} names a relation. Add the name of something that has it.")
    return Understanding(lexicon, interpret(sentence, found), left_out)


def _is_known(lexicon: Lexicon, postings: Postings) -> bool:
    """Whether a node or an edge holds a term."""
    word = postings.term.token.word
    return bool(postings.holder_count or (word and not postings.term.named and lexicon.label_parts(word)))

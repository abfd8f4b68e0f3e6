"""Answers a keyword search, or the question of how some entities are related."""

import re
from collections.abc import Sequence
from operator import attrgetter

from gqbe.requests import SearchRequest
from gqbe.results import Reading, SearchResult, Tree
from query_server import notes
from query_server.cluster.reader import GraphReader
from query_server.keywords.answers import best_answers
from query_server.keywords.choice import best_interpretation
from query_server.keywords.understanding.parsing import Token
from query_server.keywords.understanding.query import understand
from query_server.keywords.understanding.terms import Target, Term
from query_server.language.word_classes import ASKING
from query_server.schema.catalog import Catalog

_LEAST_CANDIDATES = 20
_WORD = re.compile(r"[\w']+|[<>]")


def search(reader: GraphReader, request: SearchRequest) -> SearchResult:
    entity_terms, readings = _entity_terms(reader, request.entities)
    query = understand(reader, request.text, entity_terms)
    reader.end_stage("terms")

    generator, trees = best_interpretation(reader, query, max(_LEAST_CANDIDATES, request.k * 3 // 2))
    reader.end_stage("generation")

    answers: tuple[Tree, ...] = ()
    if trees:
        answers = reader.run(best_answers(reader.info, query.lexicon, generator, trees, request.k))
    reader.end_stage("ranking")

    tokens = [target.postings.term.token for target in generator.targets]
    typed = [each.postings.term.token for each in query.interpretations[0].targets] + query.left_out
    unused = sorted([token for token in typed if token not in tokens], key=attrgetter("start"))
    left_out = tuple(dict.fromkeys(token.text for token in unused if token.text[0] not in "'’"))
    texts = tuple(token.text for token in tokens)
    note = _detour(reader, generator.targets, answers[0]) if answers else _why_none(texts, reader.exact)
    said = [note] * bool(note) + [f"Left out: {', '.join(left_out)}."] * bool(left_out)
    said += _better_asked(request.text, answers)
    said += *notes.decided_by_context(readings), *notes.inexactness(reader)
    exactness = reader.exact, reader.inexact_reason
    return SearchResult(answers, texts, readings, note, *exactness, reader.stats(), left_out, tuple(said))


def _entity_terms(reader: GraphReader, texts: tuple[str, ...]) -> tuple[list[Term], tuple[Reading, ...]]:
    if not texts:
        return [], ()
    from query_server.resolve.resolve import resolve_rows  # A search for words needs none of it.

    (nodes,), (readings,) = resolve_rows(reader, [texts])
    return [Term(Token(text, -1, ()), entity=node) for text, node in zip(texts, nodes, strict=True)], readings


def _detour(reader: GraphReader, targets: Sequence[Target], best: Tree) -> str:
    """Says so where the one thing that a query names lacks the relation that it asks for."""
    relations = [match.term for match in best.matches if match.edge is not None]
    if (
        len(relations) != len(targets) - 1
        or len(best.edges) <= len({match.edge for match in best.matches}) - 1
    ):
        return ""
    labels = {edge.label.id for edge in best.edges}
    if any(labels == {link.first, link.second} for link in Catalog(reader).origins.links.values()):
        return ""  # A link row is how a database says that two things are related.
    (name,) = (match.term for match in best.matches if match.edge is None)
    return f"{name!r} has no {' '.join(relations)!r} of its own in this graph. These are the nearest."


def _better_asked(text: str, answers: Sequence[Tree]) -> list[str]:
    """Points to `ask` for a word that negates, compares or counts, unless a name that was found has it."""
    names = {
        word for tree in answers[:1] for each in tree.entities for word in _WORD.findall(each.name.lower())
    }
    typed = _WORD.findall(re.sub('"[^"]*"', " ", text.lower()))
    found = [
        word for word in typed if word not in names and (word in ASKING or word.endswith(("n't", "<", ">")))
    ]
    return list(map(notes.better_asked, found[:1]))


def _why_none(terms: Sequence[str], is_exact: bool) -> str:
    *others, last = map(repr, terms)
    listed = f"{', '.join(others)} and {last}" if others else last
    if not is_exact:
        return f"No connection of {listed} was found within the limits. Try fewer or rarer terms."
    return f"{listed} are not connected in this graph." if others else f"Nothing has {listed}."

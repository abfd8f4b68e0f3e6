"""What to call a query's columns."""

from collections import Counter

from query_server.algebra import nodes
from query_server.algebra.nodes import Expression, Relation
from query_server.algebra.types import Scope
from query_server.language.english import plural
from query_server.schema.catalog import Catalog
from query_server.wording.outline import Outliner
from query_server.wording.phrases import Context, Phrases, View
from query_server.wording.terms import (
    Figure,
    Formula,
    Outline,
    Subquery,
    Term,
    Variable,
    kind_of,
    value_called,
)
from query_server.wording.tree import Tree, subject_of
from query_server.wording.vocabulary import Vocabulary, noun_of

_LONGEST = 60


def titles(catalog: Catalog, relation: Relation) -> list[str]:
    """One for each column, all different, whatever the columns are called now."""
    return titles_of(Outliner(Vocabulary(catalog), titles_of).outline(relation, {}))


def title(catalog: Catalog, column: Expression | nodes.Total | nodes.Windowed, scope: Scope) -> str:
    """Such as "mean price". A count of rows is one of the last entities in `scope`; `titles` knows better."""
    vocabulary = Vocabulary(catalog)
    outliner = Outliner(vocabulary, titles_of)
    variables = {
        name: Variable(noun_of(origin) or name) if kind == "entity" else value_called(name, kind)
        for name, (kind, origin) in scope.items()
    }
    is_total = isinstance(column, nodes.Total | nodes.Windowed)
    term = outliner.figure(column, variables) if is_total else outliner.term(column, variables)  # type: ignore[arg-type]
    entities = [each for each in variables.values() if not each.field]
    mentioned = Tree(Outline(entities), entities[-1]).variables_in(term) if entities else []
    return _title(Outline(mentioned[:1] or entities[-1:], columns={"": term}), term)


def titles_of(outline: Outline) -> list[str]:
    terms = list(outline.columns.values())
    found = [_title(outline, each) for each in terms]
    if len(set(found)) < len(found):
        phrases, view = _phrases(outline)
        uses = Counter(found)
        found = [
            (
                phrases.noun(term) if type(term) is Variable and not term.field else phrases.key(term, view)
            ).replace("'s ", " ")
            if uses[title] > 1
            else title
            for title, term in zip(found, terms, strict=True)
        ]
    taken: list[str] = []
    for title in found:
        choices = (title[:_LONGEST] + f" {n}" * (n > 1) for n in range(1, len(found) + 2))
        taken.append(next(each for each in choices if each not in taken))
    return taken


def _phrases(outline: Outline) -> tuple[Phrases, View]:
    subject, is_per_subject = subject_of(outline)
    tree = Tree(outline, subject, outline.columns.values())
    phrases = Phrases(Context({}, {}, lambda inner, _: titles_of(inner)[0]), tree)
    phrases.is_per_subject = is_per_subject
    return phrases, View(subject)


def _title(outline: Outline, term: Term) -> str:
    """Shorter than a phrase: it does not say whose a value is, nor what a total is over."""
    if type(term) is Variable and term.field:
        # Beside the columns of other things, "name" would not say whose.
        owners = {each.owner for each in outline.columns.values() if type(each) is Variable}
        if term.field.name != "name" or not term.owner or (len(owners) == 1 and not outline.keys):
            return term.field.title
        term = term.owner if term.owner.noun else term
    if type(term) is Subquery and not term.is_exists:
        inner = term.outline
        grouped = Outline(inner.variables, inner.hops, inner.outer, columns=inner.columns, keys=inner.keys)
        grouped.keys = [inner.outer] if inner.outer and inner.keys == [] else inner.keys
        return titles_of(grouped)[0]
    phrases, view = _phrases(outline)
    if type(term) is Variable:
        return term.field.title if term.field else phrases.role(term)
    if type(term) is Figure and term.within is None and not term.where:
        totalled = phrases.totalled(term)
        if term.of is None or (term.function == "count" and (term.of is totalled or not term.distinct)):
            noun = phrases.role(totalled) if totalled and totalled.noun else "row"
            return f"number of {plural(noun)}"
        return phrases.measure(
            term,
            _title(Outline(outline.variables, outline.hops), term.of)
            if type(term.of) is Variable and not term.of.field
            else phrases.measured(term.of, View(totalled)),
        )
    if type(term) is Figure and term.within is not None:
        term = term._replace(
            within=(), of=value_called(_title(outline, term.of), kind_of(term.of)) if term.of else None
        )
        if term.function == "sum" and term.order:
            return "running total"
        return phrases.key(term, view).partition(" by ")[0]
    if type(term) is Formula and term.function == "round":
        return _title(outline, term.arguments[0])
    return phrases.key(term, view)

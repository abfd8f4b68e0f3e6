"""What to call a query's columns."""

from collections import Counter
from dataclasses import replace
from functools import cached_property

from gqbe.tables import column_letters
from query_server.algebra import nodes
from query_server.algebra.nodes import Expression, Relation
from query_server.algebra.types import Scope
from query_server.language.english import plural
from query_server.schema.catalog import Catalog
from query_server.wording.clauses import Phrases
from query_server.wording.nouns import Context, View
from query_server.wording.outline import Outliner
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
_TOTALS = {"sum": "sum of", "mean": "mean", "median": "median", "least": "least", "greatest": "greatest"}


def titles(catalog: Catalog, relation: Relation) -> list[str]:
    """One for each column, all different, whatever the columns are called now."""
    return titles_of(Outliner(Vocabulary(catalog), titles_of).outline(relation, {}))


def title(catalog: Catalog, column: Expression | nodes.Total | nodes.Windowed, scope: Scope) -> str:
    """Such as "mean price". A count of rows is one of the last entities in `scope`; `titles` knows better."""
    outliner = Outliner(Vocabulary(catalog), titles_of)
    variables = {
        name: Variable(noun_of(origin) or name) if kind == "entity" else value_called(name, kind)
        for name, (kind, origin) in scope.items()
    }
    if isinstance(column, nodes.Total | nodes.Windowed):
        term = outliner.figure(column, variables)
    else:
        term = outliner.term(column, variables)
    entities = [each for each in variables.values() if not each.field]
    mentioned = Tree(Outline(entities), entities[-1]).variables_in(term) if entities else []
    return _Titles(Outline(mentioned[:1] or entities[-1:], columns={"": term})).short(term)


def titles_of(outline: Outline) -> list[str]:
    """Titles that would be alike say whose they are or, failing that, get their letters."""
    namer, terms = _Titles(outline), list(outline.columns.values())
    found = [namer.short(each)[:_LONGEST] for each in terms]
    if len(set(found)) == len(found):
        return found
    uses = Counter(found)
    found = [
        namer.long(term)[:_LONGEST] if uses[each] > 1 else each
        for each, term in zip(found, terms, strict=True)
    ]
    while max((uses := Counter(found)).values()) > 1:
        found = [
            f"{each} {column_letters(place)}" if uses[each] > 1 else each for place, each in enumerate(found)
        ]
    return found


class _Titles:
    def __init__(self, outline: Outline) -> None:
        self._outline = outline

    @cached_property
    def _phrases(self) -> Phrases:
        """Most titles need none."""
        outline, (subject, is_per_subject) = self._outline, subject_of(self._outline)
        context = Context({}, {}, lambda inner, _: titles_of(inner)[0])
        phrases = Phrases(context, Tree(outline, subject, outline.columns.values()))
        phrases.is_per_subject = is_per_subject
        return phrases

    @property
    def _view(self) -> View:
        return View(subject_of(self._outline)[0])

    def _role(self, entity: Variable) -> str:
        """Its type or, if it is a part of the first column's thing, as a capital is, that part."""
        first, hops = next(iter(self._outline.columns.values())), self._outline.hops.get(entity)
        if hops and first is not entity and getattr(first, "owner", None) is not entity:
            role = hops[0].role
            if role.is_noun and role.is_backwards:
                return role.name
        return entity.noun or self._phrases.role(entity)

    def long(self, term: Term) -> str:
        if type(term) is Variable and not term.field:
            return self._phrases.role(term)
        return self._phrases.key(term, self._view).replace("'s ", " ")

    def short(self, term: Term) -> str:
        """It does not say whose a value is, nor what a total is over."""
        match term:
            case Variable(field=None):
                return self._role(term)
            case Variable(field=field, owner=owner) if field:
                # Beside the columns of other things, "name" would not say whose.
                owners = {
                    each.owner or each for each in self._outline.columns.values() if type(each) is Variable
                }
                is_unclear = field.name == "name" and (len(owners) > 1 or self._outline.keys)
                return self._role(owner) if is_unclear and owner and owner.noun else field.title
            case Subquery(inner, False):
                return titles_of(
                    replace(inner, keys=[inner.outer]) if inner.outer and inner.keys == [] else inner
                )[0]
            case Figure(where=None, within=None):
                return self._of_total(term)
            case Figure("sum", order=(_, *_), within=(*_,), back=None):
                return "running total"
            case Figure(of=of, within=(*_,)):
                plain = term._replace(of=value_called(self.short(of), kind_of(of)) if of else None, within=())
                return self._phrases.key(plain, self._view).partition(" by ")[0]
            case Formula("round", (rounded, _)):
                return self.short(rounded)
            case Formula("description", (described,)):
                return f"{self.short(described)} description"
        return self._phrases.key(term, self._view)

    def _of_total(self, total: Figure) -> str:
        phrases, of, totalled = self._phrases, total.of, self._phrases.totalled(total)
        if of is None or (total.function == "count" and (of is totalled or not total.distinct)):
            return f"number of {plural(phrases.role(totalled) if totalled and totalled.noun else 'row')}"
        if total.function in _TOTALS and type(of) is Variable and of.field and not total.distinct:
            return f"{_TOTALS[total.function]} {of.field.title}"
        is_entity = type(of) is Variable and not of.field
        return phrases.measure(total, self.short(of) if is_entity else phrases.measured(of, View(totalled)))

"""What the variables of a tree are called: "their supplier", "another film", "the second airport"."""

from collections.abc import Callable
from typing import NamedTuple

from query_server.language.english import agreeing, ordinal, so_many
from query_server.wording.terms import (
    Hop,
    Outline,
    Variable,
)
from query_server.wording.tree import Tree


class View(NamedTuple):
    """The variable that a phrase is about, and the words that refer to it."""

    variable: Variable | None
    own: str = "their"
    subject: str = "they"
    object: str = "them"
    is_plural: bool = True
    is_named: bool = False
    """It goes by a name, so that a clause about it can be a whole statement."""


def view_of(variable: Variable | None, is_plural: bool) -> View:
    return View(variable) if is_plural else View(variable, "its", "it", "it", False)


def view_as(variable: Variable, name: str) -> View:
    return View(variable, f"{name}'s", name, name, False, True)


class Context(NamedTuple):
    """What all the phrases of a query share."""

    names: dict[str, str]
    """Of entities, by id."""
    labels: dict[Variable, str]
    """For the variables that go by a letter or the like."""
    describe: Callable[[Outline, bool], str]
    """A subquery that stands by itself, as one thing or as several."""


class Nouns:
    def __init__(self, context: Context, tree: Tree) -> None:
        self._context, self._tree = context, tree

    def noun(self, variable: Variable) -> str:
        """Two variables that would be called alike are told apart by "other", or by a number."""
        tree, noun = self._tree, self._bare_noun(variable)
        if variable in tree.outline.others:
            return f"other {noun}"
        if (not tree.arrivals.get(variable, True) and variable is tree.subject) or len(tree.arrivals) == 1:
            return noun
        if variable not in tree.arrivals or (noun == "entity" and len(tree.shown) < 3):
            return noun
        alike = [
            each
            for each in tree.arrivals
            if (each is variable or each in tree.shown) and self._bare_noun(each) == noun
        ]
        place = alike.index(variable) if variable in tree.shown or not tree.arrivals[variable] else 0
        return f"{ordinal(place + 1)} {noun}" if place else noun

    def _bare_noun(self, variable: Variable) -> str:
        hop = self._tree.arrivals.get(variable)
        return hop.role.name if hop and hop.role.is_possessive else variable.noun or "entity"

    def role(self, variable: Variable) -> str:
        """Its noun or, if it has no type, what leads to it."""
        hop = self._tree.arrivals.get(variable)
        if variable.noun or (hop and hop.role.is_possessive):
            return self._bare_noun(variable)
        if not hop:
            return "name"
        name = hop.role.name.removeprefix("is ").removeprefix("was ")
        return (
            name
            if not hop.role.is_backwards
            else f"{name} of"
            if hop.role.is_noun
            else f"who {hop.role.name}"
        )

    def tie(self, variable: Variable, view: View, is_plural: bool) -> str:
        """Such as " that they founded", where one step leads to it from the view's variable."""
        hop = self._tree.arrivals.get(variable)
        if not hop or hop.source is not view.variable or hop.role.is_obvious or hop.role.is_possessive:
            return ""
        if hop.role.is_noun:
            return f" whose {hop.role.name} {view.subject} {agreeing('is', view.is_plural)}"
        if hop.role.is_backwards:
            return f" that {agreeing(hop.role.name, is_plural)} {view.object}"
        return f" that {view.subject} {agreeing(hop.role.name, view.is_plural)}"

    def _variable(self, variable: Variable, view: View) -> str:
        tree, owner, field = self._tree, variable.owner, variable.field
        if variable is view.variable:
            return view.object
        if variable in self._context.labels:
            return self._context.labels[variable]
        hop = tree.arrivals.get(variable)
        if owner and field and (hop or variable not in tree.arrivals):
            is_owner = field.is_name and owner is not view.variable and tree.holder(owner)
            return self._variable(owner, view) if is_owner else self._part_of(owner, field.name, view)
        if field and not owner:
            return f"the {field.name}"
        if variable not in tree.arrivals:
            return f"that {variable.noun or 'entity'}"
        if hop and tree.is_chained(hop) and self._is_spelt_out(variable, view):
            return self._part_of(hop.source, hop.role.name, view)
        if not hop or view.variable is not tree.subject or variable not in tree.shown:
            return f"the {self.noun(variable)}"
        noun = self.noun(variable)
        if tie := self.tie(variable, view, is_plural=False):
            return f"the {noun}{tie}"
        return f"{view.own} {noun}" if noun == self._bare_noun(variable) else so_many(noun, 1, None)

    def _is_spelt_out(self, variable: Variable, view: View) -> bool:
        """Whether the end of a chain is called by all of it. A shown one is not, beyond a step to many."""
        top = self._tree.top_of(variable)
        return top is view.variable or top in self._context.labels or variable not in self._tree.shown

    def _part_of(self, owner: Variable, name: str, view: View) -> str:
        if owner is view.variable:
            return f"{view.own} {name}"
        whole, noun = self._variable(owner, view), self._bare_noun(owner)
        if name.startswith(f"{noun} ") and whole.endswith(f" {noun}"):
            return whole + name.removeprefix(noun)
        return f"the {name} of {whole}" if self.tie(owner, view, False) else f"{whole}'s {name}"

    def of_hop(self, hop: Hop) -> str:
        labels = self._context.labels
        source, target = (labels.get(each) or f"the {self.noun(each)}" for each in (hop.source, hop.target))
        return edge_in_words(
            hop.role.name,
            hop.role.is_noun,
            *((target, source) if hop.role.is_backwards else (source, target)),
        )


def edge_in_words(name: str, is_noun: bool, subject: str, object: str) -> str:
    return f"{subject}'s {name} is {object}" if is_noun else f"{subject} {name} {object}"

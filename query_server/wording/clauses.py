"""Conditions as the clauses that follow a noun: "whose price is below 5", "with no order"."""

import re
from math import ceil, floor

from query_server.algebra.nodes import FALSE, Constant
from query_server.language.english import agreeing, listed, plural, singular, so_many
from query_server.wording import templates
from query_server.wording.nouns import View, edge_in_words, view_as, view_of
from query_server.wording.phrases import NounPhrases
from query_server.wording.terms import (
    FLIPPED,
    Figure,
    Formula,
    Hop,
    Ordering,
    Outline,
    Subquery,
    Term,
    Variable,
    kind_of,
)
from query_server.wording.tree import Tree

_MOST_LISTED = 12


class Phrases(NounPhrases):
    """All the words for one tree."""

    def things(self, variable: Variable, is_plural: bool = True) -> str:
        """Its noun, with all of its clauses."""
        noun = self.noun(variable)
        return f"{plural(noun) if is_plural else noun} {self.clauses(view_of(variable, is_plural))}".rstrip()

    def clauses(self, view: View) -> str:
        return " and ".join(self.each_clause(view))

    def each_clause(self, view: View) -> list[str]:
        """All that is asked of the view's variable, apart from what is asked of other shown ones."""
        tree, variable = self._tree, view.variable
        if variable is None:
            return []
        self.said.add(variable)
        conditions = tree.conditions.get(variable, ())
        say = self._grouped if len(conditions) > 1 else self.clause
        found = [say(each, view, False) for each in conditions]
        for hop in tree.hops_from(variable):
            if tree.is_chained(hop) and hop.target in tree.mentioned:
                if rest := self.clauses(view_of(hop.target, is_plural=False)):
                    found.append(f"whose {hop.role.name} is one {rest}")
            elif hop.target in tree.absent:
                found.append(self._branch(hop, 0, 0, view))
            elif hop.target not in tree.shown and hop.target not in tree.outline.optional:
                is_bare = hop.target not in tree.mentioned and not tree.hops_from(hop.target)
                if hop.role.is_lacked or not (is_bare and tree.named):
                    found.append(self._branch(hop, 1, None, view))
        return found

    def clause(self, condition: Term, view: View, denied: bool = False) -> str:
        if type(condition) is Subquery and condition.is_exists:
            return self._exists(condition.outline, int(not denied), 0 if denied else None, view)
        if type(condition) is not Formula or kind_of(condition) != "boolean":
            return self._about(condition, "is false" if denied else "is true", view)
        function, arguments = condition
        if function == "not":
            return self.clause(arguments[0], view, not denied)
        if function == "coalesce" and arguments[1:] == (FALSE,):
            clause = self.clause(arguments[0], view)
            return _other_than(clause, view) if denied else clause
        if function in ("and", "or"):
            said = [self._grouped(each, view, denied) for each in arguments]
            return " or ".join(said) if (function == "or") != denied else " and ".join(said)
        if function in FLIPPED and self._is_own(arguments[1], view) and not self._is_own(arguments[0], view):
            function, arguments = FLIPPED[function], arguments[::-1]
        if not denied and (bound := self._count(function, arguments, view) or self._lead(condition, view)):
            return bound
        first = arguments[0]
        if function == "is_empty" and type(first) is Variable and first.owner is view.variable:
            return f"with {so_many(first.noun, *((1, None) if denied else (0, 0)))}"
        if predicate := self._predicate(function, arguments, view, denied):
            return self._about(first, predicate, view)
        return f"where ({self._formula(condition, view)}) is {'false' if denied else 'true'}"

    def statement(self, condition: Term, view: View) -> str:
        """Such as "their price is below 5"."""
        if type(condition) is Formula and condition.function == "and":
            return " and ".join(
                as_statement(self._grouped(each, view, False), view) for each in condition.arguments
            )
        return as_statement(self.clause(condition, view), view)

    def _grouped(self, condition: Term, view: View, denied: bool) -> str:
        is_compound = type(condition) is Formula and condition.function in ("and", "or")
        return (
            f"({self.clause(condition, view, denied)})"
            if is_compound
            else self.clause(condition, view, denied)
        )

    def _is_own(self, term: Term, view: View) -> bool:
        holder = self._tree.holder(term) if type(term) is Variable else None
        return holder is not None and self._tree.top_of(holder) is view.variable

    def _about(self, term: Term, predicate: str, view: View) -> str:
        if term is view.variable and not view.is_named:
            return f"that {agreeing(predicate, view.is_plural)}"
        subject = self.phrase(term, view)
        if subject.startswith(f"{view.own} "):
            return f"whose{subject.removeprefix(view.own)} {predicate}"
        return f"where {subject} {predicate}"

    def _predicate(self, function: str, arguments: tuple[Term, ...], view: View, denied: bool) -> str:
        match arguments:
            case (Variable(field=own), Variable(field=theirs) as outer) if own and own is theirs:
                if function == "=" and not self._tree.holder(outer):
                    return f"is {'not ' * denied}the same"
        if function == "among":
            among = self._context.describe(arguments[1].outline, True)  # type: ignore[union-attr]
            return templates.PREDICATES[function][denied].format("", among)
        said = [
            self._part_of(each.owner, each.field.name, view)
            if type(each) is Variable and each.owner and each.field and each.field.is_name
            else self.phrase(each, view, function in templates.QUOTING)
            for each in arguments[1:]
        ]
        if function == "in":
            choices = list(dict.fromkeys(said))
            if len(choices) > _MOST_LISTED:
                choices[_MOST_LISTED - 1 :] = [f"one of {len(choices) - _MOST_LISTED + 1} more"]
            return f"is {'not ' * denied}{listed(choices, 'or')}"
        is_of_dates = function in templates.DATE_PREDICATES and kind_of(arguments[0]) == "date"
        forms = (templates.DATE_PREDICATES if is_of_dates else templates.PREDICATES).get(function)
        return forms[denied].format("", *said) if forms else ""

    def superlative(self, top: Ordering, view: View) -> str:
        """Such as "most orders" and "lowest price"."""
        measure = self.bare(top.by, view)
        if measure.startswith("number of ") and type(top.by) is not Variable:
            return f"{'most' if top.descending else 'fewest'} {measure.removeprefix('number of ')}"
        return f"{templates.extreme(kind_of(top.by), top.descending)} {measure}"

    def _lead(self, condition: Formula, view: View) -> str:
        """Such as "with the highest price within each category", for a bound on a rank."""
        match condition:
            case Formula("=" | "<=" as sign, (Figure("rank", order=(top,)) as rank, Constant(count))):
                is_plain = kind_of(top.by) in ("number", "date") and not top.empty_first
                if is_plain and isinstance(count, int | float) and (count == 1 or sign == "<="):
                    places = "" if count == 1 else f"in the first {count:g} places, "
                    return f"{places}with the {self.superlative(top, view)}{self._within(rank, view)}"
        return ""

    def _count(self, function: str, arguments: tuple[Term, ...], view: View) -> str:
        """Such as "with at least 3 orders", for bounds on a count."""
        counted, bounds = arguments[0], _count_bounds(function, arguments[1:])
        if not bounds:
            return ""
        if type(counted) is Subquery and (inner := counted.outline).outer and inner.keys == []:
            figure, hops = next(iter(inner.columns.values())), inner.hops.get(inner.outer, [])
            if type(figure) is Figure and figure.function == "count" and not figure.where and len(hops) == 1:
                ends = [figure.of] if figure.distinct else Tree(inner, inner.outer).grain(inner.outer)
                if ends == [hops[0].target] and not inner.later_conditions:
                    return self._exists(inner, *bounds, view)
        elif type(counted) is Figure and counted.function == "count" and counted.within is None:
            rows = self.bare(counted, view).removeprefix("number of ")
            head, *rest = re.split(r"(?= (?:that|whose|with|where) )", rows, maxsplit=1)
            return f"with {so_many(singular(head), *bounds)}{''.join(rest)}"
        return ""

    def _exists(self, inner: Outline, at_least: int, at_most: int | None, view: View) -> str:
        hops, is_plain = (
            inner.hops.get(inner.outer, []) if inner.outer else [],
            (at_least, at_most) == (1, None),
        )
        is_simple = not (inner.keys or inner.later_conditions or inner.sources or inner.offset)
        if inner.outer and hops and is_simple:
            apart = None if is_plain or len(hops) > 1 else hops[0].target
            tree = Tree(inner, inner.outer, apart=apart)
            if sum(hop is None for hop in tree.arrivals.values()) == 1:
                phrases, own = Phrases(self._context, tree), view
                if inner.outer is not view.variable:
                    own = view_as(inner.outer, self._variable(inner.outer, view))
                if apart and inner.outer not in tree.conditions:
                    clause = phrases._branch(hops[0], at_least, at_most, own)
                else:
                    clause = phrases.clauses(own)
                    clause = clause if is_plain else _other_than(clause, own)
                return clause if own is view else _as_clause(as_statement(clause, own), view)
        rows = self._context.describe(inner, True).removeprefix("the ")
        return f"where there are {'no' if at_most == 0 else 'some'} {rows}"

    def _branch(self, hop: Hop, at_least: int, at_most: int | None, view: View) -> str:
        role, target = hop.role, hop.target
        is_plain, are_several = (at_least, at_most) == (1, None), at_least > 1 or (at_most or 0) > 1
        named = self._named(target) if is_plain or at_most == 0 else ""
        noun = self.noun(target)
        rest = self.clauses(view_of(target, are_several))
        other = named or f"{so_many(noun, at_least, at_most)} {rest}".rstrip()
        if role.is_possessive and named and is_plain:
            return f"whose {noun} is {named}"
        if role.is_possessive or role.is_obvious:
            return f"{'with' if is_plain else 'without'} the {noun} {named}" if named else f"with {other}"
        if view.is_named:
            ends = (other, view.object) if role.is_backwards else (view.subject, other)
            name = agreeing(role.name, are_several and role.is_backwards and not role.is_noun)
            clause = f"where {edge_in_words(name, role.is_noun, *ends)}"
            clause = f"where {view.subject} is the {name} of {other}" if role.is_noun else clause
        elif role.is_noun:
            clause = f"that {agreeing('is', view.is_plural)} the {role.name} of {other}"
        elif role.is_backwards:
            clause = f"that {other} {agreeing(role.name, are_several)}"
        else:
            clause = f"that {agreeing(role.name, view.is_plural)} {other}"
        return _other_than(clause, view) if named and not is_plain else clause

    def _named(self, variable: Variable) -> str:
        """The names that a variable may have, if nothing else is asked of it."""
        conditions = self._tree.conditions.get(variable, ())
        if (
            len(conditions) != 1
            or type(test := conditions[0]) is not Formula
            or test.function not in ("=", "in")
        ):
            return ""
        tested, *choices = test.arguments
        is_name = (
            type(tested) is Variable and tested.owner is variable and tested.field and tested.field.is_name
        )
        hops = self._tree.hops_from(variable)
        if not (tested is variable or is_name) or any(hop.target is not tested for hop in hops):
            return ""
        if not all(type(each) is Constant for each in choices):
            return ""
        return self._predicate("in", test.arguments, View(variable), denied=False).removeprefix("is ")

    # What is left

    def remarks(self) -> list[str]:
        """How the shown variables are joined, and the clauses that nothing has said yet."""
        tree = self._tree
        hops = [
            hop for hop in tree.arrivals.values() if hop and hop.target in tree.shown and not hop.target.field
        ]
        found = []
        if not all(map(self._goes_without_saying, hops)):
            found.append(f"joined where {listed([self.of_hop(hop) for hop in hops], 'and')}")
        elif hidden := [
            plural(self.noun(hop.target))
            for hop in hops
            if hop.target not in tree.named and not self._is_in_a_name(hop)
        ]:
            found.append(f"joined through {listed(hidden, 'and')}")
        for variable, hop in tree.arrivals.items():
            if not hop and variable is not tree.subject:
                found.append(f"paired with {self.things(variable)}")
            elif (
                variable in tree.shown
                and variable not in self.said
                and (clauses := self.clauses(View(variable)))
            ):
                found.append(f"only {plural(self.noun(variable))} {clauses}")
        return found

    def _is_in_a_name(self, hop: Hop) -> bool:
        """As the album is in "their album's artist"."""
        tree = self._tree
        chains = [tree.path_to(each) for each in tree.named if tree.top_of(each) is tree.subject]
        return any(hop in chain for chain in chains)

    def _goes_without_saying(self, hop: Hop) -> bool:
        tree = self._tree
        is_named = hop.target in tree.named
        is_direct = hop.source is tree.subject and (self.is_per_subject or tree.outline.keys is None)
        if hop.role.is_possessive:
            return hop.role.is_obvious or is_named or tree.top_of(hop.target) is tree.subject
        return hop.role.is_obvious or (is_named and is_direct)


def as_statement(clause: str, view: View) -> str:
    """Makes "its price is below 5" of "whose price is below 5"."""
    opening, _, rest = clause.partition(" ")
    if opening == "where":
        return rest
    if opening == "whose":
        return f"{view.own} {rest}"
    if opening == "that" and rest.startswith(("is ", "are ", "was ", "were ")):
        return f"{view.subject} {rest}"
    if opening in ("with", "without"):
        return f"{view.subject} {agreeing('has' if opening == 'with' else 'lacks', view.is_plural)} {rest}"
    one = "" if opening != "that" else "ones " if view.is_plural else "one "
    return f"{view.subject} {agreeing('is', view.is_plural)} {one}{clause}"


def _as_clause(statement: str, view: View) -> str:
    return (
        f"whose{statement.removeprefix(view.own)}"
        if statement.startswith(f"{view.own} ")
        else f"where {statement}"
    )


def _other_than(clause: str, view: View) -> str:
    if view.is_named:
        return f"where not: {as_statement(clause, view)}"
    return f"other than {'those' if view.is_plural else 'one'} {clause}"


def _count_bounds(function: str, given: tuple[Term, ...]) -> tuple[int, int | None] | None:
    values = [each.value for each in given if type(each) is Constant and type(each.value) is float]
    if not values or len(values) < len(given) or min(values) < 0:
        return None
    low, high = ceil(values[0]), floor(values[-1])
    bounds: dict[str, tuple[int, int | None]] = {
        ">=": (low, None),
        ">": (high + 1, None),
        "<=": (0, high),
        "<": (0, low - 1),
        "=": (low, high),
        "between": (low, high),
    }
    least, most = bounds.get(function, (0, None))
    return (least, most) if (most is None and least) or (most is not None and least <= most) else None

"""Terms as noun phrases ("their supplier's country"), and conditions as clauses ("with no order")."""

import re
from collections.abc import Callable, Sequence
from math import ceil, floor
from typing import NamedTuple

from query_server.algebra.nodes import FALSE, Constant
from query_server.language.english import agreeing, listed, ordinal, plural, singular, so_many
from query_server.wording import templates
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
from query_server.wording.vocabulary import Field

_MOST_LISTED = 12
_RANKS = {"row_number": "position", "rank": "rank", "dense_rank": "rank without gaps"}


class View(NamedTuple):
    """The variable that a phrase is about, and the words that refer to it."""

    variable: Variable | None
    own: str = "their"
    subject: str = "they"
    object: str = "them"
    is_plural: bool = True


def view_of(variable: Variable | None, is_plural: bool) -> View:
    return View(variable) if is_plural else View(variable, "its", "it", "it", False)


def view_as(variable: Variable, name: str) -> View:
    return View(variable, f"{name}'s", name, name, False)


class Context(NamedTuple):
    """What all the phrases of a query share."""

    names: dict[str, str]
    """Of entities, by id."""
    labels: dict[Variable, str]
    """For the variables that go by a letter or the like."""
    describe: Callable[[Outline, bool], str]
    """A subquery that stands by itself, as one thing or as several."""


class Phrases:
    def __init__(self, context: Context, tree: Tree) -> None:
        self._context, self._tree = context, tree
        self.is_per_subject = False
        """Totals are over what each subject has, rather than over the subjects."""
        self.said: set[Variable] = set()
        """The variables whose clauses have been given out."""
        self.counted: Variable | None = None
        """A total says the clauses of this one itself."""

    # Nouns

    def noun(self, variable: Variable) -> str:
        """Two variables that would be called alike are told apart by "other", or by a number."""
        tree, noun = self._tree, self._bare_noun(variable)
        if variable in tree.outline.others:
            return f"other {noun}"
        if (not tree.arrivals.get(variable, True) and variable is tree.subject) or len(tree.arrivals) == 1:
            return noun
        alike = [
            each
            for each in tree.arrivals
            if (each is variable or each in tree.shown) and self._bare_noun(each) == noun
        ]
        place = alike.index(variable) if variable in tree.shown else 0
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

    def things(self, variable: Variable, is_plural: bool = True) -> str:
        """Its noun, with all of its clauses."""
        noun = self.noun(variable)
        return f"{plural(noun) if is_plural else noun} {self.clauses(view_of(variable, is_plural))}".rstrip()

    def phrase(self, term: Term, view: View, quoted: bool = False) -> str:
        if type(term) is Variable:
            return self._variable(term, view)
        if type(term) is Constant:
            is_entity = term.type == "entity" and term.value is not None
            id = str(term.value)
            return self._context.names.get(id, id) if is_entity else templates.spelt(term, quoted)
        if type(term) is Figure:
            return self._total(term, view) if term.within is None else self._window(term, view)
        if type(term) is Formula and (text := self._formula(term, view)):
            return text
        if type(term) is Subquery and not term.is_exists:
            return self._scalar(term.outline, view)
        return f"whether {self.statement(term, view)}"

    def bare(self, term: Term, view: View) -> str:
        """Without "the" or "their"."""
        return self.phrase(term, view).removeprefix(f"{view.own} ").removeprefix("the ")

    def key(self, term: Term, view: View) -> str:
        """What groups are formed by. "Month" says enough where there is only one date."""
        match term:
            case Variable(owner=Variable() as owner, field=Field(is_name=True, is_unique=False, name=name)):
                return name if name.startswith(self.noun(owner)) else f"{self.noun(owner)} {name}"
            case Formula(_, (Variable(field=Field(is_only_date=True)) as date, *_)) if (
                date.owner is view.variable
            ):
                return self.bare(term, view).removesuffix(f" of {self.phrase(date, view)}")
        return (
            self.noun(term) if term is view.variable else self.bare(term, view).replace(f" {view.own} ", " ")
        )

    def ordering(self, order: Sequence[Ordering], view: View) -> str:
        said = []
        for by, descending, empty_first in order:
            is_lacked = type(by) is Variable and by.field and by.field.is_lacked
            direction = templates.direction(kind_of(by), descending)
            said.append(
                f"{self.key(by, view)} ({direction}{', after the empty' * bool(empty_first and is_lacked)})"
            )
        return ", then by ".join(said)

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

    def _formula(self, formula: Formula, view: View) -> str:
        """Empty for a condition."""
        function, arguments = formula
        if not arguments:
            return templates.NOUNS[function]
        first = arguments[0]
        if function in ("share", "percentage"):
            return self._share(formula, view)
        if function == "if":
            then, otherwise = (self.phrase(each, view, quoted=True) for each in arguments[1:])
            return f"{then} if {self.statement(first, view)}, or else {otherwise}"
        if function not in templates.NOUNS and function not in templates.OPERATORS | templates.CHAINS:
            return ""
        if function in ("id", "description") and type(first) is Variable:
            return self._part_of(first, function, view)
        said = [self._operand(each, view, function in templates.QUOTING) for each in arguments]
        if function in templates.NOUNS:
            return templates.NOUNS[function].format(*said).removesuffix(" to 0 decimals")
        if said[0].startswith(f"{view.own} "):
            said[1:] = [each.removeprefix(f"{view.own} ") for each in said[1:]]
        return (templates.CHAINS.get(function) or f" {templates.OPERATORS[function]} ").join(said)

    def _operand(self, term: Term, view: View, quoted: bool = False) -> str:
        text = self.phrase(term, view, quoted)
        is_compound = type(term) is Formula and term.function in (
            "if",
            *templates.OPERATORS,
            *templates.CHAINS,
        )
        return f"({text})" if is_compound else text

    # Totals

    def _total(self, figure: Figure, view: View) -> str:
        tree, of = self._tree, figure.of
        counts_rows = figure.function == "count" and not figure.distinct
        totalled = self.totalled(figure)
        if not totalled:
            combined = listed([self.noun(each) for each in self.grain()], "and")
            rows, tie = f"combinations of {combined}" if combined else "rows", ""
        else:
            rows, tie = plural(self.noun(totalled)), self.tie(totalled, view, True) * self.is_per_subject
        inner = View(totalled or tree.subject)
        clauses = []
        if totalled and totalled is self.counted:
            self.counted = None  # A condition on these rows may test an enclosing total of them.
            clauses, self.counted = [self.clauses(inner)], totalled
        if (
            counts_rows
            and type(of) is Variable
            and of.field
            and of.field.is_lacked
            and of not in tree.arrivals
        ):
            clauses.append(f"with {so_many(self.bare(of, inner), 1, None)}")
        if figure.where:
            clauses.append(self.clause(figure.where, inner))
        rows = " ".join(filter(None, [rows + tie, " and ".join(filter(None, clauses))]))
        is_own = self.is_per_subject and not tie
        if of is None or counts_rows or (figure.function == "count" and of is totalled):
            is_repeated = figure.distinct and [totalled] != self.grain()
            return f"{view.own if is_own else 'the'} number of {'different ' * is_repeated}{rows}"
        measure = self.measure(figure, self.measured(of, inner))
        if self.is_per_subject and totalled is tree.subject and not clauses:
            return f"{view.own} {measure}"
        return f"the {measure} of {f'{view.own} ' * is_own}{rows}"

    def totalled(self, figure: Figure) -> Variable | None:
        """The variable whose rows a total is over."""
        tree, grain = self._tree, self.grain()
        mentioned = tree.variables_in(figure.of)
        if not mentioned or (figure.function == "count" and not figure.distinct):
            return grain[0] if len(grain) == 1 else None
        deepest = max(mentioned, key=lambda each: len(tree.path_to(tree.top_of(each))))
        if figure.function == "count" and deepest is figure.of:
            return deepest
        return tree.top_of(deepest) if len(mentioned) > 1 or deepest.field else deepest

    def grain(self) -> list[Variable]:
        return self._tree.grain(self._tree.subject if self.is_per_subject else None)

    def measured(self, term: Term, view: View) -> str:
        return "name" if term is view.variable else self._operand(term, view).replace(f"{view.own} ", "", 1)

    def measure(self, figure: Figure, what: str) -> str:
        """Such as "mean price"."""
        function, what = figure.function, what.removeprefix("the ")
        several = plural(singular(what))
        if function == "count":
            return f"number of {'different ' * figure.distinct}{several}"
        if function == "joined":
            return f"list of {'different ' * figure.distinct}{several}"
        if function in ("least", "greatest"):
            return f"{templates.extreme(kind_of(figure.of), function == 'greatest')} {what}"
        if function == "first":
            return f"first {what} by {self.ordering(figure.order, View(self.totalled(figure)))}"
        if figure.distinct:
            return f"{function} of the different {several}"
        if function == "sum":
            return f"summed {what}" if "total" in what.split() else f"total {what}"
        return f"{function} {what}"

    def _window(self, figure: Figure, view: View) -> str:
        function, back = figure.function, figure.back or 0
        what = self.measured(figure.of, view) if figure.of else "row"
        if function in _RANKS:
            text = _RANKS[function]
        elif function == "previous":
            far = f"{ordinal(abs(back))} " if abs(back) > 1 else ""
            text = f"{far}{'next' if back < 0 else 'previous'} {what}"
        elif function == "first":
            text = f"first {what.removeprefix('the ')}"
        else:
            is_of_total = type(figure.of) is Figure
            text = self.measure(figure, what) if not is_of_total else f"{self.measure(figure, '')}of {what}"
            reach = "running" if figure.order else "overall"
            text = f"{reach} {text}" if figure.back is None else f"{text} in the last {back + 1} rows"
        order = f" by {self.ordering(figure.order, view)}" if figure.order else ""
        return f"{view.own} {text}{order}{self._within(figure, view)}"

    def _within(self, figure: Figure, view: View) -> str:
        groups = [self.key(each, view) for each in figure.within or ()]
        return f" within each {listed(groups, 'and')}" if groups else ""

    def _share(self, share: Formula, view: View) -> str:
        part, whole = share.arguments
        if type(whole) is Figure and whole.within is not None:
            of = self.bare(part, view) + self._within(whole, view)
            return f"{view.own} {share.function} of the overall {of}"
        if type(part) is Figure and part.function == "count":
            return self._total(part, view).replace("number of", f"{share.function} of", 1)
        where = self.clause(part.where, View(self.totalled(part)))  # type: ignore[union-attr, arg-type]
        return f"the {share.function} of {self.phrase(whole, view)} that comes from those {where}"

    def _scalar(self, inner: Outline, view: View) -> str:
        (column,) = inner.columns.values()
        if not (inner.outer and inner.keys == [] and not inner.later_conditions and not inner.sources):
            return self._context.describe(inner, False)
        if inner.outer is not view.variable:
            view = view_as(inner.outer, self._variable(inner.outer, view))
        phrases = Phrases(
            self._context, Tree(inner, inner.outer, [column, *Tree(inner, inner.outer).grain(inner.outer)])
        )
        phrases.is_per_subject = True
        phrases.counted = phrases.totalled(column) if type(column) is Figure else None
        text = phrases.phrase(column, view)
        rest = phrases.remarks()
        return f"{text} ({'; '.join(rest)})" if rest else text

    # Clauses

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
        if not denied and (counted := self._count(function, arguments, view)):
            return counted
        first = arguments[0]
        if function == "is_empty" and type(first) is Variable and first.owner is view.variable:
            return f"with {so_many(first.noun, *((1, None) if denied else (0, 0)))}"
        if predicate := self._predicate(function, arguments, view, denied):
            return self._about(first, predicate, view)
        return f"where ({self._formula(condition, view)}) is {'false' if denied else 'true'}"

    def statement(self, condition: Term, view: View) -> str:
        """Such as "their price is below 5"."""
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
        if term is view.variable:
            return f"that {agreeing(predicate, view.is_plural)}"
        subject = self.phrase(term, view)
        if subject.startswith(f"{view.own} "):
            return f"whose{subject.removeprefix(view.own)} {predicate}"
        return f"where {subject} {predicate}"

    def _predicate(self, function: str, arguments: tuple[Term, ...], view: View, denied: bool) -> str:
        if function == "among":
            among = self._context.describe(arguments[1].outline, True)  # type: ignore[union-attr]
            return templates.PREDICATES[function][denied].format("", among)
        said = [self.phrase(each, view, function in templates.QUOTING) for each in arguments[1:]]
        if function == "in":
            choices = list(dict.fromkeys(said))
            if len(choices) > _MOST_LISTED:
                choices[_MOST_LISTED - 1 :] = [f"one of {len(choices) - _MOST_LISTED + 1} more"]
            return f"is {'not ' * denied}{listed(choices, 'or')}"
        is_of_dates = function in templates.DATE_PREDICATES and kind_of(arguments[0]) == "date"
        forms = (templates.DATE_PREDICATES if is_of_dates else templates.PREDICATES).get(function)
        return forms[denied].format("", *said) if forms else ""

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
        if role.is_noun:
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

"""An outline's variables as a tree that hangs from the one that a sentence is about."""

from collections.abc import Iterable

from query_server.wording.terms import Figure, Formula, Hop, Outline, Term, Variable, parts
from query_server.wording.vocabulary import Field


class Tree:
    """It decides where each condition is said.

    A branch that holds nothing *shown* becomes a clause: "customers with an order whose…". A *chain* of steps
    to one thing each is a possessive: "whose album's artist". A condition is said at the top of its chain.
    """

    def __init__(
        self, outline: Outline, subject: Variable, shown: Iterable[Term] = (), apart: Variable | None = None
    ) -> None:
        """`apart` is never part of a chain, as it is counted or denied."""
        self.outline, self.subject, self._apart = outline, subject, apart
        self.arrivals: dict[Variable, Hop | None] = {}
        """Parents first. A root has None."""
        for root in (subject, *outline.variables):
            if root not in self.arrivals:
                self._add(root, None)
        self.named: set[Variable] = set()
        """Those that a column, a key or an order speaks of."""
        shown = list(shown)
        for term in shown:
            self.named.update(self.variables_in(term))
        self.shown = self._with_parents(self.named)
        self.conditions: dict[Variable, list[Term]] = {}
        self.absent: set[Variable] = set()
        """The ends of optional steps that must lead nowhere."""
        tested: list[Variable] = []
        for condition in outline.conditions:
            if _goes_without_saying(condition, shown) or _is_skipped_anyway(condition, outline):
                continue
            mentioned = self.variables_in(condition)
            if mentioned and self._denies(condition, mentioned[0]):
                self.absent.add(mentioned[0])
                continue
            tested += mentioned
            tops = [self.top_of(each) for each in mentioned] or [subject]
            home = max(tops, key=list(self.arrivals).index) if len(tops) > 1 else tops[0]
            self.conditions.setdefault(home, []).append(condition)
        self.mentioned = self.shown | self._with_parents(tested)

    def variables_in(self, term: Term | None) -> list[Variable]:
        """Those of the tree that a term speaks of, by themselves or by an attribute."""
        found = [self.holder(each) for each in parts(term) if type(each) is Variable]
        return [each for each in found if each]

    def holder(self, variable: Variable | None) -> Variable | None:
        while variable and variable not in self.arrivals:
            variable = variable.owner
        return variable

    def hops_from(self, variable: Variable) -> list[Hop]:
        return [hop for hop in self.outline.hops.get(variable, ()) if self.arrivals[hop.target] is hop]

    def is_chained(self, hop: Hop) -> bool:
        is_one = hop.role.is_single or hop.target.field is not None
        return (
            hop.role.is_possessive
            and is_one
            and hop.target is not self._apart
            and hop.target not in self.absent
        )

    def top_of(self, variable: Variable) -> Variable:
        while (hop := self.arrivals.get(variable)) and self.is_chained(hop):
            variable = hop.source
        return variable

    def path_to(self, variable: Variable) -> list[Hop]:
        hop = self.arrivals.get(variable)
        return [*self.path_to(hop.source), hop] if hop else []

    def grain(self, given: Variable | None = None) -> list[Variable]:
        """The fewest variables that tell rows apart, beside a given one. An order tells its customer."""
        hops = self.outline.hops
        needed = [each for each in self.arrivals if each not in self.absent]
        for variable in reversed(needed[:]):
            if variable is not given and self._is_told(variable, needed, hops.get(variable, [])):
                needed.remove(variable)
        return [each for each in needed if each is not given]

    def _is_told(self, variable: Variable, by: list[Variable], hops: list[Hop]) -> bool:
        """Whether steps to one node each lead from one of some variables to this one."""
        for hop in hops:
            onward = self.outline.hops[hop.target]
            if any(back.target is variable and back.role.is_single for back in onward) and (
                hop.target in by
                or self._is_told(hop.target, by, [each for each in onward if each.target is not variable])
            ):
                return True
        return False

    def _add(self, variable: Variable, arrival: Hop | None) -> None:
        self.arrivals[variable] = arrival
        for hop in self.outline.hops.get(variable, ()):
            if hop.target not in self.arrivals:
                self._add(hop.target, hop)

    def _with_parents(self, variables: Iterable[Variable]) -> set[Variable]:
        found = {self.subject}
        for variable in variables:
            while variable not in found:
                found.add(variable)
                variable = hop.source if (hop := self.arrivals[variable]) else variable
        return found

    def _denies(self, condition: Term, variable: Variable) -> bool:
        if type(condition) is not Formula or condition.function != "is_empty" or variable in self.shown:
            return False
        (empty,), hop, arrival = (
            condition.arguments,
            self.outline.optional.get(variable),
            self.arrivals[variable],
        )
        is_always_there = type(empty) is Variable and (
            empty is variable or not (empty.field and empty.field.is_lacked)
        )
        return bool(hop and arrival and hop.source is arrival.source and is_always_there)


def _goes_without_saying(condition: Term, shown: list[Term]) -> bool:
    """That a column is not empty, where it never is."""
    match condition:
        case Formula("or", choices):
            return any(_goes_without_saying(each, shown) for each in choices)
        case Formula("not", (Formula("is_empty", (Variable(field=Field(is_lacked=False)) as value,)),)):
            return value in shown
    return False


def _is_skipped_anyway(condition: Term, outline: Outline) -> bool:
    """That a value is not empty, where only totals of it are asked for."""
    match condition:
        case Formula("not", (Formula("is_empty", (value,)),)) if outline.keys == []:
            return all(type(each) is Figure and each.of is value for each in outline.columns.values())
    return False


def subject_of(outline: Outline) -> tuple[Variable, bool]:
    """What a sentence is about, and whether there is a group for each of those."""
    first = outline.outer or next(iter(outline.variables), Variable(""))
    if outline.keys is None and len(outline.variables) < 2:
        return next(iter(outline.variables), first), False
    tree = Tree(Outline(outline.variables, outline.hops), first)
    terms = [*outline.columns.values(), *(each.by for each in outline.order), *outline.later_conditions]
    if outline.keys is None:
        mentioned = [each for term in terms for each in tree.variables_in(term) if each is not outline.outer]
        return _entity(mentioned[0]) if mentioned else first, False
    told = [
        _entity(each)
        for each in outline.keys
        if type(each) is Variable and tree.holder(each) and (not each.field or each.field.is_unique)
    ]
    if told := [each for each in told if each in tree.arrivals and each not in outline.sources]:
        return told[0], True
    grain = tree.grain()
    figures = [part for term in terms for part in parts(term) if type(part) is Figure and part.within is None]
    totalled = [
        each
        for figure in figures
        if figure.function != "count" or figure.distinct
        for each in tree.variables_in(figure.of)
    ]
    return _entity((totalled or grain or [first])[0]), False


def _entity(variable: Variable) -> Variable:
    return variable.owner if variable.field and variable.owner else variable

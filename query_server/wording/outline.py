"""Folds a relation's operators into outlines, each of which one sentence can say."""

from collections.abc import Callable, Mapping

from query_server.algebra import nodes
from query_server.algebra.nodes import Constant, Expression, Relation, conjuncts
from query_server.language.english import plural
from query_server.wording.terms import (
    Combination,
    Figure,
    Formula,
    Hop,
    Ordering,
    Outline,
    Subquery,
    Term,
    Variable,
    formula,
    kind_of,
    total,
    value_called,
    with_ranges,
)
from query_server.wording.vocabulary import Vocabulary, noun_of

Scope = Mapping[str, Term]
_FAILS_IF_EMPTY = frozenset(["=", "<>", "<", "<=", ">", ">=", "in", "between", "during", "contains", "like"])


class Outliner:
    def __init__(self, vocabulary: Vocabulary, titles: Callable[[Outline], list[str]]) -> None:
        self._vocabulary, self._titles = vocabulary, titles
        self._last: tuple[Scope, nodes.Scalar, Subquery] | None = None
        self.entities: set[str] = set()
        """The ids of those that it has met."""

    def outline(self, relation: Relation, outer: Scope) -> Outline:
        match relation:
            case nodes.Match():
                return self._match(relation, outer)
            case nodes.Join():
                return self._join(relation, outer)
            case nodes.Combine(operator, left, right):
                sides = self.outline(left, outer), self.outline(right, outer)
                return self._rows_of(Combination(operator, *sides), sides[0])
            case nodes.OneRow() | nodes.Rank():
                return Outline()
        outline = self.outline(relation.input, outer)
        if not _can_take(outline, relation):
            outline = self._rows_of(outline, outline)
        scope = {**outer, **outline.columns} if outer else outline.columns
        match relation:
            case nodes.Filter(_, condition):
                for each in self._add_conditions(outline, condition, scope):
                    _require(outline, each)
            case nodes.Project(_, columns):
                outline.columns = {name: self.term(each, scope) for name, each in columns}
            case nodes.Aggregate(_, keys, totals):
                outline.columns = {name: self.term(each, scope) for name, each in keys}
                outline.keys, outline.order = list(outline.columns.values()), ()
                outline.columns.update({name: self.figure(each, scope) for name, each in totals})
            case nodes.Window(_, added):
                outline.columns = outline.columns | {name: self.figure(each, scope) for name, each in added}
                outline.has_windows = True
            case nodes.Sort(_, order):
                outline.order = self._order(order, scope)
            case nodes.Limit(_, count, offset):
                outline.limit, outline.offset = count, offset
            case nodes.Distinct():
                outline.is_distinct = True
        return outline

    def term(self, expression: Expression, scope: Scope) -> Term:
        match expression:
            case nodes.Attribute(label, of):
                return self._attribute(scope[of], label)
            case nodes.Name(name):
                return scope[name]
            case nodes.Call(function, arguments):
                return formula(function, tuple([self.term(each, scope) for each in arguments]))
            case Constant():
                if expression.type == "entity":
                    self.entities.add(str(expression.value))
                return expression
        if type(expression) is nodes.Scalar:
            # Two bounds on one subquery are to be seen as a range.
            if self._last is None or self._last[0] is not scope or self._last[1] != expression:
                found = Subquery(self.outline(expression.query, scope))
                self._last = scope, expression, found
            return self._last[2]
        inner = self.outline(expression.query, scope)
        if type(expression) is not nodes.Among:
            return Subquery(inner, is_exists=True)
        value, (column,) = self.term(expression.value, scope), inner.columns.values()
        if _is_plain(inner, distinct=True) and self._link(inner, column, value):
            return Subquery(inner, is_exists=True)
        return Formula("among", (value, Subquery(inner)))

    def figure(self, given: nodes.Total | nodes.Windowed, scope: Scope) -> Term:
        of, order = self.term(given.of, scope) if given.of else None, self._order(given.order, scope)
        if isinstance(given, nodes.Windowed):
            within = tuple([self.term(each, scope) for each in given.within])
            return Figure(given.function, of, order=order, within=within, back=given.back)
        where = self.term(given.where, scope) if given.where else None
        return total(Figure(given.function, of, given.distinct, where, order))

    def _order(self, order: tuple[nodes.Order, ...], scope: Scope) -> tuple[Ordering, ...]:
        return tuple(
            [Ordering(self.term(each.by, scope), each.descending, each.empty_first) for each in order]
        )

    def _attribute(self, entity: Term, label: str) -> Term:
        field = self._vocabulary.field(label)
        if type(entity) is not Variable:
            return Formula("attribute", (entity, Constant(field.name)))
        if field.id not in entity.attributes:
            entity.attributes[field.id] = Variable(field.name, entity, field)
        return entity.attributes[field.id]

    def _match(self, match: nodes.Match, outer: Scope) -> Outline:
        outline, vocabulary = Outline(), self._vocabulary
        given = outer[match.start] if match.related else None
        if type(given) is Variable:
            outline.outer = start = given
        else:
            outline.variables.append(start := Variable(noun_of(match.type)))
            outline.conditions += [Formula("=", (start, given))] if given else []
        variables = {match.start: start}
        for each in match.steps:
            step = 2 * vocabulary.catalog.label(each.label, each.kind) + each.backwards
            source, field = variables[each.source], vocabulary.field_after(step)
            source.noun = source.noun or vocabulary.role(step ^ 1).noun
            target = variables[each.target] = Variable(vocabulary.role(step).noun, field and source, field)
            outline.variables.append(target)
            hop = self.add_hop(outline, source, step, target)
            if each.optional:
                outline.optional[target] = hop
        outline.columns.update(variables)
        if match.related:
            del outline.columns[match.start]
        return outline

    def add_hop(self, outline: Outline, source: Variable, step: int, target: Variable) -> Hop:
        hop = Hop(source, self._vocabulary.role(step), target)
        outline.hops.setdefault(source, []).append(hop)
        outline.hops.setdefault(target, []).append(Hop(target, self._vocabulary.role(step ^ 1), source))
        return hop

    def _join(self, join: nodes.Join, outer: Scope) -> Outline:
        left, right = self.outline(join.left, outer), self.outline(join.right, outer)
        left = left if _is_plain(left) else self._rows_of(left, left)
        right = right if _is_plain(right) and not right.outer else self._rows_of(right, right)
        added = set(right.variables)
        left.variables += right.variables
        left.conditions += right.conditions
        left.remarks += right.remarks
        left.others |= right.others
        left.hops |= right.hops
        left.optional |= right.optional
        left.sources |= right.sources
        left.columns = left.columns | right.columns
        self._add_conditions(left, join.on, {**outer, **left.columns})
        if join.kind == "inner":
            return left
        hops = [hop for each in left.hops.values() for hop in each if hop.target in added]
        joining = [hop for hop in hops if hop.source not in added]
        if joining and join.kind == "left":
            hop = joining[0]
            left.optional[hop.target] = hop._replace(role=hop.role._replace(is_lacked=True))
        else:
            noun = left.variables[0].noun if left.variables and join.kind == "left" else ""
            left.remarks.append(f"also {plural(noun or 'row')} that pair with none")
        return left

    def _add_conditions(self, outline: Outline, condition: Expression | None, scope: Scope) -> list[Term]:
        terms = with_ranges([self.term(each, scope) for each in conjuncts(condition)])
        if outline.keys is not None or outline.has_windows:
            outline.later_conditions += terms
            return []
        for term in terms:
            if _is_always_true(term):
                continue
            if type(term) is Formula and term.function == "=" and self._link(outline, *term.arguments):
                continue
            if (
                type(term) is Formula
                and term.function == "<>"
                and (other := _other(outline, *term.arguments))
            ):
                outline.others[other[1]] = other[0]
            else:
                outline.conditions.append(term)
        return terms

    def _link(self, outline: Outline, left: Term, right: Term) -> bool:
        """Where the equality of two terms is a foreign key that joins two trees, makes a hop of it."""
        if type(left) is not Variable or type(right) is not Variable:
            return False
        for own, theirs in ((left, right), (right, left)):
            if not (own.field and own.owner and theirs.field and theirs.owner):
                return False
            for label, column in own.field.refers_to:
                if column != theirs.field.id or theirs.owner in _reached(outline, own.owner):
                    continue
                outside = [each for each in (own.owner, theirs.owner) if each not in outline.variables]
                if len(outside) + (outline.outer is not None) <= 1:
                    outline.outer = outside[0] if outside else outline.outer
                    self.add_hop(outline, own.owner, 2 * label, theirs.owner)
                    return True
        return False

    def _rows_of(self, source: Outline | Combination, first: Outline) -> Outline:
        """A new outline over the rows of a result, whose columns are called as those of `first`."""
        row = Variable("row")
        for (name, term), title in zip(first.columns.items(), self._titles(first), strict=True):
            row.attributes[name] = value_called(title, kind_of(term), row)
        return Outline([row], sources={row: source}, columns=dict(row.attributes))


def _can_take(outline: Outline, operator: Relation) -> bool:
    """Whether an operator says the same in its fixed place in an outline as after all of it."""
    kind = type(operator)
    if kind is nodes.Project:
        return True
    if kind is nodes.Aggregate:
        return _is_plain(outline)
    if kind is nodes.Window:
        return outline.limit is None and not outline.is_distinct
    return outline.limit is None


def _is_plain(outline: Outline, distinct: bool = False) -> bool:
    is_whole = outline.limit is None and (distinct or not outline.is_distinct)
    return is_whole and outline.keys is None and not outline.has_windows


def _reached(outline: Outline, start: Variable) -> list[Variable]:
    reached = [start]
    for variable in reached:
        reached += [hop.target for hop in outline.hops.get(variable, ()) if hop.target not in reached]
    return reached


def _is_always_true(condition: Term) -> bool:
    """That two things of different types differ."""
    match condition:
        case Formula("<>", (Variable(field=None) as left, Variable(field=None) as right)):
            return bool(left.noun and right.noun) and left.noun != right.noun
    return False


def _other(outline: Outline, left: Term, right: Term) -> list[Variable] | None:
    """Two entities of one kind that must differ, in order, if "other" leaves no doubt about the first."""
    if type(left) is not Variable or type(right) is not Variable or left.field or right.field:
        return None
    alike = [each for each in (outline.outer, *outline.variables) if each and each.noun == left.noun]
    return alike if alike in ([left, right], [right, left]) else None


def _require(outline: Outline, condition: Term) -> None:
    """A step is no longer optional once a condition fails for the rows that lack it."""
    if outline.optional and type(condition) is Formula and condition.function in _FAILS_IF_EMPTY:
        for each in condition.arguments[:1]:
            variable = (each if each in outline.optional else each.owner) if type(each) is Variable else None
            while variable in outline.optional:
                variable = outline.optional.pop(variable).source

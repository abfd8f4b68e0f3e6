"""The rows of one table within a sketch's tree, with the cells and the conditions that parts ask of them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from query_server.algebra import nodes
from query_server.algebra.matching import MatchBuilder
from query_server.algebra.nodes import Constant, Expression, Relation, call, number
from query_server.infer.words.fields import Field
from query_server.infer.words.parts import Part, Term
from query_server.infer.words.trees import Forest, Tree
from query_server.language.figures import Figure
from query_server.schema.joining import Route

_OPPOSITES = {"=": "<>", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}


class Rows:
    def __init__(
        self, forest: Forest, tree: Tree, root: str, taken: set[str], outer: str = "", passed: int = 0
    ) -> None:
        """A subquery starts at the variable `outer`, to which so many ways of each route were `passed`."""
        self._forest, self._tree, self.root, self._passed = forest, tree, root, passed
        self._builder = MatchBuilder(root, taken, outer)
        self.variable = self._builder.start
        self.listed: set[Route] = {()}
        """The routes that are joined outright, so that a condition there is on the row itself."""
        self.conditions: list[Expression] = []
        self.inner: dict[int, Expression] = {}
        """For each filter that compares with a total, by the words that it claims, that total."""

    def relation(self) -> Relation:
        return nodes.filtered(self._builder.match(), self.conditions)

    def anew(self, root: str) -> "Rows":
        rows = Rows(self._forest, self._tree, root, self._builder.taken)
        rows.inner = self.inner
        return rows

    def related(self, route: Route) -> "Rows":
        """Those that lie beyond a route."""
        outer = self._builder.reach(route, optional=True)
        rows = Rows(
            self._forest, self._tree, self.root, self._builder.taken, outer, self._passed + len(route)
        )
        rows.inner = self.inner
        return rows

    def holding(self, field: Field) -> "Rows":
        """The related rows that have a field which lies beyond a way to several."""
        related = self.related(self.branch(field)[:-1])
        related.list_too([field])
        return related

    def route(self, field: Field) -> Route:
        route = self._forest.routes(self._tree, self.root)[field.table]
        if (
            field.way
            and route
            and route[-1].link == field.way.link
            and route[-1].backwards != field.way.backwards
        ):
            return route[self._passed : -1]
        return (*route, field.way)[self._passed :] if field.way else route[self._passed :]

    def branch(self, field: Field) -> Route:
        """Its route up to the first way that leads to several rows, or nothing if none does."""
        route = self.route(field)
        return next((route[: place + 1] for place, way in enumerate(route) if not way.to_one), ())

    def list_too(self, fields: Iterable[Field]) -> None:
        for route in map(self.route, fields):
            self.listed.update(route[:end] for end in range(len(route) + 1))

    def cells(self, term: Term) -> list[Expression]:
        """What shows a term: a name may have several columns."""
        if len(term.field.columns) < 2 and term.field.kind == "column":
            return [self.cell(term, as_stored=not term.period)]
        variable = self._builder.reach(self.route(term.field), optional=bool(self.root))
        return [nodes.Attribute(column.id, variable) for column in term.field.columns] or [
            nodes.Name(variable)
        ]

    def cell(self, term: Term, optional: bool = True, as_stored: bool = False) -> Expression:
        field = term.field
        if field.formula:
            return call(field.formula[0], *(self.cell(Term(each), optional) for each in field.formula[1:]))
        variable = self._builder.reach(self.route(field), optional)
        if field.kind != "column" or not field.columns:
            return nodes.Name(variable)
        cell: Expression = nodes.Attribute(field.columns[0].id, variable)
        if field.type != field.columns[0].type and not as_stored:
            cell = call(field.type, cell)
        if term.period == "month":
            return call("format_date", cell, Constant("%Y-%m"))
        if term.period in ("quarter", "week", "day"):
            return call("start_of", cell, Constant(term.period))
        return call(term.period, cell) if term.period else cell

    def total(self, term: Term, where: Expression | None = None) -> nodes.Total:
        if term.total == "count":
            return nodes.Total("count", where=where)
        if term.total == "distinct":
            return nodes.Total(
                "count", self.cell(term, bool(self.root), as_stored=True), distinct=True, where=where
            )
        return nodes.Total(term.total, self.cell(term), where=where)  # type: ignore[arg-type]

    def only(self, term: Term) -> Expression:
        """A total of all these rows, as one value."""
        total = self.total(term)
        return nodes.Scalar(nodes.Aggregate(self.relation(), (), (("total", total),)))

    def only_of_related(self, term: Term) -> Expression:
        self.cell(term, optional=False)
        return self.only(term._replace(total="count") if term.field.kind == "table" else term)

    def meeting(self, parts: Sequence[Part], optional: bool = False) -> list[Expression]:
        """Parts that lie beyond one way to several rows hold of one of those rows."""
        found: list[Expression] = []
        beyond: dict[Route, list[Part]] = defaultdict(list)
        for part in parts:
            route = self.route(part.term.field)
            ends = (
                end
                for end in range(1, len(route) + 1)
                if route[:end] not in self.listed and not route[end - 1].to_one
            )
            if part.term.total:
                found.append(holds(part, self.holding(part.term.field).only_of_related(part.term)))
            elif end := next(ends, 0):
                beyond[route[:end]].append(part)
            elif part.role == "filter":
                found.append(
                    holds(
                        part, self.cell(part.term, optional, as_stored=_is_of_text(part)), self._against(part)
                    )
                )
            elif route:
                variable = nodes.Name(self._builder.reach(route, optional))
                found += [call("not", call("is_empty", variable))] * optional
        for route, own in beyond.items():
            related = self.related(route[:-1])
            related.list_too(part.term.field for part in own)
            related.conditions = related.meeting(own)
            found.append(nodes.Exists(related.relation()))
        return found

    def _against(self, part: Part) -> Expression | None:
        if part.against and not part.against.total:
            return self.cell(part.against)
        return self.inner.get(part.claims) if part.against else None


def holds(part: Part, cell: Expression, against: Expression | None = None) -> Expression:
    test, is_negated = part.test, part.negation == "not"
    constants = [each for each in part.values if isinstance(each, Constant)]
    if test in ("is_empty", "is_filled"):
        condition: Expression = call("is_empty", cell)
        is_negated = is_negated != (test == "is_filled")
    elif against:
        shares = [number((each.number or 0) / 100) for each in part.values if isinstance(each, Figure)]
        condition = call(test, cell, call("*", against, *shares) if shares else against)
    elif constants:
        condition = call("in" if constants[1:] else test, cell, *constants)
    else:
        figures = [each for each in part.values if isinstance(each, Figure)]
        is_date = part.term.field.type == "date" and part.term.total not in ("count", "distinct")
        bounds = zip((">=", "<=") if test == "between" else (test,), sorted(figures, key=_size), strict=True)
        condition = nodes.all_of([_compared(cell, sign, figure, is_date) for sign, figure in bounds])
    if not is_negated:
        return condition
    if isinstance(condition, nodes.Call) and condition.function in _OPPOSITES:
        return nodes.Call(_OPPOSITES[condition.function], condition.arguments)
    return call("not", condition)


def _is_of_text(part: Part) -> bool:
    return part.head == "value" or part.head == "state"


def _size(figure: Figure) -> float:
    return figure.period.start.toordinal() if figure.period else figure.number or figure.month


def _compared(cell: Expression, sign: str, figure: Figure, is_date: bool) -> Expression:
    """A date stands for its whole period."""
    if not is_date:
        return call(sign, cell, number(figure.number or 0))
    if not figure.period or figure.number:
        return call(
            sign, call("year" if figure.period else "month", cell), number(figure.number or figure.month)
        )
    start, end = (
        Constant(each.isoformat(" ").removesuffix(" 00:00:00"), "date")
        for each in (figure.period.start, figure.period.end)
    )
    if sign == "=":
        return call("and", call(">=", cell, start), call("<", cell, end))
    return call("<" if sign[0] == "<" else ">=", cell, start if sign in ("<", ">=") else end)

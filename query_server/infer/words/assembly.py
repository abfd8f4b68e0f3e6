"""From a sketch, and a choice wherever its words leave one, to a query."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from query_server.algebra import nodes
from query_server.algebra.nodes import Expression, Name, Order, Relation, all_of, call, number
from query_server.infer.words import clauses
from query_server.infer.words.context import Context
from query_server.infer.words.fields import Field
from query_server.infer.words.parts import Part, Term
from query_server.infer.words.rows import Rows, holds
from query_server.infer.words.sketches import Sketch, is_after_each
from query_server.infer.words.trees import Forest


class SenselessError(Exception):
    """The parts make no query."""


class Assembly:
    def __init__(
        self,
        context: Context,
        forest: Forest,
        sketch: Sketch,
        choices: Sequence[int],
        has_columns: bool,
        keeps_ties: bool = True,
    ) -> None:
        self._context, self._question, self._forest, self._choices = (
            context,
            context.question,
            forest,
            choices,
        )
        self._has_columns, self._keeps_ties = has_columns, keeps_ties
        self.options: list[int] = []
        self.features: list[str] = []
        trees = forest.trees(sketch.tables)
        self.tree = trees[
            self._pick(
                "tree",
                [
                    f"{bool(place)} {round(2 * (each.cost - trees[0].cost))}"
                    for place, each in enumerate(trees)
                ],
            )
        ]
        self._shows = sketch.with_role("show")
        self._terms = [part.term for part in self._shows]
        self._order, self._relate = (next(iter(sketch.with_role(role)), None) for role in ("order", "relate"))
        # In "the share of customers with over 3 orders", the bound picks rows and not groups.
        is_of_rows = bool(self._relate) and all(term.total for term in self._terms)
        self._bounds = [part for part in sketch.with_role("filter") if part.term.total and not is_of_rows]
        self._picking = [
            part for part in sketch.parts if part.role in ("filter", "join") and part not in self._bounds
        ]

    def relation(self) -> Relation:
        order, terms = self._order, self._terms
        if order and not self._has_columns and self._shows_its_measure(order):
            terms.append(order.term)
        elif self._lists_bare_keys():
            terms[0] = Term(self._context.vocabulary.whole_rows[terms[0].field.table])
            self._shows = [replace(self._shows[0], term=terms[0])]
        keys = [term for term in terms if not term.total]
        hidden = [part.term for part in (*self._bounds, *filter(None, [order])) if part.term.total]
        totals = list(dict.fromkeys([*(term for term in terms if term.total), *hidden]))
        if not totals:
            return self._listing(keys[0].field.table, totals)
        if keys and not self._relate and (subject := self._subject(keys, totals)) is not None:
            return self._listing(subject, totals)
        if not keys and (hidden or (order and order.count)):
            return self._total_of_some(hidden)
        return self._grouping(keys, totals)

    def _lists_bare_keys(self) -> bool:
        """Whoever types "orders in 2019" wants to see them, and a key alone shows nothing."""
        (first, *others), context = self._terms, self._context
        is_bare = first == Term(first.field) and first.field.kind == "table" and _is_a_key(first.field)
        return is_bare and not (others or self._has_columns or self._relate) and context.is_fragment

    def _shows_its_measure(self, order: Part) -> bool:
        terms = self._terms
        if (
            order.term in terms
            or any(term.total for term in terms)
            or not (order.term.total or order.term.field.is_ordered)
        ):
            return False
        is_after_by = "by" in self._question.texts[order.at : order.covers.bit_length()]
        if is_after_by and order.count > 1 and self._context.is_fragment:
            return True
        is_ranked = self._question[order.at].startswith("rank")
        setting = f"{min(order.count, 2)} {is_after_by} {bool(order.term.total)} {is_ranked}"
        return self._choose(f"measure {setting}", ("hidden", "shown")) == "shown"

    def _choose(self, name: str, options: Sequence[str]) -> str:
        return options[self._pick(name, options)]

    def _pick(self, name: str, options: Sequence[str]) -> int:
        if len(options) < 2:
            return 0
        place = self._choices[len(self.options)] if len(self.options) < len(self._choices) else 0
        self.options.append(len(options))
        self.features += (f"{name.split()[0]}:{options[place]}", f"{name}:{options[place]} {bool(place)}")
        return place

    def _rows(self, root: str) -> Rows:
        rows = Rows(self._forest, self.tree, root, set())
        for part in [each for each in self._picking if each.against and each.against.total]:
            later = [
                each
                for each in self._picking
                if each.at > part.at and each.role == "filter" and not each.against
            ]
            is_plain = "against:rows" not in part.features
            if not later and not is_plain:
                raise SenselessError
            inside = (
                later
                if later and self._choose("later", ("inside", "outside")[: 1 + is_plain]) == "inside"
                else []
            )
            self._picking = [each for each in self._picking if each not in inside]
            others = rows.anew(part.term.field.table)
            others.conditions = others.meeting(inside)
            rows.inner[part.claims] = others.only(part.against or part.term)
        return rows

    def _pick_rows(self, rows: Rows, parts: Sequence[Part], keys: Sequence[Term] = ()) -> None:
        first = (keys or self._terms)[0]
        is_shared = (
            first.field.kind == "column" and first.total in ("", "distinct") and not first.field.identifies
        )
        needs_more_rows = any(part.role == "filter" and not rows.branch(part.term.field) for part in parts)
        is_by_value = (
            needs_more_rows
            and first.field.kind == "column"
            and (is_shared or "is:unique" not in first.field.traits)
        )
        subject = first._replace(total="") if is_by_value and first.total in ("", "distinct") else None
        rows.conditions += clauses.conditions(self._question, rows, parts, subject, self._choose)

    def _subject(self, keys: Sequence[Term], totals: Sequence[Term]) -> str | None:
        """The table whose rows have a total each, unless the totals are by the values that are shown."""
        for key in sorted(keys, key=lambda each: not each.field.identifies):
            rows = Rows(self._forest, self.tree, key.field.table, set())
            # Without a type there are no rows to give a count of 0 to.
            if key.period or not rows.root or any(each.field.way or rows.branch(each.field) for each in keys):
                continue
            if all(rows.branch(each.field) for each in totals):
                if key.field.kind != "column" or _is_a_key(key.field):
                    return key.field.table
                is_named = any(each.field.table == key.field.table for each in self._context.tables)
                options = ("entity", "value") if key.field.identifies else ("value", "entity")[: 1 + is_named]
                return (
                    key.field.table if self._choose(f"by {bool(self._order)}", options) == "entity" else None
                )
        return None

    def _related_totals(self, rows: Rows, totals: Sequence[Term]) -> dict[Term, Expression]:
        """Each is taken over its own related rows. Conditions on those rows pick what it counts."""
        branches = {term: rows.branch(term.field) for term in totals}
        if not all(branches.values()):
            raise SenselessError
        inside = [
            part
            for part in self._picking
            if part.negation != "none" and rows.branch(part.term.field) in branches.values()
        ]
        self._pick_rows(rows, [part for part in self._picking if part not in inside])
        found: dict[Term, Expression] = {}
        for term, branch in branches.items():
            related = rows.holding(term.field)
            own = [part for part in inside if rows.branch(part.term.field) == branch]
            related.conditions = clauses.conditions(self._question, related, own, None, self._choose)
            found[term] = related.only_of_related(term)
        rows.conditions += self._bounded(found)
        order = self._order
        is_fewest = (
            order and order.count and order.term.total in ("count", "distinct") and not order.descending
        )
        if order and is_fewest and self._choose("fewest", ("some", "none")) == "some":
            rows.conditions.append(call(">", found[order.term], number(0)))
        return found

    def _bounded(self, totals: dict[Term, Expression]) -> list[Expression]:
        common, alternatives, _ = clauses.split(self._question, self._bounds)
        either = [all_of([holds(part, totals[part.term]) for part in own]) for own in alternatives]
        return [holds(part, totals[part.term]) for part in common] + [nodes.any_of(either)] * bool(either)

    def _listing(self, root: str, totals: Sequence[Term]) -> Relation:
        rows, order = self._rows(root), self._order
        plain = [term for term in (*self._terms, *([order.term] if order else ())) if not term.total]
        rows.list_too(term.field for term in plain)
        if plain[0].field.way and plain[0] == self._terms[0]:
            rows.cell(plain[0], optional=False)
        found = self._related_totals(rows, totals)
        cells = {term: [found[term]] if term.total else rows.cells(term) for term in self._terms}
        by = self._sort_keys(
            lambda term: (
                [found.get(term) or rows.cell(term)]
                if term.total or term.field.is_ordered
                else rows.cells(term)
            )
        )
        # A record's own number or date tells that it is a record, so two equal ones are both listed.
        are_records = any(
            term.total or (term.field.is_ordered and not term.field.is_key and not term.period)
            for term in self._terms
        )
        is_asked = "distinct" in self._context.tags
        is_unique = len(rows.listed) == 1 and any(
            _is_a_key(term.field) and term.field.table == root for term in plain
        )
        return self._finished(rows.relation(), cells, by, not is_unique and (is_asked or not are_records))

    def _total_of_some(self, hidden: Sequence[Term]) -> Relation:
        """Of the rows that a bound on a total picks, or that come first."""
        first = self._terms[0]
        if (
            first in hidden
            or self._relate
            or any(term.field.table != first.field.table for term in self._terms)
        ):
            raise SenselessError
        if first.total == "distinct" and hidden:
            self._terms = [first._replace(total="")]
            return nodes.Project(
                nodes.Aggregate(self._grouping(self._terms, hidden), (), (("count", nodes.Total("count")),)),
                (("0", Name("count")),),
            )
        rows = self._rows(first.field.table)
        found = self._related_totals(rows, hidden)
        totals = tuple((str(place), rows.total(term)) for place, term in enumerate(self._terms))
        by = self._sort_keys(lambda term: [found.get(term) or rows.cell(term)])
        return nodes.Project(
            nodes.Aggregate(self._ordered(rows.relation(), by, [], []), (), totals),
            tuple((name, Name(name)) for name, _ in totals),
        )

    def _grouping(self, keys: Sequence[Term], totals: Sequence[Term]) -> Relation:
        order, first = self._order, min(totals, key=lambda term: term.total in ("count", "distinct"))
        if order and not {order.term, order.against or order.term} <= {*keys, *totals}:
            raise SenselessError
        rows = self._rows(first.field.table)
        own = [term for term in totals if term.field.table == rows.root]
        rows.list_too(term.field for term in (*keys, *own))
        if any(part.term.total and not rows.branch(part.term.field) for part in self._picking):
            raise SenselessError
        picking, sides = self._sides(rows, totals)
        if (
            first.total == "count"
            and any(rows.branch(part.term.field) and not part.negation for part in picking)
            and self._choose("counted", ("once", "joined")) == "joined"
        ):
            rows.list_too(part.term.field for part in picking if not part.negation)
        self._pick_rows(rows, picking, keys)
        named: dict[str, Expression] = {}
        cells: dict[Term, list[Expression]] = {}
        for key in keys:
            cells[key] = [
                Name(name)
                for cell in rows.cells(key)
                for name in [f"key {len(named) + 1}"]
                if named.setdefault(name, cell)
            ]
        taken = {f"total {place}": rows.total(term) for place, term in enumerate(own, 1)}
        found: dict[Term, Expression] = dict(zip(own, map(Name, taken), strict=True))
        found |= {term: self._beside(rows, term, picking, cells) for term in totals if term not in own}
        for place, side in enumerate(sides, 1):
            taken[f"part {place}"] = rows.total(first, side)
        relation: Relation = nodes.Aggregate(rows.relation(), tuple(named.items()), tuple(taken.items()))
        relation = nodes.filtered(relation, self._bounded(found))
        if (relate := self._relate) and relate.test == "running":
            so_far = nodes.Windowed("sum", found[first], order=tuple(Order(Name(name)) for name in named))
            relation, found[first] = nodes.Window(relation, (("so far", so_far),)), Name("so far")
            self._relate = None
        elif relate:
            if relate.test == "share" and not sides:
                relation = nodes.Window(relation, (("all", nodes.Windowed("sum", found[first])),))
            parts = [Name(f"part {place}") for place in range(1, len(sides) + 1)]
            if relate.test == "share" or sides:
                found[first] = _related(
                    relate, *([*parts, found[first]] if parts else [found[first], Name("all")])[:2]
                )
                self._relate = None
        cells |= {term: [found[term]] for term in totals}
        return self._finished(relation, cells, self._sort_keys(cells.__getitem__), False)

    def _sides(self, rows: Rows, totals: Sequence[Term]) -> tuple[list[Part], list[Expression]]:
        """The conditions on all rows; and those on the part of a share, or on the two sides of a ratio."""
        relate, picking = self._relate, self._picking
        if not relate or relate.test == "running" or (relate.test != "share" and len(totals) > 1):
            return picking, []
        if relate.test != "share":
            common, sides = clauses.compared(self._question, relate, picking)
            if not sides:
                raise SenselessError
            return common, [
                all_of(clauses.conditions(self._question, rows, own, None, self._choose, optional=True))
                for own in sides
            ]
        filters = [part for part in picking if part.role == "filter" or part.negation]
        if (
            len(totals) > 1
            or totals[0].total not in ("count", "sum")
            or (not filters and len(self._terms) < 2)
        ):
            raise SenselessError
        later = [part for part in filters if part.at > relate.at]
        options = {"later": later, "last": filters[-1:], "first": later[:1], "none": []}
        unlike = {tuple(own): name for name, own in reversed(options.items()) if own or len(self._terms) > 1}
        part = options[self._choose("share of", [name for name in options if name in unlike.values()])]
        condition = all_of(clauses.conditions(self._question, rows, part, None, self._choose, optional=True))
        return [each for each in picking if each not in part and (each in filters or not part)], [
            condition
        ] * bool(part)

    def _beside(
        self, rows: Rows, term: Term, picking: Sequence[Part], keys: dict[Term, list[Expression]]
    ) -> Expression:
        """A total over another table, for the same keys. Joined to the first, its rows would repeat."""
        others = rows.anew(term.field.table)
        others.list_too(each.field for each in (term, *keys))
        self._pick_rows(others, [part for part in picking if part.role == "filter"], list(keys))
        others.conditions += [
            call("=", *pair)
            for key, names in keys.items()
            for pair in zip(others.cells(key), names, strict=True)
        ]
        return others.only(term)

    def _sort_keys(self, cells: Callable[[Term], list[Expression]]) -> list[Order]:
        if not (order := self._order):
            return []
        ties = [Order(cell, order.test == ">") for cell in cells(order.against)] if order.against else []
        return [*(Order(cell, order.descending) for cell in cells(order.term)), *ties]

    def _finished(
        self, relation: Relation, cells: dict[Term, list[Expression]], by: list[Order], is_distinct: bool
    ) -> Relation:
        terms = self._terms if self._has_columns else sorted(self._terms, key=lambda term: bool(term.total))
        shown = [cell for term in terms for cell in cells[term]]
        if self._relate:
            pair = [cells[term][0] for term in self._terms if term.total or term.field.type == "number"][-2:]
            if (
                len(pair) < 2
                or self._relate.test in ("share", "running")
                or any(
                    term.total in ("least", "greatest") and term.field.type == "date" for term in self._terms
                )
            ):
                raise SenselessError
            worked = _related(self._relate, *(call("number", each) for each in pair))
            shown = [*(cell for cell in shown if cell not in pair), worked]
            by = [replace(key, by=worked) if key.by in pair else key for key in by]
        groups = [
            cell
            for part in self._shows
            if not part.term.total and is_after_each(self._context, part)
            for cell in cells[part.term]
        ]
        return self._ordered(relation, by, groups if len(groups) < len(shown) else [], shown, is_distinct)

    def _ordered(
        self,
        relation: Relation,
        by: list[Order],
        groups: list[Expression],
        shown: list[Expression],
        is_distinct: bool = False,
    ) -> Relation:
        """All that tie for the first place are the first."""
        order, keys = self._order, tuple(by)
        count = order.count if order else 0
        if count and groups and self._choose("top", ("of each", "of all")) == "of all":
            groups = []
        if (
            order
            and count
            and (groups or (count == 1 and not order.offset and (self._keeps_ties or not shown)))
        ):
            relation = nodes.Window(relation, (("place", nodes.Windowed("rank", None, tuple(groups), keys)),))
            relation = nodes.Filter(relation, call("<=", Name("place"), number(count)))
            keys, count = (*map(Order, groups), *keys) if groups else (), 0
        columns = tuple((str(place), cell) for place, cell in enumerate(shown))
        if keys and isinstance(keys[0].by, nodes.Scalar) and all(key.by in shown for key in keys):
            # A subquery that is both shown and sorted by is written once.
            keys = tuple(replace(key, by=Name(str(shown.index(key.by)))) for key in keys)
            relation, columns, is_distinct = nodes.Project(relation, columns), (), False
        relation = nodes.Sort(relation, keys) if keys else relation
        if order and count:
            relation, is_distinct = nodes.Limit(relation, count, order.offset), False
        relation = nodes.Project(relation, columns) if columns else relation
        return nodes.Distinct(relation) if is_distinct else relation


def _is_a_key(field: Field) -> bool:
    """Whether no two rows of its table show the same in it."""
    if field.kind == "table":
        return bool(field.columns) and "is:named False" in field.traits
    return field.kind == "everything" or {"is:primary", "is:unique"} <= set(field.traits)


def _related(relate: Part, one: Expression, other: Expression) -> Expression:
    if relate.test == "difference":
        return call("-", one, other)
    return call("/", call("*", one, number(relate.count)) if relate.count > 1 else one, other)

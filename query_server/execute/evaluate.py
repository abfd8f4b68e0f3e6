"""Runs a relation: one method for each operator. Conditions go down to where their names first exist."""

import math
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from gqbe_common.graph import Kind
from gqbe_common.kernels.arrays import Int32s, Int64s
from gqbe_common.probes.protocol import MAX_REPLY_VALUES
from query_server.algebra import nodes
from query_server.algebra.nodes import Expression, Relation, conjuncts
from query_server.algebra.scopes import free_names, names_of
from query_server.execute.expressions import Expressions
from query_server.execute.frames import Frame, one_row_each
from query_server.execute.labels import NO_NODE, BudgetError, Labels
from query_server.execute.parts import in_parts
from query_server.execute.passing import constant_of
from query_server.execute.scans.program import Program, UnsupportedError
from query_server.execute.scans.star import Star, as_star
from query_server.execute.scans.totals import ShardTotals
from query_server.execute.starts import FEW_ROWS, Hop, Start, best_start, hops_from, hops_of
from query_server.execute.vectors import (
    Picks,
    Stored,
    concatenate,
    first_rows,
    group_numbers,
    may_have_strays,
    places_in_groups,
    shared_ranks,
    stored,
    take_or_empty,
)
from query_server.schema.catalog import Catalog

_MOST_PARTS = 1_024
_LEAST_STRIDE = 8

Conditions = Sequence[Expression]

_LEAST_SCANNED_SHARE = 1 / 64
"""A row that is probed costs about as much as so many that are scanned."""


def evaluate(catalog: Catalog, relation: Relation) -> Frame:
    """The relation's types must have been checked, or be right by the way that it was made."""
    return Evaluator(Labels(catalog)).relation(relation)


class Evaluator(Expressions):
    _part: tuple[nodes.Match, slice] | None = None
    """While a match is taken in parts: which of its starts to take."""

    def relation(self, relation: Relation, outer: Frame | None = None, conditions: Conditions = ()) -> Frame:
        """Its rows that meet the conditions, for each row of `outer`."""
        if outer is not None and not free_names(relation):
            own, others = _split(conditions, names_of(relation))
            return self._join(one_row_each(outer), self.relation(relation, None, own), others)
        match relation:
            case nodes.Match():
                return self._match(relation, outer, conditions)
            case nodes.Filter(input, condition):
                return self.relation(input, outer, [*conjuncts(condition), *conditions])
            case nodes.Join():
                return self._join_relations(relation, outer, conditions)
            case nodes.Combine(operator, left, right):
                sides = self.relation(left, outer), self.relation(right, outer)
                self.labels.allow(sides[0].size + sides[1].size, len(sides[0].columns))
                frame = _combine(operator, *sides)
            case nodes.Aggregate() if outer is None and (totals := self._total_on_shards(relation)):
                frame = totals
            case nodes.Limit(nodes.Project(nodes.Sort() as sort, columns), count, offset):
                frame = self.relation(nodes.Project(nodes.Limit(sort, count, offset), columns), outer)
            case nodes.Limit(nodes.Sort(input, order) as sort, count, offset) if outer is None:
                frame = self.relation(input, None, self._bound(input, order, count + offset))
                frame = self._contenders(frame, order, count + offset)
                frame = self._operator(relation, self._operator(sort, frame))
            case nodes.OneRow():
                frame = one_row_each(outer)
            case nodes.Rank():
                raise AssertionError("A ranking is a whole query, which top_k runs.")
            case nodes.Distinct() | nodes.Aggregate() if outer is None and not self._part:
                frame = self._whole_or_in_parts(relation)
            case _:
                frame = self._operator(relation, self.relation(relation.input, outer))
        return self._filter(frame, conditions)

    def _whole_or_in_parts(self, relation: nodes.Distinct | nodes.Aggregate) -> Frame:
        try:
            return self._operator(relation, self.relation(relation.input))
        except BudgetError as error:
            if not error.excess or not (parted := in_parts(relation, names_of(relation))):
                raise
            pending = _split_part(slice(0, None, 1), error)
        merged: Frame | None = None
        while pending:
            self._part = parted.match, pending.pop()
            try:
                rows = self.relation(parted.partial)
            except BudgetError as error:
                if not error.excess or self._part[1].step > _MOST_PARTS:
                    raise
                pending += _split_part(self._part[1], error)
                continue
            finally:
                self._part = None
            merged = self._aggregate(parted.merging, _combine("union_all", merged, rows)) if merged else rows
            self.labels.allow(merged.size, len(merged.columns))
        assert merged
        return self._operator(nodes.Project(relation, parted.columns), merged)

    def _operator(self, relation: Relation, frame: Frame) -> Frame:
        self.labels.allow(0)
        match relation:
            case nodes.Project(_, columns):
                self.labels.allow_bytes(4 * frame.size * len(columns))
                return frame.with_columns({name: self.column(each, frame) for name, each in columns})
            case nodes.Aggregate():
                return self._aggregate(relation, frame)
            case nodes.Window(_, added):
                self.labels.allow_bytes(8 * frame.size * len(added))
                return frame.with_columns(
                    frame.columns | {name: self.windowed(each, frame) for name, each in added}
                )
            case nodes.Sort(_, order):
                self.labels.allow_bytes(8 * frame.size * len(order))
                return frame.take(np.lexsort(self.sort_keys(order, frame)[::-1]))
            case nodes.Limit(_, count, offset):
                places = np.arange(frame.size) if frame.owners is None else places_in_groups(frame.owners)
                return frame.take(np.flatnonzero((places >= offset) & (places < offset + count)))
        return frame.take(first_rows(*_row_numbers(frame)))

    def _bound(self, relation: Relation, order: Sequence[nodes.Order], count: int) -> Conditions:
        """The first rows of a large table are as good as the first of a sample, which the shards can test."""
        match, conditions = _unfiltered(relation)
        if not (order and count and (star := self._star(match, conditions))):
            return ()
        size, (first, *_) = star.domain.size, order
        rows = star.domain.nodes_at(np.arange(1, size + 1, max(_LEAST_STRIDE, math.isqrt(size // count))))
        assert isinstance(match, nodes.Match)
        sample = self._match(
            match, None, conditions, Start(star.root.name, len(rows), lambda: rows, is_typed=True)
        )
        cells = self.column(first.by, sample)
        if cells.type not in ("number", "date") or may_have_strays(cells):
            return ()
        codes = np.sort(cells.numbers()[~cells.are_empty()])
        if len(codes) < count:
            return ()
        bound = constant_of(cells.type, codes.item(-count if first.descending else count - 1))
        test = nodes.call(">=" if first.descending else "<=", first.by, bound)
        return [nodes.call("or", test, nodes.call("is_empty", first.by)) if first.empty_first else test]

    def _contenders(self, frame: Frame, order: Sequence[nodes.Order], count: int) -> Frame:
        """The rows that the first key alone does not keep from the first `count` places."""
        if not order or frame.size < FEW_ROWS + count:
            return frame
        (keys,) = self.sort_keys(order[:1], frame)
        return frame.take(np.flatnonzero(keys <= np.partition(keys, count)[count]))

    def _filter(self, frame: Frame, conditions: Conditions) -> Frame:
        for condition in conditions:
            frame = frame.take(self.are_true(condition, frame).nonzero()[0])
        return frame

    def _aggregate(self, aggregate: nodes.Aggregate, frame: Frame) -> Frame:
        self.labels.allow_bytes(4 * frame.size * len(aggregate.keys))
        keys = frame.with_columns({name: self.column(each, frame) for name, each in aggregate.keys})
        if aggregate.keys:
            groups, count = _row_numbers(keys)
            result = keys.take(first_rows(groups, count))
        else:
            result = one_row_each(frame.outer)
            groups = np.zeros(frame.size, np.int32) if frame.owners is None else frame.owners.astype(np.int32)
        self.labels.allow_bytes(8 * result.size * len(aggregate.totals))
        result.columns.update(
            {name: self.total(each, frame, groups, result.size) for name, each in aggregate.totals}
        )
        return result

    def _match(
        self, match: nodes.Match, outer: Frame | None, conditions: Conditions, start: Start | None = None
    ) -> Frame:
        labels, names = self.labels, {match.start, *(step.target for step in match.steps)}
        hops, is_typed = hops_of(labels, match), not match.type
        if match.related:
            frame = one_row_each(outer)
            frame.columns[match.start] = frame.column(match.start)
        else:
            if not start:
                scanned = self._filter_on_shards(match, conditions)
                start, conditions = scanned or (best_start(labels, match, hops, conditions), conditions)
            variable, _, read, are_members, _ = start
            arrival = next((hop.step for hop in hops if hop.target == variable), None)
            hops, first = hops_from(variable, hops), read()
            first = first[self._part[1]].copy() if self._part and self._part[0] is match else first
            labels.allow(len(first))
            frame = Frame(len(first), {variable: stored(labels, first, arrival)})
            is_typed = is_typed or are_members
        waiting = [(each, free_names(each) & names if hops else frozenset()) for each in conditions]
        for hop in (None, *hops):
            frame = self._follow(frame, hop) if hop else frame
            if not is_typed and match.start in frame.columns:
                frame, is_typed = self._of_type(frame, match), True
            if waiting:
                frame = self._filter(frame, [each for each, used in waiting if used <= frame.columns.keys()])
                waiting = [(each, used) for each, used in waiting if not used <= frame.columns.keys()]
        return frame.with_columns({name: frame.columns[name] for name in names_of(match)})

    def _star(self, match: Relation, conditions: Conditions) -> Star | None:
        """A match as a star, if a scan finds its rows sooner than probes do."""
        if not (self.labels.info.columns and isinstance(match, nodes.Match)) or match.related:
            return None
        star = as_star(self.labels, match, hops := hops_of(self.labels, match))
        return (
            star
            if star and best_start(self.labels, match, hops, conditions).share > _LEAST_SCANNED_SHARE
            else None
        )

    def _total_on_shards(self, aggregate: nodes.Aggregate) -> Frame | None:
        if self._part or not self.labels.info.columns:
            return None
        match, conditions = _unfiltered(aggregate.input)
        if star := self._star(match, conditions):
            with suppress(UnsupportedError):
                program = Program(self, star)
                if not program.keep([*conditions, *star.joins()]):
                    return ShardTotals(self, program).run(aggregate)
        return None

    def _filter_on_shards(
        self, match: nodes.Match, conditions: Conditions
    ) -> tuple[Start, Conditions] | None:
        """The rows of a large table that pass some of the conditions, and the other conditions."""
        if not conditions or not (star := self._star(match, conditions)):
            return None
        program = Program(self, star)
        with suppress(UnsupportedError):
            if len(left := program.keep(conditions)) < len(conditions):
                rows, _ = self.labels.reader.ask(program.probe(limit=MAX_REPLY_VALUES))
                self.labels.allow(len(rows))
                if len(rows) < MAX_REPLY_VALUES:
                    return Start(star.root.name, len(rows), lambda: rows, is_typed=True), left
        return None

    def _follow(self, frame: Frame, hop: Hop) -> Frame:
        labels, source = self.labels, frame.columns[hop.source]
        sources = source.nodes if isinstance(source, Stored) else np.full(frame.size, NO_NODE, np.int32)
        if labels.info.label_edges.item(hop.step >> 1) == labels.info.step_keys.item(hop.step):
            labels.allow(frame.size, len(frame.columns) + 1)
            frame.columns[hop.target] = stored(
                labels, found := labels.neighbour(sources, hop.step), hop.step, sources
            )
            return (
                frame if hop.optional or found.min(initial=0) >= 0 else frame.take((found >= 0).nonzero()[0])
            )
        counts, found = labels.neighbours(sources, hop.step, len(frame.columns) + 1)
        if hop.optional and not counts.all():
            found = np.insert(found, (counts.cumsum() - counts)[counts == 0], NO_NODE)
            counts = np.maximum(counts, 1)
        picks = np.arange(frame.size).repeat(counts)
        frame = frame.take(picks)
        frame.columns[hop.target] = stored(labels, found, hop.step, sources.take(picks))
        return frame

    def _of_type(self, frame: Frame, match: nodes.Match) -> Frame:
        entities, (node, _) = frame.columns[match.start], self.labels.catalog.type_node(match.type)
        if not isinstance(entities, Stored) or node < 0:
            return frame.take(np.empty(0, np.intp))
        counts, types = self.labels.neighbours(entities.nodes, self.labels.info.steps_of(Kind.TYPE)[0], 2)
        return frame.take(np.arange(frame.size).repeat(counts)[types == node])

    def _join_relations(self, join: nodes.Join, outer: Frame | None, conditions: Conditions) -> Frame:
        on, on_left, on_right = conjuncts(join.on), list[Expression](), list[Expression]()
        if join.kind != "full":
            on_left, conditions = _split(conditions, names_of(join.left))
            if join.kind == "inner":
                more, on = _split([*on, *conditions], names_of(join.left))
                on_left, conditions = on_left + more, []
            on_right, on = _split(on, names_of(join.right))
        is_shared = join.kind != "full" and not (outer and free_names(join.right))
        left = self.relation(join.left, outer, on_left)
        right = self.relation(join.right, None if is_shared else outer, on_right)
        return self._filter(self._join(left, right, on, join.kind), conditions)

    def _join(self, left: Frame, right: Frame, conditions: Conditions, kind: str = "inner") -> Frame:
        """Equalities between the sides are looked up. The other conditions are tried on the pairs."""
        keys, others = [], []
        if left.owners is not None and right.owners is not None:
            keys.append(np.concatenate((left.owners, right.owners)))
        for condition in conditions:
            if sides := _sides(condition, right):
                keys.append(
                    np.concatenate(shared_ranks(self.column(sides[0], left), self.column(sides[1], right)))
                )
            else:
                others.append(condition)
        ours, theirs = self._pairs(keys, left, right)

        def paired() -> Frame:
            frame = left.take(ours)
            return frame.with_columns(frame.columns | right.take(theirs).columns)

        for condition in others:
            kept = self.are_true(condition, paired())
            ours, theirs = ours[kept], theirs[kept]
        return paired() if kind == "inner" else _with_unpaired(left, right, ours, theirs, kind)

    def _pairs(self, keys: Sequence[Picks], left: Frame, right: Frame) -> tuple[Int64s, Int64s]:
        """The rows that agree in keys that are not empty. Each key has the left rows and then the right."""
        groups, count = group_numbers(keys, left.size + right.size)
        ours, theirs = groups[: left.size], groups[left.size :]
        sizes = np.bincount(theirs, minlength=count)
        counts = sizes.take(ours)
        for key in keys:
            counts *= key[: left.size] >= 0
        width = len(left.columns) + len(right.columns) + 4
        positions = self.labels.runs((sizes.cumsum() - sizes).take(ours), counts, width)
        return np.arange(left.size).repeat(counts), theirs.argsort(kind="stable").take(positions)


def _unfiltered(relation: Relation) -> tuple[Relation, Conditions]:
    conditions = list[Expression]()
    while isinstance(relation, nodes.Filter):
        conditions[:0] = conjuncts(relation.condition)
        relation = relation.input
    return relation, conditions


def _split_part(part: slice, error: BudgetError) -> list[slice]:
    """Hubs come first among the starts, so each part takes every so many."""
    count = min(_MOST_PARTS, math.ceil(2 * error.excess))
    return [slice(part.start + each * part.step, None, count * part.step) for each in range(count)]


def _split(conditions: Conditions, names: Sequence[str]) -> tuple[list[Expression], list[Expression]]:
    """Those that use only these names, and the others."""
    own, others = list[Expression](), list[Expression]()
    for condition in conditions:
        (own if free_names(condition).issubset(names) else others).append(condition)
    return own, others


def _sides(condition: Expression, right: Frame) -> tuple[Expression, Expression] | None:
    """Of an equality, what needs no column of the right frame, and what needs only those."""
    if isinstance(condition, nodes.Call) and condition.function == "=":
        for ours, theirs in (condition.arguments, condition.arguments[::-1]):
            if free_names(ours).isdisjoint(right.columns) and free_names(theirs) <= right.columns.keys():
                return ours, theirs
    return None


def _with_unpaired(left: Frame, right: Frame, ours: Int64s, theirs: Int64s, kind: str) -> Frame:
    lone_left = np.flatnonzero(np.bincount(ours, minlength=left.size) == 0)
    lone_right = np.flatnonzero((np.bincount(theirs, minlength=right.size) == 0) & (kind == "full"))
    owners = left.owners
    if owners is not None:
        late = [] if right.owners is None else [right.owners.take(lone_right)]
        owners = np.concatenate([owners.take(ours), owners.take(lone_left), *late])
    ours = np.concatenate((ours, lone_left, np.full(len(lone_right), -1)))
    theirs = np.concatenate((theirs, np.full(len(lone_left), -1), lone_right))
    columns = {
        name: take_or_empty(column, picks)
        for side, picks in ((left, ours), (right, theirs))
        for name, column in side.columns.items()
    }
    return Frame(len(ours), columns, left.outer, owners)


def _combine(operator: str, left: Frame, right: Frame) -> Frame:
    pairs = zip(left.columns.items(), right.columns.values(), strict=True)
    columns = {name: concatenate([ours, theirs]) for (name, ours), theirs in pairs}
    owners = None if left.owners is None else np.concatenate([left.owners, *right.owner_keys()])
    both = Frame(left.size + right.size, columns, left.outer, owners)
    if operator == "union_all":
        return both
    groups, count = _row_numbers(both)
    firsts = first_rows(groups, count)
    if operator != "union":
        is_right = np.bincount(groups[left.size :], minlength=count) > 0
        firsts = firsts[(firsts < left.size) & (is_right == (operator == "intersect"))]
    return both.take(firsts)


def _row_numbers(frame: Frame) -> tuple[Int32s, int]:
    return group_numbers(
        [*frame.owner_keys(), *(each.ranks() for each in frame.columns.values())], frame.size
    )

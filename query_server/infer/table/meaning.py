"""What a person means by a table, beyond what a few full rows can show.

Inference weighs sets of full rows. A person also expects each record to be listed, a total for each
namesake, and the rows that have nothing related.
"""

import numpy as np

from gqbe_common.graph import GraphInfo, Kind
from gqbe_common.values import ValueType
from query_server.infer.table.candidates import Candidates
from query_server.infer.table.given import Given
from query_server.language.english import plural, singular, words
from query_server.query.core import ENTITY, Hop
from query_server.query.model import Condition, Query, along, is_node, passes
from query_server.schema.catalog import Catalog

_LEAST_SHARE_OF_A_TABLE, _LEAST_SHARE_OF_A_TYPE = 0.25, 0.8
"""Where fewer have a relation, it is a role that says who is meant, as directing does among people."""


def as_meant(catalog: Catalog, query: Query, found: Candidates, given: Given) -> tuple[Query, list[str]]:
    """Also gives a note for each join that leaves rows out."""
    records = (
        _namesakes(catalog, query, found, given) if query.has_totals else records_of(catalog.info, query)
    )
    joins = _Joins(catalog, query._replace(records=records), given)
    return query._replace(core=query.core.with_optional(joins.optional), records=records), joins.notes


def with_optional_totals(catalog: Catalog, query: Query, given: Given) -> Query:
    """A match may lack a total's record where a row that belongs has a 0, or where another total has one."""
    zeros = _zero_totals(query, given, range(given.positives))
    if not zeros and sum(column.is_total for column in query.columns) < 2:
        return query
    core, root = query.core, query.core.owner(query.key_variables()[0])
    conditions = query.conditions
    if core.types[root]:
        is_typed = passes(is_node(catalog.type_node(core.types[root])[0]))
        conditions = (Condition(root, along(catalog.info.steps_of(Kind.TYPE)[:1], is_typed)), *conditions)
    core = core.with_optional(set(core.variables) - query.key_tree())
    return query._replace(core=core, conditions=conditions, shows_zero="sum" in zeros)


def _zero_totals(query: Query, given: Given, rows: range) -> set[str]:
    """What the columns show in which one of some rows has a total of 0."""
    return {
        shows
        for position, (_, shows) in enumerate(query.columns)
        if shows in ("count", "distinct_count", "sum")
        and any(span.low == 0 for row in rows for span in given.rows[row][position].spans)
    }


def records_of(info: GraphInfo, query: Query) -> tuple[int, ...]:
    """The entities that show a number or a date of their own. Names and kinds are listed once."""
    core, keys = query.core, query.key_variables()
    owners = [
        core.owner(key)
        for key in keys
        if core.labels[key] != ENTITY
        and info.value_types[core.labels[key]] in (ValueType.NUMBER, ValueType.DATE)
    ]
    return tuple([owner for owner in dict.fromkeys(owners) if owner not in keys])


def _namesakes(catalog: Catalog, query: Query, found: Candidates, given: Given) -> tuple[int, ...]:
    """The entities whose names or keys are shown, unless an example's total is for several of them."""
    core, keys = query.core, query.key_variables()
    totalled = {core.owner(column.variable) for column in query.columns if column.is_total}
    owners = []
    for owner in dict.fromkeys(map(core.owner, keys)):
        labels = {core.labels[key] for key in keys if core.owner(key) == owner}
        if ENTITY in labels or owner in totalled:
            continue
        table = catalog.tables.get(core.types[owner]) if catalog.origins.tables else None
        has_key = table and table.key and labels.issuperset([column.label for column in table.key])
        rows = np.concatenate(found.given[: given.positives]).tolist()
        groups = (found.matches[found.starts[row] : found.starts[row + 1], owner] for row in rows)
        is_named = has_key or catalog.info.names_entities[list(labels)].any()
        if is_named and all((nodes == nodes[0]).all() for nodes in groups):
            owners.append(owner)
    return tuple(owners)


class _Joins:
    """Finds the variables that a row may lack. It is then listed with empty cells, or a count of 0."""

    def __init__(self, catalog: Catalog, query: Query, given: Given) -> None:
        self._catalog, self._info, self._query, self._core = catalog, catalog.info, query, query.core
        self.optional: set[int] = set()
        self.notes: list[str] = []
        self._root = self._core.owner(query.key_variables()[0])
        self._hops = [hop for level in self._core.levels(self._root) for hop in level]
        self._needed = query.tested_variables().union(*self._core.apart)
        has_counts = any(shows in ("count", "distinct_count") for _, shows in query.columns)
        self._is_bounded = has_counts and (given.has_stated or any(map(query.tests_total, query.conditions)))
        if _zero_totals(query, given, range(given.positives)):
            self.optional.update(query.core.optional)
        if not _zero_totals(query, given, range(given.positives, len(given.rows))):
            self._visit(self._root)

    def _visit(self, variable: int) -> None:
        for hop in self._hops:
            if hop.source != variable or hop.target in self.optional:
                continue
            beyond = self._beyond(hop)
            is_free = self._needed.isdisjoint([each.target for each in beyond])
            if is_free and self._keeps_all(hop, beyond):
                self.optional.update([each.target for each in beyond])
            else:
                self.notes += self._left_out(hop) if is_free else []
                self._visit(hop.target)

    def _beyond(self, first: Hop) -> list[Hop]:
        hops = [first]
        for hop in hops:
            hops += [each for each in self._hops if each.source == hop.target]
        return hops

    def _keeps_all(self, hop: Hop, beyond: list[Hop]) -> bool:
        query, core, is_database = self._query, self._core, bool(self._catalog.origins.tables)
        having, size = self._having(hop)
        if not size or (core.labels[hop.target] != ENTITY and self._root not in query.key_variables()):
            return False
        is_within_table = (
            core.labels[hop.target] == ENTITY and core.types[hop.target] == core.types[hop.source]
        )
        if is_database and is_within_table and not query.has_totals:
            return False  # The top of a hierarchy is no child that lacks its parent.
        if query.has_totals and hop.target not in query.key_tree():
            if self._is_bounded:
                return True
        elif not core.is_to_one(hop):
            # An empty row must stand for one entity, and not beside its full rows.
            gaps = [each for each in beyond[1:] if core.labels[each.target] == ENTITY and self._loses(each)]
            if query.has_totals or not all(self._is_shown(each.source) for each in (hop, *gaps)):
                return False
        if not any(map(self._loses, [hop, *(each for each in beyond if core.labels[each.target] == ENTITY)])):
            return is_database and bool(hop.step & 1)  # Newer data may have such rows.
        return having >= size * (_LEAST_SHARE_OF_A_TABLE if is_database else _LEAST_SHARE_OF_A_TYPE)

    def _is_shown(self, entity: int) -> bool:
        """By itself, by its name, or by a value that no other has."""
        core, info = self._core, self._info
        labels = [core.labels[key] for key in self._query.key_variables() if core.owner(key) == entity]
        return any(
            label == ENTITY
            or info.names_entities[label]
            or info.label_edges[label] == info.step_keys[2 * label + 1]
            for label in labels
        )

    def _having(self, hop: Hop) -> tuple[int, int]:
        """How many of the source's type have the step, and how many there are. Both are 0 without a type."""
        name = self._info.step_types[hop.step]
        return (self._info.step_keys.item(hop.step), self._catalog.type_node(name)[1]) if name else (0, 0)

    def _loses(self, hop: Hop) -> bool:
        having, size = self._having(hop)
        return having < size

    def _left_out(self, hop: Hop) -> list[str]:
        core, (having, size) = self._core, self._having(hop)
        is_about_it = hop.source == self._root or core.is_to_one(hop)
        if having == size or core.labels[hop.target] != ENTITY or not is_about_it:
            return []
        kind = plural(singular(words(core.types[hop.source])))
        related = singular(words(core.types[hop.target])) or "entity"
        if not self._catalog.origins.tables:
            related += f' by "{self._info.label_names[hop.step >> 1]}"'
        verb = "is" if size - having == 1 else "are"
        return [f"{size - having:,} of the {size:,} {kind} {verb} left out, for having no related {related}."]

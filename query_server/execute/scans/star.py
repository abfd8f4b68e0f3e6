"""A match as a *star*: the rows of one large table, from which every other variable follows by references."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from gqbe_common.columns import Domain, read_layout
from gqbe_common.kernels.arrays import UInt32s
from gqbe_common.probes.columns import ReadColumn
from query_server.algebra import nodes
from query_server.algebra.nodes import Expression, Match, Name, call
from query_server.algebra.scopes import free_names
from query_server.execute.labels import Labels
from query_server.execute.starts import Hop, hops_from
from query_server.schema.catalog import NO_LABEL


@dataclass(eq=False, slots=True)
class Variable:
    name: str
    parent: "Variable | None"
    step: int
    """From the parent."""
    domain: Domain | None
    """Only the root has one, and those that columns lead to from there."""

    def path(self) -> "list[Variable]":
        """From the root to this one."""
        return [*(self.parent.path() if self.parent else ()), self]


class Star:
    def __init__(self, labels: Labels, root: str, domain: Domain, hops: Sequence[Hop]) -> None:
        self.labels, self.domain, self.hops = labels, domain, hops
        self.root = Variable(root, None, -1, domain)
        self.variables = {root: self.root}
        self._layout = read_layout(labels.info.columns)
        self._columns: dict[Variable, UInt32s] = {}
        for hop in hops:
            self._add(hop.target, self.variables[hop.source], hop.step)

    def joins(self) -> list[Expression]:
        """The conditions under which a row has a match, where some may have none."""
        info, catalog, conditions = self.labels.info, self.labels.catalog, list[Expression]()
        may_be_empty = set[str]()
        for source, step, target, optional in self.hops:
            table = info.step_types[step]
            if optional:
                may_be_empty.add(target)
            elif source in may_be_empty or not table or info.step_keys[step] < catalog.type_node(table)[1]:
                conditions.append(call("not", call("is_empty", Name(target))))
        return conditions

    def restated(self, expression: Any) -> Any:
        """With a variable in place of each attribute that a column holds."""
        if isinstance(expression, nodes.Call):
            return nodes.Call(expression.function, tuple(map(self.restated, expression.arguments)))
        if not isinstance(expression, nodes.Attribute) or expression.of not in self.variables:
            return expression
        catalog, owner = self.labels.catalog, self.variables[expression.of]
        column = catalog.column(expression.label)
        if column.label != NO_LABEL and self._domain_after(owner, 2 * column.label):
            return Name(self._child(owner, 2 * column.label).name)
        for label, parent in column.copies:
            reference = catalog.origins.references[catalog.info.label_ids[label]]
            is_enough = len(column.copies) == 1 or (reference.is_intact and len(reference.columns) == 1)
            if is_enough and self._domain_after(owner, 2 * label):
                return self.restated(nodes.Attribute(parent, self._child(owner, 2 * label).name))
        return expression

    def anchor(self, expression: Expression) -> Variable:
        """The last variable with a domain that decides the expression."""
        paths = [self.variables[name].path() for name in free_names(expression)]
        shared = [each[0] for each in zip(*paths, strict=False) if len(set(each)) == 1 and each[0].domain]
        return shared[-1] if shared else self.root

    def column(self, variable: Variable) -> UInt32s:
        """For each cell of the variable's parent, its own."""
        if variable not in self._columns:
            assert variable.parent
            domain = variable.parent.domain
            assert domain
            reply = self.labels.reader.ask(ReadColumn(domain.table, variable.step))
            cells = self._columns[variable] = np.zeros(domain.size + 1, np.uint32)
            if (count := len(reply.shards)) == 1:
                cells[1:] = reply.cells
            else:
                cells[1:][(domain.nodes() % count).astype(np.uint8).argsort(kind="stable")] = reply.cells
        return self._columns[variable]

    def _child(self, parent: Variable, step: int) -> Variable:
        known = (each for each in self.variables.values() if each.parent is parent and each.step == step)
        return next(known, None) or self._add(f"\0{len(self.variables)}", parent, step)

    def _add(self, name: str, parent: Variable, step: int) -> Variable:
        self.variables[name] = Variable(name, parent, step, self._domain_after(parent, step))
        return self.variables[name]

    def _domain_after(self, parent: Variable, step: int) -> Domain | None:
        position = self._layout.column(parent.domain.table, step) if parent.domain else None
        return None if position is None else self._layout.domains[self._layout.steps[position].targets]


def as_star(labels: Labels, match: Match, hops: Sequence[Hop]) -> Star | None:
    """None unless each row of some large table has one match at most, and no other entity has any."""
    info, layout = labels.info, read_layout(labels.info.columns)
    required = [match.start]
    required += (hop.target for hop in hops if hop.source in required and not hop.optional)
    for root in required:
        onward = hops_from(root, hops)
        if any(info.label_edges[hop.step >> 1] != info.step_keys[hop.step] for hop in onward):
            continue
        types = {match.start: match.type} if match.type and root == match.start else {}
        for source, step, target, optional in onward:
            types.setdefault(target, info.step_types[step ^ 1])
            if (
                source == root
                and not optional
                and info.step_types[step] != types.setdefault(root, info.step_types[step])
            ):
                return None
        domain = layout.large_table(types.get(root, ""))
        if domain and match.type in ("", types.get(match.start)):
            return Star(labels, root, domain, onward)
    return None

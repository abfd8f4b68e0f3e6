"""The nodes that a bound query mentions, as the constants that outlive its snapshot."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from gqbe_common.graph import GraphInfo
from gqbe_common.kernels.arrays import int32s
from gqbe_common.probes.values import ReadCodes
from gqbe_common.values import ValueType
from query_server.algebra.nodes import FALSE, Call, Constant, Expression, any_of, call, number
from query_server.cluster.reader import GraphReader
from query_server.cluster.rounds import ask, together
from query_server.query.core import ENTITY
from query_server.resolve.literals import read_spans, write_code
from query_server.resolve.naming import Names, name_nodes


class Tested(NamedTuple):
    """The cell that a test is applied to."""

    cell: Expression
    value_type: int | None
    """None for an entity."""
    has_texts: bool = False
    """Among its numbers, dates or booleans are texts such as "unknown", which compare as empty."""

    @classmethod
    def of_label(cls, info: GraphInfo, cell: Expression, label: int) -> "Tested":
        if label == ENTITY:
            return cls(cell, None)
        value_type = int(info.value_types[label])
        has_texts = value_type != ValueType.TEXT and info.typed_ends[label] < info.value_starts[label + 1]
        return cls(cell, value_type, bool(has_texts))

    @property
    def text(self) -> Expression:
        return self.cell if self.value_type == ValueType.TEXT else call("text", self.cell)

    def is_among(self, constants: Sequence[Constant]) -> Expression:
        """A text among numbers or dates is compared as it is shown."""
        texts = [each for each in constants if each.type == "text"]
        others = [each for each in constants if each.type != "text"]
        return any_of(
            [
                Call("in" if own[1:] else "=", (cell, *own))
                for cell, own in ((self.cell, others), (self.text, texts))
                if own
            ]
        )

    def fails(self, condition: Expression) -> Expression:
        """The opposite of a condition on a cell that is not empty."""
        if self.has_texts:
            return is_not_met(condition)
        if isinstance(condition, Call) and condition.function == "=":
            return Call("<>", condition.arguments)
        return call("not", condition)


def is_not_met(condition: Expression) -> Expression:
    """True also where the condition is empty."""
    return call("not", call("coalesce", condition, FALSE))


def typed_constant(code: float, value_type: int | None) -> Constant:
    if value_type == ValueType.DATE:
        return Constant(write_code(code, ValueType.DATE), "date")
    return Constant(bool(code), "boolean") if value_type == ValueType.BOOLEAN else number(code)


class Operands:
    def __init__(self, reader: GraphReader, nodes: Iterable[int], names: Names | None = None) -> None:
        """Nothing is read for the nodes that have `names` already."""
        self.info, distinct = reader.info, int32s(sorted(set(nodes)))
        self.names = names or {}
        self._codes: dict[int, float] = {}
        if len(distinct):
            reading = [name_nodes(distinct.tolist()), ask(ReadCodes(distinct))]
            self.names, (codes,) = reader.run(together(reading))
            self._codes = dict(zip(distinct.tolist(), codes.tolist(), strict=True))

    def constant(self, node: int) -> Constant:
        info = self.info
        if node < info.entity_count:
            return Constant(self.names[node].id, "entity")
        label = info.labels_of(int32s([node]))[0]
        if info.value_types[label] == ValueType.TEXT or node >= info.typed_ends[label]:
            return Constant(self.names[node].name)
        value_type = int(info.value_types[label])
        spans = () if node in self._codes else read_spans(self.names[node].name, value_type)
        return typed_constant(spans[0].low if spans else self._codes.get(node, 0.0), value_type)

"""The nodes of a query.

A *relation* is a bag of rows with named columns, and an *expression* gives one cell for each row. A cell is
an entity, a text, a number, a date, a boolean or empty. Empty cells behave as SQL's NULL does.

A query holds what was stated: the ids of labels and entities, and never a snapshot's numbers. Nodes are
immutable and compare by value.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeVar, dataclass_transform, get_args

from gqbe.results import LabelKind, QueryGraph, ValueType

TotalName = Literal["count", "sum", "mean", "median", "least", "greatest", "joined", "first", "only"]
WindowName = Literal[
    "row_number", "rank", "dense_rank", "previous", "first", "count", "sum", "mean", "least", "greatest"
]

_Class = TypeVar("_Class")


@dataclass_transform(frozen_default=True)
def node(cls: type[_Class]) -> type[_Class]:
    return dataclass(frozen=True, slots=True)(cls)


@node
class Name:
    """A column of the input or, failing that, of the row that a subquery is worked out for."""

    name: str


@node
class Constant:
    """An entity is given by its id, and a date as ISO 8601 has it. A date without a time is its midnight.

    An entity that the snapshot lacks is empty, except that it can be compared: it equals no other.
    """

    value: str | float | bool | None
    type: ValueType = "text"


@node
class Attribute:
    """The one value that an entity has, or else empty. Where it may have several, a `Step` leads to them.

    The column of a foreign key counts as an attribute too. `Catalog.column` knows each by its id.
    """

    label: str
    of: str
    """The name of a column of entities."""


@node
class Call:
    """One of `functions.FUNCTIONS`, which include the comparisons and the arithmetic."""

    function: str
    arguments: "tuple[Expression, ...]"


@node
class Exists:
    query: "Relation"


@node
class Scalar:
    """The one column of a query's first row. Empty if there is no row."""

    query: "Relation"


@node
class Among:
    """SQL's IN, with its empty cells: whether the one column of a query has the value."""

    query: "Relation"
    value: "Expression"


Expression = Name | Constant | Attribute | Call | Exists | Scalar | Among


@node
class Order:
    by: Expression
    descending: bool = False
    empty_first: bool = False


@node
class Total:
    """One cell for a group of rows. It skips empty cells, and the texts in a column of numbers or dates.

    A count of nothing is 0, and any other total of nothing is empty. `count` and `joined` do take such texts.
    `first` is the cell of the first row in `order`, even if that is empty. `only` is the cell that all of
    the rows share, and an error where they differ.
    """

    function: TotalName
    of: Expression | None = None
    """None counts the rows."""
    distinct: bool = False
    where: Expression | None = None
    order: tuple[Order, ...] = ()
    """For `first` and `joined`. Without it, texts are joined in rising order."""
    separator: str = ", "


@node
class Windowed:
    """A cell for each row, from the rows that agree with it in `within`.

    A total is over all of those or, with an `order`, over those up to the row and the rows that tie with it.
    """

    function: WindowName
    of: Expression | None = None
    within: tuple[Expression, ...] = ()
    order: tuple[Order, ...] = ()
    back: int | None = None
    """For `previous`, how many rows back, or ahead if negative.

    A total with this is over the row and so many before it, and ties do not count.
    """


@node
class Step:
    """From the entity or value at `source` to each that a label leads to, in the new column `target`."""

    source: str
    label: str
    target: str
    backwards: bool = False
    optional: bool = False
    """A row that it leads nowhere from stays, with an empty cell."""
    kind: LabelKind = "edge"


@node
class Match:
    """A row for each way to take a tree of steps from an entity. Two columns may hold the same entity."""

    start: str
    type: str = ""
    """That of the entity at `start`. Empty for any entity."""
    steps: tuple[Step, ...] = ()
    """Each leads on from `start` or from the target of an earlier one."""
    related: bool = False
    """In a subquery: `start` is a column of the enclosing row, rather than a new one."""


@node
class OneRow:
    """It has no columns. A `Project` over it puts the results of several subqueries side by side."""


@node
class Filter:
    input: "Relation"
    condition: Expression


@node
class Project:
    """Only these columns. The outermost names are the titles of the table."""

    input: "Relation"
    columns: tuple[tuple[str, Expression], ...]


@node
class Aggregate:
    """A row for each group of rows that agree in `keys`, with those and the totals.

    Without keys there is always exactly one row. An entity is a key by itself, and not by its name.
    """

    input: "Relation"
    keys: tuple[tuple[str, Expression], ...] = ()
    totals: tuple[tuple[str, Total], ...] = ()


@node
class Window:
    """The input, with more columns."""

    input: "Relation"
    columns: tuple[tuple[str, Windowed], ...]


@node
class Sort:
    """The order lasts through `Filter`, `Project`, `Distinct` and `Limit`. Entities sort by their names."""

    input: "Relation"
    order: tuple[Order, ...]


@node
class Limit:
    input: "Relation"
    count: int
    offset: int = 0


@node
class Distinct:
    """Of equal rows, only the first."""

    input: "Relation"


@node
class Join:
    """The pairs of rows that meet `on`, or all pairs. The two sides share no name of a column."""

    left: "Relation"
    right: "Relation"
    on: Expression | None = None
    kind: Literal["inner", "left", "full"] = "inner"


@node
class Combine:
    """Columns pair up by position, and keep the left names. Only `union_all` has repeated rows."""

    operator: Literal["union", "union_all", "intersect", "except"]
    left: "Relation"
    right: "Relation"


@node
class Rank:
    """The best rows by the weights of the conditions that they meet. It is always a whole query."""

    graph: QueryGraph


Relation = (
    Match | OneRow | Filter | Project | Aggregate | Window | Sort | Limit | Distinct | Join | Combine | Rank
)
Node = Expression | Relation | Order | Total | Windowed | Step

NODES: tuple[type, ...] = get_args(Node)
_NODE_SET = frozenset(NODES)
_Node = TypeVar("_Node", bound=Node)

EMPTY, TRUE, FALSE = Constant(None), Constant(True, "boolean"), Constant(False, "boolean")


def call(function: str, *arguments: Expression) -> Call:
    return Call(function, arguments)


def number(value: float) -> Constant:
    return Constant(float(value), "number")


def all_of(conditions: Sequence[Expression]) -> Expression:
    parts = tuple([part for each in conditions for part in conjuncts(each)])
    return Call("and", parts) if len(parts) > 1 else parts[0] if parts else TRUE


def any_of(conditions: Sequence[Expression]) -> Expression:
    return Call("or", tuple(conditions)) if len(conditions) > 1 else conditions[0] if conditions else FALSE


def conjuncts(condition: Expression | None) -> list[Expression]:
    """The conditions that must all hold."""
    if condition is None or condition == TRUE:
        return []
    if type(condition) is Call and condition.function == "and":
        return [part for each in condition.arguments for part in conjuncts(each)]
    return [condition]


def filtered(relation: Relation, conditions: Sequence[Expression]) -> Relation:
    return Filter(relation, all_of(conditions)) if conditions else relation


def children(parent: Node) -> Iterator[Node]:
    pending: list[Any] = [getattr(parent, name) for name in reversed(parent.__match_args__)]
    while pending:
        field = pending.pop()
        if type(field) is tuple:
            pending += field[::-1]
        elif type(field) in _NODE_SET:
            yield field


def walk(root: Node) -> Iterator[Node]:
    """The node and all below it, parents first."""
    yield root
    for child in children(root):
        yield from walk(child)


def with_children(parent: _Node, change: Callable[[Any], Any]) -> _Node:
    """The node, with each child replaced by what `change` makes of it."""

    def visit(field: Any) -> Any:
        if type(field) is tuple:
            return tuple(map(visit, field))
        return change(field) if type(field) in _NODE_SET else field

    return type(parent)(*[visit(getattr(parent, name)) for name in parent.__match_args__])

"""What a query asks for, in the few terms that SQL, SPARQL and Cypher share.

`planning` makes a plan from a query. Each language's writer reads the plan and the graph's origins, and
nothing else.
"""

from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple, TypeVar

from gqbe.results import Label, Shows
from gqbe_common.values import ValueType
from query_server.query.model import TOTALS, Condition

Written = TypeVar("Written")


class Attribute(NamedTuple):
    """A label that leads to values or to types."""

    label: Label
    type: ValueType
    misfits: Callable[[], list[str]]
    """Reads the values that are not of the type, such as "unknown" among numbers."""
    zone: Callable[[], str]
    """Reads the time zone that its times are written in, such as "+00". Empty if they have none."""


class Variable(NamedTuple):
    name: str
    """Such as A or x1, so it needs no quoting."""
    attribute: Attribute | None = None
    """None where it stands for entities."""


class Edge(NamedTuple):
    subject: Variable
    label: Label
    object: Variable
    is_to_one: bool
    """No subject has two objects."""

    @property
    def ends(self) -> tuple[Variable, Variable]:
        return self.subject, self.object


class Constant(NamedTuple):
    text: str
    """An entity's id, or a value."""
    name: str = ""
    """Of an entity."""
    code: float | None = None
    """Of a number, a date or a boolean."""


class Among(NamedTuple):
    constants: tuple[Constant, ...]
    negated: bool = False


class Compare(NamedTuple):
    """With a number, or with a date's code. A date's sign is ">=" or "<"."""

    sign: str
    code: float


class Holds(NamedTuple):
    """A text, or an entity's name, holds this one. The case of the letters A to Z does not matter."""

    text: str
    at_start: bool
    listed: Callable[[], Among]
    """Reads what passes, for a language that cannot tell which text is the name."""


class HasWord(NamedTuple):
    """The entity's description has this word, which is of small ASCII letters and digits."""

    word: str
    listed: Callable[[], Among]


class Below(NamedTuple):
    """The entity is the top, or leads up to it by any number of edges."""

    top: Constant
    label: Label
    backwards: bool
    """The edges lead down from the top."""
    listed: Callable[[], Among]


Filter = Among | Compare | Holds | HasWord | Below
Filters = list[tuple[Variable, Filter]]
Row = list[tuple[Variable, Among]]
"""What stands at each variable that tells rows apart."""


class Pattern(NamedTuple):
    edges: list[Edge]
    filters: Filters

    @property
    def variables(self) -> list[Variable]:
        ends = [end for edge in self.edges for end in edge.ends]
        return list(dict.fromkeys(ends + [variable for variable, _ in self.filters]))

    def pinned(self, variable: Variable) -> Constant | None:
        """The one thing that may stand at a variable, if the pattern has no other filter for it."""
        match [each for tested, each in self.filters if tested == variable]:
            case [Among((constant,), False)]:
                return constant
        return None

    def edges_from(self, known: Iterable[Variable], optional: Collection[Variable] = ()) -> list[Edge]:
        """Each after one that it meets, or from a known variable. Then values, the optional ones last."""
        reached, ordered = set(known), []
        waiting = [edge for edge in self.edges if not edge.object.attribute]
        while waiting:
            ordered.append(next((each for each in waiting if not reached.isdisjoint(each.ends)), waiting[0]))
            waiting.remove(ordered[-1])
            reached.update(ordered[-1].ends)
        values = (edge for edge in self.edges if edge.object.attribute)
        return ordered + sorted(values, key=lambda edge: (edge.object in optional, edge.label.kind == "type"))


class Clause(NamedTuple):
    """That a pattern has so many matches. Its variables are its own, but for those of the core."""

    comment: str
    """One line, with no backslash."""
    pattern: Pattern
    condition: Condition
    """For how many matches it needs. Its own pattern is empty."""
    total: int | None = None
    """The position of a column, where the filters test its total."""

    @property
    def bounds(self) -> list[Compare]:
        """On the number of matches."""
        at_least, at_most = self.condition.at_least, self.condition.at_most
        if at_least == at_most:
            return [Compare("=", at_least)]
        upper = [] if at_most is None else [Compare("<=", at_most)]
        return [Compare(">=", at_least), *upper] if at_least or not upper else upper

    def total_tests(
        self, compare: Callable[[Compare], Written], among: Callable[[list[float], bool], Written]
    ) -> list[Written]:
        """Its filters on a total, as a language writes a comparison, and numbers to be among or not."""
        return [
            among([each.code or 0 for each in test.constants], test.negated)
            if isinstance(test, Among)
            else compare(test)
            for _, test in self.pattern.filters
            if isinstance(test, Among | Compare)
        ]


class Column(NamedTuple):
    name: str
    title: str
    variable: Variable
    shows: Shows

    @property
    def is_total(self) -> bool:
        return self.shows in TOTALS

    @property
    def total_type(self) -> ValueType:
        attribute = self.variable.attribute if self.shows in ("least", "greatest") else None
        return attribute.type if attribute else ValueType.NUMBER


class Plan(NamedTuple):
    columns: list[Column]
    core: Pattern
    variables: list[Variable]
    """Those of the columns and the core, but for the pinned ones. Their entities are pairwise different."""
    optional: set[Variable]
    """Values that a match may lack."""
    never_all_missing: list[Variable]
    """Optional values, of which a match has at least one."""
    required: list[Clause]
    weighted: list[Clause]
    """Rows are ranked by the points of those that they meet."""
    excluded: list[Row]
    answers: list[Row]
    """The rows that were shown, in order. The export returns as many."""
    is_listed: bool
    """No weights give the answers, so the export returns no other row."""
    repeated_links: set[str]
    """The ids of the links for which two link rows may join the same two entities."""

    @property
    def keys(self) -> list[Variable]:
        """The variables that tell rows apart."""
        return list(dict.fromkeys(column.variable for column in self.columns if not column.is_total))

    @property
    def entities(self) -> list[Variable]:
        return [variable for variable in self.variables if not variable.attribute]

    @property
    def free(self) -> list[Variable]:
        """The entities that the core does not bind, or only by optional values."""
        ends = {end for edge in self.core.edges if edge.object not in self.optional for end in edge.ends}
        return [variable for variable in self.entities if variable not in ends]

    @property
    def has_totals(self) -> bool:
        return any(column.is_total for column in self.columns)

    def listed_at(self, key: Variable) -> Among:
        """What the answers have at a variable."""
        return Among(tuple(dict.fromkeys(each for row in self.answers for each in dict(row)[key].constants)))

    @property
    def patterns(self) -> list[Pattern]:
        return [self.core, *(clause.pattern for clause in self.required + self.weighted)]


LISTED_COMMENT = "No query ranks as the paper does, so this lists the answers. result.query has the pattern."

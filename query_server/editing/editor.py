"""Applies edits to a draft. `Edit` in the proto lists their kinds."""

from collections.abc import Callable
from inspect import signature

from gqbe.errors import InvalidRequestError
from gqbe.results import Edit
from gqbe.tables import column_letters
from query_server.algebra import nodes
from query_server.algebra.nodes import Attribute, Constant, Match, Name, Order, call, conjuncts
from query_server.algebra.types import columns_of
from query_server.editing import columns
from query_server.editing.conditions import Test, as_condition, as_test, by_itself, key_of, stated
from query_server.editing.draft import Draft, Term, draft_of
from query_server.editing.fields import Subject, find_field, step_fields
from query_server.limits import MAX_WIDE_COLUMNS
from query_server.schema.catalog import Catalog
from query_server.sql.where import with_where
from query_server.wording.vocabulary import Vocabulary, noun_of

DIRECTIONS = ("rising", "falling")
_GONE = "An edit was left out, since the table no longer has the condition that it changed."


class Editor:
    """Each public method but `apply` is a kind of edit, and takes that kind's operands."""

    def __init__(self, catalog: Catalog, relation: nodes.Relation) -> None:
        self._catalog, self.draft = catalog, draft_of(relation)
        self.notes: list[str] = []

    def apply(self, edit: Edit) -> None:
        kinds = [name for name in vars(Editor) if not name.startswith("_") and name != "apply"]
        if edit.kind not in kinds:
            raise InvalidRequestError(f"There is no edit {edit.kind!r:.40}. Use one of: {', '.join(kinds)}.")
        if not self.draft.columns and edit.kind != "start":
            raise InvalidRequestError("Give the query to edit, or begin with the edit 'start'.")
        method: Callable[..., None] = getattr(self, edit.kind)
        try:
            signature(method).bind(*edit.operands)
        except TypeError as error:
            raise InvalidRequestError(f"The edit {edit.kind!r} has the wrong operands: {error}.") from None
        method(*edit.operands)
        columns_of(self._catalog, self.draft.relation(), {})

    def start(self, type: str, label: str = "") -> None:
        catalog, variable = self._catalog, noun_of(type) or "entity"
        self.draft = draft = Draft(Match(variable, type), [(variable, Name(variable))])
        columns_of(catalog, draft.source, {})
        if label:
            field, *_ = step_fields(Vocabulary(catalog), draft, variable, 2 * catalog.label(label))
            columns.show(catalog, draft, field.subject, is_optional=False)
            draft.conditions += [call("not", call("is_empty", field.subject.term))] * (not type)
        elif table := catalog.tables.get(type):
            shown = {each.name: Attribute(each.id, variable) for each in table.columns if each.is_single}
            first = {} if table.names else {variable: Name(variable)}
            draft.columns = list((first | shown).items())[:MAX_WIDE_COLUMNS]
            if first:  # Captions would put row 103 before row 12.
                draft.order = tuple(Order(Attribute(each.id, variable)) for each in table.key)

    def where(self, text: str) -> None:
        self.draft = draft_of(with_where(self._catalog, self.draft.relation(), [text]))

    def test(self, field: str, test: str, *values: str) -> None:
        added = as_condition(self._catalog, self.draft, Test(self._subject(field), test, values))
        self.draft.conditions += [each for each in conjuncts(added) if each not in self.draft.conditions]

    def retest(self, condition: str, test: str, *values: str) -> None:
        if (old := self._condition(condition)) and (known := as_test(old)):
            new = as_condition(self._catalog, self.draft, Test(known.subject, test, values))
            position = self.draft.conditions.index(old)
            self.draft.conditions[position : position + 1] = conjuncts(new)

    def drop(self, condition: str) -> None:
        if old := self._condition(condition):
            self.draft.conditions.remove(old)
            columns.drop_loose_steps(self.draft, old)

    def show(self, field: str) -> None:
        found = find_field(self._catalog, self.draft, field)
        if not columns.can_show(self.draft, found):
            raise InvalidRequestError(
                f"The column {found.name} is there already, or would make a total wrong."
            )
        columns.show(self._catalog, self.draft, found.subject)

    def compute(self, formula: str) -> None:
        """The formula is read as the subject of a condition, so that it means what it does in `where`."""
        match stated(self._catalog, self.draft, f"({formula}) IS NULL"):
            case [nodes.Call("is_empty", (term,))]:
                columns.show(self._catalog, self.draft, Subject(term))
            case _:
                raise InvalidRequestError(
                    f"{formula!r:.100} does not give one value for each row, as B * 2 does."
                )

    def hide(self, column: str) -> None:
        columns.hide(self._catalog, self.draft, self._position(column))

    def form(self, column: str, form: str) -> None:
        columns.reform(self._catalog, self.draft, self._position(column), form)

    def name(self) -> None:
        columns.with_names(self.draft)

    def sort(self, column: str, direction: str) -> None:
        """It never changes which rows a limit leaves."""
        if self.draft.limit is None:
            self.draft.order = self._order(column, direction)
        else:
            self.draft.last_order = self._order(column, direction)

    def top(self, count: str = "", column: str = "", direction: str = "falling") -> None:
        if count and not (count.isdecimal() and len(count) < 10 and int(count)):
            raise InvalidRequestError(f"The number of rows must be a whole number from 1, not {count!r:.40}.")
        draft = self.draft
        if column or not count:
            draft.order = self._order(column, direction) if column else draft.last_order or draft.order
            draft.offset, draft.last_order = 0, ()
        draft.limit = int(count) if count else None

    def values(self, key: str, typed: str = "") -> None:
        tests = [as_test(each) for each in self.draft.conditions if key_of(each) == key]
        subject = tests[0].subject if tests and tests[0] else self._subject(key)
        self.draft = by_itself(self._catalog, self.draft, subject)
        fits = call("contains", call("text", subject.term), Constant(typed))
        self.draft.conditions = [fits if typed else call("not", call("is_empty", subject.term))]
        self.draft.is_distinct = True

    def _condition(self, key: str) -> Term | None:
        found = next((each for each in self.draft.conditions if key_of(each) == key), None)
        self.notes += [_GONE] * (found is None and _GONE not in self.notes)
        return found

    def _subject(self, key: str) -> Subject:
        for position, (_, term) in enumerate(self.draft.columns):
            if key == column_letters(position):
                return Subject(term)
        return find_field(self._catalog, self.draft, key).subject

    def _position(self, column: str) -> int:
        letters = list(map(column_letters, range(len(self.draft.columns))))
        if column not in letters:
            raise InvalidRequestError(f"There is no column {column!r:.40}. The last is {letters[-1]}.")
        return letters.index(column)

    def _order(self, column: str, direction: str) -> tuple[Order, ...]:
        if direction not in DIRECTIONS:
            raise InvalidRequestError(f"An order is rising or falling, not {direction!r:.40}.")
        return (Order(self.draft.columns[self._position(column)][1], direction == "falling"),)

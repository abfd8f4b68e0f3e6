"""A term is an expression with what its database knows of it. It is converted as that database would.

The index reads numbers and dates from texts, so the algebra's type of a column may not be the database's.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple, NoReturn

from gqbe.results import ValueType
from gqbe_common.origins import CellsOrigin
from query_server.algebra.functions import NUMERAL
from query_server.algebra.nodes import EMPTY, FALSE, TRUE, Call, Constant, Expression, all_of, call, number
from query_server.sql.parsing import SqlError, refuse

OPAQUE = "opaque"
"""The form of the texts of a type that has an order of its own, such as an interval or an enum."""
BLURRED = "blurred"
"""The form of numbers and texts that were all made texts, so that 7 and '7' can no longer be told apart."""
STATED = "stated"
"""Among what a term's collation ignores, it marks one that COLLATE gives."""
PATTERNS = {"day": "%Y-%m-%d", "second": "%Y-%m-%d %H:%M:%S"}
_FIELDS = {"%m": "month", "%d": "day", "%H": "hour", "%M": "minute"}


class Loss(NamedTuple):
    """What the index does not keep of a column."""

    column: str
    cells: CellsOrigin
    is_dangling: bool = False
    has_collated_twins: bool = False

    def refuse(self, what: str, advice: str = "") -> NoReturn:
        raise SqlError(
            f"the index does not keep {what} in {self.column}, and the result depends on that{advice}"
        )

    def refuse_padding(self) -> NoReturn:
        self.refuse("the spaces around the texts", ". Put the column in trim()")

    def refuse_blanks(self) -> NoReturn:
        self.refuse("empty texts apart from NULL", ". Put the column in nullif(..., '')")

    @property
    def is_padded(self) -> bool:
        return self.cells.padded != []

    def pads(self, side: int) -> bool:
        """At the start, for 0, or at the end, for -1."""
        return self.cells.padded is None or any(text[side].isspace() for text in self.cells.padded)


class Term(NamedTuple):
    value: Expression
    kind: ValueType | None
    """The algebra's type of the value. None for NULL."""
    storage: str
    """The database's: a kind, or "mixed" for numbers and texts."""
    whole: Expression | None = None
    """Whether the database has an integer, which it may divide without a fraction. None if unknown."""
    form: str = ""
    """As in `CellsOrigin`. Also "year", for a text of four digits, and PostgreSQL's "bigint"."""
    affinity: str = ""
    """As in `CellsOrigin`. A column without one has "none", which is still not turned into a text."""
    is_stored: bool = False
    """The value is the index's, so it has the source's spelling."""
    has_strays: bool = False
    """Some texts stand among its numbers or dates."""
    ignores: Sequence[str] = ()
    loss: Loss | None = None

    def at(self, value: Expression) -> "Term":
        """The same cells, in another place."""
        return Term(value, *self[1:])

    def or_empty(self) -> "Term":
        """Where there may be no row to take it from."""
        return self.with_cells(has_nulls=True)

    def with_cells(self, **changes: Any) -> "Term":
        if not self.loss:
            return self
        return self._replace(loss=self.loss._replace(cells=replace(self.loss.cells, **changes)))

    @property
    def constant(self) -> str | float | bool | None:
        return self.value.value if type(self.value) is Constant else None


NULL = Term(EMPTY, None, "", TRUE)


def text_term(value: Expression | str) -> Term:
    return Term(Constant(value) if isinstance(value, str) else value, "text", "text")


def number_term(value: Expression | float, whole: Expression | None = FALSE, form: str = "") -> Term:
    return Term(number(value) if isinstance(value, float | int) else value, "number", "number", whole, form)


def integer_term(value: Expression | float) -> Term:
    return number_term(value, TRUE)


def boolean_term(value: Expression) -> Term:
    return Term(value, "boolean", "boolean", TRUE)


def date_term(value: Expression, form: str = "") -> Term:
    return Term(value, "date", "date", form=form)


def is_whole(value: Expression) -> Expression:
    return call("=", value, call("truncate", value))


def all_whole(*terms: Term) -> Expression | None:
    wholes = [each.whole for each in terms]
    known = [each for each in wholes if each is not None]
    return FALSE if FALSE in wholes else all_of(known) if len(known) == len(wholes) else None


def choice(condition: Expression, then: Expression, otherwise: Expression) -> Expression:
    if condition == TRUE or then == otherwise:
        return then
    return otherwise if condition == FALSE else call("if", condition, then, otherwise)


def negation(condition: Expression) -> Expression:
    if type(condition) is Call and condition.function == "not":
        return condition.arguments[0]
    if type(condition) is Call and condition.function in ("=", "<>"):
        return Call("=" if condition.function == "<>" else "<>", condition.arguments)
    return call("not", condition)


def refuse_mixture() -> NoReturn:
    refuse("such a comparison of a mixture of numbers and texts", "Cast them to one or the other")


def held(term: Term) -> Term:
    """The term, if the index has all of its values."""
    if term.loss and term.loss.is_dangling:
        term.loss.refuse("all values of the foreign key", ". Build it again from its source")
    return term


def filled(term: Term) -> Term:
    """The term with its empty texts, which the index holds as empty cells."""
    if not (loss := held(term).loss) or not loss.cells.has_blanks:
        return term
    if loss.cells.has_nulls:
        loss.refuse_blanks()
    if term.kind != "text" and loss.cells.has_respellings:
        loss.refuse("how numbers are spelt")
    value = call("coalesce", term.value if term.kind == "text" else call("text", term.value), Constant(""))
    return term._replace(value=value, kind="text", form="").with_cells(has_blanks=False)


class Conversions:
    def __init__(self, dialect: str) -> None:
        self.dialect = dialect
        self.is_sqlite = dialect == "sqlite"
        self.is_lenient = dialect in ("sqlite", "mysql")
        """It takes a text for the number that it starts with, and a number for a condition."""

    def shown(self, term: Term) -> Expression:
        if term.storage == "text" and term.form == "second" and not term.is_stored:
            return self.spelt(term)
        return (
            self.as_number(term).value if term.kind == "boolean" and self._is_flag(term) else held(term).value
        )

    def as_key(self, term: Term) -> Expression:
        """Equal where the database takes the cells for equal."""
        if term.form == BLURRED:
            refuse_mixture()
        if loss := held(term).loss:
            if loss.cells.has_twins:
                loss.refuse_padding()
            if loss.cells.has_blanks and loss.cells.has_nulls:
                loss.refuse_blanks()
            if loss.cells.has_respellings and term.kind != "text":
                loss.refuse("how numbers are spelt")
            if set(term.ignores) - {STATED} and loss.has_collated_twins:
                raise SqlError(
                    f"the collation of {loss.column} takes some different texts for one. Put it in lower()"
                )
        return term.value

    def as_order(self, term: Term) -> Expression:
        """In the order of the database."""
        if term.form == OPAQUE:
            refuse("the order of an enum, an interval or a like type", "Cast it to a text")
        if term.loss and filled(term).loss and (term.loss.pads(0) or term.loss.cells.has_twins):
            term.loss.refuse_padding()
        if term.storage == "mixed" and (term.kind != "number" or term.loss):
            refuse_mixture()
        if term.storage != "text" or (term.form in (*PATTERNS, "year") and filled(term) is term):
            return term.value
        return self.folded(self.spelt(filled(term)), term)

    def folded(self, text: Expression, *terms: Term) -> Expression:
        if not any("case" in flag for term in terms for flag in term.ignores):
            return text
        return call("lower", text)

    def as_text(self, term: Term) -> Expression:
        if term.loss and held(term).loss and term.loss.is_padded:
            term.loss.refuse_padding()
        return self.spelt(filled(term))

    def spelt(self, term: Term) -> Expression:
        """As a text, without the spaces and the empty texts that the index has dropped."""
        value = held(term).value
        if term.kind in ("text", None):
            return value
        if term.loss and term.loss.cells.has_respellings:
            term.loss.refuse("how numbers are spelt")
        if term.kind == "date" and term.form in PATTERNS and not (term.is_stored and term.storage == "text"):
            return call("format_date", value, Constant(PATTERNS[term.form]))
        if term.kind == "boolean" and self._is_flag(term):
            return call("text", call("number", value))
        text = call("text", value)
        if isinstance(constant := term.constant, float):
            is_real = self.is_sqlite and term.whole == FALSE and constant.is_integer()
            return Constant(f"{constant:.15g}" + ".0" * is_real)
        if term.storage != "number" or not self.is_sqlite or term.whole == TRUE or term.form == "both":
            return text
        if term.whole is None:
            refuse("the text of a number that may be an integer or a real", "Cast it to one first")
        is_real_whole = all_of([is_whole(value), *[negation(term.whole)] * (term.whole != FALSE)])
        return call("if", is_real_whole, call("concat", text, Constant(".0")), text)

    def as_number(self, term: Term) -> Term:
        if (held(term).storage == "number" and term.kind == "number") or term.kind is None:
            return term
        if term.kind == "boolean" and term.storage == "boolean":
            constant = term.constant
            return integer_term(call("number", term.value) if constant is None else float(constant))
        if term.storage in ("date", "entity"):
            refuse(f"{'a date' if term.storage == 'date' else 'an entity'} in place of a number")
        term = filled(term) if self.is_lenient else term
        if term.kind == "number" and not term.has_strays:
            return number_term(term.value, TRUE if term.form in ("integer", "year") else None)
        match term.value:
            case Call("format_date", (date, Constant(str(pattern)))) if pattern in _FIELDS:
                return integer_term(call(_FIELDS[pattern], date))
        text = term.value if term.kind == "text" else call("text", term.value)
        value = call("leading_number" if self.is_lenient else "number", text)
        return number_term(
            value, call("not", call("contains", text, Constant("."))) if self.is_sqlite else None
        )

    def as_date(self, term: Term) -> Expression:
        if held(term).form == "zoned":
            refuse("a date function of times that have zones")
        if term.storage == "mixed" or term.kind in ("number", "boolean", "entity"):
            refuse(f"a date function of something that is no date, but holds {term.kind} values,")
        if term.kind in ("date", None) and not term.has_strays:
            return term.value
        return call("date", self.spelt(term))

    def as_condition(self, term: Term) -> Expression:
        if term.storage == "boolean" or term.kind is None:
            return term.value
        if term.storage != "number" and not self.is_lenient:
            refuse(f"a {term.kind} in place of a condition")
        return call("<>", self.as_number(term).value, number(0))

    def unified(self, terms: Sequence[Term]) -> list[Term]:
        """The terms with one type, as the branches of a CASE or the sides of a UNION need it."""
        known = [each for each in terms if each.kind]
        storages = {each.storage for each in known}
        if storages == {"boolean"} or storages == {"entity"} or not storages:
            return list(terms)
        if storages <= {"number", "boolean"}:
            return [self.as_number(each) for each in terms]
        if "date" in storages and storages <= {"date", "text"}:
            return [each if each.storage == "date" else date_term(self.as_date(each)) for each in terms]
        if len({(each.kind, each.storage, each.form) for each in known}) == 1 and known[0].form == "day":
            return (
                [filled(each) for each in terms]
                if not any(each.loss for each in known)
                else self._texts(terms)
            )
        texts = self._texts(terms)
        if storages == {"text"}:
            return texts
        words = [each.constant for each in known if each.storage not in ("number", "boolean")]
        form = "" if all(isinstance(each, str) and not NUMERAL.fullmatch(each) for each in words) else BLURRED
        return [each._replace(storage="mixed", form=form) for each in texts]

    def _texts(self, terms: Sequence[Term]) -> list[Term]:
        return [text_term(self.as_text(each)) if each.kind else each for each in terms]

    def _is_flag(self, term: Term) -> bool:
        """A truth value that the database shows as 0 or 1."""
        return self.is_lenient and term.storage == "boolean"


def merged(terms: Sequence[Term], value: Expression, whole: Expression | None) -> Term:
    """A value that is one or another of some unified terms."""
    known = [each for each in terms if each.kind] or [NULL]
    forms = {each.form for each in known}
    form = forms.pop() if len(forms) == 1 else "bigint" if "bigint" in forms else ""
    return Term(value, known[0].kind, known[0].storage, whole, form)

"""Compares terms as their database does: by its types, SQLite's affinities and a column's collation."""

import re
import unicodedata
from collections.abc import Sequence
from datetime import datetime

from gqbe_common.kernels.arrays import int32s
from gqbe_common.values import WALL_CLOCK
from gqbe_common.written.dates import read_time
from query_server.algebra.functions import NUMERAL
from query_server.algebra.nodes import (
    EMPTY,
    FALSE,
    TRUE,
    Attribute,
    Call,
    Constant,
    Expression,
    any_of,
    call,
    number,
)
from query_server.resolve.naming import name_nodes
from query_server.resolve.values import find_values
from query_server.schema.catalog import Catalog
from query_server.sql.parsing import refuse
from query_server.sql.terms import (
    BLURRED,
    NULL,
    OPAQUE,
    PATTERNS,
    STATED,
    Conversions,
    Term,
    boolean_term,
    date_term,
    filled,
    held,
    negation,
    number_term,
    refuse_mixture,
    text_term,
)

MIRRORED = {"=": "=", "<>": "<>", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
_FORMS = {
    "integer": re.compile(r"0|-?[1-9][0-9]{0,14}"),
    "year": re.compile(r"[1-9][0-9]{3}"),
    "day": re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}"),
    "second": re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2} [0-9]{2}:[0-9]{2}:[0-9]{2}"),
}
_MOMENT = re.compile(WALL_CLOCK)
_TRUTHS = {
    "t": TRUE,
    "true": TRUE,
    "yes": TRUE,
    "1": TRUE,
    "f": FALSE,
    "false": FALSE,
    "no": FALSE,
    "0": FALSE,
}
_LIKE_FUNCTIONS = {(True, True): "contains", (False, True): "starts_with", (True, False): "ends_with"}

Sides = tuple[Expression, Expression]


class Comparisons(Conversions):
    """Where `is_filter` is set only truth matters, so a comparison may be empty in place of false."""

    finds_any_case = False
    """Whether contains() and its kin ignore letter case."""

    def __init__(self, catalog: Catalog, dialect: str) -> None:
        super().__init__(dialect)
        self.catalog = catalog

    def compare(self, sign: str, left: Term, right: Term, is_filter: bool = False) -> Expression:
        if left.ignores or right.ignores:
            # A collation that is stated decides, and else that of the first column.
            is_right = STATED not in left.ignores and (STATED in right.ignores or not left.is_stored)
            ignores = (right if is_right and right.ignores else left).ignores
            left, right = left._replace(ignores=ignores), right._replace(ignores=ignores)
        if type(left.value) is Constant and type(right.value) is not Constant:
            sign, left, right = MIRRORED[sign], right, left
        if isinstance(text := right.constant, str) and right.kind == "text":
            if left.kind == "entity" and sign in ("=", "<>"):
                is_it = any_of([call("=", call(part, left.value), right.value) for part in ("text", "id")])
                return is_it if sign == "=" else negation(is_it)
            if left.loss and not text and sign == "<>" and is_filter and not held(left).loss.is_padded:  # type: ignore[union-attr]
                return call("not", call("is_empty", left.value))
            if (
                left.has_strays
                and left.storage == left.kind
                and sign in ("=", "<>")
                and not (NUMERAL.fullmatch(text) or _is_date(text))
            ):
                return call(sign, self.spelt(left), right.value)
            if sign in ("=", "<>") and {"case", "accents"} & set(left.ignores):
                is_it = self._is_spelt_like(left, text, is_filter and sign == "=")
                return is_it if sign == "=" else negation(is_it)
            if left.form == "clock" and (clock := read_time(text)) is not None:
                right = text_term(clock.isoformat())  # As texts, 10:15 would come before 9:00.
            if (left.storage, left.form) == ("text", "second") and _FORMS["day"].fullmatch(text):
                # As a text, a day comes before all of its seconds.
                sign = {">": ">=", "<=": "<"}.get(sign, sign)
                right = right if sign in ("=", "<>") else text_term(f"{text} 00:00:00")
        left, right = self._with_affinity(left, right), self._with_affinity(right, left)
        if sides := self._sides(sign, left, right, is_filter):
            return Call(sign, sides)
        # In SQLite every number is less than every text.
        holds = sign == "<>" or (sign != "=" and (sign[0] == "<") == (left.storage != "text"))
        are_empty = [self.is_empty(each) for each in (left, right) if each.constant is None]
        return call("if", any_of(are_empty), EMPTY, TRUE if holds else FALSE)

    def equal_sides(self, left: Term, right: Term, is_filter: bool) -> Sides:
        left, right = self._with_affinity(left, right), self._with_affinity(right, left)
        return self._sides("=", left, right, is_filter) or refuse("a comparison of numbers with texts")

    def is_among(self, term: Term, options: Sequence[Term], is_filter: bool) -> Expression:
        tests = [self.compare("=", term, each._replace(affinity=""), is_filter) for each in options]
        pairs = [each.arguments for each in tests if type(each) is Call and each.function in ("=", "in")]
        if len(pairs) == len(tests) > 1 and all(pair[0] == pairs[0][0] for pair in pairs):
            return call("in", pairs[0][0], *[each for pair in pairs for each in pair[1:]])
        return any_of(tests)

    def is_empty(self, term: Term) -> Expression:
        return call("is_empty", filled(term).value)

    def is_same(self, left: Term, right: Term) -> Expression:
        """SQL's IS NOT DISTINCT FROM."""
        both_empty = call("and", self.is_empty(left), self.is_empty(right))
        return call("coalesce", self.compare("=", left, right), both_empty)

    def like(self, term: Term, pattern: Term, escape: str, ignores_case: bool, is_filter: bool) -> Expression:
        function = "like" if ignores_case else "like_exactly"
        if not isinstance(written := pattern.constant, str):
            if escape not in ("", "\\"):
                refuse("ESCAPE with a pattern that is worked out")
            value = self.as_text(pattern)
            value = value if escape else call("replace", value, Constant("\\"), Constant("\\\\"))
            return call(function, self.as_text(term), value)
        parts = re.findall(f"{re.escape(escape)}.|." if escape else ".", written, re.DOTALL)
        is_open = parts[:1] == ["%"], parts[-1:] == ["%"]
        core = parts[is_open[0] : len(parts) - is_open[1]]
        if loss := held(term).loss:
            if not core or not is_filter or set(core) == {"%"}:
                term = filled(term)
            if loss.is_padded and (
                any(loss.pads(side) and not is_open[side] for side in (0, -1))
                or any(each == "_" or each.isspace() for each in _ends([p for p in core if p != "%"]))
            ):
                loss.refuse_padding()
        if ignores_case and core and any(is_open) and not {"%", "_"} & set(core):
            return call(_LIKE_FUNCTIONS[is_open], self.spelt(term), Constant("".join(p[-1] for p in core)))
        escaped = ("\\" + part[-1] if len(part) > 1 or part == "\\" else part for part in parts)
        return call(function, self.spelt(term), Constant("".join(escaped)))

    def _with_affinity(self, term: Term, other: Term) -> Term:
        """What the database makes of a term to compare it with the other."""
        text = term.constant if term.storage == "text" else None
        if self.is_sqlite:
            if other.affinity == "number" != term.affinity and term.storage == "text":
                if isinstance(text, str):
                    return _numeral(text) if NUMERAL.fullmatch(text) else term
                may_be_number = term.kind == "number" or (term.kind == "text" and term.is_stored)
                return term._replace(storage="mixed") if may_be_number or other.storage != "text" else term
            if other.affinity == "text" and not term.affinity and term.storage in ("number", "boolean"):
                return text_term(self.spelt(term))
        elif term.storage == "text" and other.storage in ("number", "boolean", "date"):
            if other.storage == "date":
                return date_term(date_constant(text) if isinstance(text, str) else self.as_date(term))
            if not isinstance(text, str):
                return self.as_number(term)
            if other.storage == "boolean" and text.lower() in _TRUTHS:
                return boolean_term(_TRUTHS[text.lower()])
            return _numeral(text) if NUMERAL.fullmatch(text) else refuse(f"{text!r:.60} as a {other.storage}")
        return term

    def _sides(self, sign: str, left: Term, right: Term, is_filter: bool) -> Sides | None:
        """Two expressions that compare as the terms do. None for a number and a text."""
        storages, is_equality = {left.storage, right.storage}, sign in ("=", "<>")
        if NULL.storage in storages:
            return held(left).value, held(right).value
        if "entity" in storages:
            sides = _as_entity(left), _as_entity(right)
            return sides if is_equality else refuse("the order of entities")
        if storages == {"text"}:
            return self._text_sides(sign, left, right, is_filter)
        if storages in ({"date"}, {"boolean"}):
            return held(left).value, held(right).value
        if storages <= {"number", "boolean"} or "date" in storages:
            return self.as_number(left).value, self.as_number(right).value
        if "mixed" not in storages:
            return None
        if BLURRED in (left.form, right.form):
            refuse_mixture()
        # A text among numbers equals none of them, and is greater.
        mixed, other = (left, right) if left.storage == "mixed" else (right, left)
        if other.storage == "number":
            is_plain = mixed.kind == "number" and not mixed.has_strays and not mixed.loss
            value = held(mixed).value if mixed.kind == "number" else call("number", held(mixed).value)
            is_passed_over = is_filter and (
                sign == "=" or (sign != "<>" and (sign[0] == "<") == (mixed is left))
            )
            if not is_plain and not is_passed_over:
                beyond = call("if", self.is_empty(mixed), EMPTY, number(1e300))
                value = call("coalesce", call("number", mixed.value), beyond)
            return (value, held(other).value) if mixed is left else (held(other).value, value)
        if not is_equality:
            refuse_mixture()
        return self._text_sides(sign, left, right, is_filter)

    def _text_sides(self, sign: str, left: Term, right: Term, is_filter: bool) -> Sides:
        text = right.constant if right.kind == "text" else None
        for each in (left, right) if sign not in ("=", "<>") and OPAQUE in (left.form, right.form) else ():
            self.as_order(each)
        # Texts of these forms compare as the numbers or dates that they spell.
        forms = (*PATTERNS, "year", "integer") if sign in ("=", "<>") else (*PATTERNS, "year")
        if isinstance(text, str):
            left = _without_loss(left, text, sign, is_filter)
            if left.form in forms and _FORMS[left.form].fullmatch(text):
                if left.form not in PATTERNS:
                    return left.value, number(float(text))
                if _is_date(text):
                    return left.value, date_constant(text)
        elif left.loss and left.loss == right.loss and sign in ("=", "<>"):
            self.as_key(left._replace(ignores=()))
            left, right = (filled(each)._replace(loss=None) for each in (left, right))
        elif left.form == right.form in forms and not left.loss and not right.loss:
            return left.value, right.value
        decider = left if left.ignores or left.is_stored else right
        return self.folded(self.as_text(left), decider), self.folded(self.as_text(right), decider)

    def _is_spelt_like(self, term: Term, text: str, is_filter: bool) -> Expression:
        """The algebra ignores the case of A to Z only, so the other spellings are looked up."""
        term, spellings = _without_loss(term, text, "=", is_filter), {text}
        if type(term.value) is Attribute and not term.has_strays and term.kind == "text":
            column, reader = self.catalog.column(term.value.label), self.catalog.reader
            while column.copies:
                column = self.catalog.column(column.copies[0][1])
            (found,) = reader.run(find_values(reader.info, [text], int32s([max(0, column.label)])))
            named = reader.run(name_nodes(node for each in found.values() for node in each.exact)).values()
            wanted = _collated(text, term.ignores)
            spellings |= {each.name for each in named if _collated(each.name, term.ignores) == wanted}
        options = [call("lower", Constant(each)) for each in sorted(spellings)]
        return call("in" if len(options) > 1 else "=", call("lower", self.spelt(term)), *options)


def date_constant(text: str) -> Constant:
    if not _is_date(text := text.strip()):
        refuse(f"{text!r:.60} as a date", "Write one like '2021-03-04' or '2021-03-04 19:30:00'")
    return Constant(text, "date")


def _is_date(text: str) -> bool:
    try:
        return bool(_MOMENT.fullmatch(text) and datetime.fromisoformat(text))
    except ValueError:
        return False


def _numeral(text: str) -> Term:
    digits = text.strip().lstrip("+-")
    if digits.isdecimal() and len(digits) > 15:
        return Term(Constant(text.strip()), "text", "mixed")
    if not abs(float(text)) < 1e300:
        refuse(f"the number {text:.40}")
    return number_term(float(text), TRUE if digits.isdecimal() else FALSE)


def _ends(parts: list[str]) -> list[str]:
    return parts[:1] + parts[-1:]


def _as_entity(term: Term) -> Expression:
    if type(term.value) is Call and term.value.function == "id":
        return term.value.arguments[0]
    return (
        term.value if term.kind == "entity" else refuse("a comparison of a relation with anything but an id")
    )


def _without_loss(term: Term, text: str, sign: str, is_filter: bool) -> Term:
    """The term, as far as its comparison with a text does not depend on what the index has dropped."""
    if not (loss := held(term).loss):
        return term
    padded = loss.cells.padded
    if padded is None or any(each.strip() == text.strip() for each in padded):
        loss.refuse_padding()
    if sign not in ("=", "<>") and loss.pads(0):
        loss.refuse_padding()
    if term.kind != "text" and loss.cells.has_respellings:
        loss.refuse("how numbers are spelt")
    blanks_fail = sign == ">" or (bool(text) and sign in ("=", ">="))
    return (term if is_filter and blanks_fail else filled(term))._replace(loss=None)


def _collated(text: str, ignores: Sequence[str]) -> str:
    if "accents" in ignores:
        text = "".join(each for each in unicodedata.normalize("NFD", text) if not unicodedata.combining(each))
    return text.lower() if "case" in ignores else text

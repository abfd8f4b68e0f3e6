"""Reads the conditions of `where`. They are SQL over paths, with constants as people type them."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from sqlglot import exp

from gqbe.errors import InvalidRequestError
from gqbe_common.values import ValueType
from gqbe_common.written.dates import read_time
from query_server.algebra import nodes
from query_server.algebra.nodes import Attribute, Call, Constant, Expression, Name, Total, call
from query_server.query.core import ENTITY
from query_server.query.kinds import kind_named
from query_server.query.kinds.one_of import find_nodes
from query_server.query.model import Test
from query_server.query.operands import Operands, Tested
from query_server.query.validation import MAX_OPERANDS
from query_server.resolve.literals import read_spans
from query_server.schema.catalog import NO_LABEL, Catalog
from query_server.sql.comparisons import MIRRORED
from query_server.sql.expressions import operands
from query_server.sql.parsing import SqlError, refuse
from query_server.sql.paths import Paths, Use
from query_server.sql.select import SelectReader
from query_server.sql.terms import Term, negation
from query_server.sql.totals import function_name, has_total

DIALECT = "duckdb"
_KINDS = {"startswith": "starts_with"} | {
    each: each for each in ("one_of", "none_of", "in_range", "contains", "below")
}
_OPPOSITE_SIGNS = {">": "<=", ">=": "<", "<": ">=", "<=": ">"}
_YES, _NO = ("true", "yes", "y", "t"), ("false", "no", "n", "f")
_UNQUOTED_DAY = re.compile(r"[0-9]{4}-[0-9]{1,2}-[0-9]{1,2}")


class Comparison(NamedTuple):
    """Of one cell with constants, as a kind of test."""

    cell: Expression
    kind: str
    operands: tuple[str, ...]


class ConditionReader(SelectReader):
    """The variables of the steps that the table does not take stay free in what it gives."""

    finds_any_case = True

    def __init__(self, catalog: Catalog, paths: Paths, new_name: Callable[[str], str]) -> None:
        super().__init__(catalog, DIALECT, new_name)
        self._paths, self._use, self._outermost = paths, Use(), self._scope
        self.comparisons: dict[Expression, Comparison] = {}
        """By the expression that each became."""

    @property
    def _is_in_subquery(self) -> bool:
        return self._scope is not self._outermost

    def column(self, node: exp.Expr) -> Term:
        if self._is_in_subquery:
            return super().column(node)
        cell = self._paths.find(_names(node) or refuse(node), self._use)
        return self._term_of(cell)

    def _term_of(self, cell: Expression) -> Term:
        kind = self._paths.type_of(cell).kind
        return Term(cell, kind, kind or "", is_stored=True)

    def condition(self, node: exp.Expr, is_filter: bool = False) -> Expression:
        node = node.unnest() if type(node) is exp.Paren else node
        if self._is_in_subquery:
            return super().condition(node, is_filter)
        if type(node) is exp.And:
            # It is not flattened, so that each comparison stays known as one.
            return Call("and", tuple([self.condition(each) for each in operands(node)]))
        if type(node) is exp.Not:
            return self._opposite(self.condition(node.this))
        if type(node) is exp.Or:
            return self._either([self.condition(each) for each in operands(node, exp.Or)])
        if found := self._as_test(node):
            return self._opposite(found) if node.args.get("negate") else found
        return super().condition(node, is_filter)

    def _as_test(self, node: exp.Expr) -> Expression | None:
        """Where it compares a path with constants, and is no plain comparison."""
        if _names(node):
            return self._is_true(self.term(node))
        if type(node) is exp.Is and type(node.expression) is exp.Boolean:
            return self.comparison("=", node.this, node.expression, False)
        if type(node) is exp.In and node.expressions and (texts := self._constants(node.expressions)):
            return self._equal(self.term(node.this), texts)
        if type(node) is exp.Between and (texts := self._constants([node.args["low"], node.args["high"]])):
            return self._within(node.this, {">=": texts[0], "<=": texts[1]})
        if type(node) in (exp.Like, exp.ILike) and (texts := self._constants([node.expression])):
            if found := re.fullmatch("(%?)([^%_]+)%", texts[0]):
                return self._test(self.term(node.this), "contains" if found[1] else "starts_with", [found[2]])
        elif isinstance(node, exp.Func) and (kind := _KINDS.get(function_name(node))):
            subject, *others = [*node.iter_expressions()] or refuse(node)
            return self._test(self.term(subject), kind, self._constants(others) or refuse(node))
        return None

    def comparison(self, sign: str, left: exp.Expr, right: exp.Expr, is_filter: bool) -> Expression:
        if not self._is_in_subquery:
            if type(left.unnest()) is not exp.Column and self._constants([left]):
                sign, left, right = MIRRORED[sign], right, left
            if texts := self._constants([right]):
                if sign not in ("=", "<>") or type(left) is exp.Year:
                    bounds = {">=": texts[0], "<=": texts[0]} if sign in ("=", "<>") else {sign: texts[0]}
                    found = self._within(left, bounds)
                else:
                    found = self._equal(self.term(left), texts)
                return self._opposite(found) if sign == "<>" else found
        return super().comparison(sign, left, right, is_filter)

    def is_null(self, node: exp.Expr) -> Expression:
        if self._is_in_subquery or not (names := _names(node)):
            return super().is_null(node)
        return call("is_empty", self._paths.find(names, Use(may_be_shown=False)))

    def total(self, node: exp.Expr) -> Term:
        """Over the related rows that its paths lead to or, if they lead to none, over the table's."""
        if self._is_in_subquery:
            return super().total(node)
        paths, is_count = self._paths, type(node) is exp.Count
        shared, known, paths.taken = paths.taken, set(paths.steps), {}
        self._use = Use(is_tested=not (is_count and _names(node.this or node)), may_be_shown=False)
        term = super().total(node)
        paths.taken, self._use = shared, Use()
        steps = [paths.steps.pop(name) for name in [*paths.steps] if name not in known]
        if type(total := term.value) is not Total:  # type: ignore[comparison-overlap]
            refuse(node)
        if not steps and is_count:
            raise SqlError("a count needs a path to what it counts, as in count(A.orders) = 0")
        if not steps:
            if total.distinct or total.where or total.function in ("median", "joined", "first"):
                refuse(node)
            return term.at(nodes.Windowed(total.function, total.of))
        if len({each.source for each in steps} - {each.target for each in steps}) > 1:
            refuse("a total over the related rows of several columns")
        if is_count and total.of == Name(steps[-1].target) and not total.distinct:
            total = Total("count", where=total.where)
        rows = nodes.Match(steps[0].source, steps=tuple(steps), related=True)
        return term.at(nodes.Scalar(nodes.Aggregate(rows, (), ((total.function, total),))))

    # Comparisons with constants.

    def _constants(self, given: Sequence[exp.Expr]) -> list[str] | None:
        texts = [text for each in given if (text := self._constant(each.unnest())) is not None]
        if len(texts) > MAX_OPERANDS:
            raise SqlError(f"it lists more than {MAX_OPERANDS:,} values")
        return texts if len(texts) == len(given) else None

    def _constant(self, node: exp.Expr) -> str | None:
        """As it was typed."""
        match node:
            case exp.Literal():
                return node.name
            case exp.Neg(this=exp.Literal()):
                return f"-{node.this.name}"
            case exp.Boolean():
                return "true" if node.this else "false"
            case exp.Cast(this=exp.Literal()):
                return self._constant(node.this)
            case exp.Sub(this=exp.Sub()) if _UNQUOTED_DAY.fullmatch(text := node.sql().replace(" ", "")):
                return text
            case exp.Column(table="") if node.this.args.get("quoted") or len(node.name) > 1:
                # A shell may have eaten the quotes. So a word is a text, unless it names an attribute.
                try:
                    is_entity = self.term(node).kind == "entity"
                except InvalidRequestError:
                    return node.name
                return node.name if is_entity else None
        return None

    def _label(self, term: Term) -> int | None:
        """That of the values which a path gives, or `ENTITY`. None for what is worked out."""
        if term.kind == "entity":
            return ENTITY
        if type(term.value) not in (Name, Attribute) or not (id := self._paths.type_of(term.value).origin):
            return None
        if type(term.value) is Name and id not in self.catalog.origins.columns and term.kind == "text":
            steps = [each for each in self._paths.steps.values() if each.target == term.value.name]
            return self.catalog.label(id, steps[0].kind if steps else "value")
        label = self.catalog.column(id).label
        return None if label == NO_LABEL else label

    def _test(self, term: Term, kind: str, texts: Sequence[str]) -> Expression:
        reader, label, rules = self.catalog.reader, self._label(term), kind_named(kind)
        if label is None:
            if kind == "below":
                refuse("below() of anything but an entity")
            test = Test(kind, (), (), tuple(texts))
            tested = Tested(term.value, ValueType[(term.kind or "text").upper()])
        else:
            test, tested = (
                reader.run(rules.read(reader, label, texts)),
                Tested.of_label(reader.info, term.value, label),
            )
        if kind == "in_range" and term.kind not in ("number", "date"):
            raise SqlError(f"only a number or a date lies in a range, and this is a {term.kind}")
        found = rules.expression(test, tested, Operands(reader, test.mentions))
        if not has_total(found):
            self.comparisons[found] = Comparison(term.value, kind, tuple(texts))
        return found

    def _equal(self, term: Term, texts: Sequence[str]) -> Expression:
        if type(term.value) is Call and term.value.function == "id":
            term = self._term_of(term.value.arguments[0])
        if term.kind == "entity" and all(text.isdecimal() for text in texts) and (key := self._key_of(term)):
            term = key
        if (
            term.kind == "text"
            and len(texts) == 1
            and texts[0] in ("true", "false")
            and self._is_flag_text(term)
        ):
            return self._spelt_as(term, _YES if texts[0] == "true" else _NO)
        if term.kind == "number":
            # SQLite and MySQL store true and false as 1 and 0.
            texts = [{"true": "1", "false": "0"}.get(each, each) for each in texts]
        if (
            term.kind == "number"
            and self._label(term) is None
            and not all(read_spans(t, ValueType.NUMBER) for t in texts)
        ):
            raise SqlError("a number that is worked out is compared with a text")
        return self._test(term, "one_of", texts)

    def _key_of(self, entity: Term) -> Term | None:
        """A row that is compared with a number is meant by its key."""
        table = self.catalog.origins.tables and self.catalog.tables.get(
            self._paths.type_of(entity.value).origin
        )
        if (
            not table
            or len(table.key) != 1
            or table.key[0].label == NO_LABEL
            or type(entity.value) is not Name
        ):
            return None
        return self._term_of(Attribute(table.key[0].id, entity.value.name))

    def _within(self, subject: exp.Expr, bounds: dict[str, str]) -> Expression:
        term = self.term(subject)
        term = (term.kind == "entity" and self._key_of(term)) or term
        match term.value:
            case Call("year", (Name() | Attribute() as date,)) if all(
                re.fullmatch("[0-9]{4}", t) for t in bounds.values()
            ):
                # A year is a date that means all of its days.
                term = self._term_of(date)
        if term.kind == "text" and not any(read_spans(text, ValueType.NUMBER) for text in bounds.values()):
            origin = self.catalog.origins.columns.get(self._paths.type_of(term.value).origin)
            if origin and origin.declared_type.split()[:1] == ["time"]:
                bounds = {sign: str(read_time(text) or text) for sign, text in bounds.items()}
            return nodes.all_of([call(sign, term.value, Constant(text)) for sign, text in bounds.items()])
        return self._test(term, "in_range", [f"{sign} {text}" for sign, text in bounds.items()])

    def _is_true(self, term: Term) -> Expression:
        if term.kind == "number":
            return self._opposite(self._equal(term, ["0"]))
        if term.kind == "boolean" or self._is_flag_text(term):
            return self._equal(term, ["true"])
        raise SqlError("something that is neither true nor false stands in place of a condition")

    def _held(self, term: Term, spellings: Sequence[str]) -> list[str]:
        label, reader = self._label(term), self.catalog.reader
        if term.kind != "text" or label is None:
            return []
        found = reader.run(find_nodes(reader, label, spellings))
        return [text for text, meant in zip(spellings, found, strict=True) if meant]

    def _is_flag_text(self, term: Term) -> bool:
        return bool(self._held(term, _YES + _NO))

    def _spelt_as(self, term: Term, spellings: Sequence[str]) -> Expression:
        return self._test(term, "one_of", self._held(term, spellings) or spellings[1:2])

    def _opposite(self, condition: Expression) -> Expression:
        """As in SQL, a missing value passes neither a comparison nor its opposite."""
        match self.comparisons.get(condition):
            case Comparison(cell, "one_of" | "none_of" as kind, texts) if type(cell) in (Name, Attribute):
                return self._test(self._term_of(cell), "none_of" if kind == "one_of" else "one_of", texts)
            case Comparison(cell, "in_range", (bound,)) if type(cell) in (Name, Attribute):
                sign, _, text = bound.partition(" ")
                return self._test(
                    self._term_of(cell), "in_range", [f"{_OPPOSITE_SIGNS.get(sign, sign)} {text}"]
                )
        return negation(condition)

    def _either(self, parts: list[Expression]) -> Expression:
        known = [self.comparisons.get(each) for each in parts]
        if (first := known[0]) and type(first.cell) in (Name, Attribute):
            same = [each.operands for each in known if each and each[:2] == (first.cell, "one_of")]
            if len(same) == len(parts):
                return self._test(
                    self._term_of(first.cell), "one_of", [text for each in same for text in each]
                )
        return nodes.any_of(parts)


def _names(node: exp.Expr) -> tuple[str, ...]:
    """Those of a path. Empty for anything else."""
    node = node.unnest()
    if type(node) is exp.Dot and type(node.expression) is exp.Identifier:
        return (before := _names(node.this)) and (*before, node.expression.name)
    return tuple([part.name for part in node.parts]) if type(node) is exp.Column and not node.is_star else ()

"""The expressions of a query, as far as SPARQL and Cypher write them alike."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import ClassVar, NamedTuple

from gqbe.errors import InvalidRequestError
from gqbe.results import ValueType
from query_server.algebra import nodes
from query_server.algebra.functions import FUNCTIONS
from query_server.algebra.nodes import Call, Constant, Expression, Name
from query_server.algebra.scopes import free_names
from query_server.export import listing
from query_server.export.lowering import lacking
from query_server.export.spelling import bare, spell_number, text_pattern
from query_server.schema.catalog import NO_LABEL, Catalog, Column

MAX_CHARACTERS = 4_000_000
TEXT_TESTS = ("contains", "starts_with", "ends_with", "like", "like_exactly")

_EQUALITIES = ("=", "<>", "in")
_WITH_CONSTANTS = [name for name, signature in FUNCTIONS.items() if signature.constants]
_FIELDS = {"%Y": "year", "%m": "month", "%d": "day", "%H": "hour", "%M": "minute", "%S": "second"}


class Cell(NamedTuple):
    text: str
    """An expression that needs no further brackets."""
    kind: ValueType | None
    type: str = ""
    """That of an entity, or of a number where the language has several."""
    is_bound: bool = False
    """It is never empty."""
    is_spelt: bool = False
    """It holds a number, a date or a boolean as a text."""
    strays: tuple[str, ...] = ()
    """The texts, such as "unknown", that it may hold in place of one of those."""
    label: int = NO_LABEL
    """That of which it holds a value, unchanged."""


@dataclass
class Block:
    """Clauses that give rows, and what is still to be done to those."""

    lines: list[str] = field(default_factory=list)
    cells: dict[str, Cell] = field(default_factory=dict)
    outer: dict[str, Cell] = field(default_factory=dict)
    parent: "Block | None" = None
    carried: tuple[str, ...] = ()
    """The variables that say which enclosing row each row is for."""
    may_repeat: bool = False
    """Only whether there is a row matters."""
    order: list[tuple[str, bool]] = field(default_factory=list)
    """Expressions, and whether each is descending."""
    is_distinct: bool = False
    limit: nodes.Limit | None = None
    fetched: dict[tuple[str, str], Cell] = field(default_factory=dict)

    @property
    def scope(self) -> dict[str, Cell]:
        return self.outer | self.cells

    def sibling(self) -> "Block":
        return Block(self.lines[:], {}, self.outer, self.parent, self.carried, self.may_repeat)


class Expressions(ABC):
    language: ClassVar[str]
    null: ClassVar[str]
    templates: ClassVar[dict[str, str]]
    """By function. Those that take any number of arguments have `{}` for a list, or are an operator."""

    def __init__(self, catalog: Catalog) -> None:
        self.catalog, self.info, self._numbers = catalog, catalog.info, count(1)

    # What each language does its own way

    @abstractmethod
    def stored(self, block: Block, cell: Cell) -> Cell:
        """The cell, in a form that is cheap to repeat."""

    @abstractmethod
    def subquery(self, query: nodes.Exists | nodes.Scalar | nodes.Among, block: Block) -> Cell: ...

    @abstractmethod
    def literal(self, constant: Constant) -> str: ...

    @abstractmethod
    def typed(self, cell: Cell) -> str:
        """As the language's own number, date or boolean, and empty for a stray."""

    @abstractmethod
    def value(self, entity: Cell, label: int, block: Block) -> Cell:
        """The one node that a label leads to."""

    @abstractmethod
    def field(self, entity: Cell, name: str, block: Block) -> str:
        """Its "id", "description" or "text"; or nothing, where the graph does not tell which text that is."""

    @abstractmethod
    def is_among(self, entity: Cell, ids: Sequence[str]) -> str: ...

    @abstractmethod
    def look_up(self, entity: Cell, names: dict[str, str], block: Block) -> str: ...

    @abstractmethod
    def below(self, entity: Cell, top: str, step: int, block: Block) -> str:
        """Nothing, where no path says it."""

    # What both do alike

    def test(self, condition: Expression, block: Block) -> str:
        return self.typed(self.cell(condition, block))

    def cell(self, expression: Expression, block: Block) -> Cell:
        match expression:
            case Name(name):
                if name not in block.scope:
                    raise lacking(self.language, "way to show, share or count the words of descriptions")
                return block.scope[name]
            case Constant(value, kind):
                return (
                    Cell(self.null, None) if value is None else Cell(self.literal(expression), kind, "", True)
                )
            case nodes.Attribute(label, of):
                return self.attribute(block.scope[of], self.catalog.column(label), block)
            case Call():
                return self._call(expression, block)
            case nodes.Exists(nodes.Filter(nodes.Match(start, _, (nodes.Step(kind="word"),)), test)):
                return self._has_word(expression, start, test, block)
        return self.subquery(expression, block)

    def attribute(self, entity: Cell, column: Column, block: Block) -> Cell:
        if (entity.text, column.id) not in block.fetched:
            found = [
                self.attribute(self.value(entity, label, block), self.catalog.column(parent), block)
                for label, parent in column.copies
            ]
            found += [self.value(entity, column.label, block)] if column.label != NO_LABEL else []
            cell = self.apply("coalesce", found, block) if found[1:] else [*found, Cell(self.null, None)][0]
            block.fetched[entity.text, column.id] = cell
        return block.fetched[entity.text, column.id]

    def target(self, text: str, step: int, is_bound: bool) -> Cell:
        """What a step leads to, as the graph holds it."""
        if not self.info.leads_to_value(step):
            return Cell(text, "entity", self.info.step_types[step ^ 1], is_bound)
        kind = self.catalog.value_type(step >> 1)
        strays = () if kind == "text" else tuple(listing.values(self.catalog, step >> 1, only_strays=True))
        return Cell(text, kind, "", is_bound, kind != "text", strays, step >> 1)

    def step(self, step: nodes.Step) -> int:
        if step.kind == "word":
            raise lacking(self.language, "way to show, share or count the words of descriptions")
        return 2 * self.catalog.label(step.label, step.kind) + step.backwards

    def needs_type(self, match: nodes.Match) -> bool:
        """Whether its steps leave the type of its start open."""
        own = [self.step(each) for each in match.steps if each.source == match.start and not each.optional]
        return bool(match.type) and all(self.info.step_types[step] != match.type for step in own)

    def fresh(self, name: str) -> str:
        """The number keeps it apart from the language's own words."""
        return f"{re.sub('[^a-z]+', '_', name.lower()).strip('_')[:30] or 'x'}{next(self._numbers)}"

    def string(self, text: str) -> str:
        return self.literal(Constant(text))

    def alike(self, cells: Sequence[Cell]) -> list[Cell]:
        """The cells, all held in one way."""
        known = [each for each in cells if each.kind] or list(cells)
        first, strays = known[0], tuple(dict.fromkeys(stray for each in known for stray in each.strays))
        is_spelt = all(each.is_spelt for each in known)
        type = first.type if all(each.type == first.type for each in known) else ""

        def held(cell: Cell) -> str:
            if is_spelt or not cell.is_spelt:
                return cell.text
            return self.fill("coalesce", self.typed(cell), cell.text) if cell.strays else self.typed(cell)

        return [Cell(held(each), first.kind, type, each.is_bound, is_spelt, strays) for each in cells]

    def as_text(self, cell: Cell, block: Block) -> str:
        if cell.kind in ("text", None) or cell.is_spelt:
            return cell.text
        if cell.kind != "entity":
            return self.fill(f"text of {cell.kind}", self.stored(block, cell).text)
        if own := self.field(cell, "text", block):
            return own
        table = self.catalog.tables.get(cell.type) if cell.type else None
        name = table.names[0] if table and len(table.names) == 1 else None
        is_single = name and name.is_single and name.label != NO_LABEL
        if table and name and is_single and self.info.step_keys[2 * name.label] == table.size:
            return self.as_text(self.attribute(cell, name, block), block)
        return self.look_up(cell, listing.entities(self.catalog, "entity", cell.type), block)

    def fill(self, function: str, *arguments: str) -> str:
        if function not in self.templates:
            raise lacking(self.language, f"function like {function}")
        template = self.templates[function]
        if "{" not in template:
            text = f"({f' {template} '.join(arguments)})"
        else:
            text = (
                template.format(", ".join(map(bare, arguments)))
                if "{}" in template
                else template.format(*arguments)
            )
        if len(text) > MAX_CHARACTERS:
            raise InvalidRequestError(f"The export would be longer than {MAX_CHARACTERS:,} characters.")
        return text

    def apply(self, function: str, cells: Sequence[Cell], block: Block) -> Cell:
        """A function that needs no constant."""
        result = FUNCTIONS[function].result
        if function == "coalesce":
            cells = self.alike(cells)
            is_bound = any(each.is_bound for each in cells)
            return cells[0]._replace(
                text=self.fill(function, *[each.text for each in cells]), is_bound=is_bound
            )
        if function == "if":
            then, otherwise = self.alike(cells[1:])
            text = self.fill(function, bare(self.typed(cells[0])), then.text, otherwise.text)
            return then._replace(text=text, is_bound=then.is_bound and otherwise.is_bound)
        if function == "text":
            return Cell(self.as_text(cells[0], block), "text", is_bound=cells[0].is_bound)
        if function in ("id", "description"):
            return Cell(self.field(cells[0], function, block), "text")
        if function in ("number", "date"):
            if cells[0].kind in (function, None):
                return Cell(self.typed(cells[0]), cells[0].kind)
            is_truth = (function, cells[0].kind) == ("number", "boolean")
            cells = cells if is_truth else [self.apply("text", cells, block)]
            function += " of boolean" if is_truth else " of text"
        if function == "is_empty" and cells[0].is_bound:
            return Cell("false", "boolean", is_bound=True)
        if function == "not" and cells[0].text == "false":
            return Cell("true", "boolean", is_bound=True)
        template = self.templates.get(function, "")
        texts = [each.text if function == "is_empty" else self.typed(each) for each in cells]
        for place, text in enumerate(texts):
            if template.count(f"{{{place}}}") > 1 or function == "is_empty":
                texts[place] = self.stored(block, Cell(text, None)).text
        is_bound = function == "is_empty" or (
            function in ("+", "not") and all(each.is_bound and not each.strays for each in cells)
        )
        return Cell(self.fill(function, *texts), result, is_bound=is_bound)  # type: ignore[arg-type]

    def _call(self, call: Call, block: Block) -> Cell:
        function, arguments = call.function, call.arguments
        given = [each for each in arguments[1:] if type(each) is Constant and each.value is not None]
        is_fixed = bool(given) and len(given) == len(arguments) - 1
        if is_fixed and function in (*TEXT_TESTS, *_EQUALITIES) and (listed := self._listed(call, block)):
            return listed
        if is_fixed and function in _EQUALITIES and given[0].type == "entity":
            listing.check_length(len(given))
            among = self.is_among(self.cell(arguments[0], block), [str(each.value) for each in given])
            return Cell(self.fill("not", among) if function == "<>" else among, "boolean")
        if is_fixed and (function in (*TEXT_TESTS, "replace") or function in _WITH_CONSTANTS):
            return self._with_constants(call, [str(each.value) for each in given], block)
        cells = [self.cell(each, block) for each in arguments]
        if function in ("before", "ties"):
            return Cell(
                self._as_sorted(Call("<" if function == "before" else "=", arguments), cells, block),
                "boolean",
            )
        if function in (*_EQUALITIES, "<", "<=", ">", ">="):
            return Cell(self._compared(call, cells, block), "boolean")
        return self.apply(function, cells, block)

    def _with_constants(self, call: Call, constants: list[str], block: Block) -> Cell:
        function, first = call.function, self.cell(call.arguments[0], block)
        if function in TEXT_TESTS:
            return Cell(self._matches(first.text, text_pattern(function, constants[0])), "boolean")
        if function == "below":
            top, label, leads_down = constants
            if path := self.below(first, top, 2 * self.catalog.label(label) + (leads_down == "True"), block):
                return Cell(path, "boolean")
            return self._passing(Call(function, (Name("entity"), *call.arguments[1:])), "entity", first)
        if function == "replace":
            return Cell(self.replaced(first.text, *constants) if constants[0] else first.text, "text")
        own = self.stored(block, Cell(self.typed(first), None)).text
        if function == "round":
            return Cell(self.fill(function, own, spell_number(10.0 ** int(float(constants[0])))), "number")
        if function == "start_of":
            return Cell(self.fill(f"start of {constants[0]}", own), "date")
        parts = [self._date_field(own, part) for part in re.findall("%.|[^%]+", constants[0]) or [""]]
        return Cell(
            self.fill("if", self.fill("is_empty", own), self.null, self.fill("concat", *parts)), "text"
        )

    def _date_field(self, date: str, part: str) -> str:
        if part in _FIELDS:
            return self.fill("digits", self.fill(_FIELDS[part], date), "4" if part == "%Y" else "2")
        return self.fill(part, date) if part.startswith("%") else self.string(part)

    def _matches(self, text: str, pattern: str) -> str:
        return self.fill("matches", text, self.string(self.templates["whole"].format(pattern)))

    def replaced(self, text: str, old: str, new: str) -> str:
        return self.fill("replace", text, self.string(old), self.string(new))

    def _as_sorted(self, call: Call, cells: list[Cell], block: Block) -> str:
        """Entities sort by their names, and strays as texts."""
        if not any(each.strays or each.kind == "entity" for each in cells):
            return self._compared(call, cells, block)
        by_texts = self.fill(call.function, *[self.as_text(each, block) for each in cells])
        if any(each.kind == "entity" for each in cells):
            return by_texts
        return self.fill("coalesce", self._compared(call, cells, block), by_texts)

    def _compared(self, call: Call, cells: list[Cell], block: Block) -> str:
        function, first = call.function, cells[0]
        match call:
            # A day sorts before every spelling of its moments.
            case Call("<" | ">=", (_, Constant(str(day), "date"))) if not day[10:].strip("T :0"):
                if first.is_spelt and not first.strays:
                    return self.fill(function, first.text, self.string(day[:10]))
        if function == "in":
            if first.kind == "entity" or any(each.strays for each in cells):
                equal = Call("=", ())
                return self.fill("or", *[self._compared(equal, [first, each], block) for each in cells[1:]])
            choices = dict.fromkeys(bare(self.typed(each)) for each in cells[1:])
            return self.fill(function, self.typed(first), ", ".join(choices))
        if function not in _EQUALITIES and any(each.kind == "boolean" for each in cells):
            cells = [self.apply("number", [each], block) for each in cells]
        found = self.fill(function, *map(self.typed, cells))
        if function in _EQUALITIES and any(each.strays for each in cells):
            by_texts = self.fill(function, *[self.as_text(each, block) for each in cells])
            return self.fill("coalesce", found, by_texts)
        return found

    def _listed(self, test: Call, block: Block) -> Cell | None:
        """For a test of an entity's name or id, which the graph may hold otherwise."""
        match test.arguments[0]:
            case Call("text" | "id", (Name(name),)) if block.scope[name].kind == "entity":
                return self._passing(test, name, block.scope[name])
        return None

    def _passing(self, test: Expression, name: str, entity: Cell) -> Cell:
        return Cell(
            self.is_among(entity, list(listing.entities(self.catalog, name, entity.type, test))), "boolean"
        )

    def _has_word(self, exists: Expression, name: str, test: Expression, block: Block) -> Cell:
        entity = block.scope[name]
        if free_names(exists) != {name}:
            raise lacking(self.language, "way to show, share or count the words of descriptions")
        match test:
            case Call("=", (Name(), Constant(str(word)))) if listing.can_search(
                self.catalog, name, exists, word
            ):
                text = self.fill("lower", self.field(entity, "description", block))
                found = self._matches(text, f"(.*[^a-z0-9])?{word}([^a-z0-9].*)?")
            case _:
                found = self._passing(exists, name, entity).text
        return Cell(self.fill("coalesce", found, "false"), "boolean", is_bound=True)

"""The walk over a query's operators, which the writers of SPARQL and Cypher share."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import ClassVar

from gqbe.tables import column_letters
from query_server.algebra import nodes
from query_server.algebra.nodes import EMPTY, TRUE, Call, Expression, Relation, conjuncts
from query_server.export.expressions import Block, Cell, Expressions
from query_server.export.lowering import lowered
from query_server.export.spelling import bare


class Translator(Expressions):
    is_empty_lowest: ClassVar[bool]

    def write(self, relation: Relation) -> str:
        """The columns are called A, B and so on."""
        block = self.relation(lowered(relation, self.language), Block())
        names = list(map(column_letters, range(len(block.cells))))
        return "\n".join(self.statement(block, names)) + "\n"

    # What each language does its own way

    @abstractmethod
    def statement(self, block: Block, names: list[str]) -> list[str]: ...

    @abstractmethod
    def match(self, match: nodes.Match, conditions: list[Expression], block: Block) -> list[Expression]:
        """Returns those of the conditions on it that are still to be tested."""

    @abstractmethod
    def where(self, block: Block, tests: list[str]) -> None: ...

    @abstractmethod
    def close(self, block: Block) -> None:
        """Takes the distinct rows, or the first few."""

    @abstractmethod
    def group(
        self, block: Block, keys: dict[str, Cell], totals: dict[str, nodes.Total], base: Block
    ) -> None: ...

    @abstractmethod
    def join(self, join: nodes.Join, base: Block) -> Block: ...

    @abstractmethod
    def unite(self, sides: list[Block], names: list[str], base: Block) -> tuple[Block, list[str]]:
        """The rows of both, and the variable for each column."""

    # What both do alike

    def relation(self, relation: Relation, base: Block) -> Block:
        """`base` has what the relation's rows start from."""
        match relation:
            case nodes.Match():
                return self._filtered(relation, [], base)
            case nodes.Filter(input, condition):
                return self._filtered(input, conjuncts(condition), base)
            case nodes.Join():
                return self.join(relation, base)
            case nodes.Combine(_, left, right):
                return self._union([self.closed(left, base), self.closed(right, base)], base)
            case nodes.OneRow() | nodes.Rank():
                return base.sibling()
        block = self.relation(relation.input, base)
        # One SELECT can take distinct rows and then the first few, or the first few and then their columns.
        may_wait = isinstance(relation, nodes.Project if block.limit else nodes.Limit)
        if (block.limit and block.is_distinct) or ((block.limit or block.is_distinct) and not may_wait):
            self.close(block)
        match relation:
            case nodes.Project(_, columns):
                cells = {name: self.cell(each, block) for name, each in columns}
                block.cells = {name: self.stored(block, cell) for name, cell in cells.items()}
            case nodes.Aggregate(_, keys, totals):
                self.group(block, {name: self.cell(each, block) for name, each in keys}, dict(totals), base)
                block.order, block.fetched = [], {}
            case nodes.Sort(_, order):
                block.order = self.sort_keys(order, block)
            case nodes.Limit():
                block.limit = relation
            case nodes.Distinct():
                block.is_distinct = True
        return block

    def closed(self, relation: Relation, base: Block) -> Block:
        block = self.relation(relation, base)
        if block.limit or block.is_distinct:
            self.close(block)
        return block

    def sort_keys(self, order: Sequence[nodes.Order], block: Block) -> list[tuple[str, bool]]:
        keys = []
        for each in order:
            cell = self.cell(each.by, block)
            text = self.as_text(cell, block) if cell.kind == "entity" else self.typed(cell)
            key = self.stored(block, Cell(text, "text"))
            if not cell.is_bound and each.empty_first != (self.is_empty_lowest != each.descending):
                keys.append(
                    (self.stored(block, self.apply("is_empty", [cell], block)).text, each.empty_first)
                )
            if cell.strays:  # They come after the numbers or dates.
                stray = self.fill("if", self.apply("is_empty", [key], block).text, cell.text, self.string(""))
                keys.append((self.stored(block, Cell(stray, "text")).text, each.descending))
            keys.append((key.text, each.descending))
        return keys

    def totalled(self, total: nodes.Total, block: Block) -> Cell:
        """What a total is taken over: empty in the rows that it skips."""
        of = total.of or TRUE
        cell = self.cell(Call("if", (total.where, of, EMPTY)) if total.where else of, block)
        if total.function == "joined":
            return Cell(self.as_text(cell, block), "text")
        if total.function in ("count", "first", "only"):
            return cell
        return Cell(self.typed(cell), cell.kind, is_bound=cell.is_bound and not cell.strays)

    def _filtered(self, input: Relation, conditions: list[Expression], base: Block) -> Block:
        if isinstance(input, nodes.Match):
            block = base.sibling()
            conditions = self.match(input, conditions, block)
        else:
            block = self.closed(input, base)
        self.keep(block, conditions)
        return block

    def keep(self, block: Block, conditions: Sequence[Expression]) -> None:
        tests = [bare(self.test(each, block)) for each in conditions]
        self.where(block, [each for each in tests if each != "true"])

    def _union(self, sides: list[Block], base: Block) -> Block:
        pairs = [self.alike(pair) for pair in zip(*(each.cells.values() for each in sides), strict=True)]
        names = list(sides[0].cells)
        for place, side in enumerate(sides):
            side.cells = {name: pair[place] for name, pair in zip(names, pairs, strict=True)}
        block, variables = self.unite(sides, names, base)
        for name, variable, (first, second) in zip(names, variables, pairs, strict=True):
            block.cells[name] = first._replace(text=variable, is_bound=first.is_bound and second.is_bound)
        return block


def without_shaping(relation: Relation) -> Relation:
    """As much of it as decides whether it has a row."""
    while isinstance(relation, nodes.Project | nodes.Distinct | nodes.Sort):
        relation = relation.input
    return relation


def split_filter(relation: Relation) -> tuple[Relation, list[Expression]]:
    if not isinstance(relation, nodes.Filter):
        return relation, []
    input, conditions = split_filter(relation.input)
    return input, conditions + conjuncts(relation.condition)

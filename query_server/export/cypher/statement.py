"""Writes a relation as a Cypher query."""

import re
from collections.abc import Sequence
from datetime import datetime

from gqbe_common.graph import Kind
from query_server.algebra import nodes
from query_server.algebra.nodes import Constant, Expression
from query_server.export import listing
from query_server.export.cypher.functions import TEMPLATES, TOTALS
from query_server.export.cypher.layouts import AnyGraph, Imported, Property
from query_server.export.cypher.terms import all_of, is_in, string
from query_server.export.expressions import Block, Cell
from query_server.export.spelling import bare, braced, spell_number
from query_server.export.translator import Translator, split_filter, without_shaping
from query_server.schema.catalog import Catalog
from query_server.wording.vocabulary import Vocabulary

_LONGEST_REPEATED = 60
_VARIABLE = re.compile(r"'(?:\\.|[^'])*'|`[^`]*`|\b([a-z][a-z_]*\d+)\b")


def write_cypher(catalog: Catalog, relation: nodes.Relation) -> str:
    return _Cypher(catalog).write(relation)


class _Cypher(Translator):
    language, null, templates, is_empty_lowest = "Cypher", "null", TEMPLATES, False

    def __init__(self, catalog: Catalog) -> None:
        super().__init__(catalog)
        self._layout = Imported(catalog.origins, Vocabulary(catalog)) if catalog.origins.nodes else AnyGraph()
        self._depth = 0
        """Of the expressions being written, within which no clause can be added."""

    def statement(self, block: Block, names: list[str]) -> list[str]:
        if block.is_distinct:
            limit, block.limit = block.limit, None
            self.close(block)
            block.limit = limit
        cells = [
            self._layout.shown(each.text, "name") if each.kind == "entity" else bare(each.text)
            for each in block.cells.values()
        ]
        shown = ", ".join(f"{cell} AS {name}" for cell, name in zip(cells, names, strict=True))
        return [*block.lines, f"RETURN {shown}", *_arrangement(block)]

    def match(self, match: nodes.Match, conditions: list[Expression], block: Block) -> list[Expression]:
        for clause, test in self._clauses(match, block):
            block.lines += [clause] * bool(clause)
            self.where(block, [test] * bool(test))
        if isinstance(self._layout, Imported) and block.cells and match.steps and not block.may_repeat:
            # An import keeps a repeated relationship, which counts once.
            block.lines.append(f"WITH DISTINCT {', '.join(each.text for each in block.cells.values())}")
        return conditions

    def _clauses(self, match: nodes.Match, block: Block) -> list[tuple[str, str]]:
        """Each with a test. Every edge has a MATCH of its own, as those of one never share a relationship."""
        start = self._node(block.outer[match.start]) if match.related else ("", self.fresh(match.start))
        cells = {match.start: Cell(start[1], "entity", match.type, not match.related)}
        first = next(iter(match.steps), None)
        opens = first and not first.optional and first.kind in ("edge", "link")
        clauses = [(start[0] if match.related else "" if opens else f"MATCH ({start[1]})", "")]
        for each in match.steps:
            step, source, target = self.step(each), cells[each.source], self.fresh(each.target)
            keyword = "OPTIONAL MATCH" if each.optional else "MATCH"
            cells[each.target] = self.target(target, step, not each.optional)
            if self.info.kind_of(step >> 1) < Kind.TYPE:
                clauses.append((f"{keyword} {self._path(source.text, step, target)}", ""))
            elif each.backwards:
                clauses.append(
                    (
                        f"{keyword} ({target}) WHERE {source.text} IN {self._property(target, step).as_list}",
                        "",
                    )
                )
            else:
                values, _, holds_numbers = own = self._property(source.text, step)
                values = own.as_list
                values = _or_null(values) if each.optional else values
                clauses.append((f"UNWIND {values} AS {target}", ""))
                cells[each.target] = cells[each.target]._replace(
                    is_spelt=cells[each.target].is_spelt and not holds_numbers
                )
        if self.needs_type(match):
            place = int(bool(opens))
            clauses[place] = clauses[place][0], self._layout.has_type(start[1], match.type)
        block.cells = {name: cell for name, cell in cells.items() if name != match.start or not match.related}
        return [each for each in clauses if any(each)]

    def _node(self, entity: Cell) -> tuple[str, str]:
        """A pattern takes only a variable, so this is the clause that binds one, if any, and its name."""
        if entity.text.isidentifier() and entity.text != self.null:
            return "", entity.text
        node = self.fresh("node")
        return f"MATCH ({node}) WHERE {node} = {entity.text}", node

    def _path(self, source: str, step: int, target: str, length: str = "") -> str:
        edge = f"-[:{self._layout.relationship(self.info.label_ids[step >> 1])}{length}]-"
        return f"({source}){f'<{edge}' if step & 1 else f'{edge}>'}({target})"

    def _property(self, node: str, step: int) -> Property:
        label = step >> 1
        if self.info.kind_of(label) == Kind.TYPE:
            return Property(self._layout.types(node), is_list=True)
        return self._layout.property(node, self.info.label_ids[label], self.catalog.value_type(label))

    def where(self, block: Block, tests: list[str]) -> None:
        if not tests:
            return
        test = "\n  AND ".join(f"({each})" if " OR " in each and tests[1:] else each for each in tests)
        last = block.lines[-1] if block.lines else ""
        is_open = last.startswith(("MATCH ", "WITH ")) and " WHERE " not in last and "\n" not in last
        block.lines.append(f"WHERE {test}" if is_open else f"{self._keeping(block)} WHERE {test}")

    def _keeping(self, block: Block) -> str:
        """`WITH *` needs a variable."""
        return "WITH *" if block.lines else f"WITH 1 AS {self.fresh('one')}"

    def stored(self, block: Block, cell: Cell) -> Cell:
        is_short = len(cell.text) <= _LONGEST_REPEATED and "{" not in cell.text and cell.kind != "entity"
        if is_short or cell.text.isidentifier() or self._depth:
            return cell
        name = self.fresh("cell")
        block.lines.append(f"{self._keeping(block)}, {bare(cell.text)} AS {name}")
        return cell._replace(text=name)

    def close(self, block: Block) -> None:
        if block.is_distinct:
            if block.order:
                block.lines.append(f"{self._keeping(block)} {_arrangement(Block(order=block.order))[0]}")
            texts = [each.text for each in block.cells.values()]
            block.lines.append(f"WITH DISTINCT {self._handed_on(block)}")
            renamed = dict(zip(texts, (each.text for each in block.cells.values()), strict=True))
            is_kept = all(key in renamed for key, _ in block.order)
            block.order = [(renamed[key], descending) for key, descending in block.order if is_kept]
        if block.limit:
            block.lines.append("\n".join([self._keeping(block), *_arrangement(block)]))
        block.is_distinct, block.limit, block.fetched = False, None, {}

    def _handed_on(self, block: Block, names: Sequence[str] = ()) -> str:
        """The items of a WITH or a RETURN, after which each cell is a new variable."""
        items = []
        for name, variable in zip(block.cells, names or list(map(self.fresh, block.cells)), strict=True):
            items.append(f"{bare(block.cells[name].text)} AS {variable}")
            block.cells[name] = block.cells[name]._replace(text=variable)
        return ", ".join(items) or f"1 AS {self.fresh('one')}"

    def group(self, block: Block, keys: dict[str, Cell], totals: dict[str, nodes.Total], base: Block) -> None:
        cells, afterwards = {name: self.stored(block, cell) for name, cell in keys.items()}, {}
        for name, total in totals.items():
            function, of = total.function, self.stored(block, self.totalled(total, block))
            distinct = "DISTINCT " * total.distinct
            if function in ("joined", "first"):
                rising = [nodes.Order(total.of)] if function == "joined" and total.of else []
                order = self.sort_keys(total.order or rising, block)
                row = f"[{', '.join([of.text, *(key for key, _ in order)])}]"
                if total.where:
                    row = self.stored(
                        block, Cell(self.fill("if", self.test(total.where, block), row, self.null), None)
                    ).text
                text, afterwards[name] = f"collect({row})", (total, [descending for _, descending in order])
            elif function == "count" and not total.distinct and of.is_bound:
                text = "count(*)"
            else:
                is_plain = function == "sum" and of.is_bound and keys
                text = TOTALS["plain sum" if is_plain else function].format(distinct + bare(of.text))
            cells[name] = (
                Cell(text, "number", is_bound=True)
                if function == "count"
                else of._replace(text=text, is_bound=of.is_bound and bool(keys))
            )
        block.cells = cells
        if keys or not block.outer:
            block.lines.append(f"WITH {'DISTINCT ' * (not totals)}{self._handed_on(block)}")
        else:
            # In a subquery Neo4j groups a WITH by the variables around it, so no rows would give no total.
            block.lines = [_called([*block.lines, f"RETURN {self._handed_on(block)}"], base)]
        for name, (total, directions) in afterwards.items():
            block.cells[name] = self.stored(
                block,
                block.cells[name]._replace(text=self._in_order(block.cells[name].text, total, directions)),
            )

    def _in_order(self, rows: str, total: nodes.Total, directions: list[bool]) -> str:
        """The first of some collected rows, or all of them joined. A row is a cell and its sort keys."""
        row, texts, text = self.fresh("row"), self.fresh("texts"), self.fresh("text")
        order = _arrangement(
            Block(order=[(f"{row}[{place}]", each) for place, each in enumerate(directions, 1)])
        )
        lines = [f"UNWIND {rows} AS {row}", " ".join([f"WITH {row}", *order])]
        if total.function == "first":
            return f"head({braced('COLLECT', [*lines, f'RETURN {row}[0]'])})"
        lines += [f"WHERE {row}[0] IS NOT NULL", f"RETURN {'DISTINCT ' * total.distinct}{row}[0]"]
        joined = f"coalesce({texts} + {string(total.separator)} + {text}, {text})"
        return f"reduce({texts} = null, {text} IN {braced('COLLECT', lines)} | {joined})"

    def join(self, join: nodes.Join, base: Block) -> Block:
        block, is_inner = self.closed(join.left, base), join.kind == "inner"
        right, conditions = self.closed(join.right, base), nodes.conjuncts(join.on)
        if not is_inner:
            right.outer = right.outer | block.cells
            self.keep(right, conditions)
            rows, row = self.fresh("rows"), self.fresh("row")
            cells = ", ".join(bare(each.text) for each in right.cells.values())
            collected = braced("COLLECT", [*right.lines, f"RETURN [{cells}]"])
            block.lines += [
                f"{self._keeping(block)}, {collected} AS {rows}",
                f"UNWIND {_or_null(rows)} AS {row}",
            ]
            for place, (name, cell) in enumerate(right.cells.items()):
                right.cells[name] = self.stored(block, cell._replace(text=f"{row}[{place}]"))
        elif all(line.startswith(("MATCH ", "WHERE ", "UNWIND ", "WITH * WHERE ")) for line in right.lines):
            block.lines += right.lines
        else:
            block.lines.append(_called([*right.lines, f"RETURN {self._handed_on(right)}"], block))
        block.cells |= {
            name: cell._replace(is_bound=cell.is_bound and is_inner) for name, cell in right.cells.items()
        }
        self.keep(block, conditions if is_inner else ())
        block.order = []
        return block

    def unite(self, sides: list[Block], names: list[str], base: Block) -> tuple[Block, list[str]]:
        variables, block = list(map(self.fresh, names)), base.sibling()
        left, right = ([*each.lines, f"RETURN {self._handed_on(each, variables)}"] for each in sides)
        block.lines.append(_called([*left, "UNION ALL", *right], block))
        return block, variables

    def cell(self, expression: Expression, block: Block) -> Cell:
        self._depth += 1
        try:
            return super().cell(expression, block)
        finally:
            self._depth -= 1

    def subquery(self, query: nodes.Exists | nodes.Scalar | nodes.Among, block: Block) -> Cell:
        if isinstance(query, nodes.Exists):
            return Cell(self._exists(without_shaping(query.query), block), "boolean", is_bound=True)
        depth, self._depth = self._depth, 0
        inner = self.closed(query.query, Block(outer=block.scope))
        (column,), self._depth = inner.cells.values(), depth
        if isinstance(query, nodes.Among):
            value, column = self.alike([self.cell(query.value, block), column])
            texts = [self._compared_as(each) for each in (value, column)]
            return Cell(
                f"({texts[0]} IN {braced('COLLECT', [*inner.lines, f'RETURN {texts[1]}'])})", "boolean"
            )
        lines = [*inner.lines, f"RETURN {bare(column.text)}", *_arrangement(inner)]
        if (
            isinstance(query.query, nodes.Aggregate)
            and len(inner.lines) == 1
            and lines[0].startswith("CALL (")
        ):
            return column._replace(text=f"head(COLLECT {lines[0].partition(') ')[2]})")
        return column._replace(text=f"head({braced('COLLECT', lines)})", is_bound=False)

    def _compared(self, call: nodes.Call, cells: list[Cell], block: Block) -> str:
        """Where numbers are held as gqbe spells them, an engine need not be able to read one."""
        first, given = cells[0], call.arguments[1:]
        numbers = [each.value for each in given if type(each) is Constant and type(each.value) is float]
        is_as_spelt = first.is_spelt and first.label >= 0 and type(self._layout) is AnyGraph
        if numbers and is_as_spelt and call.function in ("=", "in") and len(numbers) == len(given):
            texts = listing.spellings(self.catalog, first.label, numbers) or map(spell_number, numbers)
            return f"({is_in(first.text, map(string, texts))})"
        return super()._compared(call, cells, block)

    def _compared_as(self, cell: Cell) -> str:
        return self.fill("coalesce", self.typed(cell), cell.text) if cell.strays else self.typed(cell)

    def _exists(self, query: nodes.Relation, block: Block) -> str:
        match, conditions = split_filter(query)
        inner = Block(outer=block.scope, may_repeat=isinstance(match, nodes.Match))
        if not isinstance(match, nodes.Match) or any(each.optional for each in match.steps):
            depth, self._depth = self._depth, 0
            lines, self._depth = self.closed(query, inner).lines, depth
            return braced("EXISTS", [*lines, "RETURN 1"])
        # Nested, because not every engine allows a subquery several clauses.
        clauses = self._clauses(match, inner)
        test = all_of(self.test(each, inner) for each in conditions)
        for clause, own in reversed(clauses):
            test = all_of(each for each in (own, test) if each not in ("", "true"))
            if clause.startswith("UNWIND "):
                values, _, name = clause.removeprefix("UNWIND ").rpartition(" AS ")
                test = f"coalesce(any({name} IN {values} WHERE {test}), false)"
            elif clause:
                joint = " AND " if " WHERE " in clause else " WHERE "
                test = braced("EXISTS", [clause + f"{joint}{test}" * (test != "true")])
        return (
            test
            if test.startswith(("EXISTS", "coalesce(any")) and len(clauses) > 0 and clauses[0][0]
            else f"coalesce({test}, false)"
        )

    def literal(self, constant: Constant) -> str:
        value = constant.value
        if constant.type == "entity":
            node = self.fresh("node")
            test = self._layout.is_among(node, [str(value)])
            return f"head(COLLECT {{ MATCH ({node}) WHERE {test} RETURN {node} }})"
        if constant.type == "date":
            return f"localdatetime({string(datetime.fromisoformat(str(value)).isoformat())})"
        if type(value) is float:
            return spell_number(value).replace("e+", "e")
        return string(value) if type(value) is str else str(value).lower()

    def typed(self, cell: Cell) -> str:
        typed = self.fill(f"read {cell.kind}", cell.text) if cell.is_spelt else cell.text
        if not cell.strays:
            return typed
        return f"CASE WHEN NOT {is_in(cell.text, map(string, cell.strays))} THEN {typed} END"

    def value(self, entity: Cell, label: int, block: Block) -> Cell:
        if self.info.kind_of(label) < Kind.TYPE:
            (clause, node), parent = self._node(entity), self.fresh("parent")
            lines = [*[clause] * bool(clause), f"MATCH {self._path(node, 2 * label, parent)} RETURN {parent}"]
            return self.target(f"head({braced('COLLECT', lines)})", 2 * label, is_bound=False)
        # Engines differ in the index of a list's first item, but not of its last.
        read, is_list, holds_numbers = self._property(entity.text, 2 * label)
        cell = self.target(f"{read}[-1]" if is_list else read, 2 * label, is_bound=False)
        return cell._replace(is_spelt=cell.is_spelt and not holds_numbers)

    def field(self, entity: Cell, name: str, block: Block) -> str:
        if name == "text" and not isinstance(self._layout, Imported):
            return ""
        return self._layout.shown(entity.text, "name" if name == "text" else name)

    def is_among(self, entity: Cell, ids: Sequence[str]) -> str:
        among = self._layout.is_among(entity.text, ids)
        return f"({among})" if entity.is_bound else f"CASE WHEN {entity.text} IS NOT NULL THEN {among} END"

    def look_up(self, entity: Cell, names: dict[str, str], block: Block) -> str:
        cases = [f"WHEN {string(id)} THEN {string(name)}" for id, name in names.items()]
        return "\n  ".join([f"CASE {entity.text}.id", *cases, "END"]) if cases else self.null

    def below(self, entity: Cell, top: str, step: int, block: Block) -> str:
        (clause, node), end = self._node(entity), self.fresh("top")
        path = f"MATCH {self._path(node, step, end, '*0..')} WHERE {self._layout.is_among(end, [top])}"
        found = braced("EXISTS", [*[clause] * bool(clause), path])
        return found if entity.is_bound else f"CASE WHEN {entity.text} IS NOT NULL THEN {found} END"


def _or_null(items: str) -> str:
    return f"CASE WHEN size({items}) > 0 THEN {items} ELSE [null] END"


def _called(lines: list[str], block: Block) -> str:
    """`CALL (*)` would not bring in the variables from around an EXISTS or a COLLECT."""
    known, used = (
        _VARIABLE.findall("\n".join(texts)) for texts in ([each.text for each in block.scope.values()], lines)
    )
    return braced(f"CALL ({', '.join(sorted(set(known).intersection(used) - {''}))})", lines)


def _arrangement(block: Block) -> list[str]:
    keys = ", ".join(bare(key) + " DESC" * descending for key, descending in block.order)
    lines = [f"ORDER BY {keys}"] * bool(keys)
    if block.limit:
        lines += [f"SKIP {block.limit.offset}"] * bool(block.limit.offset) + [f"LIMIT {block.limit.count}"]
    return lines

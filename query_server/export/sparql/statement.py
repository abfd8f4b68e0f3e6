"""Writes a relation as a SPARQL query.

SPARQL works a subquery out by itself, and not for each row around it. So one that depends on those rows
starts from their distinct values, carries these through its groups, and is joined back by them.
"""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from query_server.algebra import nodes
from query_server.algebra.nodes import EMPTY, FALSE, TRUE, Call, Constant, Expression, Name, Relation, call
from query_server.algebra.scopes import free_names, names_of
from query_server.export.expressions import MAX_CHARACTERS, TEXT_TESTS, Block, Cell
from query_server.export.lowering import lacking
from query_server.export.sparql.functions import TEMPLATES
from query_server.export.sparql.terms import NAMESPACE, NOTHING, XSD, is_in, node, string
from query_server.export.sparql.triples import Triples, distinct
from query_server.export.spelling import bare, braced, exact_pattern, spell_number
from query_server.export.translator import Translator, split_filter, without_shaping
from query_server.schema.catalog import Catalog

_NO_NODE = f"<{NAMESPACE}>"
"""Stands in for an empty cell, since an unbound variable would match anything."""
_VARIABLE = re.compile(r"\?\w+")
_TESTS = ("=", "<>", "<", "<=", ">", ">=", "in", *TEXT_TESTS)
_TOTALS = {"sum": "SUM", "mean": "AVG", "least": "MIN", "greatest": "MAX", "only": "SAMPLE"}
# An aggregate fails on a missing value, so one that never wins stands in.
_NEVER_LEAST = {
    "number": "1e308",
    "boolean": "true",
    "date": '"9999-12-31T23:59:59"^^xsd:dateTime',
    "text": r'"\U0010FFFF"',
}
_NEVER_GREATEST = {
    "number": "-1e308",
    "boolean": "false",
    "date": '"0001-01-01T00:00:00"^^xsd:dateTime',
    "text": '""',
}


def write_sparql(catalog: Catalog, relation: Relation) -> str:
    return _Sparql(catalog).write(relation)


class _Sparql(Translator):
    language, null, templates, is_empty_lowest = "SPARQL", NOTHING, TEMPLATES, True

    def __init__(self, catalog: Catalog) -> None:
        super().__init__(catalog)
        self._triples = Triples(catalog, self.fresh)

    def fresh(self, name: str) -> str:
        return f"?{super().fresh(name)}"

    def statement(self, block: Block, names: list[str]) -> list[str]:
        cells = " ".join(
            f"({bare(cell.text)} AS ?{name})" for cell, name in zip(block.cells.values(), names, strict=True)
        )
        text = _select(cells, block)
        return [f"PREFIX xsd: <{XSD}>"] * ("xsd:" in text) + [text]

    def relation(self, relation: Relation, base: Block) -> Block:
        if not base.carried or free_names(relation):
            return super().relation(relation, base)
        own = self.closed(relation, Block())
        return replace(
            base.sibling(), lines=[*base.lines, braced("", own.lines)], cells=own.cells, order=own.order
        )

    def match(self, match: nodes.Match, conditions: list[Expression], block: Block) -> list[Expression]:
        optional, conditions = {each.target for each in match.steps if each.optional}, conditions[:]
        is_open = not match.related and (not match.steps or match.steps[0].optional)

        def variable(name: str) -> str:
            """Or else the one entity that it must be."""
            for each in conditions if name not in optional and (name != match.start or not is_open) else ():
                match each:
                    case Call("=", (Name(tested), Constant(str(id), "entity"))) if tested == name:
                        conditions.remove(each)
                        return node(id)
            return self.fresh(name)

        if match.related:
            start = self._matchable(block.outer[match.start], block)
        else:
            start = Cell(variable(match.start), "entity", match.type, is_bound=True)
        cells = {match.start: start}
        if match.type and (is_open or self.needs_type(match)):
            block.lines += self._triples.of_type(start.text, match.type, block.may_repeat)
        elif is_open:
            self._find(match.start, start, conditions, block)
        for each in match.steps:
            step, source = self.step(each), self._matchable(cells[each.source], block)
            cells[each.target] = self._take(source, step, variable(each.target), each.optional, block)
        block.cells = {name: cell for name, cell in cells.items() if name != match.start or not match.related}
        for condition in conditions[:]:
            if (needed := _needed(condition)) and block.scope[needed.of].is_bound:
                self._require(block.scope[needed.of], needed.label, block)
            # Within EXISTS, a union may be worked out again for each row.
            elif isinstance(condition, nodes.Exists) and (name := _start_of(condition.query)):
                labels = [each.label for each in nodes.walk(condition) if isinstance(each, nodes.Step)]
                if block.scope[name].is_bound and any(map(self._triples.is_union, labels)):
                    conditions.remove(condition)
                    block.lines += self._starts(condition.query, name, block.scope[name])
        return conditions

    def _find(self, name: str, start: Cell, conditions: list[Expression], block: Block) -> None:
        """Binds a start that has no type, by one of its conditions if it can."""
        for each in conditions:
            match each:
                case Call("in" | "=", (Name(tested), *ids)) if tested == name and all(
                    type(id) is Constant and id.value for id in ids
                ):
                    choices = dict.fromkeys(self.cell(id, block).text for id in ids)
                    block.lines.append(f"VALUES {start.text} {{ {' '.join(choices)} }}")
                case nodes.Exists(query) if _start_of(query) == name:
                    block.lines += self._starts(query, name, start)
                case _ if (
                    (needed := _needed(each))
                    and needed.of == name
                    and self._require(start, needed.label, block)
                ):
                    return
                case _:
                    continue
            conditions.remove(each)
            return
        block.lines += self._triples.of_any(start.text)

    def _require(self, entity: Cell, label: str, block: Block) -> bool:
        """Joins a value that a condition needs anyway, which lets a store start from there."""
        column = self.catalog.column(label)
        if column.copies or column.label < 0 or (entity.text, column.id) in block.fetched:
            return False
        block.fetched[entity.text, column.id] = self._take(
            entity, 2 * column.label, self.fresh(column.name), False, block
        )
        return True

    def _starts(self, query: Relation, name: str, start: Cell) -> list[str]:
        return distinct([start.text], self.relation(query, Block(outer={name: start}, may_repeat=True)).lines)

    def _take(self, source: Cell, step: int, target: str, is_optional: bool, block: Block) -> Cell:
        lines = self._triples.of_step(source.text, step, target, block.may_repeat)
        block.lines += [braced("OPTIONAL", lines)] if is_optional else lines
        cell = self.target(target, step, not is_optional)
        return cell._replace(is_spelt=cell.kind == "date")

    def _matchable(self, cell: Cell, block: Block) -> Cell:
        if cell.is_bound:
            return cell if cell.text.startswith("<") else self.stored(block, cell)
        return self.stored(
            block, cell._replace(text=f"COALESCE({bare(cell.text)}, {_NO_NODE})", is_bound=True)
        )

    def where(self, block: Block, tests: list[str]) -> None:
        block.lines += [f"FILTER({each})" for each in tests]

    def stored(self, block: Block, cell: Cell) -> Cell:
        if _VARIABLE.fullmatch(cell.text):
            return cell
        if (cell.text, "") not in block.fetched:
            block.fetched[cell.text, ""] = Cell(name := self.fresh("cell"), None)
            block.lines.append(f"BIND({bare(cell.text)} AS {name})")
        return cell._replace(text=block.fetched[cell.text, ""].text)

    def close(self, block: Block) -> None:
        if block.limit and block.carried:
            raise lacking("SPARQL", "way to take the first rows for each row of another query")
        block.cells = {name: self.stored(block, cell) for name, cell in block.cells.items()}
        kept = [*block.carried, *(each.text for each in block.cells.values())]
        kept += [key for key, _ in block.order if not block.is_distinct]
        block.lines = [braced("", [_select(" ".join(dict.fromkeys(kept)) or "*", block)])]
        block.order = block.order if all(key in kept for key, _ in block.order) else []
        block.is_distinct, block.limit, block.fetched = False, None, {}

    def group(self, block: Block, keys: dict[str, Cell], totals: dict[str, nodes.Total], base: Block) -> None:
        cells = {name: self.stored(block, cell) for name, cell in keys.items()}
        by = " ".join(dict.fromkeys([*block.carried, *(each.text for each in cells.values())]))
        items, has_rows = [by] * bool(by), bool(keys)
        for name, total in totals.items():
            text, cell = self._total(total, block, has_rows)
            cells[name] = cell._replace(text=self.fresh(name))
            items.append(f"({text} AS {cells[name].text})")
        select = braced(f"SELECT {' '.join(items)} WHERE", block.lines) + f"\nGROUP BY {by}" * bool(by)
        block.lines, block.cells = [braced("", [select])], cells
        if block.carried and not keys:
            # An enclosing row with nothing to total has no group.
            block.lines = [*base.lines, braced("OPTIONAL", [select])]
            for name in (name for name, total in totals.items() if total.function == "count"):
                cells[name] = cells[name]._replace(text=f"COALESCE({cells[name].text}, 0)")

    def _total(self, total: nodes.Total, block: Block, has_rows: bool) -> tuple[str, Cell]:
        function, once = total.function, "DISTINCT " * total.distinct
        if function in ("median", "joined", "first") and (function != "first" or total.order):
            raise lacking("SPARQL", f"totals that depend on an order, as {function} does")
        of = self.totalled(total, block)
        if function == "count" and of.is_bound and not total.distinct:
            return "COUNT(*)", Cell("", "number", is_bound=True)
        own = self.stored(block, of).text
        if function == "count":
            return f"COUNT({once}{own})", Cell("", "number", is_bound=True)
        name, result = _TOTALS.get(function, "SAMPLE"), of._replace(is_bound=of.is_bound and has_rows)
        if result.is_bound or name == "SAMPLE":
            return f"{name}({once}{own})", result
        neutral = {"MIN": _NEVER_LEAST, "MAX": _NEVER_GREATEST}.get(name, {}).get(of.kind or "", "0")
        text = f"{'SUM' if name == 'AVG' else name}({once}COALESCE({own}, {neutral}))"
        text = f"xsd:double({text}) / COUNT({once}{own})" if name == "AVG" else text
        return f"IF(COUNT({own}) > 0, {text}, {NOTHING})", result

    def join(self, join: nodes.Join, base: Block) -> Block:
        block, conditions = self.closed(join.left, base), nodes.conjuncts(join.on)
        if join.kind == "inner":
            right = self.closed(join.right, base)
            block.cells |= {name: self.stored(right, cell) for name, cell in right.cells.items()}
            block.lines = [braced("", block.lines), braced("", right.lines)]
            self.keep(block, conditions)
        else:
            right = self._for_each_row(nodes.filtered(join.right, conditions), block)
            self.close(right)
            block.lines.append(braced("OPTIONAL", right.lines))
            block.cells |= {name: cell._replace(is_bound=False) for name, cell in right.cells.items()}
        block.order = []
        return block

    def unite(self, sides: list[Block], names: list[str], base: Block) -> tuple[Block, list[str]]:
        variables, groups = list(map(self.fresh, names)), []
        for side in sides:
            cells = zip(side.cells.values(), variables, strict=True)
            groups.append(
                braced("", [*side.lines, *(f"BIND({bare(cell.text)} AS {name})" for cell, name in cells)])
            )
        return replace(base.sibling(), lines=[" UNION ".join(groups)]), variables

    def _for_each_row(self, query: Relation, block: Block) -> Block:
        """The query's rows, for each of the block's values that it depends on."""
        outer = {name: block.scope[name] for name in sorted(free_names(query))}
        keys = {name: self.stored(block, self._matchable(cell, block)).text for name, cell in outer.items()}
        lines: list[str] = []
        around: Block | None = block
        while around:
            lines, around = around.lines + lines, around.parent
        if sum(map(len, lines)) > MAX_CHARACTERS:
            raise lacking("SPARQL", "short way to write so many subqueries")
        cells = {
            name: cell._replace(
                text=key if cell.is_bound else f"IF(sameTerm({key}, {_NO_NODE}), {NOTHING}, {key})"
            )
            for (name, cell), key in zip(outer.items(), keys.values(), strict=True)
        }
        carried = tuple(dict.fromkeys(keys.values()))
        return self.closed(
            query, Block(distinct(carried, lines) if carried else [], {}, cells, None, carried)
        )

    def subquery(self, query: nodes.Exists | nodes.Scalar | nodes.Among, block: Block) -> Cell:
        if isinstance(query, nodes.Scalar):
            return self._scalar(query.query, block)
        if isinstance(query, nodes.Among):
            own = nodes.Project(query.query, (("\0found", Name(names_of(query.query)[0])),))
            equal = call("=", Name("\0found"), query.value)
            found, unknown = (
                nodes.Exists(nodes.Filter(own, each)) for each in (equal, call("is_empty", equal))
            )
            return self.cell(call("if", found, TRUE, call("if", unknown, EMPTY, FALSE)), block)
        rows = without_shaping(query.query)
        source = split_filter(rows)[0]
        source = source.input if isinstance(source, nodes.Project) else source
        is_plain = isinstance(split_filter(source)[0], nodes.Match)
        if not is_plain and free_names(source):
            count = self._scalar(nodes.Aggregate(rows, (), (("count", nodes.Total("count")),)), block)
            return Cell(f"({count.text} > 0)", "boolean", is_bound=True)
        inner = self.closed(rows, Block(outer=block.scope, parent=block, may_repeat=is_plain))
        return Cell(braced("EXISTS", inner.lines), "boolean", is_bound=True)

    def _scalar(self, query: Relation, block: Block) -> Cell:
        if isinstance(query, nodes.Aggregate) and not query.keys and (name := _start_of(query.input)):
            start = block.scope[name]
            if start.is_bound and _VARIABLE.fullmatch(start.text) and free_names(query) == {name}:
                # Its own steps find the starts that have anything to total.
                inner = self.relation(query, Block(outer={name: start}, carried=(start.text,)))
                block.lines += inner.lines
                return next(iter(inner.cells.values()))
        inner = self._for_each_row(query, block)
        (cell,) = (self.stored(inner, each) for each in inner.cells.values())
        if inner.carried and not inner.order:
            first = self.fresh("first")
            by = " ".join(inner.carried)
            select = (
                braced(f"SELECT {by} (SAMPLE({cell.text}) AS {first}) WHERE", inner.lines)
                + f"\nGROUP BY {by}"
            )
            block.lines.append(braced("OPTIONAL", [select]))
            return cell._replace(text=first, is_bound=False)
        inner.cells, inner.limit = {"": cell}, nodes.Limit(query, 1)
        self.close(inner)
        block.lines.append(braced("OPTIONAL", inner.lines))
        return cell._replace(is_bound=False)

    def _call(self, call: Call, block: Block) -> Cell:
        """A build joins letters and their accents, which the source may hold apart."""
        texts = [each.value for each in call.arguments[1:] if type(each) is Constant and each.type == "text"]
        apart = [
            Constant(unicodedata.normalize("NFD", str(text)))
            for text in texts
            if text and not unicodedata.is_normalized("NFD", str(text))
        ]
        if not apart or not any(each.altered for each in self.catalog.origins.literals.values()):
            return super()._call(call, block)
        if call.function in ("=", "<>", "in"):
            among = super()._call(Call("in", (*call.arguments, *apart)), block)
            return self.apply("not", [among], block) if call.function == "<>" else among
        if call.function not in TEXT_TESTS:
            return super()._call(call, block)
        other = Call(call.function, (call.arguments[0], *apart))
        return self.apply("or", [super()._call(call, block), super()._call(other, block)], block)

    def alike(self, cells: Sequence[Cell]) -> list[Cell]:
        """The integer 2 and the decimal 2 would be two rows."""
        cells = [each._replace(type="integer") if each.text.isdecimal() else each for each in cells]
        numbers = [each for each in cells if each.kind == "number"]
        if len(numbers) < 2 or all(each.type for each in numbers):
            return super().alike(cells)
        form = "COALESCE(xsd:double({0}), {0})" if any(each.strays for each in cells) else "xsd:double({0})"
        return super().alike([each._replace(text=form.format(bare(each.text)), type="") for each in cells])

    def literal(self, constant: Constant) -> str:
        value = constant.value
        if constant.type == "entity":
            return node(str(value))
        if constant.type == "date":
            return f"{string(datetime.fromisoformat(str(value)).isoformat())}^^xsd:dateTime"
        return (
            spell_number(value)
            if type(value) is float
            else string(value)
            if type(value) is str
            else str(value).lower()
        )

    def typed(self, cell: Cell) -> str:
        typed = self.fill("read date", cell.text) if cell.is_spelt else cell.text
        if not cell.strays:
            return typed
        return f"IF({is_in(f'STR({cell.text})', map(string, cell.strays))}, {NOTHING}, {typed})"

    def value(self, entity: Cell, label: int, block: Block) -> Cell:
        name = self.fresh(self.info.label_names[label])
        return self._take(self._matchable(entity, block), 2 * label, name, True, block)

    def field(self, entity: Cell, name: str, block: Block) -> str:
        if name != "description":
            return f"COALESCE(STR({entity.text}), {entity.text})" if name == "id" else ""
        own, text, first = (
            self.stored(block, self._matchable(entity, block)).text,
            self.fresh("text"),
            self.fresh(name),
        )
        select = braced(
            f"SELECT {own} (MIN(STR({text})) AS {first}) WHERE", self._triples.of_description(own, text)
        )
        block.lines.append(braced("OPTIONAL", [f"{select}\nGROUP BY {own}"]))
        return first

    def is_among(self, entity: Cell, ids: Sequence[str]) -> str:
        return f"({is_in(entity.text, map(node, ids or [NAMESPACE]))})"

    def look_up(self, entity: Cell, names: dict[str, str], block: Block) -> str:
        own, name = self.stored(block, self._matchable(entity, block)).text, self.fresh("name")
        rows = [f"({node(id)} {string(text)})" for id, text in names.items()]
        block.lines.append(braced("OPTIONAL", [braced(f"VALUES ({own} {name})", rows)]))
        return name

    def below(self, entity: Cell, top: str, step: int, block: Block) -> str:
        if (label := self.info.label_ids[step >> 1]) in self.catalog.origins.restrictions:
            return ""
        own = self._matchable(entity, block).text
        found = f"EXISTS {{ {own} {'^' * (step & 1)}{node(label)}* {node(top)} }}"
        return found if entity.is_bound else f"IF({own} = {_NO_NODE}, {NOTHING}, {found})"

    def replaced(self, text: str, old: str, new: str) -> str:
        plain = new.replace("\\", "\\\\").replace("$", "\\$")
        return f"REPLACE({text}, {string(exact_pattern(old))}, {string(plain)})"


def _select(items: str, block: Block) -> str:
    lines = [braced(f"SELECT {'DISTINCT ' * block.is_distinct}{items} WHERE", block.lines)]
    if block.order:
        lines.append(
            f"ORDER BY {' '.join(f'DESC({key})' if descending else key for key, descending in block.order)}"
        )
    if block.limit:
        lines.append(
            f"LIMIT {block.limit.count}" + f" OFFSET {block.limit.offset}" * bool(block.limit.offset)
        )
    return "\n".join(lines)


def _start_of(query: Relation) -> str:
    """The one enclosing name that a filtered match depends on, if it takes an edge or a value from there."""
    match split_filter(query)[0]:
        case nodes.Match(start, _, (nodes.Step(optional=False, kind=kind), *_), True) if kind != "word":
            return start if free_names(query) == {start} else ""
    return ""


def _needed(condition: Expression) -> nodes.Attribute | None:
    """An attribute without which the condition fails."""
    match condition:
        case Call("not", (Call("is_empty", (nodes.Attribute() as needed,)),)):
            return needed
        case Call(function, (nodes.Attribute() as needed, *_)) if function in _TESTS:
            return needed
    return None

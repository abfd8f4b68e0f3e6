"""A query as boxes and arrows, before it is written in a language for pictures."""

from typing import Literal, NamedTuple

from gqbe.results import QueryGraph
from query_server.algebra.nodes import Rank, Relation
from query_server.schema.catalog import Catalog
from query_server.wording.clauses import Phrases
from query_server.wording.nouns import View
from query_server.wording.sentence import Speaker
from query_server.wording.terms import Combination, Formula, Outline, Subquery, Variable
from query_server.wording.tree import Tree, subject_of


class Box(NamedTuple):
    name: str
    lines: list[str]
    role: Literal["column", "variable", "pinned"]


class Arrow(NamedTuple):
    start: str
    caption: str
    end: str
    required: bool


class Picture(NamedTuple):
    title: list[str]
    boxes: list[Box]
    arrows: list[Arrow]


def draw(catalog: Catalog, relation: Relation) -> Picture:
    if isinstance(relation, Rank):
        return _draw_ranking(relation.graph)
    speaker = Speaker(catalog)
    outline, drawing = speaker.outline(relation), _Drawing(speaker)
    title = speaker.sentence(outline)
    drawing.add(outline)
    return Picture(title, list(drawing.boxes.values()), drawing.arrows)


class _Drawing:
    """A box for each variable, with what is asked of it, and an arrow for each step."""

    def __init__(self, speaker: Speaker) -> None:
        self._speaker = speaker
        self.boxes: dict[Variable, Box] = {}
        self.arrows: list[Arrow] = []

    def add(self, outline: Outline | Combination, quantity: str | None = None) -> None:
        """`quantity` is what stands before the first step of a subquery."""
        if isinstance(outline, Combination):
            self.add(outline.left)
            self.add(outline.right)
            return
        for source in outline.sources.values():
            self.add(source)
        if not outline.hops and outline.variables == list(outline.sources):
            return
        shown = list(outline.columns.values()) if quantity is None else []
        tree = Tree(outline, outline.outer or subject_of(outline)[0], shown)
        phrases = Phrases(self._speaker.context, tree)
        for variable, hop in tree.arrivals.items():
            role: Literal["column", "variable"] = "column" if variable in tree.named else "variable"
            self.boxes.setdefault(variable, Box(f"n{len(self.boxes)}", [variable.noun or "entity"], role))
            if hop:
                start, end = (self.boxes[each].name for each in (hop.source, hop.target))
                caption = (quantity or "") * (hop.source is outline.outer) + hop.role.name
                ends = (end, start) if hop.role.is_backwards else (start, end)
                self.arrows.append(Arrow(ends[0], caption, ends[1], variable not in outline.optional))
        for condition in outline.conditions:
            match condition:
                case Subquery(inner, True) if inner.outer in self.boxes:
                    self.add(inner, "")
                case Formula("not", (Subquery(inner, True),)) if inner.outer in self.boxes:
                    self.add(inner, "not: ")
                case _:
                    variable = [*tree.variables_in(condition), tree.subject][0]
                    self.boxes[variable].lines.append(
                        phrases.clause(condition, View(variable, "its", "it", "it", False))
                    )
        for column in shown:
            if isinstance(column, Subquery) and column.outline.outer in self.boxes:
                self.add(column.outline, "each: ")


def _draw_ranking(graph: QueryGraph) -> Picture:
    """A condition's weight stands on its first edge. One that is more than edges is also said in words."""
    boxes, arrows = [], []
    for position, node in enumerate(graph.nodes):
        caption = node.entity.name if node.entity else node.title
        heading = ": ".join(dict.fromkeys(filter(None, (node.variable, caption))))
        role: Literal["column", "variable"] = "column" if position < graph.columns else "variable"
        boxes.append(Box(f"n{position}", [heading], role if node.variable else "pinned"))
    for each in graph.conditions:
        weight = "" if each.required else f" ({each.weight:.2f})"
        for position, (start, label, end) in enumerate(each.edges):
            caption = label.name if position else f"{'not: ' * each.negated}{label.name}{weight}"
            arrows.append(Arrow(f"n{start}", caption, f"n{end}", each.required))
        if each.tests or each.at_least or each.at_most:
            place = each.tests[0].node if each.tests else each.edges[0].object
            tests = [f"{kind.replace('_', ' ')} {', '.join(operands)}" for _, kind, operands in each.tests]
            boxes[place].lines.append((each.text or " and ".join(tests)) + weight * (not each.edges))
    return Picture([], boxes, list(dict.fromkeys(arrows)))

"""Draws queries of every shape from a graph's schema."""

import random
from functools import cache

from gqbe.results import Condition, Entity, Label, QueryEdge, QueryGraph, QueryNode, QueryTest

TYPE, WORD = Label("type", "type", "type"), Label("description", "description", "word")


class RandomQueries:
    def __init__(self, graph, seed=0, words=()):
        self._graph, self._rng, self._words = graph, random.Random(seed), words
        schema = graph.schema()
        self._attributes = {
            each.name: each.attributes for each in schema.types if each.name and each.attributes
        }
        self._steps = {name: [] for name in self._attributes}
        for label, start, end, _ in schema.labels:
            if {start, end} <= set(self._steps):
                self._steps[start].append((label, False, end))
                self._steps[end].append((label, True, start))
        self._cells = cache(self._read_cells)

    def draw(self, ranked=False):
        rng = self._rng
        self._kinds = [rng.choice(list(self._attributes))]
        """For each node, a type's name or an attribute."""
        edges = []
        for _ in range(rng.choice([0, 1, 1, 2])):
            edges += self._step(rng.randrange(len(self._kinds)))
        entities = list(range(len(self._kinds)))
        edges += [self._value(rng.choice(entities)) for _ in range(rng.choice([0, 1, 1, 2]))]
        core = list(range(len(self._kinds)))
        shown = [node for node in core if node not in entities or rng.random() < 0.5] or [0]
        rng.shuffle(shown)
        shows = [rng.choice(["name", "id"]) if node in entities else "name" for node in shown]
        if len(shown) > 1 and rng.random() < 0.4 and (shown[-1] in entities or not ranked):
            shows[-1] = self._total(shown[-1])

        conditions = [Condition("", "", (edge,), 1, True, True) for edge in edges]
        if not edges:
            conditions.append(Condition("", "", (self._pin(0, TYPE, self._kinds[0]),), 0, True))
        keys = [node for node in core if node != shown[-1] or shows[-1] in ("name", "id")]
        for _ in range(rng.choice([2, 3, 4] if ranked else [0, 1, 1, 2])):
            # A ranked total is scored by one of its matches, so its conditions are on what all of them share.
            roots = [node for node in keys if node in shown or keys == core or not ranked]
            conditions.append(self._condition(rng.choice(roots), entities if keys == core else [], ranked))
        if keys != core and self._is_number(shown[-1], shows[-1]) and rng.random() < 0.5:
            test = QueryTest(
                shown[-1], *rng.choice([("in_range", ("> 1",)), ("one_of", ("1", "2")), ("none_of", ("1",))])
            )
            conditions.append(
                Condition("", "", (), 0.5, not ranked, negated=rng.random() < 0.3, tests=(test,))
            )
        query = self._assemble(shown, shows, conditions)._replace(limit=rng.choice([3, 10]) * ranked)
        rows = self._graph.run(query).rows[:2] if rng.random() < 0.3 else ()
        cells = [
            [cell.entity.id if cell.type == "entity" else cell.text for cell in row.cells] for row in rows
        ]
        return query._replace(
            excluded=tuple(tuple(row[: len(shown) - (keys != core)]) for row in cells if all(row))
        )

    def _assemble(self, shown, shows, conditions):
        order = shown + [node for node in range(len(self._kinds)) if node not in shown]
        nodes = [QueryNode("ABCDEFGH"[column], shows=each) for column, each in enumerate(shows)]
        for node in order[len(shown) :]:
            is_pinned = isinstance(self._kinds[node], Entity)
            nodes.append(QueryNode("", self._kinds[node]) if is_pinned else QueryNode(f"x{node}"))
        renumbered = [
            each._replace(
                text="a\n} \\u000A */",
                edges=tuple(
                    QueryEdge(order.index(start), label, order.index(end)) for start, label, end in each.edges
                ),
                tests=tuple(test._replace(node=order.index(test.node)) for test in each.tests),
            )
            for each in conditions
        ]
        return QueryGraph(len(shown), tuple(nodes), tuple(renumbered))

    def _add(self, kind):
        self._kinds.append(kind)
        return len(self._kinds) - 1

    def _step(self, node):
        if not (steps := self._steps[self._kinds[node]]):
            return []
        label, is_back, end = self._rng.choice(steps)
        return [QueryEdge(self._add(end), label, node) if is_back else QueryEdge(node, label, self._add(end))]

    def _value(self, node):
        attribute = self._rng.choice(self._attributes[self._kinds[node]])
        return QueryEdge(node, attribute.label, self._add(attribute))

    def _pin(self, node, label, id):
        return QueryEdge(node, label, self._add(Entity(id, id)))

    def _total(self, node):
        kind, totals = self._kinds[node], ["count", "distinct_count"]
        if not isinstance(kind, str):
            totals += ["least", "greatest"] * (kind.type != "boolean") + ["sum", "mean"] * (
                kind.type == "number"
            )
        return self._rng.choice(totals)

    def _is_number(self, node, shows):
        return shows not in ("least", "greatest") or self._kinds[node].type == "number"

    def _condition(self, root, entities, ranked):
        rng, edges, tests, node = self._rng, [], [], root
        flags = {"weight": rng.choice([0.5, 1, 2.25]), "required": not ranked or rng.random() < 0.15}
        flags["negated"] = rng.random() < 0.25
        if isinstance(self._kinds[root], str):
            between = [
                (step, other)
                for step in self._steps[self._kinds[root]]
                for other in entities
                if other != root and self._kinds[other] == step[2]
            ]
            if between and rng.random() < 0.2:
                (label, is_back, _), other = rng.choice(between)
                edge = QueryEdge(other, label, root) if is_back else QueryEdge(root, label, other)
                return Condition("", "", (edge,), **flags)
            for _ in range(rng.choice([0, 1, 1, 2])):
                edges += (step := self._step(node))
                node = len(self._kinds) - 1 if step else node
            if self._words and rng.random() < 0.1:
                return Condition("", "", (*edges, self._pin(node, WORD, rng.choice(self._words))), **flags)
            for _ in range(rng.choice([0, 1, 1, 1, 2])):
                edges.append(self._value(node))
                tests += [self._test(edges[-1].object)] * (rng.random() < 0.85)
        if not edges or (not tests and rng.random() < 0.6):
            tests.append(self._test(node))
        if edges and rng.random() < 0.3:
            at_least, at_most = rng.choice([(2, None), (None, 1), (1, 2), (2, 2)])
            flags |= {"negated": False, "at_least": at_least, "at_most": at_most}
        return Condition("", "", tuple(edges), tests=tuple(tests), **flags)

    def _test(self, node):
        rng, kind = self._rng, self._kinds[node]
        cells = self._cells(kind if isinstance(kind, str) else kind.label)
        cell, choice = rng.choice(cells), rng.random()
        if cell.type in ("number", "date") and choice < 0.55:
            text = cell.text[: rng.choice([4, 10, 19])] if cell.type == "date" else repr(cell.number)
            return QueryTest(node, "in_range", (f"{rng.choice(['<', '<=', '>', '>='])} {text}",))
        if choice < 0.25 and cell.type in ("text", "entity"):
            start = rng.choice([0, rng.randrange(len(cell.text))])
            text = cell.text[start : start + rng.randint(1, 4)]
            return QueryTest(
                node, "contains" if start else "starts_with", (text.swapcase() if choice < 0.1 else text,)
            )
        if (
            isinstance(kind, str)
            and choice < 0.6
            and (loops := [step for step in self._steps[kind] if step[2] == kind])
        ):
            label, is_back, _ = rng.choice(loops)
            return QueryTest(node, "below", (cell.entity.id, "^" * is_back + label.id))
        chosen = [cell, *rng.choices(cells, k=rng.choice([0, 2]))]
        texts = tuple(each.entity.id if each.type == "entity" else each.text for each in chosen)
        return QueryTest(node, "none_of" if rng.random() < 0.35 else "one_of", texts)

    def _read_cells(self, kind):
        """The entities of a type, or the values of a label."""
        if isinstance(kind, str):
            nodes, edge = (QueryNode("A"), QueryNode("", Entity(kind, kind))), QueryEdge(0, TYPE, 1)
        else:
            nodes, edge = (QueryNode("A"), QueryNode("x1")), QueryEdge(1, kind, 0)
        query = QueryGraph(1, nodes, (Condition("", "", (edge,), 0, True, not isinstance(kind, str)),))
        return [row.cells[0] for row in self._graph.run(query).rows]

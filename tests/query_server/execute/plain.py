"""What a `QueryGraph` means, as loops over a graph's facts."""

import operator
from collections import defaultdict
from contextlib import suppress
from datetime import datetime
from itertools import combinations

from tests.query_server.execute.graphs import Value

_SIGNS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_NOT_TOTALS = ("name", "id")


class Plain:
    def __init__(self, facts):
        self._names, self._ends, self._nodes = facts.names, defaultdict(list), set(facts.names)
        for start, label, end in facts.edges:
            self._ends[start, label, True].append(end)
            self._ends[end, label, False].append(start)
            self._nodes.add(end)

    def run(self, query):
        """Each row, with its score. The limit is not applied."""
        names = [node.variable for node in query.nodes]
        columns = [
            (names.index(node.same_as or node.variable), node.shows) for node in query.nodes[: query.columns]
        ]
        keys = [node for node, shows in columns if shows in _NOT_TOTALS]
        others = [each for each in query.conditions if not each.core]
        on_totals = [each for each in others if not each.edges and _is_total(query, each.tests[0].node)]
        on_matches = [each for each in others if each not in on_totals]

        groups = defaultdict(list)
        for match in self._core_matches(query, keys, on_matches):
            met = [each for each in on_matches if self._meets(query, each, match)]
            if all(each in met for each in on_matches if each.required):
                groups[tuple(match[key] for key in keys)].append((match, sum(each.weight for each in met)))

        rows, paths = {}, len(query.conditions) - len(others)
        for key, group in groups.items():
            if not any(key) or tuple(map(_text, key)) in query.excluded:
                continue
            matches = [match for match, _ in group]
            cells = [_cell(shows, _counted(query, keys, node, matches)) for node, shows in columns]
            met = [each for each in on_totals if _total_meets(each, cells[each.tests[0].node])]
            score = max(weight for _, weight in group) + sum(each.weight for each in met)
            is_related = not query.limit or paths or score or any(each.required for each in others)
            if is_related and all(each in met for each in on_totals if each.required):
                rows[tuple(map(_text, cells))] = round(paths + score, 4) if query.limit else 0
        return rows

    def _core_matches(self, query, keys, conditions):
        """In a whole table of format 1, entities differ and a value that nothing tests is optional."""
        edges = list({edge for each in query.conditions if each.core for edge in each.edges})
        values = {end for _, label, end in edges if label.kind == "value"}
        tested = {node for each in conditions for node in _nodes_of(each)}
        optional = set() if query.limit else values - tested
        is_lone = edges and len(optional) == len(edges)
        root = edges[0].subject if edges else 0
        for entity in self._names:
            for match in self._extend({root: entity}, edges, optional):
                entities = [variable for variable, node in match.items() if isinstance(node, str)]
                pairs = (
                    pairs_apart([each for each in edges if each.object not in values])
                    if query.limit
                    else combinations(entities, 2)
                )
                has_a_value = any(match[node] for node in optional.intersection(keys) or optional)
                if all(match[one] != match[other] for one, other in pairs) and (has_a_value or not is_lone):
                    yield match

    def _extend(self, match, edges, optional=()):
        if not edges:
            yield match
            return
        start, label, end = edge = next(each for each in edges if {each.subject, each.object} & match.keys())
        known, new = (start, end) if start in match else (end, start)
        for node in self._ends[match[known], label.id, known == start] or [None] * (new in optional):
            if match.get(new, node) == node:
                yield from self._extend(
                    match | {new: node}, [each for each in edges if each != edge], optional
                )

    def _meets(self, query, condition, match):
        pins = [node for node in _nodes_of(condition) if not query.nodes[node].variable]
        tests = [*condition.tests, *((node, "one_of", [query.nodes[node].entity.id]) for node in pins)]
        count = sum(
            all(self._passes(found[node], kind, operands) for node, kind, operands in tests)
            for found in self._extend(match, condition.edges)
        )
        if condition.at_least is None and condition.at_most is None:
            return bool(count) != condition.negated
        return (condition.at_least or 0) <= count and (
            condition.at_most is None or count <= condition.at_most
        )

    def _passes(self, node, kind, operands):
        name = (node.text if isinstance(node, Value) else self._names[node]).encode().lower()
        match kind:
            case "one_of" | "none_of":
                return (_text(node) in operands) == (kind == "one_of")
            case "contains":
                return operands[0].encode().lower() in name
            case "starts_with":
                return name.startswith(operands[0].encode().lower())
            case "in_range":
                return _lies_within(node, operands)
            case "below":
                top, label = operands
                above = [node]
                for each in above:
                    above += set(self._ends[each, label.lstrip("^"), label[0] != "^"]).difference(above)
                return top in above
        raise NotImplementedError(kind)


def routes_from(start, edges):
    """For each node of a tree, the nodes and the steps that lead to it."""
    routes = {start: ([start], [])}
    for _ in edges:
        for subject, label, target in edges:
            for known, new, is_forward in ((subject, target, True), (target, subject, False)):
                if known in routes and new not in routes:
                    routes[new] = [*routes[known][0], new], [*routes[known][1], (label.id, is_forward)]
    return routes


def pairs_apart(edges):
    """The ends of the paths that go out and come back by the same labels."""
    return [
        (start, end)
        for start in {node for subject, _, target in edges for node in (subject, target)}
        for end, (_, steps) in routes_from(start, edges).items()
        if steps and steps == [(label, not is_forward) for label, is_forward in reversed(steps)]
    ]


def _counted(query, keys, node, matches):
    """Format 1 counts every match. A ranking counts each way from the keys to the node once."""
    if not query.limit:
        return [match[node] for match in matches]
    edges = {edge for each in query.conditions if each.core for edge in each.edges}
    owner = next((start for start, label, end in edges if end == keys[0] and label.kind == "value"), keys[0])
    routes = routes_from(owner, edges)
    joining = {each for key in keys for each in routes[key][0]}
    way = routes[node][0][sum(each in joining for each in routes[node][0]) - 1 :]
    return [record[-1] for record in {tuple(match[each] for each in way) for match in matches}]


def _nodes_of(condition):
    ends = {node for start, _, end in condition.edges for node in (start, end)}
    return ends | {test.node for test in condition.tests}


def _is_total(query, node):
    return query.nodes[node].shows not in _NOT_TOTALS


def _text(cell):
    """An entity's id, a value's text or a total's digits."""
    if isinstance(cell, int | float):
        return f"{round(cell, 9) + 0:.9g}"
    return cell.text if isinstance(cell, Value) else cell or ""


def _order(value):
    """None for a text among numbers."""
    if value.label not in ("age", "price"):
        return value.text
    with suppress(ValueError):
        return float(value.text)


def _cell(shows, nodes):
    if shows in _NOT_TOTALS:
        return nodes[0]
    nodes = [node for node in nodes if node]
    if shows in ("count", "distinct_count"):
        return len(nodes if shows == "count" else set(nodes))
    if not (typed := [node for node in nodes if _order(node) is not None]):
        return None
    if shows in ("least", "greatest"):
        return (min if shows == "least" else max)(typed, key=_order)
    return sum(map(_order, typed)) / (len(typed) if shows == "mean" else 1)


def _lies_within(value, bounds):
    """A date is compared as far as its bound is written."""
    for sign, bound in (each.split(" ", 1) for each in bounds):
        if isinstance(value, Value) and value.label == "born":
            own = str(datetime.fromisoformat(value.text))[: len(bound)]
        else:
            own, bound = _order(value) if isinstance(value, Value) else value, float(bound)
        if own is None or not _SIGNS[sign](own, bound):
            return False
    return True


def _total_meets(condition, total):
    def passes(kind, operands):
        if kind == "in_range":
            return _lies_within(total, operands)
        return (float(_text(total)) in map(float, operands)) == (kind == "one_of")

    met = total is not None and all(passes(kind, operands) for _, kind, operands in condition.tests)
    return met != condition.negated

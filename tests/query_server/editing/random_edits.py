"""Edits that the page offers, picked at random."""

import random
from contextlib import suppress

import gqbe


def random_edit(chance, graph, result):
    column, field = chance.randrange(len(result.columns)), chance.choice(result.fields)
    letter, test = "ABCDEFGHIJKLMNOP"[column], chance.choice(field.tests)
    cells = [row.cells[0] for row in graph.run(graph.edit(result.query, ("values", field.key)).query).rows]
    values = [] if test.endswith("empty") else [chance.choice(cells or ["1"])]
    edits = [("test", field.key, test, *values), ("sort", letter, "falling")]
    edits += [("show", each.key) for each in chance.sample(result.fields, 1) if each.addable] * 3
    edits += [("form", letter, form) for form in result.columns[column].forms]
    edits += [("drop", each.key) for each in result.conditions]
    edits += [("retest", each.key, each.test, *each.values) for each in result.conditions if each.test]
    return chance.choice(edits + [("hide", letter)] * (len(result.columns) > 1))


def randomly_edited(graph, start, rounds):
    """The result of each step, from the table that `start` begins."""
    chance = random.Random(str(start))
    for _ in range(rounds):
        result = graph.edit(None, ("start", *start))
        for _ in range(6):
            with suppress(gqbe.InvalidRequestError, gqbe.AmbiguousNameError):
                result = graph.edit(result.query, random_edit(chance, graph, result))
            yield result

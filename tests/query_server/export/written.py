"""Queries written out by hand, in the form in which they are saved."""

import json

from query_server.query.saving import read_pattern


def written(columns, core=(), *conditions, **fields):
    """A column is "A" or "A:shows", and an edge "A|label|B" or "A|label|B|kind"."""
    document = {
        "columns": [
            dict(zip(("variable", "shows", "same_as"), each.split(":"), strict=False))
            for each in columns.split()
        ],
        "core": [[edge.split("|")] for edge in core],
        "conditions": list(conditions),
    }
    return read_pattern(json.loads(json.dumps(document | fields)))


def where(*edges, negated=False, at_least=None, weight=None, **tests):
    """Each test is a kind and its operands, under the name of its variable."""
    condition = {
        "edges": [edge.split("|") for edge in edges],
        "tests": [{"variable": variable, kind: operands} for variable, (kind, *operands) in tests.items()],
        "negated": negated,
        "at_least": at_least,
    }
    return condition | ({} if weight is None else {"weight": weight})

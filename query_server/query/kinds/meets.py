"""The node meets any condition of the algebra. So a ranking too can take what `where` states."""

from collections.abc import Sequence

import numpy as np

from gqbe.errors import InvalidRequestError
from query_server.algebra import nodes
from query_server.algebra.json_form import parse_document, read_query, write_query
from query_server.algebra.nodes import Expression, Name
from query_server.algebra.scopes import all_names, free_names, namer, substituted
from query_server.algebra.types import columns_of, expect
from query_server.cluster.reader import GraphReader
from query_server.cluster.rounds import Rounds, done
from query_server.query import node_sets
from query_server.query.core import ENTITY
from query_server.query.kind import Kind, Placed
from query_server.query.model import Test
from query_server.query.node_sets import NodeSet
from query_server.query.operands import Operands, Tested
from query_server.schema.catalog import Catalog


class Meets(Kind):
    """The operands are the condition as it was typed, and a filtered match that ends at the node."""

    name = "meets"

    def read(self, reader: GraphReader, label: int, operands: Sequence[str]) -> Rounds[Test]:
        expect(len(operands) == 2, "the test meets takes a text and a query")
        query, name, condition = _parts(operands[1])
        kind, origin = columns_of(Catalog(reader), query, {})[name]
        is_fit = kind == "entity" if label == ENTITY else origin == reader.info.label_ids[label]
        expect(is_fit and free_names(condition) <= {name}, "the query of a test is about something else")
        return super().read(reader, label, operands)

    def passing(self, reader: GraphReader, tests: Sequence[Placed]) -> Rounds[list[NodeSet]]:
        # Only this kind runs a query, and execution itself rests on the kinds.
        from query_server.execute.evaluate import evaluate
        from query_server.execute.vectors import Stored

        catalog, sets = Catalog(reader), []
        for _, test in tests:
            query, name, _ = _parts(test.texts[1])
            cells = evaluate(catalog, query).columns[name]
            sets.append(
                node_sets.of_nodes(np.unique(cells.nodes).tolist() if isinstance(cells, Stored) else ())
            )
        return done(sets)

    def expression(self, test: Test, tested: Tested, operands: Operands) -> Expression:
        _, name, condition = _parts(test.texts[1])
        outer, inner = free_names(tested.cell), all_names(condition)
        new_name = namer({*outer, *inner})
        apart: dict[Expression, Expression] = {
            Name(each): Name(new_name(each)) for each in sorted(inner & outer)
        }
        expression: Expression = substituted(condition, apart | {Name(name): tested.cell})
        return expression


def operands_for(text: str, match: nodes.Match, condition: Expression) -> tuple[str, str]:
    return text, write_query(nodes.Filter(match, condition))


def _parts(written: str) -> tuple[nodes.Relation, str, Expression]:
    """The query, the name of the node in it, and its condition."""
    match query := read_query(parse_document(written)):
        case nodes.Filter(nodes.Match(start, _, steps), condition):
            return query, steps[-1].target if steps else start, condition
    raise InvalidRequestError("The query is not valid: the test meets takes a filtered match.")


KIND = Meets()

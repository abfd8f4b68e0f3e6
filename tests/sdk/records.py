"""Records for tests: random ones of any type, and one small result written out."""

from collections.abc import Sequence
from types import NoneType, UnionType
from typing import Literal, get_args, get_origin, get_type_hints

from hypothesis import strategies as st

from gqbe import results as r

SCALARS = {
    str: st.text(max_size=4),
    int: st.integers(-(2**31), 2**31 - 1) | st.just(0),
    float: st.floats(allow_nan=False),
    bool: st.booleans(),
    NoneType: st.none(),
}


def values_of(kind):
    if kind in SCALARS:
        return SCALARS[kind]
    origin, parts = get_origin(kind), get_args(kind)
    if origin is Literal:
        return st.sampled_from(parts)
    if origin is UnionType:
        return st.one_of(*map(values_of, parts))
    if origin in (tuple, Sequence):
        return st.lists(values_of(parts[0]), max_size=2).map(tuple)
    return st.builds(kind, *map(values_of, get_type_hints(kind).values()))


RESULT_TYPES = [
    r.QueryResult,
    r.TableResult,
    r.ReportResult,
    r.EditResult,
    r.SchemaResult,
    r.FillResult,
    r.SearchResult,
    r.LookupResult,
    r.ShowResult,
    r.InfoResult,
    r.ExportResult,
]

ADA, ENGINES, LONDON = (
    r.Entity("ada", "Ada"),
    r.Entity("engines", "Engines Ltd"),
    r.Entity("london", "London"),
)
BO, LOOMS, OXFORD = r.Entity("bo", "Bo"), r.Entity("looms", "Looms"), r.Entity("oxford", "Oxford")
FOUNDED, BASED, STUDIED = (r.Label(name, name) for name in ("founded", "based in", "studied at"))


def founders(*answers):
    """A result for (Ada, Engines Ltd), by default with one answer that lacks the second condition."""
    query = r.QueryGraph(
        2,
        (
            r.QueryNode("A", ADA),
            r.QueryNode("B", ENGINES),
            r.QueryNode("", LONDON),
            r.QueryNode("x1", LONDON),
        ),
        (
            r.Condition("k0", "A founded B", (r.QueryEdge(0, FOUNDED, 1),), 1.0, required=True, core=True),
            r.Condition("k1", "B based in London", (r.QueryEdge(1, BASED, 2),), 3.0),
            r.Condition("k2", "A studied at something", (r.QueryEdge(0, STUDIED, 3),), 2.0),
        ),
    )
    example = r.Example((r.Reading("ada", ADA, "id"), r.Reading("Engines", ENGINES, "context")))
    answers = answers or (r.Answer((BO, LOOMS), 3.0, (0, 2), (r.Binding(3, OXFORD),)),)
    return r.QueryResult(tuple(answers), query, (example,), True, "", r.Stats())

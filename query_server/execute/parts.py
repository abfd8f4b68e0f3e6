"""Distinct rows and totals of more matches than there is room for are taken in parts, and then merged."""

from typing import NamedTuple

from query_server.algebra import nodes
from query_server.algebra.nodes import Aggregate, Distinct, Expression, Match, Name, Relation, Total, call

_MERGED_BY: dict[str, nodes.TotalName] = {
    "count": "sum",
    "sum": "sum",
    "least": "least",
    "greatest": "greatest",
}


class Parted(NamedTuple):
    match: Match
    """Its starts are shared out among the parts."""
    partial: Relation
    merging: Aggregate
    """Of the rows of all parts. Its input is not used."""
    columns: tuple[tuple[str, Expression], ...]
    """Those of the result, from the merged ones."""


def in_parts(relation: Distinct | Aggregate, names: list[str]) -> Parted | None:
    """None unless it rests on one match, row by row, and its totals can be merged."""
    match = relation.input
    while isinstance(match, nodes.Filter | nodes.Project):
        match = match.input
    if not isinstance(match, Match):
        return None
    columns: dict[str, Expression] = {name: Name(name) for name in names}
    if isinstance(relation, Distinct):
        return Parted(match, relation, Aggregate(relation, tuple(columns.items())), tuple(columns.items()))
    totals: dict[str, Total] = {}
    for name, total in relation.totals:
        if total.distinct or total.function not in (*_MERGED_BY, "mean"):
            return None
        totals[name] = total
        if total.function == "mean":
            # A text among the numbers is counted, but not once it has been worked with.
            count = f"{name}\0count"
            totals[name] = Total("sum", total.of, where=total.where)
            totals[count] = Total("count", total.of and call("abs", total.of), where=total.where)
            columns[name] = call("/", Name(name), Name(count))
    partial = Aggregate(relation.input, relation.keys, tuple(totals.items()))
    merged = tuple([(name, Total(_MERGED_BY[each.function], Name(name))) for name, each in totals.items()])
    keys = tuple([(name, Name(name)) for name, _ in relation.keys])
    return Parted(match, partial, Aggregate(partial, keys, merged), tuple(columns.items()))

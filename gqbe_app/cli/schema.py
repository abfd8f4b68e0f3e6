"""`gqbe schema`."""

from collections import defaultdict

from gqbe.results import LabelSummary, TypeSummary
from gqbe_app.cli import terminal
from gqbe_app.cli.browse import printed_for_programs
from gqbe_app.cli.options import Session, asks_a_graph


@asks_a_graph
def schema(session: Session) -> None:
    """List the tables or types, their columns and their relations."""
    result = session.graph.schema(timeout=session.timeout)
    if printed_for_programs(session, result):
        terminal.warn(*result.notes)
        return
    leaving = defaultdict(list)
    for label in result.labels:
        leaving[label.subject_type].append(label)
    untyped = "(no type)" if len(result.types) > 1 else "Entity"
    for position, each in enumerate(result.types):
        terminal.say(*[""] * bool(position))
        _print_type(each, leaving[each.name], untyped)
    terminal.say(*([""] if result.notes else []), *result.notes)


def _print_type(summary: TypeSummary, labels: list[LabelSummary], untyped: str) -> None:
    samples = "; ".join(terminal.shorten(entity.name, 40) for entity in summary.samples)
    rows = [[summary.name or untyped, "", f"{summary.count:,}", samples]]
    rows += [
        [f"  {each.label.name}", each.type, f"{each.count:,}", "; ".join(each.samples)]
        for each in summary.attributes
    ]
    rows += [
        [f"  {each.label.name}", f"→ {each.object_type or untyped}", f"{each.edges:,}", ""] for each in labels
    ]
    terminal.table(rows[0], rows[1:], right=(2,))

"""The answers to a query by example, for people."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from gqbe.results import Answer, Condition, Entity, FilledRow, FillResult, QueryResult, Stats
from gqbe.results.ranked import attribute_names, attribute_value, by_importance
from gqbe_app.cli import terminal
from gqbe_app.cli.terminal import counted

_BRIEF_CONDITIONS = 5
_BRIEF_LACKS = 2
_NO_ANSWERS = "No answers: nothing else in the graph is like the examples."


def print_briefly(result: QueryResult) -> None:
    conditions = by_importance(result)
    terminal.heading("Understood")
    terminal.say(*(f"  {_sentence(result, each)}" for each in conditions[:_BRIEF_CONDITIONS]))
    if len(conditions) > _BRIEF_CONDITIONS:
        terminal.say(f"  and {len(conditions) - _BRIEF_CONDITIONS} more, which --explain lists")
    terminal.say(*result.notes, "")
    if not result.answers:
        terminal.say(_NO_ANSWERS)
        return
    name_of = _namer(result)
    attributes = attribute_names(result)
    header = ["#"]
    for node, names in zip(result.query.nodes, attributes, strict=False):
        header += [node.variable, *names]
    rows = []
    for rank, answer in enumerate(result.answers, 1):
        row = [str(rank)]
        for entity, names in zip(answer.entities, attributes, strict=True):
            row += [name_of(entity), *(attribute_value(entity, name) for name in names)]
        rows.append([*row, f"{answer.score:.2f}", _briefly(result.lacks(answer))])
    terminal.table([*header, "Score", "Lacks"], rows, right=(0, len(header)))


def print_in_full(result: QueryResult) -> None:
    terminal.heading("Examples")
    read = [
        ["", " | ".join(f"{cell.entity.name} <{cell.entity.id}>" for cell in cells), role]
        for cells, role in result.examples
    ]
    terminal.say(*terminal.columns(read), *result.notes, "")
    conditions = [[f"{each.weight:.2f}", _sentence(result, each), each.key] for each in by_importance(result)]
    # Keys are for copying, so they are never cut to fit.
    header, *lines = terminal.columns([["Weight", "Understood", "Key"], *conditions], right=(0,))
    terminal.heading(header)
    terminal.say(*lines, "")
    name_of = _namer(result)
    for rank, answer in enumerate(result.answers, 1):
        terminal.heading(f"{rank}. {' | '.join(map(name_of, answer.entities))}  ({answer.score:.2f})")
        terminal.say(*_evidence(result, answer), "")
    terminal.say(*([] if result.answers else [_NO_ANSWERS]), _costs(result.stats))


def print_filled(result: FillResult) -> None:
    terminal.heading("Understood")
    terminal.say(*(f"  {sentence}" for sentence in result.understood), *result.notes, "")
    rows = [[*(cell.text or "?" for cell in row.cells), remarks(row)] for row in result.rows]
    header = [*result.table().header[:-1], "Note" if any(row[-1] for row in rows) else ""]
    terminal.table(header, rows)


def namer(entities: Iterable[Entity]) -> Callable[[Entity], str]:
    """Names an entity, with its id where another of `entities` has the same name."""
    ids = defaultdict(set)
    for entity in entities:
        ids[entity.name].add(entity.id)
    return lambda entity: f"{entity.name} <{entity.id}>" if len(ids[entity.name]) > 1 else entity.name


def remarks(row: FilledRow) -> str:
    """Why a cell stayed empty, and what else could stand in one."""
    others = [f"Also possible: {', '.join(cell.alternatives)}." for cell in row.cells if cell.alternatives]
    return " ".join(filter(None, [row.note, *others]))


def _evidence(result: QueryResult, answer: Answer) -> list[str]:
    rows = [["  ", "has", str(edge)] for edge in result.matched_edges(answer)]
    rows += [["  ", "has", each.text] for each in result.has(answer) if each.negated]
    rows += [["  ", "lacks", each.text] for each in result.lacks(answer)]
    rows += [
        ["  ", "", f"{each.name}: {name} = {value}"]
        for each in answer.entities
        for name, value in each.attributes
    ]
    return terminal.columns(rows)


def _namer(result: QueryResult) -> Callable[[Entity], str]:
    examples = (cell.entity for example in result.examples for cell in example.cells)
    return namer([*examples, *(entity for answer in result.answers for entity in answer.entities)])


def _sentence(result: QueryResult, condition: Condition) -> str:
    """A condition, with what its unnamed nodes were in an example."""
    ends = dict.fromkeys(end for edge in condition.edges for end in (edge.subject, edge.object))
    inner = (result.query.nodes[end] for end in ends if end >= result.query.columns)
    words = condition.text.split()
    asides = [
        f"{variable} like {entity.name}" for variable, entity, *_ in inner if entity and variable in words
    ]
    asides += ["in every answer"] * condition.required
    return f"{condition.text} ({', '.join(asides)})" if asides else condition.text


def _briefly(lacks: list[Condition]) -> str:
    more = len(lacks) - _BRIEF_LACKS
    return "; ".join(each.text for each in lacks[:_BRIEF_LACKS]) + (f"; {more} more" if more > 0 else "")


def _costs(stats: Stats) -> str:
    stages = ", ".join(f"{stage.name} {stage.milliseconds:.1f} ms" for stage in stats.stages)
    lattice = f"{counted(stats.nodes_evaluated, 'lattice node')} evaluated and {stats.nodes_pruned:,} pruned"
    rounds = f"{counted(stats.rounds, 'round')} to the shards: {stages}."
    return f"{lattice}, in {rounds}" if stats.nodes_evaluated else rounds

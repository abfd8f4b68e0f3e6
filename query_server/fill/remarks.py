"""What a fill says about its examples and about each row."""

from collections.abc import Iterable, Sequence
from itertools import chain

from gqbe.results import Row
from gqbe.tables import column_letters
from query_server.cluster.reader import GraphReader
from query_server.cluster.rounds import together
from query_server.fill.examples import Examples
from query_server.fill.rule import Proposal, Rule
from query_server.query.core import ENTITY
from query_server.resolve.lookup import similar_nodes
from query_server.resolve.naming import name_nodes

_MOST_MISSPELT = 50
"""Each takes a search of its own."""
_MOST_SUGGESTED = 3
_MOST_NAMED = 3


class Spelling:
    """Says that a text is unknown, with the names that are near it."""

    def __init__(self, reader: GraphReader) -> None:
        self._reader = reader
        self._near: dict[str, list[str]] = {}

    def look_up(self, texts: Iterable[str]) -> None:
        """Find the names near some texts, all in the same rounds."""
        reader, room = self._reader, _MOST_MISSPELT - len(self._near)
        if reader.exact and (new := [text for text in dict.fromkeys(texts) if text not in self._near][:room]):
            found = reader.run(together([similar_nodes(reader.info, text, _MOST_SUGGESTED) for text in new]))
            entities = reader.run(name_nodes(chain(*found)))
            self._near |= {
                text: [entities[node].name for node in nodes] for text, nodes in zip(new, found, strict=True)
            }

    def unknown_name(self, text: str) -> str:
        near = " or ".join(map(_quoted, dict.fromkeys(self._near.get(text, ()))))
        return f"No entity is called {_quoted(text)}." + f" Did you mean {near}?" * bool(near)


def on_cell(rule: Rule, text: str, proposal: Proposal) -> str:
    """For a cell whose row has `text` in the rule's source column. Empty where all is plain."""
    letter = column_letters(rule.target)
    if proposal.filling:
        return f"Column {letter} shows one of {proposal.total:,} values that fit." * (proposal.total > 1)
    if proposal.is_ambiguous:
        advice = "Write its id." if rule.reads[rule.source] == ENTITY else "Give another of its cells."
        return f"{_quoted(text)} fits several entities, which differ in column {letter}. {advice}"
    if proposal.total:
        return f"{proposal.total:,} values fit {_quoted(text)} in column {letter}, too many to choose from."
    return f"The graph has nothing for {_quoted(text)} in column {letter}."


def on_unknown_value(attribute: str, text: str) -> str:
    return f"No {attribute} is {_quoted(text)}."


def on_gaps(reader: GraphReader, columns: Iterable[int]) -> str:
    """For the gaps of a row that no rule was tried on."""
    letters = ", ".join(map(column_letters, sorted(columns)))
    if not reader.exact:
        return f"Column {letters} was not filled, as {reader.inexact_reason}."
    return f"The examples do not show how column {letters} follows from this row's cells."


def on_header(row: Row) -> str:
    return f"{_row(row)} was taken for a header."


def on_doubt(rule: Rule, contested: int) -> str:
    _, rival = rule.sentences()
    cells = "1 cell" if contested == 1 else f"{contested:,} cells"
    return (
        f'The examples are ambiguous: they also fit "{rival}", which would change {cells} in column '
        f"{column_letters(rule.target)}. Fill in one more row to settle it."
    )


def on_examples(examples: Examples, used: Sequence[Rule], is_stuck: bool, spelling: Spelling) -> list[str]:
    """The examples that taught nothing. `is_stuck` says that some gap has no rule."""
    notes = []
    for number in sorted({number for rule in used for number in rule.evidence.odd})[:_MOST_NAMED]:
        rule = next(rule for rule in used if number in rule.evidence.odd)
        cells = [examples.rows[number][column].text for column in sorted((rule.source, rule.target))]
        notes.append(f'{_row(cells)} was left out: it does not follow "{rule.sentences()[0]}".')
    columns = {column for rule in used for column in (rule.source, rule.target) if examples.known(column)}
    unknown = [
        cell.text
        for row in examples.as_read
        # A row of which the graph knows nothing is a header or a remark.
        if any(cell.fits or cell.values for cell in row) or not used
        for column, cell in enumerate(row)
        if (column in columns or is_stuck)
        and cell.text.strip()
        and not (cell.fits or cell.values or cell.spans)
    ]
    spelling.look_up(named := list(dict.fromkeys(unknown))[:_MOST_NAMED])
    return notes + [f"In the examples: {spelling.unknown_name(text)}" for text in named]


def _row(cells: Sequence[str]) -> str:
    return f"({', '.join(filter(None, cells)):.200})"


def _quoted(text: str) -> str:
    return repr(text if len(text) <= 100 else f"{text[:99]}…")

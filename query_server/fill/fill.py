"""The outline: learn rules from the examples, and then fill each gap by its best rule or say why not."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence

from gqbe.collector import collector_paused
from gqbe.requests import FillRequest
from gqbe.results import FillResult, Row
from query_server import notes
from query_server.cluster.reader import GraphReader
from query_server.cluster.rounds import Rounds, together
from query_server.fill import remarks
from query_server.fill.draft import Draft
from query_server.fill.examples import Examples, Headers, choose_examples
from query_server.fill.rule import Proposal, Rule, meanings
from query_server.fill.rulebook import Rulebook
from query_server.infer.readings import Readings, read_cells
from query_server.query.core import ENTITY
from query_server.resolve.labels import find_labels

_FEW_CELLS = 256
"""Up to here, the rows' cells are read in the examples' round, before it is known which will be needed."""


Work = dict[Rule, list[Draft]]


@collector_paused()
def fill(reader: GraphReader, request: FillRequest) -> FillResult:
    headers, ignored = Headers(reader.info), find_labels(reader.info, request.ignore_labels)
    copies = Counter(request.rows)
    drafts = [Draft(row, row in headers) for row in copies]
    said = [remarks.on_header(row) for row in request.examples[:1] if row in headers]
    contested: Counter[Rule] = Counter()
    if rows := [row for row in request.examples if row not in headers]:
        examples = _read_examples(reader, choose_examples(rows), drafts, ignored)
        rulebook = Rulebook(reader, examples, {each.gaps for each in drafts if all(each.gaps)}, ignored)
        reader.end_stage("discovery")

        spelling = remarks.Spelling(reader)
        while (work := _next_work(rulebook, drafts)) and not reader.out_of_time():
            reader.run(_read_sources(reader, work))
            spelling.look_up(_unknown_names(work))
            for rule, proposals in _propose(reader, work):
                contested[rule] += 0
                for draft, proposal in zip(work[rule], proposals, strict=True):
                    is_plain = proposal.total == 1 and proposal.filling
                    note = "" if is_plain else _note(reader, rule, draft, proposal, spelling)
                    draft.settle(rule.target, proposal, note)
                    if proposal.is_contested:
                        contested[rule] += copies[draft.row]
        if reader.exact:
            is_stuck = any(draft.gaps.full and draft.gaps.empty for draft in drafts) and not contested
            said += remarks.on_examples(examples, list(contested), is_stuck, spelling)
        reader.end_stage("answers")

    said += [remarks.on_doubt(rule, count) for rule, count in contested.items() if count]
    finished = {draft.row: draft.finish(reader) for draft in drafts}
    return FillResult(
        tuple(map(finished.__getitem__, request.rows)),
        tuple(dict.fromkeys(rule.sentences()[0] for rule in contested)),
        reader.exact,
        reader.inexact_reason,
        reader.stats(),
        (*said, *notes.inexactness(reader)),
    )


def _read_examples(
    reader: GraphReader, examples: list[Row], drafts: Sequence[Draft], ignored: Collection[int]
) -> Examples:
    early = drafts if len(drafts) * len(examples[0]) <= _FEW_CELLS else ()
    rows = [*examples, *(draft.row for draft in early)]
    cells, entities, _ = reader.run(read_cells(reader, rows, ignored))
    for draft, row in zip(early, cells[len(examples) :], strict=True):
        draft.read = {column: row[column] for column in draft.gaps.full}
    reader.end_stage("names")
    return Examples(Readings(cells[: len(examples)], entities))


def _next_work(rulebook: Rulebook, drafts: Sequence[Draft]) -> Work:
    rules = {gaps: rulebook.next_rules(gaps) for gaps in dict.fromkeys([each.gaps for each in drafts])}
    work = defaultdict(list)
    for draft in drafts:
        for rule in rules[draft.gaps]:
            work[rule].append(draft)
    return work


def _read_sources(reader: GraphReader, work: Work) -> Rounds[None]:
    """Read the cells that the rules look at, each only as the attributes that some rule takes it for."""
    labels: dict[int, set[int]] = defaultdict(set)
    readers: dict[tuple[int, int], dict[Draft, None]] = defaultdict(dict)
    for rule, drafts in work.items():
        for draft in drafts:
            draft.recall_filled()
        for column, label in rule.reads.items():
            labels[column].add(label)
            readers[column, label] |= dict.fromkeys(drafts)
    unread: dict[int, dict[Draft, None]] = defaultdict(dict)
    for (column, label), own in readers.items():
        unread[column] |= dict.fromkeys([draft for draft in own if draft.has_unread(column, label)])

    def read(column: int) -> Rounds[None]:
        texts = dict.fromkeys([draft.text(column) for draft in unread[column]])
        others = set(range(len(reader.info.label_ids))) - labels[column]
        (row,), *_ = yield from read_cells(reader, [tuple(texts)], others)
        cells = dict(zip(texts, row, strict=True))
        for draft in unread[column]:
            draft.take_reading(column, cells[draft.text(column)])

    yield from together([read(column) for column, drafts in unread.items() if drafts])


def _unknown_names(work: Work) -> Iterator[str]:
    for rule, drafts in work.items():
        if rule.reads[rule.source] == ENTITY:
            yield from (cell.text for each in drafts if not (cell := each.read[rule.source]).fits)


def _propose(reader: GraphReader, work: Work) -> Iterator[tuple[Rule, list[Proposal]]]:
    """Rules share their rounds, as many at a time as there is room for."""
    waiting = list(work)
    while waiting:
        room, batch = float(reader.room(64)), []
        while waiting and room > 0:
            batch.append(waiting.pop(0))
            room -= batch[-1].matches_per_row * len(work[batch[-1]])
        found = reader.run(
            together([rule.propose(reader, [each.read for each in work[rule]]) for rule in batch])
        )
        if reader.out_of_time():
            return  # A search that was stopped half way may lack the very row that belongs in a cell.
        yield from zip(batch, found, strict=True)


def _note(
    reader: GraphReader, rule: Rule, draft: Draft, proposal: Proposal, spelling: remarks.Spelling
) -> str:
    cell, label = draft.read[rule.source], rule.reads[rule.source]
    if label == ENTITY and not cell.fits:
        return spelling.unknown_name(cell.text)
    if not meanings(cell, label):
        return remarks.on_unknown_value(reader.info.label_names[label], cell.text)
    if not proposal.filling and not reader.exact:
        return remarks.on_gaps(reader, [rule.target])
    return remarks.on_cell(rule, cell.text, proposal)

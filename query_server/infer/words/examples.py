"""The given rows: which parts may show each column, and whether a result has the rows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gqbe.requests import UNKNOWN
from gqbe.results import Row
from gqbe_common.kernels.arrays import Flags
from gqbe_common.text.folding import fold
from gqbe_common.values import ValueType
from query_server.execute.frames import Frame
from query_server.execute.vectors import ENTITY, Stored, Vector
from query_server.infer.readings import Cell, read_cells
from query_server.infer.words.context import Context
from query_server.infer.words.fields import Field
from query_server.infer.words.parts import Part, Term
from query_server.resolve.literals import read_spans

_FOR_A_SHARED_WORD = 1.5
_UNSAID_LOGIT, _FOR_A_NEAR_TABLE = -4.5, 1.5
"""Of a column that only its cells ask for."""


class Examples:
    def __init__(self, context: Context, rows: Sequence[Row], refused: Sequence[Row]) -> None:
        self._context, reader = context, context.catalog.reader
        cells = reader.run(read_cells(reader, [*rows, *refused], ())).rows if rows or refused else []
        self.rows, self.refused = cells[: len(rows)], cells[len(rows) :]
        headed = max([word.column + 1 for word in context.question.words], default=0)
        self.width = len(cells[0]) if cells else headed

    def options(self, parts: Sequence[Part]) -> list[list[Part]]:
        """For each column. Nothing if neither rows nor a header say what columns there are."""
        shows = [each for part in parts if part.role == "show" for each in self._one_column_each(part)]
        return [self._options(column, shows) for column in range(self.width)] if self.width else []

    def matching(self, frame: Frame, row: Sequence[Cell]) -> Flags:
        """Which of a result's rows it may be."""
        found = np.ones(frame.size, np.bool_)
        for cell, column in zip(row, frame.columns.values(), strict=True):
            if cell.text != UNKNOWN and found.any():
                found &= _fitting(column, cell)
        return found

    def agree_with(self, frame: Frame) -> bool:
        """Whether a result has every given row, and none that was refused."""
        return (
            self.width in (0, len(frame.columns))
            and all(self.matching(frame, row).any() for row in self.rows)
            and not any(self.matching(frame, row).any() for row in self.refused)
        )

    def _one_column_each(self, part: Part) -> list[Part]:
        field, vocabulary = part.term.field, self._context.vocabulary
        if part.term.total or field.kind == "column":
            return [part]
        whole = replace(field, columns=())
        found = [replace(part, term=Term(whole), logit=part.logit - 1)] * (
            len(field.columns) != 1 and field.kind != "everything"
        )
        if field.way:
            return found + [
                replace(part, term=Term(replace(field, columns=(each,))), claims=0) for each in field.columns
            ]
        own = [each for each in vocabulary.fields[field.table] if each.kind == "column"]
        return found + [
            replace(
                part,
                term=Term(each),
                claims=0,
                logit=part.logit - 2.5 * set(each.columns).isdisjoint(field.columns),
            )
            for each in own
        ]

    def _options(self, column: int, shows: Sequence[Part]) -> list[Part]:
        context, words = self._context, self._context.question.words
        cells = [row[column] for row in self.rows if row[column].text != UNKNOWN]
        own = sum(1 << place for place, word in enumerate(words) if word.column == column)
        foreign = sum(1 << place for place, word in enumerate(words) if word.column not in (-1, column))
        best: dict[Term, Part] = {}
        for part in shows:
            # In a union, each cell may come from either table.
            enough = any if cells and part.term.field.table in context.side_by_side else all
            if not part.covers & foreign and enough(self._may_show(part.term, cell) for cell in cells):
                part = replace(part, logit=part.logit - 3) if own and not part.covers & own else part
                if part.term not in best or best[part.term].logit < part.logit:
                    best[part.term] = part
        for term in self._unsaid(cells):
            logit = _UNSAID_LOGIT + _FOR_A_NEAR_TABLE * (term.field.table in context.near_tables)
            if (term not in best or best[term].logit < logit - 2) and all(
                self._may_show(term, cell) for cell in cells
            ):
                best[term] = Part(
                    "show", "total" if term.total else "show", term, 0, 0, [], logit=logit - bool(term.total)
                )
        # One word may name several columns, as "names" does.
        shared = [
            replace(part, claims=0, logit=part.logit - _FOR_A_SHARED_WORD)
            for part in best.values()
            if part.claims
        ]
        return [*best.values(), *shared]

    def _unsaid(self, cells: Sequence[Cell]) -> list[Term]:
        if not cells:
            return []
        context, vocabulary = self._context, self._context.vocabulary
        terms = [Term(field) for label in cells[0].values for field in vocabulary.by_label.get(label, ())]
        near = [vocabulary.tables[table] for table in context.near_tables]
        if cells[0].fits and not (terms and context.catalog.origins.tables):
            terms += [Term(replace(table, columns=())) for table in near]
        if cells[0].spans:
            terms += [Term(table, "count") for table in near]
            measures = [
                each.field for each in context.fields if each.field.type == "number" and not each.field.is_key
            ]
            terms += [
                Term(field, total) for field in measures[:4] for total in ("sum", "mean", "greatest", "least")
            ]
        return terms

    def _may_show(self, term: Term, cell: Cell) -> bool:
        field: Field = term.field
        if term.total in ("count", "distinct"):
            return any(span.low % 1 == 0 <= span.low for span in cell.spans)
        if term.period or term.total or field.formula:
            return bool(cell.spans) or (field.type == "date" and bool(read_spans(cell.text, ValueType.DATE)))
        if not field.columns and field.type in ("entity", "text") and field.kind != "column":
            return bool(cell.fits)
        if field.kind != "column":
            return field.columns[0].label in cell.values
        return any(
            field in self._context.vocabulary.by_label.get(label, ()) and cell.nodes(label)
            for label in cell.values
        )


def _fitting(column: Vector, cell: Cell) -> Flags:
    if isinstance(column, Stored):
        nodes = cell.nodes(column.label) if column.label == ENTITY or column.label in cell.values else ()
        return column.nodes == nodes[0] if len(nodes) == 1 else np.isin(column.nodes, nodes)
    if column.type == "text":
        spelt, wanted = column.spelt(), fold(cell.text)
        return np.asarray(spelt.spread([fold(text) == wanted for text in spelt.texts]) == 1)
    codes, fits = column.numbers(), np.zeros(len(column), np.bool_)
    for span in read_spans(cell.text, ValueType[column.type.upper()]):
        fits |= (span.rounded_low <= codes) & (codes < span.rounded_high)
    return fits

"""The totals and notes among a table's rows. As entities they would be counted, and would double its sums."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from gqbe_common.values import NUMBER
from gqbe_common.written.marks import is_missing
from gqbe_common.written.numbers import DECIMAL_MARKS, read_number
from index_server.sources.relational.files.part import Part
from index_server.sources.tabular.header_rows import value_columns
from index_server.sources.tabular.notations import TYPED, is_value
from index_server.sources.tabular.regions import NOTE
from index_server.sources.tabular.spool import Batches
from index_server.sources.tabular.table import LINE, TOTAL, Row
from index_server.sources.tabular.values import WrittenColumn

_STATISTIC = "average|avg|mean|median|min(imum)?|max(imum)?|count|mittelwert|durchschnitt|moyenne"
# A label may also name its group, as in "North total".
_LABEL = rf"(?i)^(({TOTAL})\b.{{0,40}}|.{{1,40}} ({TOTAL})|{_STATISTIC}|all|overall)[:.]?$"
_PLAIN_LABEL = re.compile(rf"(?i)({TOTAL})[:.]?")
_SURE_LABEL = re.compile(r"(?i)(sub|grand)[- ]?totals?:?|zwischensumme:?")
_MOST_CANDIDATES = 20_000
_MOST_LEVELS = 200
"""How many earlier subtotals a total may cover, unless it covers all."""
_LONGEST_END = 30


@dataclass
class Aside:
    position: int
    line: int
    cells: Row
    label: int
    """The column of its label or, if it has none, its first text."""
    follows_gap: bool

    @property
    def text(self) -> str:
        return self.cells[self.label]

    @property
    def is_labelled(self) -> bool:
        return bool(re.match(_LABEL, self.text))


class Asides:
    """Those of one part."""

    def __init__(self, part: Part, batches: Batches) -> None:
        self._part, self._batches = part, batches
        self._count = 0
        self._uses = np.zeros(len(part.header), int)
        self._value_columns = value_columns(part.sample)
        self._numbers = cache(self._read_numbers)
        candidates = self._candidates()
        totals = self._totals([each for each in candidates if self._may_be_total(each)])
        self.skipped = sorted([*totals, *self._notes(candidates, totals)], key=lambda each: each.position)
        gone = {each.position for each in self.skipped}
        self.doubtful = [
            each
            for each in candidates
            if each.position not in gone and _PLAIN_LABEL.fullmatch(each.text) and self._may_be_total(each)
        ]
        """The rows that are called totals, but are kept since their numbers are no sums."""

    def _candidates(self) -> list[Aside]:
        """The rows with a total's label or with a single cell, and the last ones."""
        found: dict[int, Aside] = {}
        last_line, width = self._part.origin.first_row - 1, len(self._part.header)
        ends: list[Aside] = []
        for batch in self._batches():
            columns = [batch[f"c{place}"] for place in range(width)]
            filled = np.array([pc.not_equal(cells, "").to_numpy() for cells in columns])
            is_odd = (filled.sum(0) == 1) & (width > 1)
            for cells in columns:
                is_odd |= pc.match_substring_regex(cells, _LABEL).to_numpy()
            lines = batch[LINE].to_numpy()
            gaps = np.diff(lines, prepend=last_line) > 1
            odd = np.flatnonzero(is_odd)[: max(0, _MOST_CANDIDATES - len(found))]
            places = np.union1d(odd, np.arange(len(batch))[-_LONGEST_END:])
            rows = zip(*(cells.take(places).to_pylist() for cells in columns), strict=True)
            for place, row in zip(places.tolist(), map(list, rows), strict=True):
                aside = Aside(self._count + place, int(lines[place]), row, _label_of(row), bool(gaps[place]))
                if is_odd[place]:
                    found[aside.position] = aside
                ends.append(aside)
            ends, last_line = ends[-_LONGEST_END:], lines[-1]
            self._count += len(batch)
            self._uses += filled.sum(1)
        found |= {each.position: each for each in ends}
        return [found[position] for position in sorted(found)]

    def _has_gap(self, row: Aside) -> bool:
        """Whether it lacks a cell that nearly all other rows have."""
        return any(
            not cell and uses >= 0.7 * (self._count - 1) > 0
            for cell, uses in zip(row.cells, self._uses, strict=True)
        )

    def _is_sparse(self, row: Aside) -> bool:
        return sum(map(bool, row.cells)) == 1 < len(row.cells)

    def _may_be_total(self, row: Aside) -> bool:
        if row.is_labelled:
            return True
        has_only_values = all(is_value(cell) for cell in row.cells if cell)
        return has_only_values and not row.cells[0] and self._has_gap(row)

    def _totals(self, rows: list[Aside]) -> list[Aside]:
        """A firm may be called Total, so the numbers must bear a label out."""
        sums = self._sums(rows, rows)
        # The rows that turned out to be none count towards the sums of the others.
        sure = [each for each in rows if each.position in sums or _SURE_LABEL.fullmatch(each.text)]
        sums |= self._sums(rows, sure) if len(sure) < len(rows) else {}
        has_pattern = any(size > 1 for size in sums.values())
        uses = Counter(each.text for each in rows)
        hits = Counter(each.text for each in rows if each.position in sums)
        totals: list[Aside] = []
        for each in rows:
            is_plain, is_last = _PLAIN_LABEL.fullmatch(each.text), self._count - each.position <= _LONGEST_END
            has_only_values = all(
                is_value(cell) or is_missing(cell) for cell in each.cells[each.label + 1 :] if cell
            )
            if is_plain and uses[each.text] > 2:  # It may be a category, as in official statistics.
                is_total = 2 * hits[each.text] >= uses[each.text]
            elif each.position in sums:
                is_total = sums[each.position] > 1 or (
                    each.is_labelled and (has_pattern or self._has_gap(each))
                )
            elif re.fullmatch(f"(?i)({_STATISTIC})[:.]?", each.text):
                follows_total = bool(totals) and totals[-1].position + 1 == each.position
                is_set_apart = (
                    follows_total or self._is_mean(each, rows) or (each.follows_gap and self._has_gap(each))
                )
                is_total = is_last and has_only_values and is_set_apart
            else:  # Its formulas may be out of date, or have no stored value.
                is_total = bool(is_plain) and is_last and has_only_values and self._has_gap(each)
            if is_total or _SURE_LABEL.fullmatch(each.text):
                totals.append(each)
        return totals

    def _sums(self, rows: list[Aside], totals: list[Aside]) -> dict[int, int]:
        """By position, of how many rows each is the sum, if `totals` do not count."""
        positions = [each.position for each in totals]
        bounds = np.unique([0, *positions, self._count])

        @cache
        def running(place: int) -> NDArray[np.float64]:
            numbers = np.nan_to_num(self._numbers(place))
            numbers[positions] = 0
            return np.append(0, numbers.cumsum())

        found = {}
        for row in rows:
            here, at = row.position, int(np.searchsorted(bounds, row.position))
            # It sums the rows back to an earlier total or, if it stands above them, on to the next.
            later = bounds[bounds > here][:1]
            others = np.concatenate(
                ([0], bounds[max(at - _MOST_LEVELS, 0) : at], later, [self._count] * (not here))
            ).astype(int)
            fits = {}
            for place in _number_places(row):
                if (number := self._numbers(place)[here]) and not np.isnan(number):
                    sums = np.where(
                        others <= here,
                        running(place)[here] - running(place)[others],
                        running(place)[others] - running(place)[here + 1],
                    )
                    fits[place] = np.isclose(sums, number, rtol=1e-4, atol=0.011)
            if not fits:
                continue
            counts = np.sum(list(fits.values()), 0)
            best, is_plain = int(counts.argmax()), _PLAIN_LABEL.fullmatch(row.text)
            is_id = 0 in fits and counts[best] == fits[0][best] and len(fits) > 1
            least = 1 if row.is_labelled and self._has_gap(row) else len(fits) / (2 if is_plain else 1)
            if counts[best] >= least and not is_id:
                first, end = sorted((int(others[best]), here))
                found[here] = (
                    end - first - int(np.sum((bounds >= first) & (bounds < end) & np.isin(bounds, positions)))
                )
        return found

    def _is_mean(self, row: Aside, others: list[Aside]) -> bool:
        positions = [each.position for each in others]
        for place in _number_places(row):
            numbers = np.delete(self._numbers(place), positions)
            numbers = numbers[~np.isnan(numbers)]
            if len(numbers) > 1 and np.isclose(numbers.mean(), self._numbers(place)[row.position], rtol=5e-3):
                return not re.match("(?i)m[ia][nx]", row.text)
        return False

    def _read_numbers(self, place: int) -> NDArray[np.float64]:
        column, name = WrittenColumn(""), f"c{place}"
        for batch in self._batches():
            column.see(batch[name])
        column.settle(self._part.origin.separator, ())
        texts = (column.respell(batch[name]) for batch in self._batches())
        numbers = (pc.if_else(pc.match_substring_regex(each, f"^{NUMBER}$"), each, None) for each in texts)
        return np.concatenate([each.cast(pa.float64()).to_numpy() for each in numbers])

    def _notes(self, rows: list[Aside], totals: list[Aside]) -> list[Aside]:
        """Texts that stand alone: where numbers belong, or apart at the table's end."""
        taken = {each.position for each in totals}
        end = self._count
        for each in reversed(rows):
            if each.position + 1 == end and (each.position in taken or self._may_be_note(each)):
                end = each.position
        notes, is_past_table = [], False
        for each in rows:
            is_at_end = each.position >= end > 0
            if each.position in taken:
                is_past_table |= is_at_end
            elif self._may_be_note(each):
                is_apart = each.follows_gap and (" " in each.text or len(each.cells) > 2)
                is_misplaced = each.label in self._value_columns or 2 * self._uses[each.label] < self._count
                is_worded = bool(NOTE.match(each.text))
                is_past_table |= is_at_end and (is_apart or is_worded or is_misplaced)
                is_stray = is_worded or (
                    each.label == 0 and each.label in self._value_columns and " " in each.text
                )
                if (is_at_end and is_past_table) or (is_stray and self._is_sparse(each)):
                    notes.append(each)
        return notes

    def _may_be_note(self, row: Aside) -> bool:
        """One text, or a pair such as `Prepared by:` and a name."""
        is_pair = sum(map(bool, row.cells)) == 2 and (row.text.endswith(":") or bool(NOTE.match(row.text)))
        is_pair &= self._has_gap(row) or row.follows_gap
        return (self._is_sparse(row) or is_pair) and not is_value(row.text)


def _label_of(row: Row) -> int:
    labels = (place for place, cell in enumerate(row) if re.match(_LABEL, cell))
    return next(labels, next(place for place, cell in enumerate(row) if cell))


def _number_places(row: Aside) -> list[int]:
    cells = (cell.removeprefix(TYPED) for cell in row.cells)
    return [
        place for place, cell in enumerate(cells) if any(read_number(cell, mark) for mark in DECIMAL_MARKS)
    ]

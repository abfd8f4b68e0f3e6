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
from gqbe_common.written.marks import TOTAL, is_missing
from gqbe_common.written.numbers import DECIMAL_MARKS, read_number
from index_server.sources.relational.files.part import Part
from index_server.sources.tabular.header_rows import value_columns
from index_server.sources.tabular.notations import TYPED, is_value
from index_server.sources.tabular.regions import NOTE
from index_server.sources.tabular.spool import Batches
from index_server.sources.tabular.table import LINE, Row
from index_server.sources.tabular.values import WrittenColumn
from index_server.sources.tabular.verdict import Habits

_STATISTIC = (
    "average|avg|mean|median|min(imum)?|max(imum)?|count|mittelwert|durchschnitt|moyenne"
    "|(net|gross|operating) (profit|income|result|loss)|balance|difference"
)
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

    @property
    def kind(self) -> str:
        """Of its label."""
        if _PLAIN_LABEL.fullmatch(self.text):
            return "plain"
        return "wordy" if re.search(f"(?i){TOTAL}", self.text) else "other" if self.is_labelled else "none"


class Asides:
    """Those of one part."""

    def __init__(self, part: Part, batches: Batches) -> None:
        self._part, self._batches = part, batches
        self._count = 0
        self._uses = np.zeros(len(part.header), int)
        self._plain_count = 0
        """The rows that are no candidates. `_uses` counts their cells."""
        sizes = [sum(map(bool, row)) for row in part.sample]
        self._value_columns = value_columns(
            [row for row, size in zip(part.sample, sizes, strict=True) if 2 * size > max(sizes)]
        )
        self._numbers = cache(self._read_numbers)
        candidates = self._candidates()
        self._end = self._count
        """From here on, each row may be a total or a note."""
        for each in reversed(candidates):
            if each.position + 1 == self._end and (self._may_be_total(each) or self._may_be_note(each)):
                self._end = each.position
        totals = self._totals([each for each in candidates if self._may_be_total(each)])
        self.skipped = sorted([*totals, *self._notes(candidates, totals)], key=lambda each: each.position)
        gone = {each.position for each in self.skipped}
        self.doubtful = [
            each
            for each in candidates
            if each.position not in gone and _PLAIN_LABEL.fullmatch(each.text) and self._may_be_total(each)
        ]
        """The rows that are called totals, but are kept since their numbers are no sums."""
        self.lonely = [
            each
            for each in candidates
            if each.position not in gone and each.follows_gap and self._is_sparse(each) and each.position
        ]
        """The rows of one cell that are kept, though they may be headings."""

    def _candidates(self) -> list[Aside]:
        """The rows with a total's label, with no label or with a single cell, and the last ones."""
        found: dict[int, Aside] = {}
        last_line, width = self._part.origin.first_row - 1, len(self._part.header)
        ends: list[Aside] = []
        for batch in self._batches():
            columns = [batch[f"c{place}"] for place in range(width)]
            filled = np.array([pc.not_equal(cells, "").to_numpy() for cells in columns])
            is_odd = (filled.sum(0) == 1) & (width > 1)
            labels = [place for place in range(width) if place not in self._value_columns]
            is_odd |= ~filled[labels].any(0) & bool(labels)
            is_odd |= pc.match_substring_regex(columns[0], "^[-=_]+$").to_numpy()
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
            self._uses += filled[:, ~is_odd].sum(1)
            self._plain_count += int(np.sum(~is_odd))
        found |= {each.position: each for each in ends}
        return [found[position] for position in sorted(found)]

    def _has_gap(self, row: Aside) -> bool:
        """Whether it lacks a cell that nearly all other rows have."""
        return any(
            not cell and uses >= 0.7 * (self._plain_count - 1) and uses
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
        if len(rows) > _MOST_LEVELS and 4 * len(self._sums(rows[:_MOST_LEVELS], rows)) < _MOST_LEVELS:
            rows = [each for each in rows if self._is_last(each) or _SURE_LABEL.fullmatch(each.text)]
        sums = self._sums(rows, rows)
        # The rows that turned out to be none count towards the sums of the others.
        sure = [each for each in rows if each.position in sums or _SURE_LABEL.fullmatch(each.text)]
        sums |= self._sums(rows, sure) if len(sure) < len(rows) else {}
        uses = Counter(each.kind for each in rows)
        hits = Counter(each.kind for each in rows if each.position in sums)
        has_pattern = any(size > 1 for size in sums.values())
        totals: list[Aside] = []
        for each in rows:
            # Among many rows of one kind, a few are sums by chance.
            is_usual, size = 2 * hits[each.kind] >= uses[each.kind], sums.get(each.position, 0)
            if _SURE_LABEL.fullmatch(each.text):
                is_total = True
            elif each.kind == "plain" and uses[each.kind] > 2:  # It may be a category, as in statistics.
                is_total = is_usual
            elif not size:
                is_total = self._is_closing(each, rows, totals[-1:])
            elif each.position + 1 == self._count and size > 2:
                is_total = True
            elif each.kind == "none":
                is_total = is_usual and has_pattern and (hits["none"] > 1 or self._is_last(each))
            else:
                is_total = is_usual and (has_pattern or self._has_gap(each))
            totals += [each] * is_total
        return totals

    def _is_last(self, row: Aside) -> bool:
        return self._count - row.position <= _LONGEST_END

    def _is_closing(self, row: Aside, others: list[Aside], previous: list[Aside]) -> bool:
        """Whether it is a mean or a balance under the table, or a total whose formulas are out of date."""
        rest = filter(None, row.cells[row.label + 1 :])
        if not self._is_last(row) or not all(is_value(cell) or is_missing(cell) for cell in rest):
            return False
        if not re.fullmatch(f"(?i)({_STATISTIC})[:.]?", row.text):
            return row.kind == "plain" and self._has_gap(row)
        follows_total = any(each.position + 1 == row.position for each in previous)
        is_at_end = row.position >= self._end
        return (follows_total and is_at_end) or self._is_mean(row, others)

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
            least = 1 if here + 1 == self._count and not row.is_labelled and here > 2 else least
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
            column.tally.add(batch[name])
        column.settle(Habits(self._part.origin.separator))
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
            if not any(cell.strip("-=_") for cell in each.cells):  # A rule, as under a header.
                notes.append(each)
            elif each.position in taken:
                is_past_table |= is_at_end
            elif self._may_be_note(each):
                is_apart = each.follows_gap and (" " in each.text or len(each.cells) > 2)
                is_misplaced = (
                    each.label in self._value_columns or 2 * self._uses[each.label] < self._plain_count
                )
                is_worded = bool(NOTE.match(each.text))
                is_past_table |= is_at_end and (is_apart or is_worded or is_misplaced)
                is_stray = (is_worded or " " in each.text) and each.label == 0 and 0 in self._value_columns
                is_stray |= bool(re.fullmatch(r"(?i)page \d+( of \d+)?", each.text))
                if (is_at_end and is_past_table) or (is_stray and self._is_sparse(each)):
                    notes.append(each)
        return notes

    def _may_be_note(self, row: Aside) -> bool:
        """One text, or a pair such as `Prepared by:` and a name."""
        is_pair = sum(map(bool, row.cells)) == 2 and (row.text.endswith(":") or bool(NOTE.match(row.text)))
        is_pair &= self._has_gap(row) or row.follows_gap
        is_pair |= sum(map(bool, row.cells)) == 2 and row.label in self._value_columns and self._has_gap(row)
        return (self._is_sparse(row) or is_pair) and not is_value(row.text)


def _label_of(row: Row) -> int:
    labels = (place for place, cell in enumerate(row) if re.match(_LABEL, cell))
    return next(labels, next(place for place, cell in enumerate(row) if cell))


def _number_places(row: Aside) -> list[int]:
    cells = (cell.removeprefix(TYPED) for cell in row.cells)
    return [
        place for place, cell in enumerate(cells) if any(read_number(cell, mark) for mark in DECIMAL_MARKS)
    ]

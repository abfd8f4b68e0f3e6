"""Spells a file's numbers, dates and truth values plainly. Only a whole column tells how they are written."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator

import pyarrow as pa
import pyarrow.compute as pc

from gqbe_common.text.folding import fold
from gqbe_common.values import WALL_CLOCK
from gqbe_common.written.marks import MISSING_ANYWHERE, is_missing
from index_server.sources.sink import Sink, sql_text
from index_server.sources.tabular.notations import DISGUISES, NOTATIONS, TYPED, Notation
from index_server.sources.tabular.spool import Spool
from index_server.sources.words import split_words, word_set

_LOOKALIKES = (
    r"-?(0|[1-9]\d*)",
    r"-?[1-9]\d{0,2}\.\d\d0",
    r"-?[1-9]\d{0,2}\.\d{3}",
    r"-?(0|[1-9]\d*)\.\d+",
    rf"{TYPED}-?[\d.]+",
    rf"{TYPED}?{WALL_CLOCK}(Z|[-+][\d:]+)?",
)
"""Of the cells that match one of these, the first speaks for all."""
_HARD_SPACE = "\u00a0"
_ENOUGH_TO_JUDGE = 200
_LEAST_READ = 2 / 3
_MOST_MISWRITTEN = 0.1
_SURE_YEARS = range(2000, 2030)

_CODES = word_set("code zip postcode plz phone telephone tel mobile fax sku isbn ean iban ssn version")
_IDS = word_set("id key no nr num number ref")
_DAYS = word_set(
    """date day datum fecha dob birthday birthdate timestamp deadline due born placed created updated
    modified hired joined issued opened closed"""
)
_AMOUNTS = word_set("per to amount total count sum price cost sales revenue salary population value balance")
_NO_CLOCK = word_set("duration length runtime pace lap verse ratio score result scale")


class WrittenColumn:
    """Sees all of a column's cells, then settles on a notation, and then respells them."""

    def __init__(self, title: str) -> None:
        self.title = title
        self.notation: Notation | None = None
        self.value_type = ""
        """As in `ColumnOrigin`."""
        self.has_typed_cells = False
        words = [word.rstrip("0123456789") for word in split_words(title)] or [""]
        self._words = set(words)
        self._is_code, self._is_id = words[-1] in _CODES, words[-1] in _IDS or words[0] == "id"
        self._is_code |= self._is_id and not _CODES.isdisjoint(words)
        is_amount = not _AMOUNTS.isdisjoint(words) and words[-1] != "date"
        is_amount |= words[-2:] == ["to", "date"]
        self._is_day = not is_amount and (not _DAYS.isdisjoint(words) or words[-1] in ("at", "on"))
        self._notations = [] if self._is_code else list(NOTATIONS)
        self._disguises = ["compact"] * (not (is_amount or self._is_id or self._is_code))
        self._disguises += ["serial"] * (self._is_day and not self._is_id and not self._is_code) + ["whole"]
        self._total = 0
        self._has_gaps = self._is_padded = self._has_hard_spaces = False
        self._marks: set[str] = set()
        self._samples: list[str] = []
        self._read = Counter[str]()
        self._miswritten = Counter[str]()
        """By notation, the cells that have a digit and yet are not read."""
        self._unread: dict[str, str] = {}
        self._respelt: dict[str, str] = {}
        """By notation, a cell that it spells otherwise."""
        self._traits: dict[str, set[str]] = defaultdict(set)

    def see(self, cells: pa.ChunkedArray) -> None:
        filled = cells.filter(pc.not_equal(cells, ""))
        self._has_gaps |= len(filled) < len(cells)
        self.has_typed_cells |= bool(pc.any(pc.starts_with(filled, TYPED)).as_py())
        self._has_hard_spaces |= bool(pc.any(pc.match_substring(filled, _HARD_SPACE)).as_py())
        short = filled.filter(pc.less(pc.binary_length(filled), 20))
        signs = short.filter(pc.match_substring_regex(short, r"^(\D*|#DIV/0!|0000-.*)$"))
        marks = [cell for cell in signs.unique().to_pylist() if is_missing(cell)]
        if marks:
            self._marks.update(marks)
            filled = filled.filter(pc.invert(pc.is_in(filled, pa.array(marks))))
        self._total += len(filled)
        self._disguises = [name for name in self._disguises if _reads_all(name, filled)]
        if self._notations or not self._samples:
            for count, (cell, uses) in enumerate(_spellings(filled)):
                if count == _ENOUGH_TO_JUDGE:  # Most columns of texts cost no more than this.
                    self._notations = [name for name in self._notations if self._read[name]]
                    if not self._notations:
                        break
                self._tally(cell, uses)

    def _tally(self, cell: str, uses: int) -> None:
        if len(self._samples) < _ENOUGH_TO_JUDGE:
            self._samples.append(cell)
        self._is_padded |= cell[0] == "0" and cell.isdecimal() and len(cell) > 1
        for name in self._notations:
            if reading := NOTATIONS[name].read(cell):
                self._read[name] += uses
                self._traits[name].add(reading.trait)
                if reading.plain != cell.removeprefix(TYPED):
                    self._respelt.setdefault(name, cell)
            else:
                self._unread.setdefault(name, cell.removeprefix(TYPED))
                self._miswritten[name] += uses * any(map(str.isdigit, cell))

    @property
    def _leaders(self) -> list[str]:
        most = max(self._read.values(), default=0)
        return [name for name in NOTATIONS if self._read[name] == most > 0]

    @property
    def habit(self) -> str | None:
        """The notation, if only one fits. It shows how the other columns are written."""
        return (
            self._leaders[0]
            if len(self._leaders) == 1 and self._read[self._leaders[0]] == self._total
            else None
        )

    def settle(
        self, separator: str, habits: Collection[str | None], elsewhere: Collection[str | None] = ()
    ) -> str | None:
        """Returns what the user should know. `separator` is empty where the source has typed its cells.

        `habits` are those of the table's columns, and `elsewhere` those of the build's other tables.
        """
        if "version" in self._words and self._is_code and any("." in cell for cell in self._samples):
            self.value_type = "" if self.has_typed_cells else "text"
            return None
        if self._total and (disguise := self._disguise(separator)):
            self.notation = DISGUISES[disguise]
            self.value_type = "date" * (disguise != "whole")
            return None if disguise == "whole" else self._read_as(self._samples[0])
        leaders = self._leaders
        if not leaders or self._read[leaders[0]] < self._total / 2 or self._is_text(leaders[0]):
            return self._twins()
        name, doubt = leaders[0], None
        if NOTATIONS[name].kind == "date" and self._respelt.keys() & set(leaders):
            name, doubt = self._date_order(leaders, habits, elsewhere)
        elif leaders == ["point", "comma"]:
            name, doubt = self._decimal_mark(separator, habits)
        doubt = doubt if not name else self._objection(name, separator) or self._adopt(name, doubt)
        return None if self._is_id and not self.notation else doubt

    def _twins(self) -> str | None:
        """`York` and `YORK` may be two towns or a slip, and only the user can tell."""
        spellings: dict[str, str] = {}
        for cell in (
            self._samples
            if len(self._samples) < min(self._total, _ENOUGH_TO_JUDGE) and not self._is_code
            else ()
        ):
            if (other := spellings.setdefault(fold(cell).rstrip("."), cell)) != cell and len(cell) > 2:
                return f"has both {other!r} and {cell!r}, which count as different"
        return None

    def _disguise(self, separator: str) -> str | None:
        first = self._samples[0]
        if "whole" in self._disguises and self._is_whole_float(first):
            # pandas writes whole numbers so where some are missing.
            is_whole = self._has_gaps or bool(self._marks) or self._is_id or self._is_code
            if is_whole and not (self._is_day and len(self._disguises) > 1):
                return "whole"
        if self._read["year first"] == self._total:
            return None
        if "compact" in self._disguises and (self._is_day or (separator and self._total > 2)):
            return "compact" if any(cell.strip(f"0.{TYPED}") for cell in self._samples) else None
        return "serial" if "serial" in self._disguises and first.strip(f"0.{TYPED}") else None

    def _is_whole_float(self, first: str) -> bool:
        return any(cell.endswith(".0") for cell in (first, *self._samples))

    def _is_text(self, name: str) -> bool:
        """Whether the cells only happen to fit: codes such as 007, footnotes, lengths of songs, or grades."""
        is_whole = self._read[name] == self._total
        if name == "time":
            return not is_whole or not _NO_CLOCK.isdisjoint(self._words)
        if name == "truth":
            truths = {NOTATIONS[name].read(word).plain for word in self._traits[name]}  # type: ignore[union-attr]
            is_spelt_out = not self._traits[name].isdisjoint(("true", "false", "yes"))
            return not (is_whole and (is_spelt_out or len(truths) == 2)) and self._traits[name] != {
                "true",
                "false",
            }
        is_footnote = all(re.fullmatch(r"\(\d+\)", cell) for cell in self._samples)
        return NOTATIONS[name].kind == "number" and (self._is_padded or is_footnote)

    def _date_order(
        self, leaders: list[str], habits: Collection[str | None], elsewhere: Collection[str | None]
    ) -> tuple[str, str | None]:
        if "year first" in leaders:  # Of 24-03-14 and 14-03-24, the year is the part that varies least.
            others = [len(self._traits[name]) for name in leaders if name != "year first"]
            if len(self._traits["year first"]) < min(others, default=len(self._traits["year first"]) + 1):
                return "year first", self._read_as(self._respelt["year first"], "year first")
            leaders = leaders[:-1]
        rivals = ("day first", "month first")
        if len(leaders) == 1 and max(self._read[name] for name in rivals if name not in leaders) > 0:
            (other,) = set(rivals) - set(leaders)
            if (cell := self._unread.get(leaders[0])) and NOTATIONS[other].read(cell):
                return "", f"has both {cell!r} and {self._unread[other]!r}, so it stays text"
        doubtful = (
            cell for cell in self._samples if len({NOTATIONS[name].read(cell) for name in leaders}) > 1
        )
        if not (example := next(doubtful, None)):
            return leaders[0], None
        for known in (habits, elsewhere):
            if len(usual := [name for name in leaders if name in known]) == 1:
                return usual[0], None if known is habits else self._read_as(example, usual[0])
        return "", _in_two_ways(example)

    def _decimal_mark(self, separator: str, habits: Collection[str | None]) -> tuple[str, str | None]:
        """For a column in which each mark has three digits after it."""
        point, comma = NOTATIONS["point"].read, NOTATIONS["comma"].read
        example = next((cell for cell in self._samples if point(cell) != comma(cell)), None)
        if not example or not self._traits["point"].isdisjoint("$£¥₹"):
            return "point", None
        as_groups = "point" if "," in example else "comma"
        # Spreadsheets put semicolons between cells where the comma is the decimal mark.
        expected = {",": "point", ";": "comma"}.get(separator)
        # Whoever wrote 1.250 for a fraction would have written 750 as 750.000.
        is_grouped = any(re.search(r"[.,]\d\d0\b", cell) for cell in self._samples) and not all(
            re.search("[.,]", cell.replace(TYPED, "")) for cell in self._samples
        )
        usual = [name for name in ("point", "comma") if name in habits and separator]
        if len(usual) == 1:
            name, is_sure = usual[0], usual[0] in (expected, "point")
        elif as_groups == "point":
            name = "point" if is_grouped or self._is_id else expected or ""
            is_sure = separator == "," or (is_grouped and separator != ";")
        else:
            is_grouped |= "€" in self._traits["comma"] or (self._is_id and separator == ";")
            name = "comma" if is_grouped and separator not in (",", "") else "point"
            is_sure = not is_grouped and separator != ";"
        if not name:
            return "", _in_two_ways(example)
        return name, None if is_sure else self._read_as(example, name)

    def _objection(self, name: str, separator: str) -> str | None:
        """Why the column stays text after all."""
        kind, unread = NOTATIONS[name].kind, self._total - self._read[name]
        if len(units := sorted(self._traits[name] - {""})) > 1 and kind == "number":
            return f"mixes {' and '.join(units)}, so it stays text"
        has_bare = any(re.fullmatch(r"[\d.,]*[1-9][\d.,]*", cell) for cell in self._samples)
        if units == ["%"] and has_bare and kind == "number":
            return "mixes percentages with bare numbers, so it stays text"
        is_list = name == "comma" and any(re.fullmatch(r"\d+,\d", cell) for cell in self._samples)
        if is_list and not separator and not self.has_typed_cells:
            return f"holds texts such as {self._respelt[name]!r}, which stay texts"
        is_miswritten = self._miswritten[name] > max(1, _MOST_MISWRITTEN * self._total)
        if is_miswritten or self._read[name] < _LEAST_READ * self._total or (unread and self._is_id):
            return f"mixes {kind}s with texts such as {self._unread[name]!r}, so it stays text"
        return None

    def _adopt(self, name: str, doubt: str | None) -> str | None:
        kind, unread = NOTATIONS[name].kind, self._total - self._read[name]
        if name in self._respelt or self._marks or unread:
            self.notation = NOTATIONS[name if name in self._respelt or kind != "number" else "point"]
        if unread:
            self.value_type = kind
            cells = f"{unread:,} cells that are no {kind}s" if unread > 1 else f"a cell that is no {kind}"
            skipped = f"has {cells}, such as {self._unread[name]!r}, which totals and ranges pass over"
            return f"{doubt}, and {skipped}" if doubt else skipped
        years = [int(year) for year in self._traits[name] if year] if kind == "date" else []
        if not doubt and any(year not in _SURE_YEARS for year in years):
            return f"has years of two digits, which are read as {min(years)} to {max(years)}"
        return doubt

    def _read_as(self, cell: str, name: str | None = None) -> str:
        notation = NOTATIONS[name] if name else self.notation
        reading = notation and notation.read(cell)
        return f"has {cell.removeprefix(TYPED)!r}, which is read as {reading.plain if reading else 'nothing'}"

    @property
    def _missing(self) -> list[str]:
        return sorted(self._marks if self.notation else self._marks.intersection(MISSING_ANYWHERE))

    @property
    def sql(self) -> str:
        """As `ColumnOrigin.reading`."""
        if self.notation is NOTATIONS["point"] and "point" not in self._respelt:
            return "try_cast(cell AS DOUBLE)"
        if self.notation:
            return " ".join(self.notation.sql.split())
        marks = ", ".join(map(sql_text, self._missing))
        text = "replace(cell, chr(160), ' ')" if self._has_hard_spaces else "cell"
        return f"CASE WHEN cell NOT IN ({marks}) THEN {text} END" if marks else text * self._has_hard_spaces

    def respell(self, cells: pa.ChunkedArray) -> pa.ChunkedArray:
        """A missing value becomes empty, and a cell that is not read stays as it is."""
        if self._missing:
            cells = pc.if_else(pc.is_in(cells, pa.array(self._missing)), "", cells)
        if self.notation and (self.notation is not NOTATIONS["point"] or "point" in self._respelt):
            read, distinct = self.notation.read, cells.unique()
            plain = [each.plain if cell and (each := read(cell)) else cell for cell in distinct.to_pylist()]
            cells = pa.chunked_array([pa.array(plain, pa.string())]).take(pc.index_in(cells, distinct))
        if self._has_hard_spaces:
            cells = pc.replace_substring(cells, _HARD_SPACE, " ")
        return pc.utf8_ltrim(cells, TYPED) if self.has_typed_cells else cells


def _in_two_ways(cell: str) -> str:
    return (
        f"has {cell!r}, which can be read in two ways, so it stays text. "
        "Write numbers like 1234.5 and dates like 2021-03-04"
    )


def _spellings(cells: pa.ChunkedArray) -> Iterator[tuple[str, int]]:
    """The different cells, each with how many it stands for."""
    for pattern in _LOOKALIKES:
        is_alike = pc.match_substring_regex(cells, f"^({pattern})$")
        if uses := pc.sum(is_alike).as_py():
            yield cells[pc.index(is_alike, True).as_py()].as_py(), uses
            cells = cells.filter(pc.invert(is_alike))
    counted = cells.value_counts()
    for part in (counted[: _ENOUGH_TO_JUDGE + 1], counted[_ENOUGH_TO_JUDGE + 1 :]):
        yield from zip(part.field(0).to_pylist(), part.field(1).to_pylist(), strict=True)


def _reads_all(disguise: str, cells: pa.ChunkedArray) -> bool:
    if disguise == "whole":
        return not len(cells) or bool(pc.all(pc.match_substring_regex(cells, r"^-?\d+(\.0+)?$")).as_py())
    read = DISGUISES[disguise].read
    if not all(map(read, cells[:9].to_pylist())):
        return False
    others = cells.filter(pc.invert(pc.match_substring_regex(cells, f"^{_LOOKALIKES[-1]}$")))
    return all(map(read, others.unique().to_pylist()))


def settle_columns(
    columns: Collection[WrittenColumn],
    separator: str,
    warn: Callable[[str], None],
    elsewhere: Collection[str | None] = (),
) -> None:
    habits = {column.habit for column in columns}
    for column in columns:
        if doubt := column.settle(separator, habits, elsewhere):
            warn(f"the column {column.title!r} {doubt}.")


def respelt(
    batches: Iterable[pa.Table], titles: dict[int, str], separator: str, table: str, sink: Sink
) -> Iterator[pa.Table]:
    """The batches, with the columns in `titles` spelt plainly. They wait on disk until all are seen."""
    columns = {f"c{place}": WrittenColumn(title) for place, title in titles.items()}
    with Spool() as spool:
        kept = spool.keep(batches)
        for batch in kept():
            for name, column in columns.items():
                column.see(batch[name])
        settle_columns(columns.values(), separator, lambda doubt: sink.warn(f"{table}: {doubt}"))
        for batch in kept():
            for name, column in columns.items():
                batch = batch.set_column(batch.column_names.index(name), name, column.respell(batch[name]))
            yield batch

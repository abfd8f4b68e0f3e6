"""Settles on a column's notation, from its cells, its name, and the habits of the columns around it."""

import re
from collections.abc import Collection
from typing import NamedTuple

from gqbe_common.text.folding import fold
from gqbe_common.written.marks import read_truth
from index_server.sources.tabular.notations import DISGUISES, NOTATIONS, TYPED
from index_server.sources.tabular.tally import SAMPLE_SIZE, Tally
from index_server.sources.words import split_words, word_set

_LEAST_READ = 2 / 3
_MOST_MISWRITTEN = 0.1
_SURE_YEARS = range(2000, 2030)

_VERSIONS = word_set("version release section chapter")
_CODES = _VERSIONS | word_set("code zip postcode plz phone telephone tel mobile fax sku isbn ean iban ssn")
_IDS = word_set("id key no nr num number ref")
_DAYS = word_set(
    """date day datum fecha dob birthday birthdate timestamp deadline due born placed created updated
    modified hired joined issued opened closed"""
)
_AMOUNTS = word_set("per to amount total count sum price cost sales revenue salary population value balance")
_NO_CLOCK = word_set("duration length runtime pace lap verse ratio score result scale")


class Title:
    """What a column's name says of its cells."""

    def __init__(self, name: str) -> None:
        words = [word.rstrip("0123456789") for word in split_words(name)] or [""]
        self.is_id = words[-1] in _IDS or words[0] == "id"
        self.is_code = words[-1] in _CODES or (self.is_id and not _CODES.isdisjoint(words))
        self.is_version = self.is_code and not _VERSIONS.isdisjoint(words)
        self.is_amount = words[-2:] == ["to", "date"] or (
            words[-1] != "date" and not _AMOUNTS.isdisjoint(words)
        )
        self.is_day = not self.is_amount and (words[-1] in ("at", "on") or not _DAYS.isdisjoint(words))
        self.may_be_clock = _NO_CLOCK.isdisjoint(words)

    def new_tally(self) -> Tally:
        """For the notations that such a column may have. A `release` may be a date."""
        is_key = self.is_id or self.is_code
        dates = [] if is_key or self.is_amount else ["compact", *["serial"] * self.is_day]
        notations = [name for name, each in NOTATIONS.items() if not self.is_code or each.kind != "number"]
        return Tally(notations if self.is_version or not self.is_code else [], [*dates, "whole"])


class Habits(NamedTuple):
    separator: str
    """Between the cells. It is empty where the source has typed them."""
    in_table: Collection[str | None] = ()
    elsewhere: Collection[str | None] = ()
    """The notations of the table's columns, and those of the build's other tables."""


class Verdict(NamedTuple):
    notation: str = ""
    """Empty where the cells stay as they are."""
    value_type: str = ""
    """As in `ColumnOrigin`."""
    doubt: str = ""
    """What the user should know, as it follows the column's name."""


def judge(tally: Tally, title: Title, habits: Habits) -> Verdict:
    leaders = tally.leaders
    if title.is_version and any(re.fullmatch(r"\d+\.\d+", cell) for cell in tally.samples):
        return Verdict(value_type="text")
    if disguise := _disguise(tally, title, habits):
        return (
            Verdict(disguise)
            if disguise == "whole"
            else Verdict(disguise, "date", _read_as(tally.samples[0], disguise))
        )
    if not leaders or 2 * tally.read[leaders[0]] < tally.total or _fits_by_chance(tally, title, leaders[0]):
        return Verdict(doubt="" if title.is_code else _twins(tally))
    if title.is_id and tally.read[leaders[0]] < tally.total:
        return Verdict()
    choice = Verdict(leaders[0])
    if NOTATIONS[leaders[0]].kind == "date" and tally.respelt.keys() & set(leaders):
        choice = _date_order(tally, habits)
    elif leaders == ["point", "comma"]:
        choice = _decimal_mark(tally, title, habits)
    if objection := _objection(tally, choice.notation, habits) if choice.notation else choice.doubt:
        return Verdict("", "text", objection)
    return _with_exceptions(tally, choice)


def _disguise(tally: Tally, title: Title, habits: Habits) -> str:
    fitting = tally.disguises if any(cell.strip(f"0.{TYPED}") for cell in tally.samples) else []
    if tally.read["year first"] < tally.total:  # They are not dates already.
        if "compact" in fitting and (title.is_day or (habits.separator and tally.total > 2)):
            return "compact"
        if "serial" in fitting:
            return "serial"
    # pandas writes whole numbers as 1002.0 where some are missing.
    is_whole = tally.has_gaps or tally.marks or title.is_id or title.is_code
    has_points = any("." in cell for cell in tally.samples)
    return "whole" if "whole" in tally.disguises and has_points and is_whole else ""


def _fits_by_chance(tally: Tally, title: Title, name: str) -> bool:
    """As do codes such as 007, footnotes, the lengths of songs, and a column in which everyone is F."""
    is_all_read, words = tally.read[name] == tally.total, tally.traits[name]
    if name == "time":
        return not (is_all_read and title.may_be_clock)
    if name == "truth":
        is_clear = len(set(map(read_truth, words))) == 2 or not words.isdisjoint(("true", "false", "yes"))
        return not (is_all_read and is_clear) and words not in ({"true", "false"}, {"yes", "no"})
    are_footnotes = all(re.fullmatch(r"\(\d+\)", cell) for cell in tally.samples)
    return NOTATIONS[name].kind == "number" and (tally.has_leading_zeros or are_footnotes)


def _twins(tally: Tally) -> str:
    """Among a few categories, `York` and `YORK` may be two or a slip, and only the user can tell."""
    spellings: dict[str, str] = {}
    for cell in tally.samples if len(tally.samples) < min(tally.total, SAMPLE_SIZE) else ():
        if (other := spellings.setdefault(fold(cell).rstrip("."), cell)) != cell and len(cell) > 2:
            return f"has both {other!r} and {cell!r}, which count as different"
    return ""


def _date_order(tally: Tally, habits: Habits) -> Verdict:
    leaders = [name for name in tally.leaders if name != "year first"]
    if "year first" in tally.leaders:  # Of 24-03-14 and 14-03-24, the year is the part that varies least.
        years, example = len(tally.traits["year first"]), tally.respelt.get("year first", "")
        if not leaders or ("-" in example and all(2 * years <= len(tally.traits[name]) for name in leaders)):
            return Verdict("year first", doubt=_read_as(example, "year first"))
    if len(leaders) == 1:
        other = "month first" if leaders[0] == "day first" else "day first"
        if (cell := tally.unread.get(leaders[0])) and NOTATIONS[other].read(cell):
            return Verdict(doubt=f"has both {cell!r} and {tally.unread[other]!r}, so it stays text")
    if not (example := _ambiguous_cell(tally, leaders)):
        return Verdict(leaders[0])
    if len(usual := [name for name in leaders if name in habits.in_table]) == 1:
        return Verdict(usual[0])
    if len(usual := [name for name in leaders if name in habits.elsewhere]) == 1:
        return Verdict(usual[0], doubt=_read_as(example, usual[0]))
    return _in_two_ways(example)


def _decimal_mark(tally: Tally, title: Title, habits: Habits) -> Verdict:
    """For a column in which each mark has three digits after it."""
    example, separator = _ambiguous_cell(tally, ["point", "comma"]), habits.separator
    if not example or not tally.traits["point"].isdisjoint("$£¥₹"):
        return Verdict("point")
    # Spreadsheets put semicolons between cells where the comma is the decimal mark.
    expected = {",": "point", ";": "comma"}.get(separator, "")
    # Whoever wrote 1.250 for a fraction would have written 750 as 750.000.
    has_last_zero = any(re.search(r"[.,]\d\d0\b", cell) for cell in tally.samples)
    is_grouped = has_last_zero and not all(re.search("[.,]", cell) for cell in tally.samples)
    if len(usual := [name for name in ("point", "comma") if name in habits.in_table and separator]) == 1:
        name, is_sure = usual[0], usual[0] in (expected, "point")
    elif "," in example:
        name = "point" if is_grouped or title.is_id else expected
        is_sure = separator == "," or (is_grouped and separator != ";")
    else:
        is_grouped |= "€" in tally.traits["comma"] or (title.is_id and separator == ";")
        name = "comma" if is_grouped and separator not in (",", "") else "point"
        is_sure = not is_grouped and separator != ";"
    return Verdict(name, doubt="" if is_sure else _read_as(example, name)) if name else _in_two_ways(example)


def _objection(tally: Tally, name: str, habits: Habits) -> str:
    """Why the column stays text after all."""
    kind, read = NOTATIONS[name].kind, tally.read[name]
    units = sorted(tally.traits[name] - {""}) if kind == "number" else []
    if len(units) > 1:
        return f"mixes {' and '.join(units)}, so it stays text"
    if units == ["%"] and any(re.fullmatch(r"[\d.,]*[1-9][\d.,]*", cell) for cell in tally.samples):
        return "mixes percentages with bare numbers, so it stays text"
    may_be_list = name == "comma" and any(re.fullmatch(r"\d+,\d", cell) for cell in tally.samples)
    if may_be_list and not habits.separator and not tally.has_typed_cells:
        return f"holds texts such as {tally.respelt[name]!r}, which stay texts"
    is_miswritten = tally.miswritten[name] > max(1, _MOST_MISWRITTEN * tally.total)
    if is_miswritten or read < min(_LEAST_READ * tally.total, 3):
        return f"mixes {kind}s with texts such as {tally.unread[name]!r}, so it stays text"
    return ""


def _with_exceptions(tally: Tally, choice: Verdict) -> Verdict:
    """Names the cells that the notation does not read, or reads only by a convention."""
    name, doubts = choice.notation, [choice.doubt]
    kind, unread = NOTATIONS[name].kind, tally.total - tally.read[name]
    if unread:
        cells = f"{unread:,} cells that are no {kind}s" if unread > 1 else f"a cell that is no {kind}"
        doubts.append(f"has {cells}, such as {tally.unread[name]!r}, which totals and ranges pass over")
    years = [int(year) for year in tally.traits[name] if year] if kind == "date" else []
    if any(year not in _SURE_YEARS for year in years):
        doubts.append(f"has years of two digits, which are read as {min(years)} to {max(years)}")
    is_needed = name in tally.respelt or tally.marks or unread
    return Verdict(name if is_needed else "", kind if unread else "", ", and ".join(filter(None, doubts)))


def _ambiguous_cell(tally: Tally, names: list[str]) -> str:
    return next(
        (cell for cell in tally.samples if len({NOTATIONS[name].read(cell) for name in names}) > 1), ""
    )


def _in_two_ways(cell: str) -> Verdict:
    return Verdict(
        doubt=f"has {cell!r}, which can be read in two ways, so it stays text. "
        "Write numbers like 1234.5 and dates like 2021-03-04"
    )


def _read_as(cell: str, name: str) -> str:
    reading = (NOTATIONS | DISGUISES)[name].read(cell)
    return f"has {cell.removeprefix(TYPED)!r}, which is read as {(reading and reading.plain) or 'empty'}"

"""Which parts make one table, and what it is called."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from gqbe.errors import BuildError
from gqbe_common.written.dates import read_date
from index_server.sources.relational.files.part import Part
from index_server.sources.source import plain_name
from index_server.sources.words import PERIOD_WORD, squash

_PART_NAME = re.compile(r"(?i)((part|data|chunk)[-_.]?)?\d+([-_.].*)?|[\da-f-]{32,}")
_PART_NUMBER = re.compile(r"(?i)[-_. ]*(part)?[-_. \d]*\d$| ?\(\d+\)$")
_PERIOD_PART = rf"(?<![^\W\d_])({PERIOD_WORD})(?![^\W\d_])|(?<!\d)(19|20)\d\d(\d\d){{0,5}}(?!\d)"
_PERIOD = re.compile(rf"(?i)(\d\d?[-_. ])*({_PERIOD_PART})([-_. ']*({_PERIOD_PART}|\d\d?(?!\d)))*")
_DEFAULT_SHEET = re.compile(
    r"(?i)(sheet|tabelle|feuil(le)?|hoja|foglio|blad|planilha|folha|ark|лист|table) ?\d*"
)


@dataclass
class Group:
    name: str
    parts: list[Part]
    part_column: str = ""
    """As in `TableOrigin`. The parts' origins have its values."""

    @property
    def columns(self) -> list[str]:
        """Those of all parts, in the order in which they first come."""
        names = [name for part in self.parts for name in part.origin.columns if name]
        return [*dict.fromkeys(names), *filter(None, [self.part_column])]


def group_parts(parts: Sequence[Part], folder: Path) -> list[Group]:
    """Parts make one table if their columns agree, and their names differ only in a number or a period."""
    names = _full_names(parts)
    # Where two workbooks have a sheet of one name, only a number or a period may tell the files apart.
    books = [
        _shared(_stem(part.path)).lower() if name == part.inner_name else ""
        for part, name in zip(parts, names, strict=True)
    ]
    found: dict[tuple[str, str], list[list[int]]] = defaultdict(list)
    for place, name in enumerate(names):
        # Sheet1 and Sheet2 have nothing to do with each other, but 1 and 2 may be months.
        is_own = parts[place].inner_name and not _period(name) and not name.isdecimal()
        rivals = found[books[place], (name if is_own else _shared(name)).lower()]
        fitting = (each for each in rivals if _are_alike(parts[each[0]], parts[place], _period(name) != ""))
        if not (members := next(fitting, [])):
            rivals.append(members)
        members.append(place)
    groups = [
        _group([parts[place] for place in members], [names[place] for place in members], folder)
        for rivals in found.values()
        for members in rivals
    ]
    return _told_apart(groups, folder)


def _full_names(parts: Sequence[Part]) -> list[str]:
    """A sheet's name; or the file's, where the sheet has the one that the program gave it."""
    inner_names = Counter(path for path, _ in {(part.path, part.inner_name) for part in parts})
    names = []
    for part in parts:
        name = part.inner_name or _file_name(part.path)
        if len(inner_names) > 1 and inner_names[part.path] == 1 and _DEFAULT_SHEET.fullmatch(name):
            name = _file_name(part.path)
        if aside := part.aside_name:
            name = f"{name}_{aside}" if aside.isdecimal() else aside[:60]
        names.append(name)
    return names


def _stem(path: Path) -> str:
    return path.name[: len(plain_name(path).stem)]


def _file_name(path: Path) -> str:
    """The file's name. But `orders/year=2024/part-0.parquet` is of the table `orders`."""
    if not _PART_NAME.fullmatch(_stem(path)) or re.fullmatch(r"(19|20)\d\d([-_. ].*|\d\d){0,2}", _stem(path)):
        return _stem(path)
    return _folder_name(path)


def _folder_name(path: Path) -> str:
    folders = (each for each in path.absolute().parents if "=" not in each.name and _shared(each.name))
    return next(map(_stem, folders), "table")


def _period(name: str) -> str:
    match = _PERIOD.search(name)
    return match[0] if match else ""


def _shared(name: str) -> str:
    """The name without its period or its number."""
    rest = _PERIOD.sub("", name, count=1) if _period(name) else _PART_NUMBER.sub("", name)
    return re.sub(r"([-_. ])[-_. ]+", r"\1", rest).strip("-_. ")


def _are_alike(first: Part, other: Part, has_period: bool) -> bool:
    """From one month to the next, a column may come or go."""
    ours, theirs = ({squash(name) for name in part.header} for part in (first, other))
    return ours == theirs or (has_period and len(ours & theirs) > 0.7 * len(ours | theirs))


def _group(parts: list[Part], names: list[str], folder: Path) -> Group:
    first = parts[0]
    places = {(part.path.parent, _stem(part.path), part.inner_name) for part in parts}
    if len(places) < len({(part.path, part.inner_name) for part in parts}):  # One table in two formats.
        raise _clash(folder, names[0])
    name = names[0] if len(set(names)) == 1 else _shared(names[0])
    if not name or (not first.inner_name and _PART_NAME.fullmatch(name) and not _shared(name)):
        name = (_shared(_stem(first.path)) if first.inner_name else "") or _folder_name(first.path)
    return _with_columns(Group(name, parts))


def _with_columns(group: Group) -> Group:
    """Names the parts' columns alike, and adds one for what only their names tell."""
    spellings: dict[str, str] = {}
    labels = _labels(group.parts)
    for part, label in zip(group.parts, labels, strict=True):
        columns = [spellings.setdefault(name.lower(), name) for name in _distinct_names(part.header)]
        part.origin = replace(part.origin, columns=columns, label=label)
    if any(labels):
        periods = [read_date(label.replace("_", "-"), "day first") for label in labels]
        precisions = {period.precision if period else "" for period in periods}
        is_month = all(re.match(r"(?i)[^\W\d_]{3}", label) and _period(label) == label for label in labels)
        word = (
            "year" if precisions == {"year"} else "month" if precisions == {"month"} or is_month else "period"
        )
        if any(part.section for part in group.parts) and not all(_period(each) == each for each in labels):
            word = "section"
        free = (word, f"{word}_of_sheet" if group.parts[0].inner_name else f"{word}_of_file")
        group.part_column = next((name for name in free if name not in spellings), "")
    return group


def _labels(parts: list[Part]) -> list[str]:
    """What differs between the parts, of their files' and sheets' periods and their sections."""
    facets = [
        [_period(part.path.parent.name) * ("=" not in part.path.parent.name) for part in parts],
        [_period(_file_name(part.path)) for part in parts],
        [part.inner_name if part.inner_name.isdecimal() else _period(part.inner_name) for part in parts],
        [part.section for part in parts],
    ]
    telling = [facet for facet in facets if len(set(facet)) > 1]
    return [" ".join(filter(None, (facet[place] for facet in telling))) for place in range(len(parts))]


def _distinct_names(header: Sequence[str]) -> list[str]:
    """As DuckDB calls a column that has no name, or another's."""
    names: list[str] = []
    for place, cell in enumerate(header):
        name, repeats = cell or f"column{place}", 0
        while name.lower() in map(str.lower, names):
            name = f"{cell}_{(repeats := repeats + 1)}"
        names.append(name)
    return names


def _told_apart(groups: list[Group], folder: Path) -> list[Group]:
    """Of the tables with one name, those from workbooks get their file's name before it."""
    uses = Counter(group.name.lower() for group in groups)
    for group in groups:
        first = group.parts[0]
        if uses[group.name.lower()] > 1 and (first.inner_name or first.aside_name):
            group.name = f"{_stem(first.path)}_{group.name}"
    for name, count in Counter(group.name.lower() for group in groups).items():
        if count > 1:
            raise _clash(folder, name)
    return sorted(groups, key=lambda group: group.name)


def _clash(folder: Path, name: str) -> BuildError:
    return BuildError(f"{folder}: two files would be the table {name}. Rename one, or list those to read.")

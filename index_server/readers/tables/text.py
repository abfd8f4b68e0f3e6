"""TSV and CSV files: finds where the table starts and what it means, then stages it."""

from collections import Counter
from dataclasses import dataclass
from itertools import chain

from gqbe.errors import BuildError
from index_server.readers.dialect import SAMPLE_LINES, Dialect, first_lines, recognise
from index_server.readers.sink import Sink
from index_server.readers.source import Block, Source, read_ahead
from index_server.readers.tables.delimited import Splitter
from index_server.readers.tables.escapes import unescape_texts
from index_server.readers.tables.layout import EdgeLayout, Layout
from index_server.readers.tables.meaning import Meaning
from index_server.readers.words import squash

_DEEPEST_HEADER = 20
_ENOUGH_ROWS = 20


@dataclass(frozen=True)
class Start:
    """How a table begins."""

    layout: Layout
    header: list[str] | None
    width: int
    lines_above: int
    """The lines above the first row of data."""


class TextTables:
    """Reads one build's text tables, which may depend on each other."""

    def __init__(self, sink: Sink) -> None:
        self._sink = sink
        self._lone_header: Start | None = None
        """From a file that holds only the header of the files after it, as Neo4j's imports may."""

    def read(self, source: Source, suffix: str, kind: str | None) -> Start | None:
        blocks = source.blocks()
        first = next(blocks, Block(b"", 1))
        while first.data.count(b"\n", 0, 1 << 16) < SAMPLE_LINES and len(first.data) < 1 << 20:
            if not (following := next(blocks, None)):
                break
            first = Block(first.data + following.data, 1)
        sample = b"\n".join(first.data.split(b"\n", SAMPLE_LINES)[:SAMPLE_LINES]).decode(errors="replace")
        if "\0" in sample[:2] or sample.startswith("\ufffd\ufffd"):
            raise BuildError(f"{source.at(1)}: {self._sink.wrong_encoding}.")
        dialect = recognise(sample, suffix, spaces_separate=kind is None)
        rows = dialect.split_each(first_lines(sample))
        if all(map(dialect.is_remark, rows)) and len(rows) < SAMPLE_LINES:
            return None

        meaning = Meaning(self._sink, source.name, source.plain_name.stem, kind)
        start = self._find_header(meaning, dialect, rows) or self._start_without_header(
            meaning, dialect, rows
        )
        body = Block(first.data.split(b"\n", start.lines_above)[-1], start.lines_above + 1)
        splitter = Splitter(source, self._sink, dialect, start.layout, start.width, start.header)
        for batch in read_ahead(splitter.batches(chain([body], blocks))):
            start.layout.stage(unescape_texts(batch, start.layout) if kind else batch, self._sink)
        return start

    def _find_header(self, meaning: Meaning, dialect: Dialect, rows: list[list[str]]) -> Start | None:
        for line, row in enumerate(rows[: dialect.title_lines + _DEEPEST_HEADER]):
            header = _without_empty_end(row)
            below = [row for row in rows[line + 1 :] if any(row) and _without_empty_end(row) != header]
            layout = meaning.from_header(header, below or [header]) if len(header) > 1 else None
            if layout and not _is_among_the_data(header, below):
                meaning.note_unread_columns(layout, header)
                start = Start(layout, header, max(len(header), _usual_width(below, dialect)), line + 1)
                self._lone_header = None if below else start
                return start
            if line >= dialect.title_lines and len(header) >= _usual_width(below, dialect) and all(header):
                break  # A full row that is no header is data.
        return None

    def _start_without_header(self, meaning: Meaning, dialect: Dialect, rows: list[list[str]]) -> Start:
        # With no header to vouch for it, a short first row may be a damaged edge: a title stands apart.
        above = dialect.title_lines
        while above and not _ends_title(dialect, rows[above - 1]):
            above -= 1
        body = [row for row in rows[dialect.title_lines :] if not dialect.is_remark(row)]
        lone = self._lone_header
        if lone and lone.width == dialect.width and not meaning.kind:
            return Start(lone.layout, lone.header, lone.width, above)

        width = _usual_width(body, dialect)
        first = next((row[:width] for row in body if len(row) >= width), [])
        layout = meaning.from_order(first, body)
        if isinstance(layout, EdgeLayout) and _is_unknown_header(body, layout):
            self._sink.warn(f"{meaning.name}: line {dialect.title_lines + 1} is taken for a header.")
            return Start(layout, first, width, dialect.title_lines + 1)
        if any(
            not dialect.is_remark(row) and not row[0].startswith(("#", "%", "sep=")) for row in rows[:above]
        ):
            self._sink.warn(f"{meaning.name}: what stands above line {above + 1} is taken for a title.")
        return Start(layout, None, width, above)


def _without_empty_end(row: list[str]) -> list[str]:
    return row[: max((place + 1 for place, cell in enumerate(row) if cell), default=0)]


def _usual_width(rows: list[list[str]], dialect: Dialect) -> int:
    """The width of most rows, without the empty columns that spreadsheets leave at the right."""
    widths = Counter(len(_without_empty_end(row)) for row in rows if len(row) == dialect.width)
    if len(widths) > 1 and widths[max(widths)] * 10 < widths.total() and max(widths) > 3:
        del widths[max(widths)]  # A rare stray cell.
    return max(widths, default=0 if not rows else dialect.width)


def _ends_title(dialect: Dialect, row: list[str]) -> bool:
    return dialect.is_remark(row) or row[0].startswith(("# ", "% ", "sep="))


def _is_among_the_data(header: list[str], below: list[list[str]]) -> bool:
    """In a flow network, `source  feeds  target` is an edge, and `feeds` comes again."""
    return len(header) == 3 and any(row[1:2] == header[1:2] for row in below)


def _is_unknown_header(rows: list[list[str]], layout: EdgeLayout) -> bool:
    """Whether the first row is plainly unlike the others: words above numbers, or "relation" above labels."""
    first, *others = ([row[column] for column in layout.required if column < len(row)] for row in rows)
    if not others or any(cell in row for row in others for cell in first):
        return False
    if len(first) == 3 and squash(first[1]) in ("predicate", "relation", "relationship", "relationtype"):
        return True
    ends = (cell for row in others for cell in row[:1] + row[-1:])
    return (
        len(others) >= _ENOUGH_ROWS and not any(map(str.isdecimal, first)) and all(map(str.isdecimal, ends))
    )

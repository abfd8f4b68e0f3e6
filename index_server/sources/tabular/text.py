"""TSV and CSV files, and edge lists with spaces between their cells."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import chain, islice

import pyarrow as pa
import pyarrow.compute as pc

from gqbe.errors import BuildError
from index_server.sources.blocks import count_lines
from index_server.sources.dialect import SAMPLE_LINES, Dialect, first_lines, recognise
from index_server.sources.sink import Sink
from index_server.sources.source import Source
from index_server.sources.tabular.delimited import split_cells
from index_server.sources.tabular.kgtk import is_kgtk
from index_server.sources.tabular.records import QuotedRecords, Records, as_lines
from index_server.sources.tabular.table import Batch, Body

_NETWORKX_LINE = re.compile(r"""[^{]+?([ \t,;|])[^{]+\1\{(['"].*)?\}\s*""")


class TextTable:
    unit = "line"
    types: list[pa.DataType] | None = None

    def __init__(self, source: Source, sink: Sink, suffix: str, *, spaces_separate: bool = True) -> None:
        self.name = source.name
        self._sink = sink
        self._blocks = source.blocks(sink.bad_line)
        self._first = list(islice(self._blocks, 1))
        if sum(count_lines(block.data) for block in self._first) < SAMPLE_LINES:
            self._first += islice(self._blocks, 1)  # A last line with no line feed is a block by itself.
        opening = source.opening_blocks() if source.span else self._first
        head = b"".join(block.data for block in opening).split(b"\n", SAMPLE_LINES)[:SAMPLE_LINES]
        sample = b"\n".join(head).decode(errors="replace")
        if "\0" in sample[:2] or sample.startswith("\ufffd\ufffd"):
            raise BuildError(f"{source.at(1)}: {sink.wrong_encoding}.")
        lines = first_lines(sample)
        self._networkx_separator = _networkx_separator(lines)
        if self._networkx_separator:
            self.dialect = Dialect("\t", is_quoted=False, width=3)
            lines = self._with_tabs(pa.array(lines)).to_pylist()
        else:
            self.dialect = recognise(sample, suffix, spaces_separate=spaces_separate)
        self.rows = self.dialect.split_each(lines)
        if len(self.rows) == SAMPLE_LINES and all(map(self.dialect.is_remark, self.rows)):
            raise BuildError(f"{source.name} has no table in its first {SAMPLE_LINES} lines.")

    def batches(self, body: Body, columns: Sequence[int], ids: Collection[int]) -> Iterator[Batch]:
        # Taken out of the list, each block is freed once it is read.
        first = (self._first.pop(0).from_line(body.rows_above + 1) for _ in range(len(self._first)))
        blocks = chain(first, self._blocks)
        separator = self.dialect.separator
        all_records: Iterator[Records]
        if self._networkx_separator:
            all_records = (
                lines._replace(texts=self._with_tabs(lines.texts)) for lines in map(as_lines, blocks)
            )
        elif separator == " ":
            all_records = map(_with_single_spaces, map(as_lines, blocks))
        else:
            is_quoted = self.dialect.is_quoted or (False if is_kgtk(body.header or [], self.rows) else None)
            all_records = QuotedRecords(separator, body.width, len(ids) < body.width).split(blocks, is_quoted)
        for records in all_records:
            yield split_cells(records, separator, body, self._sink.wrong_encoding)

    def _with_tabs(self, lines: pa.Array) -> pa.Array:
        """Only the first two separators on a line of NetworkX's are any: the others are in its dictionary."""
        mark = f"[{self._networkx_separator}]"
        return pc.replace_substring_regex(lines, rf"^([^#].*?){mark}(.*?){mark}\{{", "\\1\t\\2\t{")


def _networkx_separator(lines: list[str]) -> str | None:
    """NetworkX ends each line of an edge list with the edge's attributes, as in `a b {'weight': 3}`."""
    matches = [_NETWORKX_LINE.fullmatch(line[:10_000]) for line in lines if line.strip() and line[0] != "#"]
    found = [match[1] for match in matches if match]
    return found[0] if len(found) > 0.9 * len(matches) else None


def _with_single_spaces(records: Records) -> Records:
    texts = records.texts
    for pattern, replacement in (("  +", " "), (r"^ | (\n)", r"\1"), ("^[#%] .*", "")):
        if pc.any(pc.match_substring_regex(texts, pattern)).as_py():
            texts = pc.replace_substring_regex(texts, pattern, replacement)
    return records._replace(texts=texts)

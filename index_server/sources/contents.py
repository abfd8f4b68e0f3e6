"""Whether a file holds data, where its name does not say or says otherwise."""

import re
from contextlib import closing
from pathlib import Path

from gqbe.errors import BuildError
from index_server.sources.dialect import first_lines, recognise
from index_server.sources.formats import TABLE, detect_format
from index_server.sources.options import ReadOptions
from index_server.sources.source import Source

_PROSE_OR_CODE = re.compile(r"[<>=!~]=|^<\d|[\0\ufffd]|\w{3}[.:]$|^[-*=`]|[{}]|(\S+ ){8}")
_RECORDS = re.compile(r"\s*(\[\s*\{|\{.*\}\s*\n\s*\{|\{[^[]*:\s*\[\s*\{)")
"""JSON that lists records. Other JSON in a folder is more likely to describe the data."""


def holds_data(path: Path, options: ReadOptions) -> bool:
    """Whether the file is in a known format, or is a regular table whose cells could be ids."""
    if not path.is_file():
        return False
    try:
        with closing(Source(path, options.encoding)) as source:
            format, text = detect_format(source, None), source.opening()
    except BuildError:
        return False
    if format != TABLE:
        return format != "json" or bool(_RECORDS.match(text))
    lines = first_lines(text)
    dialect = recognise(text, spaces_separate=True)
    whole = lines[:-1] or lines  # The last may be cut off.
    rows = [row for row in dialect.split_each(whole) if not dialect.is_remark(row) and row[0][:2] != "# "]
    if not rows or dialect.width < 2 or sum(len(row) == dialect.width for row in rows) < 0.9 * len(rows):
        return False
    if dialect.separator == "\t":
        return all(row[0] for row in rows) and "\0" not in text
    if any(_PROSE_OR_CODE.search(cell) for row in rows for cell in row) or re.search(r"\w, \w", text):
        return False
    return dialect.separator != " " or (len(rows) > 1 and dialect.width <= 3)

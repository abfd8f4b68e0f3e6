"""What a workbook says of a sheet beyond its values, which the library that reads those does not give."""

import re
from dataclasses import dataclass, field
from zipfile import ZipFile

from index_server.sources.tabular.regions import Area

MOST_COLUMNS = 1 << 14
_CHUNK_BYTES = 1 << 24
_LONGEST_SIGN = 200


@dataclass
class SheetDetails:
    """Rows and columns count from 0."""

    shown: dict[tuple[int, int], str] = field(default_factory=dict)
    """The numbers whose format makes codes of them, as 00000 makes 02134."""
    unsolved_formulas: list[str] = field(default_factory=list)
    """Where they are, as messages say it."""
    hidden_columns: list[int] = field(default_factory=list)
    merged: list[Area] = field(default_factory=list)


def shows_any(book: ZipFile, member: str, *signs: re.Pattern[bytes]) -> bool:
    """Searching a sheet's bytes is many times faster than parsing them, and most sheets have no details."""
    with book.open(member) as file:
        end = b""
        while chunk := file.read(_CHUNK_BYTES):
            if any(sign.search(end + chunk) for sign in signs):
                return True
            end = chunk[-_LONGEST_SIGN:]
    return False

"""Names and strings as Cypher spells them."""

import re
from collections.abc import Iterable

_STRING_ESCAPES = str.maketrans({"\\": "\\\\", "'": "\\'", "\n": "\\n", "\r": "\\r", "\t": "\\t"})
# No quoting carries these in every engine: a dot names a database, and a backslash may start an escape.
_UNQUOTABLE = re.compile(r"[%.`\\\x00-\x1f]")


def symbol(id: str) -> str:
    """The relationship type or property key of a label, in a graph that was not read from Neo4j's files."""
    return _UNQUOTABLE.sub(lambda match: f"%{ord(match[0]):02X}", id)


def name(text: str) -> str:
    """Neo4j reads `\\u` escapes even here, where one could spell a backtick."""
    return "`" + text.replace("`", "``").replace("\\", "\\u005C").replace("\n", "\\u000A") + "`"


def string(text: str) -> str:
    return f"'{text.translate(_STRING_ESCAPES)}'"


def is_in(term: str, choices: Iterable[str]) -> str:
    listed = list(dict.fromkeys(choices))
    return (
        f"{term} = {listed[0]}"
        if len(listed) == 1
        else f"{term} IN [{', '.join(listed)}]"
        if listed
        else "false"
    )


def all_of(tests: Iterable[str]) -> str:
    return " AND ".join(tests) or "true"


def any_of(tests: Iterable[str]) -> str:
    listed = [test for test in tests if test != "false"]
    return f"({' OR '.join(listed)})" if len(listed) > 1 else "".join(listed) or "false"

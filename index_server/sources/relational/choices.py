"""What the user says of tables, columns and keys: --exclude, --include, --key and --no-key."""

import re
from collections.abc import Sequence

from gqbe.errors import BuildError
from index_server.sources.relational.schema import Column, ForeignKey, Table
from index_server.sources.sink import Sink


class Choices:
    """One serves all of a build's databases, since an option may be meant for any of them."""

    def __init__(self, sink: Sink) -> None:
        options, self._findings = sink.options, sink.staging
        self._given = {
            "--exclude": options.exclude,
            "--include": options.include,
            "--key": options.keys,
            "--no-key": options.no_keys,
        }
        self._used: set[tuple[str, str]] = set()

    def check_all_used(self) -> None:
        """A misspelt --exclude must not leave in what it was to keep out."""
        self._used.update(("--include", text) for text in self._findings.included)
        for option, texts in self._given.items():
            for text in texts:
                if (option, text) not in self._used:
                    form = "TABLE.COLUMN=PARENT.COLUMN" if option == "--key" else "TABLE.COLUMN"
                    raise BuildError(
                        f"{option} {text} matches nothing in a database among the sources. Write it as {form}"
                        + (", or as TABLE." if option.endswith("clude") else ".")
                    )

    def excludes(self, table: Table, column: Column | None = None) -> bool:
        is_excluded, is_included = (
            self._matching(each, table, column) for each in ("--exclude", "--include")
        )
        return bool(is_excluded) and not is_included

    def asks_for(self, table: Table) -> bool:
        """Whether --include names it. A view is read only then, since it repeats what tables hold."""
        return bool(self._matching("--include", table, None))

    def allow_unlisted_columns(self, table: Table) -> None:
        """The source does not list some of its columns, so excluding one that is unknown is no slip."""
        own = (text for text in self._given["--exclude"] if text.lower().startswith(f"{table.name.lower()}."))
        self._used.update(("--exclude", text) for text in own)

    def brings_back(self, table: Table, column: Column | None) -> bool:
        """Only its full name brings back a secret."""
        return any("*" not in text for text in self._matching("--include", table, column))

    def bars_key(self, table: Table, column: Column) -> bool:
        return bool(self._matching("--no-key", table, column))

    def add_keys(self, tables: Sequence[Table]) -> set[Table]:
        """A key that is given replaces one that is declared. Returns the tables that got a primary key."""
        keyed = set()
        for text in self._given["--key"]:
            child, equals, parent = (part.strip() for part in text.partition("="))
            for table, columns in _resolve(child, tables):
                if not equals and columns:
                    table.primary_key = columns
                    keyed.add(table)
                    self._used.add(("--key", text))
                for other, named in _resolve(parent, tables) if equals and columns else ():
                    targets = named or other.primary_key
                    if len(targets) == len(columns):
                        others = [key for key in table.foreign_keys if key.columns != columns]
                        table.foreign_keys = [*others, ForeignKey(columns, other, targets)]
                        self._used.add(("--key", text))
        return keyed

    def _matching(self, option: str, table: Table, column: Column | None) -> list[str]:
        """Letter case and the schema may be left out. `*` stands for any part of one name."""
        names = [f"{name}.{column.name}" if column else name for name in (table.name, table.own_name)]
        matching = []
        for text in self._given[option]:
            pattern = re.escape(text.strip()).replace(r"\*", "[^.]*")
            if any(re.fullmatch(pattern, name, re.IGNORECASE) for name in names):
                matching.append(text)
                self._used.add((option, text))
        return matching


def _resolve(text: str, tables: Sequence[Table]) -> list[tuple[Table, list[Column]]]:
    """`books`, `books.author_id` or `takes.course+term`."""
    found: list[tuple[Table, list[Column]]] = []
    for table in tables:
        head, names = text[: len(table.name) + 1].lower(), text[len(table.name) + 1 :]
        if head == table.name.lower():
            found.append((table, []))
        elif head == f"{table.name.lower()}." and (
            columns := table.find([names]) or table.find(names.split("+"))
        ):
            found.append((table, columns))
    return found

"""What a source says, read without the index, for the plain evaluator."""

import re
import sqlite3
from collections import defaultdict
from contextlib import closing
from dataclasses import dataclass, field
from datetime import datetime
from itertools import combinations, groupby

from tests.query_server.export import shop

_MORE_TABLES = """
    CREATE TABLE line ("order" INTEGER REFERENCES "order"(id), place INTEGER, title VARCHAR(40),
        gift VARCHAR(9), sent DATE, PRIMARY KEY ("order", place));
    INSERT INTO line VALUES (1, 1, 'Box', 'true', '2021-01-31'), (1, 2, 'Box', 'false', '2020-02-29'),
        (2, 1, ' Lid', NULL, NULL), (3, 2, NULL, 'true', '2021-03-04'), (3, 7, '12', 'false', '2021-03-04');
    CREATE TABLE note (id INTEGER PRIMARY KEY, first_name VARCHAR(9), last_name VARCHAR(9), "order" INTEGER,
        place INTEGER, FOREIGN KEY ("order", place) REFERENCES line ("order", place));
    INSERT INTO note VALUES (1, 'Ann', 'Lee', 1, 2), (2, 'Ann', NULL, 1, 2), (3, NULL, 'Ray', 3, 7),
        (4, 'Ann', 'Lee', NULL, NULL), (5, 'Bo', 'Ray', 2, 1);"""


@dataclass(frozen=True)
class Entity:
    id: str


@dataclass(frozen=True, order=True)
class Date:
    moment: datetime
    text: str = field(default="", compare=False)


@dataclass(frozen=True)
class Stray:
    """A text among numbers or dates."""

    text: str


class Facts:
    def __init__(self):
        self.names, self.descriptions = {}, {}
        self.entities = {}
        """Each with its types."""
        self.pairs = defaultdict(set)
        """By the kind and the id of a label."""

    def add_values(self, label, texts):
        """A label's values are numbers, dates or booleans if most of them are."""
        read = [(entity, _typed(text)) for entity, text in texts]
        is_typed = sum(not isinstance(value, Stray) for _, value in read) > len(read) / 2
        self.pairs["value", label].update(read if is_typed else texts)

    def finish(self):
        self.pairs["type", "type"] = {
            (entity, name) for entity, types in self.entities.items() for name in types
        }
        for entity, text in self.descriptions.items():
            words = re.findall(r"\w+", text.lower().replace("é", "e"))
            self.pairs["word", "description"].update((entity, word) for word in words)
        return self


def _typed(text):
    if re.fullmatch(r"-?\d+(\.\d+)?", text):
        return float(text)
    if re.match(r"\d{4}-", text):
        return Date(datetime.fromisoformat(text), text)
    return {"true": True, "false": False}.get(text.lower(), Stray(text))


def write_database(path):
    """The shop, with a key of two columns, booleans, and names that are partly missing."""
    with closing(sqlite3.connect(shop.write_sqlite(path))) as db:
        db.executescript(_MORE_TABLES)
    return path


def of_database(path, caption):
    """`caption` gives what a row with no name is shown by, from its id."""
    facts, tables = Facts(), {}
    with closing(sqlite3.connect(path)) as db:
        db.row_factory = sqlite3.Row
        for (table,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
            listed = db.execute("SELECT name FROM pragma_table_info(?) WHERE pk ORDER BY pk", [table])
            key = [name for (name,) in listed] or ["rowid"]
            tables[table] = {
                Entity(
                    "/".join(
                        [table, *(str(row[name]).replace("%", "%25").replace("/", "%2F") for name in key)]
                    )
                ): row
                for row in db.execute(f'SELECT rowid AS rowid, * FROM "{table}"')
            }
        for table, rows in tables.items():
            listed = db.execute('SELECT id, "table", "from", "to" FROM pragma_foreign_key_list(?)', [table])
            keys = [list(parts) for _, parts in groupby(listed.fetchall(), lambda part: part[0])]
            _add_table(facts, table, rows, keys[::-1], tables, caption)
    return facts.finish()


def _add_table(facts, table, rows, keys, tables, caption):
    texts = defaultdict(dict)
    for entity, row in rows.items():
        facts.entities[entity] = [table]
        for name in row.keys()[1:]:
            if text := "" if row[name] is None else str(row[name]).strip():
                texts[name][entity] = text
        parts = [texts.get(name, {}).get(entity) for name in ("name", "title", "first_name", "last_name")]
        facts.names[entity] = " ".join(filter(None, parts)) or caption(entity.id)
    facts.descriptions |= texts.get("description", {})
    for name, own in texts.items():
        facts.add_values(f"{table}.{name}", list(own.items()))
    references = [
        {
            (entity, parent)
            for entity, row in rows.items()
            for parent, other in tables[key[0][1]].items()
            if all(row[own] == other[theirs] for _, _, own, theirs in key)
        }
        for key in keys
    ]
    for key, pairs in zip(keys, references, strict=True):
        facts.pairs["edge", f"{table}.{key[0][2]}"] = pairs
    for first, second in combinations(map(dict, references), 2):
        facts.pairs["link", table] = {(first[row], second[row]) for row in first.keys() & second.keys()}


def as_tables(drawn):
    """Those of docs/export-targets.md, for one of the random graphs."""
    tables = {"names": list(drawn.names.items()), "edges": [], "types": [], "attributes": []}
    for subject, label, end in sorted(drawn.edges, key=repr):
        if isinstance(end, str):
            tables["edges"].append((subject, label, end))
        elif label == "type":
            tables["types"].append((subject, end.text))
        else:
            tables["attributes"].append((subject, *end))
    return tables


def of_graph(tables):
    """From the tables of docs/export-targets.md."""
    facts = Facts()
    for id, name in tables["types"]:
        facts.entities.setdefault(Entity(id), []).append(name)
    for subject, label, end in tables["edges"]:
        facts.pairs["edge", label].add((Entity(subject), Entity(end)))
    for label in {label for _, label, _ in tables["attributes"]}:
        facts.add_values(
            label, [(Entity(id), text) for id, own, text in tables["attributes"] if own == label]
        )
    facts.names = {Entity(id): name for id, name in tables["names"]}
    facts.descriptions = {Entity(id): text for id, text in tables.get("descriptions", ())}
    return facts.finish()

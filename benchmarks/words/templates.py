"""Model-written questions of the kinds that people type and that the public collections lack.

Each template is filled with a database's own names, so the model learns the form and not the names.
"""

import random
from collections.abc import Iterator
from pathlib import Path
from string import Formatter
from typing import Any

from query_server.execute.labels import Labels
from query_server.infer.words.vocabulary import Field, vocabulary_of
from query_server.language.english import plural, singular
from query_server.schema.catalog import Catalog

_OF_A_DATABASE = 22


def written_questions(catalog: Catalog) -> Iterator[dict[str, Any]]:
    chance = random.Random(min(catalog.tables))
    text = Path(__file__).with_suffix(".txt").read_text("utf-8")
    lines = [line for line in text.splitlines() if line[0] != "#"]
    templates = list(zip(lines[::2], lines[1::2], strict=True))
    chance.shuffle(templates)
    count = 0
    for phrasings, sql in templates:
        words = chance.choice(phrasings.split("; "))
        wanted = {name for _, name, _, _ in Formatter().parse(words + sql) if name}
        tables = chance.sample(sorted(catalog.tables), len(catalog.tables))
        names = next(
            (own for table in tables if wanted <= (own := _names(catalog, table, chance)).keys()), None
        )
        if names and (count := count + 1) <= _OF_A_DATABASE:
            need = words.format(**names)
            asked = {"need": "", "header": tuple(need.split(" | "))} if "|" in words else {"need": need}
            yield asked | {"sql": sql.format(**names).strip()}


def _names(catalog: Catalog, table: str, chance: random.Random) -> dict[str, str]:
    vocabulary = vocabulary_of(catalog)
    fields = [
        each
        for each in vocabulary.fields[table]
        if each.kind == "column"
        and not each.is_key
        and each.type == each.columns[0].type
        and "is:empty" not in each.traits
    ]
    chance.shuffle(fields)
    names = {"Rows": f'"{table}"'} | ({"IsSmall": "1"} if catalog.tables[table].size < 2_000 else {})

    def add_table(role: str, name: str) -> None:
        names[role] = singular(" ".join(vocabulary.words(name)))
        names[f"{role}s"] = plural(names[role])

    def add(roles: list[str], found: list[Field]) -> None:
        for role, field in zip(roles, found, strict=False):
            add_table(role, field.name)
            names[role], names[role.title()] = (
                " ".join(vocabulary.words(field.name)),
                _quoted(table, field.name),
            )
            names[f"{role.title()}Name"] = f'"{field.name}"'

    add_table("row", table)
    kinds = [each for each in fields if each.type == "text" and "is:few" in each.traits and not each.truths]
    amounts = [each for each in fields if each.type == "number" and not each.is_temporal and not each.truths]
    dates = [each for each in fields if each.type == "date"]
    add(["kind", "sort"], kinds)
    add(["amount", "extra"], amounts)
    if kinds and (values := Labels(catalog).all_texts(kinds[0].columns[0].label)):
        names["value"] = chance.choice(values)
        names["Value"] = "'" + names["value"].replace("'", "''") + "'"
    if amounts:
        names["bound"] = f"{(amounts[0].low + amounts[0].high) / 2:.0f}"
    if len(dates) == 1:
        add(["date"], dates)
        names["year"] = str(1970 + int(dates[0].high // (365.25 * 86_400)))
    if own := catalog.tables[table].names:
        names["Name"] = ", ".join(_quoted(table, each.name) for each in own)
    links = [
        each
        for each in catalog.links
        if each.source == table != each.target
        and len(each.columns) == 1
        and len(catalog.tables[each.target].names) == 1
    ]
    for link in chance.sample(links, min(1, len(links))):
        add_table("parent", link.target)
        ours, theirs = (catalog.column(each).name for each in link.columns[0])
        names |= {
            "Parents": f'"{link.target}"',
            "Parent": _quoted(link.target, catalog.tables[link.target].names[0].name),
        }
        names |= {"ParentKey": _quoted(link.target, theirs), "ForeignKey": _quoted(table, ours)}
        names["Joined"] = (
            f"{names['Rows']} JOIN {names['Parents']} ON {names['ParentKey']} = {names['ForeignKey']}"
        )
    return names


def _quoted(table: str, column: str) -> str:
    return f'"{table}"."{column}"'

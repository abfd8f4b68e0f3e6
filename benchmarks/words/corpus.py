"""The questions to fit on, with their databases and their right answers."""

import gzip
import json
import random
import re
import sqlite3
import tarfile
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

import gqbe
from benchmarks.words.graphs import written_graphs
from benchmarks.words.labels import Item, items_of
from benchmarks.words.sheets import written_sheets
from benchmarks.words.templates import written_questions
from benchmarks.words.unanswerable import plain_words, spoilt
from gqbe.results import Row
from gqbe_app.local import open_shards
from gqbe_common.probes.protocol import Call
from query_server.cluster.reader import Budget, GraphReader
from query_server.execute.frames import Frame
from query_server.infer.words.search import Search
from query_server.infer.words.vocabulary import vocabulary_of
from query_server.language.thesaurus import stem_of, thesaurus
from query_server.schema.catalog import Catalog

FOLDS = 4
_WRITTEN, _WRITTEN_FOR_A_SHEET = 30, 60
_SHARE_SPOILT = 0.16
_BUDGET = Budget(seconds=600, rows=4_000_000)


class Asked(NamedTuple):
    collection: str
    database: str
    fold: int
    form: str
    """How it is asked: "words", "reworded", "one_row" or "three_rows". Or it is "unanswerable"."""
    words: str
    sql: str
    items: list[Item]
    answers: list[set[Row]]
    rows: list[Row]
    header: Row = ()


class Corpus:
    def __init__(self, folder: Path, work: Path) -> None:
        """`folder` has tasks/NAME.asked.jsonl.gz and data/NAME/databases.tar.xz for each collection."""
        self.questions: list[Asked] = []
        self._shards: dict[str, Any] = {}
        for file in sorted(folder.glob("tasks/*.asked.jsonl.gz")):
            name = file.name.partition(".")[0]
            if not (work / name).exists():
                with tarfile.open(folder / "data" / name / "databases.tar.xz") as archive:
                    archive.extractall(work / name, filter="data")
            with gzip.open(file, "rt", encoding="utf-8") as lines:
                tasks = list(map(json.loads, lines))
            for source in sorted({task["source"] for task in tasks}):
                self._add(
                    name,
                    work / name / f"{source}.sqlite",
                    [task for task in tasks if task["source"] == source],
                )
        for file in written_sheets(work / "sheets"):
            self._add("sheets", file, [])
        self.questions += list(self._unanswerable())
        for number, (index, questions) in enumerate(written_graphs(work / "graphs")):
            self._shards[database := f"graphs/{index.stem}"] = open_shards(index)
            self.questions += [
                Asked(
                    "graphs", database, number // 2 % FOLDS, "words", words, "", items, [_loosely(rows)], []
                )
                for words, items, rows in questions
            ]

    def catalog(self, database: str) -> Catalog:
        return Catalog(GraphReader(self._shards[database], Call(), _BUDGET))

    def search(self, asked: Asked) -> Search:
        return Search(self.catalog(asked.database), asked.words, asked.header, asked.rows)

    def _unanswerable(self) -> Iterator[Asked]:
        vocabularies = {each: vocabulary_of(self.catalog(each)) for each in self._shards}
        fields = [field for each in vocabularies.values() for own in each.fields.values() for field in own]
        pool, chance = plain_words({field.name for field in fields}), random.Random(0)
        for asked in self.questions:
            if asked.form == "words" and asked.words and chance.random() < _SHARE_SPOILT:
                vocabulary, foreign = vocabularies[asked.database], chance.choice(pool)
                meanings = {stem_of(foreign), *thesaurus().synonyms.get(stem_of(foreign), ())}
                words = spoilt(asked.words, asked.sql, list(vocabulary.tables), foreign, chance)
                if words and meanings.isdisjoint(vocabulary.by_stem):
                    yield asked._replace(form="unanswerable", words=words, answers=[])

    def _add(self, collection: str, file: Path, tasks: list[Any]) -> None:
        index, database = file.with_suffix(".index"), f"{collection}/{file.stem}"
        if not index.exists():
            gqbe.build(file, index)
        self._shards[database] = open_shards(index)
        written = list(written_questions(self.catalog(database), _WRITTEN if tasks else _WRITTEN_FOR_A_SHEET))
        with closing(sqlite3.connect(file)) as source:
            source.text_factory = lambda raw: raw.decode("utf-8", "replace")
            for own, task in (
                *((collection, each) for each in tasks),
                *(("written", each) for each in written),
            ):
                results = [
                    [_spelt(row) for row in source.execute(sql)]
                    for sql in (task["sql"], *task.get("also", ()))
                ]
                asked = Asked(
                    own,
                    database,
                    len(self._shards) % FOLDS,
                    "words",
                    task["need"],
                    task["sql"],
                    items_of(self.catalog(database), task["sql"]),
                    list(map(_loosely, results)),
                    [],
                    task.get("header", ()),
                )
                if results[0] and not (own == "written" and _has_a_tie_at_the_cut(source, task["sql"])):
                    self.questions += _forms(asked, task, results[0])


def is_right(asked: Asked, frame: Frame) -> bool:
    """In any order of rows and columns. People's SQL often loses the rows with a zero or an empty cell."""
    if not any(
        len(rows) <= frame.size and rows and len(next(iter(rows))) == len(frame.columns)
        for rows in asked.answers
    ):
        return False
    columns = [
        [*map(_spelling, each.texts), ""] for each in (column.spelt() for column in frame.columns.values())
    ]
    places = [column.spelt().places.tolist() for column in frame.columns.values()]
    found = _loosely(
        zip(*[map(texts.__getitem__, own) for texts, own in zip(columns, places, strict=True)], strict=True)
    )
    return any(
        rows <= found and all(len(row) > 1 and {"", "0"} & set(row) for row in found - rows)
        for rows in asked.answers
    )


def _has_a_tie_at_the_cut(source: sqlite3.Connection, sql: str) -> bool:
    rising, falling = (
        set(source.execute(sql.replace(" LIMIT", f", 1 {way} LIMIT"))) for way in ("ASC", "DESC")
    )
    return rising != falling


def _forms(asked: Asked, task: Any, result: list[Row]) -> Iterator[Asked]:
    yield asked
    if task.get("reworded", asked.words) != asked.words:
        yield asked._replace(form="reworded", words=task["reworded"])
    rows, chance = [row for row in dict.fromkeys(result) if all(row)], random.Random(asked.words)
    if len(rows) >= 8 and chance.random() < (0.15 if asked.collection == "written" else 1):
        yield asked._replace(form="three_rows", rows=chance.sample(rows, 3))
    if len(rows) >= 3 and asked.collection != "written":
        yield asked._replace(form="one_row", rows=[chance.choice([rows[0], chance.choice(rows)])])


def _spelling(value: object) -> str:
    text = "" if value is None else str(value).strip()
    if re.fullmatch(r"-?\d+\.\d*(e[-+]?\d+)?|-?\d+e[-+]\d+", text):
        return f"{float(text):.2f}".rstrip("0").rstrip(".")
    return text


def _spelt(row: Iterable[object]) -> Row:
    return tuple(map(_spelling, row))


def _loosely(rows: Iterable[Row]) -> set[Row]:
    return {tuple(sorted(row)) for row in rows if any(row)}

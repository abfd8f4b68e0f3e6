"""Random tables, with texts that each writer must take care over."""

from dataclasses import replace
from datetime import date, datetime, timedelta

from hypothesis import strategies as st

from gqbe.results import Cell, Column, Entity, QueryGraph, TableResult, TableRow, TableRows
from gqbe.results.blocks import blocks_of

EPOCH = datetime(1970, 1, 1)
ODD = st.text(
    st.sampled_from(" =-+@＝,;\"\\'\t\n\r\0\x1b\x7f\x9b\xa0\u202e\u3000é1a|"), min_size=1, max_size=4
)
TEXTS = ODD | st.text(" =-,;＋é1a", min_size=1, max_size=3)
PLAIN = TEXTS.map(Cell)
NAMES = st.builds(
    lambda id_, name, more: Cell(name, entity=Entity(id_, name, more), type="entity"), TEXTS, TEXTS, TEXTS
)


def number_cell(number):
    return Cell(str(number), type="number", number=float(number))


def date_cell(day):
    moment = datetime.fromisoformat(day.isoformat())
    return Cell(day.isoformat(), type="date", number=(moment - EPOCH) / timedelta(seconds=1))


WHOLE = st.integers(-(10**14), 10**14).map(number_cell)
DAYS = st.dates(date(1700, 1, 1), date(2200, 1, 1)).map(date_cell)
KINDS = [
    PLAIN,
    NAMES,
    NAMES | st.just(Cell("", entity=Entity("a", "No description"), type="entity")),
    WHOLE,
    WHOLE | st.floats(-1e20, 1e20).map(lambda number: number_cell(number + 0.0)),
    WHOLE | PLAIN,
    DAYS,
    DAYS | st.datetimes(datetime(1700, 1, 1), datetime(2200, 1, 1)).map(date_cell),
    st.booleans().map(lambda flag: Cell(str(flag), type="boolean", number=float(flag))),
]


@st.composite
def plain_tables(draw):
    kinds = draw(st.lists(st.sampled_from(KINDS), min_size=1, max_size=3))
    limit = draw(st.sampled_from([0, 9]))
    cells = st.tuples(*(kind | st.just(Cell("")) for kind in kinds))
    rows = draw(st.lists(st.builds(TableRow, cells, st.floats(0, limit)), max_size=6))
    columns = tuple(Column(f"={position}") for position in range(len(kinds)))
    return TableResult(tuple(rows), len(rows), columns, QueryGraph(len(kinds), (), (), (), limit), (), 1.0)


def in_blocks(table, **options):
    blocks = (blocks_of(table.rows[start : start + 2])[0] for start in range(0, table.count, 2))
    return replace(table, rows=TableRows(blocks, **options))


def tables():
    return plain_tables().map(in_blocks)

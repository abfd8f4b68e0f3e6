"""`--csv`."""

from gqbe.results import TableResult
from gqbe.results.csv_text import table_as_csv
from gqbe.tables import Table
from gqbe_app.cli.terminal import write_bytes


def write_csv(table: Table) -> None:
    write_bytes(table_as_csv(table).encode())


def write_table_csv(result: TableResult) -> None:
    for part in result.csv_parts():
        write_bytes(part.encode())

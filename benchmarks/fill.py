"""The time to fill three columns of a long sheet from its first, through each interface.

    python -m benchmarks.fill [--rows 100000] [--orders 1000000] [--work DIR]

The sheet lists different orders of the generated shop, and its first five rows are complete.
"""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import duckdb

from benchmarks.clocks import milliseconds
from benchmarks.report import print_table
from benchmarks.run import command, graphs
from benchmarks.shop import QUERIES, shop_with_index
from benchmarks.tables import comparable

_EXAMPLES = 5


def time_sheet(work: Path, orders: int, count: int, timed: Callable[[Any], float]) -> None:
    file, index = shop_with_index(work, orders)
    with duckdb.connect(file, read_only=True) as database:
        found = database.execute(f"{QUERIES['join'][1]} ORDER BY hash(reference) LIMIT {count}").fetchall()
    right = [tuple(map(str, row)) for row in found]
    sheet, path = right[:_EXAMPLES] + [(row[0], "", "", "") for row in right[_EXAMPLES:]], work / "sheet.csv"
    path.write_text("".join(",".join(row) + "\n" for row in sheet), encoding="utf-8")
    with graphs(index, with_server=True) as opened:
        filled = opened["in-process"].fill(sheet)
        assert comparable([cell.text for cell in row.cells] for row in filled.rows) == comparable(right)
        runs = {name: partial(graph.fill, sheet) for name, graph in opened.items()}
        lines = [(name, timed(run)) for name, run in runs.items()]
    lines.append(("command", timed(partial(command, "fill", path, "--index", index))))
    print_table(f"{len(sheet):,} rows, in {filled.stats.rounds} rounds", ["interface", "ms"], lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--orders", type=int, default=1_000_000)
    parser.add_argument("--work", type=Path, help="keep the index here, and use one that is there")
    parser.add_argument("--repeats", type=int, default=2)
    parser.add_argument("--cpu-time", action="store_true", help="for a machine that is busy with more")
    options = parser.parse_args()
    timed = partial(milliseconds, repeats=options.repeats, cpu_time=options.cpu_time)
    with TemporaryDirectory() as scratch:
        time_sheet(options.work or Path(scratch), options.orders, options.rows, timed)


if __name__ == "__main__":
    main()

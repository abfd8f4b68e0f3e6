"""Time a build from PostgreSQL against its own COPY to files and then a build from those.

    python -m benchmarks.postgresql [--rows 10000000] [--memory-limit 4GB] [--shards 1] [--url URL]

It generates customers, products and their orders. Without `--url` it starts a server of its own; with one,
the database there must be empty. Each build runs in a process of its own. The last line printed is JSON.
"""

import argparse
import json
import subprocess
import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import psycopg

import gqbe
from benchmarks.build import Cost, Figures, in_new_process
from benchmarks.memory import peak_bytes
from gqbe.results import BuildReport
from index_server.build.tasks.memory import plan_memory
from tests.databases.servers import postgresql_server

_TABLES = ("customers", "products", "orders")
_GENERATE = """
CREATE TABLE customers (id int PRIMARY KEY, name text, city text, joined date);
CREATE TABLE products (id int PRIMARY KEY, name text, price numeric(8, 2));
CREATE TABLE orders (id int PRIMARY KEY, customer_id int, product_id int, placed date, quantity int);
SELECT setseed(0);
INSERT INTO customers SELECT n, initcap(left(md5(n::text), 6) || ' ' || left(md5((n % 9973)::text), 8)),
    'Town ' || n % 500, date '2015-01-01' + (random() * 3000)::int FROM generate_series(1, {customers}) AS n;
INSERT INTO products SELECT n, 'Product ' || left(md5(n::text), 8), 1 + random() * 500
    FROM generate_series(1, {products}) AS n;
INSERT INTO orders SELECT n, 1 + floor(random() * {customers}), 1 + floor(random() ^ 3 * {products}),
    date '2020-01-01' + (random() * 1500)::int, 1 + (random() * 9)::int
    FROM generate_series(1, {orders}) AS n;
ALTER TABLE orders ADD FOREIGN KEY (customer_id) REFERENCES customers,
    ADD FOREIGN KEY (product_id) REFERENCES products;
"""


def generate(url: str, rows: int) -> None:
    customers, products = max(rows // 10, 1), max(rows // 100, 1)
    script = _GENERATE.format(customers=customers, products=products, orders=rows - customers - products)
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(script)
        connection.execute(f"VACUUM {', '.join(_TABLES)}")  # Or the first reader would pay for it.


def copy_to_files(url: str, folder: Path) -> float:
    folder.mkdir()
    start = time.perf_counter()
    for table in _TABLES:
        command = f"COPY {table} TO STDOUT (FORMAT csv, HEADER)"
        subprocess.run(["psql", "-qX", "-c", command, "-o", folder / f"{table}.csv", url], check=True)
    return time.perf_counter() - start


def _build(
    source: str | Path, out: Path, shards: int, memory_limit: str | None
) -> tuple[BuildReport, Figures]:
    gqbe.build([("a", "b", "c")], out)  # So that no time includes loading the kernels.
    start = time.process_time()
    report = gqbe.build(source, out, shards=shards, memory_limit=memory_limit)
    return report, Cost(report.seconds, time.process_time() - start, peak_bytes() / 1e6)._asdict()


def compare(url: str, scratch: Path, shards: int, memory_limit: str | None) -> Figures:
    figures = {
        "copy_seconds": copy_to_files(url, scratch / "files"),
        "limit_mb": plan_memory(memory_limit).limit / 1e6,
    }
    sizes = set()
    sources: dict[str, str | Path] = {"files": scratch / "files", "server": url}
    for name, source in sources.items():
        report, cost = in_new_process(partial(_build, source, scratch / "index", shards, memory_limit))
        figures |= {f"{name}_{key}": value for key, value in cost.items()}
        sizes.add((report.entities, report.edges))
    if len(sizes) > 1:
        raise SystemExit(f"The two graphs differ in their entities and edges: {sizes}")
    return figures | {
        "ratio": figures["server_seconds"] / (figures["copy_seconds"] + figures["files_seconds"])
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--memory-limit")
    parser.add_argument("--shards", type=int, default=1)
    parser.add_argument("--url")
    arguments = parser.parse_args()
    with ExitStack() as stack:
        url = arguments.url or stack.enter_context(postgresql_server()).create().source
        generate(url, arguments.rows)
        scratch = Path(stack.enter_context(TemporaryDirectory()))
        figures = compare(url, scratch, arguments.shards, arguments.memory_limit)
    for name, value in figures.items():
        print(f"{name:24} {value:10.2f}")
    print(json.dumps(figures))


if __name__ == "__main__":
    main()

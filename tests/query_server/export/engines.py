"""Engines that run exports. Those for a plain graph load it as docs/export-targets.md says."""

import json
import os
import sqlite3
import subprocess
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path

import ladybug
from pyoxigraph import Literal, NamedNode, Quad, Store

from query_server.export.cypher import symbol
from query_server.export.sparql import iri
from query_server.export.sparql.terms import RDF_TYPE
from query_server.export.sql.graph_tables import COLUMNS
from tests.servers.tools import tool

_NEO4J = Path(__file__).with_name("neo4j")


def in_sqlite(tables):
    db = sqlite3.connect(":memory:")
    for table, columns in COLUMNS.items():
        db.execute(f"CREATE TABLE {table} ({', '.join(columns)})")
        db.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(columns))})", tables.get(table, ()))
    return lambda sql: db.execute(sql).fetchall()


def in_oxigraph(tables):
    triples = [(start, iri(label), NamedNode(iri(end))) for start, label, end in tables["edges"]]
    triples += [(id, iri(name), Literal(text, language="en")) for id, name, text in tables["attributes"]]
    triples += [(id, RDF_TYPE, NamedNode(iri(text))) for id, text in tables["types"]]
    triples += [(id, "http://schema.org/description", Literal(text)) for id, text in tables["descriptions"]]
    store = Store()
    store.extend(Quad(NamedNode(iri(id)), NamedNode(label), end) for id, label, end in triples)
    return sparql_runner(store)


def sparql_runner(store):
    return lambda sparql: [[term and term.value for term in solution] for solution in store.query(sparql)]


def node_properties(tables):
    nodes = {id: {"id": id, "types": [kind]} for id, kind in tables["types"]}
    for id, text in tables["descriptions"]:
        nodes[id]["description"] = text
    for id, name, text in tables["attributes"]:
        nodes[id].setdefault(symbol(name), []).append(text)
    return list(nodes.values())


def edges_by_type(tables):
    groups = groupby(sorted(tables["edges"], key=lambda edge: edge[1]), lambda edge: symbol(edge[1]))
    return {name: [{"first": start, "last": end} for start, _, end in edges] for name, edges in groups}


def _create_edges(run, tables):
    for name, edges in edges_by_type(tables).items():
        ends = "MATCH (a:Entity), (b:Entity) WHERE a.id = edge.first AND b.id = edge.last"
        run(f"UNWIND $edges AS edge {ends} CREATE (a)-[:`{name}`]->(b)", {"edges": edges})


def in_ladybug(tables):
    database = ladybug.Database(":memory:", buffer_pool_size=1 << 28, max_db_size=1 << 30)
    run = ladybug.Connection(database, num_threads=1).execute
    lists = sorted({"types", *(symbol(name) for _, name, _ in tables["attributes"])})
    columns = "".join(f", `{name}` STRING[]" for name in lists)
    run(f"CREATE NODE TABLE Entity(id STRING PRIMARY KEY, description STRING{columns})")
    for node in node_properties(tables):
        fields = ", ".join(f"`{name}`: $p{place}" for place, name in enumerate(node))
        run(
            f"CREATE (:Entity {{{fields}}})",
            {f"p{place}": value for place, value in enumerate(node.values())},
        )
    for name in edges_by_type(tables):
        run(f"CREATE REL TABLE `{name}`(FROM Entity TO Entity)")
    _create_edges(run, tables)
    return lambda cypher: run(cypher).get_all()


def load_into_neo4j(run, tables):
    run("MATCH (node) DETACH DELETE node")
    run("UNWIND $nodes AS node CREATE (entity:Entity) SET entity = node", {"nodes": node_properties(tables)})
    _create_edges(run, tables)


@contextmanager
def neo4j_import(home, node_files, edge_files):
    """A real Neo4j, which has read these files with its own importer."""
    fetch = [tool("mvn"), "--quiet", "--batch-mode", "dependency:build-classpath"]
    subprocess.run([*fetch, f"-Dmdep.outputFile={home / 'classpath'}"], cwd=_NEO4J, check=True)
    java = [tool("java"), "-XX:TieredStopAtLevel=1", "-Xmx1g", "-cp", (home / "classpath").read_text()]
    (home / "conf").mkdir()
    (home / "conf" / "neo4j.conf").write_text("db.tx_log.preallocate=false\n")
    files = [f"--nodes={file}" for file in node_files] + [f"--relationships={file}" for file in edge_files]
    importer = ["org.neo4j.cli.AdminTool", "database", "import", "full", "--max-off-heap-memory=200m", *files]
    environment = os.environ | {"NEO4J_HOME": str(home), "NEO4J_CONF": str(home / "conf")}
    done = subprocess.run([*java, *importer], cwd=home, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    command = [*java, _NEO4J / "Shell.java", home]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as shell:

        def run(cypher, parameters=None):
            print(json.dumps({"query": cypher, "parameters": parameters or {}}), file=shell.stdin, flush=True)
            reply = json.loads(shell.stdout.readline())
            assert "error" not in reply, f"{reply['error']}\n{cypher}"
            return reply["rows"]

        yield run

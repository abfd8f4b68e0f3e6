"""However the sources and the graph are cut, the snapshot and the messages are the same."""

import gzip
import random
from pathlib import Path

import pytest

import gqbe
import gqbe_app.sample
from gqbe.errors import BuildError
from index_server.build.pipeline import build_snapshot
from index_server.sources import sink
from index_server.sources.options import ReadOptions
from tests.index_server.build.small_tasks import small_partitions, small_pieces
from tests.index_server.sources.staged import write

SAMPLE = Path(gqbe_app.sample.__file__).parent
RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"


def lines(form, count=60):
    return "".join(form.format(n=n, m=n * 7 % 23) for n in range(count))


EDGES = lines("e{n}\tknows\te{m}\n")
TRIPLES = lines(
    '<urn:e{n}> <urn:p> _:b{m} .\n_:b{m} <urn:size> "{m}" .\n' + f"<urn:e{{n}}> <{RDF}type> <urn:C> .\n"
)
SOURCES = {
    "edges with names": {"edges.tsv": EDGES, "names.tsv": lines("e{n}\tName {m}\n")},
    "a header, a mark and Windows' line ends": {
        "e.csv": "\ufeffsource,type,target\r\n" + lines("e{n},p,e{m}\r\n")
    },
    "quotes late in a file": {
        "e.csv": "source,type,target\n" + lines("e{n},p,e{m}\n") + lines('"a\n{n}",p,e{m}\n')
    },
    "compressed parts": {
        f"part-{n}.tsv.gz": gzip.compress(lines(f"e{{n}}\tp{n}\te{{m}}\n").encode()) for n in (1, 2)
    },
    "one relation in two files": {
        f"likes-part{n}.csv": "from,to\n" + lines(f"a{n}{{n}},b{{m}}\n") for n in (1, 2)
    },
    "ids as floats": {"e.tsv": lines("{n}.0\tp\t{m}\n"), "names.tsv": lines("{n}\tName {m}\n")},
    "accents composed in two ways": {"e.tsv": "caf\u00e9\tp\ta\n" + EDGES + "cafe\u0301\tp\tb\n"},
    "labels that look alike": {"e.tsv": EDGES + "a\tKnows\tb\n"},
    "blank nodes in two files": {
        "a.nt": TRIPLES,
        "b.nt": TRIPLES,
        "c.ttl": "@prefix x: <urn:> . x:a x:p [] .",
    },
    "Neo4j's nodes beside plain edges": {"n.csv": "id:ID,name\n" + lines("e{n},N{m}\n"), "e.tsv": EDGES},
    "bad lines": {"e.tsv": EDGES + lines("e{n}\tp\te{m}\nbroken {n}\n", 9) + EDGES},
}


def built(sources, out, **options):
    """The id and the messages, and the titles of the stages."""
    titles = set()
    report = build_snapshot(
        sources, out, ReadOptions(**options), 2, None, None, lambda title, _: titles.add(title)
    )
    return (report.snapshot_id, report.skipped, report.warnings), titles


@pytest.mark.parametrize("files", SOURCES.values(), ids=SOURCES)
def test_pieces_give_what_whole_files_do(tmp_path, monkeypatch, files):
    paths = [write(tmp_path, name, content) for name, content in files.items()]
    whole, _ = built(paths, tmp_path / "index", skip_bad_lines=True)
    monkeypatch.setattr(sink, "_ROWS_HELD", 10)
    with small_pieces(sum(path.stat().st_size for path in paths) // 4):
        cut, titles = built(paths, tmp_path / "index", skip_bad_lines=True)
    assert "Reading pieces" in titles
    assert cut == whole


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize(("name", "good"), [("e.tsv", EDGES), ("e.nt", TRIPLES)])
def test_the_first_bad_line_is_reported_by_its_number_in_the_file(tmp_path, name, good, end):
    path = write(tmp_path, name, ((good + "broken\n") * 3).replace("\n", end).replace(end, "\r", 2))
    with (
        small_pieces(len(good) // 3),
        pytest.raises(BuildError, match=f"{name}, line {good.count(chr(10)) + 1}:"),
    ):
        gqbe.build(path, tmp_path / "index")


def test_partitions_change_nothing(tmp_path):
    whole = gqbe.build(SAMPLE, tmp_path / "index", shards=3).snapshot_id
    with small_partitions(150_000):
        assert gqbe.build(SAMPLE, tmp_path / "index", shards=3).snapshot_id == whole


def test_types_and_means_of_values_do_not_depend_on_partitions(tmp_path):
    draw = random.Random(0)
    columns = {
        "spelt twice": ["1", "1.0", "1.0", "2.50", "2.5", "1e300", "-1e300", "0.1"],
        "all but one": ["1", "2", "3", *["unknown"] * 5],
        "all but two": ["1", "2", "3", "4", "5", "unknown", "none"],
        "zones": ["2020-01-01T10:00Z", "2020-01-01T10:00+02:00", "1999-12-31"],
    }
    rows = ["\t".join([f"e{n}", f"N{n}", *map(draw.choice, columns.values())]) for n in range(300)]
    path = write(tmp_path, "nodes.tsv", "\n".join(["\t".join(["id", "name", *columns]), *rows]))
    sources = [path, write(tmp_path, "edges.tsv", EDGES)]
    whole = gqbe.build(sources, tmp_path / "index").snapshot_id
    with small_partitions(20_000):
        assert gqbe.build(sources, tmp_path / "index").snapshot_id == whole

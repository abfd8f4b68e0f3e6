import bz2
import gzip
import io
import lzma
import sys

import pyarrow as pa
import pyarrow.parquet
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gqbe.errors import BuildError
from tests.index_server.sources.staged import stage, stage_files, write

COMPRESSORS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": lambda data: pa.compress(data, "zstd", asbytes=True),
}
EDGE = ("x:a", "x:p", "x:b")


def parquet_bytes():
    buffer = io.BytesIO()
    pyarrow.parquet.write_table(pa.table({"tail": ["x:b"], "head": ["x:a"], "relation": ["x:p"]}), buffer)
    return buffer.getvalue()


ONE_EDGE = {
    "tsv": b"x:a\tx:p\tx:b\n",
    "csv": b"x:a,x:p,x:b\n",
    "parquet": parquet_bytes(),
    "nt": b"# A comment\n<x:a> <x:p> <x:b> .\n",
    "nq": b"<x:a> <x:p> <x:b> <x:g> .\n",
    "ttl": b"@prefix : <x:> .\n:a :p :b .\n",
    "n3": b"PREFIX : <x:>\n:a :p :b .\n",
    "trig": b"@prefix : <x:> .\n:g { :a :p :b }\n",
    "jsonld": b'{"@id": "x:a", "x:p": {"@id": "x:b"}}',
    "rdf": b'<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:x="x:">'
    b'<rdf:Description rdf:about="x:a"><x:p rdf:resource="x:b"/></rdf:Description></rdf:RDF>',
}


@pytest.mark.parametrize("suffix", ONE_EDGE)
def test_every_format_is_read_from_a_file_and_from_standard_input(tmp_path, monkeypatch, suffix):
    assert stage_files(tmp_path, {f"g.{suffix}": ONE_EDGE[suffix]}).edges == {EDGE}
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(ONE_EDGE[suffix]))))
    assert stage("-").edges == {EDGE}


def test_a_named_format_outranks_the_suffix(tmp_path):
    assert stage_files(tmp_path, {"g.csv": ONE_EDGE["ttl"]}, format="Turtle").edges == {EDGE}


@pytest.mark.parametrize("suffix", COMPRESSORS)
def test_every_compressed_stream_is_read(tmp_path, suffix):
    content = COMPRESSORS[suffix](b"a\tr\tb\nc\t") + COMPRESSORS[suffix](b"r\td\n")
    assert stage_files(tmp_path, {f"g.tsv.{suffix}": content}).edges == {("a", "r", "b"), ("c", "r", "d")}


@pytest.mark.parametrize("suffix", COMPRESSORS)
def test_a_cut_off_file_is_refused_even_when_skipping(tmp_path, suffix):
    content = COMPRESSORS[suffix]("".join(f"a{i}\tr\tb{i}\n" for i in range(2000)).encode())
    with pytest.raises(BuildError, match=rf"g\.tsv\.{suffix} is cut off"):
        stage_files(tmp_path, {f"g.tsv.{suffix}": content[:-200]}, skip_bad_lines=True)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("g.zip", b"PK\x03\x04rest", "Unpack it, or save it as CSV"),
        ("g.parquet", parquet_bytes()[:-20], "cut off"),
        ("g.sqlite", b"a,r,b\n" * 100, "not a database"),
        ("g.json", b'{"nodes": [], "links": []}', "nor JSON-LD"),
        ("g.csv", b'[["a", "b"]]', "nor JSON-LD"),
        ("g.ttl", b"<!DOCTYPE html>\n<html>Not found</html>", "HTML"),
        ("g.nt", b"a,r,b\nb,r,c\n", "not RDF"),
        ("g.txt", b"graph [\n  node [\n id 0\n ]\n]", "GML"),
        ("g.txt", b"*Vertices 2\n1 a\n2 b\n", "Pajek"),
        ("g.txt", b"-- dump\nCREATE TABLE a (x, y);\n", "SQL"),
        ("g.owl", b"Prefix(:=<x:>)\nOntology(<x:o>)", "not RDF"),
        ("g.owl", b'<?xml version="1.0"?><Ontology xmlns:rdf="rdf-syntax-ns"/>', "not RDF"),
        ("g.csv", b"One, two.\nThree\nFour, five, six\nSeven\nEight\n", "not a table"),
        ("g.csv", b"a,r,b\nZo\xeb,r,b\n", "--encoding"),
        ("g.graphml", b'<?xml version="1.0"?><graphml/>', "not RDF/XML"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_kinds_of_file_are_named(tmp_path, name, content, message):
    with pytest.raises(BuildError, match=message) as refusal:
        stage_files(tmp_path, {name: content})
    assert "--skip-bad-lines" not in str(refusal.value)


@pytest.mark.parametrize(
    ("suffix", "format"),
    [("nt", "ttl"), ("nt", "nq"), ("ttl", "trig"), ("ttl", "rdf"), ("csv", "nt"), ("rdf", "jsonld")],
)
def test_a_file_under_another_formats_suffix_is_read(tmp_path, suffix, format):
    assert stage_files(tmp_path, {f"g.{suffix}": ONE_EDGE[format]}).edges == {EDGE}


@pytest.mark.parametrize(
    ("sources", "options", "message"),
    [
        (["missing.tsv"], {}, "no file or folder 'missing.tsv'"),
        ([[EDGE]], {"names": "missing.tsv"}, "no file or folder"),
        (["https://example.org/g.nt"], {}, "Download it first"),
        (["-", "-"], {}, "only once"),
        ([[EDGE]], {"format": "docx"}, "Unknown format"),
        ([42], {}, "Cannot build from"),
    ],
)
def test_a_mistaken_source_is_explained(sources, options, message):
    with pytest.raises(BuildError, match=message):
        stage(*sources, **options)


@pytest.fixture
def folder(tmp_path):
    files = {
        "edges.tsv.gz": gzip.compress(b"a\tr\tb\n"),
        "more/citation.nt": ONE_EDGE["nt"],
        "names.tsv": "a\tAnn\n",
        "aliases.csv": "a,Annie\n",
        "descriptions.txt": "a\ta poet\n",
        "README.txt": "Read this\n",
        "LICENSE": "Do as you like\n",
        ".hidden.tsv": "x\tr\ty\n",
    }
    for name, content in files.items():
        write(tmp_path, name, content)
    return tmp_path


@pytest.mark.parametrize("as_glob", [False, True])
def test_a_folder_gives_its_edges_and_its_side_files(folder, as_glob):
    staged = stage(*folder.glob("[!.]*")) if as_glob else stage(folder)
    assert staged.edges == {("a", "r", "b"), EDGE}
    assert staged.texts_of("a") == {
        ("name", "", "Ann"),
        ("alias", "", "Annie"),
        ("description", "", "a poet"),
    }


def test_a_folder_names_the_files_that_it_leaves_out(folder):
    write(folder, "plot.png", b"\x89PNG")
    write(folder, "failed-export.csv", b"")
    staged = stage(folder)
    assert staged.has_warning("plot.png", "README.txt", "LICENSE", ".hidden.tsv")
    assert staged.has_warning("failed-export.csv", "no data")


@pytest.mark.parametrize(
    ("name", "content", "is_data"),
    [
        ("citation.txt", "p\tcites\tq\n", True),
        ("requirements.txt", "p,cites,q\n", True),
        ("notice", "p cites q\np cites q\n", True),
        ("__old.tsv", "p\tcites\tq\n", True),
        ("part-00000", "p\tcites\tq\n", True),
        ("entity_aliases.csv", "source,type,target\np,cites,q\n", True),
        ("citation.txt", "Holt, M., A graph\n", False),
        ("requirements.txt", "numpy>=1,<2\npandas>=2,<3\n", False),
        ("edges.tsv.bak", "p\tcites\tq\n", False),
    ],
)
def test_data_is_told_by_its_contents(folder, name, content, is_data):
    write(folder, name, content)
    staged = stage(folder)
    assert (("p", "cites", "q") in staged.edges, staged.has_warning(name)) == (is_data, not is_data)


def test_a_list_of_ids_in_a_folder_is_not_taken_for_edges(folder):
    path = write(folder, "entity2text.txt", "b\tBo\n")
    with pytest.raises(BuildError, match=r"entity2text\.txt has two columns.*--names"):
        stage(folder)
    assert stage(folder, names=path).shown("b") == "Bo"


@settings(max_examples=150)
@given(
    suffix=st.sampled_from(sorted(ONE_EDGE)),
    edits=st.lists(st.tuples(st.integers(0, 999), st.sampled_from(b'\0\t\n\r "#,.:;<>@\\\xff')), max_size=4),
    skip=st.booleans(),
)
def test_a_damaged_file_gives_a_graph_or_a_message_that_names_it(tmp_path_factory, suffix, edits, skip):
    content = bytearray(ONE_EDGE[suffix])
    for place, byte in edits:
        content[place % len(content)] = byte
    path = write(tmp_path_factory.getbasetemp(), f"damaged.{suffix}", bytes(content))
    try:
        staged = stage(path, skip_bad_lines=skip)
        outcome = bool(staged.edges or staged.declared)
    except BuildError as error:
        outcome = path.name in str(error)
    assert outcome


def test_progress_ends_at_the_size_of_the_files(tmp_path):
    paths = [write(tmp_path, f"g.{suffix}", ONE_EDGE[suffix]) for suffix in ("tsv", "parquet", "nt")]
    reports = []
    stage(*paths, on_progress=lambda done, total: reports.append((done, total)))
    size = sum(path.stat().st_size for path in paths)
    assert reports == sorted(reports)
    assert reports[-1] == (size, size)

import pytest

from gqbe.errors import BuildError
from index_server.sources import source
from tests.index_server.sources.staged import stage, stage_files, write

EDGES = {("Ann Lee", "knows", "Bo"), ("Bo", "likes", "Zoë")}
TSV = "Ann Lee\tknows\tBo\nBo\tlikes\tZoë\n"
CSV = TSV.replace("\t", ",")
HEADER = "subject,predicate,object\n"

SAME_TABLE = {
    "no-last-line-end.txt": TSV.rstrip(),
    "windows.tsv": "\ufeff" + TSV.replace("\n", "\r\n\r\n\t\t\r\n"),
    "old-mac.csv": CSV.replace("\n", "\r"),
    "capitals.CSV": CSV,
    "no-suffix": CSV,
    "semicolons.csv": HEADER.replace(",", ";") + TSV.replace("\t", ";"),
    "bars.txt": TSV.replace("\t", "|"),
    "tabs.csv": TSV,
    "commas.tsv": CSV,
    "padded.csv": "Ann Lee , knows,\u00a0Bo\n Bo ,likes\t, Zoë\0\n",
    "two-spellings.tsv": TSV + TSV.replace("ë", "e\u0308").replace(" ", "\u00a0"),
    "all-quoted.tsv": '"Ann Lee"\t"knows"\t"Bo"\n"Bo"\t"likes"\t"Zoë"\n',
    "space-before-quote.csv": '"Ann Lee", "knows", "Bo"\n"Bo", "likes", "Zoë"\n',
    "empty-last-column.csv": CSV.replace("\n", ",\n"),
    "empty-last-column-and-header.csv": (HEADER + CSV).replace("\n", ",\n"),
    "rows-of-separators.csv": CSV + ",,\n,,\n  \n",
    "title.csv": "My friends,,\n,,\n" + CSV,
    "title-on-header.csv": "My friends\n" + HEADER + CSV,
    "export-details.csv": "Exported,2024-01-01\nBy,Ann\n\n" + CSV,
    "group-names.csv": "People,,Others\n" + HEADER + CSV,
    "excel.csv": "sep=;\n" + TSV.replace("\t", ";"),
    "comments.tsv": "# A graph\n# from\tby\tto\n" + TSV + "# the end\n",
    "fenced.csv": f"```csv\n{CSV}```\n",
    "joined-files.csv": HEADER + "Ann Lee,knows,Bo\n\ufeff" + HEADER + "Bo,likes,Zoë\n",
    "other-order.csv": "TARGET , Source,Type\nBo,Ann Lee,knows\nZoë,Bo,likes\n",
    "kgtk.tsv": "id\tnode1\tlabel\tnode2\n1\tAnn Lee\tknows\tBo\n\tBo\tlikes\tZoë\n",
    "pandas-index.csv": ",head,relation,tail\n0,Ann Lee,knows,Bo\n1,Bo,likes,Zoë\n",
    "gephi.csv": "Source,Target,Type,Label\nAnn Lee,Bo,Directed,knows\nBo,Zoë,Directed,likes\n",
    "suffixed.csv": "source_id,edgeType,target_id\n" + CSV,
    "unknown-label-column.csv": "from,verb,to\n" + CSV,
    "markdown.txt": "| source | type | target |\n|---|---|---|\n|Ann Lee|knows|Bo|\n|Bo|likes|Zoë|",
    "bare-header.tsv": 'source\ttype\ttarget\n"Ann Lee"\t"knows"\t"Bo"\n"Bo"\t"likes"\t"Zoë"\n',
    "hash-header.tsv": "#Who\tDid\tWhom\n" + TSV,
    "commented-header.csv": "# target,type,source\nBo,knows,Ann Lee\nZoë,likes,Bo\n",
    "unknown-header.csv": "person,action,friend\n" + CSV,
    "networkx.csv": "Ann Lee,Bo,{'n': 1, 'label': 'knows'}\nBo,Zoë,{'label': 'likes'}\n",
    "spreadsheet-comment.csv": HEADER + "# checked,,\n" + CSV,
    "initials.csv": "s,p,o\n" + CSV,
    "half-known-header.csv": "person,relation,friend\n" + CSV,
}


@pytest.mark.parametrize("name", SAME_TABLE)
def test_a_table_reads_the_same_however_it_is_saved(tmp_path, name):
    assert stage_files(tmp_path, {name: SAME_TABLE[name]}).edges == EDGES


@pytest.mark.parametrize(
    ("name", "content", "edges"),
    [
        ("g.tsv", "NA\tnull\tnan\n007\t1.0\t1e3\n", {("NA", "null", "nan"), ("007", "1.0", "1e3")}),
        ("g.tsv", '"Al\tr\t"Heroes"\nb\tr\tc"\n', {('"Al', "r", '"Heroes"'), ("b", "r", 'c"')}),
        ("g.tsv", "a, b, c\tr\td, e\n", {("a, b, c", "r", "d, e")}),
        ("g.tsv", "Zoe\u0308\tr\ta\u00a0b\n", {("Zoe\u0308", "r", "a\u00a0b")}),
        ("g.tsv", 'a\tr\t"b, c"\n"d ""e"""\tr\t"f\ng\th"\n', {("a", "r", "b, c"), ('d "e"', "r", "f\ng\th")}),
        ("g.tsv", '"Al" Li\tr\t"b, c"\n', {('"Al" Li', "r", '"b, c"')}),
        ("g.tsv", 'a\tr\t"b, c\nd\tr\te\n', {("a", "r", '"b, c'), ("d", "r", "e")}),
        ("g.tsv", "#a\tr\tb\n#c\ts\td\n", {("#a", "r", "b"), ("#c", "s", "d")}),
        ("g.txt", "# source target type\na b r\n", {("a", "r", "b")}),
        ("g.txt", "# edges from here to there\na r b\n", {("a", "r", "b")}),
        ("g.txt", "a b {}\nb c {'weight': 2, 'type': 'r'}\n", {("a", "related_to", "b"), ("b", "r", "c")}),
        (
            "g.csv",
            "Source,Target,Type\na,b,Undirected\nb,c,Directed\n",
            {(x, "related_to", y) for x, y in ("ab", "ba", "bc")},
        ),
        (
            "g.csv",
            "Source,Target,Type,Label\na,b,Undirected,r\nb,c,Directed,\n",
            {("a", "r", "b"), ("b", "r", "a"), ("b", "related_to", "c")},
        ),
        ("g.csv", "person,company,role\na,x,r\nb,y,r\n", {("a", "r", "x"), ("b", "r", "y")}),
        ("g.csv", "1,r,2.0\n2,r,3.0\n", {("1", "r", "2"), ("2", "r", "3")}),
        ("g.csv", "a,version,1.0\nb,version,2.0\n", {("a", "version", "1.0"), ("b", "version", "2.0")}),
        ("g.csv", "1,r,1.0\n2,r,1.5\n", {("1", "r", "1.0"), ("2", "r", "1.5")}),
        ("g.csv", "Acme,type,LocatedEntity\nb,r,c\n", {("Acme", "type", "LocatedEntity"), ("b", "r", "c")}),
        ("g.csv", "a,rdf:type,xsd:string\n", {("a", "rdf:type", "xsd:string")}),
        ("g.tsv", "#tag\tr\tb\n", {("#tag", "r", "b")}),
        (
            "g.csv",
            '"a, ""b""",r,"C:\\"\n5" disk,r,"x\ny"\n',
            {('a, "b"', "r", "C:\\"), ('5" disk', "r", "x\ny")},
        ),
        ("g.csv", "Lee, Ann;r;Li, Bo\n", {("Lee, Ann", "r", "Li, Bo")}),
        ("g.csv", "a;b,r,c\nd;e,r,f\n", {("a;b", "r", "c"), ("d;e", "r", "f")}),
        ("g.csv", "source,feeds,target\na,feeds,b\n", {("source", "feeds", "target"), ("a", "feeds", "b")}),
        ("g.csv", "source,type,target\na,type,b\n", {("a", "type", "b")}),
        ("g.csv", "a,ex:id,b\n", {("a", "ex:id", "b")}),
        ("g.csv", 'a,r,"1\n2;3\n4;5\n6;7\n"\n', {("a", "r", "1\n2;3\n4;5\n6;7")}),
        ("g.csv", "a,b\nb,c\n", {("a", "related_to", "b"), ("b", "related_to", "c")}),
        ("g.txt", "# Nodes: 3\n1  2\n# a\n2 3 \n", {("1", "related_to", "2"), ("2", "related_to", "3")}),
    ],
)
def test_cells_are_kept_as_written(tmp_path, name, content, edges):
    assert stage_files(tmp_path, {name: content}).edges == edges


def test_words_above_numbers_are_a_header(tmp_path):
    staged = stage_files(tmp_path, {"g.csv": "user,friend\n" + "1,2\n" * 30})
    assert staged.edges == {("1", "related_to", "2")}
    assert staged.has_warning("line 1", "header")


def test_a_first_line_that_may_be_a_header_needs_the_option(tmp_path):
    body = "".join(f"p{number},founded,c{number}\n" for number in range(5))
    files = {"g.csv": f"maker,made,firm\n{body}"}
    with pytest.raises(BuildError, match=r"line 1 .* header .*--columns 1,2,3"):
        stage_files(tmp_path, files)
    assert len(stage_files(tmp_path, files, columns="maker,made,firm").edges) == 5
    assert len(stage_files(tmp_path, files, columns="1,2,3").edges) == 6


@pytest.mark.parametrize(
    ("names", "labels"),
    [
        (["follows.csv", "Lives_In.csv"], {"follows", "Lives_In"}),
        (["follows/part-0.csv", "likes-part2.csv"], {"follows", "likes"}),
        (["follows-1.csv", "follows-2.csv"], {"related_to"}),
        (["train.csv", "test.csv"], {"related_to"}),
    ],
)
def test_several_files_of_two_columns_are_labelled_by_their_names(tmp_path, names, labels):
    staged = stage_files(tmp_path, dict.fromkeys(names, "from,to\na,b\n"))
    assert staged.edges == {("a", label, "b") for label in labels}


@pytest.mark.parametrize(("header", "separator"), [("source,type,target", ","), ("id;name;description", ";")])
def test_stray_quotes_do_not_swallow_the_rows_between_them(tmp_path, header, separator):
    rows = ['a,r,"open', *(f"b{number},r,c" for number in range(51)), 'd,r,5"']
    files = {"g.csv": "\n".join([header, *rows]).replace(",", separator)}
    with pytest.raises(BuildError, match="line 2: a quote"):
        stage_files(tmp_path, files)
    staged = stage_files(tmp_path, files, skip_bad_lines=True)
    assert (len(staged.edges or staged.declared), staged.skipped) == (52, 1)


def test_labels_that_look_alike_are_named(tmp_path):
    staged = stage_files(tmp_path, {"g.csv": CSV + "a,Knows,b\n"})
    assert staged.has_warning("'Knows' and 'knows'")


def test_a_column_that_is_not_read_is_named(tmp_path):
    staged = stage_files(tmp_path, {"g.csv": "source,target,weight\na,b,2\n"})
    assert staged.edges == {("a", "related_to", "b")}
    assert staged.has_warning("weight", "--columns")


@pytest.mark.parametrize(
    ("content", "columns", "edge"),
    [
        ("Report\nYear,Who,Whom,Did\n1,a,b,r\n", "who, did, whom", ("a", "r", "b")),
        ("a,b,r,1\n", "1,3,2", ("a", "r", "b")),
        ("source,target,weight\na,b,2\n", [2, 1], ("b", "related_to", "a")),
        ("id,name,boss\na,Ann,b\n", ["id", "boss"], ("a", "related_to", "b")),
    ],
)
def test_columns_are_chosen_by_name_or_position(tmp_path, content, columns, edge):
    assert stage_files(tmp_path, {"g.csv": content}, columns=columns).edges == {edge}


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, r"no edges in .*g\.csv"),
        (HEADER, {}, "no edges"),
        ("New York\nLos Angeles\n", {}, "has 1 column"),
        ("a,b,c,d\n", {}, "has 4 columns.*--columns"),
        ("a,b,0.5\nb,c,2\n", {}, "weights.*--columns 1,2"),
        ("a,b,3\nb,c,2\n", {}, "weights"),
        ("product,price\nKonbu,6\nTofu,2.5\nChai,18\nIkura,31\n", {}, "--tables.*--columns 1,2"),
        ("name;date\nAnn;2021-03-04\nBo;2020-01-31\n", {}, "--tables.*--columns 1,2"),
        ("person,company,city\nAnn,Acme,Rome\nBo,Mills,Rome\n", {}, "'person', 'company', 'city'.*--columns"),
        ("".join(f"P{n}x,C{n},founded\n" for n in range(6)), {}, "--columns 1,3,2"),
        ("wer,wen\n" + "ann,bo\nbo,cy\ncy,ann\n" * 20, {}, "may be a header"),
        ("".join(f"p{n},c{n % 12},chief\n" for n in range(30)), {}, "--columns 1,3,2"),
        ("".join(f"knows,p{n},p{n + 1}\n" for n in range(30)), {}, "--columns 1,3,2"),
        ("x,y,z\na,b,c\n", {"columns": "x,y,w"}, "'x', 'y', 'z'.*asks for x, y, w"),
        (CSV, {"columns": "1,2,4"}, "has 3 columns"),
        (CSV, {"columns": "1"}, "three different columns"),
        (HEADER + "1,a,r,b\n2,b,r,c\n", {}, "line 2: expected 3"),
        ("a r b\n" + CSV, {}, "line 1: expected 3 comma-separated cells, but found 1"),
        ("a,r\n" + CSV, {}, "line 1: expected 3"),
        ("a,r,b,c\n" + CSV, {}, "line 1: expected 3"),
        (CSV + HEADER + "a,,b\n", {}, "line 4: the label is empty"),
        ("Title\n\n" + HEADER + '"a\nb",r,c\n\n,r,d\n', {}, "line 7: the subject is empty"),
        (CSV + '"Weird Al" Yankovic,r,b\n', {}, "line 3: a quote"),
        (CSV + 'a,r,"b\n' + CSV, {}, "line 3: a quote"),
        (CSV.encode("cp1252"), {}, "line 2: the text is not UTF-8.*--encoding"),
        (CSV.encode("utf-16"), {}, "not UTF-8"),
        (CSV.encode("utf-16-le"), {}, "not UTF-8"),
        (CSV, {"encoding": "ascii"}, "line 2: the text is not ascii"),
        (CSV, {"encoding": "klingon"}, "Unknown encoding"),
    ],
)
def test_a_refusal_names_its_cause(tmp_path, content, options, message):
    with pytest.raises(BuildError, match=message):
        stage_files(tmp_path, {"g.csv": content}, **options)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8-sig"])
def test_another_encoding_is_read_when_named(tmp_path, encoding):
    assert stage_files(tmp_path, {"g.csv": CSV.encode(encoding)}, encoding=encoding).edges == EDGES


def test_skipping_loses_only_the_bad_lines(tmp_path):
    content = b'a,r\n"open,r,b\n' + CSV.encode() + b"\xff,r,b\nx,r,y,z\n" + CSV.encode() * 2
    staged = stage_files(tmp_path, {"g.csv": content}, skip_bad_lines=True)
    assert (staged.edges, staged.skipped) == (EDGES, 4)
    assert staged.has_warning("line 2", "quote")


def test_lines_are_counted_across_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr(source, "CHUNK_BYTES", 501)
    path = write(tmp_path, "g.csv", 'a,r,"two\r\nlines"\r\n' * 600 + "c,r,New,York\r\n")
    with pytest.raises(BuildError, match=r"g\.csv, line 1201: expected 3"):
        stage(path)
    assert stage(path, skip_bad_lines=True).edges == {("a", "r", "two\nlines")}


def test_a_line_past_the_limit_is_refused(tmp_path):
    with pytest.raises(BuildError, match=r"line 3: .* 16 MB"):
        stage_files(tmp_path, {"g.tsv": TSV + "a\tr\t" + "b" * 16_000_000 + "\n"})

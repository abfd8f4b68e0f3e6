import pytest

from gqbe.errors import BuildError
from tests.index_server.sources.staged import stage, stage_files, write

EDGE = [("a", "r", "b")]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("n.tsv", "a\tLee, Ann\nb\t\n"),
        ("n.tsv", "a\tLee, Ann\nb\t\nc\t\nd\t\n"),
        ("n.tsv", "b\t\na\tLee, Ann\n"),
        ("n.csv", 'ID,Name\na,"Lee, Ann"\n'),
        ("n.csv", "label;born;entity\nLee, Ann;1970;a\n"),
        ("n.txt", "a\tLee, Ann\r\n"),
    ],
)
def test_a_side_file_names_entities_without_making_them(tmp_path, name, content):
    staged = stage(EDGE, names=write(tmp_path, name, content))
    assert {(id, kind, text) for id, kind, _, text, _ in staged.texts} == {("a", "name", "Lee, Ann")}
    assert not staged.declared


def test_one_file_can_serve_for_names_and_descriptions(tmp_path):
    path = write(tmp_path, "nodes.csv", "id,name,description,alias\na,Ann,a poet,Annie\n")
    staged = stage(EDGE, names=path, descriptions=path, aliases=path)
    assert staged.texts_of("a") == {
        ("name", "", "Ann"),
        ("description", "", "a poet"),
        ("alias", "", "Annie"),
    }


def test_escapes_left_in_names_are_resolved(tmp_path):
    path = write(tmp_path, "n.tsv", 'a\t\\"Lan\\u0161kroun\\" \\ud83d\\ude00\nb\tC:\\users\\ud800\n')
    staged = stage(EDGE, names=path)
    assert (staged.shown("a"), staged.shown("b")) == ('"Lanškroun" 😀', "C:\\users\\ud800")


def test_a_side_file_of_three_columns_is_refused(tmp_path):
    with pytest.raises(BuildError, match="needs two"):
        stage(EDGE, names=write(tmp_path, "n.tsv", "a\tAnn\t1970\n"))


def test_a_table_of_nodes_is_not_read_as_edges(tmp_path):
    staged = stage_files(tmp_path, {"nodes.csv": "Id,Label,born\na,Ann,1970\n"})
    assert (staged.edges, staged.declared) == (set(), {"a"})
    assert staged.texts_of("a") == {("name", "Label", "Ann"), ("value", "born", "1970")}


@pytest.mark.parametrize(("row", "ids"), [("Total,,12", {"a"}), ("Total,Total S.A.,12", {"a", "Total"})])
def test_a_last_row_of_sums_is_no_entity(tmp_path, row, ids):
    assert stage_files(tmp_path, {"nodes.csv": f"id,name,size\na,Acme,12\n{row}\n"}).declared == ids


def test_two_tables_that_number_their_nodes_alike_are_refused(tmp_path):
    files = {"people.csv": "id,name\n1,Ann\n", "films.csv": "id,title\n1,Up\n", "saw.csv": "from,to\n1,1\n"}
    with pytest.raises(BuildError, match=r"id 1 is 'Up' in .*films\.csv, but 'Ann'"):
        stage_files(tmp_path, files)
    assert stage_files(tmp_path, files | {"films.csv": "id,name,born\n1,Ann,1970\n"}).declared == {"1"}


def test_kgtk_names_may_stand_beside_an_edge(tmp_path):
    content = "node1\tlabel\tnode2\tnode2;label\tlabel;label\nQ1\tP1\tQ2\t'Bo'@en\t'knows'@en\n"
    staged = stage_files(tmp_path, {"edges.tsv": content})
    assert (staged.declared, staged.shown("Q2"), staged.shown("P1")) == ({"Q2"}, "Bo", "knows")


def test_kgx_lists_are_split_at_bars(tmp_path):
    content = "id\tcategory\tname\tsynonym\txref\nd\tDrug|Salt\tA|B\tx|y\tX:1|X:2\n"
    staged = stage_files(tmp_path, {"nodes.tsv": content})
    assert {text for *_, text in staged.texts_of("d")} == {"Drug", "Salt", "A|B", "x", "y", "X:1", "X:2"}


def test_kgtk_literals_are_texts(tmp_path):
    rows = [
        "e1 Q1 P1 Q2",
        "e2 Q1 label 'Anna'@de",
        "e3 Q1 label 'Ann'@en",
        r'e4 Q1 note "a,\|b"',
        "e5 Q1 born ^1970-03-04T00:00:00Z/11",
        "e6 Q1 height +1.7Q11573",
        "e7 P1 label 'knows'@en",
        "e8 e1 since Q3",
    ]
    files = {
        "edges.tsv": "\n".join(["id node1 label node2", *rows]).replace(" ", "\t"),
        "nodes.tsv": "id\tlabel\talias\nQ2\t'Bo'@en\t'B'@en|'Bob'@en\n",
    }
    staged = stage_files(tmp_path, files)
    assert (staged.edges, staged.declared) == ({("Q1", "P1", "Q2")}, {"Q1", "Q2"})
    assert [staged.shown(id) for id in ("Q1", "Q2", "P1")] == ["Ann", "Bo", "knows"]
    assert {text for kind, _, text in staged.texts_of("Q1") if kind == "value"} == {
        "a,|b",
        "1970-03-04",
        "1.7",
    }
    assert {text for kind, _, text in staged.texts_of("Q2") if kind == "alias"} == {"B", "Bob"}


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        ("1,5|1.234,25|n/a", "1.5|1234.25|"),
        ("1,234.5|7", "1234.5|7"),
        ("1.234|2.5", "1.234|2.5"),
        ("\u22121.5|(2.5)|3.5-|\uff14", "-1.5|-2.5|-3.5|4"),
        ("(1)|(2)", "(1)|(2)"),
        ("007|12", "007|12"),
        ("1970.0||1980.0", "1970||1980"),
        ("1.0|2.0", "1.0|2.0"),
        ("04.03.2021|5.3.2021 19:30", "2021-03-04|2021-03-05 19:30:00"),
        ("3/4/2021|3/25/2021", "2021-03-04|2021-03-25"),
        ("3/4/2021|25/3/2021", "2021-04-03|2021-03-25"),
        ("4-Mar-2021|March 5, 2021", "2021-03-04|2021-03-05"),
        ("TRUE|False", "true|false"),
        ("1,5|room 2", "1,5|room 2"),
        ("3/4/2021|4/3/2021", None),
        ("1,234|5", None),
    ],
)
def test_a_column_of_values_is_spelt_plainly_unless_it_is_ambiguous(tmp_path, cells, values):
    rows = "".join(f"{id}\tAnn\t{cell}\n" for id, cell in enumerate(cells.split("|")))
    staged = stage_files(tmp_path, {"nodes.tsv": f"id\tname\tx\n{rows}"})
    assert "|".join(staged.shown(id, "value") or "" for id in sorted(staged.declared)) == (values or cells)
    assert staged.has_warning("two ways") == (values is None)

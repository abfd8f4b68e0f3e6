import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

from gqbe.errors import BuildError
from gqbe_common.origins import ColumnOrigin, LinkOrigin, ReferenceOrigin, TableOrigin
from tests.index_server.sources.staged import stage, write

SHOP = """
    CREATE TABLE Customer (Id INTEGER PRIMARY KEY, FirstName, LastName, Title, Photo,
        BossId REFERENCES customer);
    CREATE TABLE Track (Id INTEGER PRIMARY KEY, TrackName, Description);
    CREATE TABLE "Order Line" (CustomerId REFERENCES Customer(id), TrackId REFERENCES Track, Price);
    CREATE VIEW Everyone AS SELECT * FROM Customer;
    INSERT INTO Customer VALUES (1, 'Ann', 'Lee ', 'Dr', x'ff00', NULL), (2, NULL, 'Bo', '', NULL, 1);
    INSERT INTO Track VALUES (7, 'Hey', 'a song');
    INSERT INTO "Order Line" VALUES (1, 7, 0.99), (2, 8, 1), (NULL, 7, 2);
"""


def test_rows_are_entities_and_foreign_keys_are_edges(sqlite_file):
    staged = stage(sqlite_file(SHOP))
    assert staged.declared == {"Customer/1", "Customer/2", "Track/7", *(f"Order Line/{i}" for i in (1, 2, 3))}
    assert staged.edges == {
        ("Customer/2", "Customer.BossId", "Customer/1"),
        ("Order Line/1", "Order Line.CustomerId", "Customer/1"),
        ("Order Line/2", "Order Line.CustomerId", "Customer/2"),
        ("Order Line/1", "Order Line.TrackId", "Track/7"),
        ("Order Line/3", "Order Line.TrackId", "Track/7"),
    }
    assert staged.label_names["Customer.BossId"] == "boss"
    assert staged.has_warning("Order Line.TrackId", "no row of Track in 1 ")


def test_other_columns_are_text(sqlite_file):
    staged = stage(sqlite_file(SHOP))
    assert staged.texts_of("Track/7") == {
        ("type", "", "Track"),
        ("value", "Track.Id", "7"),
        ("name", "Track.TrackName", "Hey"),
        ("description", "Track.Description", "a song"),
    }
    assert (staged.shown("Customer/1"), staged.shown("Customer/2")) == ("Ann Lee", "Bo")
    assert {attribute for _, attribute, _ in staged.texts_of("Customer/1")}.isdisjoint({"Customer.Photo"})
    assert staged.label_names["Customer.Title"] == "Title"


def test_a_link_row_is_one_step_and_has_no_name(sqlite_file):
    staged = stage(sqlite_file(SHOP))
    assert staged.links == {("Customer/1", "Order Line", "Track/7")}
    assert staged.texts_of("Order Line/1") == {
        ("type", "", "Order Line"),
        ("value", "Order Line.Price", "0.99"),
        ("key", "Order Line.TrackId", "7"),  # Another line refers to no track.
    }


def test_each_pair_of_three_keys_is_a_link_unless_the_row_is_a_thing(sqlite_file):
    staged = stage(
        sqlite_file("""
            CREATE TABLE t (id INTEGER PRIMARY KEY); INSERT INTO t VALUES (1), (2), (3);
            CREATE TABLE sale (a REFERENCES t, b REFERENCES t, c REFERENCES t);
            INSERT INTO sale VALUES (1, 2, 3);
            CREATE TABLE film (title, a REFERENCES t, b REFERENCES t);
            INSERT INTO film VALUES ('Up', 1, 2);""")
    )
    assert staged.links == {
        ("t/1", "sale.a.b", "t/2"),
        ("t/1", "sale.a.c", "t/3"),
        ("t/2", "sale.b.c", "t/3"),
    }


def test_a_rows_own_key_stays_text_inside_a_composite_foreign_key(sqlite_file):
    staged = stage(
        sqlite_file("""
            CREATE TABLE land (name, code PRIMARY KEY, seat,
                FOREIGN KEY (code, seat) REFERENCES town(land, name));
            CREATE TABLE town (land REFERENCES land, name, PRIMARY KEY (name, land)) WITHOUT ROWID;
            CREATE TABLE trade (land PRIMARY KEY REFERENCES land, gdp);
            INSERT INTO land VALUES ('France', 'F', 'Paris'); INSERT INTO town VALUES ('F', 'Paris');
            INSERT INTO trade VALUES ('F', 5);""")
    )
    assert ("land/F", "land.seat", "town/Paris/F") in staged.edges
    assert {text for _, _, text in staged.texts_of("land/F")} == {"land", "France", "F"}
    assert staged.shown("land/F", "alias") == "F"
    assert staged.texts_of("town/Paris/F") == {("type", "", "town"), ("name", "town.name", "Paris")}
    assert staged.texts_of("trade/F") == {("type", "", "trade"), ("value", "trade.gdp", "5")}


def test_any_key_gives_a_distinct_id(sqlite_file):
    path = sqlite_file("""CREATE TABLE "it's" (k PRIMARY KEY); CREATE TABLE u (rowid);
        INSERT INTO "it's" VALUES ('a/b'), ('a%2Fb'), (x'00ff'), (NULL), (NULL);
        INSERT INTO u VALUES (9), (9);""")
    keys = ["a%2Fb", "a%252Fb", "00ff", "%004", "%005"]
    assert stage(path).declared == {"u/1", "u/2", *(f"it's/{key}" for key in keys)}


def test_a_key_to_a_unique_column_matches_as_sqlite_does(sqlite_file):
    staged = stage(
        sqlite_file("""
            CREATE TABLE p (id INTEGER PRIMARY KEY, mail TEXT COLLATE NOCASE UNIQUE);
            CREATE TABLE c (mail REFERENCES p(mail), id TEXT REFERENCES p, lost REFERENCES nowhere);
            INSERT INTO p VALUES (4, 'a@b'); INSERT INTO c VALUES ('A@B', '4', 'kept');""")
    )
    assert staged.edges == {("c/1", "c.mail", "p/4"), ("c/1", "c.id", "p/4")}
    assert staged.shown("c/1", "value") == "kept"
    assert staged.has_warning("c(lost)", "nowhere")


@pytest.mark.parametrize(
    ("table", "rows", "name"),
    [
        ("people (name, surname)", "('Ann', 'Lee')", "Ann Lee"),
        ("cities (city_id INTEGER PRIMARY KEY, city)", "(1, 'Rome')", "Rome"),
        ("firms (company_name, contact_name)", "('Acme', 'Ann')", "Acme"),
        ("regions (RegionDescription)", "('East')", "East"),
        ("words (spelling PRIMARY KEY)", "('jazz')", "jazz"),
        ("users (id INTEGER PRIMARY KEY, mail UNIQUE, handle)", "(1, 'a@b.org', 'mira')", "mira"),
        ("cars (id INTEGER PRIMARY KEY, colour, plate UNIQUE)", "(1, 'red', 'AB 123')", "AB 123"),
        ("files (id INTEGER PRIMARY KEY, digest UNIQUE)", "(1, '9f86d081884c7d659a2feaa0c55ad015')", None),
        ("orders (ship_name)", "('Acme'), ('Acme')", None),
        ("population (population)", "(5)", None),
    ],
)
def test_rows_are_named_by_general_rules(sqlite_file, table, rows, name):
    staged = stage(sqlite_file(f"CREATE TABLE {table}; INSERT INTO {table.split()[0]} VALUES {rows}"))
    assert staged.shown(min(staged.declared)) == name


def test_a_full_text_index_is_not_data(sqlite_file):
    path = sqlite_file("""CREATE TABLE t (a); CREATE VIRTUAL TABLE f USING fts5(a);
        INSERT INTO t VALUES (1); INSERT INTO f VALUES ('word');""")
    assert stage(path).declared == {"t/1"}


def test_text_in_another_encoding_needs_the_option(sqlite_file):
    path = sqlite_file("CREATE TABLE t (name); INSERT INTO t VALUES (CAST(x'5a6feb' AS TEXT))")
    with pytest.raises(BuildError, match="table t: the text is not UTF-8"):
        stage(path)
    assert stage(path, encoding="cp1252").shown("t/1") == "Zoë"


def test_rows_of_two_databases_are_never_merged(sqlite_file, tmp_path):
    path = sqlite_file(SHOP)
    with pytest.raises(BuildError, match="two rows would have the id 'Customer/"):
        stage(path, write(tmp_path, "copy.db", path.read_bytes()))


def test_the_database_is_left_as_it_was(sqlite_file):
    path = sqlite_file(SHOP)
    before = path.read_bytes()
    stage(path)
    assert (path.read_bytes(), list(path.parent.iterdir())) == (before, [path])


def test_a_table_named_like_a_full_text_indexs_own_is_kept(sqlite_file):
    path = sqlite_file("""CREATE TABLE doc_content (id INTEGER PRIMARY KEY, body); CREATE TABLE doc_node (a);
        CREATE VIRTUAL TABLE doc USING fts5(body, content=doc_text); CREATE TABLE doc_text (body);
        INSERT INTO doc_content VALUES (1, 'mine'); INSERT INTO doc_node VALUES (1);""")
    assert stage(path).declared == {"doc_content/1", "doc_node/1"}


@pytest.mark.parametrize("child", ["INTEGER", "TEXT", "REAL"])
@pytest.mark.parametrize(
    "parent", ["INT", "TEXT", "REAL", "NUMERIC", "TEXT COLLATE NOCASE", "TEXT COLLATE RTRIM"]
)
def test_a_reference_matches_what_sqlite_matches(sqlite_file, parent, child):
    words = ", ('ab'), ('É')" * parent.startswith("TEXT")
    path = sqlite_file(f"""CREATE TABLE p (k {parent} UNIQUE); CREATE TABLE c (k {child} REFERENCES p(k));
        INSERT OR IGNORE INTO p VALUES ('7'), ('007'), ('7.0'), ('08'), (-2.5), (100),
            (9007199254740993){words};
        INSERT INTO c VALUES (7), ('007'), (7.0), (8), ('-2.50'), ('+100'), (10), (9007199254740992),
            ('AB'), ('ab  '), ('é'), (NULL)""")
    with closing(sqlite3.connect(path)) as db:
        pairs = db.execute("SELECT c.rowid, p.rowid FROM c JOIN p ON p.k = +c.k").fetchall()
    assert stage(path).edges == {(f"c/{row}", "c.k", f"p/{target}") for row, target in pairs}


def test_origins_say_where_everything_came_from(sqlite_file):
    origins = stage(sqlite_file(SHOP)).origins
    customer = origins.tables["Customer"]
    assert customer.columns[:3] == ["Id", "FirstName", "LastName"]
    assert "BossId" in customer.columns
    assert replace(customer, columns=[]) == TableOrigin(
        "sqlite", "", "Customer", ["Id"], ["FirstName", "LastName"], key_storages=["number"]
    )
    assert origins.columns["Customer.LastName"] == ColumnOrigin(
        "Customer", "LastName", "text", padded=True, padding=" "
    )
    assert origins.columns["Order Line.Price"] == ColumnOrigin("Order Line", "Price", "number", padding="")
    assert origins.references["Customer.BossId"] == ReferenceOrigin(
        "Customer", ["BossId"], "Customer", ["Id"], [""], is_intact=True, readings=[""]
    )
    assert origins.links == {"Order Line": LinkOrigin("Order Line.CustomerId", "Order Line.TrackId")}


def test_a_float_keeps_every_digit(sqlite_file):
    staged = stage(sqlite_file("CREATE TABLE t (x REAL); INSERT INTO t VALUES (0.1 + 0.2), (100), (1.5e30)"))
    assert [staged.shown(f"t/{row}", "value") for row in (1, 2, 3)] == [
        "0.30000000000000004",
        "100",
        "1.5e+30",
    ]


def test_a_file_may_be_given_by_its_url(sqlite_file):
    path = sqlite_file(SHOP, "shop.db")
    assert stage(f"sqlite:///{path}").edges == stage(path).edges


def test_a_collation_that_only_its_writer_had_is_no_obstacle(tmp_path):
    with closing(sqlite3.connect(tmp_path / "phone.db")) as db:
        db.create_collation("LOCALIZED", lambda a, b: (a > b) - (a < b))
        db.executescript("CREATE TABLE t (name TEXT COLLATE LOCALIZED UNIQUE); INSERT INTO t VALUES ('Ann')")
    assert stage(tmp_path / "phone.db").shown("t/1") == "Ann"

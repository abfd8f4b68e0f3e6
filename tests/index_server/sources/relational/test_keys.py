import pytest

from gqbe.errors import BuildError
from tests.index_server.sources.staged import stage


@pytest.fixture
def keys_of(sqlite_file):
    """The keys of tables such as `authors="id name"`, with rows that would fit any key, or with their own."""

    def find(tables, **options):
        script = ""
        for table in tables:
            heading, _, rows = table.partition(":")
            name, columns = heading.split(maxsplit=1)
            others = columns.count(",")
            rows = rows or ", ".join(f"({row}{f', {row // 2 + 1}' * others})" for row in (1, 2, 3))
            script += f"CREATE TABLE {name} ({columns}); INSERT INTO {name} VALUES {rows};"
        origins = stage(sqlite_file(script), **options).origins
        return {
            f"{key.table}.{'+'.join(key.columns)}={key.parent}.{'+'.join(key.parent_columns)}"
            for key in origins.references.values()
        }

    return find


@pytest.mark.parametrize(
    ("column", "parent", "target"),
    [
        ("author_id", "authors", "id"),
        ("AuthorID", "tblAuthor", "AuthorID"),
        ("authorid", "authors", "id"),
        ("id_author", "authors", "id"),
        ("category_id", "categories", "id"),
        ("movie_id", "movies", "id"),
        ("status_id", "order_statuses", "id"),
        ("address_id", "addresses", "id"),
        ("person_id", "people", "id"),
        ("home_team_id", "teams", "id"),
        ("player1_id", "players", "id"),
        ("station_from_id", "stations", "id"),
        ("dept_no", "departments", "id"),
        ("publisher", "publishers", "id"),
        ("isbn", "editions", "isbn"),
        ("created_by", "users", "id"),
        ("owner_id", "users", "id"),
        ("customer_key", "dim_customer", "customer_key"),
    ],
)
def test_a_name_proposes_a_key(keys_of, column, parent, target):
    found = keys_of([f"things id, {column}", f"{parent} {target}, size", "others id, size"])
    assert found == {f"things.{column}={parent}.{target}"}


@pytest.mark.parametrize(
    ("column", "parent"),
    [
        ("employees", "employees"),
        ("employee_count", "employees"),
        ("num_employee", "employees"),
        ("number_of_rooms", "rooms"),
        ("rooms_number", "rooms"),
        ("staff", "staff"),
        ("sort_order", "orders"),
        ("price_per_item", "items"),
        ("quantity", "items"),
        ("paid", "payments"),
        ("user_id", "user_settings"),
        ("api_id", "applications"),
        ("size", "others"),
    ],
)
def test_numbers_that_happen_to_fit_are_no_key(keys_of, column, parent):
    assert keys_of([f"things id, {column}", f"{parent} id, size"]) == set()


def test_values_must_bear_a_name_out(keys_of):
    tables = [
        "authors id",
        "shops id: (1), (1), (2)",
        "books id, author_id, shop_id: (1, 7, 1), (2, 8, 2), (3, 1, 2)",
    ]
    assert keys_of(tables) == set()


def test_a_key_that_is_expected_but_does_not_hold_is_explained(sqlite_file):
    staged = stage(
        sqlite_file(
            "CREATE TABLE shops AS SELECT 1 AS id UNION ALL SELECT 1; CREATE TABLE t AS SELECT 1 AS shop_id"
        )
    )
    assert staged.has_warning("t.shop_id is no key to shops.id", "not unique")


def test_a_table_may_refer_to_itself(keys_of):
    found = keys_of(["employees id, manager_id", "topics topic_id, parent_id, next_topic_id"])
    assert found == {
        "employees.manager_id=employees.id",
        "topics.parent_id=topics.topic_id",
        "topics.next_topic_id=topics.topic_id",
    }


def test_of_two_tables_with_one_key_the_one_it_is_named_after_is_the_parent(keys_of):
    found = keys_of(["details school_id, size", "schools school_id, size", "pupils id, school_id"])
    assert found == {"details.school_id=schools.school_id", "pupils.school_id=schools.school_id"}


def test_a_row_may_be_referred_to_by_its_name(keys_of):
    tables = [
        "authors id, name: (1, 'Ann'), (2, 'Bo')",
        "books id, name, author: (1, 'Ann', 'Bo'), (2, 'Bo', 'Bo')",
    ]
    assert keys_of(tables) == {"books.author=authors.name"}


@pytest.mark.parametrize(
    ("codes", "is_key"),
    [
        (["OSL", "LHR", "CDG", "FCO", "AMS"], True),
        ([1007, 2950, 4411, 7302, 9001], True),
        ([1, 2, 3, 4, 5], False),
    ],
)
def test_values_that_fit_by_no_chance_make_a_key_alone(keys_of, codes, is_key):
    airports = ", ".join(f"({code!r})" for code in codes)
    flights = ", ".join(f"({row}, {code!r})" for row, code in enumerate(codes * 2))
    found = keys_of([f"airports code: {airports}", f"flights id, origin_id: {flights}"])
    assert found == ({"flights.origin_id=airports.code"} if is_key else set())


def test_a_key_may_have_several_columns(keys_of):
    rooms = "rooms building, room_no, seats: ('East', 1, 9), ('East', 2, 9), ('West', 1, 9)"
    found = keys_of([rooms, "lessons id, building, room_no: (1, 'West', 1), (2, 'East', 2)"])
    assert found == {"lessons.building+room_no=rooms.building+room_no"}


def test_options_add_and_remove_keys(keys_of):
    tables = ["people id PRIMARY KEY", "shops id", "books id, writer, shop_id, seller REFERENCES people"]
    found = keys_of(tables, keys=["Books.Writer=people"], no_keys=["books.shop_id", "books.seller"])
    assert found == {"books.writer=people.id"}


@pytest.mark.parametrize(
    "key", ["books.writer=nobody.id", "books.typo=people.id", "books.writer=people", "books"]
)
def test_a_key_that_names_nothing_is_refused(keys_of, key):
    with pytest.raises(BuildError, match=f"--key {key} matches nothing"):
        keys_of(["people id", "books id, writer"], keys=[key])


def test_a_primary_key_that_is_given_must_be_unique(keys_of):
    with pytest.raises(BuildError, match=r"books\.size does not tell"):
        keys_of(["books id, size"], keys=["books.size"])


def test_two_tables_of_yearly_figures_do_not_refer_to_each_other(keys_of):
    rows = "(1, 2023, 5), (1, 2024, 5), (2, 2024, 5)"
    tables = ["shops id", f"sales shop_id, year, amount, PRIMARY KEY (shop_id, year): {rows}"]
    found = keys_of([*tables, "fees id, shop_id, year: (1, 1, 2023), (2, 1, 2024)"])
    assert found == {"sales.shop_id=shops.id", "fees.shop_id=shops.id"}


@pytest.mark.parametrize("stamp", ["{}_202405011230", "{}_2024_05_01_export", "export_{}_v2", "{}20240501"])
def test_the_stamp_of_an_export_hides_no_key(keys_of, stamp):
    customers, orders = stamp.format("customers"), stamp.format("orders")
    found = keys_of([f"{customers} id, size", f"{orders} id, customer_id"])
    assert found == {f"{orders}.customer_id={customers}.id"}


def test_a_table_of_one_year_refers_to_its_namesake(keys_of):
    found = keys_of(["players player_id, size", "players_2020 player_id, goals"])
    assert found == {"players_2020.player_id=players.player_id"}


@pytest.mark.parametrize("none", ["0", "-1", "'NULL'", "''"])
def test_a_mark_may_stand_for_no_row(sqlite_file, none):
    rows = f"(1, {none}), (2, {none}), (3, 1)"
    staged = stage(sqlite_file(f"CREATE TABLE t (id PRIMARY KEY, parent_id); INSERT INTO t VALUES {rows}"))
    assert (staged.edges, staged.warnings) == ({("t/3", "t.parent_id", "t/1")}, [])


def test_a_flag_is_no_key(keys_of):
    assert keys_of(["users id, manager: (1, 0), (2, 1), (3, 0)"]) == set()


def test_a_prefix_on_all_columns_hides_no_key(keys_of):
    pairs = [(film, (film + step) % 12) for film in range(12) for step in (0, 5)]
    ids = ", ".join(f"({row}, 'N{row}')" for row in range(12))
    found = keys_of(
        [
            f"film f_filmkey, f_name: {ids}",
            f"cinema c_cinekey, c_name: {ids}",
            f"licence li_filmkey, li_cinekey, li_fee: {', '.join(f'({a}, {b}, 5)' for a, b in pairs)}",
            f"showing s_seats, s_filmkey, s_cinekey: {', '.join(f'(9, {a}, {b})' for a, b in pairs * 2)}",
        ]
    )
    assert found == {
        "licence.li_filmkey=film.f_filmkey",
        "licence.li_cinekey=cinema.c_cinekey",
        "showing.s_filmkey=film.f_filmkey",
        "showing.s_cinekey=cinema.c_cinekey",
        "showing.s_filmkey+s_cinekey=licence.li_filmkey+li_cinekey",
    }


def test_a_name_that_says_nothing_is_a_key_if_the_row_leads_back(keys_of):
    clubs = ", ".join(f"({club}, {2 * club}, {club + 3})" for club in range(1, 7))
    players = ", ".join(f"({player}, {(player + 1) // 2})" for player in range(1, 13))
    found = keys_of([f"clubs id, captain, titles: {clubs}", f"players id, club_id: {players}"])
    assert found == {"players.club_id=clubs.id", "clubs.captain=players.id"}


def test_a_likely_key_is_offered_but_not_added(sqlite_file):
    staged = stage(
        sqlite_file("""
            CREATE TABLE carriers (id PRIMARY KEY); INSERT INTO carriers VALUES (1), (2), (3);
            CREATE TABLE orders (id PRIMARY KEY, via, quantity);
            INSERT INTO orders VALUES (11, 1, 1), (12, 2, 2), (13, 3, 3), (14, 1, 1)""")
    )
    assert not staged.edges
    assert any(each.endswith("right: --key orders.via=carriers.id.") for each in staged.warnings)

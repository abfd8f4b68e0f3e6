import pytest

from gqbe.errors import BuildError
from tests.index_server.sources.relational.shop import SHOP
from tests.index_server.sources.staged import stage, stage_files

RANDOM = "zq81kkd0c3Xw"
LONG = "9f86d081884c7d659a2feaa0c55ad015"
UUID = "3f2b8c1e-7a4d-4e9b-8c55-0d1e2f3a4b5c"


def is_kept(sqlite_file, place, value):
    table, column = place.split(".") if "." in place else ("things", place)
    path = sqlite_file(f"""CREATE TABLE {table} (n, "{column}"); INSERT INTO {table} VALUES (1, '{value}')""")
    staged = stage(path)
    kept = value in repr((staged.texts, staged.declared))
    assert kept != staged.has_warning("secrets", f"{table}.{column}")
    return kept


@pytest.mark.parametrize(
    "column",
    [
        *["password", "PASSWD", "Pwd", "user_pass", "PasswordHash", "encrypted_password", "password_digest"],
        *["password_salt", "passwordhash", "pw_hash", "Login Password", "password2", "api_key", "APIKey"],
        *["access_token", "reset_password_token", "client_secret", "private_key", "aws_secret_access_key"],
        *["totp_secret", "api_keys.key", "passwords", "user_password_md5", "api_key_prod", "totp_seed"],
        *["password_sha256_v2", "smtp_password_gmail", "mfa_secret_base32", "2fa_seed", "ApiKeyStaging"],
        *["refresh_token_for_google", "wallet_seed_phrase", "password_hint", "card_cvv"],
    ],
)
def test_some_names_are_enough(sqlite_file, column):
    assert not is_kept(sqlite_file, column, "sesame")


@pytest.mark.parametrize(
    ("column", "value"),
    [
        ("token", RANDOM),
        ("github_token", RANDOM),
        ("salt", RANDOM),
        ("secret", RANDOM),
        ("tokens.value", RANDOM),
        ("session_id", LONG),
        ("PHPSESSID", LONG),
        ("sessions.id", UUID),
        ("sid", LONG),
        ("session_cookie", LONG),
        ("api_key_for_owner", LONG),
        ("token_github", LONG),
        ("secret_for_webhooks", LONG),
        ("seed", "JBSWY3DPEHPKPXPQ"),
        ("stripe_key", LONG),
        ("licenses.key", UUID),
        ("acme_key", "Zk3vQ9xLm2Pw8RtY5bNc7HdJ"),
        ("cards.hash", "{SSHA}" + LONG),
        ("hash", "$2b$12$" + "a" * 53),
        ("login", "pbkdf2_sha256$600000$" + "a" * 40),
        ("data", "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2ln"),
    ],
)
def test_elsewhere_the_values_decide(sqlite_file, column, value):
    assert not is_kept(sqlite_file, column, value)


@pytest.mark.parametrize(
    ("column", "value"),
    [
        ("token", "running"),
        ("salt", "0.75"),
        ("pass", "Brenner"),
        ("secret_identity", "Clark Kent"),
        ("password_changed_at", "2024-03-04"),
        ("has_password", "yes"),
        ("token_count", "4096"),
        ("passport", "X1234567"),
        ("commit_hash", "9f86d081884c7d659a2feaa0c55ad015"),
        ("settings.key", "colour"),
        ("songs.key", "F#m7"),
        ("seed", "12"),
        ("seed", "1234567890123456789"),
        ("seed_variety", "Pioneer3394"),
        ("session_id", "17"),
        ("session_id", "SESS000000000123"),
        ("session", "2024-spring-plenary-01"),
        ("customer_key", LONG),
        ("public_key", "Zk3vQ9xLm2Pw8RtY5bNc7HdJ"),
        ("inchi_key", "BSYNRYMUTXBXSQ-UHFFFAOYSA-N"),
        ("api_key_id", UUID),
        ("api_key_name", "staging"),
        ("token_address", f"0x{LONG}"),
        ("password_min_length", "12"),
        ("login_password_failures", "3"),
        ("pass_yards", "312"),
        ("pin", "560001"),
    ],
)
def test_what_only_sounds_like_a_secret_stays(sqlite_file, column, value):
    assert is_kept(sqlite_file, column, value)


@pytest.mark.parametrize("key", ["token", "session_key"])
def test_a_secret_key_joins_rows_but_is_in_no_id(sqlite_file, key):
    path = sqlite_file(f"""CREATE TABLE sessions ({key} PRIMARY KEY);
        INSERT INTO sessions VALUES ('{RANDOM}');
        CREATE TABLE carts (owner PRIMARY KEY REFERENCES sessions); INSERT INTO carts VALUES ('{RANDOM}');
        CREATE TABLE a_log (cart PRIMARY KEY REFERENCES carts); INSERT INTO a_log VALUES ('{RANDOM}')""")
    staged = stage(path)
    assert staged.edges == {("carts/1", "carts.owner", "sessions/1"), ("a_log/1", "a_log.cart", "carts/1")}
    assert RANDOM not in repr(staged) + repr(stage(path, exclude=["sessions"]))


def test_only_its_full_name_brings_a_secret_back(sqlite_file):
    path = sqlite_file(SHOP)
    assert "hunter2" in repr(stage(path, include=["employee.password"]))
    assert "hunter2" not in repr(stage(path, include=["Employee", "Employee.*"]))


def test_tables_and_columns_can_be_excluded(sqlite_file):
    path = sqlite_file(SHOP)
    staged = stage(path, exclude=["invoice*", "*.LastName", "Track.ArtistId"])
    assert set(staged.origins.tables) == {"Artist", "Employee", "Track"}
    assert staged.edges == {("Employee/2", "Employee.ReportsTo", "Employee/1")}
    assert "Lee" not in repr(staged)
    assert stage(path, exclude=["*"], include=["Artist"]).declared == {"Artist/1", "Artist/2", "Artist/3"}


def test_an_exclusion_that_matches_nothing_is_refused(sqlite_file):
    with pytest.raises(BuildError, match=r"--exclude Employee\.Salery matches nothing"):
        stage(sqlite_file(SHOP), exclude=["Employee.Salery"])


def test_an_undeclared_reference_to_a_secret_is_hidden_too(sqlite_file):
    path = sqlite_file(f"""CREATE TABLE sessions (session_key PRIMARY KEY); CREATE TABLE carts (session_id);
        INSERT INTO sessions VALUES ('{RANDOM}'); INSERT INTO carts VALUES ('{RANDOM}')""")
    staged = stage(path)
    assert staged.edges == {("carts/1", "carts.session_id", "sessions/1")}
    assert RANDOM not in repr(staged)


def test_the_sessions_of_a_conference_and_the_hashed_keys_of_a_warehouse_stay(sqlite_file):
    staged = stage(
        sqlite_file(f"""CREATE TABLE sessions (id PRIMARY KEY, title); CREATE TABLE talks (session_id);
        INSERT INTO sessions VALUES ('{UUID}', 'Opening'); INSERT INTO talks VALUES ('{UUID}');
        CREATE TABLE clients (client_key PRIMARY KEY); CREATE TABLE sales (client_key);
        INSERT INTO clients VALUES ('{LONG}'); INSERT INTO sales VALUES ('{LONG}')""")
    )
    assert {parent for _, _, parent in staged.edges} == {f"sessions/{UUID}", f"clients/{LONG}"}
    assert not staged.warnings


@pytest.mark.parametrize("others", ["name, user_id", "title, expires"])
def test_a_login_session_may_have_a_name(sqlite_file, others):
    script = f"CREATE TABLE sessions (id, {others}); INSERT INTO sessions VALUES ('{LONG}', 'Laptop', 1)"
    assert LONG not in repr(stage(sqlite_file(script)))


def test_what_a_secret_refers_to_is_one_too(sqlite_file):
    staged = stage(
        sqlite_file(f"""CREATE TABLE visits (code PRIMARY KEY); INSERT INTO visits VALUES ('{LONG}');
        CREATE TABLE carts (session_id REFERENCES visits); INSERT INTO carts VALUES ('{LONG}')""")
    )
    assert staged.edges == {("carts/1", "carts.session_id", "visits/1")}
    assert LONG not in repr(staged)


SETTINGS = {
    "smtp_password": ("sesame", False),
    "mail.smtp.pass": ("sesame2", False),
    "STRIPE_API_KEY": ("abc", False),
    "maps/key": (LONG, False),
    "secret": ("open_wide", False),
    "site_name": ("Harbour", True),
    "password_min_length": ("12", True),
    "smtp_use_password": ("true", True),
    "sort_key": ("price", True),
    "random_seed": ("42", True),
}


@pytest.mark.parametrize(
    "table", ["settings(key, value)", "wp_usermeta(meta_key, meta_value)", "config(what, content)"]
)
def test_a_table_of_settings_loses_only_its_secrets(sqlite_file, table):
    rows = ", ".join(f"('{name}', '{value}')" for name, (value, _) in SETTINGS.items())
    path = sqlite_file(f"CREATE TABLE {table}; INSERT INTO {table} VALUES {rows}")
    staged, column = stage(path), f"{table.split('(')[0]}.{table.split()[-1][:-1]}"
    texts = {text for *_, text, _ in staged.texts}
    assert {name: (value, value in texts) for name, (value, _) in SETTINGS.items()} == SETTINGS
    assert texts >= SETTINGS.keys()
    assert staged.has_warning("masked", column)
    assert "sesame" in repr(stage(path, include=[column]))


def test_a_table_of_other_names_and_values_keeps_its_salt(tmp_path):
    staged = stage_files(tmp_path, {"recipe.csv": "name,value\nsalt,1 tsp\npass,Brenner\n"}, tables=True)
    assert {text for *_, text, _ in staged.texts} >= {"1 tsp", "Brenner"}


def stage_notes(tmp_path, *notes):
    cells = "".join('{},"{}"\n'.format(place, note.replace('"', '""')) for place, note in enumerate(notes))
    staged = stage_files(tmp_path, {"notes.csv": f"id,note\n{cells}"}, tables=True)
    return [text for owner, _, name, text, _ in sorted(staged.texts) if name == "notes.note"]


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ("postgresql://app:{}@db.example:5432/shop", "sesame"),
        ("redis://:{}@cache.example", "p@ss"),
        ("https://app:{}@a.example/", "pa/ss"),
        ("https://{}@git.example/repo", LONG),
        ("https://a.example/feed?page=2&access_token={}&lang=en", "sesame"),
        ("https://a.example/map?key={}", LONG),
        ("https://a.example/file?X-Amz-Signature={}", LONG),
        ("https://a.example/cart;jsessionid={}", LONG),
        ("https://a.example/reset-password/{}", LONG),
        ("https://hooks.{}", f"chat.example/services/T0/{LONG}"),
        ("Server=db;User Id=app;Password={};Encrypt=true", "sesame"),
        ('[{{"name": "DB_PASSWORD", "value": "{}"}}]', "sesame"),
        ("Authorization: Bearer {}", LONG),
        ("Her password: {} (do not share)", "hunter2"),
        ("call with {} and wait", f"sk_live_{LONG}"),
        ("old login {}", "$2b$12$" + "a" * 53),
    ],
)
def test_a_secret_inside_a_text_is_masked_in_any_row(tmp_path, text, secret):
    assert stage_notes(tmp_path, "a", "b", text.format(secret)) == ["a", "b", text.format("[secret 1]")]


def test_a_secret_inside_json_is_masked(sqlite_file):
    documents = [f'{{"theme": "dark", "smtp": {{"password": "two words"}}, "hook": "a?token={LONG}"}}', "{}"]
    rows = ", ".join(f"('{document}')" for document in [*documents, '{"cvv": 4321, "size": 5}'])
    shown = repr(stage(sqlite_file(f"CREATE TABLE t (prefs); INSERT INTO t VALUES {rows}")))
    assert [text in shown for text in ("dark", "words", LONG, "4321")] == [True, False, False, False]


def test_json_with_a_secret_that_no_mask_covers_keeps_only_its_other_fields(sqlite_file):
    document = '{"theme": "dark", "recovery_codes": ["sesame", "swordfish"]}'
    path = sqlite_file(f"CREATE TABLE t (prefs); INSERT INTO t VALUES ('{document}')")
    staged = stage(path)
    assert {text for _, name, text in staged.texts_of("t/1") if name} == {"dark"}
    assert staged.has_warning("secrets", "t.prefs.recovery_codes")
    assert "sesame" in repr(stage(path, include=["t.prefs"]))


@pytest.mark.parametrize("id", ["id", ":ID"])
def test_a_table_of_nodes_keeps_its_secrets_too(tmp_path, id):
    files = {
        "users.csv": f"{id},name,password,seed,feed\nu1,Ann,sesame,3,a?token={LONG}\nu2,Bo,,4,b\n",
        "follows.csv": ("source,target" if id == "id" else ":START_ID,:END_ID") + "\nu1,u2\n",
    }
    staged = stage_files(tmp_path, files)
    assert {text for *_, text in staged.texts_of("u1")} == {"Ann", "3", "a?token=[secret]"}
    assert staged.has_warning("--include users.password")
    assert "sesame" in repr(stage_files(tmp_path, files, include=["users.password"]))


def test_texts_that_only_speak_of_secrets_stay(tmp_path):
    notes = [
        "Password: must be changed monthly",
        "The Secret: Dare to Dream",
        "https://a.example:8080/@ann/posts?key=F&token=2&mail=a@b.example",
        f"https://a.example/commit/{LONG}?session_id=17",
        "ssh://git@git.example/repo",
        "Basic Instinct, seed=42, pass: 75%",
        "sk-learn-is-a-library-for-machine-learning-in-python",
    ]
    assert stage_notes(tmp_path, *notes) == notes


def test_keys_that_are_masked_still_differ_and_join(sqlite_file):
    urls = ", ".join(f"('x?password={word}')" for word in ("sesame", "swordfish"))
    staged = stage(
        sqlite_file(f"""CREATE TABLE feeds (url PRIMARY KEY); INSERT INTO feeds VALUES {urls};
        CREATE TABLE reads (feed REFERENCES feeds); INSERT INTO reads VALUES {urls}""")
    )
    assert {parent for *_, parent in staged.edges} == {f"feeds/x?password=[secret {n}]" for n in (1, 2)}


@pytest.mark.parametrize("excluded", ["patients", "patients.ssn"])
@pytest.mark.parametrize("column", ["who REFERENCES patients", "ssn", "patient_ssn", "patient", "PatientID"])
def test_an_excluded_key_is_left_out_wherever_it_is_repeated(sqlite_file, tmp_path, excluded, column):
    name = column.split()[0]
    path = sqlite_file(f"""CREATE TABLE patients (ssn PRIMARY KEY, name);
        CREATE TABLE visits ({column}, ward, PRIMARY KEY ({name}, ward));
        INSERT INTO patients VALUES ('903-55', 'Ann'); INSERT INTO visits VALUES ('903-55', 'East')""")
    files = {"patients.csv": "ssn,name\n903-55,Ann\n", "visits.csv": f"ward,{name}\nEast,903-55\n"}
    results = [stage(path, exclude=[excluded])]
    if name == column:
        results.append(stage_files(tmp_path, files, tables=True, exclude=[excluded]))
    for staged in results:
        assert "903-55" not in repr(staged)
        assert "East" in repr(staged)
        assert staged.has_warning("repeat a key", f"visits.{name}")
    assert "903-55" in repr(stage(path, exclude=["patients"], include=[f"visits.{name}"]))


def test_what_an_excluded_table_only_borrows_stays(sqlite_file):
    path = sqlite_file("""CREATE TABLE lands (code PRIMARY KEY, capital,
            FOREIGN KEY (code, capital) REFERENCES towns (land, name));
        CREATE TABLE towns (land REFERENCES lands, name, PRIMARY KEY (land, name));
        CREATE TABLE land_notes (land_id, note); CREATE TABLE trips (land_id);
        INSERT INTO lands VALUES ('FR', 'Paris'); INSERT INTO trips VALUES ('FR')""")
    staged = stage(path, exclude=["towns", "land_notes"])
    assert staged.edges == {("trips/1", "trips.land_id", "lands/FR")}
    assert "Paris" not in repr(staged)

"""URLs, passwords, option files and TLS. Every address here is that of a server that the tests started."""

import sys
import traceback
from urllib.parse import quote

import pytest

from gqbe.errors import BuildError
from index_server.sources.relational.catalogues.url import is_server_url, parse_url
from tests.databases.servers import PASSWORD
from tests.index_server.sources.staged import stage, write

ONE_ROW = "CREATE TABLE t (a INT); INSERT INTO t VALUES (1)"


@pytest.fixture(autouse=True)
def home(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("PGPASSWORD", "MYSQL_PWD"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(
    params=[pytest.param(name, marks=pytest.mark.slow) for name in ("postgresql", "mysql", "mariadb")]
)
def served(request):
    return request.getfixturevalue(request.param).create(ONE_ROW)


def refusal(url, **options):
    with pytest.raises(BuildError) as raised:
        stage(url, **options)
    return "".join(traceback.format_exception(raised.value))


def is_read(url):
    return stage(url).declared == {"t/1"}


def without_password(database):
    return database.source.replace(f":{PASSWORD}", "")


def test_a_password_may_be_in_the_drivers_variable_or_file(served, monkeypatch, tmp_path):
    url, variable = without_password(served), "PGPASSWORD" if served.dialect == "postgres" else "MYSQL_PWD"
    assert f"Give the password in {variable}" in refusal(url)
    with monkeypatch.context() as patch:
        patch.setenv(variable, PASSWORD)
        assert is_read(url)
    for name, text in ((".pgpass", f"*:*:*:*:{PASSWORD}"), (".my.cnf", f"[client]\npassword={PASSWORD}")):
        write(tmp_path, name, text).chmod(0o600)
    assert is_read(url)


def test_no_message_holds_the_password(served):
    bare = without_password(served)
    messages = [
        refusal(f" {served.source}_missing\n"),
        refusal(served.source.replace(PASSWORD, f"{PASSWORD}-wrong")),
        refusal(f"{bare}?password={PASSWORD}@{PASSWORD}"),
        refusal(f"{bare}?password=a&{PASSWORD.replace('-', '_')}=b"),
        refusal(f"{served.source}?no_such_option=1"),
        refusal(served.source, exclude=["t"]),
    ]
    assert [message for message in messages if "s3cret" in message or bare not in message] == []
    assert "no_such_option" in messages[4]
    assert is_read(f" {served.source}\n")


@pytest.mark.parametrize("password", ["a@b", "x/y?z#+:", "12/3", "pä€"])
def test_a_password_may_hold_any_character(served, password):
    user = f"u{abs(hash(password))}"
    served.run(
        f"CREATE USER {user} PASSWORD '{password}'; GRANT SELECT ON t TO {user}"
        if served.dialect == "postgres"
        else f"CREATE USER {user} IDENTIFIED BY '{password}'; GRANT SELECT ON t TO {user}"
    )
    scheme, place = served.source.split(":")[0], served.source.split("@")[1]
    assert is_read(f"{scheme}://{user}:{password.replace('@', '%40')}@{place}")
    assert is_read(f"{scheme}://{place}?user={user}&password={password}")


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://me:{0}@{0}@127.0.0.1/shop",
        "postgresql://me:{0}@{0}?a={0}@127.0.0.1/shop",
        "postgresql://me:{0}@127.0.0.1:port/shop",
        "postgresql://127.0.0.1:1/shop?oops&password=a@{0}",
        "postgresql:/me:{0}@127.0.0.1/shop",
        "postgresql://me:{0}/shop",
        "'postgresql://me:{0}@127.0.0.1/shop'",
        "DATABASE_URL=mysql://me:{0}@127.0.0.1/shop",
        "jdbc:mysql://127.0.0.1/shop?password={0}",
        " mssql://me:{0}@127.0.0.1/shop",
        "me:{0}@tcp(127.0.0.1)/shop",
        "dbname=shop password={0}",
    ],
)
def test_a_url_that_cannot_be_read_is_not_repeated(url):
    text = url.format(PASSWORD)
    assert is_server_url(text)
    with pytest.raises(BuildError, match="postgresql://user@host") as raised:
        parse_url(text)
    assert PASSWORD not in str(raised.value)


def test_the_address_of_a_file_is_repeated_without_its_token():
    assert "https://127.0.0.1/a.csv is an address" in refusal(f"https://127.0.0.1/a.csv?token={PASSWORD}")


def test_a_file_may_be_called_like_a_connection_string(tmp_path):
    assert stage(write(tmp_path, "pwd=1.tsv", "a\tknows\tb\n")).edges == {("a", "knows", "b")}


@pytest.mark.parametrize(
    ("url", "kept"),
    [
        ("postgres://me:12?a=b@[::1]:5,h/a%20b", "postgres://me@[::1]:5,h/a%20b"),
        ("MySQL+pymysql://me@corp:pw@h/db?passwd=a@b&ssl_ca=/a%20b", "mysql://me@corp@h/db?ssl_ca=/a%20b"),
        ("postgresql://h:5?password=a@b&sslpassword=c&sslmode=require", "postgresql://h:5/?sslmode=require"),
    ],
)
def test_a_url_can_be_kept_without_its_secrets(url, kept):
    assert parse_url(url).without_secrets == kept
    assert parse_url(kept).login == {k: v for k, v in parse_url(url).login.items() if k != "password"}


@pytest.mark.parametrize(("scheme", "driver"), [("postgresql", "psycopg"), ("mysql", "pymysql")])
def test_a_missing_driver_is_named_with_its_install_command(scheme, driver, monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, driver, None)
    monkeypatch.delitem(sys.modules, f"index_server.sources.relational.catalogues.{scheme}", raising=False)
    url = f"{scheme}:///shop?{'host' if scheme == 'postgresql' else 'unix_socket'}={tmp_path}"
    assert f'pip install "gqbe[{scheme}]"' in refusal(url)


@pytest.mark.slow
def test_postgresql_takes_several_hosts_and_sockets(postgresql, tmp_path):
    name, port = postgresql.create(ONE_ROW).source.split("/")[-1], postgresql.port
    login, nowhere = f"postgresql://postgres:{PASSWORD}@", quote(str(tmp_path), safe="")
    assert is_read(f"{login}{nowhere}:{port},127.0.0.1:{port}/{name}?target_session_attrs=any")
    assert is_read(f"{login}{quote(str(postgresql.folder), safe='')}:{port}/{name}")
    assert is_read(f"{login}/{name}?host={postgresql.folder}&port={port}")


@pytest.mark.slow
def test_the_urls_host_overrules_the_socket_of_an_option_file(mysql, mariadb, tmp_path):
    for server, table in ((mysql, "meant"), (mariadb, "other")):
        server.database("").run(f"CREATE DATABASE twin; USE twin; CREATE TABLE {table} AS SELECT 1 AS a")
    write(tmp_path, ".my.cnf", f"[client]\nsocket={mariadb.folder}/socket\nport={mysql.port}")
    login = f"mysql://tester:{PASSWORD}@"
    assert stage(mysql.database("twin").source).declared == {"meant/1"}
    assert stage(f"{login}127.0.0.1/twin").declared == {"meant/1"}
    assert stage(f"{login}/twin").declared == {"other/1"}
    assert stage(f"{login}localhost/twin?unix_socket={mysql.folder}/socket").declared == {"meant/1"}


@pytest.mark.slow
def test_an_option_file_is_read_as_mysql_reads_it(mysql, tmp_path):
    write(tmp_path, "more/a.cnf", f'[Client] # ours\n  password = "{PASSWORD}" # the last counts\n')
    write(tmp_path, "more/b.old", "[client]\npassword=wrong")
    lines = [f"!include {tmp_path}/missing.cnf", "[client]", "password=wrong", "password='wrong too'"]
    lines += [
        "no-beep",
        "[client]",
        "loose-user=tester",
        f"!includedir {tmp_path}/more",
        "[mysqld]",
        "user=x",
    ]
    write(tmp_path, ".my.cnf", "\n".join(lines))
    assert is_read(without_password(mysql.create(ONE_ROW)).replace("tester@", ""))


@pytest.fixture(scope="module")
def cipher_seen(mysql):
    """Builds with some options, and gives the cipher of the build's own connection."""
    database = mysql.create("""CREATE VIEW tls AS SELECT variable_value AS cipher
        FROM performance_schema.session_status WHERE variable_name = 'Ssl_cipher'""")

    def build(options):
        staged = stage(f"{database.source}?{options}", include=["tls"])
        return {text for _, attribute, text in staged.texts_of("tls/1") if attribute}

    return build


@pytest.mark.slow
@pytest.mark.parametrize(
    "options", ["ssl=true", "ssl_disabled=false", "ssl-mode=REQUIRED", "sslmode=require", "sslMode=REQUIRED"]
)
def test_tls_that_is_asked_for_is_used_or_the_build_stops(options, cipher_seen, mariadb):
    assert cipher_seen(options)
    assert "SSL is required" in refusal(f"{mariadb.create(ONE_ROW).source}?{options}")


@pytest.mark.slow
def test_tls_is_off_only_where_that_is_plainly_asked_for(cipher_seen, mysql):
    assert cipher_seen("")
    assert not any(map(cipher_seen, ["ssl_disabled=true", "ssl=0", "ssl-mode=DISABLED"]))
    url = mysql.create(ONE_ROW).source
    assert "ssl_disabled is true or false" in refusal(f"{url}?ssl_disabled=never")
    assert "ssl-mode is one of" in refusal(f"{url}?ssl-mode=strict")


@pytest.mark.slow
def test_an_authority_that_is_given_is_checked(mysql, tmp_path):
    url, files = mysql.create(ONE_ROW).source, mysql.certificates
    assert is_read(f"{url}?ssl_ca={files.ca}&ssl_cert={files.cert}&ssl_key={files.key}")
    assert is_read(f"{url}?ssl-ca={files.ca}&ssl-mode=VERIFY_IDENTITY")
    assert "certificate verify failed" in refusal(f"{url}?ssl_ca={files.other_ca}")
    assert "certificate verify failed" in refusal(f"{url}?ssl-mode=VERIFY_CA")
    assert "missing.pem: No such file" in refusal(f"{url}?ssl_ca={tmp_path}/missing.pem")
    write(tmp_path, ".my.cnf", f"[client]\nssl-ca={files.other_ca}")
    assert "certificate verify failed" in refusal(url)


@pytest.mark.slow
def test_a_first_login_without_tls_works_or_names_the_package_that_it_needs(mysql, monkeypatch):
    database = mysql.create(
        f"{ONE_ROW}; CREATE USER fresh IDENTIFIED BY '{PASSWORD}'; GRANT SELECT ON t TO fresh"
    )
    url = f"{database.source.replace('tester', 'fresh')}?ssl=false"
    with monkeypatch.context() as patch:
        patch.setattr("pymysql._auth._have_cryptography", False)
        assert "'cryptography' package is required" in refusal(url)
    assert is_read(url)

"""Real PostgreSQL, MySQL and MariaDB servers on the loopback interface, with files in temporary folders."""

import itertools
import os
import shutil
import signal
import socket
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import psycopg
import pymysql
import pytest
from pymysql.constants import CLIENT

from tests.servers.certificates import Certificates
from tests.servers.tools import output_of, tool

PASSWORD = "s3cret-of-the-tests"
_DEBIAN_PLACES = ["/usr/sbin", *map(str, Path("/usr/lib/postgresql").glob("*/bin"))]
_PATIENCE_SECONDS = 120


class Database:
    """One database. `source` is what `gqbe.build` takes, and `dialect` is sqlglot's name for its SQL."""

    def __init__(self, source, dialect, connect):
        self.source, self.dialect, self.connect = source, dialect, connect

    def run(self, sql):
        """Run statements, and return the rows of the last."""
        connection = self.connect()
        try:
            cursor = connection.cursor()
            cursor.execute(sql)
            while self.dialect != "duckdb" and cursor.nextset():
                pass
            return list(cursor.fetchall()) if cursor.description else []
        finally:
            connection.close()


class Server:
    def __init__(self, scheme, user, port, folder):
        """`folder` holds its socket."""
        self._scheme, self._user, self.port, self.folder = scheme, user, port, folder
        self._numbers = itertools.count()

    def database(self, name):
        url = f"{self._scheme}://{self._user}:{PASSWORD}@127.0.0.1:{self.port}/{name}"
        if self._scheme == "postgresql":
            return Database(url, "postgres", lambda: psycopg.connect(url, autocommit=True))
        options = {"host": "127.0.0.1", "port": self.port, "user": self._user, "password": PASSWORD}
        options |= {"database": name, "autocommit": True, "client_flag": CLIENT.MULTI_STATEMENTS}
        return Database(url, "mysql", lambda: pymysql.connect(**options))

    def create(self, script=None):
        """A new database, in which `script` has been run."""
        name = f"test{next(self._numbers)}"
        self.database("postgres" if self._scheme == "postgresql" else "").run(f"CREATE DATABASE {name}")
        database = self.database(name)
        if script:
            database.run(script)
        return database


@contextmanager
def postgresql_server():
    with _folder() as folder:
        (folder / "password").write_text(PASSWORD)
        setup = [_program("initdb"), "-U", "postgres", "--pwfile=password", "--auth=scram-sha-256"]
        _run(folder, [*setup, "--encoding=UTF8", "--locale=C", "--no-sync", "data"])
        port = _free_port()
        command = [_program("postgres"), "-D", "data", "-F", "-h", "127.0.0.1", "-p", str(port), "-k", folder]
        server = Server("postgresql", "postgres", port, folder)
        with _serving(folder, command, server.database("postgres"), signal.SIGINT):
            yield server


@contextmanager
def mariadb_server():
    """It has no TLS."""
    with _folder() as folder:
        common = ["--no-defaults", f"--datadir={folder}/data", "--innodb-log-file-size=8M"]
        _run(folder, [_program("mariadb-install-db"), *common, "--skip-test-db"])
        with _serving_mysql(folder, [_program("mariadbd"), *common, "--skip-ssl"]) as server:
            yield server


@contextmanager
def mysql_server():
    """Its `certificates` name 127.0.0.1, among other hosts."""
    program = tool("mysqld")
    if "MariaDB" in output_of(program, "--version"):
        pytest.skip("needs MySQL's own mysqld; .ci/install-tools installs it")
    with _folder() as folder:
        # The program may lie where only root can reach it, so it changes its user by itself.
        common = [program, "--no-defaults", f"--datadir={folder}/data", "--innodb-redo-log-capacity=8M"]
        common += ["--user=nobody"] * (os.geteuid() == 0)
        output_of(*common, "--initialize-insecure", "--innodb-flush-method=nosync")
        certificates = Certificates(folder)
        command = [*common, "--mysqlx=OFF", "--skip-log-bin", "--innodb-flush-method=nosync"]
        command += [f"--ssl-cert={certificates.cert}", f"--ssl-key={certificates.key}"]
        with _serving_mysql(folder, [*command, f"--ssl-ca={certificates.ca}"], user=None) as server:
            server.certificates = certificates
            yield server


@contextmanager
def _serving_mysql(folder, command, **process):
    users = (
        "CREATE USER tester@'{0}' IDENTIFIED BY '{1}';\nGRANT ALL ON *.* TO tester@'{0}' WITH GRANT OPTION;\n"
    )
    (folder / "users.sql").write_text(
        "".join(users.format(at, PASSWORD) for at in ("127.0.0.1", "localhost"))
    )
    server = Server("mysql", "tester", _free_port(), folder)
    command = [*command, "--bind-address=127.0.0.1", f"--port={server.port}", f"--socket={folder}/socket"]
    command += [f"--init-file={folder}/users.sql", "--skip-name-resolve"]
    command += ["--character-set-server=utf8mb4", "--innodb-flush-log-at-trx-commit=0"]
    with _serving(folder, command, server.database(""), signal.SIGKILL, **process):
        yield server


def _program(name):
    return shutil.which(name, path=os.pathsep.join(_DEBIAN_PLACES)) or tool(name)


def _as_user(folder):
    """No server runs as root."""
    return {"cwd": folder, "user": "nobody" if os.geteuid() == 0 else None}


@contextmanager
def _folder():
    with TemporaryDirectory(prefix="gqbe-server-") as folder:
        if user := _as_user(folder)["user"]:
            shutil.chown(folder, user)
        yield Path(folder)


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def _run(folder, command):
    done = subprocess.run(command, capture_output=True, text=True, **_as_user(folder))
    assert done.returncode == 0, done.stdout + done.stderr


@contextmanager
def _serving(folder, command, database, stop, **options):
    log = folder / "log"
    with (
        log.open("w") as out,
        subprocess.Popen(command, stdout=out, stderr=out, **_as_user(folder) | options) as process,
    ):
        try:
            deadline = time.monotonic() + _PATIENCE_SECONDS
            while not _answers(database):
                assert process.poll() is None, log.read_text()
                assert time.monotonic() < deadline, log.read_text()
                time.sleep(0.05)
            yield
        finally:
            process.send_signal(stop)


def _answers(database):
    try:
        return bool(database.run("SELECT 1"))
    except (psycopg.OperationalError, pymysql.OperationalError):
        return False

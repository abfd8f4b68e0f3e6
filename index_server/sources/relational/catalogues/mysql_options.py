"""How to reach a MySQL server. The URL comes first, then MYSQL_PWD, and then ~/.my.cnf."""

import os
import re
import ssl
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from gqbe.errors import BuildError
from index_server.sources.relational.catalogues.url import ServerUrl

Options = dict[str, str]

_SYNONYMS = {"socket": "unix_socket", "passwd": "password", "db": "database", "sslmode": "ssl_mode"}
_FROM_FILE = re.compile(r"user|password|host|port|database|unix_socket|bind_address|(skip_)?ssl.*")
_NUMBERS = ("port", "connect_timeout", "read_timeout", "write_timeout", "max_allowed_packet", "client_flag")
_LINE = re.compile(r"""([\w-]+)\s*(?:=\s*(?:(["'])((?:\\.|.)*?)\2|([^#]*?)))?\s*(?:#.*)?""")
_ESCAPES = {"b": "\b", "t": "\t", "n": "\n", "r": "\r", "s": " ", "\\": "\\", '"': '"', "'": "'"}
_DEEPEST_INCLUDE = 10

_MODES = ("disabled", "preferred", "required", "verify_ca", "verify_identity")
_LIBPQ_MODES = dict(zip(("disable", "prefer", "require", "verify_ca", "verify_full"), _MODES, strict=True))
_SWITCHES = {
    "ssl": ("required", "disabled"),
    "ssl_disabled": ("disabled", "required"),
    "skip_ssl": ("disabled", None),
    "ssl_verify_cert": ("verify_ca", None),
    "ssl_verify_identity": ("verify_identity", None),
    "ssl_verify_server_cert": ("verify_identity", None),
    "ssl_check_hostname": ("verify_identity", None),
}
"""The mode that each asks for when it is on, and when it is off."""
_TLS_FILES = ("ssl_ca", "ssl_capath", "ssl_cert", "ssl_key")
_TLS_OPTIONS = (*_SWITCHES, *_TLS_FILES, "ssl_mode", "ssl_key_password", "ssl_cipher")


def connect_arguments(url: ServerUrl) -> dict[str, Any]:
    """For PyMySQL, whose own reader of option files fails on usual ones and lets them overrule the URL."""
    given = url.login | {_plain_name(name): value for name, value in url.options.items()}
    file = Path(given.pop("read_default_file", "~/.my.cnf")).expanduser()
    saved = dict(_read_option_file(file, given.pop("read_default_group", "client")))
    if "MYSQL_PWD" in os.environ:
        saved["password"] = os.environ["MYSQL_PWD"]
    # As for MySQL's own client, a socket stands only for localhost.
    if "port" in given or (saved | given).get("host", "localhost") != "localhost":
        saved.pop("unix_socket", None)
    options = {name: value for name, value in saved.items() if _FROM_FILE.fullmatch(name)} | given
    arguments: dict[str, Any] = {
        name: int(value) if name in _NUMBERS else value
        for name, value in options.items()
        if name not in _TLS_OPTIONS and (name in given or "ssl" not in name)
    }
    # PyMySQL would send a text as Latin-1.
    arguments |= {"password": os.fsencode(options.get("password", "")), "charset": "utf8mb4"}
    return arguments | _tls_arguments(_tls_mode(given) or _tls_mode(saved), options)


def _plain_name(name: str) -> str:
    name = name.lower().replace("-", "_").removeprefix("loose_")
    return _SYNONYMS.get(name, name)


def _read_option_file(file: Path, group: str, depth: int = 0) -> Iterator[tuple[str, str]]:
    """A group's options, in order, with those of the files that it includes. A missing file has none."""
    if depth > _DEEPEST_INCLUDE or not os.access(file, os.R_OK) or not file.is_file():
        return
    is_ours = False
    for line in map(str.strip, file.read_text("utf-8-sig", "surrogateescape").splitlines()):
        if directive := re.fullmatch(r"!include(dir)?\s+(.+)", line):
            place = file.parent / directive[2]
            for included in sorted(place.glob("*.cnf")) if directive[1] else [place]:
                yield from _read_option_file(included, group, depth + 1)
        elif heading := re.match(r"\[(.*?)\]", line):
            is_ours = heading[1].strip().lower() == group.lower()
        elif is_ours and (option := _LINE.fullmatch(line)):
            value = re.sub(
                r"\\(.)", lambda pair: _ESCAPES.get(pair[1], pair[0]), option[3] or option[4] or ""
            )
            yield _plain_name(option[1]), value


def _tls_mode(options: Options) -> str | None:
    """The strictest that the options ask for. A word that is not understood never turns TLS off."""
    modes = [on if _is_on(options, name) else off for name, (on, off) in _SWITCHES.items() if name in options]
    if "ssl_mode" in options:
        mode = options["ssl_mode"].lower().replace("-", "_")
        modes.append(_LIBPQ_MODES.get(mode, mode))
        if modes[-1] not in _MODES:
            raise BuildError(f"MySQL's ssl-mode is one of {', '.join(_MODES).upper()}.")
    implied = "required" if options.keys() & _TLS_FILES else None
    return max(filter(None, modes), key=_MODES.index, default=implied)


def _is_on(options: Options, name: str) -> bool:
    if not (word := re.fullmatch(r"(?i)(|1|true|yes|on)|0|false|no|off", options[name])):
        raise BuildError(f"MySQL's option {name} is true or false.")
    return word[1] is not None


def _tls_arguments(mode: str | None, options: Options) -> dict[str, Any]:
    """An authority that is given is always checked."""
    authority, folder, certificate, key = (
        os.path.expanduser(options.get(name, "")) or None  # noqa: PTH111 (an empty one stays empty)
        for name in _TLS_FILES
    )
    if mode == "disabled":
        return {"ssl_disabled": True}
    if mode in (None, "preferred") and not (authority or folder or certificate):
        return {}  # PyMySQL then uses TLS if the server offers it.
    try:
        context = ssl.create_default_context(cafile=authority, capath=folder)
        if certificate:
            context.load_cert_chain(certificate, key, options.get("ssl_key_password", ""))
        if "ssl_cipher" in options:
            context.set_ciphers(options["ssl_cipher"])
    except OSError as error:
        files = ", ".join(filter(None, (authority, folder, certificate, key)))
        raise BuildError(f"Cannot set up TLS with {files or 'these options'}: {error.args[-1]}.") from None
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT  # The certificates that MySQL makes itself fail that.
    context.check_hostname = mode == "verify_identity"
    if mode not in ("verify_ca", "verify_identity") and not (authority or folder):
        context.verify_mode = ssl.CERT_NONE
    return {"ssl": context}

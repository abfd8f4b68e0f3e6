"""The URL of a database on a server. It may hold a password, so no message repeats it as it was given."""

import os
import re
from dataclasses import dataclass, field
from typing import Literal
from urllib.parse import quote, unquote, urlencode

from gqbe.errors import BuildError

# Whatever may hold a password counts, so that no message about a missing file repeats it.
_MAY_BE_URL = re.compile(
    r"(?is)\b(postgres|postgresql|mysql|mariadb)(\+\w+)?:/|:/+[^/]*:.*@|^[^/\\]+:[^/\\].*@"
    r"|\b(password|passwd|pwd) ?="
)
_HOST = r"(?:\[[\w:.%]+\]|[\w.%-]*)(?::\d+)?"
# Elsewhere an @ more likely ends a password that holds a question mark.
_OPTION = r"(?:(?=[\w-]*(?:pass|pwd|user|ssl|socket|host|name|file))[\w-]+=[^&]*|[\w-]+=[^&@]*)(?:&|$)"
# The user is tried last, or the @ of `host:5432/shop?password=a@b` would end a password that began at 5432.
_URL = re.compile(
    r"(?is)(?P<scheme>postgres|postgresql|mysql|mariadb)(?:\+\w+)?://"
    r"(?:(?P<user>[^:/?]*)(?::(?P<password>(?![^@]*[?&]\w*passw)[^@]*))?@)??"
    rf"(?P<hosts>{_HOST}(?:,{_HOST})*)(?:/(?P<database>[^?@]*))?(?:\?(?P<options>(?:{_OPTION})*+))?"
)
_SECRET_OPTION = re.compile(r"(?i)passw|pwd|secret|^scram_")


@dataclass(frozen=True)
class ServerUrl:
    kind: Literal["postgresql", "mysql"]
    """Also the extra of gqbe that installs its driver."""
    name: str
    """The URL with no password and no options, for messages."""
    login: dict[str, str] = field(repr=False)
    """Those of user, password, host, port and database that stand before the options."""
    options: dict[str, str] = field(repr=False)

    @property
    def has_secret_option(self) -> bool:
        return any(map(_SECRET_OPTION.search, self.options))

    @property
    def without_secrets(self) -> str:
        kept = {name: value for name, value in self.options.items() if not _SECRET_OPTION.search(name)}
        return f"{self.name}?{urlencode(kept, safe='/,', quote_via=quote)}" if kept else self.name


def is_server_url(place: str) -> bool:
    return bool(_MAY_BE_URL.search(place)) and not os.path.exists(place)  # noqa: PTH110 (as in files.py)


def parse_url(text: str) -> ServerUrl:
    """As libpq spells it: there may be several hosts, or a socket's folder, or none."""
    if not (url := _URL.fullmatch(text.strip())):
        raise BuildError(
            "A database's URL is written postgresql://user@host:5432/name or mysql://user@host:3306/name. "
            "In a password, write @ as %40 and & as %26, or give the password in PGPASSWORD or MYSQL_PWD."
        )
    scheme, parts = url["scheme"].lower(), url.groupdict("")
    hosts = [re.split(r":(?=\d+$)", host) for host in parts["hosts"].split(",")]
    parts["host"] = ",".join(host.strip("[]") for host, *_ in hosts)
    parts["port"] = ",".join("".join(port) for _, *port in hosts)
    pairs = (option.split("=", 1) for option in parts["options"].split("&") if option)
    return ServerUrl(
        "postgresql" if scheme.startswith("postgres") else "mysql",
        f"{scheme}://{parts['user']}{'@' * bool(parts['user'])}{parts['hosts']}/{parts['database']}",
        {key: unquote(parts[key]) for key in ("user", "password", "host", "port", "database") if parts[key]},
        {name: unquote(value) for name, value in pairs},
    )

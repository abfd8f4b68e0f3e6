"""Finds the secrets inside a text, such as a URL, a connection string, JSON or a note."""

import re
from collections.abc import Callable, Iterator

from index_server.sources.secrets.names import (
    HINTS,
    Suspicion,
    bears_out,
    is_random,
    suspicion_of,
)

# The patterns in `MAY_HOLD_SECRET` are in the syntax that Python shares with RE2. Their bounds keep Python
# from taking quadratic time, and RE2 is faster without.
WELL_KNOWN = re.compile(
    r"\$(?:2[abxy]?|argon2\w*|scrypt|pbkdf2[\w-]*|[156y]|P|apr1)\$[\w$./+=,-]{20,}"
    r"|\b(?:pbkdf2|scrypt|argon2|bcrypt)\w*[$:][\w$./+=,:-]{20,}|(?:SCRAM-SHA-256\$|\{S?SHA\d*\})[\w$/+=:]+"
    r"|\beyJ[\w-]{1,1000}\.eyJ[\w.-]+|-----BEGIN [A-Z ]*PRIVATE KEY(?s:.*?)(?:-----END [A-Z ]*-----|$)"
    r"|\b(?:[sr]k_(?:live|test)_\w{16,}|whsec_\w{16,}|sk-(?:[a-z\d]+-){0,3}\w{20}[\w-]{12,}|gh[pousr]_\w{30,}"
    r"|github_pat_\w{20,}|glpat-[\w-]{20,}|xox[abp]-[\w-]{10,}|AKIA[A-Z0-9]{16}\b|AIza[\w-]{35})",
    re.ASCII,
)
"""Hashes of passwords, web tokens, private keys and the keys of common services."""

_PASSWORD_IN_URL = re.compile(r"""://[^\s:/"']*:([^\s/"]+|[^\s@"\d][^\s@"]{1,100})@""")
_IF_RANDOM = (
    re.compile(r"://([\w-]+):?@"),
    re.compile(r"(?i:\b(?:bearer|basic)) ([\w.+/=~-]+)"),
    re.compile(
        r"(?i:/(?:web)?hooks?[./]|/(?:password-)?(?:reset|verify|confirm|activate|invite|token)[\w-]*/)([\w./-]+)"
    ),
    re.compile(r"(?i:[?&](?:key|code|sig|[\w-]*signature))=([\w%.+/=~-]+)"),
)

# JSON may also have `{"name": "password", "value": "…"}`.
_AFTER_NAME = r"""(\\?["'](?:,\s*"[vV]alue")?)?[ \t]*(=>?|:)[ \t]*"""
_NAME = re.compile(rf"(?<![\w.-])([\w.-]+){_AFTER_NAME}")
_QUOTED = re.compile(r'''"((?:[^"\\]|\\.)*)"|'([^']*)'|\\"(.*?)\\"''')
_JSON_NAME_END = re.compile(r'": ?$')
_BARE = re.compile(r"""[^\s&;"'<>{\[][^\s&;"'<>]{0,2000}""")

MAY_HOLD_SECRET = "|".join(
    [
        *(
            re.sub(r"\{1,\d+\}", "+", pattern.pattern)
            for pattern in (WELL_KNOWN, _PASSWORD_IN_URL, *_IF_RANDOM)
        ),
        rf"(?i:{HINTS})[\w.-]*{_AFTER_NAME}",
    ]
)
"""For DuckDB and Arrow, which pick the few texts that are worth a closer look."""


def masked(text: str, mask: Callable[[str], str]) -> str:
    """The text, with `mask(secret)` in place of each secret. JSON stays JSON, even for a number."""
    parts, done = [], 0
    for start, end in sorted(_secret_spans(text), key=lambda span: (span[0], -span[1])):
        if start >= done:
            quote = '"' * bool(_JSON_NAME_END.search(text, max(start - 4, 0), start))
            parts += [text[done:start], quote, mask(text[start:end]), quote]
        done = max(done, end)
    return "".join([*parts, text[done:]])


def _secret_spans(text: str) -> Iterator[tuple[int, int]]:
    yield from (found.span() for found in WELL_KNOWN.finditer(text))
    yield from (found.span(1) for found in _PASSWORD_IN_URL.finditer(text))
    for pattern in _IF_RANDOM:
        yield from (found.span(1) for found in pattern.finditer(text) if is_random(found[1]))
    end = 0
    while name := _NAME.search(text, end):
        end = name.end()
        if span := _secret_after(name):
            yield span
            end = span[1]


def _secret_after(name: re.Match[str]) -> tuple[int, int] | None:
    """The value in `token=…`, `"password": "…"` or `Password: …`, if it is a secret."""
    text, suspicion = name.string, suspicion_of(name[1])
    if suspicion is Suspicion.NONE:
        return None
    if quoted := _QUOTED.match(text, name.end()):
        start, end = quoted.span(quoted.lastindex or 0)
    elif bare := _BARE.match(text, name.end()):
        start, end = bare.span()
        if name[2]:  # In JSON only a number or a constant has no quotes.
            end = start + len(re.split(r"[,}\]]", bare[0])[0])
        elif name[3] == ":" and suspicion is not Suspicion.FAINT:  # In prose, a mere word may follow.
            suspicion = Suspicion.DOUBTFUL if suspicion is not Suspicion.DOUBTFUL else Suspicion.FAINT
    else:
        return None
    return (start, end) if bears_out(suspicion, [text[start:end]]) else None

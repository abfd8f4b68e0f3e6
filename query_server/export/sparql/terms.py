"""IRIs and strings as SPARQL spells them."""

import json
import re
from collections.abc import Iterable
from urllib.parse import quote

from gqbe.errors import InvalidRequestError

NAMESPACE = "urn:gqbe:"
RDF_TYPE = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type"
XSD = "http://www.w3.org/2001/XMLSchema#"
NOTHING = "(1 / 0)"
"""SPARQL has no null, but an error leaves a variable unbound."""
# As in RFC 3987, so that no id can end its brackets and every parser takes it.
_LETTER = (
    r"(?:[-A-Za-z0-9._~!$&'()*+,;=\xa0-\ud7ff\uf900-\ufdcf\ufdf0-\uffef\U00010000-\U0001fffd"
    r"\U00020000-\U0002fffd\U00030000-\U0003fffd]|%[0-9A-Fa-f]{2})"
)
_AUTHORITY = rf"//(?:(?:{_LETTER}|:)*@)?(?:\[[0-9A-Fa-f]*:[0-9A-Fa-f:.]+\]|{_LETTER}*)(?::[0-9]*)?(?![^/?#])"
_REST = rf"(?:{_LETTER}|[:@/?])*"
_ABSOLUTE_IRI = re.compile(rf"[A-Za-z][-+.A-Za-z0-9]*:(?:{_AUTHORITY}|(?!//)){_REST}(?:#{_REST})?")
_BLANK_NODE = re.compile("_:f[0-9]+b[0-9]+")


def iri(id: str) -> str:
    """An id that is an absolute IRI stays as it is; any other gets one in our namespace."""
    if _ABSOLUTE_IRI.fullmatch(id) and not id.startswith(NAMESPACE):
        return id
    return NAMESPACE + quote(id, safe="")


def node(id: str) -> str:
    if _BLANK_NODE.fullmatch(id):
        raise InvalidRequestError(
            f"This query names the blank node {id}, and SPARQL cannot name one. "
            'Test one of its attributes instead, or export the query as "json" and run it in gqbe.'
        )
    return f"<{iri(id)}>"


def string(text: str) -> str:
    # Some parsers read `\u` escapes before anything else, even after an escaped backslash.
    return re.sub(r"\\\\([uU])?", _hide_escape, json.dumps(text, ensure_ascii=False))


def is_in(term: str, choices: Iterable[str], negated: bool = False) -> str:
    listed = list(dict.fromkeys(choices))
    if len(listed) == 1:
        return f"{term} {'!=' if negated else '='} {listed[0]}"
    return f"{term} {'NOT IN' if negated else 'IN'} ({', '.join(listed)})"


def _hide_escape(match: re.Match[str]) -> str:
    return "\\\\" + (f"\\u{ord(match[1]):04X}" if match[1] else "")

"""Tells a source's format from its name and from how it starts."""

import re

from gqbe.errors import BuildError
from index_server.sources.options import FORMATS
from index_server.sources.source import Source

TABLE = "table"
"""Delimited text whose name does not suggest a separator."""
TABLE_FORMATS = (TABLE, "tsv", "csv", "parquet")
RDF_FORMATS = ("nt", "nq", "ttl", "trig", "rdfxml", "jsonld")
DATABASE_FORMATS = ("sqlite", "duckdb", "workbook", "json")

_OTHER_SUFFIXES = {
    TABLE: (".txt", ".edges", ".edgelist", ".triples", ".psv"),
    "tsv": (".tab",),
    "parquet": (".pq",),
    "sqlite": (".db", ".db3", ".sqlite3"),
    "duckdb": (".duckdb", ".ddb"),
    "workbook": (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"),
    "json": (".jsonl", ".ndjson"),
    "nt": (".ntriples", ".n-triples"),
    "nq": (".nquads", ".n-quads"),
    "ttl": (".turtle", ".n3"),
    "rdfxml": (".rdf", ".owl"),
    "jsonld": (".json-ld",),
}
SUFFIXES = {f".{format}": format for format in FORMATS} | {
    suffix: format for format, suffixes in _OTHER_SUFFIXES.items() for suffix in suffixes
}

_SIGNATURES = {rb"SQLite format 3\x00": "sqlite", rb"PAR1\x15": "parquet", rb"(?s).{8}DUCK.\x00": "duckdb"}
_WORKBOOK = re.compile(rb"PK\x03\x04|\xd0\xcf\x11\xe0")
_UNREADABLE = {
    rb"PK\x03\x04": "a zip archive or a spreadsheet. Unpack it, or save it as CSV",
    rb"\xd0\xcf\x11\xe0": "a spreadsheet. Save it as CSV",
    rb"(?s).{257}ustar[\x00 ]": "a tar archive. Unpack it, and build from the folder",
    rb"7z\xbc\xaf|Rar!\x1a|\x04\x22\x4d\x18": "an archive. Unpack it",
    rb"version https://git-lfs": "only a Git LFS pointer. Fetch the file with `git lfs pull`",
    rb"ARROW1\x00": "an Arrow file. Save it as Parquet",
    rb"%PDF-|\x89(PNG|HDF)|\x93NUMPY|\x80[\x02-\x05]|\xff\xd8\xff|\$HDT|Obj\x01|PGDMP": "in another format",
}

_TERM = r"(<[^>\n]*>|_:\S+)"
_STATEMENT = rf'{_TERM}\s*<[^>\n]*>\s*({_TERM}|".*"(@\S+|\^\^<[^>\n]*>)?)'
_OPENINGS = {
    r"(?i)(@prefix|prefix)\s+\S*:\s*<|(@base|base)\s+<": "trig",
    rf"{_STATEMENT}[ \t]*{_TERM}[ \t]*\.[ \t]*(\r|\n|$)": "nq",
    rf"{_STATEMENT}[ \t]*\.[ \t]*(\r|\n|$)": "nt",
    rf"{_STATEMENT}\s*[;,]\s|{_TERM}\s+a\s+<|{_TERM}\s*\{{": "trig",
    r"(?s)(?=<\?xml|<!DOCTYPE|<!--|<[\w:]+\s[^>]*xmlns)(?!.*(<Ontology\s|<html)).*rdf-syntax-ns": "rdfxml",
    r'(?s)(\[\s*)?\{\s*(?=").*"@(context|id|graph)"': "jsonld",
    r"format-version: |\[(Term|Typedef)\]\s+id:": "obo",
    r'(\[\s*)?\{\s*"[^"\n]*"\s*:': "json",
}
_OTHER_OPENINGS = {
    r"(?s)(Prefix|Ontology)(\(|: )|<\?xml.*<Ontology\s": "OWL, but not RDF. Save it as RDF/XML or Turtle",
    r"(?i)<\?xml|<!DOCTYPE|<!--|<(html|graphml)[\s>]|<[\w:]+\s[^>]*xmlns": "XML or HTML, but not RDF/XML",
    r'\[\s*\[\s*["\d]': "JSON, but neither a list of records nor JSON-LD",
    r'(Creator ".*\s+)?(Version .*\s+)?graph\s*\[\s+(node|directed|multigraph|comment|name|label|id) ': "GML",
    r"(?i)\*(vertices|network) ": "a Pajek file",
    r'(strict\s+)?(di)?graph(\s+("[^"]*"|\w+))?\s*\{': "a Graphviz file",
    r"(?i)(--.*\s+|/\*.*\s+)*((create|drop) table |insert into |begin\b.*;|(pragma|set) \w+ ?=)": (
        "SQL. Load it into a database, and build from that"
    ),
    r"(//.*\s+)*(:begin\s|(CREATE|MERGE|MATCH) ?\(|CREATE CONSTRAINT |UNWIND )": "Cypher. Export it as CSV",
}
_BEYOND_N_TRIPLES = {rf"^{_STATEMENT}[ \t]+{_TERM}[ \t]*\.\s*$": "nq", r'[>"]\s*;\s*$': "trig"}
_LEADING_COMMENTS = re.compile(r"\s*([#!][^\n]*\s*)*")
_RDF_TEXT = ("nt", "nq", "ttl", "trig")
_ALSO_READ_BY = {"nt": _RDF_TEXT, "nq": ("nq",), "trig": ("ttl", "trig"), "json": ("jsonld",)}
_SIGN_OF_RDF = re.compile(r"<[^<>]*>|_:")


def check_format(format: str | None) -> str | None:
    """The format that the user named, by any of its usual spellings."""
    if format and (known := SUFFIXES.get(f".{format.lower().lstrip('.').replace('/', '')}")):
        return known
    if format:
        raise BuildError(f"Unknown format {format!r}. The formats are {', '.join(FORMATS)}.")
    return None


def detect_format(source: Source, named: str | None) -> str:
    """What the file plainly holds, or else what the user or its suffix says."""
    said = named or SUFFIXES.get(source.plain_name.suffix, TABLE)
    if said == "workbook" and _WORKBOOK.match(source.head):
        return said
    for signature, what in _UNREADABLE.items():
        if re.match(signature, source.head):
            raise BuildError(f"{source.name} is {what}.")
    for signature, format in _SIGNATURES.items():
        if re.match(signature, source.head):
            return format
    opening = _LEADING_COMMENTS.sub("", source.opening(), count=1)
    if said in ("tsv", "csv") and named:
        return said
    for sign, format in _BEYOND_N_TRIPLES.items() if said == "nt" else ():
        if len(re.findall(sign, opening, re.MULTILINE)) > 1:  # One such line may be a damaged one.
            return format
    if found := next((format for pattern, format in _OPENINGS.items() if re.match(pattern, opening)), None):
        if said in _ALSO_READ_BY.get(found, ()):
            return said
        return "trig" if found == "nt" and said == "rdfxml" else "nq" if found == "nt" else found
    for pattern, what in _OTHER_OPENINGS.items():
        if re.match(pattern, opening) and not (said == "jsonld" and what.startswith("JSON")):
            raise BuildError(f"{source.name} is {what}. The formats are {', '.join(FORMATS)}.")
    if said in _RDF_TEXT and opening and "\0" not in opening and not _SIGN_OF_RDF.search(opening):
        raise BuildError(f"{source.name} is not RDF. If it is a table, give --format csv.")
    return TABLE if said == "workbook" else said  # Programs give text the suffix .xls, for Excel to open it.

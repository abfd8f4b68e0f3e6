"""Turtle, TriG, RDF/XML and JSON-LD, which are parsed as whole documents."""

import io
import re
from collections.abc import Iterable, Iterator
from typing import Any
from xml.parsers import expat

import pyoxigraph as ox

from gqbe.errors import BuildError
from index_server.readers.options import TOO_LONG
from index_server.readers.rdf.statements import Statements, describe_syntax_error, from_quads
from index_server.readers.sink import Sink, in_batches
from index_server.readers.source import Source

_XML_ENCODING = re.compile(rb"""\A(<\?xml[^>]*?)\s+encoding\s*=\s*["'][^"']*["']""")


def read_document(source: Source, sink: Sink, syntax: ox.RdfFormat) -> Iterator[Statements]:
    chunks = _checked_xml(source, sink) if syntax == ox.RdfFormat.RDF_XML else source.text()
    parser = ox.parse(_Chunks(chunks), syntax, lenient=True)
    for quads in in_batches(enumerate(_quads(parser, source, sink, syntax))):
        yield from_quads(quads, sink, source.name)
    for prefix, namespace in parser.prefixes.items():
        sink.staging.prefixes.setdefault(prefix, namespace)


def _quads(parser: Iterator[ox.Quad], source: Source, sink: Sink, syntax: ox.RdfFormat) -> Iterator[ox.Quad]:
    last_bad_line = None
    while True:
        try:
            yield from parser
            return
        except MemoryError:  # The parser's word for a token that outgrows its buffer.
            raise BuildError(f"{source.name}: a value is {TOO_LONG}, or a quote is never closed.") from None
        except SyntaxError as error:
            place = source.at(error.lineno) if error.lineno else source.name
            if not _can_resume(error, syntax):
                raise BuildError(f"{place}: {_explain(error, sink)}.") from None
            if error.lineno != last_bad_line:
                sink.bad_line(place, describe_syntax_error(error))
            last_bad_line = error.lineno


def _can_resume(error: SyntaxError, syntax: ox.RdfFormat) -> bool:
    """Turtle's parser goes on at the next statement, unless the fault swallowed an unknown number of them."""
    is_within_line = error.lineno is not None and error.lineno == error.end_lineno
    return syntax in (ox.RdfFormat.TURTLE, ox.RdfFormat.TRIG) and is_within_line and "UTF-8" not in error.msg


def _explain(error: SyntaxError, sink: Sink) -> str:
    if "UTF-8" in error.msg:
        return sink.wrong_encoding
    if "remote context" in error.msg:
        return "its @context is an address, and a build never uses the network. Put the context in the file"
    return describe_syntax_error(error)


def _checked_xml(source: Source, sink: Sink) -> Iterator[bytes]:
    """Expat sees each chunk first: the RDF parser gives no line numbers, and accepts a cut-off file."""
    checker = expat.ParserCreate("utf-8")
    chunk = b""
    try:
        for number, chunk in enumerate(source.text()):
            checker.Parse(chunk, False)
            # The text is UTF-8 by now, whatever it declares.
            yield chunk if number else _XML_ENCODING.sub(rb"\1", chunk)
        checker.Parse(b"", True)
    except expat.ExpatError as error:
        is_undecodable = "\ufffd" in chunk[:-4].decode(errors="replace")[4:-1]
        cause = sink.wrong_encoding if is_undecodable else f"bad XML: {expat.ErrorString(error.code)}"
        raise BuildError(f"{source.at(error.lineno)}: {cause}.") from None


class _Chunks(io.RawIOBase):
    """Chunks of bytes as a file."""

    def __init__(self, chunks: Iterable[bytes]) -> None:
        self._chunks = map(io.BytesIO, chunks)
        self._current = io.BytesIO()

    def readinto(self, buffer: Any) -> int:
        while not (count := self._current.readinto(buffer)) and (following := next(self._chunks, None)):
            self._current = following
        return count

"""N-Triples and N-Quads, in which each line stands alone."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyoxigraph as ox

from gqbe_protocol.arrays import Int32s
from index_server.readers.rdf import scanner
from index_server.readers.rdf.parsing import explain
from index_server.readers.rdf.statements import SCHEMA, Statements, from_quads
from index_server.readers.sink import Sink
from index_server.readers.source import Block, Source, count_lines

_SMALL_BLOCK = 1 << 15
"""Below this many bytes, the parser is done before the compiled scanner is loaded."""

_LOCALE_TAG = re.compile(rb'("@[A-Za-z]+)_(?=[A-Za-z0-9]+\s*(<[^>]*>\s*)?\.\s*$)')


@dataclass(frozen=True)
class LineReader:
    source: Source
    sink: Sink
    syntax: ox.RdfFormat

    def batches(self) -> Iterator[Statements]:
        for block in self.source.blocks():
            is_scannable = len(block.data) >= _SMALL_BLOCK and _is_utf8(block.data)
            yield from self.scan(block) if is_scannable else [self.parse_block(block)]

    def scan(self, block: Block) -> list[Statements]:
        """The usual lines all at once, and then the others one by one."""
        data = np.frombuffer(block.data, np.uint8)
        shapes = np.empty(count_lines(block.data), np.uint8)
        spans = np.empty((len(shapes), scanner.LINE + 1, 2), np.int32)
        scanner.scan_lines(data, self.syntax == ox.RdfFormat.N_QUADS, shapes, spans)
        has_escapes = b"\\" in block.data

        def select(shape: int) -> pa.Table:
            lines = np.flatnonzero(shapes == shape)
            terms = [scanner.SUBJECT, scanner.PREDICATE, scanner.OBJECT]
            terms += [scanner.LANGUAGE] * (shape in (scanner.LITERAL, scanner.BLANK_LITERAL))
            texts = [_copy_terms(data, spans[lines, term], has_escapes) for term in terms]
            positions = pa.Array.from_buffers(
                pa.int64(), len(lines), [None, pa.py_buffer(lines + block.first_line)]
            )
            return pa.Table.from_arrays(
                [positions, *texts, pa.nulls(len(lines), pa.string())][:5], schema=SCHEMA
            )

        with_blanks = pa.concat_tables([select(scanner.BLANK_EDGE), select(scanner.BLANK_LITERAL)])
        batches = [Statements(select(scanner.EDGE), select(scanner.LITERAL), with_blanks)]
        if unusual := np.flatnonzero(shapes == scanner.UNUSUAL).tolist():
            lines = (
                (block.first_line + line, block.data[slice(*spans[line, scanner.LINE])]) for line in unusual
            )
            batches.append(self._parse(lines))
        return batches

    def parse_block(self, block: Block) -> Statements:
        return self._parse(enumerate(block.data.splitlines(keepends=True), block.first_line))

    def _parse(self, lines: Iterable[tuple[int, bytes]]) -> Statements:
        quads = ((number, quad) for number, line in lines for quad in self._parse_line(number, line))
        return from_quads(quads, self.sink, self.source.name)

    def _parse_line(self, number: int, line: bytes) -> list[ox.Quad]:
        # Joining files leaves byte-order marks inside, and some dumps write the tag en-US as en_US.
        line = _LOCALE_TAG.sub(rb"\1-", line.removeprefix(b"\xef\xbb\xbf"))
        try:
            quads = list(ox.parse(line, self.syntax, lenient=True))
        except SyntaxError as error:
            cause = explain(error, self.sink) if _is_utf8(line) else self.sink.wrong_encoding
        else:
            iris = (term.value for quad in quads for term in quad if isinstance(term, ox.NamedNode))
            if not any("<" in iri for iri in iris):
                return quads
            cause = "an IRI lacks its closing >"
        self.sink.bad_line(self.source.at(number), cause)
        return []


def _copy_terms(data: scanner.Bytes, spans: Int32s, has_escapes: bool) -> pa.Array:
    texts = np.empty((spans[:, 1] - spans[:, 0]).sum(), np.uint8)
    offsets = np.empty(len(spans) + 1, np.int32)
    scanner.copy_terms(data, spans, has_escapes, texts, offsets)
    return pa.StringArray.from_buffers(len(spans), pa.py_buffer(offsets), pa.py_buffer(texts))


def _is_utf8(data: bytes) -> bool:
    try:
        return data.isascii() or bool(data.decode())
    except UnicodeDecodeError:
        return False

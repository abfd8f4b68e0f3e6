"""Shortens texts by a table of their commonest pieces, so that each can still be read by itself.

This is Boncz, Neumann and Leis's FSST, with longer *symbols* and with codes of two bytes for the rarer ones.
"""

from collections import Counter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gqbe_common.kernels.arrays import Bytes, Int32s, Int64s, int32s
from gqbe_common.kernels.compiling import inline, kernel, widen

_SHORT_CODES = 240
_MOST_SYMBOLS = _SHORT_CODES + 256 * (256 - _SHORT_CODES)
_LONGEST = 15
"""So the prefixes of all symbols can be numbered in 16 bits."""
_ROUNDS = 6
_LETTERS = 256


def learn_symbols(starts: Int64s, sample: Bytes) -> list[bytes]:
    """From some texts. Each round joins the neighbours that save most. The commonest symbol comes first."""
    letters = [bytes([letter]) for letter in range(_LETTERS)]
    symbols = letters
    for turn in range(_ROUNDS + 1):
        _, codes = encode(symbol_trie(symbols), starts, sample)
        found = _symbols_in(codes)
        uses = Counter(dict(zip(symbols, np.bincount(found, minlength=len(symbols)).tolist(), strict=True)))
        if turn == _ROUNDS:
            break
        pairs, counts = np.unique(found[:-1] << 16 | found[1:], return_counts=True)
        for pair, count in zip(pairs[counts > 3].tolist(), counts[counts > 3].tolist(), strict=True):
            if len(joined := symbols[pair >> 16] + symbols[pair & 0xFFFF]) <= _LONGEST:
                uses[joined] += count
        longer = sorted(uses.keys() - letters, key=lambda symbol: (-uses[symbol] * len(symbol), symbol))
        symbols = letters + longer[: _MOST_SYMBOLS - _LETTERS]
    return sorted(symbols, key=lambda symbol: (-uses[symbol], symbol))


class Trie(NamedTuple):
    """It has a row for each prefix of a symbol. Only the bytes that continue one have a column."""

    firsts: Int32s
    """For each byte, its own row."""
    columns: Int32s
    """For each byte. Column 0 leads nowhere."""
    rows: NDArray[np.uint16]
    """The row that each column leads to, or 0."""
    symbols: Int32s
    """For each row, or -1."""


def symbol_trie(symbols: list[bytes]) -> Trie:
    prefixes = list(
        dict.fromkeys([b"", *(each[:end] for each in symbols for end in range(1, len(each) + 1))])
    )
    rows = {prefix: row for row, prefix in enumerate(prefixes)}
    longer = [each for each in prefixes if len(each) > 1]
    letters, columns = np.unique(int32s([each[-1] for each in longer]), return_inverse=True)
    trie = Trie(
        int32s([rows[bytes([letter])] for letter in range(_LETTERS)]),
        np.zeros(_LETTERS, np.int32),
        np.zeros((len(rows), len(letters) + 1), np.uint16),
        np.full(len(rows), -1, np.int32),
    )
    trie.columns[letters] = np.arange(len(letters)) + 1
    trie.rows[[rows[each[:-1]] for each in longer], columns + 1] = [rows[each] for each in longer]
    trie.symbols[[rows[symbol] for symbol in symbols]] = range(len(symbols))
    return trie


@kernel
def encode(trie: Trie, starts: Int64s, text: Bytes) -> tuple[Int64s, Bytes]:
    """Where each text's codes start, and the codes. At each place it takes the longest symbol."""
    code_starts, codes = np.zeros(len(starts), np.int64), np.empty(2 * len(text), np.uint8)
    size = 0
    for i in range(len(starts) - 1):
        place = starts[i]
        while place < starts[i + 1]:
            row, symbol, ahead = widen(trie.firsts[text[place]]), 0, place + 1
            while row:
                own = widen(trie.symbols[np.uint64(row)])
                symbol, place = (own, ahead) if own >= 0 else (symbol, place)
                column = trie.columns[text[np.uint64(ahead)]] + 0 if ahead < starts[i + 1] else 0
                row, ahead = widen(trie.rows[np.uint64(row), np.uint64(column)]), ahead + 1
            if symbol >= _SHORT_CODES:
                codes[size] = _SHORT_CODES + (symbol - _SHORT_CODES >> 8)
                symbol, size = symbol - _SHORT_CODES & 255, size + 1
            codes[size] = symbol
            size += 1
        code_starts[i + 1] = size
    return code_starts, codes[:size]


@inline
def next_symbol(codes: Bytes, place: int) -> tuple[int, int]:
    """The symbol at a place, and where the next begins."""
    code = widen(codes[place])
    if code < _SHORT_CODES:
        return code, place + 1
    return _SHORT_CODES + (code - _SHORT_CODES << 8) + widen(codes[place + 1]), place + 2


@kernel
def _symbols_in(codes: Bytes) -> Int64s:
    symbols = np.empty(len(codes), np.int64)
    place = size = 0
    while place < len(codes):
        symbols[size], place = next_symbol(codes, place)
        size += 1
    return symbols[:size]

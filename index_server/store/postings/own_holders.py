"""Tells the few nodes that have a word in their own text from the many whose type or attributes have it.

The many can only hold it weakly, so a search that knows the few can bound the rest without reading them.
The postings do not say which is which. So a common word's documents are read once, when it is first asked
for, and the positions of the few are kept.
"""

from weakref import WeakKeyDictionary

import numpy as np

from gqbe_common.kernels.arrays import Int32s, Int64s
from gqbe_common.kernels.compiling import kernel
from index_server.store.adjacency.layout import span
from index_server.store.postings.documents import prefetch_documents
from index_server.store.postings.layout import KIND_MASK, SCHEMA, WORD_SHIFT, TextIndex
from index_server.store.postings.terms import END, FIRST, RAREST_WORD
from index_server.store.snapshot.shard import Shard

_COMMON = 1024
"""The documents of a rarer word are read each time."""
_FEW = 8
"""No more than about one in so many holders are kept, which bounds the memory."""
_kept: WeakKeyDictionary[Shard, dict[int, Int32s | None]] = WeakKeyDictionary()


def own_holders(shard: Shard, cursors: Int64s) -> Int32s | None:
    """Positions among which are all that have a term in their own text. None if those are many."""
    index, kept, lists = shard.arrays(TextIndex), _kept.setdefault(shard, {}), [np.empty(0, np.int32)]
    for start, end, word in cursors[:, (FIRST, END, RAREST_WORD)].tolist():
        if word in kept:
            positions = kept[word]
        else:
            found, is_whole = _with_own_word(index, index.postings[start:end], word)
            positions = found.copy() if is_whole else None
            if end - start >= _COMMON:
                kept[word] = positions
        if positions is None:
            return None
        lists.append(positions)
    return np.unique(np.concatenate(lists))


@kernel
def _with_own_word(index: TextIndex, positions: Int32s, word: int) -> tuple[Int32s, bool]:
    """Those whose own text has the word, and True. It gives up once they are too many of those read."""
    found, size = np.empty(len(positions), np.int32), 0
    for i, position in enumerate(positions):
        prefetch_documents(index, positions, i)
        start, end = span(index.document_starts, position)
        is_own = False
        for place in range(start, end):
            is_own |= (index.tokens[place] >> WORD_SHIFT == word) & (
                index.tokens[place] & KIND_MASK != SCHEMA
            )
        found[size], size = position, size + is_own
        if size > (_COMMON + i) // _FEW:
            return found[:0], False
    return found[:size], True

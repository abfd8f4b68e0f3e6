"""Reads what the kinds of test need to know about the ends of the explored paths."""

from itertools import islice

import numpy as np

from gqbe_common.graph import GraphInfo, Kind
from gqbe_common.kernels.arrays import Flags, Floats, Int32s, Int64s, int32s
from gqbe_common.probes.adjacency import Join
from gqbe_common.probes.names import ReadStoredFields, unpack_texts
from gqbe_common.probes.values import ReadCodes
from gqbe_common.values import ValueType
from query_server.cluster.rounds import Rounds
from query_server.infer.table.witnesses import Chosen
from query_server.query.core import ENTITY
from query_server.query.evidence import Ends, Evidence, Notable, Ordered, Paths, run_starts

_FAME_OF_A_CATEGORY = 0.5
_MOST_TEXT_PATHS = 12
_MOST_RANGE_PATHS = 24
_FEW_ENDS = 1_000
_COMMON = 3
"""An end that so many other witnesses reach is worth leaving out."""


def gather_evidence(info: GraphInfo, chosen: Chosen, paths: Paths, ends: Ends) -> Rounds[Evidence]:
    starts = ends.paths.searchsorted(np.arange(len(paths.steps) + 1, dtype=np.int32))
    by_prior, is_value = (-paths.priors).argsort(kind="stable"), paths.labels != ENTITY

    def ends_of(is_wanted: Flags, most: int) -> Int64s:
        """Those of the likeliest of some paths."""
        is_read = np.zeros(len(by_prior), np.bool_)
        is_read[by_prior[is_wanted[by_prior]][:most]] = True
        return np.flatnonzero(is_read[ends.paths])

    value_types = np.where(is_value, info.value_types[paths.labels], ValueType.TEXT)
    typed = ends_of((value_types == ValueType.NUMBER) | (value_types == ValueType.DATE), _MOST_RANGE_PATHS)
    typed = typed[ends.nodes[typed] < info.typed_ends[paths.labels[ends.paths[typed]]]]
    named = ends_of(_have_texts(info, paths, value_types), _MOST_TEXT_PATHS)
    notable = _notable(chosen, paths, ends)
    steps = np.where(is_value, 2 * paths.labels, paths.steps)[notable.paths]
    (codes,), (counts, _), ((_, fields),) = yield [
        ReadCodes(ends.nodes[typed]),
        Join(notable.nodes, int32s(np.maximum(steps, 0) ^ 1), 0),
        ReadStoredFields(ends.nodes[named]),
    ]
    names = zip(unpack_texts(fields.tobytes().lower())[1::3], ends.masks[named].tolist(), strict=True)
    text_paths = ends.paths[named[run_starts(ends.paths[named])]].tolist()
    texts = {path: list(islice(names, starts[path + 1] - starts[path])) for path in text_paths}

    shares, distinct = counts / info.label_edges[steps >> 1], info.step_keys[steps ^ 1].astype(np.float64)
    if len(roots := np.flatnonzero(steps < 0)):
        own = notable.paths[roots]
        shares[roots] = chosen.shares_of(notable.masks[roots])
        distinct[roots] = (starts[own + 1] - starts[own]) * chosen.multiple
    # A value that one entity alone has is another way to name that entity.
    plain_fame = (shares + 1 / distinct) / 2 * np.where((counts == 1) & is_value[notable.paths], 0.1, 1)
    fame = _with_categories(info, paths, notable, counts, plain_fame)
    ordered = Ordered(ends.paths[typed], codes, ends.masks[typed])
    return Evidence(
        info,
        chosen.witnesses,
        paths,
        ends,
        starts,
        ordered,
        Notable(*notable, shares, plain_fame, fame),
        texts,
    )


def _have_texts(info: GraphInfo, paths: Paths, value_types: np.ndarray) -> Flags:
    """The paths to one text or name."""
    first, end = info.kind_starts[Kind.VALUE : Kind.WORD + 1].tolist()
    is_text = (value_types == ValueType.TEXT) & (paths.labels >= first) & (paths.labels < end)
    # Where attributes give the names, those are tested instead.
    if not info.names_entities.any():
        is_text |= (paths.parents < 0) & (paths.labels == ENTITY)
    have_texts: Flags = is_text & paths.to_one
    return have_texts


def _notable(chosen: Chosen, paths: Paths, ends: Ends) -> Ends:
    """The ends that a condition may name: to ask for those of the examples, or to leave out others."""
    if len(ends.nodes) <= _FEW_ENDS:
        return ends
    witnesses, masks = chosen.witnesses, ends.masks
    is_own = masks & witnesses.wanted != 0
    is_shunned = np.bitwise_count(masks & witnesses.wanted) <= witnesses.strays
    is_telling = (np.bitwise_count(masks) >= _COMMON) | (masks & np.bitwise_or.reduce(chosen.negatives) != 0)
    picks = np.flatnonzero(
        witnesses.cover(masks) | (is_own & paths.to_one[ends.paths]) | (is_shunned & is_telling)
    )
    return Ends(ends.paths[picks], ends.nodes[picks], masks[picks])


def _with_categories(info: GraphInfo, paths: Paths, ends: Ends, counts: Int32s, fame: Floats) -> Floats:
    """In an untidy graph people name a category, however small: a node with hardly any other edges."""
    labels = paths.labels[ends.paths]
    # An attribute's value is no category just for having only that attribute's edges.
    is_attribute = (labels >= info.kind_starts[Kind.VALUE]) & (labels < info.kind_starts[Kind.WORD])
    tidiness = np.where(is_attribute, 1, paths.tidiness[ends.paths])
    if tidiness.min(initial=1) == 1:
        return fame
    is_entity = (labels == ENTITY) & (paths.parents[ends.paths] >= 0)
    purity = np.where(
        is_entity, counts / np.maximum(counts, info.degrees_of(ends.nodes * is_entity)).clip(1), 1
    )
    blended: Floats = fame**tidiness * (_FAME_OF_A_CATEGORY * purity) ** (1 - tidiness)
    return blended

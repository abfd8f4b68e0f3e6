"""Cells that depend on other rows: ranks, shares, running totals and the row before. Also joined texts."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from gqbe_common.kernels.arrays import Floats
from query_server.algebra.nodes import Constant, Expression, Order, Windowed, WindowName, call
from query_server.execute.vectors import Picks
from query_server.infer.report import costs
from query_server.infer.report.alignment import Sample
from query_server.infer.report.draft import Draft
from query_server.infer.report.formulas import share
from query_server.infer.report.groups import Peers, all_peers
from query_server.infer.report.terms import Term, made_of

_MOST_SAMPLED_ROWS = 24
_MOST_ORDERS = 6
_LONGEST_SEPARATOR = 3


def count_ahead(codes: Floats, peers: Peers, rows: Picks) -> Floats:
    """How many peers come before each row: in the falling order of each list of codes, then in the rising."""
    counts = np.empty((2, len(codes), len(rows)))
    for place, row in enumerate(rows.tolist()):
        others = (
            codes if peers.size == 1 else codes.take(np.flatnonzero(peers.groups == peers.groups[row]), 1)
        )
        own = codes[:, row, None]
        # An empty cell comes last in both.
        counts[0, :, place] = (others > np.fmax(own, -np.inf)).sum(axis=1)
        counts[1, :, place] = (others < np.fmin(own, np.inf)).sum(axis=1)
    return counts.reshape(-1, len(rows))


def cost_of_order(term: Term, descending: bool) -> float:
    return costs.ORDER_OF_TEXTS * (term.type == "text") + 0.5 * term.is_key + 0.3 * (not descending)


def windows(draft: Draft, sample: Sample) -> Iterator[Term]:
    if not sample.has_numbers or len(sample.rows) > _MOST_SAMPLED_ROWS:
        return
    terms = [
        term
        for term in draft.terms("number", "date", "text")
        if not term.date_part or term in draft.shown.values()
    ]
    amounts = [term for term in terms if term.is_amount]
    orders = [term for term in terms if term.type != "text" or term in draft.shown.values()]
    for peers in all_peers(draft):
        draft.view.bench.spend(30 * len(sample.rows), len(terms) * draft.view.size // 8)
        if sample.column.has_counts:
            yield from _ranks(draft, sample, peers, orders)
        if amounts:
            yield from _along(
                draft,
                sample,
                peers,
                amounts,
                [each for each in orders if each not in peers.keys][:_MOST_ORDERS],
            )


def _ranks(draft: Draft, sample: Sample, peers: Peers, terms: Sequence[Term]) -> Iterator[Term]:
    codes = draft.view.matrix(terms)
    ahead = count_ahead(codes, peers, sample.rows)
    behind = np.roll(ahead, len(terms), axis=0)
    sizes, (lows, highs) = np.bincount(peers.groups)[peers.groups[sample.rows]], sample.bounds[0]
    has_ties = (sizes - behind > ahead + 1).any(axis=1)
    fitting: dict[WindowName, np.ndarray] = {
        "rank": sample.hits(ahead + 1),
        "row_number": np.flatnonzero(
            has_ties & sample.covers((ahead + 1 <= highs) & (lows <= sizes - behind))
        ),
        "dense_rank": np.flatnonzero(sample.covers(lows <= ahead + 1) & ~sample.covers(ahead + 1 <= highs)),
    }
    for function, hits in fitting.items():
        for is_rising, place in (divmod(hit, len(terms)) for hit in hits[:4].tolist()):
            term, order = terms[place], (Order(terms[place].expression, not is_rising),)
            cost = costs.RANK + (function != "rank") + cost_of_order(term, not is_rising)
            yield peers.term(draft.view, Windowed(function, None, peers.within, order), "rank", cost, term)


def _along(
    draft: Draft, sample: Sample, peers: Peers, amounts: Sequence[Term], orders: Sequence[Term]
) -> Iterator[Term]:
    """Shares of the peers' total and, in each order, running totals and comparisons with the row before."""
    view = draft.view
    numbers, keys = np.nan_to_num(view.matrix(amounts)), view.matrix(orders)
    keys = np.concatenate((keys, -keys))
    own, wholes = numbers[:, sample.rows], np.empty((len(amounts), len(sample.rows)))
    running, before = np.empty((2, len(keys), *wholes.shape))
    for place, row in enumerate(sample.rows.tolist()):
        rows = np.flatnonzero(peers.groups == peers.groups[row])
        theirs, ours = keys[:, rows], keys[:, row, None]
        wholes[:, place] = numbers[:, rows].sum(axis=1)
        running[:, :, place] = np.einsum("or,ar->oa", theirs <= ours, numbers[:, rows])
        last = rows[np.where(theirs < ours, theirs, -np.inf).argmax(axis=1)]
        before[:, :, place] = np.where((theirs < ours).any(axis=1, keepdims=True), numbers[:, last].T, np.nan)

    def whole(amount: Term) -> Expression:
        return view.window(Windowed("sum", amount.expression, peers.within))

    with np.errstate(all="ignore"):
        shares = own / wholes
        ideas = {"running": running, "running share": running / wholes, "previous": before}
        ideas |= {"change": own - before, "growth": (own - before) / before}
    for scale in (1, 100):
        for amount in (amounts[hit] for hit in sample.hits(scale * shares).tolist()):
            yield share(
                amount, made_of(whole(amount), "number", "", 0.5 * len(peers.keys), *peers.keys), scale
            )
    for idea, table in ideas.items():
        for hit in sample.hits(table.reshape(-1, len(sample.rows)))[:4].tolist():
            amount, (is_falling, place) = (
                amounts[hit % len(amounts)],
                divmod(hit // len(amounts), len(orders)),
            )
            is_running = idea.startswith("running")
            order = (Order(orders[place].expression, bool(is_falling)),)
            window = Windowed("sum" if is_running else "previous", amount.expression, peers.within, order)
            cost = (costs.RUNNING_TOTAL if is_running else costs.NEIGHBOURING_ROW) + is_falling
            cost += 1.5 * orders[place].is_amount
            term = peers.term(view, window, f"{idea} {amount.title}", cost, amount, orders[place])
            change = call("-", amount.expression, term.expression)
            if idea == "running share":
                term.expression = call("/", term.expression, whole(amount))
            elif idea in ("change", "growth"):
                term.expression = change if idea == "change" else call("/", change, term.expression)
            yield term


def joined_cells(draft: Draft, sample: Sample) -> Iterator[Term]:
    """Two or three cells of one row, with a few marks between them."""
    terms = [term for term in draft.terms("text", "number") if term.column and not term.date_part]
    cell, rows = sample.column.cells[sample.given[0]], sample.rows[sample.owners == sample.given[0]]
    if sample.has_numbers or not cell:
        return
    draft.view.bench.spend(6 * len(terms), len(rows))
    spelt = [draft.view.vector(term).take(rows).spelt() for term in terms]
    for row in range(len(rows)):
        texts = [
            (each.texts[each.places[row]], term)
            for each, term in zip(spelt, terms, strict=True)
            if each.places[row] >= 0
        ]
        for pieces in itertools.islice(_cut(cell, [each for each in texts if each[0] in cell], 3), 2):
            used = [each for each in pieces if isinstance(each, Term)]
            parts = [Constant(each) if isinstance(each, str) else _as_text(each) for each in pieces if each]
            if len(used) > 1:
                title = " and ".join(each.title for each in used)
                yield made_of(call("concat", *parts), "text", title, costs.JOINED_TEXT, *used)


def _cut(cell: str, texts: Sequence[tuple[str, Term]], most: int) -> Iterator[list[Term | str]]:
    """The ways to spell a cell as the texts of some terms, each followed by marks."""
    if not cell:
        yield []
    for text, term in texts if most and cell else ():
        rest = cell.removeprefix(text)
        for length in range(min(len(rest), _LONGEST_SEPARATOR) + 1) if rest != cell else ():
            if not any(map(str.isalnum, rest[:length])):
                yield from ([term, rest[:length], *more] for more in _cut(rest[length:], texts, most - 1))


def _as_text(term: Term) -> Expression:
    return term.expression if term.type == "text" else call("text", term.expression)

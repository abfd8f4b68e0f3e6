"""How a sketch's conditions combine: all on one row, either, each by some row, or by none."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise

from query_server.algebra import nodes
from query_server.algebra.nodes import Constant, Expression, all_of, any_of, call
from query_server.infer.words.parts import Part, Term
from query_server.infer.words.rows import Rows
from query_server.language import cues
from query_server.language.figures import Figure
from query_server.language.question import Question, positions

_PIVOTS = frozenset(("to", "out", "and", "than", "versus", "vs", "minus", "divided"))

Choose = Callable[[str, Sequence[str]], str]
"""Gives one of some options, the usual one first. The model weighs each that is taken."""


def conditions(
    question: Question,
    rows: Rows,
    parts: Sequence[Part],
    subject: Term | None,
    choose: Choose,
    optional: bool = False,
) -> list[Expression]:
    """`subject` is what the question is about, where that is a value which several rows may share."""
    absent = _absent(question, rows, parts)
    common, alternatives, is_either = split(question, [part for part in parts if part not in absent])
    found = rows.meeting(common, optional)
    if alternatives and (
        is_either
        or choose("and", ("both", "either") if "both" in question.texts else ("either", "both")) == "either"
    ):
        found.append(either(rows, alternatives, optional))
    else:
        found += [_by_some_row(rows, subject, [own]) for own in alternatives]
    if absent:
        common, alternatives, _ = split(
            question, [replace(part, negation="") if part.negation == "none" else part for part in absent]
        )
        found.append(
            _negated(_by_some_row(rows, subject, [[*common, *own] for own in alternatives] or [common]))
        )
    return found


def either(rows: Rows, alternatives: Sequence[Sequence[Part]], optional: bool = False) -> Expression:
    first = alternatives[0][0]
    values = [each for own in alternatives for each in own[0].values if isinstance(each, Constant)]
    if all(
        len(own) == 1
        and own[0].meaning[:3] == (first.role, first.term, "=")
        and own[0].head == "value"
        and own[0].negation == first.negation
        for own in alternatives
    ):
        return all_of(rows.meeting([replace(first, values=tuple(values))], optional))
    return any_of([all_of(rows.meeting(own, optional=True)) for own in alternatives])


def split(question: Question, parts: Sequence[Part]) -> tuple[list[Part], list[list[Part]], bool]:
    """The parts that hold in any case; those that stand side by side; and whether "or" joins these."""
    filters = [part for part in parts if part.role == "filter"]
    runs, is_either = [filters[:1]], False
    for before, part in pairwise(filters):
        between = question.texts[before.claims.bit_length() : part.at]
        has_or = any(
            word in ("or", "nor")
            and not (before.covers | part.covers) >> place & 1
            and question[place + 1] != "equal"
            for place, word in enumerate(between, before.claims.bit_length())
        )
        is_either |= has_or
        if has_or or any(_rules_out(question, each, part) for each in runs[-1]):
            runs.append([])
        runs[-1].append(part)
    if len(runs) < 2:
        return list(parts), [], False
    for end, neighbour, nearest in ((0, 1, -1), (-1, -2, 0)):
        fields = {part.term.field for part in runs[neighbour]}
        runs[end] = [part for part in runs[end] if part.term.field in fields] or [runs[end][nearest]]
    return [part for part in parts if not any(part in run for run in runs)], runs, is_either


def compared(question: Question, relate: Part, parts: Sequence[Part]) -> tuple[list[Part], list[list[Part]]]:
    """The parts that hold on both sides of a ratio or a difference, and those of each side.

    Where only the first side has any, it is compared with all rows.
    """
    filters = [part for part in parts if part.role == "filter" or part.negation]
    taken = sum(part.claims for part in filters)
    pivots = [at for at, word in enumerate(question.texts) if word in _PIVOTS and not taken >> at & 1]
    options = [
        ([part for part in filters if part.at < at], [part for part in filters if part.at > at])
        for at in pivots
        if at >= relate.at and any(part.at < at for part in filters)
    ]
    for one, other in options:
        if fields := {part.term for part in one} & {part.term for part in other}:
            sides = [[part for part in own if part.term in fields] for own in (one, other)]
            return [part for part in filters if part.term not in fields], sides
    for one, other in options[-1:]:
        is_of_all = not other or not {"all", "out", "total"}.isdisjoint(question.texts[one[-1].at :])
        return (other, [one]) if is_of_all else ([], [one, other])
    return [], []


def _rules_out(question: Question, one: Part, other: Part) -> bool:
    """Whether no one row would be asked to meet both."""
    if one.term != other.term or one.negation or other.negation or one.against or other.against:
        return False
    if {one.test[0], other.test[0]} == {"<", ">"}:
        low, high = (each.values[0] for each in sorted((one, other), key=lambda each: each.test[0] == "<"))
        return "both" in question.texts or (
            isinstance(low, Figure) and isinstance(high, Figure) and (low.number or 0) > (high.number or 0)
        )
    return one.test == other.test


def _absent(question: Question, rows: Rows, parts: Sequence[Part]) -> list[Part]:
    """Those that are denied, and the others that the denial reaches."""
    denied = [part for part in parts if part.negation == "none"]
    if not denied:
        return []
    cue = next(
        (place for place in positions(denied[0].covers) if question[place] in cues.NEGATIONS), denied[0].at
    )
    end = next(
        (place for place in range(cue, len(question.texts)) if question[place] in ("but", ".", "?")),
        len(question.texts),
    )
    branch = rows.branch(denied[0].term.field)
    return [
        part
        for part in parts
        if part in denied or (branch and cue < part.at < end and rows.branch(part.term.field) == branch)
    ]


def _by_some_row(rows: Rows, subject: Term | None, alternatives: Sequence[Sequence[Part]]) -> Expression:
    """That some row of the subject meets them, which need not be the one that is listed."""
    if subject:
        others = rows.anew(rows.root)
        others.conditions = (
            [either(others, alternatives)] if alternatives[1:] else others.meeting(alternatives[0])
        )
        cell = others.cell(subject, optional=False, as_stored=True)
        if "is:gaps" in subject.field.traits:
            others.conditions.append(call("not", call("is_empty", cell)))
        return nodes.Among(
            nodes.Project(others.relation(), (("value", cell),)), rows.cell(subject, as_stored=True)
        )
    listed, rows.listed = rows.listed, {()}
    found = any_of([all_of(rows.meeting(own, optional=True)) for own in alternatives])
    rows.listed = listed
    return found


def _negated(condition: Expression) -> Expression:
    if isinstance(condition, nodes.Call) and condition.function == "not":
        return condition.arguments[0]
    is_certain = isinstance(condition, nodes.Exists | nodes.Among)
    return call("not", condition if is_certain else call("coalesce", condition, nodes.FALSE))

"""Adds, drops and reshapes a draft's columns, and keeps its groups, steps and order in line with them."""

from dataclasses import replace

from gqbe.errors import InvalidRequestError
from gqbe.results import ValueType
from query_server.algebra import nodes
from query_server.algebra.functions import UNITS
from query_server.algebra.nodes import Attribute, Call, Constant, Match, Name, Total, call
from query_server.algebra.scopes import free_names, names_of
from query_server.editing.conditions import kind_of
from query_server.editing.draft import Draft, Term, has_total, totals_in, unused_name
from query_server.editing.fields import Field, Subject
from query_server.schema.catalog import Catalog
from query_server.wording.titles import titles
from query_server.wording.vocabulary import Vocabulary

PLAIN, COUNT = "each", "count"
_TOTALS: dict[str, nodes.TotalName] = {"sum": "sum", "mean": "mean", "least": "least", "greatest": "greatest"}
_PERIODS = tuple(f"by {unit}" for unit in UNITS)
_FORMS: dict[ValueType, tuple[str, ...]] = {"number": (*_TOTALS,), "date": (*_PERIODS, "least", "greatest")}


def form_of(term: Term) -> tuple[str, Term]:
    """How a column shows something, and what. The form is empty for a total that is none of ours."""
    match term:
        case Total("count", of, True, None) if of:
            return COUNT, of
        case Total(function, of, False, None) if function in _TOTALS:
            return function, of
        case Call("coalesce", (Total("sum", of, False, None), Constant(0.0))):
            return "sum", of
        case Call("start_of", (date, Constant(unit))) if not has_total(date):
            return f"by {unit}", date
        case Call("year", (date,)) if not has_total(date):
            return "by year", date
        case Call("format_date", (date, Constant("%Y-%m"))) if not has_total(date):
            return "by month", date
    return "" if has_total(term) else PLAIN, term


def forms_for(catalog: Catalog, draft: Draft, term: Term) -> tuple[str, ...]:
    form, plain = form_of(term)
    return (PLAIN, *_FORMS.get(kind_of(catalog, draft, Subject(plain)), ()), COUNT) if form else ()


def can_show(draft: Draft, field: Field) -> bool:
    """A step to several would repeat the rows that a total adds up."""
    term, via = field.subject
    if via:
        return isinstance(draft.source, Match) and not (
            field.multiplies and any(map(_counts_repeats, draft.terms))
        )
    return term not in dict(draft.columns).values()


def show(catalog: Catalog, draft: Draft, subject: Subject, is_optional: bool = True) -> None:
    """A row that lacks what is shown stays, with an empty cell."""
    term, via = subject
    if via and isinstance(draft.source, Match):
        steps = [replace(each, optional=is_optional) for each in via.steps]
        draft.source = replace(draft.source, steps=(*draft.source.steps, *steps))
    draft.columns.append((unused_name("column", dict(draft.columns)), term))
    _regroup(catalog, draft, None)
    _retitle(catalog, draft, -1)


def hide(catalog: Catalog, draft: Draft, position: int) -> None:
    if len(draft.columns) == 1:
        raise InvalidRequestError("A table needs a column.")
    _, term = draft.columns.pop(position)
    draft.order = tuple([each for each in draft.order if each.by != term or draft.limit is not None])
    _regroup(catalog, draft, term)
    drop_loose_steps(draft, term)


def reform(catalog: Catalog, draft: Draft, position: int, form: str) -> None:
    title, old = draft.columns[position]
    if form not in (forms := forms_for(catalog, draft, old)):
        raise InvalidRequestError(f"{title} cannot be shown as {form!r:.40}. It can be: {', '.join(forms)}.")
    new = _in_form(form_of(old)[1], form)
    draft.columns[position] = title, new
    draft.order, draft.last_order = (
        tuple([replace(each, by=new) if each.by == old else each for each in order])
        for order in (draft.order, draft.last_order)
    )
    _regroup(catalog, draft, old)
    _retitle(catalog, draft, position)
    if _counts_repeats(new):
        _count_each_once(catalog, draft, new)


def with_names(draft: Draft) -> None:
    """An entity that is shown only by its id is shown by its name."""
    for position, (title, term) in enumerate(draft.columns):
        if isinstance(term, Call) and term.function == "id" and term.arguments[0] not in draft.terms:
            draft.columns[position] = title, term.arguments[0]


def drop_loose_steps(draft: Draft, gone: Term) -> None:
    """Takes off the steps that only led to a term. Without a type, the last one says what the rows are."""
    loose = set(free_names(gone))
    used = set().union(*map(free_names, [*draft.terms, *(draft.keys or ())]))
    if isinstance(match := draft.source, Match) and not any(map(_counts_repeats, draft.terms)):
        steps = list(match.steps)
        for step in reversed(match.steps):
            if step.target in loose - used and (match.type or len(steps) > 1):
                steps.remove(step)
                loose.add(step.source)
            else:
                used.add(step.source)
        draft.source = replace(match, steps=tuple(steps))


def _in_form(term: Term, form: str) -> Term:
    if form in _TOTALS:
        return Total(_TOTALS[form], term)
    if form == COUNT:
        return Total("count", term, distinct=True)
    if form == "by year":
        return call("year", term)
    if form == "by month":
        return call("format_date", term, Constant("%Y-%m"))
    return term if form == PLAIN else call("start_of", term, Constant(form.removeprefix("by ")))


def _regroup(catalog: Catalog, draft: Draft, gone: Term | None) -> None:
    """There is a group for each value of the plain columns. Namesakes have one each."""
    if not any(map(has_total, draft.terms)):
        draft.is_distinct |= draft.keys is not None and not (gone and has_total(gone))
        draft.keys = None
        return
    plain = [term for _, term in draft.columns if not has_total(term) and free_names(term)]
    shown = set().union(*map(free_names, plain))
    lost = free_names(gone) if gone and not has_total(gone) else frozenset()
    keys = [
        key
        for key in draft.keys or ()
        if key in plain or not (key == gone or (free_names(key) & lost and not free_names(key) & shown))
    ]
    keys += [Name(term.of) for term in plain if term not in keys and _is_name(catalog, term)]
    variables = {key.name for key in keys if isinstance(key, Name)}
    draft.keys = keys + [term for term in plain if term not in keys and not free_names(term) <= variables]
    draft.is_distinct = False
    draft.order = tuple([each for each in draft.order if _is_of_groups(each.by, draft.keys, variables)])


def _is_name(catalog: Catalog, term: Term) -> bool:
    return isinstance(term, Attribute) and catalog.info.names_entities[catalog.column(term.label).label]


def _is_of_groups(term: Term, keys: list[Term], variables: set[str]) -> bool:
    if term in keys or isinstance(term, Total) or free_names(term) <= variables:
        return True
    return isinstance(term, Call) and all(_is_of_groups(each, keys, variables) for each in term.arguments)


def _counts_repeats(term: Term) -> bool:
    functions = ("sum", "mean", "median", "count", "joined")
    return any(each.function in functions and not each.distinct for each in totals_in(term))


def _count_each_once(catalog: Catalog, draft: Draft, total: Total) -> None:
    """Where a step that no column shows repeats a record, the total is taken over the distinct records."""
    if not isinstance(match := draft.source, Match):
        return
    needed = set().union(*map(free_names, [total, *(draft.keys or ())]))
    needed |= {each.source for each in match.steps if each.target in needed and each.kind == "value"}
    if _told_by(catalog, match, needed) >= set(names_of(match)):
        return
    totals = [each for term in draft.terms for each in totals_in(term) if each != total]
    if any(map(_counts_repeats, totals)) or any(not free_names(each) <= needed for each in totals):
        raise InvalidRequestError(
            "That total would count some records twice, since the other totals are over other records. "
            "Drop those first, or ask for both in words."
        )
    records = tuple([(name, Name(name)) for name in sorted(needed)])
    draft.source = nodes.Distinct(nodes.Project(draft.matches(), records))
    draft.conditions = list(filter(has_total, draft.conditions))


def _told_by(catalog: Catalog, match: Match, variables: set[str]) -> set[str]:
    """The variables, with those that steps to one node each lead to."""
    vocabulary, told = Vocabulary(catalog), set(variables)
    for _ in match.steps:
        for each in match.steps:
            step = 2 * catalog.label(each.label, each.kind) + each.backwards
            for way, start, end in ((step, each.source, each.target), (step ^ 1, each.target, each.source)):
                if start in told and vocabulary.role(way).is_single:
                    told.add(end)
    return told


def _retitle(catalog: Catalog, draft: Draft, position: int) -> None:
    old, term = draft.columns[position]
    others = [title for title, _ in draft.columns if title != old]
    draft.columns[position] = unused_name(titles(catalog, draft.relation())[position], others), term

"""Applies edits to a table's query, and lists what can be edited next."""

from gqbe.errors import InvalidRequestError
from gqbe.requests import EditRequest
from gqbe.results import EditableColumn, EditableCondition, EditResult, OfferedField
from gqbe.tables import column_letters
from query_server.algebra.nodes import Call, OneRow, Relation, Scalar
from query_server.algebra.types import columns_of, expect
from query_server.answers.presenting import query_record
from query_server.cluster.reader import GraphReader
from query_server.editing.columns import can_show, form_of, forms_for
from query_server.editing.conditions import EMPTINESS, as_test, key_of, kind_of, tests_for
from query_server.editing.draft import Draft, Term, draft_of, has_total, totals_in
from query_server.editing.editor import DIRECTIONS, Editor
from query_server.editing.fields import Subject, fields_of
from query_server.export.sql.statement import write_sql
from query_server.language.english import capitalised
from query_server.query.lifting import as_relation
from query_server.schema.catalog import Catalog
from query_server.sql.parsing import SqlError
from query_server.sql.select import read_select
from query_server.wording.sentence import statement


def edit(reader: GraphReader, request: EditRequest) -> EditResult:
    catalog = Catalog(reader)
    relation: Relation = as_relation(catalog, request.query) if request.query else OneRow()
    editor = Editor(catalog, relation)
    for each in request.edits:
        editor.apply(each)
    draft = editor.draft
    expect(draft.columns, "it has no columns")
    relation = relation if draft == draft_of(relation) else draft.relation()
    record = query_record(relation)
    if request.edits and request.edits[-1].kind == "values":
        return EditResult(record)
    return EditResult(
        record,
        tuple([_column(catalog, draft, term) for _, term in draft.columns]),
        tuple([_condition(catalog, draft, each) for each in draft.conditions if not _is_implied(each)]),
        _fields(catalog, draft),
        draft.limit,
        tuple(editor.notes),
        _editable_sql(catalog, relation),
    )


def _editable_sql(catalog: Catalog, relation: Relation) -> str:
    """Only what `run` will take."""
    try:
        sql = write_sql(catalog, relation, over_index=True)
        read_select(catalog, sql)
    except (InvalidRequestError, SqlError):
        return ""
    return sql


def _column(catalog: Catalog, draft: Draft, term: Term) -> EditableColumn:
    form, _ = form_of(term)
    orders = (draft.last_order or draft.order)[:1]
    return EditableColumn(
        form,
        forms_for(catalog, draft, term),
        order=next((DIRECTIONS[each.descending] for each in orders if each.by == term), ""),
        total=_is_total(term),
        time=form.startswith("by ") or kind_of(catalog, draft, Subject(term)) == "date",
    )


def _is_total(term: Term) -> bool:
    if isinstance(term, Call):
        return any(map(_is_total, term.arguments))
    return isinstance(term, Scalar) or any(each.function not in ("only", "first") for each in totals_in(term))


def _condition(catalog: Catalog, draft: Draft, condition: Term) -> EditableCondition:
    shown = draft.showing(condition)
    # The first column says what "their" refers to.
    shown.columns[:0] = [("", term) for _, term in draft.columns if not has_total(term)][:1]
    described = EditableCondition(key_of(condition), capitalised(statement(catalog, shown.relation())))
    if not (test := as_test(condition)):
        return described
    kind = kind_of(catalog, draft, test.subject)
    if test.name not in tests_for(kind):
        return described
    return described._replace(test=test.name, tests=tests_for(kind), values=test.values, type=kind)


def _is_implied(condition: Term) -> bool:
    """That not all of a row's cells are empty."""
    match condition:
        case Call("or", choices):
            return all(isinstance(each, Call) and _is_presence(each) for each in choices)
    return False


def _is_presence(test: Call) -> bool:
    return test.function == "not" and getattr(test.arguments[0], "function", "") == "is_empty"


def _fields(catalog: Catalog, draft: Draft) -> tuple[OfferedField, ...]:
    types = columns_of(catalog, draft.relation(), {})
    own = [
        OfferedField(column_letters(position), "Columns", title, (*tests_for(kind or "text"), *EMPTINESS))
        for position, (title, (kind, _)) in enumerate(types.items())
    ]
    shown = [term for _, term in draft.columns]
    return (
        *own,
        *(
            OfferedField(
                each.key,
                capitalised(each.variable),
                each.name,
                (*tests_for(each.type), *EMPTINESS),
                can_show(draft, each),
            )
            for each in fields_of(catalog, draft)
            if each.subject.term not in shown
        ),
    )

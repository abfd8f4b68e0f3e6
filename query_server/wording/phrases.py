"""Terms as noun phrases: "their price times quantity", "the number of orders whose…"."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from query_server.algebra.nodes import Constant
from query_server.language.english import listed, ordinal, plural, singular, so_many
from query_server.wording import templates
from query_server.wording.nouns import Context, Nouns, View, view_as
from query_server.wording.terms import (
    Figure,
    Formula,
    Ordering,
    Outline,
    Subquery,
    Term,
    Variable,
    kind_of,
)
from query_server.wording.tree import Tree
from query_server.wording.vocabulary import Field

_RANKS = {"row_number": "position", "rank": "rank", "dense_rank": "rank without gaps"}


class NounPhrases(Nouns, ABC):
    def __init__(self, context: Context, tree: Tree) -> None:
        super().__init__(context, tree)
        self.is_per_subject = False
        """Totals are over what each subject has, rather than over the subjects."""
        self.said: set[Variable] = set()
        """The variables whose clauses have been given out."""
        self.counted: Variable | None = None
        """A total says the clauses of this one itself."""

    # A phrase may hold clauses, as a clause holds phrases.

    @abstractmethod
    def clauses(self, view: View) -> str: ...

    @abstractmethod
    def clause(self, condition: Term, view: View, denied: bool = False) -> str: ...

    @abstractmethod
    def statement(self, condition: Term, view: View) -> str: ...

    @abstractmethod
    def remarks(self) -> list[str]: ...

    def phrase(self, term: Term, view: View, quoted: bool = False) -> str:
        if type(term) is Variable:
            return self._variable(term, view)
        if type(term) is Constant:
            is_entity = term.type == "entity" and term.value is not None
            id = str(term.value)
            return self._context.names.get(id, id) if is_entity else templates.spelt(term, quoted)
        if type(term) is Figure:
            return self._total(term, view) if term.within is None else self._window(term, view)
        if type(term) is Formula and (text := self._formula(term, view)):
            return text
        if type(term) is Subquery and not term.is_exists:
            return self._scalar(term.outline, view)
        return f"whether {self.statement(term, view)}"

    def bare(self, term: Term, view: View) -> str:
        """Without "the" or "their"."""
        return self.phrase(term, view).removeprefix(f"{view.own} ").removeprefix("the ")

    def key(self, term: Term, view: View) -> str:
        """What groups are formed by. "Month" says enough where there is only one date."""
        match term:
            case Variable(owner=Variable() as owner, field=Field(is_name=True, is_unique=False, name=name)):
                return name if name.startswith(self.noun(owner)) else f"{self.noun(owner)} {name}"
            case Formula(_, (Variable(field=Field(is_only_date=True)) as date, *_)) if (
                date.owner is view.variable
            ):
                return self.bare(term, view).removesuffix(f" of {self.phrase(date, view)}")
        return (
            self.noun(term) if term is view.variable else self.bare(term, view).replace(f" {view.own} ", " ")
        )

    def ordering(self, order: Sequence[Ordering], view: View) -> str:
        said = []
        for by, descending, empty_first in order:
            is_lacked = type(by) is Variable and by.field and by.field.is_lacked
            direction = templates.direction(kind_of(by), descending)
            said.append(
                f"{self.key(by, view)} ({direction}{', after the empty' * bool(empty_first and is_lacked)})"
            )
        return ", then by ".join(said)

    def _formula(self, formula: Formula, view: View) -> str:
        """Empty for a condition."""
        function, arguments = formula
        if not arguments:
            return templates.NOUNS[function]
        first = arguments[0]
        if function in ("share", "percentage"):
            return self._share(formula, view)
        if function == "if":
            then, otherwise = (self.phrase(each, view, quoted=True) for each in arguments[1:])
            return f"{then} if {self.statement(first, view)}, or else {otherwise}"
        if function not in templates.NOUNS and function not in templates.OPERATORS | templates.CHAINS:
            return ""
        if function in ("id", "description", "text") and type(first) is Variable and not first.field:
            return self._part_of(first, "name" if function == "text" else function, view)
        said = [self._operand(each, view, function in templates.QUOTING) for each in arguments]
        if function in templates.NOUNS:
            return templates.NOUNS[function].format(*said).removesuffix(" to 0 decimals")
        if said[0].startswith(f"{view.own} "):
            said[1:] = [each.removeprefix(f"{view.own} ") for each in said[1:]]
        return (templates.CHAINS.get(function) or f" {templates.OPERATORS[function]} ").join(said)

    def _operand(self, term: Term, view: View, quoted: bool = False) -> str:
        text = self.phrase(term, view, quoted)
        is_compound = type(term) is Formula and term.function in (
            "if",
            *templates.OPERATORS,
            *templates.CHAINS,
        )
        return f"({text})" if is_compound else text

    # Totals

    def _total(self, figure: Figure, view: View) -> str:
        tree, of = self._tree, figure.of
        counts_rows = figure.function == "count" and not figure.distinct
        totalled = self.totalled(figure)
        if not totalled:
            combined = listed([self.noun(each) for each in self.grain()], "and")
            rows, tie = f"combinations of {combined}" if combined else "rows", ""
        else:
            rows, tie = plural(self.noun(totalled)), self.tie(totalled, view, True) * self.is_per_subject
        inner = View(totalled or tree.subject)
        clauses = []
        if totalled and totalled is self.counted:
            self.counted = None  # A condition on these rows may test an enclosing total of them.
            clauses, self.counted = [self.clauses(inner)], totalled
        if (
            counts_rows
            and type(of) is Variable
            and of.field
            and of.field.is_lacked
            and of not in tree.arrivals
        ):
            clauses.append(f"with {so_many(self.bare(of, inner), 1, None)}")
        if figure.where:
            clauses.append(self.clause(figure.where, inner))
        rows = " ".join(filter(None, [rows + tie, " and ".join(filter(None, clauses))]))
        is_own = self.is_per_subject and not tie
        if of is None or counts_rows or (figure.function == "count" and of is totalled):
            is_repeated = figure.distinct and [totalled] != self.grain()
            return f"{view.own if is_own else 'the'} number of {'different ' * is_repeated}{rows}"
        measure = self.measure(figure, self.measured(of, inner))
        if self.is_per_subject and totalled is tree.subject and not clauses:
            return f"{view.own} {measure}"
        return f"the {measure} of {f'{view.own} ' * is_own}{rows}"

    def totalled(self, figure: Figure) -> Variable | None:
        """The variable whose rows a total is over."""
        tree, grain = self._tree, self.grain()
        mentioned = tree.variables_in(figure.of)
        if not mentioned or (figure.function == "count" and not figure.distinct):
            return grain[0] if len(grain) == 1 else None
        deepest = max(mentioned, key=lambda each: len(tree.path_to(tree.top_of(each))))
        if figure.function == "count" and deepest is figure.of:
            return deepest
        return tree.top_of(deepest) if len(mentioned) > 1 or deepest.field else deepest

    def grain(self) -> list[Variable]:
        return self._tree.grain(self._tree.subject if self.is_per_subject else None)

    def measured(self, term: Term, view: View) -> str:
        return "name" if term is view.variable else self._operand(term, view).replace(f"{view.own} ", "", 1)

    def measure(self, figure: Figure, what: str) -> str:
        """Such as "mean price"."""
        function, what = figure.function, what.removeprefix("the ")
        several = plural(singular(what))
        if function == "count":
            return f"number of {'different ' * figure.distinct}{several}"
        if function == "joined":
            return f"list of {'different ' * figure.distinct}{several}"
        if function in ("least", "greatest"):
            return f"{templates.extreme(kind_of(figure.of), function == 'greatest')} {what}"
        if function == "first":
            return f"first {what} by {self.ordering(figure.order, View(self.totalled(figure)))}"
        if figure.distinct:
            return f"{function} of the different {several}"
        if function == "sum":
            return f"summed {what}" if "total" in what.split() else f"total {what}"
        return f"{function} {what}"

    def _window(self, figure: Figure, view: View) -> str:
        function, back = figure.function, figure.back or 0
        what = self.measured(figure.of, view) if figure.of else "row"
        if function in _RANKS:
            text = _RANKS[function]
        elif function == "previous":
            far = f"{ordinal(abs(back))} " if abs(back) > 1 else ""
            text = f"{far}{'next' if back < 0 else 'previous'} {what}"
        elif function == "first":
            text = f"first {what.removeprefix('the ')}"
        else:
            is_of_total = type(figure.of) is Figure
            text = self.measure(figure, what) if not is_of_total else f"{self.measure(figure, '')}of {what}"
            reach = "running" if figure.order else "overall"
            text = f"{reach} {text}" if figure.back is None else f"{text} in the last {back + 1} rows"
        order = f" by {self.ordering(figure.order, view)}" if figure.order else ""
        return f"{view.own} {text}{order}{self._within(figure, view)}"

    def _within(self, figure: Figure, view: View) -> str:
        groups = [self.key(each, view) for each in figure.within or ()]
        return f" within each {listed(groups, 'and')}" if groups else ""

    def _share(self, share: Formula, view: View) -> str:
        part, whole = share.arguments
        if type(whole) is Figure and whole.within is not None:
            of = self.bare(part, view) + self._within(whole, view)
            return f"{view.own} {share.function} of the overall {of}"
        if type(part) is Figure and part.function == "count":
            return self._total(part, view).replace("number of", f"{share.function} of", 1)
        where = self.clause(part.where, View(self.totalled(part)))  # type: ignore[union-attr, arg-type]
        return f"the {share.function} of {self.phrase(whole, view)} that comes from those {where}"

    def _scalar(self, inner: Outline, view: View) -> str:
        (column,) = inner.columns.values()
        if not (inner.outer and inner.keys == [] and not inner.later_conditions and not inner.sources):
            return self._context.describe(inner, False)
        if inner.outer is not view.variable:
            view = view_as(inner.outer, self._variable(inner.outer, view))
        phrases = type(self)(
            self._context, Tree(inner, inner.outer, [column, *Tree(inner, inner.outer).grain(inner.outer)])
        )
        phrases.is_per_subject = True
        phrases.counted = phrases.totalled(column) if type(column) is Figure else None
        text = phrases.phrase(column, view)
        rest = phrases.remarks()
        return f"{text} ({'; '.join(rest)})" if rest else text

"""An outline in words: a headline, and a remark for each thing that the headline leaves open."""

from itertools import pairwise
from string import ascii_uppercase

from query_server.language.english import listed, plural, so_many
from query_server.wording.clauses import Phrases, as_statement
from query_server.wording.nouns import Context, View, view_as, view_of
from query_server.wording.terms import Figure, Formula, Ordering, Outline, Term, Variable, kind_of, parts
from query_server.wording.tree import Tree, subject_of
from query_server.wording.vocabulary import Field

_MOST_BEFORE_THE_SUBJECT = 4


class Headline:
    def __init__(self, context: Context, outline: Outline, is_one: bool = False) -> None:
        """`is_one` where the outline stands for one value."""
        self._context, self._outline = context, outline
        self._columns = list(dict.fromkeys(outline.columns.values()))
        self._subject, is_per_subject = subject_of(outline)
        shown = [*self._columns, *(outline.keys or ()), *(each.by for each in outline.order)]
        shown += outline.later_conditions
        self._tree = Tree(outline, self._subject, shown)
        if any(type(part) is Figure and part.within is None for each in shown for part in parts(each)):
            self._tree = Tree(
                outline, self._subject, [*shown, *self._tree.grain(self._subject if is_per_subject else None)]
            )
        self._phrases = Phrases(context, self._tree)
        self._phrases.is_per_subject = is_per_subject
        self._view = view_of(self._subject, not is_one and outline.limit != 1)
        self._later, self._order = outline.later_conditions, outline.order
        self._is_limit_said = outline.limit is None

    def lines(self) -> list[str]:
        outline = self._outline
        if not outline.variables and not outline.outer:
            said = [self._phrases.phrase(each, View(None)) for each in self._columns] or ["a row"]
            lines = [said[0], *(f"beside it, {each}" for each in said[1:])]
        elif self._needs_letters():
            return [*self._with_letters(), *self._arrangement()]
        elif outline.keys is None or self._phrases.is_per_subject:
            lines = [self._of_things()]
        else:
            lines = [self._of_groups() if outline.keys else self._of_totals()]
        return [*lines, *self._phrases.remarks(), *outline.remarks, *self._extent(), *self._arrangement()]

    def _of_things(self) -> str:
        """Such as "customers whose…, with their…"."""
        phrases, view, outline = self._phrases, self._view, self._outline
        others = [each for each in self._columns if not self._is_subject(each)]
        is_named = len(others) < len(self._columns)
        clauses = [phrases.clauses(View(self._subject) if self._top() else view)]
        keys = [each for each in outline.keys or () if not self._is_of_subject(each)]
        if not keys and not outline.has_windows:
            clauses += [phrases.clause(each, view) for each in self._later]
            self._later = []
        said, noun = " and ".join(filter(None, clauses)), phrases.noun(self._subject)
        rest = f", by {listed([phrases.key(each, view) for each in keys], 'and')}" if keys else ""
        others = [each for each in others if each not in keys]
        if not keys and (top := self._top()):
            line = self._take_top(noun, top)
            rest = f", among those {said}" if said else ""
            if top.by in others and is_named:
                others.remove(top.by)
            elif is_named:
                line += ", by name only" * (not others)
                return f"{line}{rest}{self._with(others, 'with just')}"
        else:
            line = f"{plural(noun) if view.is_plural else f'the {noun}'} {said}".rstrip()
        if is_named:
            return line + rest + self._with(others)
        own = [each for each in others if type(each) is Variable and self._is_of_subject(each)]
        if not own:
            whom = line if line.startswith("the ") else f"the {line}"
            return f"for {'each of ' * view.is_plural}{whom}{rest}{self._with(others, '')}"
        if len(own) > _MOST_BEFORE_THE_SUBJECT:
            return line + rest + self._with(others, "showing")
        names = [phrases.bare(each, view) for each in own]
        if len(names) > 1 or not view.is_plural or (names[0].endswith("ed") and not outline.is_distinct):
            head = f"the {listed(names, 'and')}"
        else:
            head = f"{'different ' * (outline.is_distinct and len(others) == 1)}{plural(names[0])}"
        return f"{head} of {line}{rest}{self._with([each for each in others if each not in own])}"

    def _of_totals(self) -> str:
        """Such as "the mean price and the highest price of products whose…"."""
        phrases, view = self._phrases, View(self._subject)
        columns = [each for each in self._columns if each not in (self._outline.keys or ())]
        said, rows = [phrases.phrase(each, view) for each in columns], plural(phrases.noun(self._subject))
        if not all(each.endswith(f" of {rows}") for each in said):
            return listed(said, "and")
        said[:-1] = [each.removesuffix(f" of {rows}") for each in said[:-1]]
        clauses = phrases.clauses(view)
        if (
            not clauses
            and not self._outline.keys
            and type(columns[-1]) is Figure
            and columns[-1].function != "count"
        ):
            said[-1] = said[-1].removesuffix(rows) + f"all {rows}"
        return f"{listed(said, 'and')} {clauses}".rstrip()

    def _of_groups(self) -> str:
        """Such as "the number of orders by month, in 2019"."""
        phrases, view, keys = self._phrases, View(self._subject), self._outline.keys or []
        names = [phrases.key(each, view) + " (not shown)" * (each not in self._columns) for each in keys]
        totals, period = [each for each in self._columns if each not in keys], self._take_period()
        if len(keys) == 1 and keys[0] in self._columns and (top := self._top()) and top.by != keys[0]:
            line = self._take_top(names[0].replace("'s ", " "), top)
            if top.by not in totals:
                return line + period + (self._with(totals, "with just") or ", by name only")
            return line + period + self._with([each for each in totals if each != top.by])
        if not totals:
            rows = phrases.things(self._subject)
            sets = f"{'pairs' if len(keys) == 2 else 'sets'} of {listed(names, 'and')}"
            return f"different {sets if keys[1:] else plural(names[0])} of {rows}{period}"
        if not all(type(each) is Figure and each.within is None for each in totals):
            line = self._of_totals().replace("their ", "the ", 1)
            return f"for each {listed(names, 'and')}{period}, {line}"
        line, has_clauses = self._of_totals(), self._subject in self._tree.conditions
        return f"{line}{',' * has_clauses} by {listed(names, 'and')}{period}"

    def _take_period(self) -> str:
        conditions = self._tree.conditions.get(self._subject, [])
        for each in conditions:
            match each:
                case Formula("during", (Variable(field=Field(is_only_date=True)) as date, period)):
                    if date.owner is self._subject:
                        conditions.remove(each)
                        if not conditions:
                            del self._tree.conditions[self._subject]
                        return f", {self._phrases.phrase(period, self._view)}"
        return ""

    def _top(self) -> Ordering | None:
        """The order by which the first few rows are taken, if a superlative can say it."""
        outline = self._outline
        if outline.limit and outline.order and not outline.offset:
            by, _, empty_first = top = outline.order[0]
            is_lacked = type(by) is Variable and by.field and by.field.is_lacked
            is_of_rows = outline.keys is None and self._tree.grain(self._subject)
            if kind_of(by) in ("number", "date") and not (empty_first and is_lacked) and not is_of_rows:
                return top
        return None

    def _take_top(self, noun: str, top: Ordering) -> str:
        limit, best = self._outline.limit, self._phrases.superlative(top, self._view)
        self._order, self._is_limit_said = self._order[1:], True
        return f"the {noun if limit == 1 else f'{limit} {plural(noun)}'} with the {best}"

    def _with(self, columns: list[Term], opening: str = "with") -> str:
        said, own = [self._phrases.phrase(each, self._view) for each in columns], f"{self._view.own} "
        # "Their" is said once for a run of columns.
        said[1:] = [
            each.removeprefix(own) if before.startswith(own) else each for before, each in pairwise(said)
        ]
        return f", {opening} {listed(said, 'and')}".replace(",  ", ", ", not opening) if said else ""

    def _is_subject(self, term: Term) -> bool:
        if type(term) is not Variable:
            return False
        return term is self._subject or (
            term.owner is self._subject and bool(term.field and term.field.is_name)
        )

    def _is_of_subject(self, term: Term) -> bool:
        """Whether each subject has it once."""
        variables = self._tree.variables_in(term)
        return all(self._tree.top_of(each) is self._subject for each in variables)

    def _needs_letters(self) -> bool:
        """Where the graph has no types to call the variables by."""
        outline, tree = self._outline, self._tree
        hops = [
            hop for hop in tree.arrivals.values() if hop and hop.target in tree.shown and not hop.target.field
        ]
        is_plain = outline.keys is None and all(type(each) is Variable for each in self._columns)
        is_one_tree = len(hops) == sum(not each.field for each in tree.shown) - 1
        is_untyped = any(not (hop.source.noun and hop.target.noun) for hop in hops)
        return (
            is_plain
            and is_one_tree
            and is_untyped
            and len(self._columns) <= len(ascii_uppercase)
            and not outline.optional
        )

    def _with_letters(self) -> list[str]:
        tree, phrases, labels = self._tree, self._phrases, self._context.labels
        letters = dict(zip(self._columns, ascii_uppercase, strict=False))
        entities = [each for each in tree.arrivals if each in tree.shown and not each.field]
        for term, letter in letters.items():
            if type(term) is Variable and (not term.field or term.field.is_name):
                labels.setdefault(term.owner if term.field and term.owner else term, letter)
        labels.update(
            {each: f"x{n}" for n, each in enumerate([each for each in entities if each not in labels], 1)}
        )
        joins = [phrases.of_hop(hop) for each in entities if (hop := tree.arrivals[each])]
        joins += [
            f"{letter} is {phrases.phrase(term, View(None))}"
            for term, letter in letters.items()
            if letter not in labels.values()
        ]
        views = [view_as(each, labels[each]) for each in entities]
        tests = [as_statement(clause, view) for view in views for clause in phrases.each_clause(view)]
        tests += [
            f"{labels[each]} is not {labels[first]}"
            for each, first in self._outline.others.items()
            if each in labels and first in labels
        ]
        self._view = View(None)
        headline = f"every {listed(list(letters.values()), 'and')} where {listed(joins, 'and')}"
        return [headline, *(f"only where {each}" for each in tests)]

    def _extent(self) -> list[str]:
        """Which rows are there although one might not think so, or are not there."""
        outline, tree, phrases = self._outline, self._tree, self._phrases
        found = []
        hops = [
            hop for hop in tree.arrivals.values() if hop and hop.role.is_lacked and hop.target in tree.shown
        ]
        if phrases.is_per_subject:
            is_implied = outline.later_conditions or (
                outline.limit and outline.order and outline.order[0].descending
            )
            found += [
                f"only those with {so_many(phrases.noun(hop.target), 1, None)}"
                + phrases.tie(hop.target, self._view, is_plural=False)
                for hop in hops
                if hop.source is self._subject
                and not hop.role.is_single
                and hop.target not in outline.optional
                if not is_implied and len(tree.conditions.keys() - {self._subject}) == 0
            ]
        else:
            found += [
                f"also {plural(phrases.noun(hop.source))} with no "
                + f"{'such ' * (end in tree.conditions)}{phrases.noun(end)}"
                for end, hop in outline.optional.items()
                if hop.role.is_lacked
                and end in tree.shown
                and not end.field
                and hop.source not in outline.optional
            ]
        grain = tree.grain()
        rows = listed([phrases.noun(each) for each in grain], "and")
        if outline.keys is None and not outline.is_distinct and not tree.shown.issuperset(grain):
            found.append(f"a row for each {rows}")
        elif outline.is_distinct and len(self._columns) > 1 and self._may_merge(grain):
            found.append("equal rows are listed once")
        elif outline.keys is not None and self._is_multiplied(grain):
            found.append(f"totals count once for each {rows}")
        return found

    def _may_merge(self, grain: list[Variable]) -> bool:
        """Whether two matches can give the same row. Things that go by their names are taken to differ."""
        told = {
            each.owner if each.field else each
            for each in self._columns
            if type(each) is Variable and (not each.field or each.field.is_unique or each.field.is_name)
        }
        return not told.issuperset(each for each in grain if each in self._tree.shown and not each.field)

    def _is_multiplied(self, grain: list[Variable]) -> bool:
        figures = [part for each in self._columns for part in parts(each) if type(part) is Figure]
        return any(
            each.function in ("sum", "mean", "median")
            and [self._phrases.totalled(each)] != self._phrases.grain()
            for each in figures
            if not each.distinct and each.within is None and len(grain) > 0 and self._phrases.grain()
        )

    def _arrangement(self) -> list[str]:
        outline, phrases, view = self._outline, self._phrases, self._view
        view = View(view.variable) if self._later else view
        found = [f"only those {phrases.clause(each, view)}" for each in self._later]
        if self._order:
            verb = "sorted" if len(self._order) == len(outline.order) else "ties are sorted"
            found.append(f"{verb} by {phrases.ordering(self._order, view)}")
        if not self._is_limit_said:
            count = "one" if outline.limit == 1 else outline.limit
            found.append(
                f"only the {count} after the first {outline.offset}"
                if outline.offset
                else f"only the first {count}"
            )
        return found

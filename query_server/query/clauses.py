"""A pattern in words, as the clauses that follow a noun: "whose supplier's country is Norway"."""

from typing import NamedTuple

from gqbe_common.graph import GraphInfo, Kind
from gqbe_common.values import ValueType
from query_server.language.english import agreeing, as_noun, as_predicate, singular, so_many, words
from query_server.query.core import ENTITY, fanout, label_after
from query_server.query.kinds import kind_named
from query_server.query.model import Condition, Pattern, Test
from query_server.resolve.naming import Names


class Relation(NamedTuple):
    """A label as a sentence can use it."""

    name: str
    is_noun: bool
    """It reads as "A's director is B", rather than as "B directed A"."""
    is_obvious: bool
    """The types at its ends say all that its name would."""


def relation_of(info: GraphInfo, step: int) -> Relation:
    name, kind = words(info.label_names[step >> 1]), info.kind_of(step >> 1)
    if kind == Kind.WORD:
        return Relation("word of the description", True, False)
    noun, target = name if kind > Kind.LINK else as_noun(name), type_at(info, step | 1)
    is_obvious = kind == Kind.LINK or bool(noun and target and (noun in target or noun.startswith(target)))
    is_noun = bool(noun) or kind == Kind.LINK
    return Relation(noun or name if is_noun else as_predicate(name), is_noun, is_obvious)


def type_at(info: GraphInfo, step: int) -> str:
    """What the nodes that have a step are called, or nothing where they differ."""
    return singular(words(info.step_types[step])) if info.step_types[step] else ""


class Clauses(NamedTuple):
    info: GraphInfo
    names: Names

    def of_condition(self, condition: Condition, label: int, is_plural: bool) -> str:
        """For a condition on a value of `label`, or on an entity."""
        _, pattern, at_least, at_most, *_ = condition
        if len(pattern.branches) == 1 and not pattern.tests:
            return self._of_branch(*pattern.branches[0], at_least, at_most, is_plural)
        clause = self.of_pattern(pattern, label, is_plural)
        return f"other than {'those' if is_plural else 'one'} {clause}" if condition.negated else clause

    def of_pattern(self, pattern: Pattern, label: int, is_plural: bool = False) -> str:
        clauses = [self._of_test(test, label, is_plural) for test in pattern.tests]
        clauses += [self._of_branch(step, end, 1, None, is_plural) for step, end in pattern.branches]
        return " and ".join(clauses)

    def predicate(self, tests: tuple[Test, ...], label: int) -> str:
        """Such as "is below 10"."""
        value_type = ValueType.TEXT if label == ENTITY else int(self.info.value_types[label])
        return " and ".join(
            kind_named(kind).phrase(
                [*dict.fromkeys(self.names[node].name for node in mentions), *texts], value_type
            )
            for kind, _, mentions, texts in tests
        )

    def _of_test(self, test: Test, label: int, is_plural: bool) -> str:
        if label == ENTITY and kind_named(test.kind).reads_names:
            return f"whose name {self.predicate((test,), label)}"
        return f"that {agreeing(self.predicate((test,), label), is_plural)}"

    def _of_branch(self, step: int, end: Pattern, at_least: int, at_most: int | None, is_plural: bool) -> str:
        info, (name, is_noun, is_obvious) = self.info, relation_of(self.info, step)
        label, is_plain = label_after(info, step), (at_least, at_most) == (1, None)
        are_several = at_least > 1 or (at_most or 0) > 1
        rest = self.of_pattern(end, label, are_several)
        if is_noun and not step & 1 and info.kind_of(step >> 1) != Kind.LINK:
            if is_plain and end.tests and not end.branches and rest.startswith("that "):
                return f"whose {name} {self.predicate(end.tests, label)}"
            if is_plain and rest.startswith("whose ") and len(end.branches) < 2 and fanout(info, step) == 1:
                return f"whose {name}'s {rest.removeprefix('whose ')}"
            if at_most == 0 and (named := self._named(end, label)):
                return f"without the {name} {named}"
            return f"with {so_many(name, at_least, at_most)} {rest}".rstrip()

        noun, named = type_at(info, step ^ 1), self._named(end, ENTITY) if is_plain or at_most == 0 else ""
        if is_obvious and noun:
            if named:
                return f"{'with' if is_plain else 'without'} the {noun} {named}"
            return f"with {so_many(noun, at_least, at_most)} {rest}".rstrip()
        other = named or f"{so_many(noun or 'entity', at_least, at_most)} {rest}".rstrip()
        if is_noun:
            clause = f"that {agreeing('is', is_plural)} the {name} of {other}"
        elif step & 1:
            clause = f"that {other} {agreeing(name, are_several)}"
        else:
            clause = f"that {agreeing(name, is_plural)} {other}"
        return f"other than {'those' if is_plural else 'one'} {clause}" if named and not is_plain else clause

    def _named(self, end: Pattern, label: int) -> str:
        """The names of the nodes that a pattern allows, if it says no more than that."""
        is_named = len(end.tests) == 1 and end.tests[0].kind == "one_of" and not end.branches
        return self.predicate(end.tests, label).removeprefix("is ") if is_named else ""

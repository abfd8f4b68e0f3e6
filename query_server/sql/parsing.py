"""From a text to sqlglot's tree, within limits, and the errors for what cannot be read."""

from collections.abc import Collection
from functools import cache
from typing import Any, NoReturn

from sqlglot import Dialect, ParseError, TokenType, exp
from sqlglot.errors import SqlglotError

from gqbe.errors import InvalidRequestError
from query_server.algebra.nodes import NODES

MAX_CHARACTERS = 100_000
MAX_COLUMNS = 2_000
MAX_TABLES = 64
"""A common table expression counts its tables each time that it is used."""
MAX_PARTS = 50_000
MAX_DEPTH = 48
"""Of the algebra's nodes. It leaves room for the levels that JSON adds."""

_NODES = frozenset(NODES)
_QUERY_STARTS = (TokenType.SELECT, TokenType.WITH, TokenType.L_PAREN, TokenType.FROM)
_dialect = cache(Dialect.get_or_raise)


class SqlError(InvalidRequestError):
    """Its message is a clause, which the reader of a SELECT or of a condition puts into a sentence."""


def refuse(construct: str | exp.Expr, advice: str = "") -> NoReturn:
    name = construct if isinstance(construct, str) else f"{construct.sql():.80}"
    raise SqlError(f"{name} is not supported{f'. {advice}' if advice else ''}")


def only_with(node: exp.Expr, known: Collection[str]) -> None:
    """Refuses a node that has any other clause, so that none is passed over."""
    for name, clause in node.args.items():
        if clause and name not in known:
            first = clause[0] if isinstance(clause, list) else clause
            written = first.sql().strip() if isinstance(first, exp.Expr) else ""
            refuse(f"{name.strip('_').replace('_', ' ').upper()}{f' ({written:.60})' if written else ''}")


def parse(text: str, dialect: str, is_condition: bool = False) -> exp.Expr:
    if len(text) > MAX_CHARACTERS:
        raise SqlError(f"it has more than {MAX_CHARACTERS:,} characters")
    language = _dialect(dialect)
    try:
        tokens = language.tokenize(text)
        while tokens and tokens[-1].token_type == TokenType.SEMICOLON:
            tokens.pop()
        if not tokens:
            raise SqlError("it is empty")
        if ";" in text and any(token.token_type == TokenType.SEMICOLON for token in tokens):
            refuse("a second statement")
        if not is_condition and tokens[0].token_type not in _QUERY_STARTS:
            refuse(f"{tokens[0].text.upper():.40}", "Only a SELECT can be run")
        parser = language.parser()
        (tree,) = (
            parser.parse_into(exp.Condition, tokens, text) if is_condition else parser.parse(tokens, text)
        )
    except ParseError as error:
        place = next((each for each in error.errors if each.get("highlight")), None)
        near = f" at {place['highlight']!r:.40} in line {place['line']}" if place else ""
        raise SqlError(f"its syntax is wrong{near}") from None
    except (SqlglotError, ValueError, LookupError, AttributeError, TypeError):
        # sqlglot builds some calls without checking their arguments.
        raise SqlError("its syntax is wrong") from None
    if tree is None:
        raise SqlError("it is empty")
    return tree


def count_parts(root: Any, room: int) -> int:
    """The nodes of a part of a query. One that stands in several places counts in each."""
    level, count = [root], 0
    for _ in range(MAX_DEPTH):
        if (count := count + len(level)) > room:
            raise SqlError(f"written out, it has more than {MAX_PARTS:,} parts")
        fields, level = [getattr(node, name) for node in level for name in node.__match_args__], []
        for field in fields:
            if type(field) is tuple:
                fields += field
            elif type(field) in _NODES:
                level.append(field)
        if not level:
            return count
    raise too_deep()


def too_deep() -> SqlError:
    return SqlError(f"it is nested more than {MAX_DEPTH} deep")

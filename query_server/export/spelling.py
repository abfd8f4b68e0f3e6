"""Numbers, regular expressions and comments, as all three query languages spell them."""

import re
from collections.abc import Iterable

_SPECIAL = re.compile(r"[\\.?*+{}()\[\]|^$]")


def spell_number(code: float) -> str:
    return repr(float(code) + 0).removesuffix(".0")


def exact_pattern(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", text)


def text_pattern(function: str, text: str) -> str:
    """Matches all of the texts that pass a test such as `contains`. Only A to Z may differ in case."""
    if function.startswith("like"):
        wildcards = {"%": ".*", "_": "."}
        tokens = re.findall(r"\\.|.", text, re.DOTALL)
        pattern = "".join(wildcards.get(each) or exact_pattern(each[-1]) for each in tokens)
    else:
        pattern = ".*" * (function != "starts_with") + exact_pattern(text) + ".*" * (function != "ends_with")
    if function == "like_exactly":
        return pattern
    return re.sub("[A-Za-z]", lambda letter: f"[{letter[0].upper()}{letter[0].lower()}]", pattern)


def has_ascii_cases(text: str) -> bool:
    """Whether a language's own way to ignore case suits the text."""
    return all(letter.isascii() or letter.lower() == letter.upper() for letter in text)


def indented(lines: Iterable[str]) -> list[str]:
    return [f"  {line}" for text in lines for line in text.split("\n")]


def braced(opening: str, lines: list[str]) -> str:
    """On one line if it is short."""
    if len(lines) == 1 and len(lines[0]) < 100 and "\n" not in lines[0]:
        return f"{opening} {{ {lines[0]} }}".lstrip()
    return "\n".join([f"{opening} {{".lstrip(), *indented(lines), "}"])


def bare(expression: str) -> str:
    """An expression that starts with a bracket ends with its partner."""
    return expression[1:-1] if expression.startswith("(") else expression


def one_line(text: str) -> str:
    """For a comment. Backslashes go too: some parsers turn escapes into line breaks even there."""
    return "".join(letter if letter.isprintable() and letter != "\\" else " " for letter in text)

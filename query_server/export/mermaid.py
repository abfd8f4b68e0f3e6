"""Writes a picture as a Mermaid flowchart."""

import re

from query_server.export.picture import Picture

_SHAPES = {"column": "([{}])", "variable": "({})", "pinned": "[{}]"}
# Mermaid reads HTML, Markdown, icons and directives in a caption, so only plain characters stay bare.
_SPECIAL = re.compile(r"[^\w ,.'!?:-]|_|:(?! )")


def write_mermaid(picture: Picture) -> str:
    lines = ["flowchart LR", *[f"title>{_string(*picture.title)}]"] * bool(picture.title)]
    lines += [box.name + _SHAPES[box.role].format(_string(*box.lines)) for box in picture.boxes]
    lines += [
        f"{start} {'==>' if required else '-->'}|{_string(caption)}| {end}"
        for start, caption, end, required in picture.arrows
    ]
    return "\n  ".join(lines) + "\n"


def _string(*lines: str) -> str:
    escaped = "<br>".join(_SPECIAL.sub(lambda match: f"#{ord(match[0])};", line) for line in lines)
    return f'"{escaped or " "}"'

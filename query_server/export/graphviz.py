"""Writes a picture in Graphviz's DOT language."""

from query_server.export.picture import Picture

_SHAPES = {
    "column": 'shape=box, style="rounded,bold"',
    "variable": 'shape=box, style="rounded,dashed"',
    "pinned": "shape=box",
}
# Graphviz reads HTML entities even in a plain string.
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"} | dict.fromkeys(map(chr, range(32)), " "))


def write_dot(picture: Picture) -> str:
    lines = ["digraph query {", "rankdir=LR;", *[f"label={_string(*picture.title)};"] * bool(picture.title)]
    lines += [f"{box.name} [label={_string(*box.lines)}, {_SHAPES[box.role]}];" for box in picture.boxes]
    lines += [
        f"{start} -> {end} [label={_string(caption)}{', style=bold' if required else ''}];"
        for start, caption, end, required in picture.arrows
    ]
    return "\n  ".join(lines) + "\n}\n"


def _string(*lines: str) -> str:
    return '"' + "\\n".join(line.translate(_ESCAPES) for line in lines) + '"'

"""The value, or the entity's name, begins with a text. The case of the letters A to Z does not matter."""

from collections.abc import Iterator, Sequence
from itertools import takewhile

from query_server.query.kinds.contains import Contains


class StartsWith(Contains):
    name = "starts_with"
    at_start = True

    def holds(self, text: str, part: str) -> bool:
        return text.startswith(part)

    def shared_parts(self, texts: Sequence[str]) -> Iterator[tuple[str, float]]:
        """The first letter, the first word, and all that the texts have in common."""
        pairs = zip(min(texts), max(texts), strict=False)
        shared = "".join(letter for letter, _ in takewhile(lambda pair: pair[0] == pair[1], pairs)).rstrip()
        if shared:
            for part in dict.fromkeys((shared[0], shared.split()[0], shared)):
                yield part, 1.0


KIND = StartsWith()

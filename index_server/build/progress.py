"""How a build tells how far it has come."""

from collections.abc import Callable
from enum import Enum


class Stage(Enum):
    READING = "Reading sources"
    NUMBERING = "Numbering entities"
    SHARING = "Finding shared texts"
    SORTING = "Sorting edges, names"
    WORDS = "Indexing words"
    SAVING = "Saving"


Progress = Callable[[Stage, float], None]
"""Takes the stage, and the share of it that is done."""


def ignore_progress(stage: Stage, share: float) -> None:
    pass

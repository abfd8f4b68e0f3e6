"""What a process knows of its kernels. It imports nothing heavy, so a command can set it up at once."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any


@dataclass
class Registry:
    kernels: list[Any] = field(default_factory=list)
    started: float = field(default_factory=time.time)
    """A time before the source of any kernel was read."""
    compilations: int = 0
    """How many functions this process has compiled. Loading one from the cache does not count."""
    before_compiling: Callable[[], None] = lambda: None
    """Called before the first of them."""
    stand_in: Callable[[Any, tuple[Any, ...]], Any] = lambda kernel, arguments: NotImplemented
    """Is offered each call of a kernel that has no machine code yet, and declines with `NotImplemented`."""


registry = Registry()

"""Turns the ways in which a build's machine can fail it into advice."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from gqbe.errors import BuildError
from index_server.build.tasks.memory import MemoryPlan

# DuckDB reports a failed write only in words.
_NO_ROOM = (*map(os.strerror, (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)), "max_temp_directory_size")


@contextmanager
def explained_failures(out: Path, memory: MemoryPlan) -> Iterator[None]:
    try:
        yield
    except (OSError, MemoryError, duckdb.IOException, duckdb.OutOfMemoryException) as error:
        raise BuildError(_advice(error, out, memory)) from error
    except (RuntimeError, SystemError) as error:
        if _is_interruption(error):
            raise KeyboardInterrupt from None
        raise


def _is_interruption(error: BaseException | None) -> bool:
    """Whether this is Ctrl-C, which DuckDB replaces with an error of its own and numba wraps in some."""
    if isinstance(error, KeyboardInterrupt) or str(error) == "Query interrupted":
        return True
    return error is not None and _is_interruption(error.__cause__)


def _advice(error: Exception, out: Path, memory: MemoryPlan) -> str:
    cause = str(error)
    if any(words in cause for words in _NO_ROOM):
        return f"There is no space left on the disk for {out}. Free some, or build on another disk."
    # Arrow passes on the errors of a DuckDB result as an OSError.
    if isinstance(error, MemoryError | duckdb.OutOfMemoryException) or "Out of Memory" in cause:
        return f"The build ran out of memory at a limit of {memory.limit // 10**6:,}MB. Raise --memory-limit."
    return f"Cannot build {out}: {getattr(error, 'strerror', None) or cause}."

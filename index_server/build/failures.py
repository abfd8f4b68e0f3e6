"""Turns the ways in which a build's machine can fail it into advice."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from gqbe.errors import BuildError
from index_server.build.memory import MemoryPlan

# DuckDB reports a failed write only in words.
_NO_ROOM = (*map(os.strerror, (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)), "max_temp_directory_size")


@contextmanager
def explained_failures(out: Path, memory: MemoryPlan) -> Iterator[None]:
    try:
        yield
    except (OSError, MemoryError, duckdb.IOException, duckdb.OutOfMemoryException) as error:
        raise BuildError(_advice(error, out, memory)) from error
    except (RuntimeError, duckdb.Error) as error:
        if isinstance(error.__context__, KeyboardInterrupt):  # DuckDB wraps it.
            raise error.__context__ from None
        raise


def _advice(error: Exception, out: Path, memory: MemoryPlan) -> str:
    cause = str(error)
    if any(words in cause for words in _NO_ROOM):
        return f"There is no space left on the disk for {out}. Free some, or build on another disk."
    # Arrow passes on the errors of a DuckDB result as an OSError.
    if isinstance(error, MemoryError | duckdb.OutOfMemoryException) or "Out of Memory" in cause:
        return f"The build ran out of memory at a limit of {memory.limit // 10**6:,}MB. Raise --memory-limit."
    return f"Cannot build {out}: {getattr(error, 'strerror', None) or cause}."

"""Reads the files that a user names, and writes them whole or not at all."""

import os
import secrets
import shutil
import sys
from contextlib import nullcontext, suppress
from pathlib import Path

from gqbe.errors import InvalidRequestError

STANDARD_INPUT = Path("-")
_MAX_BYTES = 200_000_000


def read_text(path: Path, encoding: str, kept_from: Path | None = None) -> str:
    return decoded(read_bytes(path, kept_from, "--out"), path, encoding)


def read_bytes(path: Path, kept_from: Path | None, option: str) -> bytes:
    """A file, or standard input for `-`. It may not be `kept_from`, which `option` would overwrite."""
    with nullcontext(sys.stdin.buffer) if path == STANDARD_INPUT else path.open("rb") as file:
        if kept_from and kept_from.is_file() and os.path.samestat(os.fstat(file.fileno()), kept_from.stat()):
            raise InvalidRequestError(
                f"{option} names the table itself. Choose another file, so that it is kept."
            )
        content = file.read(_MAX_BYTES + 1)
    if len(content) > _MAX_BYTES:
        raise InvalidRequestError(f"{path} is past the limit of {_MAX_BYTES // 10**6} MB. Give it in parts.")
    return content


def is_workbook(content: bytes) -> bool:
    return content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))


def decoded(content: bytes, path: Path, encoding: str) -> str:
    if is_workbook(content):
        raise InvalidRequestError(f"{path} is a workbook or an archive. Save the sheet as CSV.")
    try:
        return content.decode(encoding)
    except UnicodeError as error:
        raise InvalidRequestError(f"{path} is not {encoding} text ({error}). Give its --encoding.") from None
    except LookupError:
        raise InvalidRequestError(f"There is no text encoding called {encoding!r}.") from None


def write_whole(path: Path, content: bytes) -> None:
    """A file that is there stays as it was until the new one is on the disk."""
    if path.exists() and not path.is_file():  # A pipe or a device cannot be replaced.
        path.write_bytes(content)
        return
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".gqbe-{secrets.token_hex(8)}")
    try:
        with draft.open("xb") as file:
            with suppress(FileNotFoundError):
                shutil.copymode(target, draft)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        with suppress(OSError):
            draft.unlink()

"""Reading users' files within a limit, and writing them whole."""

import os
import secrets
import shutil
from pathlib import Path

StrPath = str | os.PathLike[str]


def read_at_most(name: str, path: StrPath, limit: int) -> bytes:
    """Reads one byte past the limit, so that a huge file is refused quickly."""
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"{name} must be a path, not {type(path).__name__}")
    path = os.path.expanduser(path)
    if not Path(path).is_file() and Path(path).exists():  # reading a pipe could wait for ever
        raise ValueError(f"{name} {path} is not a regular file")
    with open(path, "rb") as file:
        return file.read(limit + 1)


def write_atomically(path: StrPath, data: bytes) -> None:
    """Whatever fails, a file that was there stays whole. Its replacement gets its mode."""
    target = Path(path).expanduser().resolve()  # a link stays a link
    if target.exists() and not target.is_file():
        raise ValueError(f"can't save to {os.fspath(path)}: it is not a regular file")
    partial = target.with_name(f".{secrets.token_hex(8)}.partial")
    try:
        with open(partial, "xb") as file:
            if target.exists():  # before the data, which the mode may keep private
                shutil.copymode(target, partial)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        os.replace(partial, target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        partial.unlink(missing_ok=True)

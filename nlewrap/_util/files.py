"""Reading users' files within a limit, and writing them whole."""

import contextlib
import os
import secrets
import shutil
from collections.abc import Iterator
from pathlib import Path

StrPath = str | os.PathLike[str]


def _readable(name: str, path: StrPath) -> str:
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"{name} must be a path, not {type(path).__name__}")
    path = os.path.expanduser(path)
    if not Path(path).is_file() and Path(path).exists():  # reading a pipe could wait for ever
        raise ValueError(f"{name} {path} is not a regular file")
    return path


def read_at_most(name: str, path: StrPath, limit: int) -> bytes:
    """A file's bytes, up to one past the limit, so that the caller can refuse a huge file quickly."""
    with open(_readable(name, path), "rb") as file:
        return file.read(limit + 1)


def read_text(name: str, path: StrPath, limit: int) -> str:
    """The text of a user's file of at most `limit` bytes, which errors call `name`.

    It has no byte order mark, and its lines end in "\\n". Bytes that are not UTF-8 are kept as surrogates.
    """
    with open(_readable(name, path), encoding="utf-8-sig", errors="surrogateescape") as file:
        text = file.read(limit + 1)
        if max(len(text), os.fstat(file.fileno()).st_size) > limit:
            size = f"{limit >> 20} MiB" if limit % (1 << 20) == 0 else f"{limit / 1024:g} KiB"
            raise ValueError(f"{name} {file.name} is over the limit of {size}")
    if "\0" in text:  # as UTF-16 has
        raise ValueError(f"{name} {file.name} has a NUL byte; save the file as UTF-8")
    return text


@contextlib.contextmanager
def whole_or_not_at_all(target: StrPath) -> Iterator[str]:
    """Gives a hidden path at which to make a file or a folder. That then replaces `target`, unless anything fails."""
    partial = os.path.join(os.path.dirname(target), f".{secrets.token_hex(8)}.partial")
    try:
        yield partial
        os.replace(partial, target)
    except BaseException:
        with contextlib.suppress(OSError):
            (shutil.rmtree if os.path.isdir(partial) else os.unlink)(partial)
        raise


def write_atomically(path: StrPath, data: bytes) -> None:
    """Saves a file. Whatever fails, one that was there stays whole, and its replacement gets its mode."""
    target = Path(path).expanduser().resolve()  # a link stays a link
    if target.exists() and not target.is_file():
        raise ValueError(f"can't save to {os.fspath(path)}: it is not a regular file")
    try:
        with whole_or_not_at_all(target) as partial, open(partial, "xb") as file:
            if target.exists():  # before the data, which the mode may keep private
                shutil.copymode(target, partial)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None

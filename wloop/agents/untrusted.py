"""Reads and writes where an agent can write too. No link is followed, and only files are read."""

import os
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from wloop.turns.processes.homes import make_way


def open_inside(root: Path, name: str | Path) -> BinaryIO:
    with _directory(root, Path(name).parent) as parent:
        # Without O_NONBLOCK, opening a FIFO waits for a writer.
        flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
        descriptor = os.open(Path(name).name, flags, dir_fd=parent)
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        raise OSError(f"{root / name} is not a file")
    return os.fdopen(descriptor, "rb")


def list_inside(root: Path, name: Path) -> list[Path]:
    """What a directory holds, or nothing if it is not one."""
    try:
        with _directory(root, name) as descriptor:
            return [name / entry for entry in os.listdir(descriptor)]  # noqa: PTH208
    except OSError:
        return []


def clear_inside(home: Path, name: str) -> Path:
    """Move whatever is at this place aside. No agent is running, so it stays clear."""
    path = make_way(home, name)
    if path.is_dir() and not path.is_symlink():
        os.replace(path, tempfile.mkdtemp(dir=path.parent))  # noqa: PTH105
    path.unlink(missing_ok=True)
    return path


def write_inside(home: Path, name: str, text: str) -> None:
    with clear_inside(home, name).open("x", encoding="utf-8") as file:
        file.write(text)


@contextmanager
def _directory(root: Path, name: Path) -> Iterator[int]:
    descriptor = os.open(root, os.O_RDONLY | os.O_DIRECTORY)
    try:
        for part in name.parts:
            inner = os.open(part, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=descriptor)
            os.close(descriptor)
            descriptor = inner
        yield descriptor
    finally:
        os.close(descriptor)

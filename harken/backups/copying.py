"""Stored files into a backup and out of it, several at a time: each waits for S3 or the disk."""

import os
import tempfile
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from django.conf import settings

from harken.backups import archive
from plant import files

AT_ONCE = 8
A = TypeVar("A")
B = TypeVar("B")


def listed() -> Iterator[tuple[str, files.StoredFile]]:
    """With their names in a backup. Harken makes no file with a name that is left out."""
    for root, folder in files.folders().items():
        for file in files.stored(folder):
            if archive.takes(name := f"{root}/{file.path.relative_to(folder)}"):
                yield name, file


def place_of(name: str) -> tuple[Path, str]:
    """The folder that a member belongs in, and its path within that."""
    root, _slash, rest = name.partition("/")
    if root not in files.folders() or not rest:
        raise archive.damaged()
    return files.folders()[root], rest


def save(writer: archive.Writer) -> Iterator[int]:
    """Add every stored file, and yield its size."""
    for name, source in _ahead(lambda found: (found[0], files.open_once(found[1].path)), listed()):
        if source:  # or a draft has been renamed; what a row names is spared
            with source:
                writer.add(name, source, size := os.fstat(source.fileno()).st_size)
            yield size


def restore(members: Iterable[archive.Member]) -> None:
    with tempfile.TemporaryDirectory(dir=settings.SCRATCH_DIR) as scratch:

        def drafts() -> Iterator[tuple[Path, Path]]:
            for number, member in enumerate(members):
                with (draft := Path(scratch, str(number))).open("wb") as file:
                    file.writelines(member.pieces)
                yield draft, Path(*place_of(member.name))

        for _stored in _ahead(lambda move: files.put_back(*move), drafts()):
            pass


def _ahead(work: Callable[[A], B], items: Iterable[A]) -> Iterator[B]:
    """Like `Executor.map`, which would take all the items first."""
    with ThreadPoolExecutor(AT_ONCE) as pool:
        begun: deque[Future[B]] = deque()
        for item in items:
            begun.append(pool.submit(work, item))
            if len(begun) > AT_ONCE:
                yield begun.popleft().result()
        yield from (each.result() for each in begun)

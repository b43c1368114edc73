"""Writes a file so that it appears complete or not at all."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def atomic_draft(target: Path, *, overwrite: bool) -> Iterator[Path]:
    """Yields a path to write to, and moves that file to `target` on success."""
    # The draft gets its own folder, so that SQLite's side files are removed with it.
    with tempfile.TemporaryDirectory(".part", f".{target.name[:40]}.", target.parent) as folder:
        draft = Path(folder) / target.name[:200]
        yield draft
        _sync(draft)
        _rename(draft, target, overwrite)
    with suppress(OSError):  # Not every system can sync a folder.
        _sync(target.parent)


def _rename(draft: Path, target: Path, overwrite: bool) -> None:
    if not overwrite:
        try:
            # Unlike a rename, this fails if another process got there first.
            return os.link(draft, target)
        except FileExistsError:
            raise
        except OSError:
            pass  # The file system has no hard links.
    draft.replace(target)
    return None


def _sync(path: Path) -> None:
    is_writable = path.is_file() and os.access(path, os.W_OK)
    descriptor = os.open(path, os.O_RDWR if is_writable else os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)

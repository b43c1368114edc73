"""Writing a file that is whole or absent."""

import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from stillopen.model.errors import BadInputError, StillopenError
from stillopen.service.files import atomic_draft


def write_whole(path: Path, pieces: Iterable[bytes]) -> None:
    """An earlier file of that name stays as it is until the new one is complete."""
    try:
        if path.is_dir():
            raise BadInputError(f"{path} is a folder, not a file")
        if not path.parent.is_dir():
            raise BadInputError(f"cannot write {path}: there is no folder {path.parent}")
        if path.exists() and not path.is_file():
            # A pipe or a device, which a rename would replace.
            with path.open("wb") as stream:
                stream.writelines(pieces)
        else:
            _replace(path.resolve(), pieces)
    except OSError as error:
        raise StillopenError(f"cannot write {path}: {error.strerror}") from None


def _replace(path: Path, pieces: Iterable[bytes]) -> None:
    with atomic_draft(path, overwrite=True) as draft, draft.open("xb") as file:
        with suppress(OSError):
            shutil.copymode(path, draft)
        file.writelines(pieces)

"""Writing a file so that nothing is lost: never over an input, and never in part."""

import os
import shutil
import uuid
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path


def check_destination(path: Path, suffixes: Collection[str], *inputs: Path | None) -> None:
    """Find out before a long fit whether its result could be written."""
    for source in filter(None, inputs):
        same = path.exists() and source.exists() and path.samefile(source)
        if source.is_dir() and path.resolve().parent == source.resolve():
            raise ValueError(f"Can't write {path} among the shards that are read.")
        if same or path.resolve() == source.resolve():
            raise ValueError(
                f"Can't write {path}: it is the input, or another output. Choose another name."
            )
    if suffixes and not path.name.lower().endswith(tuple(suffixes)):
        raise ValueError(f"Can't write {path}: its name must end in {', '.join(suffixes)}.")
    if not path.parent.is_dir():
        raise ValueError(f"Can't write {path}: the folder {path.parent} does not exist.")
    if (path.exists() and not path.is_file()) or not os.access(path.parent, os.W_OK):
        raise ValueError(f"Can't write {path}: it is no plain file, or its folder is read-only.")


@contextmanager
def replacing(path: Path, suffixes: Collection[str] = (), *inputs: Path | None) -> Iterator[Path]:
    """Yields a draft to write. An older file stays until the draft is whole."""
    check_destination(path, suffixes, *inputs)
    final = path.resolve()
    draft = final.with_name(f".{uuid.uuid4().hex}{path.suffix.lower()}")
    try:
        yield draft
        if final.exists():
            shutil.copymode(final, draft)
        draft.replace(final)
    finally:
        draft.unlink(missing_ok=True)

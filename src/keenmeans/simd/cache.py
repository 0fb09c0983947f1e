"""Machine code kept on disk, one file for each kernel, signature and processor.

Numba's own cache misses edits to a kernel's helpers, and two processes that fill its index at once
can pair a signature with the wrong code. Here a file's name is a hash of all that went into it.
"""

import hashlib
import os
import pickle
import sys
import uuid
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite
import numba
from numba.core import config, serialize
from numba.core.caching import CompileResultCacheImpl, NullCache
from numba.core.compiler import CompileResult

from keenmeans.simd import target
from keenmeans.simd.linking import links_in

_HERE = Path(__file__).parent


@cache
def _sources(*folders: Path) -> str:
    files = sorted(file for folder in folders for file in folder.rglob("*.py"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()


def _layer(file: Path) -> Path:
    """The folder beside this one that holds the file, at any depth; or else the file's own."""
    return next((folder for folder in file.parents if folder.parent == _HERE.parent), file.parent)


class KernelCache(NullCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def load_overload(self, sig: Any, target_context: Any) -> CompileResult | None:
        # Kernels use none of Numba's run-time library, so its slow `refresh` is left out.
        for path in self._paths(sig, target_context):
            with suppress(OSError, EOFError, pickle.UnpicklingError):
                links, parts = pickle.loads(path.read_bytes())
                for link in links:
                    link.load()
                return CompileResult._rebuild(target_context, *parts)
        return None

    def save_overload(self, sig: Any, data: CompileResult) -> None:
        for path in self._paths(sig, data.target_context):
            draft = path.with_suffix(f".{uuid.uuid4().hex}")
            with suppress(OSError):
                draft.write_bytes(serialize.dumps((links_in(data.library), data._reduce())))
                os.replace(draft, path)

    def _paths(self, signature: Any, context: Any) -> list[Path]:
        """The file for this signature, or none where Numba finds no writable folder."""
        try:
            folder = Path(CompileResultCacheImpl(self._function).locator.get_cache_path())
        except RuntimeError:
            return []
        ingredients = (
            _sources(_HERE, _layer(Path(self._function.__code__.co_filename))),
            signature,
            context.codegen().magic_tuple(),
            target.TARGET,
            config.BOUNDSCHECK,
            (sys.version_info, numba.__version__, llvmlite.__version__),
        )
        key = hashlib.sha256(repr(ingredients).encode()).hexdigest()[:24]
        return [folder / f"{self._function.__name__}-{key}.nbc"]

"""Keeping compiled kernels on disk: beside their source or, where that is read-only, in the user's cache folder."""

import hashlib
import pickle
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core import serialize
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

from scenetune.errors import ScenetuneError
from scenetune.files import replacing


def keep_on_disk(kernel: Any) -> None:
    """Where no folder can be written, the kernel is compiled at every start."""
    with suppress(RuntimeError):
        kernel._cache = _Cache(kernel.py_func)


class _Cache(FunctionCache):  # type: ignore[misc]
    """One file for each signature, named by all that decides its code.

    Numba's own cache overlooks changes to the files that a kernel calls into, and stops at a full disk or a cut file.
    Its index can also name another signature's code while two processes write.
    """

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)  # enough to run a kernel; what compiling needs takes half a second to import
        with suppress(OSError, EOFError, pickle.UnpicklingError):
            return self._impl.rebuild(context, pickle.loads(self._file(signature, context.codegen()).read_bytes()))
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        file = self._file(signature, compiled.codegen)
        with suppress(OSError, ScenetuneError):
            self._impl.locator.ensure_cache_path()
            for other in file.parent.glob(f"{self._impl.filename_base}.*.kernel"):
                if other.suffixes[-3] != file.suffixes[-3]:  # of other sources
                    other.unlink(missing_ok=True)
            with replacing(file) as scratch:
                scratch.write_bytes(serialize.dumps(self._impl.reduce(compiled)))

    def _file(self, signature: Any, codegen: Any) -> Path:
        variant = _digest(repr((signature, codegen.magic_tuple())).encode())
        sources = _digest_of_sources(self._py_func.__module__)
        return Path(self.cache_path) / f"{self._impl.filename_base}.{sources}.{variant}.kernel"


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


@cache
def _digest_of_sources(module: str) -> str:
    """Of a module, and of those in its package that it imports functions from."""
    package = module.partition(".")[0]
    origins = {getattr(value, "__module__", None) for value in vars(sys.modules[module]).values() if callable(value)}
    names = sorted({module, *(name for name in origins if name and name.partition(".")[0] == package)})
    sources = (Path(sys.modules[name].__file__ or "").read_bytes() for name in names)
    return _digest(b"".join([numba.__version__.encode(), *sources]))

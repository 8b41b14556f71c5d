"""Keeping compiled kernels on disk: beside their source or, where that is read-only, in the user's cache folder."""

import hashlib
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

from numba.core.caching import FunctionCache


def keep_on_disk(kernel: Any) -> None:
    """Where no folder can be written, the kernel is compiled at every start."""
    with suppress(RuntimeError):
        kernel._cache = _Cache(kernel.py_func)


class _Cache(FunctionCache):  # type: ignore[misc]
    """Numba's own overlooks changes to the files that a kernel calls into, and stops at a full disk or a cut file."""

    def _index_key(self, signature: Any, codegen: Any) -> tuple[Any, ...]:
        return *super()._index_key(signature, codegen), _digest_of_sources(self._py_func.__module__)

    def load_overload(self, signature: Any, context: Any) -> Any:
        with suppress(OSError, EOFError, UnpicklingError):
            return super().load_overload(signature, context)
        with suppress(OSError):
            self.flush()
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError, EOFError, UnpicklingError):
            super().save_overload(signature, compiled)


@cache
def _digest_of_sources(module: str) -> str:
    """Of a module, and of those in its package that it imports functions from."""
    package = module.partition(".")[0]
    origins = {getattr(value, "__module__", None) for value in vars(sys.modules[module]).values() if callable(value)}
    names = sorted({module, *(name for name in origins if name and name.partition(".")[0] == package)})
    return hashlib.sha256(b"".join(Path(sys.modules[name].__file__ or "").read_bytes() for name in names)).hexdigest()

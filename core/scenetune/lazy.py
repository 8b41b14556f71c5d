"""Names that load on first use, so that `--help` and the window do not wait for Numba."""

from collections.abc import Callable
from importlib import import_module
from typing import Any


def lazy_names(package: str, **names_by_module: list[str]) -> Callable[[str], Any]:
    """A package's `__getattr__`."""
    module_of = {name: module for module, names in names_by_module.items() for name in names}

    def find(name: str) -> Any:
        if name not in module_of:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(import_module(f"{package}.{module_of[name]}"), name)

    return find

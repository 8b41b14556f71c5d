"""Labels and results, in the formats of other tools and in our own."""

from typing import TYPE_CHECKING

from scenetune.lazy import lazy_names

if TYPE_CHECKING:
    from scenetune.formats.labels import Labels
    from scenetune.formats.reading import read_labels
    from scenetune.formats.results import read_results

__all__ = ["Labels", "read_labels", "read_results"]

__getattr__ = lazy_names(__name__, labels=["Labels"], reading=["read_labels"], results=["read_results"])

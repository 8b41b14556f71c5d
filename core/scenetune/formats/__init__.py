"""Labels and results, in the formats of other tools and in our own."""

from scenetune.formats.labels import Labels
from scenetune.formats.reading import read_labels
from scenetune.formats.results import read_results

__all__ = ["Labels", "read_labels", "read_results"]

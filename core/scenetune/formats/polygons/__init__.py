"""A scene's polygons, to and from other tools. Each way also says what could not be carried over."""

from scenetune.formats.polygons.exporting import TARGETS, export_polygons
from scenetune.formats.polygons.importing import import_polygons, with_polygons
from scenetune.formats.polygons.parts import Choices, Imported

__all__ = ["TARGETS", "Choices", "Imported", "export_polygons", "import_polygons", "with_polygons"]

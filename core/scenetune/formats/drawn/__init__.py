"""What annotation tools save: pictures with shapes on them. Labels, polygons and training sets are all made of it."""

from scenetune.formats.drawn.album import Album
from scenetune.formats.drawn.shapes import Picture, Shape

__all__ = ["Album", "Picture", "Shape"]

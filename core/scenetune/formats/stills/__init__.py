"""Boxes on still images, in the formats of other tools. Training and testing read them alike."""

from scenetune.formats.stills.loading import Still, StillSet, as_labels, read_backgrounds, read_stills

__all__ = ["Still", "StillSet", "as_labels", "read_backgrounds", "read_stills"]

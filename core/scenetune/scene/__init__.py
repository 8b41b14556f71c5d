"""The frozen scene model and its file."""

from scenetune.scene.blocks import Bandwidth, FusionWindow
from scenetune.scene.model import Scene
from scenetune.scene.storage import preset_names
from scenetune.scene.zones import CHECKS, Check, Zone, outline_fault

__all__ = ["CHECKS", "Bandwidth", "Check", "FusionWindow", "Scene", "Zone", "outline_fault", "preset_names"]

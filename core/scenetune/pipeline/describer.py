"""Gives each window what later blocks need from the pixels, so that none of them reads a frame."""

import operator
from collections.abc import Sequence
from functools import partial

from scenetune.arrays import Floats, Image
from scenetune.detect.geometry import Geometry
from scenetune.detections import Detections
from scenetune.pipeline import motion
from scenetune.pipeline.appearance import describe
from scenetune.scene import reference
from scenetune.threads import map_threaded

FEW_WINDOWS = 200  # are described before another thread has woken


class Describer:
    def __init__(self, reference_picture: str | None) -> None:
        self._reference = reference.decode(reference_picture) if reference_picture else None

    def described(
        self, image: Image, frame: int, found: Sequence[Detections], geometries: Sequence[Geometry]
    ) -> list[Detections]:
        """Each detector's windows with their frame, their appearance and, given a picture, their motion evidence."""
        objects = [geometry.objects(windows.xyxy) for windows, geometry in zip(found, geometries, strict=True)]
        chores = [partial(describe, image, xyxy) for xyxy in objects]
        if self._reference is not None:
            chores.insert(0, partial(_summed_changes, image, self._reference))
        few = sum(map(len, objects)) <= FEW_WINDOWS
        made = [chore() for chore in chores] if few else map_threaded(operator.call, chores)
        if self._reference is not None:
            sums, size_wh = made.pop(0), (image.shape[1], image.shape[0])
            made = [motion.with_evidence(own, sums, size_wh, xyxy) for own, xyxy in zip(made, objects, strict=True)]
        return [windows.replace(frames=frame, descriptors=own) for windows, own in zip(found, made, strict=True)]


def _summed_changes(image: Image, empty_site: Image) -> Floats:
    return motion.summed(motion.foreground(image, empty_site))

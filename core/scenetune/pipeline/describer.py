"""Gives each window what later blocks need from the pixels, so that none of them reads a frame."""

from collections.abc import Iterable

from scenetune.arrays import Image
from scenetune.detect.geometry import Geometry
from scenetune.detections import Detections
from scenetune.pipeline import motion
from scenetune.pipeline.appearance import describe
from scenetune.scene import reference


class Describer:
    def __init__(self, reference_picture: str | None) -> None:
        self._reference = reference.decode(reference_picture) if reference_picture else None

    def described(
        self, image: Image, frame: int, found: Iterable[Detections], geometries: Iterable[Geometry]
    ) -> list[Detections]:
        """Each detector's windows with their frame, their appearance and, given a picture, their motion evidence."""
        sums = None if self._reference is None else motion.summed(motion.foreground(image, self._reference))
        described = []
        for windows, geometry in zip(found, geometries, strict=True):
            objects = geometry.objects(windows.xyxy)
            descriptors = describe(image, objects)
            if sums is not None:
                descriptors = motion.with_evidence(descriptors, sums, (image.shape[1], image.shape[0]), objects)
            described.append(windows.replace(frames=frame, descriptors=descriptors))
        return described

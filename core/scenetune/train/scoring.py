"""A detector's boxes on labelled stills, ready to be evaluated."""

from collections.abc import Sequence
from dataclasses import replace

from scenetune.detect.detector import LOWEST_SCORE, Detector
from scenetune.detections import Detections
from scenetune.formats.stills import Still
from scenetune.progress import Progress, quietly
from scenetune.threads import map_threaded
from scenetune.train.design import upper_share


def parts_of(stills: Sequence[Still], share: float) -> list[Still]:
    return [
        replace(each, xyxy=upper_share(each.xyxy, share), ignored=upper_share(each.ignored, share)) for each in stills
    ]


def as_seen_by(detector: Detector, stills: Sequence[Still]) -> list[Still]:
    """A part model is judged against the same part of each label."""
    found, whole = detector.model.geometry.object_box, detector.model.geometry.whole_box
    return list(stills) if found == whole else parts_of(stills, (found[3] - found[1]) / (whole[3] - whole[1]))


def detect_all(
    detector: Detector, stills: Sequence[Still], pyramid: str | None = None, progress: Progress = quietly
) -> Detections:
    """Low scores included, with each still as a frame."""

    def detect(number: int) -> Detections:
        progress("Detecting", number / len(stills))
        return detector.objects(stills[number].read(), LOWEST_SCORE, pyramid).replace(frames=number)

    return Detections.concatenate(map_threaded(detect, range(len(stills))))

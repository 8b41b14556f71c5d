"""Edits to a label file. Each returns a changed copy, which is also what undo keeps."""

from dataclasses import replace

import numpy as np

from scenetune.analysis.differences import matched
from scenetune.arrays import Mask
from scenetune.detect.geometry import Box
from scenetune.detections import Detections, overlaps
from scenetune.formats.label_file import IgnoreRegion, Key, LabelFile, Track

_CONTINUES_IOU = 0.3


def add_person(labels: LabelFile, frame: int, box: Box) -> LabelFile:
    """The new track comes last."""
    new_id = max((track.id for track in labels.tracks), default=0) + 1
    return replace(labels, tracks=(*labels.tracks, Track(new_id, (Key(frame, box),))))


def set_key(labels: LabelFile, index: int, frame: int, box: Box) -> LabelFile:
    """A key beyond either end lengthens the track."""
    others = [key for key in labels.tracks[index].keys if key.frame != frame]
    return _with_keys(labels, index, sorted([*others, Key(frame, box)], key=lambda key: key.frame))


def remove_key(labels: LabelFile, index: int, frame: int) -> LabelFile:
    """A track goes with its last key."""
    return _with_keys(labels, index, [key for key in labels.tracks[index].keys if key.frame != frame])


def remove_person(labels: LabelFile, index: int) -> LabelFile:
    return _with_keys(labels, index, [])


def remove_from_frame(labels: LabelFile, index: int, frame: int) -> LabelFile:
    """Take a person off one frame and leave every other frame as it is, which may split the track in two."""
    track = labels.tracks[index]
    keys = {key.frame: key for key in track.keys}
    keys |= {beside: Key(beside, box) for beside in (frame - 1, frame + 1) if (box := track.box_on(beside))}
    halves = [keys[at] for at in sorted(keys) if at < frame], [keys[at] for at in sorted(keys) if at > frame]
    pieces = [replace(track, keys=tuple(half)) for half in halves if half]
    return replace(labels, tracks=(*labels.tracks[:index], *pieces, *labels.tracks[index + 1 :]))


def set_region(labels: LabelFile, index: int, box: Box) -> LabelFile:
    """The index after the last adds a region, on every frame."""
    regions = labels.ignore_regions
    region = replace(regions[index], xyxy=box) if index < len(regions) else IgnoreRegion(box)
    return replace(labels, ignore_regions=(*regions[:index], region, *regions[index + 1 :]))


def remove_region(labels: LabelFile, index: int) -> LabelFile:
    return replace(labels, ignore_regions=(*labels.ignore_regions[:index], *labels.ignore_regions[index + 1 :]))


def mark_complete(labels: LabelFile, frames: range, complete: bool) -> LabelFile:
    marked = labels.complete_frames
    return replace(labels, complete_frames=marked.union(frames) if complete else marked.difference(frames))


def accept(labels: LabelFile, frame: int, box: Box, longest_gap: int) -> LabelFile:
    """Label a detection as a person. It lengthens a track that ends close by, within `longest_gap` frames."""
    labels = replace(labels, rejected=tuple(key for key in labels.rejected if not _is_same(key, frame, box)))
    if _person_at(labels, frame, box) is not None:
        return labels
    ends = {
        index: end
        for index, track in enumerate(labels.tracks)
        if track.box_on(frame) is None and abs((end := track.nearest_key(frame)).frame - frame) <= longest_gap
    }
    closeness = overlaps(np.array([box]), np.array([end.xyxy for end in ends.values()]).reshape(-1, 4))[0]
    if closeness.max(initial=0) >= _CONTINUES_IOU:
        return set_key(labels, list(ends)[closeness.argmax()], frame, box)
    return add_person(labels, frame, box)


def reject(labels: LabelFile, frame: int, box: Box) -> LabelFile:
    """Record that a detection is no person, and remove the label that said otherwise."""
    if (index := _person_at(labels, frame, box)) is not None:
        labels = remove_from_frame(labels, index, frame)
    if any(_is_same(key, frame, box) for key in labels.rejected):
        return labels
    return replace(labels, rejected=(*labels.rejected, Key(frame, box)))


def reviewed(labels: LabelFile, frame: int, detections: Detections) -> tuple[Mask, Mask]:
    """Which detections on a frame lie on a labelled person, and which have been rejected."""
    people = Detections(list(labels.people_on(frame).values()), frames=frame)
    rejected = Detections([key.xyxy for key in labels.rejected if key.frame == frame], frames=frame)
    return matched(detections, people)[0], matched(detections, rejected)[0]


def _with_keys(labels: LabelFile, index: int, keys: list[Key]) -> LabelFile:
    kept = (replace(labels.tracks[index], keys=tuple(keys)),) if keys else ()
    return replace(labels, tracks=(*labels.tracks[:index], *kept, *labels.tracks[index + 1 :]))


def _person_at(labels: LabelFile, frame: int, box: Box) -> int | None:
    people = labels.people_on(frame)
    partnered = matched(Detections(list(people.values())), Detections([box]))[0]
    return list(people)[partnered.argmax()] if partnered.any() else None


def _is_same(key: Key, frame: int, box: Box) -> bool:
    return key.frame == frame and bool(matched(Detections([key.xyxy]), Detections([box]))[0][0])

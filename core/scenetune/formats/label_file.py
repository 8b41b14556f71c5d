"""Scenetune's own labels: people on key frames, ignore regions, rejected detections, and which frames are complete."""

from bisect import bisect_left
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, ValidationError

from scenetune.arrays import Ints
from scenetune.detect.geometry import Box
from scenetune.detections import NO_ID, Detections
from scenetune.errors import ScenetuneError
from scenetune.files import StrPath, replacing
from scenetune.formats.columns import TrackNumber
from scenetune.formats.documents import read_json
from scenetune.formats.labels import MAX_SPELT_OUT, Labels
from scenetune.scene.fields import Settings

ENDING = ".labels.json"
FORMAT_VERSION = 1
_MOST_BOXES = 4 * MAX_SPELT_OUT

FrameNumber = Annotated[int, Field(ge=0, le=MAX_SPELT_OUT)]


@dataclass(frozen=True)
class Key:
    frame: FrameNumber
    xyxy: Box

    def __post_init__(self) -> None:
        if self.xyxy[2] < self.xyxy[0] or self.xyxy[3] < self.xyxy[1]:
            raise ValueError("a box is left, top, right, bottom, in that order")


@dataclass(frozen=True)
class Track:
    """One person, present from the first key to the last and moving in straight lines between them."""

    id: TrackNumber
    keys: tuple[Key, ...]

    def __post_init__(self) -> None:
        if not self.keys or any(first.frame >= second.frame for first, second in pairwise(self.keys)):
            raise ValueError("a track needs keys, on rising frames")

    def nearest_key(self, frame: int) -> Key:
        after = bisect_left(self.keys, frame, key=lambda key: key.frame)
        return min(self.keys[max(0, after - 1) : after + 1], key=lambda key: abs(key.frame - frame))

    def has_key(self, frame: int) -> bool:
        return self.nearest_key(frame).frame == frame

    def box_on(self, frame: int) -> Box | None:
        if not self.keys[0].frame <= frame <= self.keys[-1].frame:
            return None
        left, top, right, bottom = self.boxes.xyxy[frame - self.keys[0].frame].astype(float).round(2).tolist()
        return left, top, right, bottom

    @cached_property
    def boxes(self) -> Detections:
        keyed = [key.frame for key in self.keys]
        frames = np.arange(keyed[0], keyed[-1] + 1)
        sides = [np.interp(frames, keyed, side) for side in zip(*(key.xyxy for key in self.keys), strict=True)]
        return Detections(np.column_stack(sides), frames=frames, ids=self.id)


@dataclass(frozen=True)
class IgnoreRegion:
    xyxy: Box
    frame: FrameNumber | None = None  # None is every frame


@dataclass(frozen=True)
class LabelFile:
    """Only complete frames are evaluated. The others are unlabelled, which is not the same as empty."""

    tracks: tuple[Track, ...] = ()
    ignore_regions: tuple[IgnoreRegion, ...] = ()
    rejected: tuple[Key, ...] = ()  # detections that were reviewed and are not people
    complete_frames: frozenset[int] = frozenset()

    def people_on(self, frame: int) -> dict[int, Box]:
        """By their index in `tracks`."""
        return {index: box for index, track in enumerate(self.tracks) if (box := track.box_on(frame))}

    def regions_on(self, frame: int) -> dict[int, Box]:
        return {index: each.xyxy for index, each in enumerate(self.ignore_regions) if each.frame in (None, frame)}

    @cached_property
    def people(self) -> Detections:
        """Every person on every frame, complete or not."""
        return Labels.of(Detections.concatenate([track.boxes for track in self.tracks])).boxes

    def to_labels(self) -> Labels:
        frames = np.array(sorted(self.complete_frames), np.int32)
        people = self.people[np.isin(self.people.frames, frames)]
        single = [each for each in self.ignore_regions if each.frame in self.complete_frames]
        ignored = [Detections([each.xyxy for each in single], frames=[each.frame or 0 for each in single])]
        regions = tuple(each.xyxy for each in self.ignore_regions if each.frame is None)
        # Other tools' formats have no regions, so each is an ignored box too.
        ignored += [Detections(np.tile(region, (len(frames), 1)), frames=frames) for region in regions]
        boxes = Detections.concatenate([people, *ignored])
        return replace(Labels.of(boxes, np.arange(len(boxes)) >= len(people), frames), regions=regions)

    @classmethod
    def from_labels(cls, labels: Labels) -> Self:
        """Every box becomes a key. A track is cut wherever it skips a frame, so that no box is invented."""
        if max(labels.frames.max(initial=0), labels.boxes.frames.max(initial=0)) > MAX_SPELT_OUT:
            raise ScenetuneError(f"These labels go beyond frame {MAX_SPELT_OUT:,}. Check the file's frame numbers.")
        people, ignored = labels.boxes[~labels.ignored], labels.boxes[labels.ignored]
        people = people[np.lexsort((people.frames, people.ids))]
        cuts = (np.diff(people.frames) != 1) | (np.diff(people.ids) != 0) | (people.ids[1:] == NO_ID)
        keys = _keys(people)
        bounds = [0, *(np.flatnonzero(cuts) + 1).tolist(), len(keys)] if keys else []
        return cls(
            tuple(Track(int(people.ids[start]), tuple(keys[start:stop])) for start, stop in pairwise(bounds)),
            tuple(IgnoreRegion(key.xyxy, key.frame) for key in _keys(ignored)),
            complete_frames=frozenset(labels.frames.tolist()),
        )

    @classmethod
    def load(cls, path: StrPath) -> Self:
        return cls.from_json(read_json(path, "label file"), path)

    @classmethod
    def from_json(cls, content: Any, path: StrPath) -> Self:
        if not recognises(content):
            raise ScenetuneError(f"{path} is not a label file: it has no labels_version. Choose a {ENDING} file.")
        if isinstance(version := content["labels_version"], int) and version > FORMAT_VERSION:
            raise ScenetuneError(f"The label file {path} is from a newer Scenetune. Upgrade Scenetune.")
        try:
            stored = _Stored.model_validate(content)
        except ValidationError as error:
            raise ScenetuneError(f"The label file {path} cannot be used. {_Stored.explain(error)}") from error
        complete = np.zeros(max((last + 1 for _, last in stored.complete_frames), default=0), bool)
        for first, last in stored.complete_frames:
            complete[first : last + 1] = True
        spanned = sum(track.keys[-1].frame - track.keys[0].frame for track in stored.tracks)
        lasting = sum(region.frame is None for region in stored.ignore_regions)
        if spanned + lasting * int(complete.sum()) > _MOST_BOXES:
            raise ScenetuneError(f"{path} stands for more than {_MOST_BOXES:,} boxes. Check its frame numbers.")
        return cls(stored.tracks, stored.ignore_regions, stored.rejected, frozenset(np.flatnonzero(complete).tolist()))

    def save(self, path: StrPath) -> None:
        stored = _Stored(
            labels_version=1,
            complete_frames=_runs(np.array(sorted(self.complete_frames), np.int64)),
            tracks=self.tracks,
            ignore_regions=self.ignore_regions,
            rejected=self.rejected,
        )
        with replacing(path) as scratch:
            scratch.write_text(stored.model_dump_json().replace('{"frame"', '\n{"frame"') + "\n", encoding="utf-8")


class _Stored(Settings):
    labels_version: Literal[1]
    complete_frames: tuple[tuple[FrameNumber, FrameNumber], ...] = ()  # the first and last of each run
    tracks: tuple[Track, ...] = ()
    ignore_regions: tuple[IgnoreRegion, ...] = ()
    rejected: tuple[Key, ...] = ()


def recognises(content: object) -> bool:
    return isinstance(content, dict) and content.get("labels_version") is not None


def is_label_file(path: StrPath) -> bool:
    """Whether it is our own, which labelme's and COCO's JSON are not, whatever they are named."""
    return Path(path).suffix.lower() == ".json" and recognises(read_json(path, "label file"))


def _keys(boxes: Detections) -> list[Key]:
    rows = zip(boxes.frames.tolist(), boxes.xyxy.astype(float).round(2).tolist(), strict=True)
    return [Key(frame, (left, top, right, bottom)) for frame, (left, top, right, bottom) in rows]


def _runs(rising: Ints) -> tuple[tuple[int, int], ...]:
    pieces = np.split(rising, np.flatnonzero(np.diff(rising) > 1) + 1)
    return tuple((int(piece[0]), int(piece[-1])) for piece in pieces if len(piece))

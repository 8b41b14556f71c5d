"""How this camera's people differ in outline from the model's box."""

from collections.abc import Sequence

import cv2
import numpy as np

from scenetune.arrays import Floats, Size
from scenetune.calibrate.proposals import Proposal
from scenetune.calibrate.tracks import Tracks, count_people, in_full_view
from scenetune.detections import Detections, overlaps
from scenetune.scene import Scene
from scenetune.scene.blocks import BoxShape

TITLE = "Box shape"

LEAST_OUTLINES = 25
LEAST_MATCHES = 8
COLUMNS, ROWS = 64, 32  # of a square patch round a person
# Neighbours, bags and shadows only ever widen an outline, so the narrower ones are believed, with a little added.
OUTLINE_RANK, WIDTH_PER_OUTLINE = 0.25, 1.1
OUTLINE_TRUST = 0.6  # the rest stays with the detector's own shape


def from_outlines(scene: Scene, tracks: Tracks, foregrounds: Sequence[Floats], size_wh: Size) -> Proposal:
    """The width only: shadows and reflections make the foreground's height unreliable."""
    people = tracks.seen[tracks.people & (tracks.seen.scores >= tracks.usual_strength)]
    widths = []
    for frame, foreground in enumerate(foregrounds):
        here, zoom = people.on_frame(frame), len(foreground) / size_wh[1]
        for (x, y), height in zip(here.centres * zoom, here.heights * zoom, strict=True):
            to_picture = np.array([[height / COLUMNS, 0, x - height / 2], [0, 0.9 * height / ROWS, y - height / 2]])
            flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
            filled = (cv2.warpAffine(foreground, to_picture, (COLUMNS, ROWS), flags=flags) > 0.5).mean(axis=0)
            left, right = (int(np.argmax(side < 0.12)) for side in (filled[COLUMNS // 2 :: -1], filled[COLUMNS // 2 :]))
            if left and right and filled[COLUMNS // 2] > 0.6:
                widths.append((left + right - 1) / COLUMNS)
    if len(widths) < LEAST_OUTLINES:
        return Proposal(TITLE, "Left alone: too few objects were seen clear of others.")
    measured = WIDTH_PER_OUTLINE * np.quantile(widths, OUTLINE_RANK) / np.median(people.widths / people.heights)
    width = round(scene.box.width * float(np.clip(measured**OUTLINE_TRUST, 0.7, 1.05)), 3)
    return Proposal(TITLE, f"Boxes {width:.2f} times as wide, from {len(widths)} outlines.", {"box.width": width})


def from_labels(scene: Scene, found: Detections, labelled: Detections, size_wh: Size) -> Proposal:
    """Both are on the same frame numbers."""
    rows = []
    labelled = labelled[in_full_view(labelled, size_wh)]
    for frame in np.unique(labelled.frames).tolist():
        boxes, truth = found.on_frame(frame), labelled.on_frame(frame)
        if len(boxes):
            overlap = overlaps(truth.xyxy, boxes.xyxy)
            close = overlap.max(axis=1) > 0.4
            boxes, truth = boxes[overlap.argmax(axis=1)[close]], truth[close]
            shifts = (truth.centres - boxes.centres) / boxes.heights[:, None]
            rows.append(np.column_stack([truth.widths / boxes.widths, truth.heights / boxes.heights, shifts]))
    matches = np.concatenate([np.empty((0, 4)), *rows])
    if len(matches) < LEAST_MATCHES:
        return Proposal(TITLE, "Left alone: too few labels lie on a detection.")
    # A few people's gait is not the camera's angle, so little evidence moves the shape only part of the way.
    people = count_people(labelled)
    trust = min(people / (people + 2), len(matches) / (len(matches) + 10))
    width, height, shift_x, shift_y = ((np.median(matches, axis=0) - (1, 1, 0, 0)) * trust + (1, 1, 0, 0)).tolist()
    before = scene.box
    shape = BoxShape(
        width=round(float(np.clip(before.width * width, 0.25, 4)), 3),
        height=round(float(np.clip(before.height * height, 0.25, 4)), 3),
        shift_x=round(float(np.clip(before.shift_x + shift_x * before.height, -1, 1)), 3),
        shift_y=round(float(np.clip(before.shift_y + shift_y * before.height, -1, 1)), 3),
    )
    text = f"Boxes {shape.width:.2f} times as wide and {shape.height:.2f} times as tall, from {len(matches)} labels."
    return Proposal(TITLE, text, {"box": shape})

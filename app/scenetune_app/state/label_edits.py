"""The edits to labels that the picture and the panel share. Each acts on the frame on screen."""

import numpy as np

from scenetune.analysis import label_editing
from scenetune.arrays import Floats
from scenetune.detect.geometry import Box
from scenetune_app.state.bench import Bench


def as_box(xyxy: Floats) -> Box:
    """In order, rounded, and at least a pixel each way."""
    low = np.minimum(xyxy[:2], xyxy[2:]).astype(float)
    high = np.maximum(np.maximum(xyxy[:2], xyxy[2:]), low + 1)
    left, top, right, bottom = np.concatenate([low, high]).round(2).tolist()
    return left, top, right, bottom


def next_to_review(bench: Bench) -> int | None:
    """The row of the strongest detection that is neither labelled nor rejected."""
    if (preview := bench.results.preview) is None:
        return None
    accepted, rejected = label_editing.reviewed(bench.document.labels, preview.frame, preview.detections)
    waiting = np.flatnonzero(~accepted & ~rejected)
    return int(waiting[0]) if len(waiting) else None


def review(bench: Bench, row: int | None, accepted: bool) -> None:
    preview, document = bench.results.preview, bench.document
    if preview is None or row is None:
        document.remarked.emit("No detection on this frame is waiting for review. Point at one to change your mind.")
        return
    box = as_box(preview.detections.xyxy[row])
    if accepted:
        labels = label_editing.accept(document.labels, preview.frame, box, bench.playback.jump)
        document.edit_labels(labels, "Accept detection")
    else:
        bench.view.update(track=None)
        document.edit_labels(label_editing.reject(document.labels, preview.frame, box), "Reject detection")


def toggle_complete(bench: Bench) -> None:
    frame, labels = bench.shown_frame, bench.document.labels
    marked = label_editing.mark_complete(labels, range(frame, frame + 1), frame not in labels.complete_frames)
    bench.document.edit_labels(marked, "Mark frame")


def complete_loop(bench: Bench) -> None:
    if bench.playback.loop:
        marked = label_editing.mark_complete(bench.document.labels, bench.playback.loop, True)
        bench.document.edit_labels(marked, "Mark frames")


def delete_selected(bench: Bench, whole_person: bool) -> None:
    now, document, frame = bench.view.now, bench.document, bench.shown_frame
    if now.region is not None:
        bench.view.update(region=None)
        document.edit_labels(label_editing.remove_region(document.labels, now.region), "Delete ignore region")
    elif now.track is not None:
        track = document.labels.tracks[now.track]
        if whole_person or (len(track.keys) == 1 and track.has_key(frame)):
            bench.view.update(track=None)
            document.edit_labels(label_editing.remove_person(document.labels, now.track), "Delete person")
        elif track.has_key(frame):
            document.edit_labels(label_editing.remove_key(document.labels, now.track, frame), "Delete key frame")
        else:
            document.remarked.emit("This person has no key on this frame. Shift+Delete removes the whole person.")


def start_ignore_region(bench: Bench) -> None:
    bench.view.update(drawing="ignore", track=None, region=None)

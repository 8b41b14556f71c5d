"""The labelled frames of a clip as stills to train on."""

import numpy as np

from scenetune.errors import ScenetuneError
from scenetune.formats import Labels
from scenetune.formats.stills import Still
from scenetune.progress import Progress, quietly
from scenetune.video import Video

MOST_FRAMES = 100  # they are held in memory, and neighbours teach little more


def stills_of_clip(video: Video, labels: Labels, progress: Progress = quietly) -> list[Still]:
    """Evenly spread over the labelled frames. For the window's labels, pass `LabelFile.to_labels()`."""
    frames = labels.frames[labels.frames < len(video)]
    if not len(frames):
        raise ScenetuneError(f"No frame of {video.path} is labelled. Label some, and mark them as complete.")
    stills = []
    for frame in frames[:: -(-len(frames) // MOST_FRAMES)].tolist():
        progress("Reading the labelled frames", frame / (int(frames[-1]) + 1))
        rows = labels.boxes.rows_in(range(frame, frame + 1))
        xyxy, ignored = labels.boxes.xyxy[rows].astype(np.float64), labels.ignored[rows]
        wanted = ~ignored & (xyxy[:, 2:] > xyxy[:, :2]).all(axis=1)
        stills.append(Still(f"frame {frame}", video[frame].image.view, video.size_wh, xyxy[wanted], xyxy[ignored]))
    return stills

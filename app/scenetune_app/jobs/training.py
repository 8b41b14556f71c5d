"""Trains a model on the window's labels."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from scenetune.errors import ScenetuneError
from scenetune.files import check_writable
from scenetune.formats import Labels
from scenetune.video import open_video
from scenetune_app.jobs.errand import Errand, Progress
from scenetune_app.jobs.startup import warm_without_stalling
from scenetune_app.state.bench import Bench
from scenetune_app.state.results import Clip

if TYPE_CHECKING:
    from scenetune.train.trainer import Trained


@dataclass(frozen=True)
class NewModel:
    path: Path
    is_part: bool
    trained: Trained


class Training(Errand):
    def __init__(self, bench: Bench, set_analysing: Callable[[bool], None]) -> None:
        super().__init__("training", bench, set_analysing)
        self._bench = bench
        self.model: NewModel | None = None

    def train(self, path: Path, **options: Any) -> None:
        """`options` are fields of the core's `Options`. The file is written only when training has finished."""
        if clip := self._bench.results.clip:
            labels = self._bench.document.labels.to_labels()
            self.start(partial(_train, clip, labels, path.absolute(), options), partial(setattr, self, "model"))


def _train(clip: Clip, labels: Labels, path: Path, options: dict[str, Any], progress: Progress) -> NewModel:
    from scenetune.train.clips import stills_of_clip
    from scenetune.train.design import Options
    from scenetune.train.trainer import train_detector

    if path.exists():
        raise ScenetuneError(f"{path.name} exists, and a scene or an undo step may use it. Choose a new name.")
    check_writable(path, ())
    with closing(warm_without_stalling(partial(_rehearse, options))) as warming:
        for _ in warming:
            progress("Preparing the trainer, for the first time", 0.0)
    with open_video(clip.path) as video:
        stills = stills_of_clip(video, labels, progress)
    chosen = Options(name=path.stem, **options)
    trained = train_detector(stills, chosen, progress=progress)
    progress("Saving", 1.0)
    trained.model.save(path)
    return NewModel(path, chosen.part, trained)


def _rehearse(options: dict[str, Any]) -> None:
    """The smallest training that uses the same kernels."""
    from scenetune.detect.detector import Detector
    from scenetune.formats.stills import Still
    from scenetune.train.design import Options
    from scenetune.train.trainer import train_detector

    noise = np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8)
    still = Still("noise", noise.view, (64, 64), np.array([[12.0, 12, 52, 52]]), np.empty((0, 4)))
    trained = train_detector([still], replace(Options(**options), cost=1.0, part=False))
    Detector(trained.model).objects(noise)

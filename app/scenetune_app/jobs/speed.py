"""Looks into the scan of the frame in view, and measures speed against accuracy on the clip."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer

from scenetune.formats import Labels
from scenetune.scene import Scene
from scenetune.video import open_video
from scenetune_app.jobs.errand import Errand, Progress
from scenetune_app.jobs.worker import Job, Worker
from scenetune_app.pictures import image_of, picture_of
from scenetune_app.state.bench import Bench
from scenetune_app.state.detectors import uses_outside_boxes
from scenetune_app.state.results import Clip, Levels, Shot

if TYPE_CHECKING:
    from scenetune.detect.steps import LevelTime
    from scenetune.train.trade_off import Point

_QUIET_MS = 150
_BLOCK_PIXELS = 12
_TIMED_RUNS = 3


@dataclass(frozen=True)
class TradeOff:
    scene: Scene
    points: list[Point]
    on_labels: bool  # or else against the exact scan's boxes

    def suits(self, scene: Scene) -> bool:
        return scene.edit({path: self.scene.get(path) for path in ("scan.pyramid", "scan.every")}) == self.scene


class SpeedStudy(QObject):
    def __init__(self, bench: Bench, set_analysing: Callable[[bool], None]) -> None:
        super().__init__(bench)
        self._bench = bench
        self.trade_off: TradeOff | None = None
        self.errand = Errand("measuring speed and accuracy", bench, set_analysing)
        self._worker = Worker("looking at the pyramid", self)
        self._worker.failed.connect(bench.results.failed)
        self._asked: object = None
        self._quiet = QTimer(self, singleShot=True, interval=_QUIET_MS)
        self._quiet.timeout.connect(self._look)
        for signal in (bench.results.shot_changed, bench.view.changed, bench.playback.changed):
            signal.connect(self._look_soon)
        bench.results.clip_changed.connect(self._clip_changed)

    @property
    def busy(self) -> bool:
        return self.errand.busy or self._worker.busy or self._quiet.isActive()

    def close(self) -> None:
        self._quiet.stop()
        self.errand.close()
        self._worker.close()

    def measure(self) -> None:
        if clip := self._bench.results.clip:
            work = self._bench.document.work
            labels = work.labels.to_labels() if work.labels.complete_frames else None
            self.errand.start(partial(_trade_off, clip, work.scene, labels), partial(setattr, self, "trade_off"))

    def _clip_changed(self) -> None:
        self._worker.cancel()
        self.trade_off = self._asked = None
        self.errand.changed.emit()

    def _look_soon(self) -> None:
        if self._bench.view.now.page == "speed" and not self._quiet.isActive():
            self._quiet.start()

    def _look(self) -> None:
        bench = self._bench
        shot, scene, level = bench.results.shot, bench.document.scene, bench.view.now.level
        if not (shot and shot.preview) or shot.preview.trace.scene != scene:
            return
        subject = (shot.frame, scene.scan, scene.fusion.enabled)
        if not (bench.playback.playing or uses_outside_boxes(bench)) and (subject, level) != self._asked:
            self._asked = subject, level
            known = bench.results.levels
            known = known if known and known.subject == subject else None
            self._worker.submit(_levels(subject, shot, scene, level, known), self._levels_arrived)

    def _levels_arrived(self, levels: Levels) -> None:
        self._bench.results.levels = levels
        self._bench.results.levels_changed.emit()


def _levels(subject: object, shot: Shot, scene: Scene, place: int | None, known: Levels | None) -> Job[Levels]:
    from scenetune.pipeline import Scanner, without_unused_part

    image = image_of(shot.picture)
    scanner = Scanner(without_unused_part(scene), (image.shape[1], image.shape[0]))
    numbers = scanner.level_numbers
    levels = Levels(
        subject,
        shot.frame,
        known.times if known else _quickest([scanner.level_times(image) for _ in range(_TIMED_RUNS)]),
        numbers,
    )
    if place is not None and numbers:
        number = numbers[min(place, len(numbers) - 1)]
        features, xyxy = scanner.feature_picture(image, number, _BLOCK_PIXELS)
        levels = replace(levels, pictured=number, features=picture_of(features), xyxy=xyxy)
    yield levels


def _quickest(runs: list[list[LevelTime]]) -> list[LevelTime]:
    """Each level's best time, since the clip's analysis interrupts some."""
    return [min(tries, key=lambda each: each.features + each.scoring) for tries in zip(*runs, strict=True)]


def _trade_off(clip: Clip, scene: Scene, labels: Labels | None, progress: Progress) -> TradeOff:
    from scenetune.train.trade_off import measure_trade_off

    with open_video(clip.path) as video:
        return TradeOff(scene, measure_trade_off(video, scene, labels, progress), labels is not None)

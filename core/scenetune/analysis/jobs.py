"""One source through one scene to one output."""

import threading
from collections import Counter
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from time import perf_counter

from scenetune.analysis import outputs
from scenetune.analysis.box_sources import open_boxes, score_misfit, warnings_of
from scenetune.analysis.live import LiveRun
from scenetune.analysis.running import ClipRun, Step
from scenetune.analysis.staleness import Staleness, check_video
from scenetune.errors import ScenetuneError
from scenetune.formats.detection_files import DetectionFiles
from scenetune.formats.receipts import Receipt
from scenetune.scene import Scene
from scenetune.video import is_live, open_video
from scenetune.video.base import frames_within
from scenetune.video.live import LiveStream, Patience


@dataclass(frozen=True)
class Job:
    source: str = field(repr=False)  # it may hold a password
    output: str  # a file, or - for standard output
    scene: Scene = field(default_factory=Scene, repr=False)
    name: str | None = None  # tells it from the others in a batch
    frames: slice = field(default_factory=lambda: slice(0, None))
    detections: DetectionFiles | None = None
    device: str = "auto"
    use_store: bool = True
    resume: bool = False  # keep an output that this same job has already finished
    patience: Patience = field(default_factory=Patience)

    @property
    def inputs(self) -> list[Path]:
        """The files that it names, which no output may replace."""
        footage = [] if is_live(self.source) else [self.source]
        return [*map(Path, footage), *self.scene.model_files, *(self.detections.paths if self.detections else [])]


@dataclass
class Report:
    name: str | None
    output: str
    frames: int = 0
    boxes: int = 0
    seconds: float = 0.0
    stored: int = 0  # frames whose windows came from the store
    dropped: int | None = None  # late frames, if the source is live
    reconnections: int = 0
    timings: dict[str, float] = field(default_factory=dict)  # seconds, by block
    warnings: list[str] = field(default_factory=list)
    resumed: bool = False  # the output was already there
    fault: str | None = None  # a live source that was lost still leaves its output; any other fault leaves none


@dataclass(frozen=True)
class Watcher:
    """How a caller follows jobs and stops them. Its functions may be called on any thread."""

    warn: Callable[[Job, str], object] = lambda job, text: None
    advance: Callable[[Job, int, int | None], object] = lambda job, done, total: None
    stop: threading.Event = field(default_factory=threading.Event)  # completes a live job, and abandons any other


def run_job(job: Job, watcher: Watcher | None = None) -> Report:
    """Raises ScenetuneError if no output could be written."""
    started, report, watcher = perf_counter(), Report(job.name, job.output), watcher or Watcher()

    def warn(text: str) -> None:
        if len(report.warnings) < 100:  # a live job may go on for months
            report.warnings.append(text)
        watcher.warn(job, text)

    (_run_live if is_live(job.source) else _run_clip)(job, report, watcher, warn)
    report.seconds = perf_counter() - started
    return report


def _run_clip(job: Job, report: Report, watcher: Watcher, warn: Callable[[str], None]) -> None:
    with open_video(job.source) as video:
        outputs.check_output(job.output, [*video.files, *job.inputs])
        chosen = frames_within(job.frames, len(video), video.path)
        source = open_boxes(job.scene, video, job.detections)
        if misfit := score_misfit(job.scene, source):
            raise ScenetuneError(misfit)
        run = ClipRun(video, job.scene, job.device, job.use_store, source)
        receipt = None
        if job.resume and job.output != outputs.STANDARD_OUTPUT:
            receipt = Receipt(Path(job.output), version("scenetune"), run.key, job.scene, chosen)
            if receipt.holds():
                report.resumed = True
                return
        for warning in warnings_of(source):
            warn(warning)
        with (
            outputs.writing(job.output, video.size_wh, video.fps, job.scene, job.name) as write,
            closing(run.steps(chosen, with_images=outputs.is_video(job.output))) as steps,
        ):
            for step in steps:
                if watcher.stop.is_set():
                    raise ScenetuneError(f"{video.path} was stopped at frame {step.frame}. Run it again to resume.")
                write(step)
                _count(report, step)
                if report.frames == 1 and (stale := _staleness(job, chosen)):
                    warn(stale.message)
                watcher.advance(job, report.frames, len(chosen))
    if receipt:
        receipt.write()
    report.stored, report.timings = len(chosen) - run.scanned, run.timings
    for warning in video.warnings:
        warn(warning)


def _staleness(job: Job, frames: range) -> Staleness | None:
    """Its seeks would hold up the first result, so it comes after that, while other threads read the run's video."""
    with open_video(job.source) as video:
        return check_video(job.scene, video, frames)


def _run_live(job: Job, report: Report, watcher: Watcher, warn: Callable[[str], None]) -> None:
    if job.detections:
        raise ScenetuneError("Stored detections belong to a recording, not a live source. Use --model with ONNX.")
    first, end = job.frames.start or 0, job.frames.stop
    if end is not None and end <= first:
        raise ScenetuneError(f"--frames {first}:{end} holds no frame. Choose an end after the start.")
    outputs.check_output(job.output, job.inputs)
    run, timings = LiveRun(job.scene, job.device), Counter[str]()
    with (
        LiveStream(job.source, job.patience, warn) as stream,
        outputs.writing(job.output, stream.size_wh, stream.fps, job.scene, job.name) as write,
    ):
        for frame in stream.frames(watcher.stop):
            if end is not None and frame.index >= end:
                break
            if frame.index < first:
                continue
            result, stale = run.process(frame)
            if stale:
                warn(stale.message)
            step = Step(frame.index, frame.time, result.detections, frame.image)
            write(step)
            _count(report, step)
            timings.update(result.timings)
            watcher.advance(job, report.frames, end and end - first)
    report.dropped, report.reconnections, report.timings = stream.dropped, stream.reconnections, dict(timings)
    report.fault = stream.fault


def _count(report: Report, step: Step) -> None:
    report.frames += 1
    report.boxes += len(step.detections)

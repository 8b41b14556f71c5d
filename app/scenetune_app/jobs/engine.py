"""The jobs that need the pipeline, on one clip. Importing this loads Numba, so `startup` does it on a worker."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from PySide6.QtGui import QImage

from scenetune.analysis import survey
from scenetune.analysis.box_sources import warnings_of
from scenetune.analysis.clip_results import ClipResults
from scenetune.analysis.explain import Explanation, explain, explain_box
from scenetune.analysis.preview import WARM_UP_FRAMES, Effort, Preview, Previewer
from scenetune.analysis.store import WindowStore
from scenetune.analysis.summary import Summary, summarise
from scenetune.arrays import Image, Mask
from scenetune.classes import Kind
from scenetune.errors import ScenetuneError
from scenetune.formats.label_file import LabelFile
from scenetune.pipeline.outside import OutsideScanner
from scenetune.pipeline.scanner import Scanner, load_detectors
from scenetune.pipeline.windows import Layout
from scenetune.scene import Scene
from scenetune.video import Video, open_video
from scenetune_app.jobs.worker import Job
from scenetune_app.pictures import picture_of
from scenetune_app.state.results import Answer, Clip
from scenetune_app.state.view import Probe

_KEPT = 2  # scans and whole-clip results: the current scene's and scene A's
_STORE_BYTES = 64 << 20  # of windows in memory for each scan; the rest is read from disk
_READ_AHEAD = 50  # frames past the playhead that are scanned before the rest of the clip
_REPORT_EVERY = 1.0  # seconds


@dataclass(frozen=True)
class Scanned:
    frame: int | None  # the one just added
    mask: Mask
    key: str
    layout: Layout
    weight_pictures: tuple[QImage, ...] = ()
    kinds: tuple[Kind, ...] = ()
    misfits: tuple[str, ...] = ()


@dataclass(frozen=True)
class _Source:
    scanner: Scanner | OutsideScanner
    store: WindowStore
    previewers: tuple[Previewer, Previewer]  # for the current scene and for scene A


class Engine:
    def __init__(self, video: Video, clip: Clip) -> None:
        self._video = video  # whose frames only the footage's own thread reads
        self._lock = threading.Lock()
        self._own = threading.local()
        self._videos: list[Video] = []
        self._sources: dict[str, _Source] = {}
        self._results: dict[Scene, ClipResults] = {}
        self._detectors = lru_cache(4)(lambda scan: load_detectors(Scene(scan=scan)))
        self._boxes = lru_cache(4)(lambda choice: clip.boxes(Scene().edit(dict(choice)), video))
        self._scanner = lru_cache(4)(self._make_scanner)
        self._likely: dict[object, str] = {}  # from scan settings to a key of `_sources`

    def close(self) -> None:
        """Call it once no job is running."""
        for source in self._sources.values():
            source.store.flush()
        for video in self._videos:
            video.close()

    def previews(
        self, frame: int, scenes: list[Scene], summary: Summary | None, settle: bool, playing: bool
    ) -> tuple[Preview | None, Preview | None]:
        """For the current scene, and for scene A if there is a second. A pause leaves time to `settle`."""
        effort = Effort.EXACT if playing else Effort.WARM if settle else Effort.QUICK
        known = (summary.results, summary.pinned) if summary else (None, None)
        found: list[Preview | None] = [None, None]
        for slot, scene in enumerate(scenes):
            try:
                source = self._likely_source(scene) or self._source(scene)
            except ScenetuneError:  # the scan reports it, once
                continue
            found[slot] = source.previewers[slot].preview(frame, scene, known[slot], effort)
        return found[0], found[1]

    def scan(self, scenes: list[Scene], playhead: Callable[[], int], whole_clip: bool) -> Job[Scanned]:
        """Scan the playhead's frame, then its neighbours, then the rest from the first frame on."""
        sources = [self._source(scene) for scene in scenes]
        first = sources[0]
        yield (begun := _introduction(self._scanner(scenes[0]), first.store))
        visited = np.zeros(len(self._video), bool)  # a store that overflows must not be filled for ever
        try:
            while True:
                stored = np.all([source.store.stored_mask() for source in sources], axis=0)
                if (number := _next_to_scan(stored, visited, playhead(), whole_clip)) is None:
                    break
                frame = self._thread_video()[number]
                for source in sources:
                    if not source.store.has(number):
                        source.store.add(source.scanner.scan(frame.image, number, self._video.known_time(number)))
                visited[number] = True
                yield replace(begun, frame=number, mask=first.store.stored_mask())
        finally:
            for source in sources:
                source.store.flush()
        if whole_clip and first.store.overflowed:
            raise ScenetuneError(
                "This clip's analysis is larger than the space allowed for it, so part of it is not kept. "
                "Raise SCENETUNE_CACHE_GB, or tune on a shorter clip."
            )

    def summarise(self, scene: Scene, pinned: Scene | None, labels: LabelFile) -> Job[Summary]:
        """Run each scene as far as the clip is scanned, going on from where an earlier job stopped."""
        scenes = [scene] if pinned is None else [scene, pinned]
        self._results = results = {each: self._results.get(each) or ClipResults(each) for each in scenes}
        due = time.perf_counter() + _REPORT_EVERY
        for each in scenes:
            store = self._source(each).store
            stop = int(np.append(store.stored_mask(), False).argmin())
            for longer in results[each].extend(store, stop, self._image_of):
                results[each] = longer
                if (started := time.perf_counter()) < due:
                    yield None
                    continue
                summary = summarise(results[scene], results[pinned] if pinned else None, labels)
                due = started + max(_REPORT_EVERY, 20 * (time.perf_counter() - started))
                yield summary
        yield summarise(results[scene], results[pinned] if pinned else None, labels)

    def survey_rows(self, scene: Scene) -> Job[survey.RowProfile]:
        samples = survey.sample_windows(self._source(scene).store)
        yield survey.row_profile(samples, scene) if samples else None

    def survey_offsets(self, scene: Scene) -> Job[survey.PartOffsets]:
        samples = survey.sample_windows(self._source(scene).store)
        yield survey.part_offsets(samples, scene) if samples else None

    @staticmethod
    def answer(preview: Preview, probe: Probe) -> Job[Answer]:
        trace = preview.trace
        explanation: Explanation | None
        if probe.frame == preview.frame:
            explanation = explain(trace, preview.frame, probe.point)
        else:
            boxes = trace.final.boxes
            rows = np.flatnonzero((boxes.frames == preview.frame) & (boxes.ids == probe.streak))
            explanation = explain_box(trace, int(rows[0])) if len(rows) else None
        yield Answer(preview.frame, trace.scene, explanation)

    def _likely_source(self, scene: Scene) -> _Source | None:
        """A guess that spares an edit the milliseconds of making a scanner. The scan job makes sure."""
        source, thresholds = self._sources.get(self._likely.get(_scan_settings(scene), "")), scene.thresholds
        if source and source.scanner.layout.outside:
            return source
        if source and thresholds.enabled and min(thresholds.body, thresholds.part) < source.scanner.layout.floor:
            return None
        return source

    def _make_scanner(self, scene: Scene) -> Scanner | OutsideScanner:
        if (boxes := self._boxes(_detector_choice(scene))) is not None:
            return OutsideScanner(scene, self._video.size_wh, boxes)
        return Scanner(scene, self._video.size_wh, self._detectors(scene.scan))

    def _source(self, scene: Scene) -> _Source:
        scanner = self._scanner(scene)
        with self._lock:
            source = self._sources.pop(scanner.key, None)
            if source is None:
                store = WindowStore(self._video, scanner, memory_limit=_STORE_BYTES)
                source = _Source(scanner, store, (Previewer(store, self._image_of), Previewer(store, self._image_of)))
            self._sources = dict([*self._sources.items(), (scanner.key, source)][-_KEPT:])
            self._likely[_scan_settings(scene)] = scanner.key
        return source

    def _thread_video(self) -> Video:
        if not hasattr(self._own, "video"):
            self._own.video = open_video(self._video.path)
            self._videos.append(self._own.video)
        video: Video = self._own.video
        return video

    def _image_of(self, frame: int) -> Image:
        return self._thread_video()[frame].image


def _introduction(scanner: Scanner | OutsideScanner, store: WindowStore) -> Scanned:
    begun = Scanned(None, store.stored_mask(), scanner.key, scanner.layout)
    if isinstance(scanner, OutsideScanner):
        kinds = tuple(getattr(scanner.source, "kinds", ()))
        return replace(begun, kinds=kinds, misfits=tuple(warnings_of(scanner.source)))
    return replace(begun, weight_pictures=tuple(picture_of(each.weight_picture()) for each in scanner.detectors))


def _detector_choice(scene: Scene) -> tuple[tuple[str, object], ...]:
    """All that decides another detector's boxes, so that no other edit reads its files again."""
    paths = ("scan.body_model", "outside.required", "outside.body_class", "outside.part_class")
    return tuple((path, scene.get(path)) for path in paths)


def _scan_settings(scene: Scene) -> object:
    return scene.scan, _detector_choice(scene), scene.reference_size, scene.reference_picture, scene.thresholds.enabled


def _next_to_scan(stored: Mask, visited: Mask, playhead: int, whole_clip: bool) -> int | None:
    if not stored[playhead]:
        return playhead
    if not whole_clip:
        return None
    done = stored | visited
    start = max(0, playhead - WARM_UP_FRAMES)
    near = done[start : playhead + _READ_AHEAD]
    if not near.all():
        return start + int(near.argmin())
    return None if done.all() else int(done.argmin())

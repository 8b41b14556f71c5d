"""Video files as footage."""

from contextlib import closing
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.video.stream import VideoStream

from scenetune.arrays import Floats, Image, Ints
from scenetune.errors import ScenetuneError
from scenetune.limits import checked_size
from scenetune.video.base import ASSUMED_FPS, Reader, Video
from scenetune.video.decoding import Cursor, Run
from scenetune.video.display import Display, display_matrix
from scenetune.video.fingerprint import fingerprint
from scenetune.video.packets import RAW_FORMATS, PacketReader, PacketTable, open_stream

_KEYS_TRIED = 20  # for a first frame, before the file is refused


@dataclass(frozen=True)
class _Index:
    table: PacketTable
    keys: Ints  # from the first that decodes
    first_position: int  # of frame 0
    times: Floats
    fps: float
    display: Display
    faults: tuple[str, ...]


class Recording(Video):
    def __init__(self, path: Path, luma: bool = False) -> None:
        super().__init__(path)
        self._luma = luma
        self.files = (path,)
        self._location = path.absolute()
        self.fingerprint = fingerprint(self.files, av.library_versions)
        self._index = _read_index(path, self.fingerprint)
        self.fingerprint = fingerprint(self.files, av.library_versions, "luma") if luma else self.fingerprint
        self.size_wh, self.fps, self.times = self._index.display.size_wh, self._index.fps, self._index.times
        self._faults.extend(self._index.faults)

    def _open_reader(self) -> Reader:
        return _RecordingReader(self._location, self._index, self._luma)


class _RecordingReader:
    def __init__(self, path: Path, index: _Index, luma: bool) -> None:
        self._index, self._channels = index, () if luma else (3,)
        self._packets = PacketReader(path, index.table)
        self._cursor = Cursor(self._packets, index.keys)
        self._convert = index.display.converter(luma)

    def read(self, index: int) -> tuple[Image, bool]:
        frame, damaged = self._cursor.picture_at(self._index.first_position + index)
        if frame is None:
            return np.zeros((*self._index.display.size_wh[::-1], *self._channels), np.uint8), True
        return self._convert(frame), damaged

    def close(self) -> None:
        self._packets.close()


@lru_cache(maxsize=8)
def _read_index(path: Path, _fingerprint: str) -> _Index:
    container, stream = open_stream(path)
    with container:
        checked_size((stream.codec_context.width, stream.codec_context.height), path)
        table = PacketTable.read(container, stream)
        keys, first_decoded, first_frame = _first_picture(path, table)
        times, fps = _times(table, stream, container.format.name)
        stated_seconds = _stated_seconds(container, stream)
        display = Display.of(first_frame, stream, _display_matrix(path))
    checked_size(display.size_wh, path)

    # An edit list hides the frames before and after the stretch that was cut out.
    shown = table.pts[~table.hidden]
    hidden_before = int((table.pts[table.hidden] < shown.min(initial=np.inf)).sum())
    hidden_after = int((table.pts[table.hidden] > shown.max(initial=-np.inf)).sum())
    first = max(first_decoded, hidden_before)
    kept = times[first : len(table) - hidden_after]
    if not len(kept):
        raise _no_frames(path)
    kept = (kept - kept[0]).round(9)
    kept.flags.writeable = False

    faults = []
    if first > hidden_before:
        faults.append(f"The first {first - hidden_before} frames of {path} cannot be decoded, and are left out.")
    if table.cut_short or stated_seconds > times[-1] + np.diff(times).max(initial=1 / fps) + max(0.5, 4 / fps):
        faults.append(f"{path} is cut off or has lost frames. The {len(kept)} that are there are used.")
    return _Index(table, keys, first, kept, fps, display, tuple(faults))


def _no_frames(path: Path) -> ScenetuneError:
    return ScenetuneError(f"{path} has no frame that can be decoded. Export the recording again.")


def _first_picture(path: Path, table: PacketTable) -> tuple[Ints, int, av.VideoFrame]:
    """The key frames from the first that decodes, and the position and content of the first picture."""
    keys = table.keys if len(table.keys) or not len(table) else np.zeros(1, np.int64)
    with closing(PacketReader(path, table)) as packets:
        for skipped in range(min(len(keys), _KEYS_TRIED)):
            run = Run(packets, keys[skipped:], 0)
            if first := run.first():
                return keys[skipped:], *first
    raise _no_frames(path)


def _display_matrix(path: Path) -> Ints | None:
    """The container's rotation, which only the stream's own decoder reports."""
    container, stream = open_stream(path)
    with container:
        try:
            frame = next(container.decode(stream), None)
        except av.FFmpegError:
            return None
        return display_matrix(frame) if frame else None


def _times(table: PacketTable, stream: VideoStream, format_name: str) -> tuple[Floats, float]:
    """Rising seconds for every position, and the usual frame rate."""
    stated_fps = float(stream.guessed_rate or stream.average_rate or ASSUMED_FPS)
    if format_name in RAW_FORMATS or stream.time_base is None:
        fps = float(stream.codec_context.framerate or stated_fps)
        return np.arange(len(table)) / fps, fps
    stamps = table.dts if format_name == "avi" or np.isnan(table.pts).any() else table.pts
    if stamps is table.pts:
        # Into display order group by group, since the clock may start again at a key frame.
        stamps = stamps[np.lexsort((stamps, np.searchsorted(table.keys, np.arange(len(table)), "right")))]
    steps = np.diff(stamps) * float(stream.time_base)
    usable = steps > 0
    measured_fps = 1 / float(np.median(steps[usable])) if usable.any() else stated_fps
    fps = stated_fps if abs(stated_fps / measured_fps - 1) < 0.1 else measured_fps
    return np.concatenate([[0], np.where(usable, steps, 1 / fps).cumsum()]), fps


def _stated_seconds(container: InputContainer, stream: VideoStream) -> float:
    """The length that the header promises, or 0."""
    format_name = container.format.name
    if format_name == "avi" and stream.time_base:
        return float(stream.frames * stream.time_base)
    if format_name.startswith("mov") and stream.time_base:
        return float((stream.duration or 0) * stream.time_base)
    if format_name.startswith("matroska") and len(container.streams) == 1:
        return (container.duration or 0) / av.time_base - float(stream.start_time or 0) / 1000
    return 0.0

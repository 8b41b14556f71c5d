"""A fixed stretch of frames in the store, and its bytes on disk."""

import io
import zlib
from dataclasses import dataclass
from typing import Self

import numpy as np

from scenetune.arrays import Array, Mask
from scenetune.detections import Detections
from scenetune.pipeline.windows import Layout, Windows

CHUNK_FRAMES = 32
FORMAT_VERSION = 1

_COLUMNS = list(Detections().columns())


def chunk_frames(number: int) -> range:
    return range(number * CHUNK_FRAMES, (number + 1) * CHUNK_FRAMES)


def chunks_of(frames: range) -> dict[int, range]:
    """The chunks that these frames touch, each with its share of them."""
    numbers = range(frames.start // CHUNK_FRAMES, -(-frames.stop // CHUNK_FRAMES)) if frames else ()
    return {
        number: range(max(frames.start, number * CHUNK_FRAMES), min(frames.stop, (number + 1) * CHUNK_FRAMES))
        for number in numbers
    }


@dataclass(frozen=True)
class Chunk:
    windows: Windows  # spans the whole chunk
    present: Mask  # which of its frames have been scanned

    @classmethod
    def holding(cls, windows: Windows) -> Self:
        """A chunk with a copy of these frames, which lie within one. A view would keep a whole batch in memory."""
        frames = chunk_frames(windows.frames.start // CHUNK_FRAMES)
        around = (windows.frames.start - frames.start, frames.stop - windows.frames.stop)
        times, scan_seconds = np.pad(windows.times, around), np.pad(windows.scan_seconds, (around, (0, 0)))
        body, part = (boxes[np.arange(len(boxes))] for boxes in (windows.body, windows.part))
        present = np.pad(np.ones(len(windows.frames), bool), around)
        return cls(Windows(windows.layout, frames, times, scan_seconds, body, part), present)

    def merged(self, other: Self) -> Self:
        """With the frames that only the other has."""
        ours, theirs = self.windows, other.windows
        new = other.present & ~self.present
        if not new.any():
            return self

        def joined(held: Detections, offered: Detections) -> Detections:
            added = offered[new[offered.frames - ours.frames.start]]
            both = Detections.concatenate([held, added])
            in_order = not len(held) or not len(added) or held.frames[-1] < added.frames[0]
            return both if in_order else both[np.argsort(both.frames, kind="stable")]

        windows = Windows(
            ours.layout,
            ours.frames,
            np.where(new, theirs.times, ours.times),
            np.where(new[:, None], theirs.scan_seconds, ours.scan_seconds),
            joined(ours.body, theirs.body),
            joined(ours.part, theirs.part),
        )
        return type(self)(windows, self.present | new)

    def _arrays(self) -> list[Array]:
        windows = self.windows
        columns = [*windows.body.columns().values(), *windows.part.columns().values()]
        return [self.present, windows.times, windows.scan_seconds, *columns]

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in self._arrays())

    def to_bytes(self) -> bytes:
        """Its arrays in NumPy's format, one after another, and then a checksum."""
        stream = io.BytesIO()
        for array in self._arrays():
            np.save(stream, array, allow_pickle=False)
        stream.write(_checksum(stream.getbuffer(), self.windows.frames))
        return stream.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes, number: int, layout: Layout) -> Self:
        """Raises ValueError if they are damaged, outdated or another chunk's."""
        frames = chunk_frames(number)
        if data[-4:] != _checksum(memoryview(data)[:-4], frames):
            raise ValueError("the checksum does not match")
        stream = io.BytesIO(data)
        present, times, scan_seconds = (np.load(stream) for _ in range(3))
        body, part = (Detections(**{name: np.load(stream) for name in _COLUMNS}) for _ in range(2))
        return cls(Windows(layout, frames, times, scan_seconds, body, part), present)


def _checksum(data: memoryview, frames: range) -> bytes:
    return zlib.crc32(data, zlib.crc32(repr((FORMAT_VERSION, _COLUMNS, frames)).encode())).to_bytes(4)

"""What every kind of footage offers."""

import operator
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, Self, SupportsIndex

from scenetune.arrays import Floats, Image, Size
from scenetune.errors import ScenetuneError

ASSUMED_FPS = 25.0


@dataclass(frozen=True, eq=False)
class Frame:
    index: int  # counted from 0
    time: float | None  # seconds since frame 0; None for images with no stated rate
    image: Image  # BGR uint8, upright, with square pixels


class Reader(Protocol):
    """One position in the footage."""

    def read(self, index: int) -> tuple[Image, bool]:
        """A frame's image, and whether it is damaged."""

    def close(self) -> None: ...


class Video(ABC):
    """A sequence of frames of one size. Use it from one thread at a time; opening the same source again is cheap."""

    path: Path
    files: tuple[Path, ...]  # everything that the frames are read from
    fingerprint: str  # changes whenever the content does
    size_wh: Size
    fps: float
    times: Floats  # seconds, one a frame, rising from 0
    rate_is_assumed = False

    def __init__(self, path: Path) -> None:
        self.path = path
        self._faults: list[str] = []
        self._damaged: set[int] = set()
        self._reader: Reader | None = None
        self._closed = False

    @abstractmethod
    def _open_reader(self) -> Reader: ...

    def __len__(self) -> int:
        return len(self.times)

    def __getitem__(self, index: SupportsIndex) -> Frame:
        number = operator.index(index)
        self._reader = self._reader or self._open_reader()
        return self._read(self._reader, number + len(self) if -len(self) <= number < 0 else number)

    def __iter__(self) -> Iterator[Frame]:
        return self.frames(range(len(self)))

    def frames(self, indices: range) -> Iterator[Frame]:
        """These frames, from a position of their own that nothing else moves."""
        with closing(self._open_reader()) as reader:
            for index in indices:
                yield self._read(reader, index)

    def _read(self, reader: Reader, index: int) -> Frame:
        if self._closed:
            raise ScenetuneError(f"{self.path} has been closed. Open it again.")
        if not 0 <= index < len(self):
            raise IndexError(f"{self.path} has frames 0 to {len(self) - 1}, and no frame {index}.")
        image, damaged = reader.read(index)
        if damaged:
            self._damaged.add(index)
        return Frame(index, self.known_time(index), image)

    def known_time(self, index: int) -> float | None:
        """For streaks, which an assumed rate must not make faster or slower."""
        return None if self.rate_is_assumed else float(self.times[index])

    @property
    def warnings(self) -> list[str]:
        """What is wrong with the footage, as sentences. Damaged frames are listed once they have been read."""
        if not self._damaged:
            return list(self._faults)
        damaged = sorted(self._damaged)
        listed = ", ".join(map(str, damaged[:8])) + (f" and {len(damaged) - 8} more" if len(damaged) > 8 else "")
        return [*self._faults, f"{self.path} has damaged frames, which are patched from earlier ones: {listed}."]

    def close(self) -> None:
        self._closed = True
        if self._reader:
            self._reader.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def frames_within(chosen: slice, length: int, owner: object) -> range:
    """An end beyond `length` stops there."""
    frames = range(length)[chosen]
    if not frames:
        text = f"{chosen.start or 0}:{'' if chosen.stop is None else chosen.stop}"
        raise ScenetuneError(f"--frames {text} holds no frame of {owner}. Choose a range within 0:{length}.")
    return frames

"""Raw windows, kept so that footage is scanned once."""

import hashlib
import os
import re
import threading
from collections import OrderedDict
from contextlib import suppress
from pathlib import Path
from typing import Protocol

import numpy as np

from scenetune.analysis.cache import cache_folder, cache_limit, make_room
from scenetune.analysis.chunk import CHUNK_FRAMES, Chunk, chunks_of
from scenetune.arrays import Mask
from scenetune.errors import ScenetuneError
from scenetune.files import replacing
from scenetune.pipeline.windows import Layout, Windows
from scenetune.video import Video

MEMORY_LIMIT = 256 << 20

# A file is named by its chunk and, in hexadecimal bits, the frames it holds. So a listing tells what is stored, and
# two processes that write the same name write the same windows.
_FILE_NAME = re.compile(rf"(\d+)-([0-9a-f]{{{CHUNK_FRAMES // 4}}})\.windows")


class Scan(Protocol):
    """What the store needs of a scanner."""

    @property
    def key(self) -> str: ...

    @property
    def layout(self) -> Layout: ...


class WindowStore:
    """One scan of one video, in memory and on disk. Threads may share a store, and processes its files.

    Frames can leave it: the limits are reached, or a file turns out to be damaged or gone. `get` then gives None and
    `has` turns false, so they are scanned again. A disk that fails is never an error.
    """

    def __init__(
        self,
        video: Video,
        scanner: Scan,
        persistent: bool = True,
        *,
        disk_limit: int | None = None,
        memory_limit: int = MEMORY_LIMIT,
    ) -> None:
        self.overflowed = False  # frames were dropped for want of room, so the whole clip will never be held at once
        self._length, self._layout = len(video), scanner.layout
        name = hashlib.sha256(f"{video.fingerprint} {scanner.key}".encode()).hexdigest()[:32]
        self._folder = cache_folder() / name
        self._persistent = persistent
        self._disk_limit = cache_limit() if disk_limit is None else disk_limit
        self._memory_limit = memory_limit
        self._lock = threading.Lock()
        self._held: OrderedDict[int, Chunk] = OrderedDict()  # least recently used first
        self._held_bytes = 0
        self._unsaved: set[int] = set()
        self._files: dict[int, dict[str, Mask]] = {}
        self._unreadable: set[str] = set()
        self._allowance = 0  # bytes that may be written before the cache is measured again
        self._present = np.zeros((-(-self._length // CHUNK_FRAMES), CHUNK_FRAMES), bool)
        self._list_files()

    def has(self, frame: int) -> bool:
        """Never waits for the disk or another thread."""
        return 0 <= frame < self._length and bool(self._present.flat[frame])

    def stored_mask(self) -> Mask:
        """`has` for every frame."""
        return self._present.ravel()[: self._length].copy()

    def add(self, windows: Windows) -> None:
        self._check(windows.frames)
        for number, frames in chunks_of(windows.frames).items():
            added = Chunk.holding(windows.in_frames(frames))
            with self._lock:
                held = self._load(number)
                chunk = held.merged(added) if held else added
                if chunk is not held:
                    self._unsaved.add(number)
                    self._hold(number, chunk)
                    if chunk.present[: self._length - number * CHUNK_FRAMES].all():
                        self._save(number)

    def get(self, frames: range) -> Windows | None:
        """The windows of consecutive frames, or None unless all of them are stored."""
        if not frames or frames.start < 0 or frames.stop > self._length:
            return None
        self._check(frames)
        present = self._present.ravel()[frames.start : frames.stop]
        if not present.all():
            return None
        runs = []
        for number, share in chunks_of(frames).items():
            with self._lock:
                chunk = self._load(number)
                offset = number * CHUNK_FRAMES
                if chunk is None or not chunk.present[share.start - offset : share.stop - offset].all():
                    return None
            runs.append(chunk.windows.in_frames(share))
        return Windows.concatenate(runs)

    def flush(self) -> None:
        """Write the chunks that are not yet full, and learn what other processes have stored or removed."""
        with self._lock:
            for number in sorted(self._unsaved):
                self._save(number)
            self._list_files()

    def _check(self, frames: range) -> None:
        if frames.step != 1 or frames.start < 0 or frames.stop > self._length:
            raise ValueError(f"{frames} is not a run of frames in a clip of {self._length}.")

    def _note_presence(self, number: int) -> None:
        masks = list(self._files.get(number, {}).values())
        if number in self._held:
            masks.append(self._held[number].present)
        self._present[number] = np.any(masks, axis=0)

    def _list_files(self) -> None:
        names: list[str] = []
        if self._persistent:
            with suppress(OSError):
                names = [file.name for file in self._folder.iterdir()]
        before, self._files = self._files, {}
        for name in set(names) - self._unreadable:
            if (match := _FILE_NAME.fullmatch(name)) and int(match[1]) < len(self._present):
                mask = np.unpackbits(np.frombuffer(bytes.fromhex(match[2]), np.uint8)).astype(bool)
                self._files.setdefault(int(match[1]), {})[name] = mask
        for number in before.keys() | self._files.keys():
            if before.get(number, {}).keys() != self._files.get(number, {}).keys():
                self._note_presence(number)

    def _load(self, number: int) -> Chunk | None:
        """All that is stored of a chunk."""
        chunk = held = self._held.get(number)
        tried: set[str] = set()
        while untried := self._files.get(number, {}).keys() - tried:
            name = min(untried)
            tried.add(name)
            if chunk and not (self._files[number][name] & ~chunk.present).any():
                continue
            if read := self._read(number, name):
                chunk = chunk.merged(read) if chunk else read
            else:
                self._list_files()  # another process may have replaced it with a fuller one
        if chunk is not None and chunk is not held:
            self._hold(number, chunk)
        elif chunk is not None:
            self._held.move_to_end(number)
        return chunk

    def _read(self, number: int, name: str) -> Chunk | None:
        file = self._folder / name
        try:
            chunk = Chunk.from_bytes(file.read_bytes(), number, self._layout)
            if not np.array_equal(chunk.present, self._files[number][name]):
                raise ValueError("it holds other frames than its name says")
        except FileNotFoundError:
            return None
        except OSError, ValueError, EOFError:
            self._unreadable.add(name)
            _remove(file)
            return None
        with suppress(OSError):
            os.utime(file)  # its date is its last use
        return chunk

    def _hold(self, number: int, chunk: Chunk) -> None:
        replaced = self._held.pop(number, None)
        self._held[number] = chunk
        self._held_bytes += chunk.nbytes - (replaced.nbytes if replaced else 0)
        self._note_presence(number)
        while self._held_bytes > self._memory_limit and len(self._held) > 1:
            oldest = next(iter(self._held))
            if oldest in self._unsaved:
                self._save(oldest)
            self._unsaved.discard(oldest)
            dropped = self._held.pop(oldest)
            self._held_bytes -= dropped.nbytes
            self._note_presence(oldest)
            self.overflowed |= bool((dropped.present & ~self._present[oldest]).any())

    def _save(self, number: int) -> None:
        if not self._persistent:
            return
        chunk = self._held[number]
        name = f"{number:06}-{np.packbits(chunk.present).tobytes().hex()}.windows"
        data = chunk.to_bytes()
        try:
            if not self._reserve(len(data)):
                return
            self._folder.mkdir(exist_ok=True)
            with replacing(self._folder / name) as scratch:
                scratch.write_bytes(data)
        except OSError, ScenetuneError:
            return
        self._unsaved.discard(number)
        self._unreadable.discard(name)
        files = self._files.setdefault(number, {})
        for outgrown in [old for old, mask in files.items() if old != name and not (mask & ~chunk.present).any()]:
            _remove(self._folder / outgrown)
            del files[outgrown]
        files[name] = chunk.present

    def _reserve(self, size: int) -> bool:
        if size > self._allowance:
            self._folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            room = make_room(self._folder.parent, self._disk_limit, size)
            # Other processes write too, so only a little of the room is counted on.
            self._allowance = min(room, max(size, self._disk_limit // 20))
            had = self._present.copy()
            self._list_files()
            self.overflowed |= bool((had & ~self._present).any())
        if size > self._allowance:
            return False
        self._allowance -= size
        return True


def _remove(file: Path) -> None:
    with suppress(OSError):
        file.unlink()

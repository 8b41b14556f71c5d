"""Decoding that gives the same picture however a frame is reached.

Every key frame starts a run with a new decoder, when playing as well as when seeking, so not even the patching of
damage depends on what was read before. A picture's position is its place in display order, counted in packets.
"""

from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import NamedTuple, cast

import av
from av.video.codeccontext import VideoCodecContext
from av.video.stream import VideoStream

from scenetune.arrays import Ints
from scenetune.limits import MAX_PIXELS
from scenetune.video.packets import PacketReader

_MAX_REORDER = 16  # the most that H.264 and H.265 allow
_WARM_UP_KEYS = 2
_RUNS_TRIED = 8  # for a picture to stand in for a lost one, before the frame is left black


class Picture(NamedTuple):
    frame: av.VideoFrame
    packet: int
    reorder_depth: int  # how far its position can lie before its packet


def _new_decoder(stream: VideoStream) -> VideoCodecContext:
    model = stream.codec_context
    decoder = cast(VideoCodecContext, av.CodecContext.create(model.codec))
    for name in ("extradata", "width", "height", "pix_fmt", "bits_per_coded_sample", "reorder_depth", "codec_tag"):
        with suppress(ValueError):  # a tag need not be text
            if value := getattr(model, name):
                setattr(decoder, name, value)
    for name in ("color_range", "colorspace"):
        setattr(decoder, name, getattr(model, name))
    decoder.thread_count = 1  # threads patch damage differently from one time to the next
    decoder.options = {"max_pixels": str(MAX_PIXELS)}
    return decoder


def _decode(packets: PacketReader, first: int, give_up_at: int) -> Iterator[Picture]:
    """Pictures in display order, from the packet `first` on. It gives up only if it has found none."""
    decoder = _new_decoder(packets.stream)
    found = False
    for number in range(first, len(packets) + 1):
        if number == give_up_at and not found:
            return
        try:
            frames = decoder.decode(packets[number] if number < len(packets) else None)
        except av.FFmpegError:
            continue
        for frame in frames:
            found = True
            yield Picture(frame, number if frame.pts is None else frame.pts, decoder.reorder_depth)


class Run:
    """The pictures from one key frame on. `start` is the position of the first."""

    def __init__(self, packets: PacketReader, keys: Ints, key_number: int) -> None:
        key = int(keys[key_number])
        next_key = int(keys[key_number + 1]) if key_number + 1 < len(keys) else len(packets)
        self.start = key
        self.position = -1  # the last one asked for
        self._shown: tuple[int, Picture] | None = None
        pictures = self._begin(packets, keys[: key_number + 1], next_key)
        self._pictures = _placed(pictures, self.start)
        self._coming: tuple[int, Picture] | None = None

    def _begin(self, packets: PacketReader, keys: Ints, next_key: int) -> Iterator[Picture]:
        key = int(keys[-1])
        patience = 2 * _MAX_REORDER + 1
        # A damaged key frame, or one of a stream that refreshes gradually, needs the frames before it.
        for first in keys[::-1][: _WARM_UP_KEYS + 1].tolist():
            pictures = _decode(packets, first, give_up_at=key + patience)
            leading: deque[Picture] = deque(maxlen=_MAX_REORDER if len(keys) == 1 else 0)
            for picture in pictures:
                if picture.packet == key:
                    following = self._look_ahead(pictures, key) if picture.reorder_depth else []
                    if picture.reorder_depth:
                        # In an open group, the packets between the key frame and these are shown before it.
                        self.start = min([next_key, *(later.packet for later in following if later.packet > key)]) - 1
                    self.start -= len(leading)
                    return _releasing(deque([*leading, picture, *following]), pictures)
                if picture.packet > key + patience:
                    break
                leading.append(picture)
        return _decode(packets, key, give_up_at=next_key)

    @staticmethod
    def _look_ahead(pictures: Iterator[Picture], key: int) -> list[Picture]:
        following = []
        for picture in islice(pictures, _MAX_REORDER + 1):
            following.append(picture)
            if picture.packet == key + 1:
                break
        return following

    def first(self) -> tuple[int, av.VideoFrame] | None:
        """The position and content of the first picture. Ask before advancing."""
        self._coming = self._coming or next(self._pictures, None)
        return (self._coming[0], self._coming[1].frame) if self._coming else None

    def advance_to(self, position: int) -> tuple[av.VideoFrame | None, bool]:
        """The picture there, or else the last one before it, and whether it is damaged. Positions may not fall."""
        self.position = position
        while self._shown is None or self._shown[0] < position:
            self._coming = self._coming or next(self._pictures, None)
            if self._coming is None or self._coming[0] > position:
                break
            self._shown, self._coming = self._coming, None
        if self._shown is None:
            return None, True
        shown_at, picture = self._shown
        return picture.frame, shown_at != position or picture.frame.is_corrupt


def _placed(pictures: Iterator[Picture], start: int) -> Iterator[tuple[int, Picture]]:
    """Not a method: a run that refers to itself would keep its decoder until the next garbage collection."""
    position = start - 1
    for picture in pictures:
        position = max(position + 1, picture.packet - picture.reorder_depth)  # jumps over lost frames
        yield position, picture


def _releasing(held: deque[Picture], rest: Iterator[Picture]) -> Iterator[Picture]:
    return chain((held.popleft() for _ in range(len(held))), rest)


class Cursor:
    """The picture at any position. Before an open group's key, or where a run has nothing, an earlier run has it."""

    def __init__(self, packets: PacketReader, keys: Ints) -> None:
        self._packets, self._keys = packets, keys
        self._runs: dict[int, Run] = {}

    def picture_at(self, position: int) -> tuple[av.VideoFrame | None, bool]:
        latest = int(self._keys.searchsorted(position, "right")) - 1
        # Set aside until this succeeds: an interrupted run would pass for the end of the file.
        reusable, self._runs, used = self._runs, {}, {}
        frame, damaged = None, True
        for number in range(latest, max(-1, latest - _RUNS_TRIED), -1):
            run = reusable.get(number)
            used[number] = run = run if run and run.position <= position else Run(self._packets, self._keys, number)
            if position >= run.start:
                frame, damaged = run.advance_to(position)
                if frame is not None:
                    break
        self._runs = used
        return frame, damaged

"""A video file's packets, by their number in the file.

Timestamps cannot name a packet: raw streams have none, and others repeat them or change them after a seek. So the file
is listed once, and after a seek a packet is recognised by its place and size.
"""

from collections import OrderedDict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import cast

import av
import numpy as np
from av.container import InputContainer
from av.stream import Disposition
from av.video.stream import VideoStream

from scenetune.arrays import Floats, Ints, Mask
from scenetune.errors import ScenetuneError

# Only formats that hold their own frames. Playlists and the like, which name other files or addresses, are left out.
RAW_FORMATS = ("h263", "h264", "hevc", "vvc", "m4v", "mpegvideo", "mjpeg", "mpjpeg", "jpeg_pipe")
_SEEK_BY_BYTE = (*RAW_FORMATS, "mpeg", "mpegts")
_SEEK_BY_TIME = (
    "mov",
    "matroska",
    "avi",
    "asf",
    "flv",
    "ogg",
    "nut",
    "mxf",
    "ivf",
    "dhav",
    "dv",
    "gif",
    "yuv4mpegpipe",
)
_OPTIONS = {"format_whitelist": ",".join(_SEEK_BY_BYTE + _SEEK_BY_TIME), "protocol_whitelist": "file"}

_RECENT_PACKETS = 128
_RECENT_BYTES = 32 << 20


def open_stream(path: Path) -> tuple[InputContainer, VideoStream]:
    try:
        container = av.open(f"file:{path.absolute()}", container_options=_OPTIONS)
    except av.FFmpegError as error:
        cause = error.strerror if isinstance(error, OSError) else "it is no video, or its header is damaged or missing"
        raise ScenetuneError(
            f"Cannot read the video {path}: {cause}. Choose a complete recording, such as an MP4, MKV, AVI or TS file."
        ) from error
    for stream in container.streams.video:
        if stream.codec_context is not None and not stream.disposition & Disposition.attached_pic:
            return container, stream
    container.close()
    raise ScenetuneError(f"{path} has no video track that can be decoded. Export the recording again, as H.264.")


def _demux(container: InputContainer, stream: VideoStream) -> Iterator[av.Packet[VideoStream]]:
    """The packets up to the end of the file, or up to damage that the demuxer cannot pass."""
    with suppress(av.FFmpegError):
        yield from (packet for packet in container.demux(stream) if packet.size)


@dataclass(frozen=True)
class PacketTable:
    """One row a packet. NaN stands for a missing value."""

    offsets: Floats  # bytes into the file
    sizes: Ints
    pts: Floats  # in the stream's time base
    dts: Floats
    keys: Ints  # the numbers of the key frames' packets
    hidden: Mask  # trimmed away by an edit list
    cut_short: bool  # the last packet was incomplete, and is left out

    @classmethod
    def read(cls, container: InputContainer, stream: VideoStream) -> PacketTable:
        rows = (
            (packet.pos, packet.size, packet.pts, packet.dts, packet.is_keyframe, packet.is_discard, packet.is_corrupt)
            for packet in _demux(container, stream)
        )
        table = np.fromiter(rows, np.dtype((np.float64, 7)))
        cut_short = len(table) > 1 and bool(table[-1, -1])
        offsets, sizes, pts, dts, is_key, hidden, _ = np.ascontiguousarray(table[: len(table) - cut_short].T)
        return cls(offsets, sizes.astype(np.int64), pts, dts, np.flatnonzero(is_key), hidden > 0, cut_short)

    def __len__(self) -> int:
        return len(self.sizes)


class PacketReader:
    """Any packet by its number. The next ones and the last few need no seek."""

    def __init__(self, path: Path, table: PacketTable) -> None:
        self._path, self._table = path, table
        self._recent: OrderedDict[int, av.Packet[VideoStream]] = OrderedDict()
        self._recent_bytes = 0
        self._open()

    def _open(self) -> None:
        self._container, self.stream = open_stream(self._path)
        self._packets = _demux(self._container, self.stream)
        self._next = 0
        self._has_sought = False

    def __getitem__(self, number: int) -> av.Packet[VideoStream]:
        if number not in self._recent and not 0 <= number - self._next < _RECENT_PACKETS:
            self._seek(number)
        while number not in self._recent:
            packet = next(self._packets, None)
            # The last packet of a recording in progress may have grown since it was listed.
            if packet is not None and (packet.size == self._table.sizes[self._next] or self._at_last()):
                self._take(packet)
            elif self._has_sought:
                self._rewind()
            else:
                raise ScenetuneError(f"{self._path} has changed since it was opened. Open it again.")
        return self._recent[number]

    def _at_last(self) -> bool:
        return self._next == len(self._table) - 1

    def _take(self, packet: av.Packet[VideoStream]) -> None:
        if packet.is_discard:  # the decoder would swallow its frame, and frames are counted
            packet = cast("av.Packet[VideoStream]", av.Packet(bytes(packet)))
        packet.pts, packet.dts = self._next, None  # so that each decoded frame names its packet
        if self._next not in self._recent:
            self._recent[self._next] = packet
            self._recent_bytes += packet.size
        self._next += 1
        while len(self._recent) > _RECENT_PACKETS or (self._recent_bytes > _RECENT_BYTES and len(self._recent) > 1):
            self._recent_bytes -= self._recent.popitem(last=False)[1].size

    def _seek(self, number: int) -> None:
        """Move to this packet or an earlier one, aiming further back each time the demuxer lands too late."""
        self._has_sought = True
        margin = 0
        while margin < number:
            with suppress(av.FFmpegError):
                if self._land_before(number, aim=number - margin):
                    return
            margin = 4 * margin + 2
        self._rewind()

    def _land_before(self, number: int, aim: int) -> bool:
        table = self._table
        by_byte = self._container.format.name in _SEEK_BY_BYTE
        place = table.offsets[aim] if by_byte else np.fmax(table.pts[aim], table.dts[aim])
        if np.isnan(place):
            return False
        self._container.seek(int(place), stream=self.stream, unsupported_byte_offset=by_byte)
        self._packets = _demux(self._container, self.stream)
        for _, packet in zip(range(_RECENT_PACKETS), self._packets, strict=False):
            same_place = np.flatnonzero(table.offsets == packet.pos)
            if len(same_place) == 1 and table.sizes[same_place[0]] == packet.size:
                self._next = int(same_place[0])
                if self._next > number:
                    return False
                self._take(packet)
                return True
        return False

    def _rewind(self) -> None:
        self.close()
        self._open()

    def close(self) -> None:
        self._container.close()

    def __len__(self) -> int:
        return len(self._table)

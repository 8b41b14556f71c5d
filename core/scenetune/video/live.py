"""Frames from a camera as they happen."""

import threading
import warnings
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from time import monotonic
from typing import NamedTuple, Self

import av
from av.container import InputContainer

from scenetune.arrays import Size
from scenetune.errors import ScenetuneError
from scenetune.limits import MAX_PIXELS, checked_size
from scenetune.video.addresses import Address
from scenetune.video.base import ASSUMED_FPS, Frame
from scenetune.video.display import Display, display_matrix
from scenetune.video.packets import RAW_FORMATS

_MOST_WAITING = 30  # frames
_KEY_FRAME_PATIENCE = 3  # timeouts, for packets that come but give no picture
_RETRY_SECONDS = (0.25, 5.0)  # the first pause between attempts, and the longest
_POLL_SECONDS = 0.1

# The certificate options go unused unless the server redirects to TLS.
warnings.filterwarnings("ignore", category=av.error.UnusedOptionWarning, module=__name__)


@dataclass(frozen=True)
class Patience:
    """In seconds."""

    timeout: float = 10.0  # for an answer, and for each packet
    give_up_after: float = 60.0  # of failing to reconnect
    late_after: float = 0.25  # a frame that has waited longer is dropped, if a newer one is there


@dataclass(frozen=True, eq=False)
class LiveFrame(Frame):
    """Its index counts every frame that arrived, so dropped frames leave holes."""

    time: float
    after_gap: bool  # the connection broke since the frame before


class _Arrival(NamedTuple):
    number: int
    time: float
    clock: float
    connection: int
    picture: av.VideoFrame


class LiveStream:
    """An RTSP or HTTP stream or a webcam. Making one waits for the first frame; a thread then keeps receiving.

    Iterate from one thread. `close` may come from any, and ends the iteration. `tell` hears of lost and regained
    connections, on the receiving thread.
    """

    size_wh: Size
    fps: float

    def __init__(
        self, source: str, patience: Patience | None = None, tell: Callable[[str], object] = lambda _: None
    ) -> None:
        self._address, self._patience, self._tell = Address.of(source), patience or Patience(), tell
        self.name = self._address.name
        self.received = self.dropped = self.reconnections = 0
        self.connected = False
        self.fault: str | None = None
        self._waiting: deque[_Arrival] = deque()
        self._changed = threading.Condition()
        self._closed = threading.Event()
        self._ended = False
        self._cause: str | None = "its receiver failed"
        self._finite = False  # a file behind a URL: it waits for us, and has an end
        self._last_time = self._last_clock = 0.0
        self._receiver = threading.Thread(target=self._receive, name="scenetune-live", daemon=True)
        self._receiver.start()
        with self._changed:
            self._changed.wait_for(lambda: self.received or self._ended)
        if not self.received:
            raise ScenetuneError(f"Cannot open {self.name}: {self._cause}. {self._address.advice}")

    def __iter__(self) -> Iterator[LiveFrame]:
        return self.frames()

    def frames(self, stop: threading.Event | None = None) -> Iterator[LiveFrame]:
        """Until `stop` is set, or the stream is closed or lost for good, which `fault` then tells."""
        convert, connection = self._display.converter(), None
        while arrival := self._next(stop or self._closed):
            after_gap = connection not in (None, arrival.connection)
            connection = arrival.connection
            yield LiveFrame(arrival.number, arrival.time, convert(arrival.picture), after_gap)

    def _next(self, stop: threading.Event) -> _Arrival | None:
        with self._changed:
            while not (self._waiting or self._ended or stop.is_set()):
                self._changed.wait(_POLL_SECONDS)
            if stop.is_set() or self._closed.is_set():
                return None
            if not self._waiting:
                if self._cause:
                    self.fault = f"Gave up on {self.name}: {self._cause}. Check the camera and the network."
                return None
            late = monotonic() - self._patience.late_after
            while not self._finite and len(self._waiting) > 1 and self._waiting[0].clock < late:
                self._waiting.popleft()
                self.dropped += 1
            self._changed.notify_all()
            return self._waiting.popleft()

    def _receive(self) -> None:
        pause, lost_at = _RETRY_SECONDS[0], monotonic()
        try:
            while not self._closed.is_set():
                self._cause = self._play()
                if self._cause is None or self._finite or not self.received or self._closed.is_set():
                    return
                if self.connected:
                    self.connected, pause, lost_at = False, _RETRY_SECONDS[0], monotonic()
                    self._tell(f"Lost {self.name}: {self._cause}. Reconnecting.")
                left = lost_at + self._patience.give_up_after - monotonic()
                if left <= 0:
                    return
                self._closed.wait(min(pause, left))
                pause = min(2 * pause, _RETRY_SECONDS[1])
        finally:
            with self._changed:
                self._ended, self.connected = True, False
                self._changed.notify_all()

    def _play(self) -> str | None:
        """One connection, and why it failed. Only the cause is kept: FFmpeg's own messages hold the address."""
        address = self._address
        try:
            with av.open(
                address.target,
                format=address.format,
                container_options=address.options,
                timeout=self._patience.timeout,
            ) as container:
                self._finite = bool(container.duration) and (container.size or 0) > 0
                return self._decode(container)
        except av.error.ExitError:
            return f"it sent nothing for {self._patience.timeout:g} s"
        except (av.FFmpegError, OSError) as error:
            return str(error.strerror)
        except ScenetuneError as error:
            return str(error).rstrip(".")

    def _decode(self, container: InputContainer) -> str | None:
        stream = next((each for each in container.streams.video if each.codec_context is not None), None)
        if stream is None:
            return "it has no video that can be decoded"
        stream.codec_context.options = {"max_pixels": str(MAX_PIXELS)}
        stamped = container.format.name not in RAW_FORMATS
        last_stamp, last_picture = None, monotonic()
        for packet in container.demux(stream):
            pictures = []
            with suppress(av.FFmpegError):  # a damaged packet costs its frame, not the connection
                pictures = stream.codec_context.decode(packet if packet.size else None)
            for picture in pictures:
                if not self.received:
                    self._display = Display.of(picture, stream, display_matrix(picture))
                    self.size_wh = checked_size(self._display.size_wh, self.name)
                    rate = float(stream.guessed_rate or 0)
                    self.fps = rate if 0 < rate <= 240 else ASSUMED_FPS
                stamp = (
                    picture.pts * stream.time_base if stamped and picture.pts is not None and stream.time_base else None
                )
                self._offer(picture, None if stamp is None or last_stamp is None else float(stamp - last_stamp))
                last_stamp, last_picture = stamp, monotonic()
            if self._closed.is_set():
                return None
            if monotonic() - last_picture > _KEY_FRAME_PATIENCE * self._patience.timeout:
                return "none of its frames can be decoded"
        return None if self._finite and self.received else "the stream ended"

    def _offer(self, picture: av.VideoFrame, stamped_step: float | None) -> None:
        """Time follows the camera's clock where that is sane, and ours otherwise."""
        clock = monotonic()
        if self.received:
            waited = clock - self._last_clock
            sane = stamped_step is not None and 0 < stamped_step < waited + self._patience.timeout
            self._last_time += stamped_step if sane and stamped_step else max(waited, 1e-4)
            if not self.connected:
                self.reconnections += 1
                self._tell(f"Reconnected to {self.name} after {waited:.1f} s.")
        self._last_clock, self.connected = clock, True
        with self._changed:
            if self._finite:
                self._changed.wait_for(lambda: len(self._waiting) < _MOST_WAITING or self._closed.is_set())
            elif len(self._waiting) == _MOST_WAITING:
                self._waiting.popleft()
                self.dropped += 1
            self._waiting.append(_Arrival(self.received, self._last_time, clock, self.reconnections, picture))
            self.received += 1
            self._changed.notify_all()

    def close(self) -> None:
        """A receiver that is waiting for a silent camera ends by itself, within the timeout."""
        self._closed.set()
        with self._changed:
            self._changed.notify_all()
        self._receiver.join(1)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

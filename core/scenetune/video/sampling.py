"""Recording a sample of a live source, to tune on."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from scenetune.errors import ScenetuneError
from scenetune.files import check_writable
from scenetune.video import writer
from scenetune.video.live import LiveStream, Patience


class Sample(NamedTuple):
    frames: int
    seconds: float
    dropped: int
    fault: str | None  # why it is shorter than asked, if the stream was lost


def record_sample(
    source: str,
    path: Path,
    seconds: float,
    progress: Callable[[float], object] = lambda _: None,
    stop: threading.Event | None = None,
    timeout: float = Patience.timeout,
) -> Sample:
    """On a connection of its own. Whatever came before `stop` or a lost stream is kept. `progress` gets a share."""
    if path.suffix.lower() not in writer.FORMATS:
        raise ScenetuneError(f"Cannot tell what to write to {path}. End its name in {', '.join(writer.FORMATS)}.")
    if not seconds > 0:
        raise ScenetuneError(f"A sample cannot last {seconds:g} seconds. Ask for more than 0.")
    check_writable(path, ())
    count, length = 0, 0.0
    with (
        LiveStream(source, Patience(timeout, give_up_after=timeout, late_after=seconds)) as stream,
        writer.writing_video(path, stream.size_wh, stream.fps) as write,
    ):
        for frame in stream.frames(stop):
            if count and frame.time >= seconds:
                break
            write(frame.image, frame.time)
            count, length = count + 1, frame.time
            progress(length / seconds)
        if not count:
            raise ScenetuneError(f"Recording {stream.name} was stopped before its first frame. Record it again.")
    return Sample(count, length, stream.dropped, stream.fault)

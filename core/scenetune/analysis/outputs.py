"""Where a run's results go, by the ending of its output."""

import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from scenetune.analysis.running import Step
from scenetune.arrays import Size
from scenetune.errors import ScenetuneError
from scenetune.files import check_writable, replacing
from scenetune.formats import jsonl, mot
from scenetune.scene import Scene
from scenetune.video import writer

STANDARD_OUTPUT = "-"

_TEXT_FORMATS: dict[str, Callable[[Step], str]] = {
    ".txt": lambda step: mot.format_results(step.detections),
    ".jsonl": lambda step: jsonl.format_frame(step.frame, step.time, step.detections),
}
ENDINGS = (*_TEXT_FORMATS, *writer.FORMATS)

_printing = threading.Lock()


def is_video(output: str) -> bool:
    return Path(output).suffix.lower() in writer.FORMATS


def check_output(output: str, inputs: Iterable[Path]) -> None:
    if output == STANDARD_OUTPUT:
        return
    if Path(output).suffix.lower() not in ENDINGS:
        raise ScenetuneError(f"Cannot tell what to write to {output}. End its name in {', '.join(ENDINGS)}, or use -.")
    check_writable(Path(output), inputs)


@contextmanager
def writing(
    output: str, size_wh: Size, fps: float, scene: Scene, source: str | None = None
) -> Iterator[Callable[[Step], object]]:
    """Yield a function that takes each step. A file appears only if the block finishes.

    `source` names the printed lines, where several sources share standard output.
    """
    if output == STANDARD_OUTPUT:
        yield lambda step: _print(jsonl.format_frame(step.frame, step.time, step.detections, source))
    elif is_video(output):
        zones = [zone for zone in scene.zones if zone.enabled and scene.sanity.enabled]
        polygons = [np.array(zone.points) * size_wh for zone in zones]
        with writer.writing_video(Path(output), size_wh, fps) as write:

            def draw(step: Step) -> None:
                assert step.image is not None
                write(writer.annotate(step.image, step.detections, polygons), step.time)

            yield draw
    else:
        as_text = _TEXT_FORMATS[Path(output).suffix.lower()]
        with replacing(output) as scratch, scratch.open("w", encoding="utf-8", newline="\n") as file:
            yield lambda step: file.write(as_text(step))


def _print(line: str) -> None:
    try:
        with _printing:
            sys.stdout.write(line)
            sys.stdout.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        raise ScenetuneError(f"Cannot write to standard output: {error.strerror}. Check where it leads.") from error

"""Where a run's results go, by the ending of its output."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from scenetune.analysis.running import Step
from scenetune.errors import ScenetuneError
from scenetune.files import check_writable, replacing
from scenetune.formats import jsonl, mot
from scenetune.scene import Scene
from scenetune.video import Video, writer

STANDARD_OUTPUT = "-"

_TEXT_FORMATS: dict[str, Callable[[Step], str]] = {
    ".txt": lambda step: mot.format_results(step.detections),
    ".jsonl": lambda step: jsonl.format_frame(step.frame, step.time, step.detections),
}


def is_video(output: str) -> bool:
    return Path(output).suffix.lower() in writer.FORMATS


def check_output(output: str, inputs: Iterable[Path]) -> None:
    if output == STANDARD_OUTPUT:
        return
    path, endings = Path(output), [*_TEXT_FORMATS, *writer.FORMATS]
    if path.suffix.lower() not in endings:
        raise ScenetuneError(f"Cannot tell what to write to {output}. End its name in {', '.join(endings)}, or use -.")
    check_writable(path, inputs)


@contextmanager
def writing(output: str, video: Video, scene: Scene) -> Iterator[Callable[[Step], object]]:
    """Yield a function that takes each step. A file appears only if the block finishes."""
    if output == STANDARD_OUTPUT:
        yield _print_step
    elif is_video(output):
        zones = [zone for zone in scene.zones if zone.enabled and scene.sanity.enabled]
        polygons = [np.array(zone.points) * video.size_wh for zone in zones]
        with writer.writing_video(Path(output), video.size_wh, video.fps) as write:

            def draw(step: Step) -> None:
                assert step.image is not None
                write(writer.annotate(step.image, step.detections, polygons), step.time)

            yield draw
    else:
        as_text = _TEXT_FORMATS[Path(output).suffix.lower()]
        with replacing(output) as scratch, scratch.open("w", encoding="utf-8", newline="\n") as file:
            yield lambda step: file.write(as_text(step))


def _print_step(step: Step) -> None:
    try:
        sys.stdout.write(_TEXT_FORMATS[".jsonl"](step))
        sys.stdout.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        raise ScenetuneError(f"Cannot write to standard output: {error.strerror}. Check where it leads.") from error

"""Options that several commands share."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from scenetune.errors import ScenetuneError

if TYPE_CHECKING:
    from scenetune.scene import Scene

SOURCE_HELP = "A video, an image, a folder of images or a MOTChallenge sequence folder."

SceneOption = Annotated[Path | None, typer.Option("--scene", metavar="S", readable=False, help="A scene file.")]
ModelOption = Annotated[
    str | None, typer.Option("--model", metavar="M", help="The body model: a bundled name or a file.")
]
FramesOption = Annotated[
    str | None, typer.Option("--frames", metavar="A:B", help="Only frames A to B, counted from 0 and without B.")
]


def frame_range(text: str | None, length: int, owner: Path) -> range:
    """Either end may be left out, and an end beyond `length` stops there."""
    match = re.fullmatch(r"(\d{0,12}):(\d{0,12})", ":" if text is None else text.strip())
    if not match:
        raise ScenetuneError(f"--frames is {text!r}. Write it as A:B, such as 0:100, with frames counted from 0.")
    frames = range(int(match[1] or 0), min(int(match[2] or length), length))
    if not frames:
        raise ScenetuneError(f"--frames {text} holds no frame of {owner}. Choose a range within 0:{length}.")
    return frames


def chosen_scene(file: Path | None, preset: str | None, model: str | None, min_score: float | None = None) -> "Scene":
    from scenetune.scene import Scene

    if file is not None and preset is not None:
        raise ScenetuneError("--scene and --preset both choose the scene. Give one of them.")
    scene = Scene.preset("default" if preset is None else preset) if file is None else Scene.load(file)
    if model is not None:
        scene = scene.edit({"scan.body_model": model})
        if file is None and model != "person":  # the bundled part model belongs to the bundled body
            scene = scene.edit({"scan.part_model": None})
    if min_score is not None:
        if not 0 <= min_score <= 1:
            raise ScenetuneError(f"--min-score is {min_score:g}. Scores run from 0 to 1; choose a value among them.")
        scene = scene.edit({"output.min_score": min_score})
    return scene

"""Options that several commands share."""

import re
from pathlib import Path
from typing import Annotated

import typer

from scenetune.errors import ScenetuneError

SOURCE_HELP = "A video, an image, a folder of images or a MOTChallenge sequence folder."

SceneOption = Annotated[Path | None, typer.Option("--scene", metavar="S", readable=False, help="A scene file.")]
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

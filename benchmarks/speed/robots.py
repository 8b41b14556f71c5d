"""The second paper's images and settings."""

from functools import cache
from pathlib import Path

import cv2

from scenetune.formats.stills import Still, read_stills
from scenetune.train.design import Options

SIZE = (640, 480)
PAPER = Options(cell=8, upscale=1, scale_step=1.25, cost=30)


@cache
def robots(data: Path, name: str) -> list[Still]:
    """At 640x480 and in luma, as the authors used them."""

    def resized(still: Still) -> Still:
        luma = cv2.resize(cv2.cvtColor(still.read(), cv2.COLOR_BGR2GRAY), SIZE)
        return Still(still.name, luma.view, SIZE, still.xyxy * SIZE[0] / still.size_wh[0])

    return list(map(resized, read_stills(data / "robots" / f"{name}.xml").stills))

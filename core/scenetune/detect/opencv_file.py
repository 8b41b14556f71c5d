"""Models saved by OpenCV's `HOGDescriptor.save`, as YAML, XML or JSON."""

import re
from pathlib import Path

import cv2
import numpy as np

from scenetune.detect.hog import Hog
from scenetune.detect.model import Description, Model

# OpenCV's files do not say where the object is. Its 1:2 people windows follow Dalal and Triggs.
PERSON_HEIGHT = 96 / 128  # of the window
PERSON_ASPECT = 0.38

MAX_NESTING_MARKS = 1000
_NESTING_MARK = re.compile(rb"[\[{<:]|-(?= *-[ -])")


def from_opencv(data: bytes, path: Path) -> Model:
    """Raises ValueError."""
    if len(_NESTING_MARK.findall(data)) > MAX_NESTING_MARKS:  # OpenCV 4's parser would overflow the stack
        raise ValueError("it has far more structure than an OpenCV HOG file")
    try:
        storage = cv2.FileStorage(data.decode("utf-8-sig"), cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)
        node = storage.getFirstTopLevelNode()
        fields = {key: _numbers(node.getNode(key)) for key in node.keys()}  # noqa: SIM118 (not a dict)
    except (cv2.error, SystemError, UnicodeDecodeError) as error:
        raise ValueError("it is neither a Scenetune model nor a whole OpenCV HOG file") from error
    for key in ("winSize", "blockSize", "blockStride", "cellSize", "nbins", "SVMDetector"):
        if not fields.get(key):
            raise ValueError(f"it has no {key}")

    if len(fields["winSize"]) != 2:
        raise ValueError("its winSize is not a width and a height")

    def number(key: str) -> float:
        return fields.get(key, [0.0])[0]

    hog = Hog.model_validate(
        {
            "cell": fields["cellSize"],
            "block": fields["blockSize"],
            "stride": fields["blockStride"],
            "bins": number("nbins"),
            "signed": bool(number("signedGradient")),
            "gamma": bool(number("gammaCorrection")),
            "colour": True,
            "sigma": number("winSigma") if number("winSigma") > 0 else sum(fields["blockSize"]) / 8,
            "clip": number("L2HysThreshold"),
        }
    )
    width, height = fields["winSize"]
    box = (0.0, 0.0, width, height)
    if height == 2 * width:
        half_height = height * PERSON_HEIGHT / 2
        half_width = half_height * PERSON_ASPECT
        box = (width / 2 - half_width, height / 2 - half_height, width / 2 + half_width, height / 2 + half_height)
    description = Description.model_validate(
        {"name": path.stem, "hog": hog, "window_wh": (width, height), "object_box": box, "whole_box": box, "bias": 0}
    )
    rows, columns, channels = description.weight_shape
    count = rows * columns * channels
    values = fields["SVMDetector"]
    if len(values) - count not in (0, 1):
        raise ValueError(f"its SVMDetector has {len(values)} numbers where its settings need {count + 1}")
    by_column = np.array(values[:count], np.float32).reshape(columns, rows, channels)
    description = Description.model_validate(description.model_dump() | {"bias": sum(values[count:])})
    return Model(description, np.ascontiguousarray(by_column.transpose(1, 0, 2)))


def _numbers(node: cv2.FileNode) -> list[float]:
    items = [node.at(index) for index in range(node.size())] if node.isSeq() else [node]
    return [item.real() if item.isReal() or item.isInt() else np.nan for item in items]

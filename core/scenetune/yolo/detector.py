"""Running an ONNX model on a frame."""

import ast
import hashlib
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from scenetune.arrays import Floats, Image
from scenetune.cadence import EVERY_FRAME
from scenetune.classes import Kind, choose
from scenetune.detections import Detections
from scenetune.errors import OptionError, ScenetuneError
from scenetune.files import StrPath, read_bytes
from scenetune.threads import thread_count
from scenetune.yolo.layouts import OutputLayout

REVISION = 2  # part of the key; raise it when the same model gives other boxes
FLOOR = 0.05  # far below a usual threshold, since streaks make use of faint boxes
SUPPRESSION_OVERLAP = 0.6
MOST_BOXES = 1000

_USUAL_SIDE = 640
_MAX_SIDE = 4096
_PADDING_GREY = 114
_INPUT_TYPES = {"tensor(float)": np.float32, "tensor(float16)": np.float16, "tensor(uint8)": np.uint8}


def is_onnx(model: StrPath) -> bool:
    return Path(model).suffix.lower() == ".onnx"


class YoloDetector:
    """A `BoxSource`. Classes are names or numbers; the default is the person, or class 0 if the model has no names."""

    cadence = EVERY_FRAME

    def __init__(self, path: StrPath, body_class: str | None = None, part_class: str | None = None) -> None:
        self._path = path
        content = read_bytes(path, "model")
        self._session = _open_session(content, path)
        metadata = self._session.get_modelmeta().custom_metadata_map
        self._read_input(_literal(metadata.get("imgsz")))
        names = _literal(metadata.get("names"))
        names = dict(enumerate(names)) if isinstance(names, list) else names if isinstance(names, dict) else {}

        output = self._infer(np.full((*self._input_wh[::-1], 3), _PADDING_GREY, np.uint8), raw_bgr=False)
        layout = OutputLayout.of(output, self._input_wh, len(names))
        if layout is None:
            raise OptionError(
                f"The first output of {path} has shape {output.shape}, which is no YOLO layout. "
                "Export a detection model with its boxes decoded, or store its boxes.",
                "Stored boxes are given with --detections.",
                "--detections",
            )
        self._layout = layout
        self.kinds = [Kind.of(place, name) for place, name in enumerate(names.values())]
        self.kinds = self.kinds or [Kind(number) for number in range(layout.class_count or MOST_BOXES)]
        self._classes = [choose(self.kinds, body_class or (None if names else "0"), f"The model {path}")]
        if part_class is not None:
            self._classes.append(choose(self.kinds, part_class, f"The model {path}", "--part-class"))
        self.has_parts = part_class is not None
        self.key = hashlib.sha256(repr((REVISION, self._classes)).encode() + content).hexdigest()

    def _read_input(self, stated_hw: object) -> None:
        inputs = self._session.get_inputs()
        shape = inputs[0].shape if len(inputs) == 1 else []
        if len(shape) != 4 or 3 not in (shape[1], shape[3]) or inputs[0].type not in _INPUT_TYPES:
            given = ", ".join(f"{each.type} {each.shape}" for each in inputs) or "nothing"
            raise ScenetuneError(f"The model {self._path} takes {given}. Export it with one input, a colour image.")
        self._input_name, self._input_type = inputs[0].name, _INPUT_TYPES[inputs[0].type]
        self._channels_first = shape[1] == 3
        usual = stated_hw if isinstance(stated_hw, list) and len(stated_hw) == 2 else [_USUAL_SIDE] * 2
        sides = zip(shape[2:] if self._channels_first else shape[1:3], usual, strict=True)
        height, width = (side if isinstance(side, int) else fallback for side, fallback in sides)
        if not all(isinstance(side, int) and 0 < side <= _MAX_SIDE for side in (width, height)):
            raise ScenetuneError(f"The model {self._path} takes {width}x{height}. Export it at {_MAX_SIDE} or less.")
        self._input_wh = (width, height)

    def _infer(self, canvas: Image, raw_bgr: bool) -> Floats:
        pixels = canvas if raw_bgr else canvas[..., ::-1]
        tensor = np.ascontiguousarray(pixels.transpose(2, 0, 1) if self._channels_first else pixels, self._input_type)
        if not raw_bgr and self._input_type != np.uint8:
            tensor /= 255
        try:
            first_output = self._session.get_outputs()[0].name
            return np.asarray(self._session.run([first_output], {self._input_name: tensor[None]})[0])
        except Exception as error:  # ONNX Runtime's errors share no base class
            raise _unusable(self._path, error) from error

    def boxes(self, image: Image, frame: int = 0) -> tuple[Detections, Detections]:
        """The frame is shrunk to fit the model's input, and padded as in training."""
        image = cv2.cvtColor(image, cv2.COLOR_GRAY2BGR) if image.ndim == 2 else image
        frame_wh, is_yolox = np.array(image.shape[1::-1]), self._layout.is_yolox
        width, height = np.rint(frame_wh * min(self._input_wh / frame_wh)).astype(int).clip(1).tolist()
        left, top = (0, 0) if is_yolox else ((self._input_wh[0] - width) // 2, (self._input_wh[1] - height) // 2)
        canvas = np.full((*self._input_wh[::-1], 3), _PADDING_GREY, np.uint8)
        canvas[top : top + height, left : left + width] = cv2.resize(image, (width, height))
        output = self._infer(canvas, raw_bgr=is_yolox)
        found = []
        for classes in self._classes:
            xyxy, scores = self._layout.boxes(output, classes, FLOOR)
            boxes = Detections((xyxy - (left, top) * 2) * np.tile(frame_wh / (width, height), 2), scores)
            found.append(boxes if self._layout.is_suppressed else _suppressed(boxes))
        return found[0], found[1] if self.has_parts else Detections()


def _open_session(content: bytes, path: StrPath) -> Any:
    try:
        import onnxruntime
    except ImportError as error:
        raise ScenetuneError(
            f"The model {path} needs ONNX Runtime. Install Scenetune's onnx extra, or run: pip install onnxruntime"
        ) from error
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    options.intra_op_num_threads = thread_count()
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # the blocks need the cores between frames
    # A model may name other files to take its weights from. None can be found under the null device.
    options.add_session_config_entry("session.model_external_initializers_file_folder_path", os.devnull)
    local = [name for name in ("CUDAExecutionProvider",) if name in onnxruntime.get_available_providers()]
    try:
        return onnxruntime.InferenceSession(content, options, [*local, "CPUExecutionProvider"], enable_fallback=False)
    except Exception as error:
        raise _unusable(path, error) from error


def _unusable(path: StrPath, error: Exception) -> ScenetuneError:
    cause = " ".join(str(error).split())[:200].rstrip(".")
    return ScenetuneError(f"Cannot run the model {path}: {cause}. Export it again, as one ONNX file.")


def _literal(text: str | None) -> object:
    """Ultralytics writes its metadata as Python literals."""
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return ast.literal_eval(text or "None")
    return None


def _suppressed(boxes: Detections) -> Detections:
    xywh = np.column_stack([boxes.xyxy[:, :2], boxes.widths, boxes.heights]).tolist()
    kept = cv2.dnn.NMSBoxes(xywh, boxes.scores.tolist(), 0, SUPPRESSION_OVERLAP)
    return boxes[np.asarray(kept, np.int64).ravel()[:MOST_BOXES]]

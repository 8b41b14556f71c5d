"""YOLO models in ONNX files, as an outside detector. It needs the `onnx` extra."""

from scenetune.yolo.detector import YoloDetector, is_onnx

__all__ = ["YoloDetector", "is_onnx"]

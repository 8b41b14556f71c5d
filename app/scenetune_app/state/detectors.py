"""Which detector gives the boxes."""

from typing import Any

from scenetune.scene import Scene
from scenetune.scene.blocks import Outside
from scenetune_app.state.bench import Bench


def has_onnx_model(scene: Scene) -> bool:
    """As the core's `is_onnx`, whose import would hold up the launch."""
    return scene.scan.body_model.lower().endswith(".onnx")


def uses_outside_boxes(bench: Bench) -> bool:
    clip, scene = bench.results.clip, bench.document.scene
    return bool(clip and clip.detections) or scene.outside.required or has_onnx_model(scene)


def own_detector_changes(scene: Scene) -> dict[str, Any]:
    models = ("scan.body_model", "scan.part_model") if has_onnx_model(scene) else ()
    return {path: Scene().get(path) for path in ("outside", *models)}


def model_changes(scene: Scene, model: str) -> dict[str, Any]:
    """What was set for the detector before, its part, classes and scores, does not suit the next."""
    if model == scene.scan.body_model:
        return {"outside": Outside()} if scene.outside.required else {}
    return {"scan.body_model": model, "scan.part_model": None, "scan.upscale": None, "outside": Outside()}

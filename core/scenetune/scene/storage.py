"""The scene file: JSON with every setting written out, and model paths relative to it."""

import json
import os
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from scenetune.errors import ScenetuneError
from scenetune.files import StrPath, read_bytes, replacing, user_folder
from scenetune.scene.fields import Settings
from scenetune_resources import PRESETS, bundled_models

FORMAT_VERSION = 1


# A JSON string never holds a raw line break, so this cannot match inside one.
_NUMBER_LIST = re.compile(r"\[\n((?:\s*[-+.\deE]+,?\n)+)\s*\]")
# Windows logs in to a server that a path names.
_SERVER_OR_NO_PATH = re.compile(r"[/\\]{2}|[/\\]\?\?|.*\x00", re.DOTALL)


def preset_names() -> list[str]:
    return ["default", *sorted(path.name.removesuffix(".scene.json") for path in PRESETS.glob("*.scene.json"))]


def preset_path(name: str) -> Path:
    if name not in preset_names():
        raise ScenetuneError(f"There is no preset {name!r}. Choose from {', '.join(preset_names())}.")
    return PRESETS / f"{name}.scene.json"


def load[SceneType: Settings](scene_type: type[SceneType], path: StrPath) -> SceneType:
    data = read_bytes(path, "scene")
    try:
        content = json.loads(data, object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError) as error:
        raise ScenetuneError(f"The scene {path} is not valid JSON: {error}. Repair it or save it again.") from error
    version = content.get("format_version") if isinstance(content, dict) else None
    if version is None:
        raise ScenetuneError(f"{path} is not a scene: it has no format_version. Choose a .scene.json file.")
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise ScenetuneError(
            f"The scene {path} has format_version {version}, and this Scenetune reads up to {FORMAT_VERSION}. "
            "Upgrade Scenetune."
        )
    content.pop("$schema", None)  # editors use it to find the schema
    try:
        scene = scene_type.model_validate(content)
    except ValidationError as error:
        raise ScenetuneError(f"The scene {path} cannot be used. {scene_type.explain(error)}") from error
    for field, model in model_files(scene).items():
        if _SERVER_OR_NO_PATH.match(model):
            raise ScenetuneError(f"{field} in {path} is no path of a local file. Put the model beside the scene.")
    folder = Path(path).resolve().parent
    return with_model_paths(scene, lambda model: os.path.normpath(folder / model))


def save(scene: Settings, path: StrPath) -> None:
    folder = Path(path).resolve().parent
    portable = with_model_paths(scene, lambda model: _relative(_beside(Path(model), Path(path)), folder))
    text = json.dumps(portable.model_dump(mode="json"), indent=2, ensure_ascii=False)
    text = _NUMBER_LIST.sub(lambda match: f"[{' '.join(match[1].split())}]", text)
    with replacing(path) as scratch:
        scratch.write_bytes(f"{text}\n".encode())


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    content: dict[str, Any] = {}
    for key, value in pairs:
        if key in content:
            raise ValueError(f"{key!r} is set twice")
        content[key] = value
    return content


def model_files(scene: Settings) -> dict[str, str]:
    """By the setting that names each."""
    models = {field: scene.get(field) for field in ("scan.body_model", "scan.part_model")}
    return {field: model for field, model in models.items() if model and model not in bundled_models()}


def with_model_paths[SceneType: Settings](scene: SceneType, convert: Callable[[str], str]) -> SceneType:
    files = {field: convert(model) for field, model in model_files(scene).items()}
    return scene.edit(files) if files else scene


def unsaved_models_folder() -> Path:
    """Where a site model waits until its scene is saved."""
    return user_folder("state").resolve() / "models"


def _beside(model: Path, scene_path: Path) -> Path:
    """Copy a waiting model next to the scene. It is named by its content, so it replaces no other scene's."""
    if model.resolve().parent != unsaved_models_folder():
        return model
    scene_path = scene_path.resolve()
    copy = scene_path.with_name(f"{scene_path.stem.removesuffix('.scene')}.{model.name}")
    content = read_bytes(model, "model")
    with replacing(copy) as scratch:
        scratch.write_bytes(content)
    return copy


def _relative(model: Path, folder: Path) -> str:
    location = model.resolve()
    with suppress(ValueError):  # on another Windows drive there is no relative path
        location = Path(os.path.relpath(location, folder))
    return location.as_posix()

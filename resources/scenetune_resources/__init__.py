"""Where the bundled models, presets and demo are."""

from pathlib import Path

ROOT = Path(__file__).parent
MODELS = ROOT / "models"
PRESETS = ROOT / "presets"
DEMO_CLIP = ROOT / "demo" / "campus.mp4"
DEMO_SCENE = ROOT / "demo" / "campus.scene.json"


def bundled_models() -> dict[str, Path]:
    return {path.stem: path for path in sorted(MODELS.glob("*.npz"))}

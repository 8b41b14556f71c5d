"""Choosing scene A, and visiting the frames on which it differs from the current scene."""

from scenetune.scene import Scene
from scenetune_app.state.bench import Bench
from scenetune_app.state.view import Pin

_SCANNED_BY = (
    "scan",
    "reference_size",
    "reference_picture",
    "outside.required",
    "outside.body_class",
    "outside.part_class",
)


def pin_current(bench: Bench) -> None:
    bench.view.update(pin=Pin("pinned scene", bench.document.scene))


def pin_preset(bench: Bench, name: str) -> None:
    """The preset's blocks run on the current scene's detectors, so that the two differ only in their tuning."""
    scene = bench.document.scene
    bench.view.update(pin=Pin(name, Scene.preset(name).edit({path: scene.get(path) for path in _SCANNED_BY})))


def visit_change(bench: Bench, forwards: bool) -> None:
    summary, frame = bench.results.summary, bench.playback.frame
    if summary is None or summary.difference is None:
        bench.document.remarked.emit("Pin a scene as A first, to see what changed.")
        return
    changed = summary.difference.frames
    ahead = changed[changed > frame] if forwards else changed[changed < frame][::-1]
    if len(ahead):
        bench.playback.step(int(ahead[0]) - frame)
    else:
        bench.document.remarked.emit(f"No {'later' if forwards else 'earlier'} frame differs.")


def describe(bench: Bench) -> str:
    summary = bench.results.summary
    if summary is None or summary.difference is None or not bench.summary_is_current:
        return "Comparing…"
    partial = summary.compared_frames < bench.playback.frame_count
    return summary.difference.describe() + (f" That is for the first {summary.compared_frames:,} frames." * partial)

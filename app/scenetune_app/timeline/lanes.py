"""What the timeline plots: one lane for each kind of figure, with a value for each frame."""

from dataclasses import dataclass

from scenetune.arrays import Array
from scenetune_app import theme
from scenetune_app.canvas.overlays import REMOVED_COLOUR
from scenetune_app.state.bench import Bench


@dataclass(frozen=True)
class Series:
    colour: str
    values: Array  # from frame 0; NaN where there is none
    filled: bool = True  # the filled series of a lane are stacked


@dataclass(frozen=True)
class Lane:
    title: str
    explanation: str
    series: tuple[Series, ...]
    limit: float | None = None  # drawn as a dashed line
    decimals: int = 0


def lanes_of(bench: Bench) -> list[Lane]:
    summary = bench.results.summary
    if summary is None:
        return []
    boxes = [Series(theme.GREEN, summary.box_counts)]
    if summary.pinned_box_counts is not None:
        boxes.append(Series(REMOVED_COLOUR, summary.pinned_box_counts, filled=False))
    times = (
        Series(theme.BLUE, summary.scan_milliseconds),
        Series(theme.ORANGE, summary.block_milliseconds),
    )
    lanes = [
        Lane("Boxes", "Reported boxes on each frame. The line is scene A.", tuple(boxes)),
        Lane("Fused pairs", "Pairs of body and part windows.", (Series(theme.PURPLE, summary.fused_samples),)),
        Lane(
            "Time (ms)",
            "The detectors in blue, and all later blocks in orange. The dashes are the frame budget.",
            times,
            1000 / bench.playback.fps,
            1,
        ),
    ]
    if accuracy := summary.accuracy:
        verdicts = (
            Series(theme.SKY, accuracy.true_counts),
            Series(theme.VERMILION, accuracy.false_counts),
        )
        lanes.append(
            Lane(
                "Positives", "True positives in blue and false ones in red, on the frames that are complete.", verdicts
            )
        )
    return lanes

"""The parameters of each block of the pipeline. Every default here is the default scene's."""

from itertools import pairwise
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, field_validator

from scenetune.scene.fields import Settings, setting, switch

BOX_HEIGHTS = "box heights"
MAX_GRID_SIDE = 64


def _ordered(bounds: tuple[float, float]) -> tuple[float, float]:
    if bounds[0] > bounds[1]:
        raise ValueError("the lower bound must come first")
    return bounds


Offset = Annotated[float, Field(ge=-4, le=4)]
Ratio = Annotated[float, Field(ge=0.02, le=8)]
OffsetRange = Annotated[tuple[Offset, Offset], AfterValidator(_ordered)]
RatioRange = Annotated[tuple[Ratio, Ratio], AfterValidator(_ordered)]
Grid = tuple[tuple[Annotated[float, Field(ge=0, le=10)], ...], ...]


class Outside(Settings):
    """How boxes from another detector are taken. It does nothing while Scenetune's own detectors run."""

    required: bool = setting("Needs outside boxes", "The scene was calibrated for another detector's boxes.", False)
    body_class: str | None = setting("Class", "The name or number of the class to use. Empty for people.", None)
    part_class: str | None = setting("Part class", "A second class, to fuse with the first. Empty for none.", None)
    min_score: float | None = setting(
        "Least score", "Boxes below this, on the detector's own scale, are dropped.", None, within=(-1e6, 1e6)
    )
    score_map: tuple[tuple[float, Annotated[float, Field(gt=0, le=1e6)]], ...] = setting(
        "Score map", "Pairs of the detector's score and its strength, both rising. Empty suits probabilities.", ()
    )
    suppressed: Literal["notice", "yes", "no"] = setting(
        "Already suppressed",
        "Whether the detector gives one box an object, so that overlapping boxes are neighbours. "
        "Notice decides on each frame.",
        "notice",
    )

    @field_validator("score_map")
    @classmethod
    def _rises(cls, pairs: tuple[tuple[float, float], ...]) -> tuple[tuple[float, float], ...]:
        if any(low[0] >= high[0] or low[1] > high[1] for low, high in pairwise(pairs)):
            raise ValueError("scores and strengths must both rise")
        return pairs


class BoxShape(Settings):
    """Corrects every box for a camera that sees objects from another angle than the training pictures did."""

    width: float = setting("Width", "Multiplies the box's width.", 1.0, within=(0.25, 4), unit="times")
    height: float = setting("Height", "Multiplies its height.", 1.0, within=(0.25, 4), unit="times")
    shift_x: float = setting("Shift right", "Moves it across.", 0.0, within=(-1, 1), unit=BOX_HEIGHTS)
    shift_y: float = setting("Shift down", "Moves it down.", 0.0, within=(-1, 1), unit=BOX_HEIGHTS)


class Thresholds(Settings):
    """Drops weak windows. A kept window weighs its score above the threshold."""

    enabled: bool = switch("Off keeps every window that the scan stores.")
    body: float = setting("Body threshold", "The raw score that a body window must exceed.", -0.6, within=(-3, 10))
    part: float = setting("Part threshold", "The raw score that a part window must exceed.", -0.6, within=(-3, 10))


class Scaling(Settings):
    """Metric scaling: multiplies each window's weight by a factor for its place and size."""

    enabled: bool = switch("Whether weights are scaled.", False)
    form: Literal["ramp", "grid"] = setting("Form", "A linear ramp down the frame, or a grid of values.", "ramp")
    tau: float = setting("Factor at the bottom", "The ramp's value on the last row (tau).", 1.0, within=(0, 10))
    theta: float = setting("Fall to the top", "How much lower it is on the first row (theta).", 0.0, within=(-10, 10))
    grid: Grid = setting(
        "Grid", "Rows of factors, spread evenly from corner to corner and interpolated.", ((1.0,) * 4,) * 3
    )
    size_power: float = setting(
        "Favour large windows", "The factor is multiplied by the window's scale to this power.", 0.0, within=(-2, 2)
    )
    size_fit: float = setting(
        "Favour the expected size",
        "How strongly a window loses weight as it misfits the perspective.",
        1.0,
        within=(0, 5),
    )
    min_scale: float = setting(
        "Smallest scale affected",
        "Windows of a smaller scale keep their weight (rho). The smallest window has scale 1.",
        0.0,
        within=(0, 50),
        unit="times",
    )

    @field_validator("grid")
    @classmethod
    def _is_rectangular(cls, grid: Grid) -> Grid:
        lengths = {len(row) for row in grid}
        if len(lengths) != 1 or not all(2 <= side <= MAX_GRID_SIDE for side in (len(grid), *lengths)):
            raise ValueError(f"the grid needs 2 to {MAX_GRID_SIDE} rows, all with the same 2 to {MAX_GRID_SIDE} values")
        return grid


class Motion(Settings):
    """Weakens windows that look just like the reference picture. Without that picture it does nothing."""

    enabled: bool = switch("Whether change from the empty site counts.", False)
    unchanged_share: float = setting(
        "Weight with no change", "The share of its weight that a window keeps however still.", 0.1, within=(0.01, 1)
    )
    enough: float = setting(
        "Change for full weight", "The share of a window that must differ from the picture.", 0.7, within=(0.01, 1)
    )
    most_loss: float = setting(
        "Greatest loss",
        "No window loses more raw score than this, so a clear person needs no change.",
        0.5,
        within=(0, 10),
    )


class SizeCheck(Settings):
    """A soft check of each branch's boxes against the perspective. Without a perspective it does nothing."""

    enabled: bool = switch("Whether a box's size counts.")
    tolerance: float = setting("Tolerance", "A misfit that costs nothing.", 1.5, within=(0, 10), unit="sigmas")
    least_share: float = setting(
        "Weight of the worst", "The share of its strength that a box keeps however it misfits.", 0.1, within=(0, 1)
    )


class Bandwidth(Settings):
    """How far apart boxes may be and still pull together: the sigmas of a Gaussian."""

    x: float = setting(
        "Across",
        "The sigma of the centre's column. Twice the box's width counts as its height, if that is more.",
        0.035,
        within=(0.01, 2),
        unit=BOX_HEIGHTS,
    )
    y: float = setting("Up and down", "The sigma of the centre's row.", 0.12, within=(0.01, 2), unit=BOX_HEIGHTS)
    scale: float = setting("Size", "The sigma of the size, as a ratio.", 1.13, within=(1.01, 4), unit="times")


class Grouping(Settings):
    """A mean shift over position and size that makes one box of many."""

    enabled: bool = switch("Off passes every box on by itself.")
    bandwidth: Bandwidth = setting("Bandwidth", "How far apart boxes may be and still join.", Bandwidth())


class FusionWindow(Settings):
    """Where a part window may lie, to be paired with a body window. All three ranges are closed."""

    x: OffsetRange = setting("Across", "From the body's left edge to the part's.", unit="body window widths")
    y: OffsetRange = setting("Up and down", "From the body's top edge to the part's.", unit="body window heights")
    scale: RatioRange = setting("Scale", "The part's pyramid scale over the body's.", unit="times")


class Fusion(Settings):
    """ROI fusion: pairs body and part windows, and groups the pairs in five dimensions."""

    enabled: bool = switch("Whether the fusion branch runs.")
    window: FusionWindow | None = setting(
        "Fusion window", "Where a part may lie. Empty derives it from the two models.", None
    )
    bandwidth: Bandwidth = setting("Body bandwidth", "How far apart the pairs' bodies may be.", Bandwidth())
    part_x: float = setting("Part across", "The sigma of the part's column.", 0.035, within=(0.01, 2), unit=BOX_HEIGHTS)
    part_y: float = setting("Part up and down", "The sigma of the part's row.", 0.1, within=(0.01, 2), unit=BOX_HEIGHTS)
    stand_ins: bool = setting(
        "Parts stand in at the edge", "A confident part stands for a body whose window would leave the frame.", True
    )
    stand_in_score: float = setting(
        "Score to stand in", "The raw score that such a part must exceed.", 0.0, within=(-3, 10)
    )


class Merge(Grouping):
    """Joins the boxes of the two branches."""

    bandwidth: Bandwidth = setting(
        "Bandwidth", "How far apart boxes may be and still join.", Bandwidth(x=0.03, y=0.1, scale=1.12)
    )
    canonical_gain: float = setting("Body branch weight", "0 uses the fusion branch alone.", 1.0, within=(0, 10))
    fusion_gain: float = setting("Fusion branch weight", "0 uses the body branch alone.", 2.0, within=(0, 10))
    stand_in_gain: float = setting("Stand-in weight", "For parts that stand in at the edge.", 1.0, within=(0, 10))


class Sanity(Settings):
    """The three polygon checks."""

    enabled: bool = switch("Whether polygons reject boxes.")


class Streaks(Settings):
    """Follows each box from frame to frame, steadies it, and bridges short gaps."""

    enabled: bool = switch("Whether boxes are followed over time.")
    descriptor: Literal["colour", "gradients", "colour-256"] = setting(
        "Appearance",
        "What is compared: a compact colour histogram, gradient directions, "
        "or 256 bins a channel, which reads the frames again.",
        "colour",
    )
    max_distance: float = setting(
        "Appearance gate", "The largest distance between descriptors; 2 accepts any.", 0.45, within=(0, 2)
    )
    gate_x: float = setting("Gate across", "How far a box may be from where it was expected.", 0.22, within=(0, 5))
    gate_y: float = setting("Gate up and down", "The same, for its top edge.", 0.22, within=(0, 5))
    gate_unit: Literal["box-height", "frame-height"] = setting(
        "Gate unit", "Gates grow with the box as bandwidths do, or are a fixed number of pixels.", "box-height"
    )
    first_step: float = setting(
        "First step", "Widens both gates while a streak has no speed yet.", 3.0, within=(1, 20), unit="times"
    )
    gate_scale: float = setting("Size gate", "The largest change of height.", 1.5, within=(1, 10), unit="times")
    history: int = setting("History", "Positions kept to estimate the speed.", 8, within=(1, 64), unit="frames")
    max_gap: int = setting("Longest gap", "Misses that are bridged by prediction.", 10, within=(0, 250), unit="frames")
    min_sightings: int = setting(
        "Sightings before predicting", "A younger streak gives no box in a gap.", 2, within=(1, 100), unit="frames"
    )
    gap_decay: float = setting("Fade in a gap", "The strength kept with each miss.", 0.85, within=(0, 1))
    hidden_decay: float = setting(
        "Fade when hidden", "The strength kept with each miss behind a nearer box.", 0.95, within=(0, 1)
    )
    score_memory: float = setting(
        "Steady scores", "The share of a streak's strength that comes from earlier frames.", 0.8, within=(0, 0.99)
    )
    place_memory: float = setting(
        "Steady places", "The share of a box's position that comes from the prediction.", 0.3, within=(0, 0.95)
    )
    size_memory: float = setting(
        "Steady sizes", "The share of a box's size that comes from earlier frames.", 0.85, within=(0, 0.99)
    )
    faint_share: float = setting(
        "Distrust faint boxes",
        "A box with less than this share of its streak's strength moves it less; 0 trusts every box.",
        0.6,
        within=(0, 1),
    )
    start_share: float = setting(
        "Trust in a new streak", "The share of its strength that a first sighting keeps.", 0.5, within=(0.01, 1)
    )
    least_continuity: float = setting(
        "Least continuity",
        "While a smaller share of the confident boxes lies where streaks expect them, as in a time-lapse or "
        "unrelated pictures, nothing is steadied or predicted.",
        0.7,
        within=(0, 1),
    )
    frame_rate: float | None = setting(
        "Frame rate",
        "The rate that these settings were made for. They are converted where frames come slower or faster. "
        "Without it, they are converted only below 7 frames a second.",
        None,
        within=(0.01, 1000),
        unit="frames a second",
    )
    reset_after: float = setting(
        "Reset after", "A longer pause between frames ends every streak.", 5.0, within=(0.01, 3600), unit="seconds"
    )


class Final(Grouping):
    """The last grouping."""

    bandwidth: Bandwidth = setting(
        "Bandwidth", "How far apart boxes may be and still join.", Bandwidth(x=0.015, y=0.08, scale=1.1)
    )
    overlap_penalty: float = setting(
        "Weaken covered boxes", "The share of its strength that a box loses inside a stronger one.", 0.75, within=(0, 1)
    )
    edge_penalty: float = setting(
        "Weaken boxes at the sides",
        "The share of its strength that a box loses when half out of view.",
        0.9,
        within=(0, 1),
    )
    overlap_from: float = setting(
        "Free overlap", "Two boxes may share this much of the smaller one at no cost.", 0.45, within=(0, 0.99)
    )


class MeanShift(Settings):
    """Shared by every grouping."""

    determinant: bool = setting(
        "Normalise kernels", "Divide each weight by its kernel's volume, which weakens large windows.", False
    )
    epsilon: float = setting(
        "Stop below", "A climb stops at a shorter step than this.", 0.01, within=(0.0001, 1), unit="bandwidths"
    )
    max_iterations: int = setting("Most steps", "A climb stops after this many steps.", 100, within=(1, 1000))


class Output(Settings):
    """Turns strengths into scores from 0 to 1, and decides which boxes are reported."""

    min_score: float = setting("Minimum score", "Boxes below this are not reported.", 0.5, within=(0, 1))
    half_strength: float = setting(
        "Strength that scores 0.5", "A box scores strength / (strength + this).", 2.0, within=(0.001, 1000)
    )

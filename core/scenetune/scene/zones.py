"""The polygons of the sanity checks."""

from typing import Annotated, Literal, get_args

from pydantic import AfterValidator, field_validator

from scenetune.scene.fields import Settings, setting, switch

MAX_POLYGONS = 1000
MAX_VERTICES = 1000

Check = Literal["canonical", "fusion", "final"]
CHECKS: tuple[Check, ...] = get_args(Check)


def _as_fraction(value: float) -> float:
    if not -10 <= value <= 11:
        raise ValueError("coordinates are fractions of the frame, from -10 to 11")
    return round(value, 6)  # 0.004 pixels at 4K, and the file stays readable


Coordinate = Annotated[float, AfterValidator(_as_fraction)]
Outline = tuple[tuple[Coordinate, Coordinate], ...]


def outline_fault(points: Outline) -> str | None:
    """Why these points make no polygon, or None if they do."""
    import shapely

    if len(points) < 3:
        return "the outline needs at least three points"
    if len(points) > MAX_VERTICES:
        return f"the outline has more than {MAX_VERTICES} points"
    polygon = shapely.Polygon(points)
    if polygon.convex_hull.area < 1e-10:
        return "the outline encloses nothing"
    return None if polygon.is_valid else "the outline crosses itself"


def checked_outline(points: Outline) -> Outline:
    if fault := outline_fault(points):
        raise ValueError(fault)
    return points


class Zone(Settings):
    """A polygon, and what it does to the boxes that lie in it."""

    name: str = setting("Name", "Shown beside the boxes that this polygon rejects.", "Polygon")
    enabled: bool = switch("Whether this polygon is tested.")
    kind: Literal["exclude", "keep-only", "raise-threshold"] = setting(
        "Kind",
        "Exclude drops boxes inside. Keep-only drops boxes that are in no keep-only polygon. "
        "Raise-threshold drops boxes inside that score too low.",
        "exclude",
    )
    anchor: Literal["foot", "centre", "head", "covered"] = setting(
        "Anchor", "The point of a box that must lie inside, or covered to test a share of its area.", "foot"
    )
    covered: float = setting(
        "Covered share", "With the covered anchor, the share of a box that must lie inside.", 0.5, within=(0.01, 1)
    )
    min_score: float = setting(
        "Score needed here", "With raise-threshold, the score that a box inside must reach.", 0.8, within=(0, 1)
    )
    checks: tuple[Check, ...] = setting(
        "Checks", "Where it is tested: after the body grouping, after the fusion grouping, after streaks.", CHECKS
    )
    points: Outline = setting("Points", "The corners as x, y. They may lie beyond the frame.", unit="of the frame")

    @field_validator("points")
    @classmethod
    def _is_polygon(cls, points: Outline) -> Outline:
        return checked_outline(points)

    @field_validator("checks")
    @classmethod
    def _in_pipeline_order(cls, checks: tuple[Check, ...]) -> tuple[Check, ...]:
        return tuple(check for check in CHECKS if check in checks)

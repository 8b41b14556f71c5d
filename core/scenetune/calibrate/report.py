"""A calibration as one HTML file, for the customer. It loads nothing from anywhere."""

from collections.abc import Iterable, Sequence
from html import escape

import numpy as np

from scenetune.calibrate.charts import BLUE, GREEN, GREY, ORANGE, Series, box_marks, picture, plot, scene_marks
from scenetune.calibrate.labelled import Validation, operating_figures
from scenetune.calibrate.workflow import Calibration
from scenetune.files import StrPath, replacing
from scenetune.scene import reference

_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #222; max-width: 62rem; margin: 2rem auto; padding: 0 1rem }
h2 { margin-top: 2.2rem; border-bottom: 1px solid #ddd }
.pair { display: grid; grid-template-columns: repeat(auto-fit, minmax(20rem, 1fr)); gap: 1.2rem }
figure { margin: 0; break-inside: avoid } figcaption, .legend { color: #555; font-size: 13px }
svg { width: 100%; display: block; overflow: hidden }
.legend span { margin-right: 1em } .legend i { display: inline-block; width: .8em; height: .8em; margin-right: .3em }
table { border-collapse: collapse; margin: .8rem 0 }
th, td { text-align: left; vertical-align: top; padding: .3rem 1.2rem .3rem 0; border-bottom: 1px solid #eee }
"""


def write_report(calibration: Calibration, site: str, path: StrPath) -> None:
    """`site` names the camera in the title."""
    sections = [
        f"<h1>{escape(site)}</h1>",
        f"<p>Calibrated by Scenetune from {len(calibration.source_frames)} frames in {calibration.seconds:.0f} s.</p>",
        _scene(calibration),
        "<h2>What was set</h2>",
        _table(("Part", "Result"), ((each.title, each.text) for each in calibration.proposals)),
        _before_and_after(calibration),
        _accuracy(calibration.validation) if calibration.validation else "",
        _timings(calibration),
    ]
    page = (
        f'<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">'
        f"<title>Calibration of {escape(site)}</title><style>{_STYLE}</style>\n" + "\n".join(sections) + "</html>\n"
    )
    with replacing(path) as scratch:
        scratch.write_bytes(page.encode(errors="replace"))


def _figures(*figures: tuple[str, str]) -> str:
    shown = "".join(f"<figure>{svg}<figcaption>{escape(caption)}</figcaption></figure>" for svg, caption in figures)
    return f'<div class="pair">{shown}</div>'


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    def line(tag: str, cells: Sequence[str]) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    return "<table>" + line("th", header) + "".join(line("td", row) for row in rows) + "</table>"


def _scene(calibration: Calibration) -> str:
    scene, evidence, image = calibration.scene, calibration.evidence, calibration.example[1]
    width, height = size_wh = (image.shape[1], image.shape[0])
    background = reference.decode(scene.reference_picture) if scene.reference_picture else image
    series = [
        Series(name, colour, evidence.foot[chosen] * height, evidence.height[chosen] * height, dots=True)
        for name, colour, chosen in (("Objects seen", BLUE, evidence.agrees), ("Set aside", GREY, ~evidence.agrees))
    ]
    if scene.perspective:
        rows = np.linspace(0, 1, 50)
        expected = scene.perspective.plane.height(scene.perspective.surest[0], rows)
        series.append(Series("Expected", ORANGE, rows * height, expected * height))
    return "<h2>The site</h2>" + _figures(
        (
            picture(background, size_wh, scene_marks(scene, size_wh)),
            f"The {width}x{height} view with its polygons. Yellow shows the horizon and the expected sizes.",
        ),
        (plot("Row of the feet", "Height in pixels", series), "The evidence for the perspective."),
    )


def _before_and_after(calibration: Calibration) -> str:
    frame, image = calibration.example
    size_wh, count = (image.shape[1], image.shape[0]), len(calibration.source_frames)
    pictures, counts, scores = [], [], []
    for name, colour, outcome in (("Before", ORANGE, calibration.before), ("After", BLUE, calibration.after)):
        reported = outcome.reported
        caption = f"{name}, on frame {calibration.source_frames[frame]}. {len(reported)} boxes on all {count} frames."
        pictures.append((picture(image, size_wh, box_marks(reported.on_frame(frame), colour)), caption))
        counts.append(
            Series(name, colour, np.arange(count, dtype=float), np.bincount(reported.frames, minlength=count) * 1.0)
        )
        thresholds = np.linspace(0.1, 1, 46)
        scores.append(
            Series(name, colour, thresholds, (outcome.boxes.scores >= thresholds[:, None]).sum(axis=1) / count)
        )
    return (
        "<h2>Before and after</h2>"
        + _figures(*pictures)
        + _figures(
            (
                plot("Sampled frame", "Boxes", counts),
                "Without labels, a count cannot tell right boxes from wrong ones.",
            ),
            (plot("Minimum score", "Boxes a frame", scores), "The flatter the curve, the less the threshold matters."),
        )
    )


def validation_table(validation: Validation) -> list[tuple[str, ...]]:
    """With its header."""
    table: list[tuple[str, ...]] = [("", "AP", "Precision", "Recall", "F1", "False positives a frame")]
    for name, evaluation, min_score in validation.rows():
        figures = (evaluation.ap50, *operating_figures(evaluation.curve, min_score))
        table.append((name, *(f"{figure:.3f}" for figure in figures)))
    return table


def _accuracy(validation: Validation) -> str:
    curves = list(zip(validation.rows(), (ORANGE, BLUE, GREEN), strict=True))
    precision = [Series(name, colour, each.curve.recall, each.curve.precision) for (name, each, _), colour in curves]
    false = [
        Series(name, colour, each.curve.false_per_frame[few], each.curve.recall[few])
        for (name, each, _), colour in curves
        for few in [each.curve.false_per_frame <= 1]
    ]
    header, *rows = validation_table(validation)
    return (
        f"<h2>Accuracy</h2><p>On {validation.frame_count} labelled frames from {validation.frames[0]} to "
        f"{validation.frames[-1]}, which the search did not see. A box is right at an overlap of 0.5.</p>"
        + _table(header, rows)
        + _figures(
            (plot("Recall", "Precision", precision), "The trade-off as the threshold falls."),
            (plot("False positives a frame", "Recall", false), "What each false alarm buys."),
        )
    )


def _timings(calibration: Calibration) -> str:
    before, after = calibration.before.seconds_a_frame, calibration.after.seconds_a_frame
    rows = [(block.capitalize(), before[block], after[block]) for block in after]
    rows.append(("All", sum(before.values()), sum(after.values())))
    shown = ((name, f"{first * 1000:.2f}", f"{second * 1000:.2f}") for name, first, second in rows)
    return "<h2>Time for a frame</h2>" + _table(("Milliseconds on one core", "Before", "After"), shown)

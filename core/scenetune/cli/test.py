"""`scenetune test`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from scenetune.cli.figures import Figure, JsonOption, print_figures
from scenetune.cli.options import LabelOption, LabelsFirstFrameOption
from scenetune.cli.stills import PYRAMID_HELP, ClipOption, ImagesOption, LabelsArgument, labelled_stills


def score_model(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="A bundled name, a model file or an OpenCV HOG file.")],
    labels: LabelsArgument,
    label: LabelOption = None,
    as_json: JsonOption = False,
    output: Annotated[
        Path | None, typer.Option("-o", "--output", metavar="BOXES.json", help="Write every box.")
    ] = None,
    pyramid: Annotated[str | None, typer.Option(metavar="P", help=f"Not as trained: {PYRAMID_HELP}")] = None,
    images: ImagesOption = None,
    clip: ClipOption = None,
    labels_first_frame: LabelsFirstFrameOption = None,
) -> None:
    """Score a detector on labelled still images."""
    from scenetune.analysis.evaluation import evaluate
    from scenetune.cli.progress import stages
    from scenetune.detect import Detector
    from scenetune.files import check_ending, check_writable, replacing
    from scenetune.formats.stills import as_labels
    from scenetune.train.scoring import as_seen_by, detect_all

    detector, labelled = Detector.load(model), labelled_stills(labels, label, images, clip, labels_first_frame)
    if output:
        check_ending(output, ".json")
        check_writable(output, [model, *labelled.files])
    stills = as_seen_by(detector, labelled.stills)
    with stages() as progress:
        found = detect_all(detector, stills, pyramid, progress)
    if output:
        boxes = [
            {
                "file_name": stills[frame].name,
                "bbox": [round(side, 2) for side in (x, y, right - x, bottom - y)],
                "score": score,
            }
            for frame, (x, y, right, bottom), score in zip(
                found.frames.tolist(), found.xyxy.tolist(), found.scores.tolist(), strict=True
            )
        ]
        with replacing(output) as scratch:
            scratch.write_text(json.dumps(boxes) + "\n", encoding="utf-8")
    truth, threshold = as_labels(stills), detector.search.threshold
    every, reported = evaluate(found, truth), evaluate(found[found.scores > threshold], truth)
    figures = [
        Figure("ap50", "AP at IoU 0.5", every.ap50),
        Figure("ap70", "AP at IoU 0.7", every.ap70),
        Figure("log_average_miss_rate", "Log-average miss rate", every.log_average_miss_rate),
        Figure("threshold", "The model's threshold", threshold),
        Figure("precision", "Precision there", reported.precision),
        Figure("recall", "Recall there", reported.recall),
        Figure("false_per_image", "False positives an image", reported.false_per_frame),
        Figure("objects", "Labelled boxes", every.people),
        Figure("images", "Images", every.frames),
    ]
    print_figures(figures, as_json)

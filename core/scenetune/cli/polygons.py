"""`scenetune export` and `scenetune import`."""

from pathlib import Path
from typing import Annotated

import typer

from scenetune.cli.options import SizeOption, frame_size

CameraOption = Annotated[
    str | None, typer.Option("--camera", metavar="NAME", help="Frigate's camera, or DeepStream's stream number.")
]
PolygonClassOption = Annotated[
    str | None, typer.Option("--label", metavar="NAME", help="The class that the polygons are for.")
]


def export(
    scene: Annotated[Path, typer.Argument(metavar="SCENE", readable=False, help="A scene file.")],
    target: Annotated[
        str,
        typer.Option(
            "--to",
            metavar="FORMAT",
            help="frigate (0.18), frigate-0.14 (to 0.17), frigate-0.13, deepstream, labelme, cvat or supervision.",
        ),
    ],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="OUT", help="The file to write.")],
    size: SizeOption = None,
    camera: CameraOption = None,
    label: PolygonClassOption = None,
    picture: Annotated[
        str | None, typer.Option("--picture", metavar="SOURCE", help="Footage whose first frame labelme is to show.")
    ] = None,
) -> None:
    """Write a scene's polygons for another tool."""
    from scenetune.files import check_writable
    from scenetune.formats.polygons import Choices, export_polygons
    from scenetune.scene import Scene
    from scenetune.video import open_video

    loaded, image = Scene.load(scene), None
    inputs = [scene, *loaded.model_files]
    if picture is not None:
        with open_video(picture) as video:
            image, inputs = video[0].image, [*inputs, *video.files]
    check_writable(output, inputs)
    choices = Choices(frame_size(size, "--size"), camera, label, picture=image)
    losses = export_polygons(loaded, target, output, choices)
    typer.echo("\n  ".join([f"Wrote {output}. What {target} cannot express:", *losses]), err=True)


def import_file(
    file: Annotated[
        Path,
        typer.Argument(metavar="FILE", readable=False, help="From Frigate, DeepStream, labelme, CVAT or supervision."),
    ],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="SCENE", help="A new scene, or one to add the polygons to.")
    ],
    size: SizeOption = None,
    camera: CameraOption = None,
    label: PolygonClassOption = None,
    motion_masks: Annotated[bool, typer.Option("--motion-masks", help="Also exclude Frigate's motion masks.")] = False,
) -> None:
    """Read another tool's polygons into a scene."""
    from scenetune.files import check_ending, check_writable
    from scenetune.formats.polygons import Choices, import_polygons, with_polygons
    from scenetune.scene import Scene

    check_ending(output, ".json")
    check_writable(output, [file])
    before = Scene.load(output) if output.is_file() and output.stat().st_size else Scene()
    choices = Choices(frame_size(size, "--size"), camera, label, motion_masks, scene_class=before.outside.body_class)
    found = import_polygons(file, choices)
    after = with_polygons(before, found)
    after.save(output)
    added = len(after.zones) - len(before.zones)
    kept = f", beside the {len(before.zones)} that it had" if before.zones else ""
    typer.echo("\n  ".join([f"Wrote {added} polygons to {output}{kept}.", *found.notes]), err=True)

"""Times every feature beside its fastest peer, on equal threads. It needs Linux, and installs the peers itself."""

import os
import tempfile
from pathlib import Path
from typing import Annotated

import typer

import detection
import grouping
import tools
import waiting
from inputs import Inputs

PARTS = {
    part.__name__: part
    for part in (
        *(detection.site, detection.footage, detection.scan, detection.dlib, detection.threads, detection.learning),
        *(grouping.grouping, grouping.mean_shift, grouping.fusion, grouping.gpu),
        *(tools.polygons, tools.streaks, tools.labels, tools.video),
        *(waiting.start, waiting.length, waiting.stream, waiting.window),
    )
}


def main(
    data: Annotated[Path, typer.Argument(help="The footage that docs/accuracy.md describes.")],
    parts: Annotated[list[str] | None, typer.Argument(help=f"Only these of: {', '.join(PARTS)}.")] = None,
    keep: Annotated[Path | None, typer.Option(help="A folder that keeps the made inputs for the next time.")] = None,
) -> None:
    if unknown := set(parts or ()) - PARTS.keys():
        raise typer.BadParameter(f"there is no part {min(unknown)}")
    with tempfile.TemporaryDirectory() as home:
        os.environ["SCENETUNE_HOME"] = home
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
        inputs = Inputs(data.absolute(), (keep or Path(home) / "inputs").absolute())
        inputs.scratch.mkdir(parents=True, exist_ok=True)
        for name in parts or PARTS:
            print(f"\n## {name}\n\n{PARTS[name].__doc__}", flush=True)
            PARTS[name](inputs)


if __name__ == "__main__":
    typer.run(main)

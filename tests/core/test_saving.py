"""A kill or a full disk in the middle of a save, and outputs that are also inputs."""

import json
import multiprocessing
import signal
import sys
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from made_footage import numbered_image, write_clip
from scenetune import Detections, Detector, Scene, ScenetuneError, open_video
from scenetune.analysis.cache import cache_folder
from scenetune.analysis.jobs import Job, run_job
from scenetune.formats import Labels
from scenetune.formats.detection_files import DetectionFiles
from scenetune.formats.polygons import export_polygons
from scenetune.formats.writing import write_labels

resource = pytest.importorskip("resource")

SCENE = Scene().edit({"reference_size": (160, 96), "zones": [{"points": [(0, 0), (0.2, 0), (0, 0.2)]}]})
LABELS = Labels.of(Detections([[10, 20, 30, 70]] * 40, frames=np.arange(40), ids=1))
REFUSED = 3


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_clip("clip.mp4", numbers=range(40))
    Path("boxes.txt").write_text("".join(f"{frame},-1,{frame + 11},21,20,50,0.9\n" for frame in range(1, 41)))


def run(output, use_store=False, frames=slice(None)):
    files = DetectionFiles(Path("boxes.txt"))
    return run_job(Job("clip.mp4", str(output), frames=frames, detections=files, device="cpu", use_store=use_store))


def cut_short(save, after_bytes, killed):
    """Runs `save` in a child in which the system stops any file at this size, by an error or by a fatal signal."""

    def child():
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL if killed else signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (after_bytes, after_bytes))
        with suppress(ScenetuneError):
            return save()
        sys.exit(REFUSED)

    process = multiprocessing.get_context("fork").Process(target=child)
    process.start()
    process.join()
    return process.exitcode


def names(pattern):
    return sorted(path.name for path in Path().glob(pattern))


SAVES = {
    "a.scene.json": SCENE.save,
    "a.labels.json": lambda path: write_labels(LABELS, "scenetune", path),
    "labels.zip": lambda path: write_labels(LABELS, "cvat", path, size_wh=(160, 96)),
    "polygons.yml": lambda path: export_polygons(SCENE, "frigate", path),
    "model.npz": lambda path: Detector.load("person").model.save(path),
    **dict.fromkeys(["results.txt", "results.jsonl", "results.mp4", "results.mkv", "results.avi"], run),
}


@pytest.mark.parametrize("killed", [False, True], ids=["full disk", "kill"])
@pytest.mark.parametrize("name", SAVES)
def test_a_save_that_is_cut_short_leaves_the_old_file(name, killed):
    path = Path(name)
    SAVES[name](path)
    size, before = path.stat().st_size, names("[!.]*")
    for after_bytes in (size // 2, size - 8):
        # An export replaces only its own unchanged output.
        path.write_bytes(old := path.read_bytes() if Path(f".{name}.done").exists() else b"old")
        written = path.stat().st_mtime_ns
        assert cut_short(lambda: SAVES[name](path), after_bytes, killed) == (-signal.SIGXFSZ if killed else REFUSED)
        assert (path.read_bytes(), path.stat().st_mtime_ns) == (old, written)
    assert names("[!.]*") == before
    assert len(names(".*.partial")) == 2 * killed


@pytest.mark.parametrize("killed", [False, True], ids=["full disk", "kill"])
def test_a_folder_of_labels_appears_whole_or_not_at_all(killed):
    status = cut_short(lambda: write_labels(LABELS, "labelme", "folder", open_video("clip.mp4")), 1000, killed)
    assert (status, names("[!.]*")) == (-signal.SIGXFSZ if killed else REFUSED, ["boxes.txt", "clip.mp4"])


@pytest.mark.parametrize("killed", [False, True], ids=["full disk", "kill"])
def test_stored_windows_that_are_cut_short_keep_the_earlier_ones_and_change_no_result(killed):
    run("fresh.txt")
    run("first.txt", use_store=True, frames=slice(5))
    (stored,) = cache_folder().glob("*/*")
    room = max(stored.stat().st_size, Path("fresh.txt").stat().st_size) + 100
    assert cut_short(lambda: run("cut.txt", use_store=True), room, killed) == (-signal.SIGXFSZ if killed else 0)
    assert Path("cut.txt").exists() != killed
    assert 5 <= run("again.txt", use_store=True).stored < 32
    assert Path("again.txt").read_text() == Path("fresh.txt").read_text()


def test_a_read_only_file_is_not_replaced():
    Path("a.json").write_text("mine")
    Path("a.json").chmod(0o444)
    with pytest.raises(ScenetuneError, match="read-only"):
        SCENE.save("a.json")
    assert Path("a.json").read_text() == "mine"


@pytest.mark.parametrize(
    ("make", "cause"), [(Path.mkdir, "not a plain file"), (lambda path: path.touch(0o444), "read-only")]
)
def test_an_output_that_cannot_be_replaced_is_refused_before_the_work(command, make, cause):
    make(Path("a.json"))
    (line,) = command("calibrate", "clip.mp4", "-o", "a.json").err.splitlines()
    assert cause in line


def test_an_export_replaces_an_earlier_export_and_nothing_that_holds_more():
    Path("config.yml").write_text("cameras:\n  door:\n    ffmpeg: {inputs: []}\n")
    for name in ("a.scene.json", "a.labels.json", "polygons.yml", "polygons.yml"):
        SAVES[name](name)
    for name in ("clip.mp4", "config.yml", "a.scene.json", "a.labels.json"):
        before = Path(name).read_bytes()
        with pytest.raises(ScenetuneError, match=f"{name} exists and is not an unchanged export"):
            export_polygons(SCENE, "frigate", name)
        assert Path(name).read_bytes() == before


@pytest.fixture
def inputs():
    """Every kind of input, and links to some of them under an output's ending."""
    Path("drawn").mkdir()
    shape = {"label": "person", "shape_type": "rectangle", "points": [[10, 10], [40, 80]]}
    Path("drawn/0.json").write_text(json.dumps({"imagePath": "0.png", "shapes": [shape]}))
    cv2.imwrite("drawn/0.png", numbered_image(0))
    Path("sequence/gt").mkdir(parents=True)
    Path("sequence/gt/gt.txt").write_text("1,1,11,21,20,50,1,1,1\n")
    Path("polygons.json").write_text("[[[0, 0], [9, 0], [0, 9]]]")
    Path("boxes.json").write_text(json.dumps([{"image_id": 0, "bbox": [1, 1, 9, 30], "score": 1}]))
    Detector.load("person").model.save("model.json")
    SCENE.edit({"scan.body_model": "model.json"}).save("scene.json")
    links = {"clip.html": "clip.mp4", "scene.txt": "scene.json", "model.txt": "model.json", "image.npz": "drawn/0.png"}
    for link, file in (links | {"image.txt": "drawn/0.png", "clip.npz": "clip.mp4"}).items():
        Path(link).symlink_to(file)
    Path("same.mp4").hardlink_to("clip.mp4")
    return SimpleNamespace(now=lambda: {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()})


@pytest.mark.parametrize(
    "line",
    [
        "run clip.mp4 -o clip.mp4",
        "run clip.mp4 -o same.mp4",
        "run clip.mp4 -o drawn/../clip.mp4",
        "run clip.mp4 same.mp4 -o {name}.mp4",
        "run drawn -o image.txt",
        "run clip.mp4 --detections boxes.txt -o boxes.txt",
        "run clip.mp4 --detections boxes.json --part-detections boxes.txt -o boxes.txt",
        "run clip.mp4 --scene scene.json -o scene.txt",
        "run clip.mp4 --scene scene.json -o model.txt",
        "calibrate clip.mp4 --scene scene.json -o scene.json",
        "calibrate clip.mp4 --model model.json -o model.json",
        "calibrate clip.mp4 --detections boxes.json -o boxes.json",
        "calibrate clip.mp4 --labels drawn -o drawn/0.json",
        "calibrate clip.mp4 -o new.json --report clip.html",
        "convert drawn --to scenetune -o drawn/0.json",
        "convert sequence --to mot -o sequence/gt/gt.txt",
        "convert sequence --to mot --source drawn -o image.txt",
        "export scene.json --to supervision -o scene.json",
        "export scene.json --to supervision -o model.json",
        "export scene.json --to labelme --picture clip.mp4 -o clip.mp4",
        "import polygons.json --size 160x96 -o polygons.json",
        "test person drawn -o drawn/0.json",
        "test model.json drawn -o model.json",
        "train drawn -o image.npz",
        "train sequence --clip clip.mp4 -o clip.npz",
    ],
)
def test_no_command_replaces_an_input(command, inputs, line):
    before = inputs.now()
    ending = command(*line.split())
    assert (ending.status, "also an input" in ending.err) == (1, True), ending.err
    assert inputs.now() == before

"""Each page's commands and code run in order, in a folder with the files that they speak of.

The addresses of cameras and of a cluster are replaced by servers on loopback, and the window by a stand-in.
"""

import json
import re
import shlex
import shutil
import sys
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

import scenetune
from made_cameras import http_camera
from made_footage import write_clip
from made_models import constant_model
from scenetune import Scene, open_video
from scenetune.formats import read_labels, read_results
from scenetune.formats.writing import write_labels
from scenetune.video.writer import writing_video
from scenetune_resources import DEMO_CLIP

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FRAMES = 200
COMMAND = re.compile(r"^ *(scenetune [^|#\n]*)", re.MULTILINE)
SYNOPSIS = re.compile(r"\[|\S  +\S")
CAMERA = re.compile(r"(rtsps?|https?)://[^\s\",]+")


def blocks_of(page):
    return re.findall(r"^ *```(\w*)\n(.*?)^ *```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


def commands_in(text):
    return [line for line in COMMAND.findall(text) if not SYNOPSIS.search(line)]


def has_examples(page):
    if page.name == "library.md":  # test_docs.py runs it, and checks what it finds
        return False
    return any(language in ("python", "json") or commands_in(text) for language, text in blocks_of(page))


def write_stills(folder, name, count):
    """Bright rings on noise, in imglab's format."""
    noise, entries = np.random.default_rng(count), []
    for number in range(count):
        image = noise.integers(0, 90, (64, 80, 3), np.uint8)
        left, top = noise.integers(4, 28, 2).tolist()
        cv2.circle(image, (left + 16, top + 16), 13, (255, 255, 255), 4)
        cv2.imwrite(str(folder / f"{name}{number}.png"), image)
        entries.append(
            f"<image file='{name}{number}.png'><box left='{left}' top='{top}' width='32' height='32'/></image>"
        )
    (folder / f"{name}.xml").write_text(f"<dataset><images>{''.join(entries)}</images></dataset>")


@pytest.fixture(scope="module")
def belongings(tmp_path_factory):
    folder = tmp_path_factory.mktemp("belongings")
    with open_video(DEMO_CLIP) as video, writing_video(folder / "door.mp4", (64, 48), 10) as write:
        small = [cv2.resize(frame.image[140:284, 330:522], (64, 48), interpolation=cv2.INTER_AREA) for frame in video]
        for number, image in enumerate([*small, *small[::-1]][:FRAMES]):
            write(image, number / 10)
    for name in ("clips", "scenes"):
        (folder / name).mkdir()
    for name in ("yard.mp4", "match.mp4", "clips/door.mp4", "clips/yard.mp4", "live.mkv"):
        write_clip(folder / name, numbers=range(8), size_wh=(64, 48))
    scene = Scene().edit({"reference_size": (64, 48), "zones": [{"points": [(0, 0), (0.2, 0), (0, 0.2)]}]})
    for name in ("door", "yard", "scenes/door", "scenes/yard"):
        scene.save(folder / f"{name}.scene.json")
    (folder / "gt.txt").write_text("".join(f"{frame + 1},1,11,9,10,28,1,1,1\n" for frame in range(FRAMES)))
    write_labels(read_labels(folder / "gt.txt"), "scenetune", folder / "door.labels.json")
    rows = "".join(f"{frame},10,8,20,36,0.9,person\n" for frame in range(FRAMES))
    (folder / "boxes.csv").write_text(f"frame,x1,y1,x2,y2,score,label\n{rows}")
    (folder / "config.yml").write_text("cameras: {door: {objects: {mask: '0.5,0,1,0,1,0.3'}}}")
    for name in ("yolov9-t.onnx", "yolo11n.onnx"):
        constant_model(folder / name, [[[16, 20, 24, 44, 0.9, 0]]], ["person"])
    write_stills(folder, "training", 6)
    write_stills(folder, "testing", 3)
    return folder


def check_json(text):
    content = json.loads(text)
    Path("example.json").write_text(text)
    Path("example.jsonl").write_text(json.dumps(content))
    if "format_version" in content:
        assert Scene.load("example.json") != Scene()
    elif "labels_version" in content:
        assert len(read_labels("example.json").boxes)
    else:
        assert len(read_results("example.jsonl"))


def open_in_place_of_the_window(source, scene, *_, **__):
    open_video(source)
    Scene.load(scene)


def cluster(stack):
    from distributed import LocalCluster

    form = {"processes": False, "protocol": "tcp", "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    return stack.enter_context(LocalCluster(n_workers=1, **form)).scheduler_address


@pytest.mark.parametrize("page", [*filter(has_examples, PAGES)], ids=lambda page: page.name)
def test_a_pages_examples_run(page, belongings, tmp_path, monkeypatch, command):
    monkeypatch.chdir(shutil.copytree(belongings, tmp_path / "work"))
    if any(line.startswith("scenetune calibrate") for _, text in blocks_of(page) for line in commands_in(text)):
        Path("door.scene.json").unlink()  # its reader has no scene yet
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    window = SimpleNamespace(run_workbench=open_in_place_of_the_window)
    monkeypatch.setitem(sys.modules, "scenetune_app.application", window)
    names = {"scenetune": scenetune, "scene": Scene(), "image": open_video("door.mp4")[0].image}
    with ExitStack() as stack:
        camera = stack.enter_context(http_camera(Path("live.mkv").read_bytes()))
        for language, text in blocks_of(page):
            text = re.sub(r"tcp://\S+", lambda _: cluster(stack), CAMERA.sub(camera, text))
            if language == "python":
                exec(text, names)
            elif language == "json":
                check_json(text)
            elif language == "csv":
                Path("site.csv").write_text(text)
            for line in commands_in(text):
                words = shlex.split(line)[1:]
                words = [each for word in words for each in (sorted(Path().glob(word)) if "*" in word else [word])]
                ending = command(*words)
                assert not ending.status, f"{line}\n{ending.err}"
                assert "-o" not in words or ending.out or list(Path().glob(written_by(words))), line


def written_by(words):
    return words[words.index("-o") + 1].replace("{name}", "*")

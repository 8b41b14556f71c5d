import json
import signal
import subprocess
import sys
from itertools import islice
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from made_cameras import http_camera
from made_footage import write_clip
from scenetune import Detections, Detector, Pipeline, Scene, open_video
from scenetune.analysis.cache import cache_folder
from scenetune.formats import read_results
from scenetune.formats.detection_files import DetectionFiles
from scenetune.pipeline import Scanner
from scenetune_app import desktop, launch
from scenetune_resources import DEMO_CLIP

PROGRAM = [sys.executable, "-m", "scenetune_app"]
RUN = ("run", "clip", "--scene", "s.scene.json")


@pytest.fixture(scope="module")
def people():
    with open_video(DEMO_CLIP) as video:
        return [frame.image[140:340, 280:480] for frame in islice(video, 6)]


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch, people):
    """A folder `clip` of six small frames with people, and a scene that scans them quickly."""
    monkeypatch.chdir(tmp_path)
    Path("clip").mkdir()
    for number, image in enumerate(people):
        cv2.imwrite(f"clip/{number}.png", image)
    Scene().edit({"scan.upscale": 1.6}).save("s.scene.json")


@pytest.fixture
def no_display(monkeypatch):
    monkeypatch.setenv("QT_QPA_PLATFORM", "xcb")
    monkeypatch.delenv("DISPLAY", raising=False)


def files_here():
    return sorted(path.name for path in Path().iterdir())


@pytest.mark.parametrize("output", ["out.txt", "out.jsonl"])
def test_run_writes_what_the_library_finds(command, people, output):
    assert command(*RUN, "-o", output, "--frames", "2:", "--min-score", "0").status == 0
    pipeline = Pipeline(Scene.load("s.scene.json").edit({"output.min_score": 0}))
    expected = Detections.concatenate([pipeline.process(people[n]).detections.replace(frames=n) for n in range(2, 6)])
    written = read_results(output)
    assert len(expected) >= 8
    assert written.replace(xyxy=expected.xyxy, predicted=expected.predicted) == expected
    assert np.allclose(written.xyxy, expected.xyxy, atol=0.011)


def test_stored_windows_give_the_same_results_without_a_scan(command, monkeypatch):
    fresh = command(*RUN, "-o", "-", "--no-cache").out
    assert [json.loads(line)["frame"] for line in fresh.splitlines()] == list(range(6))
    assert not cache_folder().exists()
    command(*RUN, "-o", "-", "--frames", "2:4")
    partly = command(*RUN, "-o", "-")
    assert "2 of them from stored windows" in partly.err
    monkeypatch.setattr(Scanner, "scan", lambda *_: pytest.fail("it scanned"))
    assert fresh == partly.out == command(*RUN, "-o", "-").out


def test_an_annotated_video_shows_the_polygons(command, people):
    Scene.load("s.scene.json").edit({"zones": [{"points": [[0, 0.8], [1, 0.8], [1, 1], [0, 1]]}]}).save("s.scene.json")
    assert command(*RUN, "-o", "out.mp4").status == 0
    video = open_video("out.mp4")
    change = cv2.absdiff(video[5].image, people[5])
    assert len(video) == 6
    assert np.median(change[165:]) > 3 * np.median(change[:155])


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ("run absent.mp4 -o out.txt", "absent.mp4"),
        ("run s.scene.json -o out.txt", "s.scene.json"),
        ("run clip clip -o out.txt", "--cameras"),
        ("run clip -o out.doc", "out.doc"),
        ("run clip -o absent/out.txt", "absent/out.txt"),
        ("run clip -o absent/out.mp4", "absent/out.mp4"),
        ("run clip -o out.txt --scene clip/0.png", "0.png"),
        ("run clip -o out.txt --scene s.scene.json --preset paper", "--preset"),
        ("run clip -o out.txt --preset best", "classic"),
        ("run clip -o out.txt --model absent.npz", "absent.npz"),
        ("run clip -o out.txt --frames 6:9", "0:6"),
        ("run clip -o out.txt --frames 1-3", "A:B"),
        ("run clip -o out.txt --min-score nan", "--min-score"),
        ("run clip -o out.txt --device cuda", "opencl"),
        ("run clip -o out.txt --threads 0", "threads"),
        ("eval absent.txt absent.xml", "absent.xml"),
        ("open absent.mp4", "absent.mp4"),
        ("open clip --labels absent.xml", "absent.xml"),
    ],
)
def test_a_mistake_gives_one_line_and_no_output(command, arguments, named):
    ending = command(*arguments.split())
    assert (ending.status, ending.out, len(ending.err.splitlines())) == (1, "", 1)
    assert named in ending.err
    assert files_here() == ["clip", "s.scene.json"]


def test_another_model_runs_without_the_scenes_bundled_part(command):
    Detector.load("person").model.save("own.npz")
    Scene.load("s.scene.json").edit({"scan.part_model": None}).save("alone.scene.json")
    alone = command("run", "clip", "--scene", "alone.scene.json", "-o", "-").out
    assert command(*RUN, "--model", "own.npz", "-o", "-").out == alone != command(*RUN, "-o", "-").out


def test_an_output_never_replaces_an_input(command):
    Path("a.mp4").write_bytes(DEMO_CLIP.read_bytes())
    Path("link.mp4").symlink_to("a.mp4")
    assert "also an input" in command("run", "a.mp4", "-o", "link.mp4").err
    assert Path("a.mp4").read_bytes() == DEMO_CLIP.read_bytes()


@pytest.mark.parametrize("output", ["out.txt", "out.mp4"])
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_leaves_the_old_output(command, monkeypatch, request, output, stop):
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, inherited))
    scan = Scanner.scan
    monkeypatch.setattr(Scanner, "scan", lambda *given: signal.raise_signal(stop) if given[2] == 3 else scan(*given))
    Path(output).write_text("old")
    assert command(*RUN, "-o", output).status == 128 + stop
    assert Path(output).read_text() == "old"
    assert files_here() == ["clip", output, "s.scene.json"]


def test_a_closed_pipe_ends_quietly():
    with subprocess.Popen([*PROGRAM, *RUN, "-o", "-"], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""


def test_a_frame_smaller_than_the_window_has_no_boxes(command):
    cv2.imwrite("tiny.png", np.zeros((3, 2, 3), np.uint8))
    assert json.loads(command("run", "tiny.png", "-o", "-").out)["detections"] == []


def test_eval_prints_a_table_or_one_object(command):
    Path("gt.txt").write_text("1,1,1,1,10,10,1,1,1\n2,1,1,1,10,10,1,1,1\n")
    Path("found.txt").write_text("1,-1,1,1,10,10,0.9\n9,-1,1,1,10,10,0.9\n")
    ending = command("eval", "found.txt", "gt.txt", "--json")
    assert [json.loads(ending.out)[name] for name in ("ap50", "precision", "recall")] == [0.5, 1, 0.5]
    assert "after the last labelled frame" in ending.err
    assert command("eval", "found.txt", "gt.txt", "--frames", "0:1").out.splitlines()[0].endswith(" 1.0000")


def test_eval_points_out_a_partial_run_and_swapped_files(command):
    Path("gt.txt").write_text("1,1,1,1,10,10,1,1,1\n2,1,1,1,10,10,1,1,1\n")
    Path("found.txt").write_text("2,-1,1,1,10,10,0.9\n")
    assert "frames 1:2 only" in command("eval", "found.txt", "gt.txt").err
    assert command("eval", "found.txt", "gt.txt", "--frames", "1:2").err == ""
    assert "found.txt has scores" in command("eval", "gt.txt", "found.txt").err


def test_help_loads_no_heavy_library():
    started = subprocess.run(
        [sys.executable, "-X", "importtime", *PROGRAM[1:], "--help"], capture_output=True, text=True
    )
    loaded = {line.split("|")[-1].strip() for line in started.stderr.splitlines()}
    assert "doctor" in started.stdout
    assert "typer" in loaded
    assert not loaded & {"numpy", "numba", "av", "cv2", "PySide6"}


def test_the_demo_without_a_display_writes_a_new_video(command, no_display, monkeypatch):
    monkeypatch.setattr(launch, "DEMO_CLIP", Path("clip"))
    Path("scenetune-demo.mp4").write_text("mine")
    ending = command("demo")
    assert "no display" in ending.err
    assert "scenetune-demo-2.mp4" in ending.out
    assert len(open_video("scenetune-demo-2.mp4")) == 6
    assert Path("scenetune-demo.mp4").read_text() == "mine"


def test_the_workbench_without_a_display_points_to_run(command, no_display):
    assert "scenetune run" in command().err


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere Qt brings all it needs")
def test_missing_qt_libraries_are_named_before_qt_starts(command, monkeypatch):
    monkeypatch.setenv("QT_QPA_PLATFORM", "xcb")
    monkeypatch.setattr(desktop, "display_fault", lambda: None)
    monkeypatch.setattr(desktop, "_load", lambda library: None if "icccm" in library else object())
    assert command("open", "clip").err.endswith("apt install libxcb-icccm4\n")


def test_open_hands_its_files_to_the_window(command, monkeypatch):
    given = []
    window = SimpleNamespace(run_workbench=lambda *arguments: given.append(arguments) or 3)
    monkeypatch.setitem(sys.modules, "scenetune_app.application", window)
    assert command("open", "clip", "--scene", "s.scene.json").status == 3
    assert given == [(Path("clip"), Path("s.scene.json"), None)]


def test_open_hands_on_detections_and_records_a_live_source(command, monkeypatch):
    given = []
    window = SimpleNamespace(run_workbench=lambda source, *_, **more: given.append((source, more)))
    monkeypatch.setitem(sys.modules, "scenetune_app.application", window)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    Path("d.csv").touch()
    command("open", "clip", "--detections", "d.csv", "--class", "0")
    with http_camera(write_clip(Path("a.mkv"), numbers=range(5)).read_bytes()) as address:
        command("open", address)
    assert given[0] == (Path("clip"), {"detections": DetectionFiles(Path("d.csv")), "body_class": "0"})
    assert (given[1][0].name, len(open_video(given[1][0]))) == ("scenetune-sample.mp4", 5)


def test_doctor_and_run_work_without_qt():
    script = "import sys; sys.modules['PySide6'] = None; from scenetune_app.launch import main; main()"
    report = subprocess.run([sys.executable, "-c", script, "doctor"], capture_output=True, text=True, check=True).stdout
    for fact in ("person, with a 64x128 window", "OpenCL", "Qt is not installed", str(cache_folder())):
        assert fact in report
    subprocess.run([sys.executable, "-c", script, *RUN, "-o", "out.txt"], check=True)
    assert len(read_results("out.txt"))

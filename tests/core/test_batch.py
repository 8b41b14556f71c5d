import json
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from made_footage import write_clip
from scenetune import Scene, ScenetuneError
from scenetune.analysis.batch import run_batch, run_on_cluster
from scenetune.analysis.jobs import Job, Watcher
from scenetune.cli import progress
from scenetune.formats import read_results
from scenetune.formats.detection_files import DetectionFiles

NAMES = ("door", "hall", "yard")
CLIPS = [f"{name}.mp4" for name in NAMES]
EACH = ("--scene", "{name}.scene.json", "--detections", "{name}.txt")
HALVES = {"door": [[0, 0], [0.5, 0], [0.5, 1], [0, 1]], "hall": [[0.5, 0], [1, 0], [1, 1], [0.5, 1]]}
LEFT_EDGES = {"door": {120}, "hall": {10}, "yard": {10, 120}}


@pytest.fixture(autouse=True)
def site(tmp_path, monkeypatch):
    """Each camera sees someone on the left and on the right. Two scenes exclude one side."""
    monkeypatch.chdir(tmp_path)
    for name in NAMES:
        write_clip(f"{name}.mp4", numbers=range(6))
        Path(f"{name}.txt").write_text("".join(f"{n},-1,{x},21,20,50,0.9\n" for n in range(1, 7) for x in (11, 121)))
        Scene().edit({"zones": [{"points": HALVES[name]}] if name in HALVES else []}).save(f"{name}.scene.json")


def left_edges(folder="out"):
    return {path.stem: set(read_results(path).xyxy[:, 0].tolist()) for path in Path(folder).glob("*.txt")}


def test_each_source_has_its_own_scene(command):
    assert command("run", *CLIPS, *EACH, "-o", "out").status == 0
    repeated = [
        f"--{option}={name}.{end}" for name in NAMES for option, end in [("scene", "scene.json"), ("detections", "txt")]
    ]
    assert command("run", *CLIPS, *repeated, "-o", "again/{name}.txt").status == 0
    rows = "".join(f"{name}.scene.json;{name}.mp4;{name}.txt;new\r\n\r\n" for name in NAMES)
    Path("site.csv").write_text(
        f"\ufeffCameras\r\nScene;Source;Detections;Remarks\r\n{rows}", encoding="utf-8", newline=""
    )
    assert command("run", "--cameras", "site.csv", "-o", "listed").status == 0
    assert left_edges() == left_edges("again") == left_edges("listed") == LEFT_EDGES


def test_a_cameras_name_may_start_like_an_address(command):
    Path("site.csv").write_text("source,name,detections\nyard.mp4,RTSP yard,yard.txt\n")
    assert command("run", "--cameras", "site.csv", "-o", "out").status == 0
    assert left_edges() == {"RTSP yard": {10, 120}}


def test_printed_lines_name_their_source(command):
    lines = map(json.loads, command("run", *CLIPS, *EACH, "-o", "-").out.splitlines())
    assert sorted((line["source"], line["frame"]) for line in lines) == [(name, n) for name in NAMES for n in range(6)]


@pytest.mark.parametrize("broken", ["door.mp4", "door.scene.json", "door.txt"])
def test_a_failure_stops_no_other_and_the_batch_resumes(command, broken):
    whole = Path(broken).read_bytes()
    Path(broken).write_text("broken")
    ending = command("run", *CLIPS, *EACH, "-o", "out")
    assert ending.status == 1
    assert broken in ending.err
    assert set(left_edges()) == {"hall", "yard"}
    Path(broken).write_bytes(whole)
    ending = command("run", *CLIPS, *EACH, "-o", "out")
    assert (ending.status, ending.err.count("already complete"), left_edges()) == (0, 2, LEFT_EDGES)


def test_a_changed_scene_or_output_is_made_again(command):
    command("run", *CLIPS, *EACH, "-o", "out")
    Scene().save("door.scene.json")
    Path("out/hall.txt").write_text("")
    assert command("run", *CLIPS, *EACH, "-o", "out").err.count("already complete") == 1
    assert left_edges() == LEFT_EDGES | {"door": {10, 120}}


def job(name):
    scene, files = Scene.load(f"{name}.scene.json"), DetectionFiles(Path(f"{name}.txt"))
    Path("out").mkdir(exist_ok=True)
    return Job(f"{name}.mp4", f"out/{name}.txt", scene, name, detections=files, resume=True)


def test_a_stopped_clip_leaves_no_output_and_keeps_its_scans():
    stop = threading.Event()
    (stopped,) = run_batch([job("door")], Watcher(advance=lambda _, done, __: done == 3 and stop.set(), stop=stop))
    assert "stopped" in stopped.fault
    assert not list(Path("out").iterdir())
    (resumed,) = run_batch([job("door")])
    assert 3 <= resumed.stored <= resumed.frames == 6


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ("-o out.txt", "{name}"),
        ("-o out --scene door.scene.json --scene hall.scene.json", "2 times for 3"),
        ("-o out --detections door.txt", "cannot fit 3"),
        ("-o out --preset best", "classic"),
        ("-o . --detections {name}.txt", "also an input"),
    ],
)
def test_a_mistake_in_the_whole_batch_gives_one_line(command, arguments, named):
    ending = command("run", *CLIPS, *arguments.split())
    assert (ending.status, len(ending.err.splitlines())) == (1, 1)
    assert named in ending.err


def test_progress_shows_off_a_terminal(command, monkeypatch):
    monkeypatch.setattr(progress, "LINE_EVERY", 0)
    assert "Detecting: 4 of 6 frames" in command("run", "door.mp4", "--detections", "door.txt", "-o", "a.txt").err


def test_compiling_is_explained_and_shows_progress(monkeypatch):
    import numba

    from scenetune.cli import compiling

    monkeypatch.setattr(compiling, "LINE_EVERY", 0)
    compiled, said = numba.njit(lambda number: number + 1), []
    for numbers in ((1, 1.5), (1,)):
        with compiling.explaining_compilation(said.append, runs_blocks=False):
            list(map(compiled, numbers))
    assert said[0].startswith("Compiling for this processor")
    assert said[1:] == ["Compiling: 1 functions are done.", "Compiling: 2 functions are done."]


# Loaded by each worker. The first to reach a fourth frame is killed, with its output half written.
KILLER = """
import os, signal
from scenetune.analysis.box_sources import StoredBoxes

def boxes(source, image, frame, found=StoredBoxes.boxes):
    if frame == 3:
        try:
            os.mkdir("killed")
        except FileExistsError:
            pass
        else:
            os.kill(os.getpid(), signal.SIGKILL)
    return found(source, image, frame)

StoredBoxes.boxes = boxes
"""


@pytest.mark.skipif(os.name != "posix", reason="it needs SIGKILL")
def test_a_cluster_finishes_although_a_worker_is_killed(command, request):
    import distributed

    cluster = distributed.LocalCluster(n_workers=0, host="127.0.0.1", scheduler_port=0, dashboard_address="127.0.0.1:0")
    request.addfinalizer(cluster.close)
    Path("elsewhere").mkdir()
    Path("elsewhere/killer.py").write_text(KILLER)
    options = (
        "--no-nanny --no-dashboard --host 127.0.0.1 --dashboard-address 127.0.0.1:0 --nthreads 1 --preload killer.py"
    )
    start = [sys.executable, "-m", "dask", "worker", cluster.scheduler_address, *options.split()]
    workers = [subprocess.Popen(start, cwd="elsewhere", stderr=subprocess.DEVNULL) for _ in range(2)]
    try:
        cluster.wait_for_workers(2, timeout=120)
        Path("lost.mp4").write_text("no video")
        Scene().save("lost.scene.json")
        ending = command("run", *CLIPS, "lost.mp4", *EACH, "-o", "out", "--scheduler", cluster.scheduler_address)
        assert {worker.poll() for worker in workers} == {None, -signal.SIGKILL}
    finally:
        for worker in workers:
            worker.kill()
            worker.wait()
    assert "1 of 4 sources failed: lost." in ending.err
    assert left_edges() == LEFT_EDGES
    assert command("run", *CLIPS, *EACH, "-o", "out").err.count("already complete") == 3


def test_a_cluster_needs_its_extra_and_recordings(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(ScenetuneError, match="dask extra"):
        list(run_on_cluster([job("door")], "unused"))
    with pytest.raises(ScenetuneError, match="recordings"):
        list(run_on_cluster([Job("webcam:0", "a.txt")], "unused"))

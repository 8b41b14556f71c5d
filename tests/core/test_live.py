import json
import os
import signal
import subprocess
import sys
import threading
import time
from itertools import islice, pairwise

import numpy as np
import pytest

from made_cameras import PASSWORD, http_camera, rtsp_camera
from made_footage import number_of, numbered_image, write_clip
from made_models import constant_model
from scenetune import Frame, Scene, ScenetuneError, open_video
from scenetune.analysis import live
from scenetune.analysis.live import LiveRun, ViewWatch
from scenetune.cli.job import stopping_on_signals
from scenetune.scene import reference
from scenetune.video import addresses, is_live, shown
from scenetune.video.live import LiveStream, Patience
from scenetune_resources import DEMO_CLIP

PATIENT = Patience(timeout=30, give_up_after=0, late_after=1000)


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture
def model(tmp_path):
    """It sees one person on every frame."""
    return constant_model(tmp_path / "m.onnx", [[[16, 20, 24, 44, 0.9, 0]]])


def images(start, stop, pause=0.0):
    for number in range(start, stop):
        time.sleep(pause)
        yield numbered_image(number)


def test_rtsp_plays_in_order_and_reconnects(tmp_path):
    clip = write_clip(tmp_path / "a.mkv", numbers=range(25), options={"g": "5", "bf": "0"})
    told = []
    with rtsp_camera(clip) as address:
        with LiveStream(address, Patience(30, 30, 1000), told.append) as stream:
            frames = list(islice(stream, 30))
        with pytest.raises(ScenetuneError, match="401") as refusal:
            LiveStream(address.replace(PASSWORD, f"{PASSWORD}x"))
    gap = [frame.after_gap for frame in frames].index(True)
    assert 20 <= gap <= 25
    assert [number_of(frame.image) for frame in frames] == [*range(gap), *range(30 - gap)]
    assert frames[15].time - frames[5].time == pytest.approx(0.4, abs=0.01)
    assert all(first.time < second.time for first, second in pairwise(frames))
    assert [text.split()[0] for text in told[:2]] == ["Lost", "Reconnected"]
    assert PASSWORD not in f"{told} {refusal.value} {stream.name}"


def test_run_on_rtsp(tmp_path, command, model):
    clip = write_clip(tmp_path / "a.mkv", numbers=range(100), options={"g": "5", "bf": "0"})
    with rtsp_camera(clip) as address:
        ending = command("run", address, "--model", model, "--frames", "0:40", "-o", tmp_path / "out.mp4")
    assert ending.status == 0
    assert f"{len(open_video(tmp_path / 'out.mp4'))} frames" in ending.err
    assert PASSWORD not in ending.err


def test_late_frames_are_dropped_and_counted():
    with http_camera(images(0, 60)) as address, LiveStream(address, Patience(30, 0, late_after=0)) as stream:
        while stream.connected:
            time.sleep(0.01)
        frames = list(stream)
    assert [(frame.index, number_of(frame.image)) for frame in frames] == [(59, 59)]
    assert (stream.received, stream.dropped) == (60, 59)
    assert stream.fault.startswith("Gave up on http://127.0.0.1:")


def test_a_file_behind_an_address_loses_no_frame_and_ends(tmp_path):
    clip = write_clip(tmp_path / "a.mkv", numbers=range(80))
    with http_camera(clip.read_bytes()) as address, LiveStream(address, Patience(30, 30, late_after=0)) as stream:
        assert [number_of(frame.image) for frame in stream] == list(range(80))
    assert stream.fault is None


def test_a_silent_camera_times_out():
    released = threading.Event()

    def silent():
        released.wait(60)
        yield from ()

    with http_camera(silent()) as address, pytest.raises(ScenetuneError, match=r"nothing for 0\.3 s"):
        LiveStream(address, Patience(timeout=0.3))
    released.set()


def test_a_playlist_cannot_lead_to_a_file(tmp_path):
    clip = write_clip(tmp_path / "a.ts")
    playlist = f"#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\nfile:{clip}\n#EXT-X-ENDLIST\n"
    with http_camera(playlist.encode()) as address, pytest.raises(ScenetuneError, match="Cannot open"):
        LiveStream(address.replace("/video", "/a.m3u8"), PATIENT)


def test_streaks_start_again_after_a_gap(model):
    scene = Scene().edit({"scan.body_model": model, "streaks.reset_after": 60, "output.min_score": 0})
    run = LiveRun(scene)
    same = [numbered_image(0)] * 4
    with http_camera(same, same) as address, LiveStream(address, Patience(30, 30, 1000)) as stream:
        found = [run.process(frame)[0].detections for frame in islice(stream, 8)]
    assert [(boxes.frames.tolist(), boxes.ids.tolist()) for boxes in found] == [([n], [1 + n // 4]) for n in range(8)]


def test_a_lost_camera_leaves_its_results_and_no_password(tmp_path, command, model):
    with http_camera(images(0, 20), images(0, 20)) as address:
        ending = command("run", address, address, "--model", model, "--give-up-after", "0", "-o", tmp_path / "out")
        refused = command("run", address.replace(PASSWORD, PASSWORD * 2), "--model", model, "-o", tmp_path / "no.txt")
    outputs = sorted((tmp_path / "out").iterdir())
    assert (ending.status, ending.err.count("Gave up"), refused.status) == (1, 2, 1)
    assert [path.name[:10] for path in outputs] == ["127.0.0.1-"] * 2
    assert all(path.read_text() for path in outputs)
    assert not (tmp_path / "no.txt").exists()
    assert PASSWORD not in f"{ending} {refused} {outputs}"


def test_an_interrupt_completes_a_live_output(tmp_path, command, model, monkeypatch):
    process, seen = LiveRun.process, []

    def interrupted(run, frame):
        seen.append(frame.index)
        if len(seen) == 3:
            signal.raise_signal(signal.SIGINT)
        return process(run, frame)

    monkeypatch.setattr(LiveRun, "process", interrupted)
    with http_camera(images(0, 1000, 0.04)) as address:
        assert command("run", address, "--model", model, "-o", tmp_path / "out.jsonl").status == 0
    assert [json.loads(line)["frame"] for line in (tmp_path / "out.jsonl").read_text().splitlines()] == seen[:3]


@pytest.mark.skipif(sys.platform == "win32", reason="it has no SIGHUP")
@pytest.mark.parametrize("name", ["run", "record"])
def test_a_closed_terminal_completes_a_live_output(tmp_path, model, name):
    terminal, end = os.openpty()
    with http_camera(images(0, 5000, 0.04)) as address:
        more = ["--model", model] if name == "run" else ["--seconds", "200"]
        line = [sys.executable, "-m", "scenetune_app", name, address, *more, "-o", tmp_path / "out.mkv"]
        with subprocess.Popen(line, stdin=end, stdout=end, stderr=end) as process:
            os.close(end)
            try:
                screen = b""
                while (b"Detecting" if name == "run" else b"Recording") not in screen:
                    screen += os.read(terminal, 4096)
                os.close(terminal)
                process.send_signal(signal.SIGHUP)
                assert process.wait(60) == 0
            finally:
                process.kill()
    assert len(open_video(tmp_path / "out.mkv"))
    assert not list(tmp_path.glob(".*"))


@pytest.mark.skipif(sys.platform == "win32", reason="it has no SIGHUP")
@pytest.mark.parametrize("nohup", [False, True])
def test_hangups_force_no_end_and_nohup_holds(monkeypatch, nohup):
    monkeypatch.setattr(os, "isatty", lambda _: False)
    before = signal.signal(signal.SIGHUP, signal.SIG_IGN if nohup else signal.SIG_DFL)
    try:
        with stopping_on_signals(gently=True) as stop:
            signal.raise_signal(signal.SIGHUP)
            signal.raise_signal(signal.SIGHUP)
    finally:
        signal.signal(signal.SIGHUP, before)
    assert stop.is_set() != nohup


def test_a_recorded_sample(tmp_path, command):
    with http_camera(write_clip(tmp_path / "a.mkv").read_bytes()) as address:
        assert command("record", address, "--seconds", "0.99", "-o", tmp_path / "out.mp4").status == 0
    assert [number_of(frame.image) for frame in open_video(tmp_path / "out.mp4")] == list(range(25))
    assert PASSWORD.encode() not in (tmp_path / "out.mp4").read_bytes()


@pytest.mark.parametrize("has_picture", [True, False])
def test_a_knock_gives_one_warning_for_few_looks(monkeypatch, has_picture):
    with open_video(DEMO_CLIP) as video:
        view = video[0].image
    knocked = np.roll(view, 40, axis=1)
    known = {"reference_picture": reference.encode(view)} if has_picture else {}
    watch = ViewWatch(Scene().edit(known | {"zones": [{"points": [[0, 0], [1, 0], [1, 1]]}]}))
    check, looks = live.check_scene, []
    monkeypatch.setattr(live, "check_scene", lambda *given: looks.append(1) or check(*given))
    moved = [10 <= second < 11.5 or second >= 35 for second in np.arange(0, 70, 0.04)]
    found = [watch.look(Frame(number, number * 0.04, knocked if now else view)) for number, now in enumerate(moved)]
    ((number, warning),) = [(number, stale.message) for number, stale in enumerate(found) if stale]
    assert 35 < number * 0.04 < 48
    assert "moved by about 40 pixels" in warning
    assert len(looks) < 15


@pytest.mark.parametrize(
    ("address", "name"),
    [
        ("rtsp://admin:hunter2@cam.invalid:554/main", "rtsp://cam.invalid:554"),
        ("RTSP://admin:hun@ter2@cam.invalid", "rtsp://cam.invalid"),
        ("rtsp://admin:a@hunter2/b@cam.invalid/", "rtsp://***"),
        ("rtsp://admin:123/hunter2@cam.invalid/", "rtsp://***"),
        ("rtsp://admin:hunter2", "rtsp://***"),
        ("http://[::1]/snap?password=hunter2", "http://[::1]"),
        ("rtsp:/cam.invalid/user=admin_password=hunter2", "rtsp://cam.invalid"),
        ("admin:hunter2@cam.invalid/main", "***"),
        ("webcam:0", "webcam:0"),
    ],
)
def test_an_address_is_shown_without_secrets(address, name):
    assert is_live(address)
    assert shown(address) == name


@pytest.mark.parametrize(
    "line", ["URL", "open a.mp4 URL", "eval found.txt URL", "run a.mp4 -o a.txt --scene=URL", "calibrate URL -o a.json"]
)
def test_a_misplaced_address_is_not_repeated(command, line):
    ending = command(*line.replace("URL", f"rtsp://admin:{PASSWORD}@cam.invalid/main").split())
    assert "rtsp://cam.invalid" in ending.err
    assert PASSWORD not in ending.err


@pytest.mark.parametrize(
    "address",
    [
        "'rtsp://admin:hunter2@127.0.0.1:9/main'",
        "\u201crtsp://127.0.0.1:9/hunter2\u201d",
        "rtsp//admin:hunter2@127.0.0.1:9/main",
        "rtsp;//127.0.0.1:9/hunter2",
        "//admin:hunter2@localhost",
        "admin;hunter2@127.0.0.1",
        "admin;hunter2@localhost",
        "127.0.0.1:9/user=admin&password=hunter2",
        "127.0.0.1/hunter2/main",
        "[::1]:9/hunter2",
        "localhost/user=admin_password=hunter2_channel=1.sdp",
        "localhost/video.cgi?u=admin&p=hunter2",
    ],
)
def test_a_mistyped_address_is_refused_and_not_repeated(tmp_path, monkeypatch, command, model, address):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "site.csv").write_text(f"source\n{address}\n", encoding="utf-8")
    (tmp_path / "swapped.csv").write_text(f"source,scene\ndoor.json,{address}\n", encoding="utf-8")
    endings = [
        command("record", address, "-o", "a.mp4"),
        command("run", address, "--model", model, "-o", "{name}.txt"),
        command("run", "--cameras", "site.csv", "--model", model, "-o", "-"),
    ]
    assert all("Start it with rtsp://" in ending.err for ending in endings)
    endings += [command("run", "--cameras", "swapped.csv", "-o", "-"), command("calibrate", address, "-o", "a.json")]
    assert {ending.status for ending in endings} == {1}
    assert PASSWORD not in f"{endings} {list(tmp_path.iterdir())}"


def test_files_are_not_addresses():
    names = ["C:\\clips\\me@door.mp4", "clips/12:00.mp4", "me@door.mp4", "http-door.mp4", "day=2/a.mp4", "0:200"]
    assert not any(map(is_live, names))


def test_webcams(monkeypatch, tmp_path):
    monkeypatch.setattr(addresses.sys, "platform", "linux")
    assert (addresses.Address.of("webcam:2").target, addresses.Address.of("/dev/video1").format) == (
        "/dev/video2",
        "v4l2",
    )
    with pytest.raises(ScenetuneError, match="plugged in"):
        LiveStream(f"webcam:{tmp_path / 'absent'}")

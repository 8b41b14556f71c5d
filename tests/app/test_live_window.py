"""A live camera in the window, against a server on loopback."""

import threading
from itertools import count

import pytest
from PySide6.QtWidgets import QLabel

from made_cameras import PASSWORD, http_camera
from made_footage import numbered_image
from made_models import constant_model
from scenetune import open_video
from scenetune.files import user_folder
from scenetune_app import theme


def images(until):
    for number in count():
        if until.wait(0.03):
            return
        yield numbered_image(number % 1000)


@pytest.fixture
def user(launch, tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    driver = launch()
    model = constant_model(tmp_path / "m.onnx", [[[16, 20, 24, 44, 0.9, 0]]])
    driver.bench.document.edit({"scan.body_model": model}, "Change the model")
    driver.press(driver.window.welcome.live)
    return driver


def test_a_camera_shows_boxes_reconnects_and_gives_a_sample(user, tmp_path, caplog):
    live, cut, back, done = user.window.live, threading.Event(), threading.Event(), threading.Event()

    def after_the_cut():
        back.wait(60)
        yield from images(done)

    with http_camera(images(cut), after_the_cut()) as address:
        user.type_into(live.address, address)
        user.wait(lambda: user.count_colour(theme.GREEN, live.picture))
        assert not live.address.isVisible()
        cut.set()
        user.wait(lambda: live.state.text().startswith("Reconnecting"))
        back.set()
        user.wait(lambda: "dropped as late; 1 reconnection." in live.state.text())
        shown = [live.windowTitle(), *(label.text() for label in user.window.findChildren(QLabel))]
        user.next_file(tmp_path / "sample.mp4")
        user.type_into(live.seconds, 1)
        user.press(live.record)
        user.wait(lambda: user.bench.results.clip)
        done.set()
    user.settle()
    assert user.bench.results.clip.path == tmp_path / "sample.mp4"
    assert user.bench.results.summary.results.box_counts.any()
    assert (live.isVisible(), live.address.text()) == (False, "")
    user.wait(lambda: not user.window.autosave.busy)
    user.window.preferences.sync()
    stored = [file.read_text() for kind in ("config", "state") for file in user_folder(kind).rglob("*.*")]
    assert any("sample.mp4" in text for text in stored)
    assert PASSWORD not in " ".join([*shown, *stored, caplog.text])


def test_a_refused_password_gets_one_message_without_it(user):
    live = user.window.live
    with http_camera() as address:
        user.type_into(live.address, address.replace(PASSWORD, "mistyped"))
        user.wait(lambda: live.errors.isVisible() and live.address.isVisible())
    assert "Cannot open http://127.0.0.1" in live.errors.message.text()
    assert "mistyped" not in live.errors.message.text()


def test_closing_while_recording_keeps_the_sample(user, tmp_path):
    live, done = user.window.live, threading.Event()
    with http_camera(images(done)) as address:
        user.type_into(live.address, address)
        user.wait(live.record.isEnabled)
        user.next_file(tmp_path / "sample.mp4")
        user.press(live.record)
        user.wait(lambda: live.watch.recording.recorded > 0)
        watch = live.watch
        user.will_answer("Discard")
        user.window.close()
        done.set()
    assert watch.ended
    with open_video(tmp_path / "sample.mp4") as video:
        assert len(video) >= 2

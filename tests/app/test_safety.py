"""Nothing is lost."""

import shutil
import subprocess
import sys
import threading

import pytest

from scenetune import Scene
from scenetune.analysis import preview
from scenetune.files import user_folder
from scenetune_app.jobs.worker import Worker
from scenetune_app.state.preferences import Paths
from scenetune_resources import DEMO_SCENE, ROOT

TRIANGLE = [(100, 300), (250, 300), (250, 450)]


def test_closing_asks_about_unsaved_work(user, own_files):
    user.draw_polygon(*TRIANGLE)
    asked = user.will_answer("Cancel")
    user.keys("Ctrl+Q")
    assert asked == ["Save your changes to the scene?"]
    assert user.window.isVisible()
    user.activate()
    user.will_answer("Save")
    user.keys("Ctrl+Q")
    assert not user.window.isVisible()
    assert len(Scene.load(own_files.scene).zones) == 1
    assert not list(user_folder("state").glob("recovery/*"))


@pytest.mark.parametrize("key", ["Ctrl+O", "Ctrl+Shift+O", "Ctrl+L"])
def test_a_failed_open_leaves_the_work_as_it_was(user, tmp_path, key):
    user.draw_polygon(*TRIANGLE)
    work, paths = user.bench.document.work, user.window.files.paths
    (tmp_path / "broken.json").write_text("{")
    user.next_file(tmp_path / "broken.json")
    user.keys(key)
    user.settle()
    assert "broken.json" in user.take_error()
    assert (user.bench.document.work, user.window.files.paths, user.undo_steps) == (work, paths, 1)
    user.keys("Esc", "Right")
    user.settle()
    assert user.bench.results.preview.frame == 1


def test_a_failed_save_leaves_the_work_unsaved_and_the_window_open(user, tmp_path):
    user.draw_polygon(*TRIANGLE)
    work, paths = user.bench.document.work, user.window.files.paths
    user.next_file(tmp_path / "no such folder" / "site.scene.json")
    user.keys("Ctrl+Shift+S")
    assert "Cannot write" in user.take_error()
    assert (user.bench.document.work, user.window.files.paths) == (work, paths)

    paths.scene.unlink()
    paths.scene.mkdir()
    user.will_answer("Save")
    user.keys("Ctrl+Q")
    assert "Cannot write" in user.take_error()
    assert user.window.isVisible()


def test_a_scene_changed_by_someone_else_is_not_overwritten_without_asking(user, own_files, tmp_path):
    user.draw_polygon(*TRIANGLE)
    user.keys("Ctrl+S")  # our own save must not count as someone else's
    user.keys("Right", "Ctrl+S")
    Scene().edit({"name": "Theirs"}).save(own_files.scene)
    asked = user.will_answer("Cancel")
    user.keys("Ctrl+S")
    assert "changed on disk" in asked[0]
    assert Scene.load(own_files.scene).name == "Theirs"
    user.activate()
    user.will_answer("Overwrite")
    user.keys("Ctrl+S")
    assert Scene.load(own_files.scene) == user.scene


def test_the_demo_scene_is_never_saved_into_the_installation(launch, own_files, tmp_path):
    user = launch(own_files)
    user.press(user.window.transport.buttons["forward"])
    bundled = DEMO_SCENE.read_bytes()
    user.window.commands["demo"].trigger()
    user.wait(lambda: user.scene == Scene.load(DEMO_SCENE))
    offers = user.next_file(tmp_path / "mine.scene.json")
    user.keys("Ctrl+S")
    assert not offers[0].startswith(str(ROOT))
    assert DEMO_SCENE.read_bytes() == bundled
    assert Scene.load(tmp_path / "mine.scene.json") == user.scene


def test_work_is_recovered_after_a_kill_but_not_taken_from_a_living_window(launch, own_files):
    program = f"""
import sys
from pathlib import Path
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication
from scenetune_app.application import open_window, Paths
from scenetune.analysis.label_editing import add_person
application = QApplication([])
window = open_window(Paths(Path({str(own_files.source)!r}), Path({str(own_files.scene)!r})))
document = window.bench.document
while not window.bench.results.clip:
    QTest.qWait(10)
document.edit({{"name": "Unsaved"}}, "Rename")
document.edit_labels(add_person(document.labels, 3, (1, 2, 30, 40)), "Label")
window.coordinator.close()
while window.autosave.busy:
    QTest.qWait(10)
print("autosaved", flush=True)
sys.stdin.read()
"""
    with subprocess.Popen([sys.executable, "-c", program], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as doomed:
        assert doomed.stdout.readline().strip() == b"autosaved"
        assert not launch().window.recovery.isVisible()
        doomed.kill()

    user = launch()
    user.press(user.window.recovery.buttons["Recover"])
    user.settle()
    assert user.scene.name == "Unsaved"
    assert user.labels.people_on(3) == {0: (1, 2, 30, 40)}
    assert user.window.files.paths == own_files
    assert user.window.files.unsaved() == ["scene", "labels"]
    assert Scene.load(own_files.scene).name != "Unsaved"
    user.will_answer("Discard")
    user.window.close()
    assert not launch().window.recovery.isVisible()


def test_a_workers_error_is_shown_and_the_window_lives_on(user, monkeypatch, library_boxes):
    with monkeypatch.context() as patch:
        patch.setattr(preview, "run_blocks", lambda *arguments, **options: 1 / 0)
        user.keys("Right")
        user.settle()
        assert "ZeroDivisionError" in user.take_error()
        assert user.bench.results.shot.frame == 1
    user.keys("Right")
    user.settle()
    assert user.boxes == library_boxes.on_frame(2)


def test_a_missing_model_is_one_message_and_the_clip_still_plays(user, library_boxes):
    user.type_into(user.page("detect").form.editors["scan.body_model"].box, "nobody.npz")
    user.settle()
    user.keys("Right", "Right")
    user.settle()
    assert "nobody.npz" in user.take_error()
    assert (user.bench.results.shot.frame, user.bench.results.preview) == (2, None)
    user.keys("Ctrl+Z")
    user.settle()
    assert user.boxes == library_boxes.on_frame(2)


def test_another_clip_keeps_the_scene_and_asks_about_the_labels(user, excerpt, tmp_path):
    user.draw_polygon(*TRIANGLE)
    user.page("labels")
    user.keys("C")
    scene, asked = user.scene, user.will_answer("Discard")
    user.window.files.open(Paths(shutil.copy(excerpt.source, tmp_path / "another.mp4")))
    user.wait(lambda: not user.labels.complete_frames)
    assert asked == ["Save your changes to the labels?"]
    assert user.scene == scene
    assert user.window.files.unsaved() == ["scene"]


def test_the_newest_job_takes_the_waiting_slot_and_the_running_one_is_delivered(qtbot):
    worker, running, gate, delivered = Worker("testing", None), threading.Event(), threading.Event(), []

    def job(name):
        running.set()
        gate.wait(60)
        yield f"{name} first"
        yield f"{name} second"

    worker.submit(job("a"), delivered.append)
    running.wait(60)
    for name in "bc":
        worker.submit(job(name), delivered.append)
    gate.set()
    qtbot.waitUntil(lambda: not worker.busy)
    worker.close()
    assert delivered == ["a first", "c first", "c second"]

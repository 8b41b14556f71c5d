from pathlib import Path

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt

from made_footage import number_of, write_clip
from scenetune import open_video
from scenetune.video import Video
from scenetune_app.jobs.footage import Footage
from scenetune_app.pictures import image_of
from scenetune_app.state import playback as playback_module


def record_shots(user):
    shots = []
    user.bench.results.shot_changed.connect(lambda: shots.append(user.bench.results.shot))
    return shots


def at_frame(user, frame):
    return QPointF(user.window.timeline.axis.x(frame + 0.5), 40)


def test_keys_step_jump_and_go_to_a_frame(user, excerpt):
    # The clip has ten frames a second.
    for key, frame in (
        ("Right", 1),
        (".", 2),
        ("Shift+Right", 12),
        ("Left", 11),
        (",", 10),
        (">", 20),
        ("Shift+Left", 10),
        ("End", 47),
        ("Right", 47),
        ("Home", 0),
        ("Left", 0),
    ):
        user.keys(key)
        assert user.bench.playback.frame == frame, key
    user.go_to(29)
    assert user.canvas.hasFocus()
    picture = user.bench.results.shot.picture
    with open_video(excerpt.source) as video:
        assert np.array_equal(
            np.frombuffer(picture.constBits(), np.uint8).reshape(576, 768, 4)[..., :3], video[29].image
        )


def test_space_plays_to_the_end_with_each_frames_own_boxes(user, library_boxes):
    shots = record_shots(user)
    user.keys("+", "+", "+", "Space")
    assert user.window.transport.speed.currentText().startswith("8")
    assert user.bench.playback.playing
    user.wait(lambda: not user.bench.playback.playing)
    assert shots[-1].frame == 47
    assert [shot.frame for shot in shots] == sorted(shot.frame for shot in shots)
    for shot in shots:
        assert shot.preview.detections == library_boxes.on_frame(shot.frame)


@pytest.mark.parametrize(("speed", "frame"), [(1, 2), (2, 4), (0.5, 1)])
def test_the_speed_sets_how_far_the_clock_moves_the_frame(qtbot, monkeypatch, speed, frame):
    clock = type("Clock", (), {"now": 0.0, "perf_counter": lambda self: self.now})()
    monkeypatch.setattr(playback_module, "time", clock)
    playback = playback_module.Playback(None)
    playback.load(100, 10.0)
    playback.set_speed(speed)
    playback.toggle()
    clock.now = 0.21
    with qtbot.waitSignal(playback.moved):
        playback.frame_shown(may_skip=True)
    assert playback.frame == frame


def test_a_loop_set_by_keys_or_on_the_timeline_keeps_playback_inside(user):
    user.go_to(10)
    user.keys("I", "Right", "Right", "Right", "O", "+", "+")
    assert user.bench.playback.loop == range(10, 14)
    user.settle()
    shots = record_shots(user)
    user.keys("Space")
    user.wait(lambda: (np.diff([shot.frame for shot in shots]) < 0).sum() >= 3)
    user.keys("Space", "L")
    assert {shot.frame for shot in shots} <= set(range(10, 14))
    assert user.bench.playback.loop is None
    user.drag_on(
        user.window.timeline, at_frame(user, 30), at_frame(user, 20), modifiers=Qt.KeyboardModifier.ShiftModifier
    )
    assert user.bench.playback.loop == range(20, 31)


def test_after_a_seek_boxes_come_at_once_and_settle_to_those_of_a_run_from_the_start(
    launch, own_files, library_boxes, monkeypatch
):
    monkeypatch.setattr("scenetune.threads._chosen_count", 1)  # one batch, so no checkpoint lies near the frame
    user = launch(own_files)
    shots = record_shots(user)
    user.drag_on(user.window.timeline, at_frame(user, 44), at_frame(user, 44))
    user.settle()
    assert [(shot.frame, shot.preview.exact) for shot in shots] == [(44, False), (44, True)]
    assert len(shots[0].preview.detections)
    assert user.boxes == library_boxes.on_frame(44)


def test_the_timeline_scrubs_and_zooms_at_the_pointer(user):
    timeline = user.window.timeline
    user.drag_on(timeline, at_frame(user, 5), at_frame(user, 33))
    assert user.bench.playback.frame == 33
    position = at_frame(user, 33)
    user.wheel(timeline, position, 2)
    assert len(timeline.axis.frames) < 30
    assert abs(timeline.axis.frame_at(position.x()) - 33) <= 1
    user.keys("Home")
    assert 0 in timeline.axis.frames


def test_the_wheel_zooms_at_the_pointer_a_middle_drag_pans_and_ctrl_f_fits(user):
    fitted, position = user.canvas.projection, user.on_screen((200, 150))
    user.wheel(user.canvas, position, 4)
    assert user.canvas.projection.scale > 2 * fitted.scale
    assert user.canvas.projection.to_frame(position) == pytest.approx((200, 150))
    user.drag_on(user.canvas, position, position + QPointF(60, -25), button=Qt.MouseButton.MiddleButton)
    assert user.canvas.projection.to_frame(position + QPointF(60, -25)) == pytest.approx((200, 150))
    user.keys("Ctrl+F")
    assert user.canvas.projection == fitted


def test_stepping_back_decodes_once_for_several_steps_and_playing_decodes_ahead(qtbot, tmp_path, monkeypatch):
    footage, decoded = Footage(Path(write_clip(tmp_path / "a.mp4", numbers=range(40)))), []
    read = Video.__getitem__
    monkeypatch.setattr(Video, "__getitem__", lambda video, frame: decoded.append(frame) or read(video, frame))
    for frame in range(30, 20, -1):
        assert number_of(image_of(footage.picture(frame).result())) == frame
    assert decoded[1:] == sorted(decoded[1:])
    assert number_of(image_of(footage.picture(38, playing=range(5, 40)).result())) == 38
    qtbot.waitUntil(lambda: 6 in decoded)
    assert decoded[decoded.index(38) :][:4] == [38, 39, 5, 6]
    footage.close()

from typing import Literal

import numpy as np
import pytest
from PySide6.QtCore import QPointF

from scenetune import Scene
from scenetune.scene.fields import Settings, setting
from scenetune.scene.perspective import Plane
from scenetune_app.widgets import editors
from scenetune_app.widgets.form import Form


def leaves(settings, prefix=""):
    for name in type(settings).model_fields:
        value = getattr(settings, name)
        yield from leaves(value, f"{prefix}{name}.") if isinstance(value, Settings) else [prefix + name]


def test_every_setting_of_the_scene_has_an_editor(user):
    offered = {
        path
        for page in map(user.page, user.window.page_dock.choosers)
        if hasattr(page, "form")
        for path in page.form.editors
    }
    on_the_picture = {"zones", "scaling.grid", "fusion.window", "sanity.enabled", "perspective", "scan.region"}
    assert set(leaves(Scene())) - offered - on_the_picture == {"format_version", "reference_picture"}


def test_a_new_form_shows_the_scenes_values(user):
    (form,) = [each for each in user.page("polygons").findChildren(Form) if "sanity.enabled" in each.editors]
    assert form.editors["sanity.enabled"].box.isChecked()
    assert not form.reset_button("sanity").isVisible()


def test_new_kinds_of_field_get_an_editor_from_their_declaration(qtbot):
    class Future(Settings):
        reach: int = setting("Reach", "How far.", 3, within=(2, 9), unit="metres")
        mode: Literal["a-b", "c"] | None = setting("Mode", "Which.", None)
        corners: tuple[tuple[int, int], ...] = setting("Corners", "Where.", ())

    reach, mode, corners = (editors.make_editor(field) for field in Future.model_fields.values())
    assert (reach.title.text(), reach.box.minimum(), reach.box.maximum(), reach.box.decimals()) == ("Reach", 2, 9, 0)
    assert "metres" in [label.text() for label in reach.findChildren(type(reach.title))]
    assert [mode.box.itemText(index) for index in range(3)] == ["None", "A b", "C"]
    with qtbot.waitSignal(corners.edited) as edited:
        qtbot.keyClicks(corners.box, "[[1, 2]]\r")
    assert edited.args[0] == [[1, 2]]


def test_a_slider_drag_redraws_as_it_goes_and_is_one_undo_step(user):
    form = user.page("detect").form
    slider, count = form.editors["output.min_score"].slider, len(user.boxes)

    def boxes_are_gone():
        user.wait(lambda: len(user.boxes) == 0)

    start = QPointF(5 + 0.3 * (slider.width() - 11), slider.height() / 2)
    user.drag_on(slider, start, QPointF(slider.width() + 20, start.y()), before_release=boxes_are_gone)
    assert (user.scene.output.min_score, user.undo_steps) == (1, 1)
    user.keys("Ctrl+Z")
    user.settle()
    assert len(user.boxes) == count > 0
    assert form.editors["output.min_score"].box.value() == 0.3


def test_a_setting_and_a_block_can_be_reset_and_a_block_switched_off(user):
    form = user.page("streaks").form
    for path, value in (("streaks.history", 37), ("streaks.max_gap", 19)):
        user.type_into(form.editors[path].box, value)
    user.press(form.reset_button("streaks.history"))
    assert (user.scene.streaks.history, user.scene.streaks.max_gap) == (Scene().streaks.history, 19)
    user.press(form.editors["streaks.enabled"].box)
    user.settle()
    assert not form.editors["streaks.max_gap"].isEnabled()
    assert set(user.boxes.ids.tolist()) == {-1}
    user.press(form.reset_button("streaks"))
    assert user.scene.streaks == Scene().streaks


def test_the_wheel_does_not_change_a_setting_that_it_passes_over(user):
    editor = user.page("detect").form.editors["thresholds.body"]
    for widget in (editor.box, editor.slider):
        user.wheel(widget, QPointF(5, 5), 1)
    assert user.undo_steps == 0


def test_a_value_that_the_scene_refuses_is_explained_and_taken_back(user):
    box = user.page("scene").form.editors["reference_size"].box
    user.type_into(box, "wide")
    assert "reference_size" in user.status
    assert (box.text(), user.undo_steps) == ("", 0)


def test_a_change_to_the_scan_analyses_the_clip_again(user):
    before = user.bench.results.summary.results.fused_samples.sum()
    user.type_into(user.page("detect").form.editors["scan.upscale"].box, 0.6)
    user.settle()
    assert user.bench.results.preview.trace.windows.layout.upscale == 0.6
    assert user.bench.results.summary.results.frame_count == 48
    assert user.bench.results.summary.results.fused_samples.sum() < before


def test_the_ramp_is_dragged_on_the_picture_with_a_heat_map_and_a_plot(user):
    page = user.page("scaling")
    plain = user.pixels()
    # The gauge runs from 0 at the left edge to 4 at the right.
    user.drag((192, 576), (576, 576))
    user.drag((192, 0), (96, 0))
    user.settle()
    scaling = user.scene.scaling
    assert (scaling.enabled, scaling.tau, scaling.theta, user.undo_steps) == (True, 3, 2.5, 2)

    def warming(y):
        spot = user.on_screen((740, y)).toPoint()
        red, _, blue = (user.pixels() - plain)[spot.y(), spot.x()]
        return red - blue

    assert warming(560) > 20
    assert warming(10) < -20
    profile = user.bench.results.row_profile
    assert profile.after == pytest.approx(profile.before * (0.5 + 2.5 * profile.rows / 576), rel=1e-4)
    assert np.array_equal(page.after.getData()[1], profile.band_after)
    assert np.array_equal(page.before.getData()[1], profile.band_before)


def test_the_heat_map_shows_where_the_perspective_believes_a_clicked_boxs_size(user):
    user.page("scaling")
    plain, (left, top, right, bottom) = user.pixels(), user.boxes.xyxy[0]
    plane = Plane.through((left + right) / 1536, bottom / 576, (bottom - top) / 576, 0.4, 0)
    user.bench.document.edit({"scaling.enabled": True, "scaling.size_fit": 1, "perspective": {"plane": plane}}, "Edit")
    user.settle()

    def cooling(y):
        spot = user.on_screen((20, y)).toPoint()
        red, _, blue = (user.pixels() - plain)[spot.y(), spot.x()]
        return blue - red

    assert cooling(560) == 0  # people of the expected height lose nothing
    user.click(((left + right) / 2, (top + bottom) / 2))
    user.settle()
    assert cooling(520) > 40
    assert cooling((top + bottom) / 2) < 15


def test_grid_handles_set_single_values_and_the_grid_can_be_refined(user):
    page = user.page("scaling")
    user.press(page.form.editors["scaling.enabled"].box)
    user.choose(page.form.editors["scaling.form"].box, "Grid")
    node = user.on_screen((256, 288))
    user.drag_on(user.canvas, node, node - QPointF(0, 100))
    assert user.scene.scaling.grid == ((1, 1, 1, 1), (1, 2, 1, 1), (1, 1, 1, 1))
    user.type_into(page.grid_sides[0], 5)
    assert [row[1] for row in user.scene.scaling.grid] == [1, 1.5, 2, 1.5, 1]


def test_the_fusion_window_is_dragged_over_the_real_offsets(user):
    page = user.page("fusion")
    editor, pairs = page.editor, user.bench.results.summary.results.fused_samples.sum()
    x, y, scale = ([box.value() for box in page.ends[name]] for name in ("x", "y", "scale"))
    dots = np.column_stack(editor.dots.getData())[:100]
    # The derived window covers under 2% of the figure, and many real parts lie in it.
    assert ((dots >= (x[0], y[0])) & (dots <= (x[1], y[1]))).all(axis=1).mean() > 0.1
    with_pairs = user.pixels()

    middle = np.mean([x, y], axis=1)
    user.drag_in_plot(editor.places, middle, middle + np.array([0.6, 0.25]))
    user.settle()
    assert user.scene.fusion.window.x == pytest.approx(np.add(x, 0.6), abs=0.03)
    assert user.scene.fusion.window.y == pytest.approx(np.add(y, 0.25), abs=0.02)
    assert user.undo_steps == 1
    assert user.window.timeline.lanes[1].series[0].values.sum() < pairs / 4
    assert (user.pixels() != with_pairs).any()

    user.press(page.derive)
    user.drag_in_plot(editor.places, (x[1], y[1]), (x[1] + 0.3, y[1] + 0.1))
    user.drag_in_plot(editor.scales, (scale[1], 0.5), (scale[1] + 0.2, 0.5))
    user.type_into(page.ends["x"][0], -0.25)
    user.settle()
    window = user.scene.fusion.window
    assert (*window.x, *window.scale) == pytest.approx((-0.25, x[1] + 0.3, scale[0], scale[1] + 0.2), abs=0.03)
    assert user.bench.results.summary.results.fused_samples.sum() > pairs


def test_bandwidths_are_dragged_on_their_ellipses(user):
    page = user.page("grouping")
    for title, block, stage in (("Body grouping", "grouping", "canonical"), ("Final grouping", "final", "final")):
        user.choose(page.shown, title)
        groups = getattr(user.bench.results.preview.trace, stage).boxes.on_frame(0)
        best = groups.scores.argmax()
        centre, height = groups.centres[best], groups.heights[best]
        user.wheel(user.canvas, user.on_screen(centre), 5)
        sigma = user.scene.get(f"{block}.bandwidth.y")
        user.drag(centre + np.array([0, 2 * sigma * height]), centre + np.array([0, 2 * 0.33 * height]))
        user.settle()
        assert user.scene.get(f"{block}.bandwidth.y") == pytest.approx(0.33, abs=0.002)
        groups = getattr(user.bench.results.preview.trace, stage).boxes.on_frame(0)
        centre, corner = groups.centres[groups.scores.argmax()], groups.xyxy[groups.scores.argmax(), 2:]
        ratio = user.scene.get(f"{block}.bandwidth.scale")
        user.drag(centre + ratio * (corner - centre), centre + 1.4 * (corner - centre))
        user.settle()
        assert user.scene.get(f"{block}.bandwidth.scale") == pytest.approx(1.4, abs=0.002)
        user.keys("Ctrl+F")


def test_a_handle_that_is_grabbed_off_its_middle_does_not_jump(user):
    user.page("grouping")
    before, beside = user.scene.grouping.bandwidth, user.on_screen(user.canvas.tool.handles()[1].xy) + QPointF(0, 6)
    user.drag_on(user.canvas, beside, beside + QPointF(20, 0))
    assert user.scene.grouping.bandwidth == before
    user.drag_on(user.canvas, beside, beside + QPointF(0, 20))
    assert user.scene.grouping.bandwidth.y > before.y


def test_the_frame_shows_an_edit_in_full_before_the_whole_clip_has_run(user, monkeypatch):
    user.go_to(40)
    monkeypatch.setattr(user.window.coordinator, "_summarise", lambda: None)
    assert len(user.boxes) > 2
    user.type_into(user.page("detect").form.editors["thresholds.body"].box, 2.9)
    user.settle()
    assert user.bench.results.preview.warm
    assert not user.bench.summary_is_current
    assert not len(user.boxes)


def test_gates_are_drawn_and_dragged_on_the_clicked_streak(user):
    user.page("streaks")
    user.go_to(20)
    user.click(user.boxes.centres[1])
    user.settle()
    streaked = user.bench.results.preview.trace.streaked
    row = np.flatnonzero((streaked.boxes.frames == 20) & (streaked.boxes.ids == user.boxes.ids[1]))[0]
    left, top, _, bottom = streaked.expected_xyxy[row]
    height = bottom - top
    user.drag((left + user.scene.streaks.gate_x * height, top), (left + 0.9 * height, top))
    assert user.scene.streaks.gate_x == pytest.approx(0.9, abs=0.002)

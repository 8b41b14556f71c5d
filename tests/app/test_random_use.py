import numpy as np
import pytest
from PySide6.QtCore import Qt

KEYS = (
    "Space Left Right Shift+Right Up Home End N Return Esc Backspace Del Shift+Del "
    "A X C G I O L B Ctrl+B [ ] Ctrl+Z Ctrl+Y"
)


@pytest.mark.parametrize("seed", [0, 1])
def test_random_input_raises_nothing_and_can_all_be_undone(user, library_boxes, seed):
    random, before = np.random.default_rng(seed), user.bench.document.work

    def place():
        return random.uniform((-20, -20), (790, 600))

    def drag_a_handle():
        handles = user.canvas.tool.handles()
        user.drag(handles[random.integers(len(handles))].xy if handles else place(), place())

    actions = [
        lambda: user.keys(f"Ctrl+{random.integers(1, 10)}"),
        lambda: user.keys(random.choice(KEYS.split())),
        lambda: user.click(place()),
        lambda: user.click(place(), button=Qt.MouseButton.RightButton),
        lambda: user.double_click(place()),
        drag_a_handle,
    ]
    for action in random.choice(actions, 250, p=[0.1, 0.4, 0.25, 0.03, 0.07, 0.15]):
        action()
    user.bench.playback.pause()
    assert user.undo_steps > 3
    user.keys(*["Ctrl+Z"] * user.undo_steps)
    user.settle()
    assert user.bench.document.work == before
    assert user.bench.results.summary.results.detections == library_boxes


def test_a_descriptor_that_reads_the_frames_again_works_in_the_window(user):
    user.choose(user.page("streaks").form.editors["streaks.descriptor"].box, "Colour 256")
    user.go_to(30)
    assert user.scene.streaks.descriptor == "colour-256"
    assert user.boxes == user.bench.results.summary.results.detections.on_frame(30)
    assert len(user.boxes)

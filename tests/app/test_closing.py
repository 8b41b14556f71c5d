"""Closing the window in the middle of a job ends the process cleanly."""

import subprocess
import sys
import threading
from pathlib import Path

import pytest

from made_cameras import http_camera
from made_footage import numbered_image
from scenetune.formats import Labels, read_labels
from scenetune.formats.label_file import LabelFile


@pytest.fixture
def close_during(excerpt, library_boxes, tmp_path):
    labels = tmp_path / "a.labels.json"
    LabelFile.from_labels(Labels.of(library_boxes)).save(labels)

    def close_during(job, target):
        command = [sys.executable, Path(__file__).with_name("close_during.py"), job, excerpt.source, excerpt.scene]
        done = subprocess.run([*command, labels, target], capture_output=True, text=True, timeout=240)
        complaints = [line for line in done.stderr.splitlines() if not line.startswith("This plugin does not support")]
        assert (done.returncode, done.stdout, complaints) == (0, "closing\n", [])

    return close_during


@pytest.mark.parametrize("job", ["analysis", "playback", "calibration", "training", "speed_curve"])
def test_a_job_is_given_up_and_leaves_nothing(close_during, tmp_path, job):
    close_during(job, tmp_path / "model.npz")
    assert [file.name for file in tmp_path.iterdir()] == ["a.labels.json"]


def test_an_export_is_completed(close_during, library_boxes, tmp_path):
    close_during("export", tmp_path / "drawn")
    assert len(read_labels(tmp_path / "drawn").boxes) == len(library_boxes)


def test_a_camera_is_let_go(close_during, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    done = threading.Event()
    with http_camera(numbered_image(0) for _ in iter(lambda: done.wait(0.03), True)) as address:
        try:
            close_during("live", address)
        finally:
            done.set()

import json

import numpy as np
import pytest

from scenetune import Detections, ScenetuneError
from scenetune.analysis import label_editing
from scenetune.analysis.evaluation import Outcome, evaluate
from scenetune.formats import Labels, read_labels
from scenetune.formats.label_file import IgnoreRegion, Key, LabelFile, Track
from scenetune.formats.writing import write_labels

WALKER = Track(4, (Key(2, (0, 0, 10, 20)), Key(6, (40, 8, 50, 28))))

# Every later release must open this.
VERSION_1 = {
    "labels_version": 1,
    "complete_frames": [[3, 4], [9, 9]],
    "tracks": [{"id": 4, "keys": [{"frame": 2, "xyxy": [0, 0, 10, 20]}, {"frame": 6, "xyxy": [40, 8, 50, 28]}]}],
    "ignore_regions": [{"xyxy": [100, 100, 200, 200], "frame": None}, {"xyxy": [1, 2, 3, 4], "frame": 4}],
    "rejected": [{"frame": 3, "xyxy": [60, 0, 70, 20]}],
}
LABELS = LabelFile(
    (WALKER,),
    (IgnoreRegion((100, 100, 200, 200)), IgnoreRegion((1, 2, 3, 4), 4)),
    (Key(3, (60, 0, 70, 20)),),
    frozenset({3, 4, 9}),
)


def test_the_first_format_is_read_and_written(tmp_path):
    path = tmp_path / "site.labels.json"
    path.write_text(json.dumps(VERSION_1))
    assert LabelFile.load(path) == LABELS
    LABELS.save(path)
    assert json.loads(path.read_text()) == VERSION_1


def test_evaluation_sees_interpolated_people_on_complete_frames_only(tmp_path):
    LABELS.save(tmp_path / "site.labels.json")
    labels = read_labels(tmp_path / "site.labels.json")
    assert labels.frames.tolist() == [3, 4, 9]
    people = labels.boxes[~labels.ignored]
    assert (people.frames.tolist(), people.xyxy.tolist()) == ([3, 4], [[10, 2, 20, 22], [20, 4, 30, 24]])
    assert labels.boxes.frames[labels.ignored].tolist() == [3, 4, 4, 9]


def test_the_mot_export_reads_back_as_the_same_boxes(tmp_path):
    write_labels(LABELS.to_labels(), "mot", tmp_path / "gt.txt")
    exported, direct = read_labels(tmp_path / "gt.txt"), LABELS.to_labels()
    assert exported.boxes.replace(ids=np.where(exported.ignored, -1, exported.boxes.ids)) == direct.boxes
    assert exported.ignored.tolist() == direct.ignored.tolist()


def test_imported_tracks_are_not_bridged_where_they_skip_frames():
    boxes = Detections([[n, 0, n + 5, 9] for n in range(6)], frames=[0, 1, 5, 0, 1, 1], ids=[7, 7, 7, -1, -1, 3])
    original = Labels.of(boxes, [False] * 5 + [True], range(8))
    labels = LabelFile.from_labels(original)
    assert sorted(len(track.keys) for track in labels.tracks) == [1, 1, 1, 2]
    assert labels.people_on(3) == {}
    again = labels.to_labels()
    assert sorted(again.boxes.xyxy[:, 0].tolist()) == [0, 1, 2, 3, 4, 5]
    assert again.boxes.xyxy[again.ignored, 0].tolist() == [5]
    assert again.frames.tolist() == list(range(8))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"labels_version": 2}, "Upgrade"),
        ({"labels_version": None}, "not a label file"),
        ({"traks": []}, "traks"),
        ({"tracks": [{"id": 1, "keys": []}]}, "needs keys"),
        ({"tracks": [{"id": 1, "keys": [{"frame": 1, "xyxy": [0, 0, 1, 1]}] * 2}]}, "rising"),
        ({"rejected": [{"frame": -1, "xyxy": [0, 0, 1, 1]}]}, "frame"),
        ({"rejected": [{"frame": 1, "xyxy": [5, 0, 1, 1]}]}, "left, top"),
        ({"rejected": [{"frame": 1, "xyxy": [0, 0, float("nan"), 1]}]}, "finite"),
        ({"complete_frames": [[0, 10**12]]}, "complete_frames"),
    ],
)
def test_a_faulty_file_is_refused_with_its_name_and_the_cause(tmp_path, changes, message):
    (tmp_path / "bad.labels.json").write_text(json.dumps(VERSION_1 | changes))
    with pytest.raises(ScenetuneError, match=f"bad.labels.json.*{message}"):
        LabelFile.load(tmp_path / "bad.labels.json")


def test_rejecting_a_labelled_person_changes_no_other_frame():
    labels = label_editing.reject(LabelFile((WALKER,)), 4, (20, 4, 30, 25))
    assert labels.people.frames.tolist() == [2, 3, 5, 6]
    assert labels.people.xyxy[:, 0].tolist() == [0, 10, 30, 40]
    accepted, rejected = label_editing.reviewed(labels, 4, Detections([[20, 4, 30, 24], [90, 4, 99, 24]], frames=4))
    assert (accepted.tolist(), rejected.tolist()) == ([False, False], [True, False])
    assert label_editing.accept(labels, 4, (20, 4, 30, 24), 5).rejected == ()


def test_accepting_lengthens_a_track_only_if_it_ends_near_in_place_and_time():
    def lengths(frame, box):
        return [len(track.keys) for track in label_editing.accept(LabelFile((WALKER,)), frame, box, 5).tracks]

    assert lengths(8, (42, 8, 52, 28)) == [3]
    assert lengths(8, (70, 8, 80, 28)) == [2, 1]
    assert lengths(20, (42, 8, 52, 28)) == [2, 1]
    assert lengths(4, (20, 4, 30, 24)) == [2]


def test_a_lasting_region_holds_the_boxes_that_lie_mostly_inside_it():
    boxes = Detections([[110, 110, 120, 130], [96, 110, 106, 130], [94, 110, 104, 130], [1, 2, 3, 4]])
    assert np.array_equal(LABELS.to_labels().in_regions(boxes), [True, True, False, False])
    judged = evaluate(boxes.replace(frames=9), LABELS.to_labels())
    assert judged.outcomes.tolist() == [Outcome.IGNORED] * 2 + [Outcome.FALSE] * 2

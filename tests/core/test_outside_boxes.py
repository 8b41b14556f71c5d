"""Stored detections, and boxes passed from Python."""

import json
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from made_footage import numbered_image, write_clip
from scenetune import Detections, Pipeline, Scene, ScenetuneError, open_video
from scenetune.analysis.box_sources import open_boxes, score_misfit
from scenetune.errors import OptionError
from scenetune.formats import read_results
from scenetune.formats.detection_files import DetectionFiles

# The clip is 160x96 and has three frames.
BOXES = Detections([[10, 20, 30, 70], [100.5, 30, 120.5, 80]], [-2.5, 90], [0, 2])
COCO = [
    {"image_id": 1, "category_id": 1, "bbox": [10, 20, 20, 50], "score": -2.5},
    {"image_id": 3, "category_id": 1, "bbox": [100.5, 30, 20, 50], "score": 90},
]
TWO_CLASSES = (
    "class_name,frame,x_min,y_min,x_max,y_max,confidence,class_id\n"
    "Person,0,10,20,30,70,-2.5,0\nhead,0,15,20,25,30,0.5,7\nPerson,2,100.5,30,120.5,80,90,0\n"
)
FILES = {
    "mot.txt": "3,-1,101.5,31,20,50,90,-1,-1,-1\n1,-1,11,21,20,50,-2.5,-1,-1,-1\n",
    "from-one.csv": "frame,x1,y1,x2,y2,score\n1,10,20,30,70,-2.5\n3,100.5,30,120.5,80,90\n",
    "from-zero.csv": "frame,x,y,w,h,conf\n0,10,20,20,50,-2.5\n2,100.5,30,20,50,90\n",
    "centres.csv": ",frame,xc,yc,w,h,conf\n0,0,20,45,20,50,-2.5\n1,2,110.5,55,20,50,90\n",
    "classes.csv": TWO_CLASSES,
    "half-named.csv": TWO_CLASSES.replace("Person,2", ",2"),
    "excel.csv": "\ufeffDoor, May\r\n\r\n" + TWO_CLASSES.upper().replace(",", ";").replace(".", ","),
    "coco.json": json.dumps(COCO),
    "named.json": json.dumps([box | {"image_id": f"door2_{box['image_id']:05}.jpg"} for box in COCO]),
    "whole.json": json.dumps(
        {
            "images": [{"id": 1, "file_name": "img/000.jpg"}, {"id": 3, "file_name": "img/002.jpg"}],
            "categories": [{"id": 1, "name": "person"}, {"id": 2, "name": "car"}],
            "annotations": [*COCO, COCO[0] | {"category_id": 2}],
        }
    ),
    "flat.jsonl": "\n".join(map(json.dumps, COCO)),
    "frames.jsonl": '{"frame": 0, "detections": [{"xyxy": [10, 20, 30, 70], "score": -2.5}]}\r\n\r\n'
    '{"frame": 2, "detections": [{"bbox": [100.5, 30, 20, 50], "confidence": 90}]}',
}


@pytest.fixture(autouse=True)
def clip(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        Path(name).write_text(text, encoding="utf-8", newline="")
    with open_video(write_clip(tmp_path / "a.mp4", numbers=range(3))) as video:
        yield video


def stored(clip, name, text=None, scene=None, **options):
    if text is not None:
        Path(name).write_text(text)
    return open_boxes(Scene().edit(scene or {}), clip, DetectionFiles(Path(name), **options))


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_boxes(clip, name):
    source = stored(clip, name)
    assert (source.body, source.warnings, source.has_parts) == (BOXES, [], False)
    assert source.boxes(None, 2)[0] == BOXES[1:]


def test_images_are_matched_by_name():
    Path("frames").mkdir()
    for name in "abc":
        cv2.imwrite(f"frames/{name}.png", numbered_image(0))
    text = json.dumps([box | {"image_id": name} for box, name in zip(COCO, ["C:\\in\\A.png", "c.png"], strict=True)])
    assert stored(open_video("frames"), "a.json", text).body == BOXES


def test_a_numbering_that_does_not_show_is_asked_for(clip):
    text = "frame,x1,y1,x2,y2,score\n2,10,20,30,70,1\n"
    with pytest.raises(ScenetuneError, match=r"from 0 or 1. Say which with --first-frame"):
        stored(clip, "a.csv", text)
    assert [stored(clip, "a.csv", first_frame=first).body.frames[0] for first in (0, 1)] == [2, 1]
    with pytest.raises(ScenetuneError, match="has frame 0"):
        stored(clip, "from-zero.csv", first_frame=1)


def test_a_second_class_or_file_is_the_part(clip):
    by_class = stored(clip, "classes.csv", scene={"outside.part_class": "7"})
    by_file = stored(clip, "mot.txt", scene={"outside.part_class": "HEAD"}, part=Path("classes.csv"))
    assert by_class.part == by_file.part == Detections([[15, 20, 25, 30]], 0.5)
    assert by_class.key == by_file.key != stored(clip, "classes.csv").key


@pytest.mark.parametrize(
    ("name", "text", "scene", "message"),
    [
        ("a.json", json.dumps([COCO[0], COCO[1] | {"category_id": 3}]), {}, "several classes.*1, 3 with --class"),
        ("a.json", json.dumps([box | {"category_id": 3} for box in COCO]), {}, "only the class 3.*--class"),
        ("a.csv", "frame,x,y,w,h,conf,class\n0,10,20,20,50,1,car\n", {}, "only the class car.*--class"),
        ("classes.csv", None, {"outside.body_class": "dog"}, r"no class 'dog'.*Person \(0\), head \(7\)"),
        ("mot.txt", None, {"outside.part_class": "head"}, "--part-detections"),
        ("a.txt", "9,-1,11,21,20,50,1\n", {}, "no box is on any"),
        ("a.csv", "frame,xc,yc,w,h,conf\n0,0.5,0.5,0.1,0.3,1\n", {}, "1x1"),
        ("a.json", json.dumps([COCO[0], {"image_id": 1, "score": 1}]), {}, "box 2 .*xyxy"),
        ("a.json", '{"shapes": []}', {}, "not COCO results"),
        ("a.json", FILES["flat.jsonl"], {}, r"\.jsonl"),
    ],
)
def test_faults(clip, name, text, scene, message):
    with pytest.raises(ScenetuneError, match=message) as refusal:
        stored(clip, name, text, scene)
    assert name in str(refusal.value)


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        (FILES["mot.txt"] + "7,-1,11,21,20,50,1,-1,-1,-1\n", "covers 7 frames"),
        ("1,-1,101,21,20,50,1\n", "covers 1 frames"),
        ("3,-1,301,21,20,50,1\n", "outside the 160x96 frame"),
        ("3,-1,11,11,20,30,1\n" * 50, "top left"),
        ("", "no boxes"),
    ],
)
def test_a_misfit_is_pointed_out(command, text, warning):
    Path("a.txt").write_text(text)
    ending = command("run", "a.mp4", "--detections", "a.txt", "-o", "out.txt")
    assert ending.status == 0
    assert warning in ending.err


def test_odd_names_of_classes_are_listed_as_text(clip):
    with pytest.raises(ScenetuneError, match="several classes") as refusal:
        stored(clip, "a.csv", TWO_CLASSES.replace("Person", "\x1b[2Jcar"))
    assert str(refusal.value).isprintable()


def test_a_file_that_lies_mostly_outside_the_frame_is_refused_until_its_size_is_given(clip):
    text = "".join(f"3,-1,{left},601,20,50,1\n" for left in range(1, 1200, 20))
    with pytest.raises(OptionError, match=r"100% .* outside.*--detections-size") as refusal:
        stored(clip, "a.txt", text)
    assert "1280x720" in refusal.value.choices
    assert "640x480" not in refusal.value.choices
    assert stored(clip, "a.txt", size_wh=(1600, 960)).body.xyxy[0].tolist() == [0, 60, 2, 65]


def test_boxes_from_another_frame_size_are_scaled(clip):
    text = "frame,x,y,w,h,conf\n3,0.25,0.5,0.5,0.25,1\n"
    assert stored(clip, "a.csv", text, size_wh=(1, 1)).body.xyxy.tolist() == [[40, 48, 120, 72]]


def test_run_equals_the_library_and_follows_a_changed_file(command, clip):
    run = ("run", "a.mp4", "--detections", "mot.txt", "--min-score", "0", "-o", "out.jsonl")
    Path("mot.txt").write_text("3,-1,1,1,9,9,1\n")
    command(*run)
    Path("mot.txt").write_text(FILES["mot.txt"])
    command(*run)
    pipeline = Pipeline(Scene().edit({"output.min_score": 0}))
    found = [pipeline.process(frame.image, frame.time, BOXES.on_frame(frame.index)).detections for frame in clip]
    expected = Detections.concatenate(found)
    written = read_results("out.jsonl")
    assert BOXES.xyxy[1].tolist() in written.xyxy.tolist()
    assert written == expected.replace(xyxy=expected.xyxy.round(2))
    assert "also an input" in command(*run[:-1], "mot.txt").err


def test_a_scene_for_outside_boxes_refuses_to_run_without(command):
    scene = Scene().edit({"outside.required": True})
    scene.save("s.scene.json")
    assert "--detections" in command("run", "a.mp4", "--scene", "s.scene.json", "-o", "out.txt").err
    assert not Path("out.txt").exists()
    with pytest.raises(ScenetuneError, match="detections="):
        Pipeline(scene).process(numbered_image(0))


XYXY = np.array([[10, 20, 30, 70], [100, 30, 150, 50]])


@pytest.mark.parametrize(
    "given",
    [
        Detections(XYXY[:1], 0.9),
        [[10, 20, 30, 70, 0.9]],
        np.c_[XYXY, [0.9, 0.9], [0, 2]],
        SimpleNamespace(xyxy=XYXY[:1], scores=[0.9]),
        SimpleNamespace(xyxy=XYXY, confidence=[0.9, 0.9], class_id=[0, 2], data={"class_name": ["person", "car"]}),
    ],
)
def test_boxes_from_python_need_no_model(given):
    scene = Scene().edit({"scan.body_model": "absent.npz", "outside.body_class": "0", "output.min_score": 0})
    pipeline = Pipeline(scene)
    for nothing in ([], np.empty((0, 5)), SimpleNamespace(xyxy=np.empty((0, 4)), confidence=None)):
        assert not len(pipeline.process(numbered_image(0), detections=nothing).detections)
    assert pipeline.process(numbered_image(0), detections=given).detections.xyxy.round(2).tolist() == [[10, 20, 30, 70]]


@pytest.mark.parametrize("given", [XYXY, "boxes", SimpleNamespace(xyxy=XYXY)])
def test_boxes_without_scores_are_refused(given):
    with pytest.raises(ScenetuneError, match=r"\(n, 5\)"):
        Pipeline().process(numbered_image(0), detections=given)


def test_the_real_detection_files(shared_data):
    files = [*shared_data.glob("*/det-*.txt"), *shared_data.glob("**/det/*.txt")]
    assert len(files) >= 5
    for path in files:
        assert len(read_results(path)) == len(path.read_text().split())


def test_with_no_class_in_the_scene_other_classes_do_not_pass_for_people():
    def count(names):
        given = SimpleNamespace(xyxy=XYXY[: len(names)], confidence=[0.9] * len(names), data={"class_name": names})
        return len(pipeline.process(image, detections=given).detections)

    pipeline, image = Pipeline(Scene().edit({"streaks.enabled": False})), np.zeros((400, 400, 3), np.uint8)
    assert [count(["person", "car"]), count(["car"]), count(["person", "person"])] == [1, 0, 2]
    pipeline = Pipeline(Scene().edit({"streaks.enabled": False}))
    with pytest.raises(ScenetuneError, match=r"only the class car.*outside.body_class"):
        count(["car", "car"])
    with pytest.raises(ScenetuneError, match=r"several classes.*ball, car.*outside.body_class"):
        count(["ball"])
    assert count(["person", "car"]) == 1
    with pytest.raises(ScenetuneError, match="only the class 1"):
        Pipeline().process(image, detections=[[*XYXY[0], 0.9, 1]])
    assert len(Pipeline().process(image, detections=[[*XYXY[0], 0.9, 0]]).detections) == 1


def test_scores_on_another_scale_than_the_scenes_are_noticed(clip):
    def rows(score):
        return f"3,-1,101,21,20,50,{score}\n" * 50

    percent, fractions = ({"outside.score_map": [[low, 0.1], [low * 2, 9]]} for low in (50, 0.5))
    for text, scene in ((rows(0.9), percent), (rows(90), fractions)):
        assert "calibrated for scores from" in score_misfit(Scene().edit(scene), stored(clip, "a.txt", text))
    assert score_misfit(Scene().edit(fractions), stored(clip, "a.txt", rows(0.1))) is None

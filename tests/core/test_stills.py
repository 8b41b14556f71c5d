import base64
import json

import cv2
import numpy as np
import pytest
from PIL import ExifTags, Image

from scenetune import ScenetuneError
from scenetune.formats.stills import read_stills

PNG = cv2.imencode(".png", np.zeros((100, 200, 3), np.uint8))[1].tobytes()
BALL = [20, 10, 60, 50]
IMGLAB = """<dataset><images><image file='images/a.png'>
<box top='10' left='20' width='40' height='40'><label>ball</label></box>
<box top='0' left='0' width='9' height='9'><label>cone</label></box></image></images></dataset>"""
VOC = """<annotation><filename>a.jpg</filename><size><width>200</width><height>100</height></size>
<object><name>ball</name><bndbox><xmin>20</xmin><ymin>10</ymin><xmax>60.0</xmax><ymax>50</ymax></bndbox></object>
</annotation>"""
COCO = {
    "images": [{"id": 7, "file_name": "a.png", "width": 400, "height": 200}],
    "categories": [{"id": 3, "name": "ball"}],
    "annotations": [{"image_id": 7, "category_id": 3, "bbox": [40, 20, 80, 80]}],
}
LABELME = {
    "imagePath": "C:\\shots\\a.png",
    "shapes": [{"label": "ball", "shape_type": "circle", "points": [[40, 30], [60, 30]]}],
}
CVAT = """<annotations><image id="0" name="a.png" width="200" height="100">
<box label="ball" xtl="20" ytl="10" xbr="60" ybr="50"/></image></annotations>"""
YOLO = "1 0.2 0.3 0.2 0.4\r\n0 0.5 0.5 0.1 0.1\r\n"


def written(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        text = json.dumps(content) if isinstance(content, dict) else content
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder


@pytest.mark.parametrize(
    ("given", "label", "files"),
    [
        ("set.xml", "ball", {"set.xml": IMGLAB, "images/a.png": PNG}),
        ("set.xml", "0", {"set.xml": IMGLAB, "images/a.png": PNG}),
        ("Annotations", None, {"Annotations/a.xml": VOC, "JPEGImages/a.png": PNG}),
        ("annotations/set.json", "3", {"annotations/set.json": COCO, "train/a.png": PNG}),
        ("", None, {"a.json": LABELME, "a.png": PNG}),
        ("a.json", None, {"a.json": LABELME | {"imageData": base64.b64encode(PNG).decode()}}),
        ("set.xml", "Ball", {"set.xml": CVAT, "images/a.png": PNG}),
        ("", "1", {"a.txt": YOLO, "a.png": PNG, "README.txt": "Boxes of balls"}),
        ("", "ball", {"a.txt": YOLO, "a.png": PNG, "classes.txt": "cone\nball\n"}),
        (
            "labels/val",
            "ball",
            {"labels/val/a.txt": YOLO, "images/val/a.png": PNG, "images/train/a.png": b""}
            | {"data.yaml": "names: [cone, ball]"},
        ),
    ],
    ids=["imglab", "by index", "voc", "coco", "labelme", "embedded", "cvat", "flat yolo", "named yolo", "yolo tree"],
)
def test_every_format_gives_the_same_box(tmp_path, given, label, files):
    (still,) = read_stills(written(tmp_path / "set", files) / given, label).stills
    assert still.xyxy == pytest.approx(np.array([BALL]), abs=1e-3)
    assert still.read().shape == (100, 200, 3)


def test_key_points_are_no_outline(tmp_path):
    files = {"a.txt": "0 0.2 0.3 0.2 0.4 0.25 0.3 0.2 0.2", "a.png": PNG, "data.yaml": "names: [no]\nkpt_shape: [2, 2]"}
    found = read_stills(written(tmp_path, files))
    assert (found.label, found.stills[0].xyxy.round(3).tolist()) == ("no", [BALL])


@pytest.mark.parametrize("label", [None, "ball"])
def test_spellings_of_a_class_are_one_class(tmp_path, label):
    files = {"set.xml": IMGLAB.replace("cone", "Ball"), "images/a.png": PNG}
    assert len(read_stills(written(tmp_path, files) / "set.xml", label).stills[0].xyxy) == 2


def test_an_image_is_sized_upright_and_damage_behind_its_header_is_counted(tmp_path):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    for ending in ("jpg", "png", "tif", "webp"):
        Image.new("RGB", (100, 200)).save(written(tmp_path, {f"{ending}.txt": YOLO}) / f"{ending}.{ending}", exif=exif)
    found = read_stills(written(tmp_path, {"cut.txt": YOLO, "cut.png": PNG[:60]}), "1").decodable()
    assert [(still.size_wh, still.xyxy.round(3).tolist()) for still in found.stills] == [((200, 100), [BALL])] * 4
    assert found.notes == ["Damaged images, left out: 1."]


def test_faults_are_counted_and_stop_nothing(tmp_path):
    boxes = "0 0.0 0.5 0.2 0.2\n0 1.5 0.5 0.2 0.2\n0 0.5 0.5 0 0.2\n"
    files = {"a.txt": boxes, "a.png": PNG, "empty.txt": "", "empty.png": PNG, "unlabelled.png": PNG}
    found = read_stills(written(tmp_path, files | {"lost.txt": "", "broken.txt": "", "broken.png": b"x"}))
    assert [(still.name, len(still.xyxy)) for still in found.stills] == [("a.png", 1), ("empty.png", 0)]
    for fault in ("no area", "wholly outside", "leave their", "not found", "cannot be decoded", "no label file"):
        assert sum(fault in note and "1" in note for note in found.notes) == 1, fault


def test_ignored_boxes_are_kept_apart(tmp_path):
    text = IMGLAB.replace("height='9'><label>cone</label>", "height='9' ignore='1'>")
    (still,) = read_stills(written(tmp_path, {"set.xml": text, "images/a.png": PNG}) / "set.xml").stills
    assert (still.xyxy.tolist(), still.ignored.tolist()) == ([BALL], [[0, 0, 9, 9]])


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("set.xml", IMGLAB.replace("cone", "person"), r"several classes.*ball \(0\), person \(1\)"),
        ("set.xml", IMGLAB.replace("top='10'", ""), "'top' is missing"),
        ("set.xml", IMGLAB[:60], "not valid XML"),
        ("set.xml", VOC, "was found.*--images"),
        ("set.json", "[]", "lists no labelled images"),
        ("set.txt", "0 20 10 40 40", "not pixels"),
        ("set.txt", "0 0.5 0.5", "not a class, a centre and a size"),
    ],
)
def test_labels_that_cannot_be_used_are_named_with_the_cause(tmp_path, name, content, cause):
    with pytest.raises(ScenetuneError, match=f"{name}.*{cause}"):
        read_stills(written(tmp_path, {name: content}) / name)


def test_the_robots_and_the_yolo_sample_are_read_whole(shared_data):
    robots = read_stills(shared_data / "robots/testing.xml").stills
    assert (len(robots), sum(len(still.xyxy) for still in robots)) == (98, 185)
    assert [len(still.xyxy) for still in read_stills(shared_data / "formats/yolo", "ball").stills] == [1, 0, 1]

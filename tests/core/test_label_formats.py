"""CVAT, labelme and COCO as a clip's labels, and writing labels in every format."""

import json
import zipfile
from pathlib import Path

import cv2
import numpy as np
import pytest

from made_footage import write_clip
from scenetune import Detections, ScenetuneError, open_video
from scenetune.formats import Labels, documents, mot, read_labels
from scenetune.formats.label_file import is_label_file
from scenetune.formats.numbering import Clip
from scenetune.formats.writing import LABEL_TARGETS, write_labels


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def box(frame, left, outside=0):
    return f'<box frame="{frame}" outside="{outside}" xtl="{left}" ytl="0" xbr="{left + 10}" ybr="20"/>'


CVAT = f"""<annotations><meta><job><start_frame>10</start_frame><stop_frame>35</stop_frame>
<frame_filter>step=5</frame_filter></job></meta>
<track id="4" label="Person">{box(10, 0)}{box(20, 30)}{box(25, 30, outside=1)}{box(30, 70)}</track>
<track id="5" label="car">{box(10, 50)}{box(15, 50, outside=1)}</track></annotations>"""


@pytest.mark.parametrize("name", ["a.xml", "a.zip"])
def test_cvat_tracks_are_interpolated_on_the_frames_that_were_shown(name):
    Path("a.xml").write_text(CVAT)
    with zipfile.ZipFile("a.zip", "w") as archive:
        archive.writestr("task/annotations.xml", CVAT)
        archive.writestr("__MACOSX/._annotations.xml", "")
    labels = read_labels(name)
    assert labels.frames.tolist() == [10, 15, 20, 25, 30, 35]
    lefts = [0, 15, 30, 70, 70]
    assert labels.boxes == Detections([[x, 0, x + 10, 20] for x in lefts], frames=[10, 15, 20, 30, 35], ids=4)
    assert read_labels(name, "car").boxes.frames.tolist() == [10]


def test_a_zip_that_unpacks_too_large_is_refused(monkeypatch):
    monkeypatch.setattr(documents, "MAX_UNPACKED_BYTES", 100)
    with zipfile.ZipFile("a.zip", "w") as archive:
        archive.writestr("annotations.xml", CVAT)
    with pytest.raises(ScenetuneError, match="unpacks to more"):
        read_labels("a.zip")


def labelme(name, *shapes):
    Path("labels").mkdir(exist_ok=True)
    content = {"imagePath": f"..\\images\\{name}.jpg", "shapes": shapes}
    Path(f"labels/{name}.json").write_text(json.dumps(content), encoding="utf-8-sig")


def test_a_folder_of_labelme_files():
    def shape(form, points, label="person", **more):
        return {"label": label, "shape_type": form, "points": points} | more

    labelme("f10")
    labelme(
        "f2",
        shape("rectangle", [[30, 40], [10, 20]]),
        shape("rectangle", [[1, 2], [3, 2], [3, 4], [1, 4]], difficult=True),
        shape("polygon", [[0, 0], [5, 0], [5, 5]], group_id=7),
        shape("polygon", [[0, 8], [5, 8], [5, 9]], group_id=7),
        shape("circle", [[10, 10], [13, 14]], "__ignore__"),
        shape("rectangle", [[1, 1], [1, 1]]),
        shape("rectangle", [[1, 1], [9, 9]], "car"),
        shape("point", [[1, 1]]),
    )
    with pytest.raises(ScenetuneError, match=r"from 0 or 1.*--labels-first-frame"):
        read_labels("labels")
    assert read_labels("labels", first_frame=1).frames.tolist() == [1, 9]
    labels = read_labels("labels", first_frame=0)
    assert labels.boxes.xyxy.tolist() == [[10, 20, 30, 40], [1, 2, 3, 4], [0, 0, 5, 9], [5, 5, 15, 15]]
    assert (labels.ignored.tolist(), labels.frames.tolist()) == ([False, True, False, True], [2, 10])
    assert labels.warnings == ("1 shapes of labels have no area, and are left out.",)
    assert read_labels("labels", clip=Clip(3, ["f1.png", "f2.png", "f10.png"])).frames.tolist() == [1, 2]
    for number in range(1, 12):
        Path(f"labels/f{number}.jpg").touch()
    assert read_labels("labels").frames.tolist() == [1, 9]
    assert not is_label_file("labels/f2.json")


def test_coco_crowds_are_ignored_and_a_class_is_chosen():
    content = {
        "images": [{"id": 8, "file_name": "frame_000000.PNG"}, {"id": 3, "file_name": "frame_000005.PNG"}],
        "categories": [{"id": 1, "name": "robot"}, {"id": 2, "name": "ball"}],
        "annotations": [
            {"image_id": 3, "category_id": kind, "bbox": [1, 2, 3, 4], "iscrowd": crowd}
            for kind, crowd in [(1, 0), (1, 1), (2, 0)]
        ],
    }
    Path("a.json").write_text(json.dumps(content))
    expected = Labels.of(Detections([[1, 2, 4, 6]] * 2, frames=5), [False, True], [0, 5])
    assert read_labels("a.json", "robot") == read_labels("a.json", "1") == expected
    with pytest.raises(ScenetuneError, match=r"ball \(2\), robot \(1\) with --label"):
        read_labels("a.json")


def test_home_made_mot_classes_are_chosen():
    Path("gt.txt").write_text("1,1,1,1,10,20,1,0,1\n1,2,1,1,10,20,1,1,1\n")
    assert [read_labels("gt.txt", label).boxes.ids.tolist() for label in "01"] == [[1], [2]]


BOXES = Detections([[1.5, 2, 30, 40], [50, 5, 60, 25], [3, 2, 32, 41]], frames=[2, 2, 5], ids=[1, 2, 1])
LABELS = Labels.of(BOXES, [False, True, False], [2, 3, 5, 6])


@pytest.mark.parametrize(
    ("target", "name", "frames", "loss"),
    [
        ("scenetune", "a.labels.json", [2, 3, 5, 6], None),
        ("mot", "a.txt", [2, 5], "2 empty frames"),
        ("mot15", "a.txt", [2, 5], "2 empty frames"),
        ("caviar", "a.xml", [2, 3, 5, 6], "1 ignored boxes"),
        ("cvat", "a.zip", [2, 3, 4, 5, 6], "1 unlabelled frames"),
        ("cvat-images", "a.xml", [2, 3, 5, 6], None),
        ("coco", "a.json", [2, 3, 5, 6], None),
        ("labelme", "folder", [2, 3, 5, 6], None),
    ],
)
def test_written_labels_read_back_but_for_the_listed_losses(target, name, frames, loss):
    losses = write_labels(LABELS, target, name, open_video(write_clip("a.mp4", numbers=range(7))))
    back = read_labels(name)
    assert back.boxes[~back.ignored] == BOXES[np.array([0, 2])]
    assert back.boxes.xyxy[back.ignored].tolist() == ([] if target == "caviar" else [[50, 5, 60, 25]])
    assert (back.frames.tolist(), back.warnings) == (frames, ())
    assert loss in " ".join(losses) if loss else not losses


@pytest.mark.parametrize(("target", "name"), [(key, f"a{ends[0]}") for key, ends in LABEL_TARGETS.items() if ends])
def test_written_labels_replace_only_their_own_unchanged_file(target, name):
    for _ in range(2):
        write_labels(LABELS, target, name, size_wh=(160, 96))
    Path(name).write_bytes(edited := Path(name).read_bytes().replace(b"2", b"3"))
    with pytest.raises(ScenetuneError, match="Choose another name"):
        write_labels(LABELS, target, name, size_wh=(160, 96))
    assert Path(name).read_bytes() == edited


@pytest.mark.parametrize(
    ("target", "name"),
    [("coco", "a.json"), ("cvat", "a.xml"), ("cvat-images", "a.xml"), ("labelme", "a"), ("mot", "a")],
)
def test_labels_are_scaled_to_a_clip_of_the_same_shape(command, target, name):
    if target == "mot":
        Path("a/gt").mkdir(parents=True)
        Path("a/seqinfo.ini").write_text("[Sequence]\nimWidth=160\nimHeight=96\n")
    video = open_video(write_clip("a.mp4", numbers=range(7)))
    write_labels(LABELS, target, "a/gt/gt.txt" if target == "mot" else name, video)
    command("convert", name, "--to", "coco", "--size", "320x192", "-o", "b.json")
    boxes = [each["bbox"] for each in json.loads(Path("b.json").read_text())["annotations"]]
    assert boxes == [[3, 4, 57, 76], [100, 10, 20, 40], [6, 4, 58, 78]]
    assert read_labels("b.json", clip=Clip.of(video)).boxes.xyxy.tolist() == BOXES.xyxy.tolist()
    with pytest.raises(ScenetuneError, match=r"160x96.*320x240 has another shape"):
        read_labels(name, clip=Clip(size_wh=(320, 240)))


@pytest.mark.parametrize("zoom", [0.5, 1, 2])
def test_eval_refuses_results_of_another_size_until_it_is_given(command, zoom):
    truth = Detections([[left, 120, left + 20, 180] for left in range(0, 300, 5)], frames=range(60))
    write_labels(Labels.of(truth), "coco", "a.json", size_wh=(320, 200))
    Path("found.txt").write_text(mot.format_results(truth.replace(xyxy=truth.xyxy * zoom)))
    for given in ((), ("--source", write_clip("a.mp4", numbers=[0] * 60, size_wh=(320, 200)))):
        assert ("--size" in command("eval", "found.txt", "a.json", *given).err) == (zoom != 1)
    size = f"{320 * zoom:.0f}x{200 * zoom:.0f}"
    assert json.loads(command("eval", "found.txt", "a.json", "--size", size, "--json").out)["ap70"] == 1


@pytest.mark.parametrize(
    ("names", "given", "frames"),
    [
        ("frame_000000 frame_000010 frame_000020", {}, [0, 10, 20]),
        ("frame_000010 frame_000020", {}, None),
        ("frame_000010 frame_000020", {"first_frame": 1}, [9, 19]),
        ("1.jpg 10.jpg 2.jpg", {"clip": Clip(10)}, [0, 9, 1]),
        ("000001.jpg 000002.jpg", {}, [0, 1]),
        ("7022.png 7023.png", {}, None),
        ("7022.png 7023.png", {"first_frame": 7022}, [0, 1]),
        ("b.jpg c.jpg", {}, [0, 1]),
        ("17-11-10.jpg 17-12-10.jpg", {}, [0, 1]),
        ("b.jpg c.jpg", {"clip": Clip(3, ["a.jpg", "b.jpg", "c.jpg"])}, [1, 2]),
    ],
)
def test_cvat_images_are_placed_by_their_names(names, given, frames):
    image = '<image id="{0}" name="{1}"><box label="person" xtl="{0}" ytl="0" xbr="20" ybr="20"/></image>'
    images = "".join(image.format(*each) for each in enumerate(names.split()))
    Path("a.xml").write_text(f"<annotations>{images}</annotations>")
    if frames is None:
        with pytest.raises(ScenetuneError, match="--labels-first-frame"):
            read_labels("a.xml", **given)
    else:
        boxes = read_labels("a.xml", **given).boxes
        assert boxes.frames[np.argsort(boxes.xyxy[:, 0])].tolist() == frames


@pytest.mark.parametrize(
    ("rows", "frames"), [([101, 102, 103, 106], range(106)), ([1, 11, 21, 22, 50], [0, 10, 20, 21, 49])]
)
def test_mot_frames_with_no_row_are_empty_unless_most_were_skipped(rows, frames):
    Path("a/gt").mkdir(parents=True)
    Path("a/gt/gt.txt").write_text("".join(f"{row},1,1,1,10,20,1,1,1\n" for row in rows))
    assert read_labels("a").frames.tolist() == list(frames)


@pytest.mark.parametrize("numbers", [range(0, 60, 10), (0, 1, 2, 3, 4, 6), range(171110, 171170, 10)])
@pytest.mark.parametrize(("target", "name"), [("coco", "a.json"), ("cvat-images", "a.xml")])
def test_eval_needs_the_folder_whose_image_names_have_gaps(command, target, name, numbers):
    Path("shots").mkdir()
    for number in numbers:
        cv2.imwrite(f"shots/frame_{number:06}.png", np.zeros((96, 160, 3), np.uint8))
    truth = Detections([[20 * place, 10, 20 * place + 15, 60] for place in range(6)], frames=range(6))
    write_labels(Labels.of(truth), target, name, open_video("shots"))
    Path("found.txt").write_text(mot.format_results(truth))
    refused = command("eval", "found.txt", name, "--frames", "0:6")
    assert refused.status == 1
    assert "--source" in refused.err
    assert json.loads(command("eval", "found.txt", name, "--source", "shots", "--json").out)["ap70"] == 1


def test_convert(command):
    Path("a.xml").write_text(CVAT)
    assert command("convert", "a.xml", "--to", "mot", "--label", "car", "-o", "gt.txt").status == 0
    assert Path("gt.txt").read_text() == "11,5,51.00,1.00,10.00,20.00,1,1,1\n"
    assert "--size" in command("convert", "a.xml", "--to", "coco", "-o", "a.json").err
    assert ", ".join(LABEL_TARGETS) in command("convert", "a.xml", "--to", "voc", "-o", "b.xml").err


def test_the_real_files(shared_data):
    folder = shared_data / "formats"
    coco = json.loads((folder / "coco/annotations.json").read_text())["annotations"]
    counts = {
        "labelme/polygons.json": 4,
        "labelme/rectangles.json": 4,
        "cvat/for-images.xml": 1,
        "cvat/for-video.xml": 1,
    }
    for name, count in (counts | {"coco/annotations.json": sum(each["category_id"] == 15 for each in coco)}).items():
        labels = read_labels(folder / name, first_frame=0)
        assert len(labels.boxes) == count - (name == "labelme/polygons.json"), name  # two outlines are one person
    assert read_labels(folder / "cvat/for-video.xml").frames.tolist() == [10, 13, 16, 19]
    assert len(read_labels(folder / "mot17").frames) == 4

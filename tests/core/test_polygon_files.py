import base64
import configparser
import json
from pathlib import Path
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest
import yaml

from scenetune import Scene, ScenetuneError
from scenetune.formats.polygons import Choices, export_polygons, import_polygons

WINDOW = [[0, 0], [1, 0], [1, 0.25], [0.00005, 0.3104]]
FLOOR = [[0.1, 0.5], [0.9, 0.5], [0.5, 0.9]]
SIZE = (1280, 720)
ENDINGS = {
    "frigate": "yml",
    "frigate-0.14": "yml",
    "frigate-0.13": "yml",
    "deepstream": "txt",
    "labelme": "json",
    "cvat": "xml",
    "supervision": "json",
}
NAMES = ["no", "1e3", "007", 'a: "b" #c\n[property]\nx=1', "<b>Tür & 门</b>", "=SUM(A1)", "%(x)s\u2028*y"]


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def exported(target, *zones, **choices):
    path = Path(f"out.{ENDINGS[target]}")
    losses = export_polygons(Scene().edit({"zones": zones, "reference_size": SIZE}), target, path, Choices(**choices))
    return path, " ".join(losses)


def imported(name, text, **choices):
    Path(name).write_text(text, encoding="utf-8", newline="")
    return import_polygons(name, Choices(**choices))


@pytest.mark.parametrize("target", ENDINGS)
def test_a_round_trip_through_the_commands(command, target):
    Scene().edit({"zones": [{"points": WINDOW}, {"points": FLOOR}], "reference_size": SIZE}).save("a.scene.json")
    file = f"out.{ENDINGS[target]}"
    assert "cannot express" in command("export", "a.scene.json", "--to", target, "-o", file).err
    assert command("import", file, "-o", "b.scene.json", "--size", "1280x720").status == 0
    zones = Scene.load("b.scene.json").zones
    assert [(zone.kind, zone.enabled) for zone in zones] == [("exclude", True)] * 2
    rounding = {"frigate": 0.0005, "frigate-0.14": 0.0005, "labelme": 1e-6, "cvat": 1e-5}.get(target, 0.5 / 720)
    assert abs(np.vstack([zone.points for zone in zones]) - [*WINDOW, *FLOOR]).max() <= rounding


@pytest.mark.parametrize("target", ["frigate", "deepstream", "labelme", "cvat"])
def test_names_stay_text_and_kinds_survive(target):
    path, _ = exported(target, *({"name": name, "kind": "keep-only", "points": FLOOR} for name in NAMES))
    assert [(zone.name, zone.kind, zone.enabled) for zone in import_polygons(path).zones] == [
        (name, "keep-only", True) for name in NAMES
    ]


def test_deepstream_names_survive_an_editors_spaces():
    path, _ = exported("deepstream", {"name": "Back door", "points": FLOOR})
    assert imported("edited.txt", path.read_text().replace("\n", " \r\n")).zones[0].name == "Back door"


def test_frigate_gets_each_syntax_as_it_reads_it():
    def mask(target):
        path, _ = exported(target, {"name": NAMES[3], "points": WINDOW}, camera="on", label="car")
        return yaml.safe_load(path.read_text())["cameras"]["on"]["objects"]["filters"]["car"]["mask"]

    fractions = "0,0,1,0,1,0.25,0,0.31"
    assert list(mask("frigate").values()) == [{"friendly_name": NAMES[3], "enabled": True, "coordinates": fractions}]
    assert mask("frigate-0.14") == [fractions]
    assert mask("frigate-0.13") == ["0,0,1280,0,1280,180,0,223"]


def test_deepstream_gets_one_kind_inside_the_frame():
    beyond = {"name": NAMES[3], "points": [[-0.5, 0], [0.5, 0], [0.5, 0.5], [-0.5, 0.5]]}
    path, _ = exported("deepstream", beyond, {"kind": "keep-only", "points": FLOOR}, camera="2")
    parser = configparser.ConfigParser()
    parser.read(path)
    assert parser.sections() == ["property", "roi-filtering-stream-2"]
    assert dict(parser["property"]) == {"enable": "1", "config-width": "1280", "config-height": "720"}
    *flags, outline = parser["roi-filtering-stream-2"].values()
    assert flags == ["1", "1", "-1"]
    assert sorted(np.array(outline.split(";"), int).reshape(-1, 2).tolist()) == [[0, 0], [0, 360], [640, 0], [640, 360]]


def test_labelme_gets_its_image_and_cvat_a_closed_track():
    content = json.loads(exported("labelme", {"points": FLOOR})[0].read_text())
    image = cv2.imdecode(np.frombuffer(base64.b64decode(content["imageData"]), np.uint8), cv2.IMREAD_COLOR)
    assert image.shape[1::-1] == (content["imageWidth"], content["imageHeight"]) == SIZE
    shapes = ElementTree.parse(exported("cvat", {"name": "a\x01", "points": FLOOR})[0]).findall("track/polygon")
    assert [(shape.get("outside"), shape.get("keyframe")) for shape in shapes] == [("0", "1"), ("1", "1")]
    assert shapes[0].get("points") == "128.00,360.00;1152.00,360.00;640.00,648.00"


@pytest.mark.parametrize("target", ["frigate-0.14", "deepstream", "supervision"])
def test_each_loss_is_listed(target):
    zones = [
        {"name": "Off", "enabled": False},
        {"name": "Doubtful", "kind": "raise-threshold"},
        {"name": "Heads", "anchor": "head"},
        {"name": "Late", "checks": ["final"], "points": [[0, 0], [1, 1], [0, 1]]},
        {"name": "Wide", "points": [[-1, 0], [1, 0], [1, 1]]},
        {"name": "Away", "points": [[2, 2], [3, 2], [3, 3]]},
    ]
    path, losses = exported(target, {"name": "Plain", "points": WINDOW}, *({"points": FLOOR} | zone for zone in zones))
    assert all(f'"{zone["name"]}"' in losses for zone in zones)
    assert "Plain" not in losses
    assert len(import_polygons(path, Choices(SIZE)).zones) == 4


FRIGATE = """\ufeffbase: &base {detect: {width: 200, height: 100}}
mqtt: {password: hunter2}
objects: {mask: "0,0,1,0,1,1"}
cameras:
  007:
    <<: *base
    motion: {mask: "0,0,50,0,50,50"}
    objects: {filters: {person: {mask: ["20,10,100,10,100,50,20,10"]}, car: {mask: "0,0,9,0,9,9"}}}
    zones:
      no: {coordinates: ["0,50", "200,50", "100,100"]}
      path: {coordinates: "0.1,0.1,1.246,0.1,0.5,0.5"}
    review: {alerts: {required_zones: [path]}}
  yard: {}
""".replace("\n", "\r\n")


def test_frigates_masks_and_zones():
    found = imported("a.YML", FRIGATE, camera="007")
    assert [(zone.name, zone.kind, zone.enabled, zone.points) for zone in found.zones] == [
        ("person mask 1", "exclude", True, ((0.1, 0.1), (0.5, 0.1), (0.5, 0.5))),
        ("Object mask 1", "exclude", True, ((0, 0), (1, 0), (1, 1))),
        ("no", "keep-only", False, ((0, 0.5), (1, 0.5), (0.5, 1))),
        ("path", "keep-only", True, ((0.1, 0.1), (1.246, 0.1), (0.5, 0.5))),
    ]
    assert all(word in " ".join(found.notes) for word in ("--motion-masks", '"car"', '"no"'))
    assert len(import_polygons("a.YML", Choices(camera="007", motion_masks=True)).zones) == 5


@pytest.mark.parametrize(
    ("zone", "alerts", "scene_class", "enabled"),
    [
        ("objects: [car]", "", None, False),
        ("objects: car", "", "Car", True),
        ("objects: [car, person]", "", None, True),
        ("objects: []", "", None, True),
        ("", "labels: [car]", None, False),
    ],
)
def test_a_required_zone_limits_only_its_own_classes(command, zone, alerts, scene_class, enabled):
    zones = f"zones: {{drive: {{coordinates: '0,0,1,0,1,1', {zone}}}}}"
    Path("a.yml").write_text(f"{zones}\nreview: {{alerts: {{required_zones: drive, {alerts}}}}}")
    Scene().edit({"outside.body_class": scene_class}).save("a.json")
    command("import", "a.yml", "-o", "a.json")
    assert [zone.enabled for zone in Scene.load("a.json").zones] == [enabled]


def test_polygons_are_exported_for_the_scenes_class():
    scene = Scene().edit({"zones": [{"points": FLOOR}], "reference_size": SIZE, "outside.body_class": "car"})
    export_polygons(scene, "frigate", "a.yml")
    assert list(yaml.safe_load(Path("a.yml").read_text())["cameras"]["camera"]["objects"]["filters"]) == ["car"]
    numbered = scene.edit({"outside.body_class": "2"})
    with pytest.raises(ScenetuneError, match=r"needs its name.*--label"):
        export_polygons(numbered, "frigate", "b.yml")
    export_polygons(numbered, "deepstream", "a.txt")
    assert "class-id=-1\n" in Path("a.txt").read_text()
    export_polygons(numbered, "deepstream", "a.txt", Choices(label="2"))
    choices = [Choices(), Choices(label="0"), Choices(label="2"), Choices(label="0;2"), Choices(scene_class="2")]
    assert [import_polygons("a.txt", each).zones[0].enabled for each in choices] == [False, False, True, True, True]


def test_people_are_exported_under_frigates_name_for_them():
    scene = Scene().edit({"zones": [{"points": FLOOR}], "outside.body_class": "Pedestrian"})
    export_polygons(scene, "frigate", "a.yml")
    assert list(yaml.safe_load(Path("a.yml").read_text())["cameras"]["camera"]["objects"]["filters"]) == ["person"]
    assert export_polygons(scene, "frigate", "a.yml", Choices(label="person"))


@pytest.mark.parametrize("target", ENDINGS)
def test_an_export_replaces_only_its_own_unchanged_file(target):
    def is_kept(**choices):
        before = path.read_bytes()
        with pytest.raises(ScenetuneError, match="Choose another name"):
            exported(target, {"points": WINDOW}, **choices)
        return path.read_bytes() == before

    exported(target, {"points": WINDOW})
    path, _ = exported(target, {"points": FLOOR}, {"points": WINDOW})
    assert len(import_polygons(path, Choices(SIZE)).zones) == 2
    assert is_kept(camera="1")
    path.write_bytes(path.read_bytes() + b"[line-crossing-stream-0]\n")
    assert is_kept()
    Path(f".{path}.done").unlink()
    assert is_kept()


def test_a_crossing_outline_is_cut_and_a_flat_one_left_out():
    found = imported("a.json", "[[[0,0],[10,10],[10,0],[0,10]], [[1,1],[5,5]]]", size_wh=(10, 10))
    assert sorted(sorted(zone.points) for zone in found.zones) == [
        [(0, 0), (0, 1), (0.5, 0.5)],
        [(0.5, 0.5), (1, 0), (1, 1)],
    ]
    assert len(found.notes) == 2


MERGES = "a0: &a0 {x: 1}\n" + "".join(f"a{n + 1}: &a{n + 1} {{<<: [*a{n}, *a{n}]}}\n" for n in range(60))


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.yml", FRIGATE, "007, yard with --camera"),
        ("a.yml", "cameras: {a: {objects: {mask: '0,0,50,0,50,50'}}}", "--size"),
        ("a.yml", "cameras: {a: {objects: {mask: '0,0,1'}}}", "x,y pairs"),
        ("a.yml", "cameras: {a: {}}", "no polygon"),
        ("a.yml", "a: 1\npassword: *hunter2", "line 2"),
        ("a.yml", "a: !!python/object/apply:os.getcwd []", "not valid YAML"),
        ("a.yml", MERGES, "aliases"),
        ("a.txt", "[property]\nenable=1", "roi-filtering"),
        ("a.txt", "1,2,3", "key file"),
        ("a.json", "[[[0,0],[9,0],[9,9]]]", "--size"),
        ("a.json", "[[0,0],[9,0],[9,9]]", "list of polygons"),
        ("a.json", '{"images": []}', "no format of polygons"),
        ("a.zip", "text", "Cannot unpack"),
    ],
)
def test_faults(name, text, message):
    with pytest.raises(ScenetuneError, match=message) as refusal:
        imported(name, text)
    assert name in str(refusal.value)
    assert "hunter2" not in str(refusal.value)


def test_an_import_keeps_what_the_scene_had(command):
    before = Scene().edit({"zones": [{"name": "Mine", "points": WINDOW}], "output.min_score": 0.123})
    before.save("a.scene.json")
    path, _ = exported("frigate", {"points": WINDOW}, {"name": "New", "points": FLOOR})
    command("import", path, "-o", "a.scene.json")
    assert Scene.load("a.scene.json") == before.edit({"zones": [*before.zones, {"name": "New", "points": FLOOR}]})
    assert "also an input" in command("export", "a.scene.json", "--to", "labelme", "-o", "a.scene.json").err


def test_the_real_files(shared_data):
    folder = shared_data / "formats"
    counts = {"labelme/polygons.json": 5, "labelme/primitives.json": 5, "labelme/rectangles.json": 4}
    counts |= {"cvat/for-images.xml": 2, "cvat/for-video.xml": 1, "deepstream/config_nvdsanalytics.txt": 1}
    for name, count in (counts | {f"frigate/v0.{minor}.yml": 2 for minor in (13, 15, 18)}).items():
        zones = import_polygons(folder / name).zones
        assert len(zones) == count, name
        if "frigate" in name:
            assert zones[0].points[2] == pytest.approx((1000 / 1280, 200 / 720), abs=0.0005)

"""No file runs code, leads to another file or to the network, or grows without bound."""

import base64
import io
import json
import pickle
import socket
import struct
import zipfile
import zlib
from pathlib import Path

import cv2
import numpy as np
import pytest

from made_footage import numbered_image, write_clip
from scenetune import Detector, Scene, ScenetuneError, files, open_video
from scenetune.formats import read_labels, read_results
from scenetune.formats.polygons import Choices, import_polygons
from scenetune.formats.stills import read_stills
from scenetune.pipeline import Scanner

DEEP = 200_000
PNG = cv2.imencode(".png", numbered_image(0))[1].tobytes()


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    (tmp_path / "sets" / "one").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "sets" / "one")


@pytest.fixture
def server(monkeypatch):
    """An address on loopback. The test fails if anything connects to it."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def saved(name, content):
    content = json.dumps(content) if isinstance(content, dict | list) else content
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return name


def scene(**content):
    return {"format_version": 1} | content


def polygons(path):
    return import_polygons(path, Choices(size_wh=(100, 100)))


@pytest.mark.parametrize("name", ["a.mp4", "a.m3u8", "a.ffconcat", "a.mpd", "a.jpg"])
@pytest.mark.parametrize(
    "text",
    [
        "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\n{}\n#EXT-X-ENDLIST\n",
        "ffconcat version 1.0\nfile {}\n",
        '<MPD profiles="urn:mpeg:dash:profile:isoff-live:2011"><BaseURL>{}</BaseURL></MPD>',
    ],
    ids=["playlist", "concat", "dash"],
)
def test_a_list_that_poses_as_a_video_is_not_followed(server, name, text):
    write_clip("other.ts", numbers=range(3))
    for target in ("other.ts", f"{server}/other.ts"):
        with pytest.raises(ScenetuneError, match=name):
            open_video(saved(name, text.format(target)))


def test_a_videos_name_is_no_protocol():
    write_clip("other.ts", numbers=range(3))
    with pytest.raises(ScenetuneError, match="no video"):
        open_video(saved("concat:other.ts", "text"))


@pytest.mark.parametrize("read", [read_labels, read_stills, polygons])
def test_xml_fetches_no_entity(server, read):
    saved("secret", '<image id="0" name="a.png"><box label="x" xtl="1" ytl="1" xbr="9" ybr="9"/></image>')
    saved("a.png", PNG)
    for target in (Path("secret").absolute().as_uri(), server):
        text = f'<!DOCTYPE a SYSTEM "{server}" [<!ENTITY e SYSTEM "{target}">]><annotations>&e;</annotations>'
        with pytest.raises(ScenetuneError, match="not valid XML"):
            read(saved("a.xml", text))


def test_labels_lead_to_no_image_outside_their_data_set(tmp_path):
    (tmp_path / "private.png").write_bytes(PNG)
    for stated in (tmp_path / "private.png", "../../private.png"):
        saved(
            "a.xml", f"<dataset><image file='{stated}'><box top='1' left='1' width='9' height='9'/></image></dataset>"
        )
        with pytest.raises(ScenetuneError, match="--images"):
            read_stills("a.xml")
        assert len(read_stills("a.xml", images=tmp_path).stills) == 1


@pytest.mark.parametrize("model", ["//127.0.0.1/share/a.npz", "\\\\127.0.0.1\\share\\a.npz", "a\0.npz"])
def test_a_scene_leads_to_no_server(model):
    with pytest.raises(ScenetuneError, match=r"scan\.part_model.*no path of a local file"):
        Scene.load(saved("a.json", scene(scan={"part_model": model})))


class Toucher:
    def __reduce__(self):
        return Path.touch, (Path("ran"),)


def test_no_model_or_yaml_runs_code():
    np.savez("a.npz", description=np.array([Toucher()]), weights=np.zeros(1))
    call = "names: !!python/object/apply:os.mkdir [ran]"
    saved("data.yaml", call)
    for read, name in [
        (Detector.load, "a.npz"),
        (Detector.load, saved("b.npz", pickle.dumps(Toucher()))),
        (Detector.load, saved("c.yml", call)),
        (polygons, "c.yml"),
        (read_stills, saved("a.txt", "0 0.5 0.5 0.1 0.1")),
    ]:
        with pytest.raises(ScenetuneError):
            read(name)
    assert not Path("ran").exists()


def stated_png(width, height):
    header = b"IHDR" + struct.pack(">II", width, height) + PNG[24:29]
    return PNG[:12] + header + struct.pack(">I", zlib.crc32(header)) + PNG[33:]


def zipped(name, size):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as file:
        file.writestr(name, bytes(size))
    return archive.getvalue()


def circle(count):
    angles = np.linspace(0, 6.28, count)
    return (0.5 + 0.4 * np.c_[np.cos(angles), np.sin(angles)]).tolist()


ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))
ENTITIES = "".join(f'<!ENTITY e{n + 1} "&e{n};&e{n};&e{n};&e{n};">' for n in range(20))
LONG_TRACK = {"id": 1, "keys": [{"frame": frame, "xyxy": [0, 0, 9, 9]} for frame in (0, 5_000_000)]}
BEYOND_A_LIMIT = {
    "frame size": (open_video, "a.png", lambda: stated_png(30_000, 30_000), "limit is 16384 pixels a side"),
    "video size": (open_video, "a.y4m", lambda: "YUV4MPEG2 W16400 H2 F25:1\nFRAME\n" + "x" * 49200, "16400x2"),
    "still size": (
        read_stills,
        "a.json",
        lambda: {
            "shapes": [{"label": "a", "points": circle(4)}],
            "imageData": base64.b64encode(stated_png(9000, 9000)).decode(),
        },
        "67 megapixels",
    ),
    "picture size": (
        Scene.load,
        "a.json",
        lambda: scene(reference_picture=base64.b64encode(stated_png(8000, 8000)).decode()),
        "not a small JPEG",
    ),
    "upscale": (Scene.load, "a.json", lambda: scene(scan={"upscale": 17}), "upscale.*equal to 16"),
    "vertices": (Scene.load, "a.json", lambda: scene(zones=[{"points": circle(1001)}]), "more than 1000 points"),
    "polygons": (Scene.load, "a.json", lambda: scene(zones=[{"points": circle(4)}] * 1001), "at most 1000"),
    "imported vertices": (polygons, "a.json", lambda: [circle(1001)], "more than 1000 points"),
    "nested scene": (Scene.load, "a.json", lambda: "[" * DEEP, "not valid JSON"),
    "nested labels": (read_labels, "a.json", lambda: "[" * DEEP, "recursion limit"),
    "nested lines": (read_results, "a.jsonl", lambda: "[" * DEEP, "line 1"),
    "nested YAML": (polygons, "a.yml", lambda: "- " * DEEP, "not valid YAML"),
    "nested XML": (read_labels, "a.xml", lambda: "<a>" * DEEP + "</a>" * DEEP, "not a CAVIAR"),
    "nested model": (Detector.load, "a.yml", lambda: "%YAML:1.0\na: " + "[" * DEEP, "more structure"),
    "nested model by dashes": (Detector.load, "a.yml", lambda: "%YAML:1.0\na: " + "- " * DEEP, "more structure"),
    "nested model by keys": (Detector.load, "a.yml", lambda: "%YAML:1.0\n" + "a: " * DEEP, "more structure"),
    "nested XML model": (
        Detector.load,
        "a.xml",
        lambda: '<?xml version="1.0"?><opencv_storage>' + "<a>" * DEEP,
        "more structure",
    ),
    "aliases": (polygons, "a.yml", lambda: ALIASES + "objects: {}\ndetect: {width: *a60}", "1,000,000 values"),
    "entities": (read_labels, "a.xml", lambda: f'<!DOCTYPE a [<!ENTITY e0 "x">{ENTITIES}]><a>&e20;</a>', "valid XML"),
    "unpacked model": (Detector.load, "a.npz", lambda: zipped("weights.npy", 65 << 20), "more than 64 MB"),
    "frame number": (read_labels, "a.txt", lambda: "90000000,1,1,1,9,9,1", "5,000,000"),
    "interpolation": (read_labels, "a.json", lambda: {"labels_version": 1, "tracks": [LONG_TRACK] * 5}, "20,000,000"),
}


@pytest.mark.parametrize("limit", BEYOND_A_LIMIT)
def test_a_file_beyond_a_limit_is_refused_by_name(limit):
    read, name, content, message = BEYOND_A_LIMIT[limit]
    with pytest.raises(ScenetuneError, match=message) as refusal:
        read(saved(name, content()))
    assert name in str(refusal.value) or "embedded" in str(refusal.value)


def test_a_huge_file_is_not_read(monkeypatch):
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 10)
    with pytest.raises(ScenetuneError, match=r"a\.json is too large for a scene"):
        Scene.load(saved("a.json", scene()))


def test_an_upscale_that_is_too_much_for_the_frame_is_refused_before_any_work():
    with pytest.raises(ScenetuneError, match=r"150 million pixels\. Lower the upscale"):
        Scanner(Scene().edit({"scan.upscale": 16}), (1920, 1080))

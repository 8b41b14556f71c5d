import gc
import os
import random
import subprocess
import sys
import zlib
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest

from made_footage import number_of, numbered_image, write_clip
from scenetune import Detections, ScenetuneError, open_video
from scenetune.video.decoding import Run
from scenetune.video.packets import PacketReader
from scenetune.video.writer import annotate, writing_video
from scenetune_resources import DEMO_CLIP


def x264(settings=""):
    return {"options": {"x264-params": f"keyint=12:scenecut=0:bframes=3:b-adapt=0:{settings}"}}


def x265(settings=""):
    params = f"log-level=none:pools=none:keyint=14:min-keyint=14:scenecut=0:bframes=3:b-adapt=0:{settings}"
    return {"codec": "libx265", "options": {"x265-params": params, "preset": "ultrafast"}}


WITH_B_FRAMES = {"options": {"g": "12", "bf": "2", "b": "2M"}}
MJPEG = {"codec": "mjpeg", "pix_fmt": "yuvj420p"}
KINDS = {
    "h264.mp4": x264(),
    "h264.mkv": x264(),
    "h264.avi": x264(),
    "h264.flv": x264(),
    "h264.ts": x264(),
    "raw.h264": x264(),
    "fragments.mp4": x264() | {"muxing": {"movflags": "frag_keyframe+empty_moov"}},
    "long-group.mp4": x264("keyint=500"),
    "open-groups.mp4": x264("open-gop=1:keyint=14"),
    "open-groups.h264": x264("open-gop=1:keyint=14"),
    "gradual-refresh.ts": x264("intra-refresh=1:bframes=0:ref=1"),
    "interlaced.ts": x264("tff=1"),
    "h265.mp4": x265(),
    "h265.ts": x265(),
    "raw.hevc": x265(),
    "decodable-leaders.hevc": x265("open-gop=0:radl=2"),
    "mpeg1.m1v": {"codec": "mpeg1video", "container": "mpeg1video"} | WITH_B_FRAMES,
    "mpeg2.mpg": {"codec": "mpeg2video"} | WITH_B_FRAMES,
    "mpeg4.avi": {"codec": "mpeg4"} | WITH_B_FRAMES,
    "vp9.webm": {"codec": "libvpx-vp9", "options": {"g": "12", "deadline": "realtime"}},
    "mjpeg.avi": MJPEG,
    "raw.mjpeg": MJPEG,
    "uncompressed.avi": {"codec": "rawvideo", "pix_fmt": "bgr24"},
    "odd-size.mkv": x264() | {"size_wh": (161, 97), "pix_fmt": "yuv444p"},
    "grey.mkv": {"codec": "ffv1", "pix_fmt": "gray"},
    "ten-bit.mp4": x264() | {"pix_fmt": "yuv420p10le"},
    "Tür 门 100%d.mp4": x264(),
}


@pytest.fixture(autouse=True)
def few_recent_packets(monkeypatch):
    """Otherwise these short clips would be read without a single seek in the file."""
    monkeypatch.setattr("scenetune.video.packets._RECENT_PACKETS", 6)


def play_and_seek(video):
    """The images as played, after checking that each is the same when sought."""
    played = [frame.image for frame in video]
    assert len(played) == len(video)
    for index in random.Random(0).sample(range(len(video)), len(video)):
        assert np.array_equal(video[index].image, played[index]), index
    return played


def numbers_in(video):
    return [number_of(image) for image in play_and_seek(video)]


def plainly_decoded(path):
    with av.open(str(path)) as container:
        yield from (frame.to_ndarray(format="bgr24", threads=1) for frame in container.decode(video=0))


def packet_places(path):
    with av.open(str(path)) as container:
        return [(packet.pos, packet.size) for packet in container.demux(video=0) if packet.size]


@pytest.mark.parametrize("name", KINDS)
def test_each_kind_gives_the_right_frames_by_playing_and_by_seeking(tmp_path, name):
    path = write_clip(tmp_path / name, **KINDS[name])
    with open_video(path) as video:
        played = play_and_seek(video)
        assert [number_of(image) for image in played] == list(range(50))
        assert np.array_equal(played, list(plainly_decoded(path)))
        assert video.size_wh == KINDS[name].get("size_wh", (160, 96))
        assert video.fps == 25
        assert video[-1].time == pytest.approx(49 / 25, abs=0.001)
        assert video.warnings == []


def test_real_clips_equal_a_plain_decode(shared_data):
    for path in sorted(shared_data.glob("caviar/*.mp*")):
        expected = [zlib.crc32(image.tobytes()) for image in plainly_decoded(path)]
        with open_video(path) as video:
            assert [zlib.crc32(frame.image) for frame in video] == expected
            assert [zlib.crc32(video[n].image) for n in range(len(video) - 1, -1, -5)] == expected[::-5]


def test_a_variable_rate_keeps_each_frame_and_its_time(tmp_path):
    milliseconds = [0, 40, 80, 400, 410, 450, 7000, 7040, 7080, 7120]
    video = open_video(write_clip(tmp_path / "a.mp4", numbers=range(10), milliseconds=milliseconds))
    assert numbers_in(video) == list(range(10))
    assert [frame.time * 1000 for frame in video] == pytest.approx(milliseconds)
    assert video.warnings == []


@pytest.mark.parametrize(("degrees", "mirrored"), [(90, False), (180, False), (270, False), (0, True)])
def test_rotated_footage_is_set_upright(tmp_path, degrees, mirrored):
    path = write_clip(
        tmp_path / "a.mp4",
        numbers=range(1, 6),
        stored=lambda image: np.rot90(image[:, ::-1] if mirrored else image, -degrees // 90),
        prepare=lambda stream: stream.set_display_rotation(degrees, hflip=mirrored),
    )
    video = open_video(path)
    assert video.size_wh == (160, 96)
    assert numbers_in(video) == [1, 2, 3, 4, 5]


def test_pixels_are_made_square(tmp_path):
    def widen(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(3, 2)

    video = open_video(write_clip(tmp_path / "a.mp4", numbers=range(5), prepare=widen))
    assert video[0].image.shape == (96, 240, 3)
    assert numbers_in(video) == list(range(5))


@pytest.mark.parametrize("ending", ["ts", "h264"])
def test_a_change_of_size_and_a_restarted_clock(tmp_path, ending):
    first = write_clip(tmp_path / f"a.{ending}", numbers=range(30), **x264())
    second = write_clip(tmp_path / f"b.{ending}", numbers=range(30, 60), size_wh=(320, 192), **x264())
    first.write_bytes(first.read_bytes() + second.read_bytes())
    video = open_video(first)
    assert numbers_in(video) == list(range(60))
    assert {frame.image.shape for frame in video} == {(96, 160, 3)}
    assert video.times == pytest.approx(np.arange(60) / 25)


def test_frames_that_an_edit_list_trims_stay_hidden(tmp_path):
    path = write_clip(tmp_path / "a.mp4", milliseconds=[40 * (n - 5) for n in range(50)], **x264())
    assert number_of(next(plainly_decoded(path))) == 5
    assert numbers_in(open_video(path)) == list(range(5, 50))


@pytest.mark.parametrize("name", ["a.mp4", "a.avi", "a.mkv"])
def test_a_cut_off_recording_gives_what_is_there(tmp_path, name):
    path = write_clip(tmp_path / name, muxing={"movflags": "faststart"} if "mp4" in name else None, **x264("bframes=0"))
    offset, size = packet_places(path)[20]
    path.write_bytes(path.read_bytes()[: offset + size // 2])
    video = open_video(path)
    assert numbers_in(video) == list(range(20))
    assert "cut off" in video.warnings[0]


def test_a_recording_that_starts_between_key_frames(tmp_path):
    path = write_clip(tmp_path / "a.ts", **x264())
    path.write_bytes(path.read_bytes()[packet_places(path)[5][0] :])
    video = open_video(path)
    assert numbers_in(video) == list(range(12, 50))
    assert "first 7 frames" in video.warnings[0]


@pytest.mark.parametrize("name", ["h264.mp4", "open-groups.mp4", "h265.mp4", "mpeg4.avi", "mjpeg.avi"])
@pytest.mark.parametrize("spared_share", [0, 0.5])
def test_damage_moves_no_other_frame_and_looks_the_same_after_a_seek(tmp_path, name, spared_share):
    path = write_clip(tmp_path / name, **KINDS[name])
    data = bytearray(path.read_bytes())
    for offset, size in packet_places(path)[11:18]:
        start = offset + int(size * spared_share)
        data[start : offset + size] = random.Random(offset).randbytes(offset + size - start)
    path.write_bytes(data)
    video = open_video(path)
    numbers = numbers_in(video)
    assert numbers[:7] + numbers[30:] == [*range(7), *range(30, 50)]
    if not spared_share:  # decoders do not notice all noise inside a picture
        assert "damaged frames" in video.warnings[0]
        assert all(frame.image.any() for frame in video)


def test_stepping_forward_never_seeks_and_positions_are_independent(tmp_path, monkeypatch):
    monkeypatch.undo()
    video = open_video(write_clip(tmp_path / "a.mp4", numbers=range(400), **KINDS["open-groups.mp4"]))
    video[200]
    monkeypatch.setattr(PacketReader, "_seek", lambda *_: pytest.fail("it sought"))
    for step, (early, late) in enumerate(zip(video, video.frames(range(50, 240)), strict=False)):
        frames = early, late, video[201 + step]
        assert [number_of(frame.image) for frame in frames] == [step, 50 + step, 201 + step]


def test_indexing_and_closing(tmp_path):
    with open_video(write_clip(tmp_path / "a.avi", numbers=range(5), **KINDS["uncompressed.avi"])) as video:
        assert (video[-1].index, video[np.int64(-5)].index) == (4, 0)
        video[3].image[:] = 0
        assert number_of(video[3].image) == 3
        for beyond in (5, -6):
            with pytest.raises(IndexError):
                video[beyond]
    with pytest.raises(ScenetuneError, match="closed"):
        video[0]


def test_the_fingerprint_follows_the_content_even_if_the_date_is_put_back(tmp_path):
    path = write_clip(tmp_path / "a.avi", **KINDS["uncompressed.avi"])
    before, status = open_video(path).fingerprint, path.stat()
    assert open_video(path).fingerprint == before
    write_clip(path, numbers=[*range(25), 99, *range(26, 50)], **KINDS["uncompressed.avi"])
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert open_video(path).fingerprint != before


def write_images(folder, numbers):
    folder.mkdir(parents=True)
    for number in numbers:
        (folder / f"{number}.JPG").write_bytes(cv2.imencode(".jpg", numbered_image(number))[1])
    return folder


def test_a_folder_is_in_natural_order_and_a_broken_image_keeps_its_place(tmp_path):
    folder = write_images(tmp_path / "Tür", range(1, 12))
    (folder / "._1.JPG").write_bytes(b"left by a Mac")
    (folder / "5.JPG").write_bytes(b"")
    video = open_video(folder)
    assert numbers_in(video) == [1, 2, 3, 4, 4, 6, 7, 8, 9, 10, 11]
    assert video[3].time is None
    assert video.warnings[0].endswith(": 4.")
    assert numbers_in(open_video(folder / "7.JPG")) == [7]


def test_images_of_two_sizes_are_refused_and_leave_no_output(tmp_path, command):
    folder = write_images(tmp_path / "a", range(3))
    cv2.imwrite(str(folder / "9.png"), numbered_image(6, (320, 192)))
    ending = command("run", folder, "-o", tmp_path / "out.txt")
    assert "9.png is 320x192, and the first image is 160x96" in ending.err
    assert not (tmp_path / "out.txt").exists()


def test_a_sequence_folder(tmp_path):
    write_images(tmp_path / "seq" / "pictures", range(3))
    info = tmp_path / "seq" / "seqinfo.ini"
    info.write_bytes(b"\xef\xbb\xbf[Sequence]\r\nimdir=pictures\r\nframeRate=10\r\nseqLength=4\r\n")
    video = open_video(info.parent)
    assert (len(video), video[2].time) == (3, 0.2)
    assert "lists 4" in video.warnings[0]
    write_images(tmp_path / "elsewhere", range(3))
    info.write_text("[Sequence]\nimDir=../elsewhere\n")
    with pytest.raises(ScenetuneError, match="imDir"):
        open_video(info.parent)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("empty.mp4", ""),
        ("text.avi", "no video"),
        ("broken.png", "no image"),
        ("concat.mp4", "ffconcat version 1.0\nfile other.ts\n"),
        ("list.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\nother.ts\n#EXT-X-ENDLIST\n"),
    ],
)
def test_other_files_and_playlists_are_refused_by_name(tmp_path, name, content):
    write_clip(tmp_path / "other.ts")
    (tmp_path / name).write_text(content)
    with pytest.raises(ScenetuneError, match=name):
        open_video(tmp_path / name)


def test_an_address_is_refused_without_its_password():
    with pytest.raises(ScenetuneError, match="network address") as refusal:
        open_video("rtsp://admin:hunter2@camera.invalid/main")
    assert "hunter2" not in str(refusal.value)


def test_reading_video_does_not_load_numba(tmp_path):
    script = "import sys, scenetune; scenetune.open_video(sys.argv[1])[0]; assert 'numba' not in sys.modules"
    subprocess.run([sys.executable, "-c", script, write_clip(tmp_path / "a.mp4", numbers=range(2))], check=True)


@pytest.mark.parametrize("ending", [".mp4", ".mkv", ".avi"])
def test_a_written_video_plays_back(tmp_path, ending):
    path = tmp_path / f"out{ending}"
    with writing_video(path, (161, 97), 10) as write:
        for number in range(6):
            write(numbered_image(number, (161, 97)), 3 + number / 10)
    assert [number_of(image) for image in plainly_decoded(path)] == list(range(6))
    assert open_video(path)[5].time == pytest.approx(0.5)


def test_the_same_frames_are_written_as_the_same_file(tmp_path):
    path, contents = tmp_path / "out.mp4", set()
    with open_video(DEMO_CLIP) as video:
        frames = list(video.frames(range(30)))
    for _ in range(8):
        with writing_video(path, (160, 96), 25) as write:
            for frame in frames:
                write(frame.image[150:246, 300:460], frame.time)
        contents.add(path.read_bytes())
    assert len(contents) == 1


def test_annotation_marks_boxes_and_polygons_on_a_copy():
    image = np.zeros((100, 200, 3), np.uint8)
    drawn = annotate(image, Detections([[20, 30, 60, 90]], ids=7), [np.array([[120, 10], [190, 10], [190, 90]])])
    assert [drawn[y, x].any() for x, y in [(20, 60), (40, 60), (180, 30), (130, 80)]] == [True, False, True, False]
    assert not image.any()


def test_a_title_that_is_not_unicode_does_no_harm(tmp_path):
    path = write_clip(tmp_path / "door.mkv", prepare=lambda stream: stream.metadata.update(title="Tuer"))
    assert b"Tuer" in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(b"Tuer", "Tür ".encode("latin-1")))
    with open_video(path) as video:
        assert number_of(video[7].image) == 7


def test_seeking_leaves_no_decoder_for_the_garbage_collector(tmp_path):
    gc.collect()
    gc.disable()
    try:
        with open_video(write_clip(tmp_path / "door.mp4")) as video:
            play_and_seek(video)
            assert sum(isinstance(each, Run) for each in gc.get_objects()) in (1, 2)
    finally:
        gc.enable()

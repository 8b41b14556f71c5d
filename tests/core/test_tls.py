"""Cameras on loopback, behind certificates made for the test."""

from contextlib import contextmanager

import pytest
import trustme

from made_cameras import behind_tls, http_camera, rtsp_camera
from made_footage import number_of, write_clip
from scenetune import ScenetuneError
from scenetune.video.live import LiveStream, Patience


@pytest.fixture
def authority(tmp_path, monkeypatch):
    trusted = trustme.CA()
    trusted.cert_pem.write_to_path(tmp_path / "authority.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    return trusted


def first_number(address):
    with LiveStream(address, Patience(timeout=30, give_up_after=0, late_after=1000)) as stream:
        return number_of(next(iter(stream)).image)


@contextmanager
def https_camera(clip):
    with http_camera(clip.read_bytes()) as address:
        yield address


@pytest.mark.parametrize("camera", [https_camera, rtsp_camera])
def test_only_a_trusted_certificate_for_the_host_is_taken_unless_the_address_says_otherwise(
    tmp_path, authority, camera
):
    with camera(write_clip(tmp_path / "a.mkv", numbers=range(7, 40), options={"g": "5", "bf": "0"})) as plain:
        with behind_tls(plain, authority.issue_cert("127.0.0.1")) as address:
            assert first_number(address) == 7
        for certificate in (authority.issue_cert("other.example"), trustme.CA().issue_cert("127.0.0.1")):
            with behind_tls(plain, certificate) as address, pytest.raises(ScenetuneError, match="SSL_CERT_FILE"):
                first_number(address)
        with behind_tls(plain, certificate) as address:
            assert first_number(f"{address}#unverified") == 7


@contextmanager
def trusted_playlist(authority, segment):
    playlist = f"#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\n{segment.split('/video')[0]}/a.ts\n#EXT-X-ENDLIST\n"
    with http_camera(playlist.encode()) as listed, behind_tls(listed, authority.issue_cert("127.0.0.1")) as address:
        yield address.replace("/video", "/a.m3u8")


def test_a_trusted_playlist_plays_unless_its_segments_have_an_untrusted_certificate(tmp_path, authority):
    with https_camera(write_clip(tmp_path / "a.ts", numbers=range(7, 40))) as plain:
        with trusted_playlist(authority, plain) as address:
            assert first_number(address) == 7
        with (
            behind_tls(plain, trustme.CA().issue_cert("127.0.0.1")) as segment,
            trusted_playlist(authority, segment) as address,
            pytest.raises(ScenetuneError, match="Cannot open"),
        ):
            first_number(address)

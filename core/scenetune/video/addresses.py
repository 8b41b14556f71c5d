"""Telling a live source from a file, and naming it without its secrets."""

import os
import re
import sys
from dataclasses import dataclass, field
from typing import Self

from scenetune.errors import ScenetuneError
from scenetune.files import StrPath

# Path() leaves one slash of the two. A scheme has two letters or more, unlike a Windows drive.
_URL = re.compile(r"\s*([a-z][a-z0-9+.-]+):[/\\]+(.*)", re.IGNORECASE | re.DOTALL)
_MISTYPED = re.compile(
    r"""\w\w:[/\\]{2} | ^\W*(rtsp|http)s?[:;/\\\s]    # a scheme in quotes, or with a slip
    | ^\w:(?![/\\]).*@ | ..:.*@ | ;.*@ | @[\w-]+([.:][\w-]+)+/ | @\d+(\.\d+){3}    # a login
    | ^\W*([\w.-]+:\d+|\d+(\.\d+){3}|[\da-f:]+\](:\d+)?)[/?]    # a host with no scheme
    | \?.*= | (pass\w*|pwd?|pas|token|auth|key)=    # a query""",
    re.IGNORECASE | re.DOTALL | re.VERBOSE,
)
_HOST = re.compile(r"([\w.-]+|\[[0-9a-f:.]+\])(:\d{1,5})?", re.IGNORECASE)
_WEBCAM = re.compile(r"webcam:(.*)|(/dev/(?:video\d+|v4l/.+))", re.IGNORECASE)

# What a server's answer may lead to. Without "file", no playlist can make us read one.
_PROTOCOLS = {"rtsp": "rtsp,rtsps,rtp,srtp,tcp,tls,udp", "http": "http,https,httpproxy,tcp,tls,crypto"}
UNVERIFIED = "#unverified"


def is_live(source: StrPath) -> bool:
    """Whether it is meant as a network address or a webcam. A mistyped one must not be named as a missing file."""
    text = os.fspath(source)
    if _WEBCAM.fullmatch(text):
        return True
    return bool(_URL.match(text) or _MISTYPED.search(text)) and not os.path.lexists(text)


def shown(source: StrPath) -> str:
    """Of an address, only the scheme, host and port: cameras also take passwords in the path and the query."""
    text = os.fspath(source)
    if not is_live(text) or _WEBCAM.fullmatch(text):
        return text
    if not (url := _URL.match(text)):
        return "***"
    authority, *rest = re.split(r"[/\\?#]", url[2], maxsplit=1)
    host = authority.rpartition("@")[2]
    # With an @ further on, what looks like the host may be a piece of the password.
    return f"{url[1].lower()}://{host if _HOST.fullmatch(host) and '@' not in ''.join(rest) else '***'}"


@dataclass(frozen=True)
class Address:
    """How FFmpeg is to open a live source."""

    name: str  # safe to show and to store
    target: str = field(repr=False)
    format: str | None
    options: dict[str, str]
    verified: bool = False  # it is encrypted, and its certificate must hold

    @classmethod
    def of(cls, source: str) -> Self:
        if webcam := _WEBCAM.fullmatch(source):
            return cls(source, *_device(webcam[1] or webcam[2] or "0"), {})
        url = _URL.match(source)
        family = url[1].lower().removesuffix("s") if url else None
        if url is None or family not in _PROTOCOLS:
            raise ScenetuneError(
                f"The source {shown(source)} is no file, and no address that Scenetune reads. "
                "Start it with rtsp://, rtsps://, http://, https:// or webcam:, with no quote mark before that."
            )
        options = {"protocol_whitelist": _PROTOCOLS[family], "analyzeduration": "500000"}
        if family == "rtsp":
            options |= {"rtsp_transport": "tcp", "allowed_media_types": "video"}  # over UDP, a lost packet smears
        scheme, rest = url[1].lower(), url[2].strip()
        checks = not rest.endswith(UNVERIFIED)
        # Without TLS too, since a server can redirect to it.
        options |= {"tls_verify": "1", "ca_file": _authorities()} if checks else {"tls_verify": "0"}
        target = f"{scheme}://{rest.removesuffix(UNVERIFIED)}"
        return cls(shown(source), target, None, options, checks and scheme != family)

    @property
    def advice(self) -> str:
        """For when it cannot be opened."""
        if self.format is not None:
            return "Check that it is plugged in and not in use."
        return (
            "Check the address, the user name and password, and that the camera is on. "
            "In a password, write @ / ? # % as %40 %2F %3F %23 %25."
        ) + self.verified * (
            " Its certificate must be trusted, or be the file that SSL_CERT_FILE names. "
            f"To do without that check, end the address in {UNVERIFIED}."
        )


def _authorities() -> str:
    """The system's, or SSL_CERT_FILE. Where the system keeps them in no file, Mozilla's."""
    import ssl

    import certifi

    return ssl.get_default_verify_paths().cafile or certifi.where()


def _device(webcam: str) -> tuple[str, str]:
    system: str = sys.platform
    if system == "darwin":
        return f"{webcam}:none", "avfoundation"
    if system != "win32":
        return f"/dev/video{webcam}" if webcam.isdecimal() else webcam, "v4l2"
    if webcam.isdecimal():
        raise ScenetuneError("Windows knows a webcam by its name. Write it as webcam:NAME, from the Device Manager.")
    return f"video={webcam}", "dshow"

"""Noticing that footage has changed, without reading all of it."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

SAMPLE_BYTES = 1 << 18


def fingerprint(files: Sequence[Path], *reading: object) -> str:
    """A digest of the files' sizes, dates and outer bytes, and of `reading`: whatever else decides the frames."""
    digest = hashlib.sha256(repr(reading).encode())
    for file in files:
        status = file.stat()
        # Unlike the time of modification, the time of change cannot be set back.
        digest.update(repr((file.name, status.st_size, status.st_mtime_ns, status.st_ctime_ns)).encode())
    with files[0].open("rb") as first, files[-1].open("rb") as last:
        last.seek(max(0, status.st_size - SAMPLE_BYTES))
        digest.update(first.read(SAMPLE_BYTES) + last.read(SAMPLE_BYTES))
    return digest.hexdigest()[:32]

"""A hidden file beside each finished output of a batch, which lets the batch resume."""

import hashlib
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

from scenetune.errors import ScenetuneError
from scenetune.files import replacing


class Receipt:
    """It holds only while the output, and everything that decided it, are as they were."""

    def __init__(self, output: Path, *deciding: object) -> None:
        self._output, self._path = output, output.with_name(f".{output.name}.done")
        self._deciding = repr((version("scenetune"), deciding)).encode()

    def _digest(self) -> bytes:
        with self._output.open("rb") as file:
            return hashlib.file_digest(file, lambda: hashlib.sha256(self._deciding)).hexdigest().encode()

    def holds(self) -> bool:
        with suppress(OSError):
            return self._path.read_bytes() == self._digest()
        return False

    def write(self) -> None:
        """Without its receipt an output is only made again, so a failure here is no error."""
        with suppress(OSError, ScenetuneError), replacing(self._path) as scratch:
            scratch.write_bytes(self._digest())

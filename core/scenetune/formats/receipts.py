"""A hidden file beside an output, which shows that it is ours and unchanged."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from scenetune.errors import ScenetuneError
from scenetune.files import StrPath, replacing


class Receipt:
    """It holds only while the output, and everything that decided it, are as they were."""

    def __init__(self, output: Path, *deciding: object) -> None:
        self._output, self._path = output, output.parent / f".{output.name}.done"
        self._deciding = repr(deciding).encode()

    def _digest(self) -> bytes:
        with self._output.open("rb") as file:
            return hashlib.file_digest(file, lambda: hashlib.sha256(self._deciding)).hexdigest().encode()

    def holds(self) -> bool:
        with suppress(OSError):
            return self._path.read_bytes() == self._digest()
        return False

    def write(self) -> None:
        """An output is whole without its receipt, so a failure here is no error."""
        with suppress(OSError, ScenetuneError), replacing(self._path) as scratch:
            scratch.write_bytes(self._digest())


@contextmanager
def exporting(path: StrPath, subject: str) -> Iterator[None]:
    """Only an untouched export of the same subject may be replaced. Content cannot tell it from somebody's work."""
    file = Path(path).resolve()
    receipt = Receipt(file, subject)
    if file.is_file() and file.stat().st_size and not receipt.holds():
        raise ScenetuneError(
            f"{path} exists and is not an unchanged export of {subject}, so replacing it could lose work. "
            "Choose another name, or delete it first."
        )
    yield
    receipt.write()

"""What is known of a file on disk, to tell unsaved changes here from changes that someone else made there."""

from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path


def digest_of(path: Path | None) -> str | None:
    with suppress(OSError):
        return sha256(path.read_bytes()).hexdigest() if path else None
    return None


@dataclass(frozen=True)
class SavedFile:
    value: object  # what was read or written; the work is unsaved while it differs
    path: Path | None = None  # None where Save must ask for a place
    digest: str | None = None

    @classmethod
    def of(cls, value: object, path: Path | None) -> SavedFile:
        return cls(value, path and path.absolute(), digest_of(path))

    @property
    def changed_on_disk(self) -> bool:
        """A file that is gone has nothing to lose."""
        return digest_of(self.path) not in (None, self.digest)

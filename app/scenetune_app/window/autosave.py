"""Keeps a copy of unsaved work, and offers back what a crash left behind."""

from PySide6.QtCore import QObject, QTimer

from scenetune.errors import ScenetuneError
from scenetune_app.jobs.worker import Job, Worker
from scenetune_app.state.bench import Bench
from scenetune_app.state.recovery import Draft, DraftFolder
from scenetune_app.widgets.banner import Banner
from scenetune_app.window.files import KINDS, Files

_DELAY_MS = 1000


class Autosave(QObject):
    def __init__(self, bench: Bench, files: Files, offer: Banner) -> None:
        super().__init__(files)
        self._bench, self._files, self._offer = bench, files, offer
        self._folder = DraftFolder()
        self._worker = Worker("autosaving", self)
        self._worker.failed.connect(bench.results.failed)
        self._timer = QTimer(self, singleShot=True, interval=_DELAY_MS)
        self._timer.timeout.connect(self._save)
        bench.document.changed.connect(self._schedule)
        files.changed.connect(self._schedule)
        self._abandoned: DraftFolder | None = None
        self._offer_abandoned()

    @property
    def busy(self) -> bool:
        return self._timer.isActive() or self._worker.busy

    def close(self) -> None:
        """A draft that was offered and not answered is offered again next time."""
        self._timer.stop()
        self._worker.close()
        self._folder.discard()
        if self._abandoned:
            self._abandoned.release()

    def _schedule(self) -> None:
        if not self._timer.isActive():
            self._timer.start()

    def _save(self) -> None:
        files = self._files
        digests: dict[str, str | None] = {kind: files.saved[kind].digest for kind in KINDS}
        draft = Draft(self._bench.document.work, files.paths, digests, files.unsaved()) if files.unsaved() else None
        self._worker.submit(_store(self._folder, draft), bool)

    def _offer_abandoned(self) -> None:
        self._abandoned = DraftFolder.abandoned()
        if self._abandoned:
            text = "Scenetune was stopped with unsaved work."
            self._offer.tell(text, {"Recover": self._recover, "Discard": self._discard})

    def _discard(self) -> None:
        if self._abandoned:
            self._abandoned.discard()
        self._offer_abandoned()

    def _recover(self) -> None:
        if self._abandoned is None or not self._files.may_drop():
            self._offer.show()
            return
        try:
            draft = self._abandoned.read()
        except ScenetuneError as error:
            self._bench.results.failed.emit(str(error))
            return
        self._files.resume(draft)
        # The draft's folder becomes this window's, so that there is no moment without a copy.
        self._worker.wait()
        self._folder.discard()
        self._folder, self._abandoned = self._abandoned, None


def _store(folder: DraftFolder, draft: Draft | None) -> Job[bool]:
    if draft:
        folder.write(draft)
    else:
        folder.discard()
    yield None

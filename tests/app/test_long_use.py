"""What only shows after hours in the window."""

import subprocess
import sys

SEEKS_AMONG_SIGNALS = """
import av
from PySide6.QtCore import QObject, Signal
import scenetune.video
from scenetune_resources import DEMO_CLIP

class Sender(QObject):
    sent = Signal(object)

sender, container = Sender(), av.open(str(DEMO_CLIP))
sender.sent.connect(lambda _: None)
for _ in range(100_000):
    container.seek(0)
    sender.sent.emit(None)
"""


def test_the_decoder_and_qt_do_not_use_up_the_references_to_none():
    done = subprocess.run([sys.executable, "-c", SEEKS_AMONG_SIGNALS], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")

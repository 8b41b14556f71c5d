"""The core's advice names options of the command line. The window has controls in their place."""

from scenetune.errors import OptionError, OptionNote, ScenetuneError

_ADVICE = {
    "--camera": "More options can choose another.",
    "--class": "Choose the class on the Detect page.",
    "--detections": "Open stored boxes on the Detect page.",
    "--detections-size": "If they were made at another size, give it as Made at size on the Detect page.",
    "--first-frame": "Set First frame on the Detect page.",
    "--label": "More options can choose the class.",
    "--motion-masks": "More options can take them.",
    "--part-class": "Choose the part class on the Detect page.",
    "--part-detections": "Open a file of parts on the Detect page, or clear the part class.",
    "--size": "Open the camera's clip first.",
    "--source": "Open their clip first.",
}


def in_window_words(message: str | ScenetuneError) -> str:
    if isinstance(message, OptionError | OptionNote) and message.option in _ADVICE:
        return f"{message.fact} {_ADVICE[message.option]}"
    return str(message)

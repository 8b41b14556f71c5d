"""The core's advice names options of the command line. The window has controls in their place."""

_CONTROLS = {
    "Give them with --detections, or as detections= in Python.": "Open them on the Detect page.",
    "Give the parts with --part-detections.": "Open a file of parts on the Detect page, or clear the part class.",
    "and use --detections.": "and open them as detections.",
    "Add --detections-size 1x1.": "Set Made at size to 1x1 on the Detect page.",
    "with --detections-size.": "as Made at size on the Detect page.",
    "with --part-class.": "as the part class on the Detect page.",
    "with --class.": "as the class on the Detect page.",
    "with --first-frame.": "as First frame on the Detect page.",
    "Correct --first-frame.": "Correct First frame on the Detect page.",
    "Give it with --size, such as 1280x720.": "Open the camera's clip first.",
    "Give the footage with --source, or --size.": "Open their clip first.",
    "Give the footage with --source.": "Open their clip first.",
    "Give --camera and --label as numbers.": "Give the camera and the class as numbers.",
    "--motion-masks takes them.": "More options can take them.",
    "--label chooses": "More options can choose",
    "--camera chooses": "More options can choose",
}


def in_window_words(message: str) -> str:
    for option, control in _CONTROLS.items():
        message = message.replace(option, control)
    return message

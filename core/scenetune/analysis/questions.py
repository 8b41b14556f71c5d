"""Faults that one more option would mend, as questions for a program that has no command line."""

import re
from dataclasses import dataclass
from pathlib import Path

from scenetune.errors import ScenetuneError
from scenetune.formats import mot, read_labels

_CHOICE = re.compile(r"(.*) Choose from (.*?)(?: and more)? with --([a-z-]+)\.", re.DOTALL)
_FIXED_CHOICES = {
    " Say which with --first-frame.": ("first_frame", ("1", "0")),
    " Add --detections-size 1x1.": ("detections_size", ("1x1",)),
}
_NO_SUCH_CLASS = "\0"


@dataclass(frozen=True)
class Question:
    option: str  # with underscores, as in "part_class"
    fault: str
    choices: tuple[str, ...]  # a long list is cut short, so other answers may be right too


def question_in(error: ScenetuneError) -> Question | None:
    message = str(error)
    for ending, (option, choices) in _FIXED_CHOICES.items():
        if message.endswith(ending):
            return Question(option, message.removesuffix(ending), choices)
    if match := _CHOICE.fullmatch(message):
        choices = tuple(re.sub(r" \(\d+\)$", "", choice) for choice in match[2].split(", "))
        return Question(match[3].replace("-", "_"), match[1], choices)
    return None


def label_classes(path: Path) -> tuple[str, ...]:
    """Those that an annotation tool's file names. MOTChallenge's own classes need no choice."""
    if path.suffix.lower() in mot.ENDINGS or (path / "gt").is_dir():
        return ()
    try:
        read_labels(path, _NO_SUCH_CLASS)
    except ScenetuneError as error:
        if (question := question_in(error)) and question.option == "label":
            return question.choices
    return ()

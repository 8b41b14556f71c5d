"""The key file of DeepStream's nvdsanalytics element."""

import configparser
import json
import re

import numpy as np

from scenetune.errors import OptionError, OptionNote, ScenetuneError
from scenetune.files import StrPath, read_text
from scenetune.formats.polygons.parts import Choices, Export, Imported, keys_for, quoted

_GROUP = "roi-filtering-stream-"
_OTHER_RULES = ("overcrowding", "line-crossing", "direction-detection")
# Our own comment, which keeps the name that a key cannot hold.
_NAME_COMMENT = re.compile(r'^# (roi-\w+) is ("(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u[0-9a-f]{4})*")$', re.MULTILINE)


class _KeyFile(configparser.ConfigParser):
    def optionxform(self, optionstr: str) -> str:
        """What follows "roi-" is a name, and keeps its case."""
        return f"roi-{optionstr[4:]}" if optionstr.lower().startswith("roi-") else optionstr.lower()


def read(path: StrPath, choices: Choices) -> Imported:
    lines = [line.strip() for line in read_text(path, "DeepStream file").splitlines()]
    parser = _KeyFile(interpolation=None, strict=False, delimiters=["="], comment_prefixes=["#"])
    try:
        parser.read_file(lines)
        groups = {name.lower(): parser[name] for name in parser.sections()}
        streams = [name.removeprefix(_GROUP) for name in groups if name.startswith(_GROUP)]
        if not streams:
            raise ScenetuneError(f"{path} has no [{_GROUP}N] group. Choose an nvdsanalytics file that has one.")
        stream = choices.camera or streams[0]
        if stream not in streams:
            advice = f"Choose from {', '.join(streams)} with --camera."
            raise OptionError(f"{path} has no stream {stream}.", advice, "--camera", streams)
        group, properties = groups[_GROUP + stream], groups.get("property", parser["DEFAULT"])
        width, height = (properties.getint(f"config-{side}", 0) for side in ("width", "height"))
        settings = {
            "enabled": group.getboolean("enable", False),
            "kind": "exclude" if group.getboolean("inverse-roi", False) else "keep-only",
        }
    except ScenetuneError:
        raise
    except (configparser.Error, ValueError) as error:
        cause = str(error).splitlines()[0].rstrip(".")
        raise ScenetuneError(f"{path} is not an nvdsanalytics key file: {cause}. Repair it.") from error
    classes = re.findall(r"-?\d+", group.get("class-id", "")) or ["-1"]
    applies = not {"-1", *(choices.label or choices.scene_class or "").split(";")}.isdisjoint(classes)
    size_wh = choices.size_for(path, (width, height) if min(width, height) > 0 else None)
    found = Imported(path, size_wh)
    names = {key: json.loads(name) for key, name in _NAME_COMMENT.findall("\n".join(lines))}
    for key, value in group.items():
        if key.startswith("roi-"):
            try:
                pixels = np.array(value.strip("; ").split(";"), float).reshape(-1, 2)
            except ValueError:
                raise ScenetuneError(f"{key} in {path} is not x;y pairs of numbers. Correct it.") from None
            found.add(names.get(key, key[4:]), pixels / size_wh, settings if applies else settings | {"enabled": False})
    if len(streams) > 1 and choices.camera is None:
        fact = f"This is stream {stream} of {', '.join(streams)}."
        found.notes.append(OptionNote.of(fact, "--camera chooses another.", "--camera"))
    if not settings["enabled"]:
        found.notes.append("The group is not enabled, so its polygons are switched off.")
    elif not applies:
        fact = f"The polygons are for class-id {';'.join(classes)} only, so they are switched off."
        found.notes.append(OptionNote.of(fact, "--label gives your class's number.", "--label"))
    if others := [rule for rule in _OTHER_RULES if f"{rule}-stream-{stream}" in groups]:
        found.notes.append(f"The rules for {' and '.join(others)} are left out.")
    return found


def write(export: Export) -> str:
    """For every class, -1, unless told. The scene's number for its class may be another model's."""
    stream, classes = export.choices.camera or "0", export.choices.label or "-1"
    if not stream.isdecimal() or not re.fullmatch(r"-1|\d+(;\d+)*", classes):
        raise ScenetuneError(
            "DeepStream knows streams and classes by number. Give the camera and the class as numbers."
        )
    export.keep_plain_tests("DeepStream")
    excludes = export.keep_one_kind("a stream's polygons must all exclude or all keep")
    width, height = export.choices.size_for("The scene")
    placed = export.placed((width, height))
    rule = "every one of these names" if excludes else "any of these names"
    export.losses.append(f"nvdsanalytics only tags objects. Your application must keep those with {rule} in roiStatus.")
    if excludes and len(placed) > 1:
        export.losses.append("NVIDIA does not document how several inverse polygons combine. Check it on your stream.")
    lines = [*(f"# {loss}" for loss in export.losses), "", "[property]", "enable=1"]
    lines += [f"config-width={width}", f"config-height={height}"]
    if placed:  # a group without a polygon does not parse
        lines += ["", f"[{_GROUP}{int(stream)}]", "enable=1", f"inverse-roi={int(excludes)}", f"class-id={classes}"]
    for key, (zone, points) in zip(keys_for(zone.name for zone, _ in placed), placed, strict=True):
        lines += [f"# roi-{key} is {quoted(zone.name)}", f"roi-{key}={';'.join(map(str, points.ravel()))}"]
    return "\n".join(lines) + "\n"

"""CVAT's XML 1.1, for video and for images."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from scenetune.arrays import Size
from scenetune.classes import Kind
from scenetune.detections import NO_ID
from scenetune.errors import ScenetuneError
from scenetune.files import StrPath
from scenetune.formats.drawn.shapes import OWN_KEY, Picture, Shape, corners, ellipse
from scenetune.formats.labels import MAX_SPELT_OUT

_EDGES = ("xtl", "ytl", "xbr", "ybr")
_SHAPES = ("box", "polygon", "ellipse", "mask", "polyline", "points")
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def recognises(root: Element) -> bool:
    return root.tag == "annotations"


def read(root: Element, path: StrPath) -> list[Picture]:
    """Each image, or each frame that the task showed. With a frame step, the others are unlabelled."""
    if len(root.findall("meta/project/tasks/task")) > 1:
        raise ScenetuneError(f"{path} is a CVAT project, which renumbers frames. Export one task.")
    try:
        if images := root.findall("image"):
            return [_image(node) for node in images]
        return _frames(root)
    except (KeyError, ValueError, OverflowError, RecursionError) as error:
        fault = f"{error} is missing" if isinstance(error, KeyError) else str(error)
        raise ScenetuneError(f"Cannot use the CVAT file {path}: {fault}. Export it again as CVAT 1.1.") from error


def _size(width: str | None, height: str | None) -> Size | None:
    size_wh = int(width or 0), int(height or 0)
    return size_wh if min(size_wh) > 0 else None


def _frame_number(text: str) -> int:
    if not 0 <= int(text) <= MAX_SPELT_OUT:
        raise ValueError(f"frame {text} is not from 0 to {MAX_SPELT_OUT:,}")
    return int(text)


def _image(node: Element) -> Picture:
    shapes = [_shape(each, each.get("label", ""), NO_ID) for each in node if each.tag in _SHAPES]
    size_wh = _size(node.get("width"), node.get("height"))
    return Picture(node.get("name", ""), size_wh, shapes, _frame_number(node.attrib["id"]))


def _frames(root: Element) -> list[Picture]:
    size_wh = _size(root.findtext(".//original_size/width"), root.findtext(".//original_size/height"))
    used = [_frame_number(node.attrib["frame"]) for node in root.iterfind("track/*[@frame]")]
    start = _frame_number(root.findtext("meta//start_frame") or "0")
    stride = re.search(r"step\s*=\s*([1-9]\d*)", root.findtext("meta//frame_filter") or "")
    step, count = int(stride[1]) if stride else 1, int(root.findtext("meta/*/size") or 0)
    last = root.findtext("meta//stop_frame") or str(start + (count - 1) * step if count else max(used, default=0))
    shown = range(start, _frame_number(last) + 1, step)
    pictures = {frame: Picture("", size_wh, [], frame) for frame in shown}
    room = MAX_SPELT_OUT
    for track in root.iterfind("track"):
        for frame, shape in _track(track, shown):
            pictures.setdefault(frame, Picture("", size_wh, [], frame)).shapes.append(shape)
            if (room := room - 1) < 0:
                raise ValueError(f"it has more than {MAX_SPELT_OUT:,} shapes")
    return [pictures[frame] for frame in sorted(pictures)]


def _track(track: Element, shown: range) -> Iterator[tuple[int, Shape]]:
    """A shape lasts until the next, and moves towards it. One that is "outside" marks an absence."""
    nodes = sorted((node for node in track if node.tag in _SHAPES), key=lambda node: int(node.attrib["frame"]))
    keys = [
        (int(node.attrib["frame"]), _shape(node, track.get("label", ""), int(track.attrib["id"]))) for node in nodes
    ]
    for node, (frame, shape), following in zip_longest(nodes, keys, keys[1:]):
        if node.get("outside") == "1":
            continue
        yield frame, shape
        end, goal = following or (shown.stop, shape)
        moves = goal.points.shape == shape.points.shape and (goal.points != shape.points).any()
        for between in range(frame + shown.step, end, shown.step):
            share = (between - frame) / (end - frame)
            yield (
                between,
                replace(shape, points=shape.points + share * (goal.points - shape.points)) if moves else shape,
            )


def _shape(node: Element, label: str, track: int) -> Shape:
    def numbers(*names: str) -> list[float]:
        return [float(node.attrib[name]) for name in names]

    if node.tag == "box":
        points = corners(numbers(*_EDGES))
    elif node.tag == "mask":
        left, top, width, height = numbers("left", "top", "width", "height")
        points = corners([left, top, left + width, top + height])
    elif node.tag == "ellipse":
        points = ellipse(numbers("cx", "cy"), numbers("rx", "ry"))
    else:
        points = np.array(re.split("[,;]", node.attrib["points"].strip("; ")), float).reshape(-1, 2)
    if angle := np.radians(float(node.get("rotation", 0))):
        turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
        points = (points - points.mean(axis=0)) @ turn + points.mean(axis=0)
    values = {each.get("name", "").lower(): (each.text or "").strip() for each in node.iterfind("attribute")}
    settings = json.loads(values.get(OWN_KEY) or "{}")
    return Shape(
        Kind(name=label or None),
        "box" if node.tag in ("box", "mask") else "area" if node.tag in ("polygon", "ellipse") else "line",
        points,
        any(values.get(flag, "").lower() == "true" for flag in ("ignore", "ignored", "difficult")),
        int(values.get("track_id") or NO_ID) if track == NO_ID else track,
        settings if isinstance(settings, dict) else None,
    )


def write(pictures: Sequence[Picture], as_video: bool) -> str:
    """A video's task runs from the first picture to the last, in the largest step that reaches them all."""
    frames = [picture.frame or 0 for picture in pictures]
    step = int(np.gcd.reduce(np.diff(frames))) if as_video and len(frames) > 1 else 1
    shown = range(frames[0], frames[-1] + 1, step)
    width, height = pictures[0].size_wh or (0, 0)
    root = Element("annotations")
    _fill(root, version="1.1")
    task = SubElement(SubElement(root, "meta"), "task")
    _fill(task, size=len(shown if as_video else pictures), mode="interpolation" if as_video else "annotation")
    _fill(task, start_frame=frames[0], stop_frame=frames[-1], frame_filter=f"step={step}" if step > 1 else "")
    _fill(SubElement(task, "original_size"), width=width, height=height)
    declared: dict[str, set[str]] = {}
    for shape in (shape for picture in pictures for shape in picture.shapes):
        declared.setdefault(shape.kind.name or "", set()).update(_attributes(shape, as_video))
    labels = SubElement(task, "labels")
    for name, attributes in declared.items():
        listed = SubElement(_fill(SubElement(labels, "label"), name=name), "attributes")
        for attribute in sorted(attributes):
            kind, default = ("checkbox", "false") if attribute == "ignored" else ("text", "")
            _fill(
                SubElement(listed, "attribute"),
                name=attribute,
                mutable=True,
                input_type=kind,
                default_value=default,
                values=default,
            )
    if as_video:
        _add_tracks(root, pictures, shown)
    else:
        for frame, picture in zip(frames, pictures, strict=True):
            image = SubElement(root, "image", id=str(frame), name=picture.name, width=str(width), height=str(height))
            for shape in picture.shapes:
                _add_shape(image, shape, False, label=shape.kind.name or "")
    ElementTree.indent(root)
    return _NOT_IN_XML.sub("\ufffd", ElementTree.tostring(root, "utf-8", xml_declaration=True).decode()) + "\n"


def _add_tracks(root: Element, pictures: Sequence[Picture], shown: range) -> None:
    """CVAT keeps only key frames, and carries a shape on until it is "outside"."""
    tracks: dict[int, dict[int, Shape]] = {}
    spare = 1 + max((shape.track for picture in pictures for shape in picture.shapes), default=NO_ID)
    for picture in pictures:
        for shape in picture.shapes:
            frame, number = picture.frame or 0, shape.track
            if number == NO_ID or frame in tracks.get(number, ()):
                number, spare = spare, spare + 1
            tracks.setdefault(number, {})[frame] = shape
    for number, shapes in tracks.items():
        track = SubElement(root, "track", id=str(number), label=next(iter(shapes.values())).kind.name or "")
        for frame, shape in shapes.items():
            _add_shape(track, shape, True, frame=str(frame), outside="0", keyframe="1")
            if (after := frame + shown.step) not in shapes and (after in shown or len(shown) == 1):
                _add_shape(track, shape, True, frame=str(after), outside="1", keyframe="1")


def _attributes(shape: Shape, in_track: bool) -> dict[str, str]:
    attributes = {"ignored": str(shape.ignored).lower()} if shape.form == "box" else {}
    if shape.settings:
        attributes[OWN_KEY] = json.dumps(shape.settings)
    if shape.track != NO_ID and not in_track:
        attributes["track_id"] = str(shape.track)
    return attributes


def _add_shape(parent: Element, shape: Shape, in_track: bool, **facts: str) -> None:
    if shape.form == "box":
        tag, place = "box", {edge: f"{value:.2f}" for edge, value in zip(_EDGES, shape.xyxy, strict=True)}
    else:
        tag, place = "polygon", {"points": ";".join(f"{x:.2f},{y:.2f}" for x, y in shape.points)}
    node = SubElement(parent, tag, facts | {"occluded": "0"} | place)
    for name, value in _attributes(shape, in_track).items():
        SubElement(node, "attribute", name=name).text = value


def _fill(parent: Element, **children: object) -> Element:
    for tag, value in children.items():
        SubElement(parent, tag).text = str(value)
    return parent

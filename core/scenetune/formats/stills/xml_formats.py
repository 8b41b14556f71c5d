"""dlib's imglab and Pascal VOC. Both raise KeyError or ValueError."""

from xml.etree.ElementTree import Element

from scenetune.classes import Kind
from scenetune.formats.drawn.shapes import Picture, Shape, corners


def _is_set(text: str | None) -> bool:
    return (text or "").strip().lower() in ("1", "true", "yes")


def imglab(root: Element) -> list[Picture]:
    def shape(box: Element) -> Shape:
        left, top, width, height = (float(box.attrib[key]) for key in ("left", "top", "width", "height"))
        ignored = _is_set(box.get("ignore"))
        kind = Kind.of(box.findtext("{*}label") or ("ignore" if ignored else None))
        return Shape(kind, "box", corners([left, top, left + width, top + height]), ignored)

    images = root.iterfind(".//{*}image")
    return [Picture(image.attrib["file"], None, list(map(shape, image.iterfind("{*}box")))) for image in images]


def voc(root: Element) -> list[Picture]:
    """Corners are taken as they stand, as today's labelling tools write them. Difficult objects are ignored."""

    def shape(node: Element) -> Shape:
        values = {child.tag.rpartition("}")[2]: child.text or "" for child in node.iterfind("{*}bndbox/*")}
        points = corners([float(values[key]) for key in ("xmin", "ymin", "xmax", "ymax")])
        return Shape(Kind.of(node.findtext("{*}name")), "box", points, _is_set(node.findtext("{*}difficult")))

    width, height = (round(float(root.findtext(f"{{*}}size/{{*}}{side}") or 0)) for side in ("width", "height"))
    size_wh = (width, height) if min(width, height) > 0 else None  # some tools write zeros
    return [
        Picture((root.findtext("{*}filename") or "").strip(), size_wh, list(map(shape, root.iterfind("{*}object"))))
    ]

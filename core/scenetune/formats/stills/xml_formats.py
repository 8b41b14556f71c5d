"""dlib's imglab and Pascal VOC. Both add to an album, and raise KeyError or ValueError."""

from functools import lru_cache
from xml.etree.ElementTree import Element

from scenetune.classes import Kind
from scenetune.formats.drawn import Album, Picture

_kind_of = lru_cache(maxsize=4096)(Kind.of)


def _is_set(text: str | None) -> bool:
    return (text or "").strip().lower() in ("1", "true", "yes")


def add_imglab(album: Album, root: Element) -> None:
    for image in root.iter("image"):
        album.pictures.append(Picture(image.attrib["file"], None))
        for box in image.findall("box"):
            left, top, width, height = (float(box.attrib[key]) for key in ("left", "top", "width", "height"))
            ignored = _is_set(box.get("ignore"))
            kind = _kind_of(box.findtext("label") or ("ignore" if ignored else None))
            album.add(kind, (left, top, left + width, top + height), ignored)


def add_voc(album: Album, root: Element) -> None:
    """Corners are taken as they stand, as today's labelling tools write them. Difficult objects are ignored."""
    width, height = (round(float(root.findtext(f"size/{side}") or 0)) for side in ("width", "height"))
    size_wh = (width, height) if min(width, height) > 0 else None  # some tools write zeros
    album.pictures.append(Picture((root.findtext("filename") or "").strip(), size_wh))
    for node in root.findall("object"):
        edges = {edge.tag: edge.text or "" for box in node.findall("bndbox") for edge in box}
        xyxy = [float(edges[key]) for key in ("xmin", "ymin", "xmax", "ymax")]
        album.add(_kind_of(node.findtext("name")), xyxy, _is_set(node.findtext("difficult")))

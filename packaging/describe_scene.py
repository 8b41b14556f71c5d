"""Writes the scene's JSON Schema and its reference page from the model. Run it after changing a setting."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from pydantic.fields import FieldInfo
from pydantic_core import PydanticUndefined, to_jsonable_python

from scenetune.scene import Scene
from scenetune.scene.fields import Settings, block_in

ROOT = Path(__file__).parents[1]
SCHEMA = ROOT / "resources" / "scenetune_resources" / "scene.schema.json"
PAGE = ROOT / "docs" / "parameters.md"

INTRODUCTION = """# Parameters

Every setting of a [scene](scene.md), with its default. `packaging/describe_scene.py` writes this page from the model.
"""


def schema() -> str:
    content = Scene.model_json_schema()
    content["properties"] = {"$schema": {"type": "string"}} | content["properties"]
    header = {"$schema": "https://json-schema.org/draft/2020-12/schema", "required": ["format_version"]}
    return json.dumps(header | content, indent=1) + "\n"


def _allowed(field: FieldInfo) -> str:
    if get_origin(field.annotation) is Literal:
        return ", ".join(f"`{choice}`" for choice in get_args(field.annotation))
    limits = [getattr(rule, name) for rule in field.metadata for name in ("ge", "le") if hasattr(rule, name)]
    unit = field.json_schema_extra.get("unit", "") if isinstance(field.json_schema_extra, dict) else ""
    return " ".join(filter(None, [" to ".join(f"{limit:g}" for limit in limits), str(unit)]))


def _rows(path: str, field: FieldInfo, default: Any) -> Iterator[str]:
    block = block_in(field.annotation)
    if not isinstance(default, Settings):
        shown = "" if default is PydanticUndefined else f"`{json.dumps(to_jsonable_python(default))}`"
        yield f"| `{path}` | {shown if len(shown) < 40 else ''} | {_allowed(field)} | {field.description} |"
    if block and path != "scan.region.perspective":  # it has the same fields as `perspective`
        for name, inner in block.model_fields.items():
            yield from _rows(f"{path}.{name}", inner, getattr(default, name, inner.default))


def page() -> str:
    head = "| Setting | Default | Range | Meaning |\n|---|---|---|---|\n"
    sections: dict[str, list[str]] = {"General": []}
    for name, field in Scene.model_fields.items():
        title = str(field.title) if block_in(field.annotation) else "General"
        sections.setdefault(title, []).extend(_rows(name, field, field.default))
    return INTRODUCTION + "".join(
        f"\n## {title}\n\n{head}" + "\n".join(rows) + "\n" for title, rows in sections.items()
    )


if __name__ == "__main__":
    SCHEMA.write_text(schema(), encoding="utf-8")
    PAGE.write_text(page(), encoding="utf-8")

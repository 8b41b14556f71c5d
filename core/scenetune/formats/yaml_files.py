"""Parsing YAML as plain data of a bounded size."""

from functools import cache
from typing import Any, ClassVar

import yaml

from scenetune.errors import ScenetuneError
from scenetune.files import StrPath, read_text

MAX_VALUES = 1_000_000  # once aliases are spelt out


class _Loader(yaml.SafeLoader):
    """Leaves every value as text, so that a zone or a class named `no` or `007` keeps its name."""

    yaml_implicit_resolvers: ClassVar = {  # type: ignore[misc]
        start: [(tag, pattern) for tag, pattern in resolvers if tag.endswith((":null", ":merge"))]
        for start, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }


def read_yaml(path: StrPath, kind: str) -> Any:
    text = read_text(path, kind)
    try:
        loader = _Loader(text)
        root = loader.get_single_node()
        if _count_values(root) <= MAX_VALUES:
            return root and loader.construct_document(root)
    except (yaml.YAMLError, RecursionError, ValueError, KeyError, AttributeError) as error:  # the last three from tags
        # The parser's own words would quote the line, which may hold a password.
        mark = getattr(error, "problem_mark", None)
        place = f" near line {mark.line + 1}" if mark else ""
        raise ScenetuneError(f"{path} is not valid YAML{place}. Repair it.") from None
    raise ScenetuneError(f"{path} has more than {MAX_VALUES:,} values once its aliases are spelt out. Use fewer.")


def _count_values(root: yaml.Node | None) -> int:
    @cache
    def count(node: yaml.Node | None) -> int:
        if isinstance(node, yaml.MappingNode):
            return 1 + sum(count(key) + count(value) for key, value in node.value)
        return 1 + sum(map(count, node.value)) if isinstance(node, yaml.SequenceNode) else 1

    return count(root)

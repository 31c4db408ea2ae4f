"""Reading `_quarto.yml`, with its active profiles laid over it as Quarto does."""

import os
import re
from functools import reduce
from pathlib import Path
from typing import Any

import yaml

from analysis.errors import Problem

PROFILE = "QUARTO_PROFILE"


class _Loader(yaml.BaseLoader):
    """Loads every scalar as text, so that an author called No stays one."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        keys = [key.value for key, _ in node.value]
        for key in keys:
            if keys.count(key) > 1:
                raise yaml.YAMLError(f"{key} is given twice. Keep one.")
        return super().construct_mapping(node, deep)


def read_config(path: Path) -> dict[Path, dict[str, Any]]:
    """The contents of the file and of its profiles' files, each outranking those before it."""
    main, local = _read(path), path.with_name(f"{path.name}.local")
    above = {local: _read(local)} if local.is_file() else {}
    profiles = _active_profiles(merged(main, *above.values()).get("profile") or {})
    files = [
        path.with_name(f"_quarto-{name}{ending}")
        for name in reversed(profiles)
        for ending in (".yml", ".yaml")
    ]
    return {path: main, **{file: _read(file) for file in files if file.is_file()}, **above}


def merged(*layers: Any) -> Any:
    """Mappings are merged key by key. Anything else is replaced by the later layer."""

    def merge(below: Any, above: Any) -> Any:
        if not (isinstance(below, dict) and isinstance(above, dict)):
            return above
        return below | {key: merge(below.get(key), value) for key, value in above.items()}

    return reduce(merge, layers)


def _active_profiles(declared: dict[str, Any]) -> list[str]:
    chosen = os.environ.get(PROFILE) or declared.get("default", [])
    active = re.findall(r"[^ ,]+", chosen) if isinstance(chosen, str) else list(chosen)
    groups = declared.get("group", [])
    for group in [groups] if groups and isinstance(groups[0], str) else groups:
        if set(active).isdisjoint(group):
            active.append(group[0])
    return active


def _read(path: Path) -> dict[str, Any]:
    try:
        document = yaml.load(path.read_bytes(), _Loader) or {}
    except yaml.YAMLError as error:
        raise Problem(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(document, dict):
        raise Problem(f"{path} must hold `key: value` lines.")
    return document

"""Dataclasses as JSON plus named arrays, and back by their type hints. Nothing is pickled."""

from collections.abc import Callable
from dataclasses import fields, is_dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Any, NamedTuple, get_args, get_origin, get_type_hints

import numpy as np


class Packed(NamedTuple):
    tree: Any  # JSON, with each array replaced by its name
    arrays: dict[str, np.ndarray]


def pack(value: Any) -> Packed:
    arrays: dict[str, np.ndarray] = {}

    def visit(node: Any) -> Any:
        if isinstance(node, np.ndarray):
            name = str(len(arrays))
            arrays[name] = np.array(node, order="C")
            return name
        if is_dataclass(node):
            return {field.name: visit(getattr(node, field.name)) for field in fields(node)}
        if isinstance(node, dict):
            return {key: visit(item) for key, item in node.items()}
        if isinstance(node, list | tuple):
            return [visit(item) for item in node]
        return node.item() if isinstance(node, np.generic) else node

    return Packed(visit(value), arrays)


def unpack(kind: Any, packed: Packed, **given: Any) -> Any:
    """Only the hints of `kind` say what is built; a file cannot name a class.

    Fields that are `given` take that value, in every dataclass that has them.
    """

    def visit(kind: Any, node: Any) -> Any:
        origin, inner = get_origin(kind), get_args(kind)
        if kind is np.ndarray:
            return packed.arrays[node]
        if origin is UnionType:
            (present,) = set(inner) - {NoneType}
            return None if node is None else visit(present, node)
        if origin is dict:
            return {key: visit(inner[1], item) for key, item in node.items()}
        if origin in (list, tuple):
            return origin(visit(inner[0], item) for item in node)
        if is_dataclass(kind):
            hints = _hints(kind)
            stored = [f.name for f in fields(kind) if f.name in node]  # a later field has a default
            values = {name: visit(hints[name], node[name]) for name in stored}
            values |= {name: value for name, value in given.items() if name in hints}
            return kind(**values)  # type: ignore[operator]
        if issubclass(kind, tuple):
            return kind(*map(visit, _hints(kind).values(), node))
        return kind(node)

    return visit(kind, packed.tree)


_hints: Callable[[Any], dict[str, Any]] = cache(get_type_hints)

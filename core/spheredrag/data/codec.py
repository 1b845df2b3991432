"""Data classes to and from JSON, checked against their annotations.

Blender ships no validation library, and the add-on may bring no compiled one.
"""

import dataclasses
import json
import sys
from collections.abc import Mapping
from functools import cache
from types import UnionType
from typing import Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

from ..errors import SphereDragError

Data = TypeVar("Data")

_NAMES = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}
_hints = cache(get_type_hints)


def parse(text: str | bytes, what: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise SphereDragError(f"{what} is not valid JSON: {error}.") from error


def encode(data: Any) -> dict[str, Any]:
    return dataclasses.asdict(data)


def decode(kind: type[Data], value: Any, where: str) -> Data:
    """Build a `kind` from parsed JSON. An error names the faulty place, starting from `where`."""
    return _decode(kind, value, where)


def _decode(kind: Any, value: Any, where: str) -> Any:
    origin, arguments = get_origin(kind), get_args(kind)
    if dataclasses.is_dataclass(kind):
        return _decode_fields(kind, value, where)
    if origin in (Union, UnionType):  # Only `X | None` occurs.
        return None if value is None else _decode(arguments[0], value, where)
    if origin is Literal:
        _expect(value in arguments, where, "one of " + ", ".join(map(str, arguments)))
    elif origin is tuple:
        _expect(isinstance(value, list | tuple), where, "a list")
        kinds = arguments[:1] * len(value) if arguments[-1] is ... else arguments
        _expect(len(value) == len(kinds), where, f"a list of {len(kinds)}")
        return tuple(_decode(kinds[i], item, f"{where}[{i}]") for i, item in enumerate(value))
    elif origin is Mapping:
        _expect(isinstance(value, Mapping), where, "an object")
        return {key: _decode(arguments[1], item, f"{where}.{key}") for key, item in value.items()}
    elif kind is float:
        is_number = isinstance(value, int | float) and not isinstance(value, bool)
        _expect(is_number and abs(value) <= sys.float_info.max, where, "a finite number")
        return float(value)
    elif kind is not Any:
        _expect(type(value) is kind, where, _NAMES[kind])
    return value


def _decode_fields(kind: Any, value: Any, where: str) -> Any:
    _expect(isinstance(value, Mapping), where, "an object")
    fields = {field.name: field for field in dataclasses.fields(kind)}
    for name in value:
        if name not in fields:
            raise SphereDragError(f"{where} has no field {name!r}. It has {', '.join(fields)}.")
    for name, field in fields.items():
        optional = (field.default, field.default_factory) != (dataclasses.MISSING,) * 2
        _expect(optional or name in value, f"{where}.{name}", "given")
    hints = _hints(kind)
    return kind(**{name: _decode(hints[name], value[name], f"{where}.{name}") for name in value})


def _expect(holds: bool, where: str, wanted: str) -> None:
    if not holds:
        raise SphereDragError(f"{where} must be {wanted}.")

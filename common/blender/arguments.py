"""Checks of `api` keywords against the settings that they stand for."""

import math
import os
from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from numbers import Integral, Real
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Context, Object, PropertyGroup

from . import cursor, roles

LAST_FRAME = 1_048_574  # Blender's own limit

_assigning = ContextVar("assigning", default=False)


def editable_object(name: str, value: Any, object_type: str | None = None) -> Object:
    """`value`, if it is an object of this type that we may change."""
    obj = existing_object(name, value, object_type)
    if not obj.is_editable:
        raise ValueError(f"{name} '{obj.name}' is linked from another file. Make it local first")
    roles.refuse_newer(obj)
    return obj


def existing_object(name: str, value: Any, object_type: str | None = None) -> Object:
    """`value`, if it is an object of this type that has not been deleted."""
    if not isinstance(value, Object):
        raise TypeError(f"{name} must be an object, not {type(value).__name__}")
    try:
        actual = value.type
    except ReferenceError:
        raise ValueError(f"{name} has been deleted") from None
    if object_type and actual != object_type:
        raise TypeError(
            f"{name} must be a {object_type.lower()} object, "
            f"but '{value.name}' is of type {actual.lower()}"
        )
    return value


def file_path(path: Any) -> Path:
    """The `path` argument, with Blender's // and a shell's ~ resolved."""
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"path must be a file path, not {type(path).__name__}")
    return Path(bpy.path.abspath(os.fspath(path))).expanduser()


def choice(name: str, value: Any, choices: Sequence[str | None]) -> None:
    if value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(filter(None, choices))}, not {value!r}")


def checked_options(
    settings_type: type[PropertyGroup], keywords: Mapping[str, Any]
) -> dict[str, Any]:
    """`checked`, with the default of each setting that was left out."""
    properties: Any = settings_type.bl_rna.properties
    own = (prop for prop in properties if prop.is_runtime and prop.identifier != "name")
    return {prop.identifier: prop.default for prop in own} | checked(settings_type, keywords)


def checked(settings_type: type[PropertyGroup], keywords: Mapping[str, Any]) -> dict[str, Any]:
    """The keywords that are not None, once each is known to fit its setting.

    Blender itself would clamp a value that is out of range, and say nothing.
    """
    properties: Any = settings_type.bl_rna.properties
    values = {}
    for name, value in keywords.items():
        prop = properties.get(name)
        if prop is None or not prop.is_runtime or prop.is_hidden:
            raise TypeError(f"{name} is not a setting")
        if value is not None:
            values[name] = _checked_value(name, prop, value)
    return values


def assign(settings: PropertyGroup, values: Mapping[str, Any]) -> None:
    """Set several settings without triggering their `on_update` callbacks."""
    token = _assigning.set(True)
    try:
        for name, value in values.items():
            setattr(settings, name, value)
    finally:
        _assigning.reset(token)


def on_update(callback: Callable[[Object], None]) -> Callable[[Any, Context], None]:
    """A property's `update` function, which calls back with the object that owns the setting."""

    def update(settings: Any, _context: Context) -> None:
        if not _assigning.get() and roles.role_of(settings.id_data):
            with cursor.progress_shown():
                callback(settings.id_data)

    return update


def _checked_value(name: str, prop: Any, value: Any) -> Any:
    if length := getattr(prop, "array_length", 0):
        if isinstance(value, str) or not hasattr(value, "__len__"):
            raise TypeError(f"{name} must be {length} numbers")
        if len(value) != length:
            raise ValueError(f"{name} must be {length} numbers, not {len(value)}")
        return tuple(_checked_number(name, prop, item) for item in value)
    if prop.type in {"FLOAT", "INT"}:
        return _checked_number(name, prop, value)
    if prop.type == "POINTER":
        wanted = prop.fixed_type.identifier
        if not isinstance(value, type(prop.fixed_type)):
            raise TypeError(f"{name} must be of type {wanted}, not {type(value).__name__}")
        if value.is_embedded_data:
            raise ValueError(f"{name} cannot be the Scene Collection. Use a collection inside it")
        return value
    if prop.type == "BOOLEAN":
        if not isinstance(value, bool | np.bool_):
            raise TypeError(f"{name} must be True or False")
        return bool(value)
    if not isinstance(value, str):
        raise TypeError(f"{name} must be a string, not {type(value).__name__}")
    if prop.type == "ENUM":
        choice(name, value, prop.enum_items.keys())
    return value


def _checked_number(name: str, prop: Any, value: Any) -> float:
    whole = prop.type == "INT"
    if isinstance(value, bool) or not isinstance(value, Integral if whole else Real):
        kind = "a whole number" if whole else "a number"
        raise TypeError(f"{name} must be {kind}, not {type(value).__name__}")
    number: float = int(value) if isinstance(value, Integral) else float(value)
    if isinstance(number, float) and not math.isfinite(number):
        raise ValueError(f"{name} must be finite, not {number}")
    # The limits have been rounded to single precision.
    slack, form = (0, ",") if whole else (1e-6, ",.6g")
    if number < prop.hard_min - slack * abs(prop.hard_min):
        raise ValueError(f"{name} must be at least {prop.hard_min:{form}}, not {number:,}")
    if number > prop.hard_max + slack * abs(prop.hard_max):
        raise ValueError(f"{name} must be at most {prop.hard_max:{form}}, not {number:,}")
    return number

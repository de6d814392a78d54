"""Lets a class declare Blender's properties with types that a checker can read."""

import inspect
from typing import TypeVar, get_args

Class = TypeVar("Class", bound=type)


def typed(cls: Class) -> Class:
    """Turn each `name: Annotated[int, IntProperty(...)]` into the annotation that Blender wants."""
    cls.__annotations__ = {
        name: get_args(hint)[1] if hasattr(hint, "__metadata__") else hint
        for name, hint in inspect.get_annotations(cls).items()
    }
    return cls

"""Constraints and drivers as a description, and the least edits that make Blender's data fit it."""

import re
from collections.abc import Callable, Iterable
from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import Any, NamedTuple, cast

from bpy.types import ID, Driver, Object

from ...common.blender import curves, scratch
from ...common.blender.rig_paths import PREFIX

# Blender cuts a longer expression short, and says nothing.
_LONGEST_EXPRESSION = 255


class VariableSource(NamedTuple):
    """What a driver variable reads. Names stay in the path and never enter an expression."""

    source: ID
    path: str


# A data path, and the index into it or -1.
Channel = tuple[str, int]


@dataclass
class RigDefinition:
    """The constraints and drivers that a data-block should have."""

    constraints: dict[str, tuple[str, dict[str, Any]]] = field(default_factory=dict)
    drivers: dict[Channel, str] = field(default_factory=dict)
    variables: dict[str, VariableSource] = field(default_factory=dict)

    def read(self, source: ID, path: str) -> str:
        """Add a driver variable for a property, if there is none yet, and give its name."""
        variable_source = VariableSource(source, path)
        for name, known in self.variables.items():
            if known == variable_source:
                return name
        name = f"v{len(self.variables)}"
        self.variables[name] = variable_source
        return name

    def constrain(self, name: str, kind: str, **settings: Any) -> str:
        """Add a constraint to the stack, and give its data path."""
        self.constraints[PREFIX + name] = kind, settings
        return constraint_path(name)

    def transform(self, name: str, target: Object, **settings: Any) -> str:
        """Add a Transformation with an empty source range, which yields its `to_min` values."""
        return self.constrain(name, "TRANSFORM", target=target, **settings)

    def rotate(self, name: str, target: Object, mix: str, **settings: Any) -> str:
        """Add a Transformation that yields a rotation."""
        return self.transform(
            name, target, map_to="ROTATION", mix_mode_rot=mix, to_euler_order="XYZ", **settings
        )

    def drive(self, path: str, expression: str, index: int = -1) -> None:
        assert len(expression) <= _LONGEST_EXPRESSION, expression
        self.drivers[driven_path(path), index] = expression


def constraint_path(name: str) -> str:
    return f'constraints["{PREFIX}{name}"]'


def driven_path(path: str) -> str:
    """A data path as a driver has to spell it.

    Before it runs an object's drivers, Blender writes each driven value back to itself. It orders
    that ahead of every driver but those whose path is a bare custom property, which now and then
    lose their result to it and are a frame late. With a final dot, the path is ordered too.
    """
    return f"{path}." if path.startswith('["') else path


def number(value: float) -> str:
    """A constant in an expression, to single precision."""
    return f"({value:.8g})" if value < 0 else f"{abs(value):.8g}"


def weighted_sum(factors: Iterable[float], terms: Iterable[str]) -> str:
    pairs = zip(factors, terms, strict=True)
    return "+".join(f"{number(factor)}*{term}" for factor, term in pairs if factor) or "0"


def apply_constraints(owner: Object, definition: RigDefinition) -> None:
    """The rig's come first in the stack, so that the user's own act on the finished pose."""
    stack: Any = owner.constraints
    for constraint in [item for item in stack if item.name.startswith(PREFIX)]:
        if constraint.name not in definition.constraints:
            # Blender 5 would free the drivers itself, and then crash as it ran them.
            for curve in _drivers_of(owner, constraint.name):
                cast(Any, owner.animation_data).drivers.remove(curve)
            stack.remove(constraint)
    for place, (name, (kind, settings)) in enumerate(definition.constraints.items()):
        constraint = stack.get(name)
        if constraint is None:
            constraint = stack.new(kind)
            constraint.name, constraint.show_expanded = name, False
            # Clear Object Constraints leaves the drivers, and Blender switches them off as broken.
            for curve in _drivers_of(owner, name):
                curve.is_valid = curve.driver.is_valid = True
        if stack.find(name) != place:
            stack.move(stack.find(name), place)
        for setting, value in settings.items():
            _set(constraint, setting, value)


def apply_drivers(owner: Any, definition: RigDefinition, is_ours: Callable[[str], bool]) -> None:
    if not (definition.drivers or owner.animation_data):
        return
    drivers = (owner.animation_data or owner.animation_data_create()).drivers
    wanted = {(path, max(index, 0)): text for (path, index), text in definition.drivers.items()}
    for curve in list(drivers):
        if is_ours(curve.data_path) and (curve.data_path, curve.array_index) not in wanted:
            drivers.remove(curve)
    missing = []
    for (path, index), expression in wanted.items():
        used = {name: definition.variables[name] for name in re.findall(r"v\d+", expression)}
        curve = drivers.find(path, index=index)
        if curve and (not is_ours(path) or _holds(curve.driver, expression, used)):
            continue
        if curve:
            drivers.remove(curve)
        missing.append((path, index, expression, used))
    with scratch.writing_drivers() if missing else nullcontext():
        for path, index, expression, used in missing:
            driver = new_driver(owner, path, index).driver
            for name, variable_source in used.items():
                variable = driver.variables.new()
                variable.name = name
                target = variable.targets[0]
                target.id_type = variable_source.source.id_type
                target.id, target.data_path = variable_source
            driver.expression = expression
            owner.update_tag()


def new_driver(owner: Any, path: str, index: int) -> Any:
    """A scripted driver whose curve has no keys, and so passes its value on unchanged."""
    curve = (owner.animation_data or owner.animation_data_create()).drivers.new(path, index=index)
    curve.keyframe_points.clear()
    curve.driver.type = "SCRIPTED"
    return curve


def _drivers_of(owner: Object, constraint: str) -> list[Any]:
    prefix = f'constraints["{constraint}"]'
    return [curve for curve in curves.drivers(owner) if curve.data_path.startswith(prefix)]


def _holds(driver: Driver, expression: str, used: dict[str, VariableSource]) -> bool:
    found = {
        item.name: (item.targets[0].id, item.targets[0].data_path) for item in driver.variables
    }
    return driver.expression == expression and found == used


def _set(struct: Any, name: str, value: Any) -> None:
    # Even a write that changes nothing would set off another update.
    held = getattr(struct, name)
    if abs(held - value) > 1e-6 if isinstance(value, float) else held != value:
        setattr(struct, name, value)

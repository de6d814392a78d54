"""A crater set as scripts see it."""

from collections.abc import Iterable
from typing import Any

import bpy
import numpy as np
from bpy.types import Object
from numpy.typing import ArrayLike

from ..common.blender import arguments, jobs, roles
from ..common.maths import arrays
from ..common.maths.arrays import Floats, Ints
from ..common.progress import Listener, heard_by
from . import presets
from .model import billboard
from .model.crater_arrays import refuse_too_many
from .render import updates
from .rocks import objects as rock_objects
from .scatter import motion, placing, scattering
from .settings import GREATEST_DIAMETER, LEAST_DIAMETER, CraterSettings
from .storage import custom_textures, links, records, relief, store, surface_binding


class CraterSet:
    """The craters of one object, the oldest first. Places and sizes are in world space."""

    def __init__(self, obj: Object) -> None:
        roles.refuse_newer(arguments.existing_object("obj", obj))
        if roles.role_of(obj) != "CRATERS":
            raise ValueError(f"obj '{obj.name}' is not a crater set")
        self._object = obj

    def __len__(self) -> int:
        return store.count(self.object)

    def __bool__(self) -> bool:
        """An empty set is still a set."""
        return True

    @property
    def object(self) -> Object:
        return arguments.existing_object("the crater set", self._object)

    @property
    def ground(self) -> Object | None:
        return store.ground_of(self.object)

    @property
    def settings(self) -> CraterSettings:
        return store.settings_of(self.object)

    @property
    def notes(self) -> list[str]:
        """What an import had to assume, and why the last change of a setting had no effect."""
        return records.notes(self.object)

    @property
    def locations(self) -> Floats:
        obj = self._up_to_date()
        return arrays.transform_points(store.ground_matrix(obj), store.read(obj).positions)

    @property
    def diameters(self) -> Floats:
        obj = self._up_to_date()
        return store.read(obj).diameters.astype(float) * store.ground_scale(obj)

    @property
    def rotations(self) -> Floats:
        """The spins, in 0..2π."""
        return store.read(self._up_to_date()).spins % (2 * np.pi)

    @property
    def normals(self) -> Floats:
        """The ground's unit normal at each, without relief."""
        obj = self._up_to_date()
        local = billboard.decode(store.read(obj).colours)[:, :, 2]
        return billboard.transform_normals(store.ground_matrix(obj), local)

    @property
    def wear(self) -> Floats:
        """From 0 for a fresh crater to 1."""
        return store.read(self._up_to_date()).colours[:, 3].astype(float)

    @property
    def ids(self) -> Ints:
        """A number that each keeps as others come and go."""
        return store.read(self._up_to_date()).ids

    @property
    def births(self) -> Floats:
        """The frame in which each appears: long before any scene starts, if it is always there."""
        return store.read(self.object).births.astype(float)

    def surface(self, points: ArrayLike) -> Floats:
        """The nearest point of the ground to each, moved onto the surface that a render shows.

        All the sets on the ground count, as they are on the current frame.
        """
        places = arrays.rows("points", points, 3)
        ground = surface_binding.bound_ground(self.object)
        if not len(places):
            return places
        sets = store.sets_beside(self.object)
        return ground.to_world(
            np.add(*relief.lifts(ground, sets, ground.to_local(places)), dtype=float)
        )

    def add(
        self,
        locations: ArrayLike,
        diameters: ArrayLike,
        rotations: ArrayLike | None = None,
        *,
        births: ArrayLike | None = None,
        wear: ArrayLike | None = None,
    ) -> None:
        """Add craters at the nearest points of the ground. A single value serves for them all."""
        points = arrays.rows("locations", locations, 3)
        refuse_too_many(len(self) + len(points), "locations")
        sizes = _each("diameters", diameters, len(points), LEAST_DIAMETER, GREATEST_DIAMETER)
        given: dict[str, Any] = {
            name: _each(name, value, len(points), *limits)
            for name, value, limits in (
                ("rotations", rotations, (-1e9, 1e9)),
                ("births", births, (-1e9, 1e9)),
                ("wear", wear, (0, 1)),
            )
            if value is not None
        }
        ground = surface_binding.bound_ground(self.object)
        bindings = ground.finder.nearest(ground.to_local(points))
        placing.add(self.object, ground, bindings, sizes, **given)

    def erase(self, locations: ArrayLike, radii: ArrayLike) -> int:
        """Remove the craters around these places on the ground, and say how many there were.

        No later scatter puts a crater there, until `restore_erased`.
        """
        points = arrays.rows("locations", locations, 3)
        sizes = _each("radii", radii, len(points), LEAST_DIAMETER, GREATEST_DIAMETER)
        return placing.erase(self.object, surface_binding.bound_ground(self.object), points, sizes)

    def restore_erased(self) -> None:
        """Let the scatter cover the erased places again."""
        store.claim(self.object)
        erased = records.erased(self.object)
        records.put(self.object, erased=erased[:0])
        try:
            scattering.rescatter(self.object)
        except ValueError:
            records.put(self.object, erased=erased)
            raise

    def add_impacts(
        self,
        objects: Iterable[Object],
        *,
        size: float = 1.0,
        progress: Listener | None = None,
    ) -> int:
        """Add a crater where and when each object first hits the ground, and say how many did."""
        if not isinstance(objects, Iterable):
            raise TypeError("objects must be a list of objects")
        bodies = [arguments.existing_object("each of objects", body) for body in objects]
        factor = _each("size", size, 1, 1e-3, 1e3)
        ground = surface_binding.bound_ground(self.object)
        bodies = [body for body in dict.fromkeys(bodies) if body not in (ground.obj, self.object)]
        if not bodies:
            raise ValueError("objects must hold at least one object besides the ground")
        with heard_by(progress):
            found = motion.find_impacts(bodies, ground)
        self.add(found[:, :3], found[:, 3] * factor, births=found[:, 4])
        return len(found)

    def rescatter(self, *, preset: str | None = None, **settings: Any) -> None:
        """Change several settings at once and scatter afresh, over the ground as it is now."""
        values = checked(settings)
        if preset is not None:
            ground = surface_binding.bound_ground(self.object)
            values = presets.values(preset, ground, values.get("count")) | values
        store.editable_ground(self.object)
        current = {name: getattr(self.settings, name) for name in values}
        before = {
            name: tuple(value) if isinstance(values[name], tuple) else value
            for name, value in current.items()
        }
        arguments.assign(self.settings, values)
        try:
            scattering.rescatter(self.object, afresh=True)
        except ValueError:
            arguments.assign(self.settings, before)
            raise

    def remove(self) -> None:
        """Delete the set, and all that was made for it. The ground stays."""
        obj = arguments.editable_object("the crater set", self._object)
        mesh: Any = obj.data
        if mesh.is_editmode:
            raise ValueError(f"'{obj.name}' is in Edit mode. Leave Edit mode first")
        rock_objects.remove(obj)
        updates.remove(obj)
        links.unlink(obj)
        bpy.data.objects.remove(obj)
        if not mesh.users:
            bpy.data.meshes.remove(mesh)
        roles.forget()

    def _up_to_date(self) -> Object:
        """The object, once it has caught up with edits. A script cannot wait for the timer."""
        obj = self.object
        bpy.context.evaluated_depsgraph_get()
        jobs.hasten(obj, scattering.follow_ground)
        return obj


def checked(settings: dict[str, Any]) -> dict[str, Any]:
    """Keywords that fit their settings and each other."""
    values = arguments.checked(CraterSettings, settings)
    amounts = [name for name in ("count", "density", "age") if name in values]
    if "amount" not in values and amounts:
        if len(amounts) > 1:
            raise ValueError(f"{' and '.join(amounts)} each decide the number: give only one")
        values["amount"] = amounts[0].upper()
    for name in {"diameter", "slope"} & values.keys():
        if values[name][0] > values[name][1]:
            raise ValueError(f"{name} must be (least, greatest), not {values[name]}")
    if "camera" in values:
        arguments.existing_object("camera", values["camera"], "CAMERA")
    for name in values.keys() & custom_textures.IMAGES:
        if fault := custom_textures.lacks_pixels(values[name]):
            raise ValueError(f"{name}: {fault}")
    if "light" in values:
        arguments.existing_object("light", values["light"], "LIGHT")
    return values


def _each(name: str, value: ArrayLike, count: int, least: float, greatest: float) -> Floats:
    values = arrays.numbers(name, value)
    if values.shape not in ((), (count,)):
        raise ValueError(f"{name} must have shape ({count},), not {values.shape}")
    if ((values < least) | (values > greatest)).any():
        raise ValueError(f"{name} must be between {least:g} and {greatest:g}")
    return values

"""Importing and exporting crater catalogues."""

import math
import os
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ...common import files
from ...common.blender import arguments, bulk, current
from ...common.maths import arrays
from ...common.maths.arrays import Floats
from ...common.progress import Listener, heard_by, part
from .. import making
from ..formats import bodies, catalogue_csv, catalogue_file, globe, headings, table
from ..formats.catalogue import Catalogue, Options
from ..formats.columns import checked_names
from ..handle import CraterSet, checked
from ..model import random_numbers
from ..scatter import placing
from ..storage import ground as grounds
from ..storage import records, store, surface_binding
from ..storage.ground import Ground
from . import new_ground, projection
from .projection import Projection


def import_craters(
    path: str | os.PathLike[str],
    *,
    ground: Object | None = None,
    columns: Mapping[str, str | None] | None = None,
    body: str | None = None,
    body_radius: float | None = None,
    longitude: str | None = None,
    unit: str | None = None,
    decimal: str | None = None,
    outside: str = "REFUSE",
    progress: Listener | None = None,
    **settings: Any,
) -> CraterSet:
    """A new set from a CSV or .scc file. With no ground, one is made at true size.

    `columns` gives the headings of quantities, as in {"diameter": "size"}. `body` is a name such
    as "MARS". `longitude` is "EAST" or "WEST", the way they run where the file does not say.
    `body_radius` is in km. `unit` is that of lengths whose headings name none. `decimal` is
    "POINT" or "COMMA". `outside` says what becomes of craters beside the ground: "REFUSE" the
    file, "SKIP" them, or "FIT" the catalogue to the ground.
    """
    source, values = arguments.file_path(path), checked(settings)
    arguments.choice("unit", unit, [None, *headings.METRES])
    arguments.choice("decimal", decimal, [None, *table.DECIMAL_MARKS])
    arguments.choice("outside", outside, ["REFUSE", "SKIP", "FIT"])
    arguments.choice("longitude", longitude, [None, "EAST", "WEST"])
    if body is not None and not isinstance(body, str):
        raise TypeError(f"body must be a name, not {type(body).__name__}")
    key = None if body is None else bodies.key_of(body)
    if body_radius is None:
        arguments.choice("body", key, [None, *bodies.BODIES])
    mark = table.DECIMAL_MARKS.get(decimal or "")
    options = Options(unit, mark, checked_names(columns), key, longitude)
    if body_radius is not None:
        radius = arrays.numbers("body_radius", body_radius)
        if radius.shape or not 1e-6 <= radius <= 1e9:
            raise ValueError("body_radius must be a number of km between 1e-6 and 1e9")
    given = None if ground is None else making.checked_ground(ground)
    with heard_by(progress), ExitStack() as undo:
        try:
            with part(0, 0.4):
                catalogue = catalogue_file.read(source, options)
            if body_radius is not None:
                catalogue.body_radius = float(body_radius) * 1000
            fits = outside == "FIT" and bool(given)
            with part(0.5, 0.9):
                target, projected = _project(catalogue, given, source.stem, fits, undo)
            _account_for_misses(catalogue, projected, target, outside)
        except ValueError as error:
            raise ValueError(f"path '{source.name}': {error}") from None
        values = {"complex_above": _transition(catalogue) * projected.scale} | values
        with part(0.9, 1):
            made = making.craters(target.obj, **values)
            undo.callback(made.remove)
            _fill(made.object, catalogue, projected)
        undo.pop_all()
    return made


def export_craters(craters: CraterSet, path: str | os.PathLike[str]) -> None:
    """Write a set as CSV, in world space and metres, with latitudes and longitudes on a sphere.

    A failure leaves an earlier file as it was.
    """
    if not isinstance(craters, CraterSet):
        raise TypeError(f"craters must be a crater set, not {type(craters).__name__}")
    target, metres = arguments.file_path(path), current.scene().unit_settings.scale_length
    if target.suffix.lower() in (".scc", ".diam", ".blend"):
        raise ValueError(f"path '{target.name}' must name a CSV file")
    if craters.object.mode == "EDIT":
        raise ValueError(f"craters '{craters.object.name}' is in Edit mode. Leave Edit mode first")
    if not len(craters):
        raise ValueError(f"craters '{craters.object.name}' is empty")
    values = dict(zip("xyz", craters.locations.T * metres, strict=True))
    stored = store.read(craters.object)
    values |= {
        "diameter": craters.diameters * metres,
        "rotation": stored.spins % math.tau,
        "wear": stored.colours[:, 3].clip(0, 1),
        "birth": stored.births,
        "id": stored.ids.clip(0),
    }
    if (centre := _centre_of_body(craters.ground)) is not None:
        values["latitude"], values["longitude"] = globe.angles(stored.positions - centre)
    with (
        files.replacing(target) as scratch,
        scratch.open("w", newline="", encoding="utf-8") as file,
    ):
        catalogue_csv.write(file, values)


def _centre_of_body(ground: Object | None) -> Floats | None:
    if ground is None:
        return None
    positions = bulk.positions(ground.data)
    with suppress(ValueError):  # a disabled ground has only its mesh before the modifiers
        positions = grounds.of(ground).mesh.positions
    body = projection.body_through(positions)
    return body[0] if body else None


def _transition(catalogue: Catalogue) -> float:
    """The diameter in metres above which craters are complex, by the body's name or its radius."""
    body = bodies.BODIES.get(catalogue.body or "")
    if not body and catalogue.body_radius:
        body = bodies.with_radius(catalogue.body_radius)
    return (body or bodies.MOON).transition


def _project(
    catalogue: Catalogue, ground: Ground | None, name: str, fit: bool, undo: ExitStack
) -> tuple[Ground, Projection]:
    def adopt(obj: Object) -> Ground:
        undo.callback(bpy.data.batch_remove, [obj, obj.data])
        return making.checked_ground(obj)

    scale, diameters = 1 / current.scene().unit_settings.scale_length, catalogue.values["diameter"]
    if not catalogue.is_geographic:
        places = projection.places_of(catalogue)
        if not ground:
            ground = adopt(new_ground.under(name, places * scale, diameters * scale))
        return ground, projection.on_terrain(ground, places, scale, centre=False, fit=fit)

    towards = globe.directions(catalogue.values["latitude"], catalogue.values["longitude"])
    body = projection.body_of(ground) if ground else None
    own_radius = body[1] * ground.scale / scale if ground and body else None
    radius = catalogue.body_radius = _body_radius(catalogue, own_radius)
    is_local = globe.is_local(towards) and diameters.max() < 0.2 * radius
    if body or not (ground or is_local):
        ground = ground or adopt(new_ground.sphere(name, radius * scale))
        return ground, projection.on_body(ground, towards, radius)
    if not is_local:
        raise ValueError(
            "it spans too much of its body for flat ground. Use a sphere, or no ground"
        )
    places = globe.flattened(towards) * radius
    places -= (places.min(axis=0) + places.max(axis=0)) / 2
    centre = ground is not None
    ground = ground or adopt(new_ground.under(name, places * scale, diameters * scale))
    return ground, projection.on_terrain(ground, places, scale, centre=centre, fit=fit)


def _body_radius(catalogue: Catalogue, ground_radius: float | None) -> float:
    """In metres. A sphere that is large enough for the craters is taken to be the body itself."""
    diameters = catalogue.values["diameter"]
    radius = catalogue.body_radius
    if radius is None and catalogue.body in bodies.BODIES:
        radius = bodies.BODIES[catalogue.body].radius
    elif radius is None and ground_radius and diameters.max() < 2 * ground_radius:
        radius = ground_radius
        catalogue.notes.append(
            f"No radius was given, so the ground's, {radius / 1e3:,.6g} km, is used"
        )
    elif radius is None and catalogue.body:
        raise ValueError(
            f"the radius of '{catalogue.body.title()[:30]}' is not known. Set the body's radius"
        )
    elif radius is None:
        radius = bodies.MOON.radius
        catalogue.notes.append("No radius was given, so the Moon's, 1,737.4 km, is used")
    if diameters.max() > math.pi * radius:
        raise ValueError(
            f"line {catalogue.lines[int(diameters.argmax())]}: a crater of "
            f"{diameters.max() / 1e3:,.6g} km does not fit a body {radius / 1e3:,.6g} km in "
            "radius. Check the unit and the body's radius"
        )
    return radius


def _account_for_misses(
    catalogue: Catalogue, projected: Projection, ground: Ground, outside: str
) -> None:
    missed = np.flatnonzero(~projected.is_on_ground)
    if not len(missed):
        return
    message = f"{len(missed):,} of {len(catalogue):,} craters lie beside '{ground.obj.name}'"
    if outside == "REFUSE" or len(missed) == len(catalogue):
        raise ValueError(
            f"line {catalogue.lines[missed[0]]}: {message}. Use a larger ground or none, "
            "or set the outside option to FIT or SKIP"
        )
    catalogue.notes.append(f"{message} and were left out")


def _fill(obj: Object, catalogue: Catalogue, projected: Projection) -> None:
    values = {name: column[projected.is_on_ground] for name, column in catalogue.values.items()}
    # A catalogue says nothing of wear, and real craters are of all ages.
    wear = random_numbers.uniform(0, 0, len(values["diameter"]), stream=3)[0] * 0.6 + 0.1
    records.put(obj, notes="\n".join(catalogue.notes))
    placing.add(
        obj,
        surface_binding.bound_ground(obj),
        projected.bindings,
        values["diameter"] * projected.scale,
        rotations=values.get("rotation"),
        births=values.get("birth"),
        wear=values.get("wear", wear),
        ids=values["id"].astype(np.intc) if "id" in values else None,
    )

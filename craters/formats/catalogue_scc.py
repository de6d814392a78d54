"""Spatial crater counts (.scc), as CraterTools and craterstats write them."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from . import catalogue, columns, headings
from .catalogue import Catalogue, Options
from .table import Table

_RADIUS_KEY = re.compile(r"a[-_ ]axis[-_ ]radius")

Lines = Iterator[tuple[int, str]]


def read(text: Iterable[str], options: Options) -> Catalogue:
    stripped = ((number, line.partition("#")[0].strip()) for number, line in enumerate(text, 1))
    lines = ((number, line) for number, line in stripped if line)
    craters, radius = None, None
    for number, line in lines:
        key, _, value = (part.strip() for part in line.partition("="))
        key = key.lower()
        if key == "crater" and value.startswith("{"):
            if craters is not None:
                raise ValueError(f"line {number}: there is a second crater table")
            craters = _craters(number, value[1:], lines, options)
        elif _RADIUS_KEY.fullmatch(key):
            radius = _radius(number, value, options.decimal)
    if craters is None:
        raise ValueError("there is no 'crater = {' table")
    craters.body_radius = radius
    return craters


def _radius(line: int, value: str, decimal: str | None) -> float:
    digits, named = re.split(r"(?=<|\s[^\d\s]|km|$)", value, maxsplit=1)
    unit = headings.unit_of(named) if named else "KM"
    if unit not in headings.METRES:
        raise ValueError(
            f"line {line}: the radius is in '{named.strip()[:20]}', which is no length"
        )
    table = Table({"the radius": [digits]}, [line])
    radius = table.numbers(decimal, point_is_usual=True)["the radius"]
    table.refuse("the radius", (radius < 1e-6) | (radius > 1e9), "is out of range")
    return float(radius[0]) * headings.METRES[unit]


def _craters(start: int, header: str, lines: Lines, options: Options) -> Catalogue:
    names = [name.strip() for name in header.split(",") if name.strip()]
    if missing := columns.missing_names(names, options.columns):
        raise ValueError(f"line {start}: the crater table has no column '{missing[0]}'")
    found = columns.find(names, options.columns)
    found = {name: found[name] for name in ("diameter", "latitude", "longitude") if name in found}
    if not columns.is_complete(found):
        raise ValueError(f"line {start}: the crater table must have diam, lon and lat")
    chosen = columns.choose(found, start)
    cells: list[str] = []
    numbers = []
    for number, line in lines:
        if row := line.removesuffix("}").split():
            if len(row) != len(names):
                raise ValueError(
                    f"line {number}: there are {len(row)} values for {len(names)} columns"
                )
            cells.extend(row[column.position] for column in chosen.values())
            numbers.append(number)
        if line.endswith("}"):
            break
    else:
        raise ValueError(f"line {start}: the crater table is never closed. Is the file cut short?")
    return catalogue.build(chosen, cells, numbers, replace(options, unit="KM"))

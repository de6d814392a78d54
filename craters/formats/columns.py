"""Which of a header's columns are read, and as what."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from . import headings, qualifiers
from .headings import Column

# The user's choice: the heading for a quantity, or None for no column.
Names = Mapping[str, str | None]
Found = dict[str, list[Column]]

_PLANE, _GLOBE = {"x", "y", "z"}, {"latitude", "longitude"}
# Naming a column for one of the first sets aside the columns of the second.
_RIVALS = (({"x", "y"}, _GLOBE), (_GLOBE, _PLANE), ({"radius"}, {"diameter"}))
_HEMISPHERE_WORDS = {"hemisphere", "hemi", "hem", "direction", "dir", "ref", "sign", "ns", "ew"}


def checked_names(names: Any) -> Names:
    """The `columns` argument, if it makes sense."""
    if names is None:
        return {}
    if not isinstance(names, Mapping) or not all(
        isinstance(it, str | None) for it in names.values()
    ):
        raise TypeError("columns must be a dict from quantities to headings")
    known = [*headings.NUMBERS, *headings.QUALIFIERS]
    if unknown := [it for it in names if it not in known]:
        raise ValueError(f"columns can name {', '.join(known)}, but not {unknown[0]!r}")
    given = {quantity: _key(name) for quantity, name in names.items() if name is not None}
    if not all(given.values()) or len(set(given.values())) < len(given):
        raise ValueError("columns must give each quantity a heading of its own")
    if any(given.keys() & first and given.keys() & second for first, second in _RIVALS):
        raise ValueError(
            "columns must name x and y or latitude and longitude, and a diameter or a radius"
        )
    return names


def find(header: Sequence[str], names: Names, units: Sequence[str] = ()) -> Found:
    """The columns that may hold each quantity. `units` is a row of them under the header."""
    units = [*units, *[""] * len(header)]
    full = [f"{heading} {unit}".strip() for heading, unit in zip(header, units, strict=False)]
    given = {_key(name): quantity for quantity, name in names.items() if name}
    closed = set(names).union(*(second for first, second in _RIVALS if first & {*given.values()}))
    found: Found = {}
    for position, heading in enumerate(full):
        if quantity := given.get(_key(header[position])):
            found.setdefault(quantity, []).append(headings.read_as(quantity, position, heading))
        elif (column := headings.recognise(position, heading)) and column.quantity not in closed:
            found.setdefault(column.quantity, []).append(column)
    return found


def missing_names(header: Sequence[str], names: Names) -> list[str]:
    keys = set(map(_key, header))
    return [name for name in names.values() if name and _key(name) not in keys]


def is_complete(found: Mapping[str, object]) -> bool:
    has_place = found.keys() >= {"x", "y"} or found.keys() >= _GLOBE
    return has_place and ("diameter" in found or "radius" in found)


def choose(found: Found, line: int) -> dict[str, Column]:
    """The one column to read for each quantity of a complete header."""
    sure = {name: [it for it in columns if not it.is_guess] for name, columns in found.items()}
    numbers = {name: it for name, it in sure.items() if it and name in headings.NUMBERS}
    needs_guesses = not is_complete(numbers)
    found = {
        name: sure[name] or columns
        for name, columns in found.items()
        if sure[name] or needs_guesses or name in headings.QUALIFIERS
    }
    # Our own export has both kinds of place, and its x, y and z are the exact ones.
    is_geographic = found.keys() >= _GLOBE and not found.keys() >= {*_PLANE, "id"}
    if is_geographic and found.keys() >= {"x", "y"}:
        raise ValueError(
            f"line {line}: there are both x and y, and latitude and longitude. "
            "Name the pair to use in the columns option"
        )
    unused = _PLANE if is_geographic else _GLOBE
    unused = unused | ({"radius"} if "diameter" in found else set())
    chosen = {}
    for quantity in sorted(found.keys() - unused):
        chosen[quantity], *others = found[quantity]
        if others:
            first, second = chosen[quantity].heading, others[0].heading
            advice = "Rename one" if first == second else "Name one in the columns option"
            raise ValueError(
                f"line {line}: '{first}' and '{second}' could both be the {quantity}. {advice}"
            )
    return chosen


def settled_by_cells(
    found: Found, header: Sequence[str], sample: Sequence[Sequence[str]], names: Names, line: int
) -> Found:
    """`found`, with what the first rows show of columns whose headings do not say enough."""
    found = dict(found)
    cells = [{row[i].strip() for row in sample if i < len(row)} - {""} for i in range(len(header))]
    kinds = found.get("feature_type", [])
    if len(kinds) > 1 and all(it.is_guess for it in kinds):
        found["feature_type"] = [
            max(kinds, key=lambda it: any(map(qualifiers.is_feature_type, cells[it.position])))
        ]
    for role, coordinate in headings.HEMISPHERES.items():
        if role in names or coordinate not in found:
            continue
        # Under "N-S" there may also be a crater's extent that way.
        found[role] = [
            it for it in found.get(role, []) if re.search("[A-Za-z]", "".join(cells[it.position]))
        ]
        for position, heading in enumerate([] if found[role] else header):
            letters = set(map(_key, cells[position]))
            if not letters or not letters <= headings.SIGNS[coordinate].keys():
                continue
            others = [it for it in found[coordinate] if it.position != position]
            follows = any(it.position == position - 1 for it in others)
            is_second = 0 < len(others) < len(found[coordinate])  # "Lat N/S" beside "Lat"
            if is_second or _names_hemisphere(heading, coordinate, follows):
                found[coordinate] = others
                found[role].append(Column(role, position, heading or f"column {position + 1}"))
            elif follows:
                raise ValueError(
                    f"line {line}: '{heading}' may be the {coordinate}'s hemisphere. "
                    f"In the columns option, name it as {role}, or give that no column"
                )
    return {quantity: columns for quantity, columns in found.items() if columns}


def _names_hemisphere(heading: str, coordinate: str, follows_it: bool) -> bool:
    words = set(headings.words_of(heading))
    if words & _HEMISPHERE_WORDS and headings.mentions(words, coordinate):
        return True
    # "ejecta direction" is none.
    is_plain = words <= _HEMISPHERE_WORDS or _is_unnamed(heading)
    return is_plain and (follows_it or "hem" in heading.lower())


def _is_unnamed(heading: str) -> bool:
    """Whether it is blank, or what pandas or R put in place of a blank."""
    return bool(re.fullmatch(r"(Unnamed: \d+|X(\.\d+)?)?", heading.strip()))


def _key(text: str) -> str:
    return " ".join(text.casefold().split())

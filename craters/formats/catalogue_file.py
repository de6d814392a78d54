"""From a catalogue's file to its lines of text, and on to the reader of its format."""

import io
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import charset_normalizer  # type: ignore[import-not-found]  # Blender ships it

from ...common import progress
from ..model.crater_arrays import MAX_CRATERS
from . import catalogue_csv, catalogue_scc
from .catalogue import Catalogue, Options

MAX_BYTES = 1 << 30
# Room for a title, a header and comments beside the greatest number of craters.
_MAX_LINES = MAX_CRATERS + 10_000
_SHAPEFILE = (
    "a shapefile cannot be read. Save its table as CSV: in QGIS, with Export > Save Features As. "
    "If the table has no positions, set Geometry to AS_XY there, and if X and Y are then degrees, "
    "name them as the longitude and latitude in the columns option"
)
_REFUSALS = {
    ".diam": "a .diam file has diameters but no positions. Use the count's .scc file",
    **dict.fromkeys((".shp", ".shx", ".dbf", ".prj"), _SHAPEFILE),
    **dict.fromkeys((".xls", ".xlsx", ".ods"), 'it is a workbook. Save its sheet as "CSV UTF-8"'),
    **dict.fromkeys((".zip", ".gz"), "it is an archive. Unpack it first"),
}


def read(path: Path, options: Options) -> Catalogue:
    suffix = path.suffix.lower()
    if suffix in _REFUSALS:
        raise ValueError(_REFUSALS[suffix])
    if not path.is_file():
        raise ValueError("there is no such file")
    _refuse_too_large(path)
    reader = catalogue_scc if suffix == ".scc" else catalogue_csv
    return reader.read(chain.from_iterable(_in_batches(_text(path))), options)


def _refuse_too_large(path: Path) -> None:
    if path.stat().st_size > MAX_BYTES:
        raise ValueError("the file is larger than 1 GiB, the limit for a catalogue")
    with path.open("rb") as file:
        lines = sum(block.count(b"\n") for block in iter(lambda: file.read(1 << 20), b""))
    if lines > _MAX_LINES:
        raise ValueError(f"it has {lines:,} lines, and a set holds at most {MAX_CRATERS:,} craters")


def _text(path: Path) -> str:
    # With all encodings to choose from, it misreads short files. And its usual threshold is for
    # prose: a table can have too many signs to pass.
    matches = charset_normalizer.from_path(
        path, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=100, preemptive_behaviour=False
    )
    # Hardly any other text is valid as UTF-8, though it may look more like prose.
    match = min(matches, key=lambda it: it.encoding != "utf_8", default=None)
    if match is None or "\0" in str(match)[:1000]:
        raise ValueError('it is not text in UTF-8, UTF-16 or Windows-1252. Save it as "CSV UTF-8"')
    return str(match)


def _in_batches(text: str) -> Iterator[io.StringIO]:
    start = 0
    while start < len(text):
        progress.report(start / len(text))
        end = text.find("\n", start + (1 << 20)) + 1 or len(text)
        yield io.StringIO(text[start:end], newline=None)
        start = end

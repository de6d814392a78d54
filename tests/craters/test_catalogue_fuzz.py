"""Whatever a file holds, a reader gives sound craters or a ValueError."""

import csv
import io
import os
from contextlib import suppress

import bpy
import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from bl_ext.user_default.perilune import api
from bl_ext.user_default.perilune.craters.formats import catalogue_csv, catalogue_scc
from bl_ext.user_default.perilune.craters.formats.catalogue import Options
from support import scenes

EXAMPLES = int(os.environ.get("PERILUNE_FUZZ", "200"))
fuzz = settings(max_examples=EXAMPLES, deadline=None, derandomize=True, database=None)

SAMPLES = (
    "name,x,y,z,diameter (m),wear,perilune id\nA,1.5,2,3,4,0.5,7\nB,-5,6.25,7,8,1,9\n",
    "Title\nLat;Lon (°W);radius_km\ndeg;;\n1,5;200;3\n-4;1,25;1.000,5\n",
    "Target,d,lat,N/S,lon,,Coordinate System,type\n"
    "Mars,3,1,S,2,W,+West,Crater\nMars,0,1,N,2,E,,Mons\n",
    '"Diam_km" "x_coord" "y_coord"\n"1" 0.5 -64.2 44.2\n"2" NA 1 2\n',
    "a-axis radius = 1737.4 <km>\ncrater = {diam, lon, lat\n0.5 10 20\n0.25 10.1 20\n}\n",
)
PIECES = st.sampled_from(
    [*",;\t \n\r\"'#.-{}=<>°_\0eWS", "nan", "1e999", "1e-999", "0", "9" * 30, "km", "x", "lat", "²"]
) | st.text(max_size=3)


@st.composite
def damaged(draw):
    text = draw(st.sampled_from(SAMPLES))
    for _ in range(draw(st.integers(1, 4))):
        start = draw(st.integers(0, len(text)))
        text = text[:start] + draw(PIECES) + text[start + draw(st.integers(0, 4)) :]
    return text


@fuzz
@given(damaged() | st.lists(PIECES).map("".join))
def test_damaged_text_is_read_or_refused(text):
    for reader in (catalogue_csv, catalogue_scc):
        try:
            catalogue = reader.read(io.StringIO(text, newline=None), Options())
        except ValueError as error:
            assert str(error).startswith(("line ", "no header", "there ", "'"))
            continue
        assert len(catalogue) and (catalogue.values["diameter"] > 0).all()
        for column in catalogue.values.values():
            assert column.shape == (len(catalogue),) and np.isfinite(column).all()


@fuzz
@given(
    st.lists(st.tuples(*[st.floats(-1e9, 1e9)] * 2, st.floats(1e-6, 1e9)), min_size=1, max_size=5),
    st.permutations(range(4)),
    st.sampled_from(",;\t|"),
    st.sampled_from(".,"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.text(st.characters(codec="utf-8", exclude_characters="\r\n"), max_size=5),
)
def test_any_dialect_gives_the_numbers_or_asks(rows, order, delimiter, mark, quoting, name):
    file = io.StringIO(newline=None)
    writer = csv.writer(file, delimiter=delimiter, quoting=quoting)
    cells = [[*(repr(value).replace(".", mark) for value in row), name] for row in rows]
    writer.writerows([row[i] for i in order] for row in [["x", "y", "Diameter", "name"], *cells])
    try:
        catalogue = catalogue_csv.read(io.StringIO(file.getvalue()), Options())
    except ValueError as error:
        assert any(cause in str(error) for cause in ("or thousands", "a remark", "sums up"))
        return
    found = np.column_stack([catalogue.values[name] for name in ("x", "y", "diameter")])
    assert np.array_equal(found, rows)


def test_any_numbers_are_imported_whole_or_not_at_all(tmp_path):
    numbers = st.floats(-2e11, 2e11) | st.sampled_from([0, 1, 1e-9, 90])

    @settings(fuzz, max_examples=EXAMPLES // 5)
    @given(
        st.sampled_from(["x,y,d,note", "x,y,d,z", "lat,lon,d,note"]),
        st.lists(st.tuples(numbers, numbers, numbers.map(abs), numbers), min_size=1, max_size=7),
    )
    def check(header, rows):
        path, census = tmp_path / "any.csv", scenes.census()
        path.write_text("\n".join([header, *(",".join(map(repr, row)) for row in rows)]))
        with suppress(ValueError):
            craters = api.import_craters(path)
            assert len(craters) == sum(row[2] > 0 for row in rows)
            assert np.isfinite(craters.locations).all()
            ground = craters.ground
            craters.remove()
            bpy.data.batch_remove([ground, ground.data])
        assert scenes.census() == census

    check()

import h3.api.basic_int as h3
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from maizewatch.core.geodesy import displace, parent_divisor, stored_cell, stored_range
from maizewatch.core.records import Position

lats, lons, metres = st.floats(-70, 70), st.floats(-180, 180), st.floats(-300, 300)


@pytest.mark.parametrize(
    ("lat", "metres_per_degree"),
    [(0, (110_574, 111_320)), (45, (111_132, 78_847)), (-60, (111_412, 55_800))],
)
def test_degrees_have_their_published_lengths(lat, metres_per_degree):
    moved = displace(Position(lat=lat, lon=0), np.array([100, 100]))
    assert 100 / (moved - (lat, 0)) == pytest.approx(metres_per_degree, abs=1)


@given(lats, lons, metres, metres)
def test_a_displacement_keeps_its_length_anywhere(lat, lon, east, north):
    moved = displace(Position(lat=lat, lon=lon), np.array([east, north]))
    distance = h3.great_circle_distance((lat, lon), tuple(moved), unit="m")
    assert distance == pytest.approx(np.hypot(east, north), rel=0.006, abs=1e-3)


def test_longitude_wraps_at_the_antimeridian():
    assert displace(Position(lat=0, lon=180), np.array([111.32, 0]))[1] == pytest.approx(-179.999)


@given(lats, lons, st.integers(9, 13))
def test_arithmetic_on_ids_groups_cells_as_h3_does(lat, lon, resolution):
    cell = stored_cell(lat, lon)
    parent, divisor = h3.cell_to_parent(cell, resolution), parent_divisor(resolution)
    low, high = stored_range(parent)
    for other in h3.grid_disk(cell, 5):
        is_sibling = h3.cell_to_parent(other, resolution) == parent
        assert (other // divisor == cell // divisor) == is_sibling
        assert (low <= other <= high) == is_sibling

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from maizewatch.core.camera import Camera, NoScaleError
from maizewatch.core.records import CameraPose

SIZE = (4000, 3000)
CENTRE, TOP, RIGHT = (2000, 1500), (2000, 500), (3000, 1500)


def camera(**angles):
    pose = CameraPose(**{"height_m": 12, "focal_px": 2000, "yaw_deg": 0, "pitch_deg": -90} | angles)
    return Camera.from_pose(pose, SIZE, canopy_height_m=2)


@pytest.mark.parametrize(
    ("angles", "pixel", "east_north_m"),
    [
        ({}, CENTRE, (0, 0)),
        ({}, TOP, (0, 5)),
        ({}, RIGHT, (5, 0)),
        ({"yaw_deg": 90}, TOP, (5, 0)),
        ({"yaw_deg": 90}, RIGHT, (0, -5)),
        ({"roll_deg": 180}, TOP, (0, -5)),
        ({"pitch_deg": -45}, CENTRE, (0, 10)),
        ({"pitch_deg": -45}, TOP, (0, 30)),
        ({"pitch_deg": -45, "yaw_deg": -90}, CENTRE, (-10, 0)),
        ({"mount": "down", "pitch_deg": 0}, TOP, (0, 5)),
        ({"mount": "down", "pitch_deg": 45}, CENTRE, (0, 10)),
        ({"mount": "down", "pitch_deg": 0, "roll_deg": 45}, CENTRE, (-10, 0)),
    ],
)
def test_pixels_land_where_geometry_says(angles, pixel, east_north_m):
    assert camera(**angles).ground_offsets_m(np.array(pixel)) == pytest.approx(
        east_north_m, abs=1e-9
    )


def test_the_scale_leaves_out_the_crops_height():
    assert camera().gsd_mm(np.array([CENTRE, (0, 0)])) == pytest.approx([5, 5])


def test_sky_has_no_place_or_scale():
    level = camera(pitch_deg=0)
    assert np.isnan(level.ground_offsets_m(np.array([CENTRE, TOP]))).all()
    assert np.isnan(level.gsd_mm(np.array(TOP)))


@given(
    st.floats(-180, 180),
    st.floats(-90, -60),
    st.floats(-180, 180),
    st.floats(0, 4000),
    st.floats(0, 3000),
)
def test_scale_is_the_root_of_a_pixels_own_footprint(yaw, pitch, roll, x, y):
    tilted = camera(yaw_deg=yaw, pitch_deg=pitch, roll_deg=roll)
    corner, across, down = tilted.ground_offsets_m(np.array([(x, y), (x + 1, y), (x, y + 1)]))
    area_m2 = abs(np.linalg.det([across - corner, down - corner]))
    assert tilted.gsd_mm(np.array((x, y))) == pytest.approx(1000 * area_m2**0.5, rel=0.01)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"height_m": None}, "camera's height"),
        ({"focal_px": None, "pitch_deg": None}, "focal length or tilt"),
        ({"height_m": 1.5}, "--canopy-height-m"),
        ({"height_m": -8}, "-8.0 m up"),
    ],
)
def test_a_pose_without_a_scale_says_what_is_missing(change, cause):
    with pytest.raises(NoScaleError, match=cause):
        camera(**change)

import numpy as np
import pytest

from maizewatch.core.camera import Camera
from maizewatch.ingest.photo import frame_from_bytes
from maizewatch.simulation.farm import Farm, Outbreak
from maizewatch.simulation.render import Viewpoint, render
from tests.support.photos import BLIGHTED_FARM, drone_photo


def test_lesions_are_as_dense_as_the_farm_says_and_only_in_outbreaks():
    farm = Farm(0, 0, (900, 900), (Outbreak(0, 0, 400, 4),))
    inside, outside = (
        render(farm, Viewpoint(e, 0, gsd_mm=30, size_wh=(500, 500))) for e in (0, 500)
    )
    assert len(inside.lesions_m) / 15**2 == pytest.approx(4, rel=0.1)
    assert len(outside.lesions_m) == 0


def test_overlapping_photos_show_the_same_lesions():
    wide = render(BLIGHTED_FARM, Viewpoint(20, 20, gsd_mm=10, size_wh=(800, 800)))
    close = render(BLIGHTED_FARM, Viewpoint(21, 19, yaw_deg=70, size_wh=(800, 600)))
    assert set() < set(map(tuple, close.lesions_m)) < set(map(tuple, wide.lesions_m))


def test_a_photos_tags_lead_back_to_its_lesions():
    view = {"yaw_deg": 215, "gsd_mm": 3.5, "size_wh": (800, 600)}
    scene = render(BLIGHTED_FARM, Viewpoint(20, 20, **view))
    capture = frame_from_bytes(drone_photo(**view), "a").capture
    camera = Camera.from_pose(capture.pose, capture.size_wh, canopy_height_m=2)
    centres = (scene.lesions_xyxy[:, :2] + scene.lesions_xyxy[:, 2:]) / 2
    assert capture.simulated
    assert [capture.position.lat, capture.position.lon] == pytest.approx(
        BLIGHTED_FARM.lat_lon(np.array([20, 20])), abs=1e-8
    )
    assert camera.ground_offsets_m(centres) + 20 == pytest.approx(scene.lesions_m, abs=0.002)

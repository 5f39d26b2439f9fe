import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from maizewatch.inference.anchors import Level
from maizewatch.inference.detections import Detections, detect, suppress
from tests.support.literal import iou

boxes = st.tuples(*[st.integers(0, 40)] * 2, *[st.integers(1, 30)] * 2)


@given(st.lists(boxes, max_size=25))
def test_suppression_is_the_literal_greedy_rule(xywh):
    xyxy = [(x, y, x + w, y + h) for x, y, w, h in xywh]
    scores = np.random.default_rng(0).permutation(len(xyxy)) / 100 + 0.5
    expected = []
    for index in np.argsort(-scores):
        if all(iou(xyxy[index], kept) <= 0.4137 for kept in expected):
            expected.append(xyxy[index])
    kept = suppress(Detections(np.array(xyxy, float).reshape(-1, 4), scores), 0.4137)
    assert list(map(tuple, kept.xyxy)) == expected


def test_a_cells_numbers_become_its_box():
    raw = np.full((2, 5, 4, 6), -9.0)
    raw[1, :, 2, 3] = (0.5, -0.5, math.log(2), 0, math.log(3))
    raw[0, :, 0, 0] = (0, 0, 0, 0, math.log(1 / 3))
    found = detect([raw.reshape(10, 4, 6)], [Level(8, ((4, 4), (10, 20)))], 0.5, 0.5)
    assert found.xyxy.tolist() == [pytest.approx([22, 6, 42, 26])]
    assert found.scores == pytest.approx([0.75])


def test_rescaling_clips_boxes_and_drops_those_outside():
    found = Detections(np.array([[-5, 10, 20, 120], [101, 0, 110, 9]]), np.array([0.9, 0.8]))
    assert found.rescaled((100, 100), (400, 200)).xyxy.tolist() == [[0, 20, 80, 200]]

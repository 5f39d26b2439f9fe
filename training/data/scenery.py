"""Composites of fields, tracks and skies, which the public data lacks.

Without them, all that has a brown band on green is a blighted leaf, and so a road is one too.
"""

import cv2
import numpy as np
from numpy.random import Generator

from maizewatch.core.arrays import Floats, Pixels
from maizewatch.training.data.augment import log_uniform, pick, resized
from maizewatch.training.data.backdrops import Backdrops, blade_silhouette, blend, plain

STUBBLE, ASPHALT, CONCRETE = (200, 175, 135), (135, 130, 140), (205, 200, 195)
CLOUD, BLUE = (240, 240, 245), (95, 145, 215)


def scenery(rng: Generator, backdrops: Backdrops, size: int) -> Pixels:
    pixels = _distant_plants(rng, backdrops, size)
    for _ in range(rng.integers(1, 4)):
        track = blade_silhouette(rng, size, width=(0.05, 0.5))
        shape = pick(rng, (track, track, _beyond_a_horizon(rng, size), _blobs(rng, size)))
        pixels = blend(_ground(rng, backdrops, size), pixels, shape)
    for _ in range(pick(rng, (0, 0, 4, 20))):  # roofs and vehicles
        middle, sides = rng.uniform(0, size, 2).tolist(), rng.uniform(3, size / 6, 2).tolist()
        corners = cv2.boxPoints((middle, sides, rng.uniform(0, 90))).astype(np.int32)
        colour = rng.uniform(60, 255) + rng.normal(0, 25, 3)
        cv2.fillPoly(pixels, [corners], colour.tolist(), cv2.LINE_AA)
    if rng.random() < 0.4:
        pixels = blend(_sky(rng, size), pixels, _beyond_a_horizon(rng, size))
    return pixels


def _distant_plants(rng: Generator, backdrops: Backdrops, size: int) -> Pixels:
    near = pick(rng, (backdrops.other_plants, backdrops.canopy))(rng, size)
    small = resized(near, int(size / log_uniform(rng, 1, 3)))
    rest = size - len(small)
    return np.asarray(cv2.copyMakeBorder(small, 0, rest, 0, rest, cv2.BORDER_REFLECT))


def _ground(rng: Generator, backdrops: Backdrops, size: int) -> Pixels:
    """Bare, with more or less of a real picture's grain."""
    if rng.random() < 0.2:
        return plain(rng, size)
    grain = cv2.cvtColor(_distant_plants(rng, backdrops, size), cv2.COLOR_RGB2GRAY) / 255
    shading = 1 + log_uniform(rng, 0.05, 1.2) * (grain - grain.mean())
    colour = pick(rng, (STUBBLE, ASPHALT, CONCRETE)) + rng.normal(0, 8, 3)
    return np.asarray((shading[..., None] * colour * rng.uniform(0.6, 1.1)).clip(0, 255), np.uint8)


def _sky(rng: Generator, size: int) -> Pixels:
    cloud, blue = (np.full((size, size, 3), colour, np.uint8) for colour in (CLOUD, BLUE))
    return blend(cloud, blue, _blobs(rng, size, sharpness=rng.uniform(0.5, 4)))


def _beyond_a_horizon(rng: Generator, size: int) -> Floats:
    rows, columns = np.indices((size, size)) / size
    height = rng.uniform(0.15, 0.65) + rng.normal(0, 0.12) * columns
    skyline = height + log_uniform(rng, 0.003, 0.05) * _mottle(rng, size)
    return np.asarray(rows < skyline, np.float32)


def _blobs(rng: Generator, size: int, sharpness: float = 20) -> Floats:
    return np.asarray(((_mottle(rng, size) - 0.3) * sharpness).clip(0, 1), np.float32)


def _mottle(rng: Generator, size: int) -> Floats:
    layers = (rng.normal(0, (4 / grain) ** 0.8, (grain, grain)) for grain in (4, 12, 40))
    smooth = [cv2.resize(own, (size, size), interpolation=cv2.INTER_CUBIC) for own in layers]
    return np.asarray(np.sum(smooth, axis=0))

"""Random changes of framing, light and camera quality, which leave the truth as it was."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from maizewatch.core.arrays import Floats, Pixels

Item = TypeVar("Item")


def pick(rng: Generator, items: Sequence[Item]) -> Item:
    return items[int(rng.integers(len(items)))]


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(high)))


@dataclass(frozen=True)
class Framing:
    """An affine map from a source image to a square sample."""

    matrix: Floats
    size: int

    def pixels(self, source: Pixels) -> Pixels:
        # Bilinear sampling aliases when it shrinks by much, so shrink by area first.
        zoom = math.sqrt(abs(np.linalg.det(self.matrix[:, :2])))
        matrix = self.matrix
        if zoom < 0.7:
            source = np.asarray(cv2.resize(source, None, None, zoom, zoom, cv2.INTER_AREA))
            matrix = matrix / (zoom, zoom, 1)
        return self._warp(source, matrix, cv2.INTER_LINEAR)

    def labels(self, source: NDArray[Any]) -> NDArray[Any]:
        return self._warp(source, self.matrix, cv2.INTER_NEAREST)

    def boxes(self, xyxy: Floats) -> Floats:
        """Those of which a third or more stays in view, cut to it."""
        corners = xyxy[:, [[0, 1], [2, 1], [2, 3], [0, 3]]] @ self.matrix[:, :2].T
        moved = np.stack([corners.min(axis=1), corners.max(axis=1)], axis=1) + self.matrix[:, 2]
        cut = moved.clip(0, self.size)
        in_view = 3 * np.diff(cut, axis=1).prod(axis=2) > np.diff(moved, axis=1).prod(axis=2)
        return np.asarray(cut[in_view[:, 0]].reshape(-1, 4))

    def _warp(self, source: NDArray[Any], matrix: Floats, flags: int) -> NDArray[Any]:
        # OpenCV maps pixel centres, and the matrix maps pixel corners.
        centred = np.column_stack([matrix[:, :2], matrix @ (0.5, 0.5, 1) - 0.5])
        size = (self.size, self.size)
        return cv2.warpAffine(source, centred, size, flags=flags, borderMode=cv2.BORDER_REFLECT)


def random_framing(
    rng: Generator, source: Pixels, size: int, zoom: tuple[float, float], turn_chance: float = 0.5
) -> Framing:
    """At a zoom of 1 the source just fills the sample, squeezed square as it is when served."""
    source_wh = np.array(source.shape[1::-1], float)
    magnify = log_uniform(rng, *zoom) * log_uniform(rng, 0.85, 1.18) ** np.array([1, -1])
    angle = rng.integers(4) * math.pi / 2 + (rng.random() < turn_chance) * rng.uniform(-0.8, 0.8)
    turn = np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])
    linear = turn @ np.diag(magnify * size / source_wh * (pick(rng, (1, -1)), 1))
    slack = np.abs(1 - 1 / magnify) / 2
    centre = source_wh * (0.5 + rng.uniform(-slack, slack))
    return Framing(np.column_stack([linear, size / 2 - linear @ centre]), size)


def turned(pixels: Pixels, way: int) -> Pixels:
    """Ways 1 to 7 are turned square or mirrored."""
    return np.ascontiguousarray(np.rot90(pixels[::-1] if way >= 4 else pixels, way))


def random_crop(rng: Generator, source: Pixels, side: int) -> Pixels:
    top, left = (rng.integers(extent - side + 1) for extent in source.shape[:2])
    return source[top : top + side, left : left + side]


def resized(pixels: Pixels, size: int) -> Pixels:
    method = cv2.INTER_AREA if len(pixels) > 1.4 * size else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(pixels, (size, size), interpolation=method))


def relit(rng: Generator, pixels: Pixels) -> Pixels:
    """Another exposure, white balance, contrast and saturation. Hue is evidence, so it stays."""
    saturation = log_uniform(rng, 0.7, 1.35)
    mixing = saturation * np.eye(3) + (1 - saturation) * np.array([0.3, 0.59, 0.11])
    gains = log_uniform(rng, 0.7, 1.35) * np.exp(rng.normal(0, 0.05, 3))
    curve = np.linspace(0, 1, 256)[:, None] ** log_uniform(rng, 0.75, 1.35) * gains
    table = (curve * 255).clip(0, 255).astype(np.uint8).reshape(256, 1, 3)
    return np.asarray(cv2.LUT(cv2.transform(pixels, mixing), table))


def degraded(rng: Generator, pixels: Pixels) -> Pixels:
    """Sometimes softer or sharper, noisier or more compressed."""
    if rng.random() < 0.35:
        soft = cv2.GaussianBlur(pixels, (0, 0), rng.uniform(0.5, 1.1))
        softness = pick(rng, (1.0, 1.0, -0.8))
        pixels = np.asarray(cv2.addWeighted(soft, softness, pixels, 1 - softness, 0))
    if rng.random() < 0.2:
        reach = rng.integers(2, 10)
        noise = rng.integers(-reach, reach + 1, pixels.shape, np.int16)
        pixels = (pixels + noise).clip(0, 255).astype(np.uint8)
    if rng.random() < 0.4:
        pixels = recompressed(pixels, quality=int(rng.integers(40, 96)))
    return pixels


def recompressed(pixels: Pixels, quality: int) -> Pixels:
    bgr = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)
    encoded = cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
    return np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR_RGB))

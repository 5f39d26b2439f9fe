"""Draws a simulated farm as a camera that looks straight down sees it."""

import math
from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np

from maizewatch.core.arrays import Floats, Pixels
from maizewatch.simulation.farm import Farm
from maizewatch.simulation.plants import LEAF_REACH_M, TILE_M, Shapes, grow_tile

SHADED_SOIL = (22, 21, 17)
_SUBPIXEL_BITS = 4


@dataclass(frozen=True)
class Viewpoint:
    east_m: float
    north_m: float
    yaw_deg: float = 0.0  # the bearing of the top of the picture
    gsd_mm: float = 3.0
    size_wh: tuple[int, int] = (1600, 1200)

    def to_pixels(self, places_m: Floats) -> Floats:
        sin, cos = math.sin(math.radians(self.yaw_deg)), math.cos(math.radians(self.yaw_deg))
        right_and_down = (places_m - (self.east_m, self.north_m)) @ [[cos, -sin], [-sin, -cos]]
        return np.asarray(right_and_down * 1000 / self.gsd_mm + np.divide(self.size_wh, 2))


@dataclass(frozen=True)
class Scene:
    pixels: Pixels
    lesions_xyxy: Floats  # of the lesions whose centres are in the picture
    lesions_m: Floats  # where those centres are on the farm


def render(farm: Farm, view: Viewpoint) -> Scene:
    reach_m = math.hypot(*view.size_wh) / 2 * view.gsd_mm / 1000 + LEAF_REACH_M
    columns, rows = (
        range(math.floor((centre - reach_m) / TILE_M), math.ceil((centre + reach_m) / TILE_M))
        for centre in (view.east_m, view.north_m)
    )
    tiles = [grow_tile(farm, column, row) for column, row in product(columns, rows)]

    canvas = np.empty((view.size_wh[1], view.size_wh[0], 3), np.uint8)
    cv2.rectangle(canvas, (0, 0), view.size_wh, SHADED_SOIL, cv2.FILLED)
    _draw(canvas, view, [tile.leaf_halves for tile in tiles])
    _draw(canvas, view, [tile.lesions for tile in tiles])
    _draw(canvas, view, [tile.tassels for tile in tiles])
    cv2.GaussianBlur(canvas, (0, 0), 0.9, dst=canvas)

    outlines_m = np.concatenate([tile.lesions.outlines_m for tile in tiles])
    outlines = view.to_pixels(outlines_m)
    centres = outlines.mean(axis=1)
    seen = ((centres >= 0) & (centres < view.size_wh)).all(axis=1)
    boxes = np.hstack([outlines.min(axis=1), outlines.max(axis=1)])
    return Scene(canvas, boxes[seen], outlines_m.mean(axis=1)[seen])


def _draw(canvas: Pixels, view: Viewpoint, groups: list[Shapes]) -> None:
    outlines = view.to_pixels(np.concatenate([group.outlines_m for group in groups]))
    colours = np.concatenate([group.colours for group in groups]).clip(0, 255).tolist()
    order = np.concatenate([group.heights for group in groups]).argsort(kind="stable")
    visible = ((outlines.max(axis=1) > 0) & (outlines.min(axis=1) < view.size_wh)).all(axis=1)
    # OpenCV puts whole numbers at pixel centres, where we put them at corners.
    corners = np.round((outlines - 0.5) * 2**_SUBPIXEL_BITS).astype(np.int32)
    for index in order[visible[order]]:
        cv2.fillPoly(canvas, [corners[index]], colours[index], cv2.LINE_8, _SUBPIXEL_BITS)

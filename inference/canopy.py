"""Canopy views: finds lesions in a whole frame at full ground scale, a strip at a time."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from maizewatch.core.arrays import Pixels
from maizewatch.inference.bundle import CanopyDetectorCard
from maizewatch.inference.detections import Detections, detect
from maizewatch.inference.runtimes import Network

ALIGN_PX = 16  # the detector's coarsest stride
MARGIN_PX = 48  # context on each side of a cut: more than half of the longest lesion
STRIP_PIXELS = 3_500_000
STRIPS_AT_ONCE = 8
MAX_IOU = 0.2  # lesions are thin, so two boxes on one overlap little


@dataclass(frozen=True)
class Strip:
    """Rows `top` to `bottom` are analysed, and lesions centred in the `own` rows are kept."""

    top: int
    bottom: int
    own: tuple[float, float]


def plan_strips(width: int, height: int) -> list[Strip]:
    """Strips of one size. Whole rows need no copy, where tiles would, and overlap far less."""
    tallest = max(STRIP_PIXELS // width, 8 * MARGIN_PX)
    count = max(1, math.ceil((height - 2 * MARGIN_PX) / (tallest - 2 * MARGIN_PX)))
    rows = _aligned(math.ceil((height + (count - 1) * 2 * MARGIN_PX) / count))
    tops = [min(n * (rows - 2 * MARGIN_PX), height - rows) for n in range(count)]
    cuts = [-math.inf, *((tops[n] + rows + tops[n + 1]) / 2 for n in range(count - 1)), math.inf]
    return [Strip(top, top + rows, (cuts[n], cuts[n + 1])) for n, top in enumerate(tops)]


@dataclass(frozen=True)
class CanopyDetector:
    network: Network
    card: CanopyDetectorCard

    def find(self, pixels: Pixels, min_score: float | None) -> Detections:
        """`pixels` are at about the card's ground scale."""
        min_score = self.card.min_score if min_score is None else min_score
        height, width = pixels.shape[:2]
        strips = plan_strips(_aligned(width), _aligned(height))
        parts = []
        for first in range(0, len(strips), STRIPS_AT_ONCE):
            group = strips[first : first + STRIPS_AT_ONCE]
            outputs = self.network([_cut(pixels, strip) for strip in group])
            for strip, box_maps in zip(group, outputs, strict=True):
                local = detect(box_maps, self.card.levels, min_score, MAX_IOU)
                found = Detections(local.xyxy + np.tile((0, strip.top), 2), local.scores)
                rows = found.centres[:, 1]
                parts.append(found.select((rows >= strip.own[0]) & (rows < strip.own[1])))
        return Detections.join(parts)


def _cut(pixels: Pixels, strip: Strip) -> Pixels:
    """Padded with black, which reads as shade, where the picture's size is not aligned."""
    rows = pixels[strip.top : strip.bottom]
    below, right = strip.bottom - strip.top - len(rows), -pixels.shape[1] % ALIGN_PX
    if below or right:
        return np.asarray(cv2.copyMakeBorder(rows, 0, below, 0, right, cv2.BORDER_CONSTANT))
    return rows


def _aligned(extent: int) -> int:
    return extent + -extent % ALIGN_PX

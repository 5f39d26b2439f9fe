"""Tells pictures that could not show a lesion, so that they never pass for healthy ones."""

from enum import StrEnum

import cv2
import numpy as np

from maizewatch.core.arrays import Floats, Pixels

MIN_SIDE_PX = 64
MIN_HIGHLIGHT = 30
MAX_SHADOW = 235
MIN_CONTRAST = 2.0
MIN_COLOUR = 1.0  # the mean gap between channels
# Sharp training photos and drone frames lie above this, and a blur of about 3 pixels below it.
MIN_SHARPNESS = 0.135
SPOT_PX = 160  # half a metre of canopy: more than the shade between two rows


class Fault(StrEnum):
    TOO_SMALL = "too small"
    TOO_DARK = "too dark"
    OVEREXPOSED = "overexposed"
    BLANK = "blank"
    GREY = "grey"
    BLURRED = "blurred"


def faults_at(pixels: Pixels, spots_xy: Floats) -> list[Fault | None]:
    """What is wrong round each of those points of a canopy frame."""
    room = np.maximum(np.subtract(pixels.shape[1::-1], SPOT_PX), 0)
    corners = (spots_xy - SPOT_PX / 2).clip(0, room).astype(int)
    return [fault_of(pixels[y : y + SPOT_PX, x : x + SPOT_PX]) for x, y in corners]


def fault_of(pixels: Pixels) -> Fault | None:
    """What is wrong with a picture, at the scale at which a network sees it."""
    if min(pixels.shape[:2]) < MIN_SIDE_PX:
        return Fault.TOO_SMALL
    grey = np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), np.float32)
    levels = np.sort(grey[::4, ::4], axis=None)
    outliers = len(levels) // 50
    if levels[-1 - outliers] < MIN_HIGHLIGHT:
        return Fault.TOO_DARK
    if levels[outliers] > MAX_SHADOW:
        return Fault.OVEREXPOSED
    if _spread(grey) < MIN_CONTRAST:
        return Fault.BLANK
    if np.abs(np.diff(pixels[::4, ::4].astype(np.int16))).mean() < MIN_COLOUR:
        return Fault.GREY
    return Fault.BLURRED if _sharpness(grey) < MIN_SHARPNESS else None


def _sharpness(grey: Floats) -> float:
    """Fine detail as a share of coarser detail, which depends little on contrast or subject."""
    fine, medium, coarse = (cv2.GaussianBlur(grey, (0, 0), sigma) for sigma in (0.8, 1.6, 6))
    return _spread(fine - medium) / max(_spread(medium - coarse), 0.5)


def _spread(values: cv2.typing.MatLike) -> float:
    return float(cv2.meanStdDev(values)[1][0, 0])

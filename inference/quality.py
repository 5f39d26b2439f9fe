"""Tells pictures that could not show a lesion, so that they never pass for healthy ones."""

from collections import Counter
from itertools import product

import cv2
import numpy as np

from maizewatch.core.arrays import Pixels

MIN_SIDE_PX = 64
MIN_HIGHLIGHT = 30
MAX_SHADOW = 235
MIN_CONTRAST = 2.0
# Sharp training photos and drone frames lie above this, and a blur of about 3 pixels below it.
MIN_SHARPNESS = 0.135
_SPOT_PX = 128


def leaf_fault(pixels: Pixels, original_wh: tuple[int, int]) -> str | None:
    """What is wrong with a close-up, judged at the size at which the detector sees it."""
    return "too small" if min(original_wh) < MIN_SIDE_PX else _fault(pixels)


def canopy_fault(pixels: Pixels) -> str | None:
    """What is wrong with most of nine spots across a frame at ground scale."""
    if min(pixels.shape[:2]) < MIN_SIDE_PX:
        return "too small"
    starts = [np.linspace(0, max(n - _SPOT_PX, 0), 7, dtype=int)[1::2] for n in pixels.shape[:2]]
    spots = [pixels[y : y + _SPOT_PX, x : x + _SPOT_PX] for y, x in product(*starts)]
    faults = Counter(fault for spot in spots if (fault := _fault(spot)))
    return faults.most_common(1)[0][0] if 2 * faults.total() > len(spots) else None


def _fault(pixels: Pixels) -> str | None:
    grey = np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), np.uint8)
    shadow, highlight = np.percentile(grey[::4, ::4], (2, 98))
    if highlight < MIN_HIGHLIGHT:
        return "too dark"
    if shadow > MAX_SHADOW:
        return "overexposed"
    if _spread(grey) < MIN_CONTRAST:
        return "blank"
    return "blurred" if _sharpness(grey) < MIN_SHARPNESS else None


def _sharpness(grey: Pixels) -> float:
    """Fine detail as a share of coarser detail, which depends little on contrast or subject."""
    levels = grey.astype(np.float32)
    fine, medium, coarse = (cv2.GaussianBlur(levels, (0, 0), sigma) for sigma in (0.8, 1.6, 6))
    return _spread(fine - medium) / max(_spread(medium - coarse), 0.5)


def _spread(values: cv2.typing.MatLike) -> float:
    return float(cv2.meanStdDev(values)[1][0, 0])

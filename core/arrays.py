"""Names for the arrays that pass between modules."""

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]
"""Upright RGB, shaped (height, width, 3), or a batch of such images."""

Floats = NDArray[np.floating]
